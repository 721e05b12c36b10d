"""Vectors, rotations, transforms, signals and curves."""
