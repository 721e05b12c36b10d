"""Add a camera that follows an actor."""

CLASSES: tuple[type, ...] = ()
