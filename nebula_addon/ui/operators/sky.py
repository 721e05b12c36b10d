"""Add and remove the sky."""

CLASSES: tuple[type, ...] = ()
