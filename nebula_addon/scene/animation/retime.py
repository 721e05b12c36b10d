"""Move keys in time, so that an animation keeps its real speed at another frame rate."""

import math
from collections.abc import Callable
from typing import Any

import bpy
from bpy.types import FCurve, Scene

from . import curves, keys

_NTSC = 1.001


def retime_curve(curve: FCurve, factor: float, old_start: float, new_start: float) -> None:
    for name in keys.VECTORS:
        points = keys.key_values(curve, name)
        points[::2] = new_start + (points[::2] - old_start) * factor
        curve.keyframe_points.foreach_set(name, points)


def _all_curves(action: Any) -> list[FCurve]:
    """Those of every slot, for shape keys and materials too."""
    slots = [slot.identifier for slot in action.slots] if curves.HAS_SLOTS else [None]
    return [curve for slot in slots for curve in curves.curves_of(action, slot).values()]


def change_frame_rate(scene: Scene, fps: float, start: int) -> Callable[[float], float]:
    """Set the rate, and retime all actions and strips about a frame. Returns what moves one."""
    render = scene.render
    factor = render.fps_base / render.fps
    render.fps = math.ceil(round(fps, 2))
    is_ntsc = math.isclose(render.fps / fps, _NTSC, abs_tol=2e-4)
    render.fps_base = _NTSC if is_ntsc else render.fps / fps
    factor *= render.fps / render.fps_base

    def moved(frame: float) -> float:
        return start + (frame - start) * factor

    players = [data for obj in scene.objects if (data := obj.animation_data)]
    strips = [strip for data in players for strip in curves.strips_of(data.nla_tracks)]
    spans = [(s.action_frame_start, s.action_frame_end, s.frame_start, s.frame_end) for s in strips]
    for action in bpy.data.actions[:]:
        if action.library:
            action = action.make_local()
        for curve in _all_curves(action):
            retime_curve(curve, factor, start, start)
        if action.use_frame_range:
            action.frame_range = tuple(map(moved, action.frame_range[:]))
        action.update_tag()
    for strip, span in sorted(
        zip(strips, spans, strict=True), key=lambda s: -s[1][2] * (factor - 1)
    ):
        first, last, begins, ends = map(moved, span)
        # Twice, as each end limits the other.
        for _ in range(2):
            strip.action_frame_end, strip.action_frame_start = last, first
        strip.frame_start_raw, strip.frame_end_raw = begins, ends
        strip.blend_in, strip.blend_out = strip.blend_in * factor, strip.blend_out * factor
    return moved
