"""Presets, and copying settings."""

CLASSES: tuple[type, ...] = ()
