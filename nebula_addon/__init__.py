"""Nebula: gravity-aligned animation for Blender.

Nothing here imports `bpy`, so that `core` and `nebula --help` work without it.
"""


def register() -> None:
    """Add Nebula's settings, operators, panels and live preview. Safe to call twice."""
    from . import registration

    registration.register()


def unregister() -> None:
    """Remove the preview and the interface. Settings and bakes stay in the file."""
    from . import registration

    registration.unregister()
