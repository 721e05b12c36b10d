"""Which data-blocks Blender has been told were edited: the cheap trigger for slow readings.

The flags are read before the scene is evaluated. After that they have spread to all that depends
on the edit, and a skin would count as edited whenever its rig moved.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import bpy
from bpy.types import ID, Depsgraph, Object, Scene

from ..evaluate.scratch import is_scratch


@dataclass
class _State:
    is_watching: bool = False
    tick: int = 0
    all_edited: int = 0  # the tick at which anything may have changed
    # The last tick of each type, and of each (type, name). Evaluated copies have no session UID.
    edited: dict[Hashable, int] = field(default_factory=dict)
    uncopied: frozenset[int] = frozenset()


_state = _State()


def version(block: ID) -> Hashable:
    """A value that differs once the block may have been edited, within this run of Blender."""
    graph, kind = _graph(), block.id_type
    # Blender keeps flags only for what the view layer needs. Images have no evaluated copy.
    is_tracked = graph is not None and block.evaluated_get(graph) != block
    key = (kind, block.name) if is_tracked else kind
    return block.session_uid, _state.all_edited, is_tracked, _state.edited.get(key)


def note_edits() -> None:
    """Call this before `version`: a script can edit with no update in between."""
    _state.is_watching = True
    _state.tick += 1
    graph = _graph()
    kinds = edited_types(graph) if graph else []
    if graph is None or _has_lost_uncopied(kinds):
        _state.all_edited = _state.tick
    elif kinds:
        blocks = [update.id for update in graph.updates]
        keys = [*kinds, *((block.id_type, block.name) for block in blocks if block.name)]
        _state.edited |= dict.fromkeys(keys, _state.tick)


def edited_types(graph: Depsgraph) -> list[str]:
    """The types of data-block that were edited since the graph was last evaluated."""
    return list(filter(graph.id_type_updated, _id_types()))


def now() -> int:
    return _state.tick


def edited_since(tick: int, objects: Iterable[Object]) -> list[Object] | None:
    """Those that may have been edited. None if anything was, but for objects and armatures."""
    graph, keys = _graph(), {key for key, last in _state.edited.items() if last > tick}
    kinds = {key for key in keys if isinstance(key, str)}
    if graph is None or _state.all_edited > tick or not kinds <= {"OBJECT", "ARMATURE"}:
        return None
    return [o for o in objects if ("OBJECT", o.name) in keys or o.evaluated_get(graph) == o]


def _graph() -> Depsgraph | None:
    layer = bpy.context.view_layer
    return layer.depsgraph if layer else None


def _uncopied() -> frozenset[int]:
    return frozenset(block.session_uid for block in (*bpy.data.images, *bpy.data.fonts))


def _has_lost_uncopied(kinds: list[str]) -> bool:
    """Whether an image or a font was deleted: the depsgraph points to it until it is rebuilt."""
    if "IMAGE" not in kinds and "FONT" not in kinds:
        return False
    now = _uncopied()
    _state.uncopied |= now
    return _state.uncopied != now


@cache
def _id_types() -> list[Any]:
    graph: Any = Depsgraph.bl_rna
    return graph.functions["id_type_updated"].parameters["id_type"].enum_items.keys()


def _before_evaluation(scene: Scene, _depsgraph: object = None) -> None:
    if _state.is_watching and not is_scratch(scene):
        note_edits()


def _after_evaluation(_scene: Scene, graph: Depsgraph) -> None:
    if graph == _graph() and (graph.id_type_updated("IMAGE") or graph.id_type_updated("FONT")):
        _state.uncopied = _uncopied()


def _forget(*_arguments: object) -> None:
    _state.tick, _state.is_watching = _state.tick + 1, False
    _state.all_edited, _state.edited, _state.uncopied = _state.tick, {}, _uncopied()


def start() -> dict[str, Any]:
    """Forget all flags, and return the handlers that keep them. Those must be called first."""
    # Blender hides its data while it enables add-ons at start-up.
    if hasattr(bpy.data, "images"):
        _forget()
    return (
        dict.fromkeys(("depsgraph_update_pre", "frame_change_pre"), _before_evaluation)
        | dict.fromkeys(("depsgraph_update_post", "frame_change_post"), _after_evaluation)
        | dict.fromkeys(("undo_post", "redo_post", "load_post"), _forget)
    )
