"""From Blender to a Shot. Reading never changes what the user made."""
