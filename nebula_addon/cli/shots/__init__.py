"""Shot files. Nothing here imports `bpy`."""
