"""The keys of F-curves, read in bulk: to evaluate many at once, and to tell when they change."""

import zlib
from array import array
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import FCurve

from ...core.math.arrays import Floats
from ...core.math.curves.bezier import BEZIER, LINEAR, Bezier, evaluate_together

VECTORS = ("co", "handle_left", "handle_right")
DETAILS = ("interpolation", "easing", "handle_left_type", "handle_right_type", "type")
EASING = ("back", "amplitude", "period")
_INTERFACE = {"show_expanded", "active", "name"}
_ORDINARY = repr([True, "CONSTANT"]).encode()
_POINT, _DETAIL = array("f", [0, 0]), array("B", [0])


class Keys(NamedTuple):
    """One curve as it was read. A standard array is quicker to make than one of numpy's."""

    curve: FCurve
    vectors: list["array[float]"]  # the keys, then both their handles if any key has a use for them
    interpolations: "array[int]"
    is_ordinary: bool  # it plays, holds its ends, and is made of its keys alone
    checksum: int  # changes with anything that changes what it plays, and is saved in bakes


def plays(curve: FCurve) -> bool:
    return not (curve.mute or curve.is_empty or ((group := curve.group) and group.mute))


def read(curve: FCurve) -> Keys:
    points = curve.keyframe_points
    count = len(points)
    interpolations, vectors = _DETAIL * count, []
    points.foreach_get("interpolation", interpolations)
    fanciest = max(set(interpolations), default=0)
    for name in VECTORS if fanciest >= BEZIER else VECTORS[:1]:
        vectors.append(values := _POINT * count)
        points.foreach_get(name, values)
    easing = [key_values(curve, name) for name in ("easing", *EASING)] if fanciest > BEZIER else []
    is_ordinary = bool(
        count and not curve.modifiers and curve.extrapolation == "CONSTANT" and plays(curve)
    )
    rest = _ORDINARY if is_ordinary else _settings(curve)
    checksum = zlib.crc32(b"".join([vectors[0], interpolations, *vectors[1:], *easing, rest]))
    return Keys(curve, vectors, interpolations, is_ordinary, checksum)


def checksum(curve: FCurve) -> int:
    return read(curve).checksum


def linear_checksum(points: Floats) -> int:
    """The checksum of a new curve with these float32 keys, without reading it back."""
    return zlib.crc32(bytes([LINEAR]) * len(points) + _ORDINARY, zlib.crc32(points.data))


def key_values(curve: FCurve, name: str) -> Any:
    count = len(curve.keyframe_points) * (2 if name in VECTORS else 1)
    values = np.empty(count, np.uint8 if name in DETAILS else np.float32)
    curve.keyframe_points.foreach_get(name, values)
    return values


def evaluate(curve: FCurve, frames: Floats) -> Floats:
    return np.fromiter(map(curve.evaluate, frames.tolist()), float, len(frames))


def evaluate_all(curves: Sequence[Keys], frames: Floats) -> Floats:
    """Curves of float properties at rising frames, shaped (frames, curves)."""
    ordinary = [i for i, each in enumerate(curves) if each.is_ordinary or _is_within(each, frames)]
    chosen, is_done = [curves[index] for index in ordinary], np.zeros(len(curves), bool)
    values: Floats = np.empty((len(frames), len(curves)), order="F")
    vectors = [
        np.frombuffer(b"".join([c.vectors[i % len(c.vectors)] for c in chosen]), np.float32)
        for i in range(len(VECTORS))
    ]
    if chosen and all(np.isfinite(each).all() for each in vectors):
        found, is_done[ordinary] = evaluate_together(
            Bezier(*(each.reshape(-1, 2).astype(float) for each in vectors)),
            np.frombuffer(b"".join([each.interpolations for each in chosen]), np.uint8).astype(int),
            np.array([len(each.interpolations) for each in chosen]),
            frames,
        )
        if is_done.all():
            return found
        values[:, ordinary] = found
    for index in np.flatnonzero(~is_done).tolist():
        values[:, index] = evaluate(curves[index].curve, frames)
    return values


def _is_within(read: Keys, frames: Floats) -> bool:
    """Between its first key and its last, a curve that repeats is made of its keys alone."""
    curve, points = read.curve, read.vectors[0]
    is_plain = plays(curve) and all(each.type == "CYCLES" for each in curve.modifiers)
    return bool(points and is_plain and points[0] <= frames[0] and frames[-1] <= points[-2])


def _settings(curve: FCurve) -> bytes:
    found: list[object] = [plays(curve), curve.extrapolation]
    found += map(_modifier_values, curve.modifiers)
    found += [point.co[:] for point in curve.sampled_points]
    return repr(found).encode()


def _modifier_values(modifier: Any) -> list[object]:
    values = [getattr(modifier, name) for name in _modifier_settings(modifier.bl_rna.identifier)]
    points = [(p.frame, p.min, p.max) for p in getattr(modifier, "control_points", ())]
    return [
        modifier.type,
        *(v[:] if hasattr(v, "foreach_get") else v for v in values),
        *points,
    ]


@cache
def _modifier_settings(kind: str) -> list[str]:
    own = getattr(bpy.types, kind).bl_rna.properties
    return [p.identifier for p in own if not p.is_readonly and p.identifier not in _INTERFACE]
