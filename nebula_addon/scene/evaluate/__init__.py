"""Have Blender evaluate objects, without touching the user's scene."""
