"""Turn the settings that point along world axes, when the scene's axes change."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import FCurve, Object

from ..core.errors import setting_error
from ..core.math import rotations
from ..core.math.arrays import Floats, Matrices, angle_about, unit
from ..core.math.local_frame import AXES, UP
from ..core.math.transforms import turned
from ..scene.animation import curves
from ..scene.bakes.authored import Authored
from ..scene.origin_records import Kept, directions_of, store_directions
from ..scene.properties import settings, uses_nebula
from .rebase import KEY_POINTS, is_private

_OVERRIDE_UP = "nebula.align.override_up"


class _Setting(NamedTuple):
    name: str
    values: Floats
    write: Callable[[Floats], None]
    convert: Callable[[Matrices, Floats], Floats] = turned


def turn_settings(obj: Object, was: Matrices, now: Matrices) -> None:
    """Turn an object's settings from the origin `was` to `now`, both in the system's space."""
    earlier, kept = directions_of(obj), {}
    for setting in _settings(obj) if uses_nebula(obj) else ():
        own = Kept.of(setting.values, was, earlier.get(setting.name))
        if not np.array_equal(own.express(now, setting.convert), setting.values):
            setting.write(own.written)
        if not own.is_own:
            kept[setting.name] = own
    store_directions(obj, kept)


def _settings(obj: Object) -> Iterator[_Setting]:
    orbit, align, earlier = settings(obj).orbit, settings(obj).align, directions_of(obj)

    def vector(group: object, name: str) -> _Setting:
        values = np.array(getattr(group, name))
        return _Setting(name, values, lambda new: setattr(group, name, new.tolist()))

    def write_plane(new: Floats) -> None:
        orbit.axis, orbit.node = new[:3].tolist(), new[3]

    if orbit.enabled or earlier.keys() & {"axis", "plane", "velocity"}:
        yield vector(orbit, "velocity")
        if orbit.kind == "KEPLER" and orbit.start_from == "ELEMENTS":
            yield _Setting("plane", np.array([*orbit.axis, orbit.node]), write_plane, _turned_plane)
        else:
            yield vector(orbit, "axis")
    if (align.enabled and align.override_mode == "UP") or earlier.keys() & {"override_up", "keys"}:
        is_keyed = Authored(obj).is_animated(_OVERRIDE_UP)
        yield from _keyed_up(obj) if is_keyed else [vector(align, "override_up")]


def _turned_plane(change: Matrices, plane: Floats) -> Floats:
    """An orbit's axis, and its node, which is measured from wherever that axis takes X."""
    axis, node = unit(plane[:3]), plane[3]
    toward_node = np.cos(node) * AXES["X"] + np.sin(node) * AXES["Y"]
    toward_node = turned(change, rotations.rotate(rotations.between(UP, axis), toward_node))
    axis = turned(change, plane[:3]).astype(np.float32).astype(float)
    reference = rotations.rotate(rotations.between(UP, unit(axis)), AXES["X"])
    return np.append(axis, angle_about(reference, toward_node, unit(axis)))


def check_turnable(obj: Object) -> None:
    align = settings(obj).align if uses_nebula(obj) else None
    if not (align and align.enabled and align.override_mode == "UP"):
        return
    if (authored := Authored(obj)).is_animated(_OVERRIDE_UP) and not _up_curves(authored):
        cause = "cannot be turned with the origin"
        raise setting_error(
            obj.name,
            "align.override_up",
            cause,
            "key its X, Y and Z on the same frames, in an active action that nothing else uses",
        )


def _up_curves(authored: Authored) -> list[FCurve]:
    """Keys can be turned where all three components have them on the same frames."""
    own = [curve for axis in range(3) if (curve := authored.curves.get((_OVERRIDE_UP, axis)))]
    frames = {curves.key_values(curve, "co")[::2].tobytes() for curve in own}
    return own if len(own) == 3 and len(frames) == 1 and is_private(authored) else []


def _keyed_up(obj: Object) -> Iterator[_Setting]:
    if not (own := _up_curves(authored := Authored(obj))):
        return

    def write(values: Floats) -> None:
        for curve, rows in zip(own, np.moveaxis(values, -1, 0), strict=True):
            for name, row in zip(KEY_POINTS, rows, strict=True):
                points = curves.key_values(curve, name)
                points[1::2] = row
                curve.keyframe_points.foreach_set(name, points)
        authored.action.update_tag()

    values = [[curves.key_values(curve, name)[1::2] for name in KEY_POINTS] for curve in own]
    yield _Setting("keys", np.moveaxis(np.array(values, float), 0, -1), write)
