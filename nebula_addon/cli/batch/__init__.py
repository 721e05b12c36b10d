"""Spread jobs over workers, and keep account of them. Nothing here imports `bpy`."""
