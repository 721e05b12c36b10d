"""What a scene renders. Python evaluates it only for the viewport, which may show other things."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack

import bpy
from bpy.types import Collection, LayerCollection, Object, Scene, ViewLayer

from .animation import curves
from .temporary import override_changed, remove_later


def rendered_objects(layer: ViewLayer) -> list[Object]:
    return list(dict.fromkeys(filter(_may_render, _in_layer(layer.layer_collection))))


def rendered_in(collection: Collection) -> list[Object]:
    """The objects that an instance of this collection renders."""
    inner = (
        o for child in collection.children if not child.hide_render for o in rendered_in(child)
    )
    return list(dict.fromkeys([*filter(_may_render, collection.objects), *inner]))


def _in_layer(layer: LayerCollection) -> Iterator[Object]:
    if not layer.collection.hide_render:
        yield from () if layer.exclude else layer.collection.objects
        for child in layer.children:
            yield from _in_layer(child)


def _may_render(obj: Object) -> bool:
    """One whose visibility is keyed may render on another frame."""
    return not obj.hide_render or ("hide_render", 0) in curves.active_curves(obj)


def new_collection(undo: ExitStack, objects: Iterable[Object]) -> Collection:
    collection = remove_later(undo, bpy.data.collections.new("Nebula"))
    for obj in objects:
        collection.objects.link(obj)
    return collection


def show_as_rendered(undo: ExitStack, scene: Scene, objects: list[Object]) -> Collection:
    """Have the viewport evaluate these objects as a render would. Returns their collection."""
    collection = new_collection(undo, objects)
    scene.collection.children.link(collection)
    if (render := scene.render).use_simplify:
        override_changed(undo, render, "simplify_subdivision", render.simplify_subdivision_render)
    for obj in objects:
        override_changed(undo, obj, "hide_viewport", False)
        for modifier in obj.modifiers:
            override_changed(undo, modifier, "show_viewport", modifier.show_render)
            # A skin keeps its viewport levels, as it did when it was fitted to the ground.
            for name in () if obj.find_armature() else ("levels", "steps"):
                if (fine := getattr(modifier, f"render_{name}", None)) is not None:
                    override_changed(undo, modifier, name, fine)
    return collection
