"""Draw routes and place things with the mouse."""

CLASSES: tuple[type, ...] = ()
