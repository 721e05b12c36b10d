"""Export a scene that is being worked on, as the command line does after its bake."""

from contextlib import ExitStack
from pathlib import Path

from bpy.types import Object, Scene

from ...core.errors import NebulaError
from ...engine import events
from ...engine.cache import cache_of
from ...scene import links
from ...scene.animation import curves
from ...scene.bakes.record import baked_curves, is_baked, playing_bake
from ...scene.properties import is_driven
from ...scene.temporary import remove_later
from ...scene.timing import animation_range
from ..atomic_write import check_writable, errors_naming, move_into_place, temp_files_for
from ..baking import bake
from ..baking.status import Stamps, Status
from ..upkeep import follow_edits
from .contents import Span, exported_objects, span_of
from .writers import SUFFIXES, write


def export(scene: Scene, path: Path, only: list[Object] | None = None) -> list[str]:
    """Export all or some of the scene, and return warnings.

    A bake is exported as it plays. What has none is baked for the export, and cleared again.
    """
    if path.suffix.lower() not in SUFFIXES:
        raise NebulaError(f'"{path}" is of no known format', f"use one of {', '.join(SUFFIXES)}")
    check_writable(path.parent)
    with events.paused():
        follow_edits()
        objects = exported_objects(scene, only)
        actors = list(filter(is_driven, links.upstream(dict.fromkeys(objects, True))))
        span, warnings = _span_as_baked(scene, objects, list(filter(is_baked, actors)))
    with ExitStack() as undo:
        if unbaked := [actor for actor in actors if not is_baked(actor)]:
            warnings += _bake_for_now(undo, scene, unbaked, span)
        undo.enter_context(events.paused())
        for obj in objects if span.loops else ():
            _close_loop(undo, obj, *animation_range(scene, span.first, span.last))
        with temp_files_for([path]) as temp_files:
            with errors_naming(path, temp_files[path]):
                write(scene, objects, span, temp_files[path], path.stem)
            move_into_place(temp_files)
    events.wake()
    return warnings


def _span_as_baked(
    scene: Scene, objects: list[Object], baked: list[Object]
) -> tuple[Span, list[str]]:
    stamps, span = Stamps(cache_of(scene).look_at(scene)), span_of(scene, objects, None)
    warnings = [
        f'"{actor.name}": its bake is out of date, and is exported as it is'
        for actor in baked
        if stamps.state_of(actor) == Status.OUTDATED
    ]
    lap_end = animation_range(scene, last=span.last - 1)[1]
    if span.loops and (short := [actor for actor in baked if _bake_end(actor) < lap_end]):
        cure = f"end the scene on frame {span.last - 1}, and bake again"
        warnings.append(f'"{short[0].name}": its bake is too short for a loop; {cure}')
        span = Span(scene.frame_start, scene.frame_end)
    return span, warnings


def _bake_end(obj: Object) -> float:
    return max((curve.range()[1] for curve in baked_curves(obj).values()), default=0.0)


def _bake_for_now(undo: ExitStack, scene: Scene, actors: list[Object], span: Span) -> list[str]:
    before = set(filter(is_baked, scene.objects))
    report = bake.bake(scene, actors, span.first, max(span.last, scene.frame_end))
    # An origin that travels has more baked than was asked for.
    undo.callback(bake.clear, scene, set(filter(is_baked, scene.objects)) - before)
    return list(report.warnings)


def _close_loop(undo: ExitStack, obj: Object, first: int, last: int) -> None:
    """A bake of just one lap lacks the frame after it, which is its first again."""
    if (action := playing_bake(obj)) and action == obj.animation_data.action:
        if _bake_end(obj) >= last:
            return
        slot = curves.slot_of(obj.animation_data)
        closed = remove_later(undo, action.copy())
        for curve in curves.curves_of(closed, slot).values():
            curve.keyframe_points.insert(last, curve.evaluate(first))
        undo.callback(curves.assign, obj, action, slot)
        curves.assign(obj, closed, slot)
