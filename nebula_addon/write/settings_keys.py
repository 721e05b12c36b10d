"""Keys on a scene, a node tree or a field, which no bake's record covers."""

from collections.abc import Mapping

import numpy as np
from bpy.types import ID, FCurve

from ..core.math.arrays import Floats
from ..scene.animation import curves

_LINEAR = 1
_SAME = 1e-3  # of the largest value: nothing that could be seen


def key_settings(
    owner: ID, frames: Floats, values: Mapping[str, Floats], *, keep_others: bool = False
) -> None:
    """Linear keys for each path's (frames, components) values. Right keys are left alone.

    With `keep_others`, those before and after these frames stay.
    """
    present, changed = curves.active_curves(owner), False
    if missing := [p for p, rows in values.items() if _curves_for(present, p, rows) is None]:
        for path in missing:
            # Blender makes the action, and the kind of slot that this owner needs.
            owner.keyframe_insert(path, frame=frames[0])
        present = curves.active_curves(owner)
    for path, rows in values.items():
        for index, column in enumerate(rows.T):
            curve, points = present[path, index], np.column_stack([frames, column])
            old = curves.key_values(curve, "co").reshape(-1, 2)
            if keep_others:
                points = np.vstack(
                    [old[old[:, 0] < frames[0]], points, old[old[:, 0] > frames[-1]]]
                )
            if path in missing or old.shape != points.shape or not np.allclose(old, points, 1e-6):
                _replace_keys(curve, points.astype(np.float32))
                changed = True
    if changed:
        curves.animation_of(owner).action.update_tag()


def first_difference(owner: ID, frames: Floats, values: Mapping[str, Floats]) -> int | None:
    """The first frame on which the owner's keys do not play these values."""
    present, differs = curves.active_curves(owner), np.zeros(len(frames), bool)
    for path, rows in values.items():
        own = _curves_for(present, path, rows)
        if own is None or not all(map(curves.plays, own)):
            return int(frames[0])
        played = np.column_stack([curves.evaluate(curve, frames) for curve in own])
        differs |= np.abs(played - rows).max(axis=1) > _SAME * max(np.abs(rows).max(), 1.0)
    return int(frames[np.argmax(differs)]) if differs.any() else None


def _curves_for(
    present: Mapping[curves.Channel, FCurve], path: str, rows: Floats
) -> list[FCurve] | None:
    channels = [(path, index) for index in range(rows.shape[1])]
    return [present[channel] for channel in channels] if present.keys() >= {*channels} else None


def _replace_keys(curve: FCurve, points: Floats) -> None:
    keys = curve.keyframe_points
    keys.clear()
    keys.add(len(points))
    keys.foreach_set("co", points.ravel())
    keys.foreach_set("interpolation", np.full(len(points), _LINEAR, np.uint8))
    curve.update()
