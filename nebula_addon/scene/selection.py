"""Reading the selection, and changing it for the user."""

from bpy.types import Object, ViewLayer


def selected_in(layer: ViewLayer) -> set[Object]:
    """The selected objects. Until a layer is updated, it lists a removed one as None."""
    return set(filter(None, layer.objects.selected))


def select_too(obj: Object, layer: ViewLayer) -> None:
    """Make it active, and leave the rest selected."""
    _select(obj, layer, others_stay=True)


def select_only(obj: Object, layer: ViewLayer) -> None:
    _select(obj, layer, others_stay=False)


def _select(obj: Object, layer: ViewLayer, others_stay: bool) -> None:
    """Select as a click in the Outliner would, but never out of another object's mode."""
    active = layer.objects.active
    if obj.name in layer.objects and (active is None or active.mode == "OBJECT"):
        for other in () if others_stay else selected_in(layer):
            other.select_set(False, view_layer=layer)
        obj.select_set(True, view_layer=layer)
        layer.objects.active = obj
