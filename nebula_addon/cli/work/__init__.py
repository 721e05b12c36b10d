"""All of the command line that runs inside Blender."""
