"""Set up and move the floating origin."""

CLASSES: tuple[type, ...] = ()
