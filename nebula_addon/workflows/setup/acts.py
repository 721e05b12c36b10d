"""Add Act: play a clip on a walker, as an ordinary NLA strip."""

from collections.abc import Container
from numbers import Real

import bpy
from bpy.types import Action, NlaStrip, Object, Scene

from ...core.errors import ITSELF, NebulaError, first_few, object_error, setting_error
from ...core.motions.acts.halts import leg_nodes
from ...engine import events
from ...engine.cache import cache_of
from ...engine.solve import solve
from ...scene import checks
from ...scene.animation import curves, paths, strips
from ...scene.bakes.record import is_baked
from ...scene.evaluate.sampling import worlds_at
from ...scene.properties import is_walker, settings
from ...scene.read.character.gait import read_gait
from ...scene.reader import SceneReader
from ...scene.rigs.characters import actor_of
from ..baking import bake
from ..upkeep import follow_edits
from ..upkeep.clips import keep

_MOST_REPEATS = 1000  # Blender's own limit


def add_act(
    scene: Scene,
    character: Object,
    action: Action,
    frame: float,
    *,
    body: str,
    blend: float,
    repeat: float,
    hold: bool,
) -> NlaStrip:
    walker = actor_of(scene, character)
    with events.paused():
        follow_edits()
        reader = cache_of(scene).look_at(scene)
        _check(walker, action, frame, body, blend, repeat)
        slot = _slot_for(walker, action)
        first, last = action.frame_range[:]
        played = _upper_body(reader, walker, action, slot) if body == "UPPER" else (action, slot)
        strip = _new_strip(walker, *played, frame, (first, last), repeat)
        fade = min(blend * reader.fps, (strip.frame_end - strip.frame_start) / 2)
        strip.extrapolation = "HOLD_FORWARD" if hold else "NOTHING"
        strip.blend_in, strip.blend_out = fade, 0 if hold else fade
        try:
            solve(cache_of(scene).look_at(scene), [walker], int(frame), int(strip.frame_end))
        except NebulaError:
            strips.remove(walker, [(walker.animation_data.nla_tracks[-1], strip)])
            if played[0] != action:
                bpy.data.actions.remove(played[0])
            raise
        keep(action)
    if is_baked(walker):
        bake.clear(scene, [walker])
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return strip


def _check(
    walker: Object, action: Action, frame: float, body: str, blend: float, repeat: float
) -> None:
    if not is_walker(walker):
        raise setting_error(walker.name, ITSELF, "does not walk", "press Walk on Planet first")
    if walker.type != "ARMATURE":
        raise setting_error(walker.name, ITSELF, "has no armature, which acts need")
    checks.check_editable(walker)
    if action == settings(walker).walk.action:
        raise object_error(walker.name, f'"{action.name}" is its walk clip', "choose another")
    for name, value, is_right, cure in (
        ("body", body, body in ("FULL", "UPPER"), "give 'FULL' or 'UPPER'"),
        ("frame", frame, _is_number(frame, -1e6, 1e6), "give a frame"),
        ("blend", blend, _is_number(blend, 0, 1e6), "give seconds, from 0 up"),
        ("repeat", repeat, _is_number(repeat, 0.1, _MOST_REPEATS), "give 0.1 to 1000"),
    ):
        if not is_right:
            raise object_error(walker.name, f"{name} is {value!r}", cure)


def _is_number(value: object, least: float, most: float) -> bool:
    return isinstance(value, Real) and least <= float(value) <= most


def _bones(action: Action, slot: curves.Slot) -> set[str]:
    return {
        bone for path, _ in curves.curves_of(action, slot) if (bone := paths.split_bone(path)[0])
    }


def _slot_for(walker: Object, action: Action) -> curves.Slot:
    own = set(walker.pose.bones.keys())
    slot = max(curves.slots_of(action), key=lambda s: len(_bones(action, s) & own), default=None)
    if not (bones := _bones(action, slot)):
        raise object_error(walker.name, f'"{action.name}" animates no bones', "choose another clip")
    # Two skeletons may share a name or two, such as that of a root.
    if 2 * len(missing := bones - own) > len(bones):
        names = first_few([f'"{name}"' for name in sorted(missing)], 3)
        cause = f'"{action.name}" is for another skeleton, with {names}'
        raise object_error(walker.name, cause, "choose another clip, or retarget it")
    return slot


def _upper_body(
    reader: SceneReader, walker: Object, action: Action, slot: curves.Slot
) -> tuple[Action, curves.Slot]:
    """The action if it leaves the legs alone, and else a copy that does."""
    rig = read_gait(
        reader, walker, worlds_at(reader.scene, reader.start_frame, {}, [walker])[0]
    ).rig
    legs = {rig.skeleton.names[node] for node in leg_nodes(rig)}
    channels = curves.curves_of(action, slot)
    lower = [channel for channel in channels if _is_lower(channel[0], legs)]
    if len(lower) == len(channels):
        cause = f'"{action.name}" animates only the legs and hips'
        raise object_error(walker.name, cause, "play it on the full body")
    if not lower:
        return action, slot
    copy, slot = curves.own_copy(action, slot, f"{action.name} Upper Body", walker.name)
    writer = curves.CurveWriter(copy, slot)
    for channel in lower:
        writer.remove(channel)
    return copy, slot


def _is_lower(path: str, legs: Container[str]) -> bool:
    bone, name = paths.split_bone(path)
    return bone in legs if bone else name in paths.TRANSFORM_PATHS


def _new_strip(
    walker: Object,
    action: Action,
    slot: curves.Slot,
    frame: float,
    span: tuple[float, float],
    repeat: float,
) -> NlaStrip:
    data = walker.animation_data or walker.animation_data_create()
    strip = strips.add(data.nla_tracks.new(), action, slot, covering=span)
    strip.repeat, strip.frame_start_ui = repeat, frame
    return strip
