"""Scatter crowds, fleets and rings."""

CLASSES: tuple[type, ...] = ()
