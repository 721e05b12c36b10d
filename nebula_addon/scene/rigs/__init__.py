"""Characters as Blender has them: their objects, bones, skins and clips."""
