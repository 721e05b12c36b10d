"""Nebula's set-up and bake beside Blender's own, and beside only writing the same keys."""

import bpy
import numpy as np
from bpy.types import Object
from bpy_extras.anim_utils import bake_action_objects

import nebula_addon
from nebula_addon.scene.animation import curves
from nebula_addon.scene.bakes.record import record_of

from .measuring import Stopwatch, duration, megabytes_at_peak, megabytes_now
from .scenes import Cast

HEADING = ("case", "Nebula", "Blender", "times faster", "floor", "times the floor", "peak memory")
_KEY_FIELDS = ("co", "interpolation")

Keys = dict[curves.Channel, list[np.ndarray]]


def compare(cast: Cast, watch: Stopwatch) -> tuple[str, ...]:
    cast.stand()
    before = megabytes_now()
    cast.job()
    memory = megabytes_at_peak() - before
    keys = [_baked_keys(actor) for actor in cast.actors]
    own, floor, peer = watch.medians(
        watch.whole_job(cast),
        lambda: _time_floor(cast, keys, watch),
        lambda: _time_peer(cast, watch),
    )
    return (
        str(cast),
        duration(own),
        duration(peer),
        f"{peer / own:.1f}",
        duration(floor),
        f"{own / floor:.1f}",
        f"+{memory:,.0f} MB",
    )


def _time_peer(cast: Cast, watch: Stopwatch) -> float:
    pairs = [(actor, None) for actor in cast.stand()]
    options, frames = cast.set_up_peer(), range(1, cast.frames + 1)
    nebula_addon.unregister()  # its handlers must not slow it
    try:
        bpy.context.scene.frame_set(1)
        return watch.once(lambda: bake_action_objects(pairs, frames=frames, bake_options=options))
    finally:
        nebula_addon.register()


def _baked_keys(actor: Object) -> Keys:
    present = curves.active_curves(actor)
    return {
        (path, index): [curves.key_values(present[path, index], name) for name in _KEY_FIELDS]
        for path, index, _ in record_of(actor).keyed
    }


def _time_floor(cast: Cast, keys: list[Keys], watch: Stopwatch) -> float:
    actors = cast.stand()
    return watch.once(lambda: list(map(_write, actors, keys)))


def _write(actor: Object, keys: Keys) -> None:
    action = holder = bpy.data.actions.new(f"{actor.name} Floor")
    if curves.HAS_SLOTS:
        strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
        holder = strip.channelbags.new(action.slots.new("OBJECT", actor.name))
    for (path, index), fields in keys.items():
        curve = holder.fcurves.new(path, index=index)
        points, curve.auto_smoothing = curve.keyframe_points, "NONE"
        points.add(len(fields[-1]))
        for name, values in zip(_KEY_FIELDS, fields, strict=True):
            points.foreach_set(name, values)
        points.handles_recalc()
    curves.assign(actor, action, curves.slots_of(action)[0])
