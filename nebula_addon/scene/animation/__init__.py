"""Actions, F-curves, strips and data paths, alike in every version of Blender."""
