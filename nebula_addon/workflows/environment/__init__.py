"""The sky and Blender's own physics."""
