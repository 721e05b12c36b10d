"""Point Blender's own physics at local down."""

CLASSES: tuple[type, ...] = ()
