"""The mathematics: numpy in float64, with no `bpy`."""
