"""Selecting an object for the user."""

from bpy.types import Object, ViewLayer


def select_only(obj: Object, layer: ViewLayer) -> None:
    """As a click in the Outliner would, but never out of another object's mode."""
    active = layer.objects.active
    if obj.name in layer.objects and (active is None or active.mode == "OBJECT"):
        for other in list(layer.objects.selected):
            other.select_set(False, view_layer=layer)
        obj.select_set(True, view_layer=layer)
        layer.objects.active = obj
