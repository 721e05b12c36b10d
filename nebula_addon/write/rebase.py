"""Stand one object round another origin, in a way that can be undone exactly.

A still object gets a new location and rotation, and its own are kept. An animated one keeps its
channels, which a turn would mix, and is carried by its parent inverse instead.
"""

from functools import partial

import bpy
import numpy as np
from bpy.types import FCurve, Object, Scene
from mathutils import Matrix

from ..core.math import rotations
from ..core.math.arrays import Floats, Matrices
from ..core.math.rotation_modes import from_channels, rotation_path, to_channels
from ..core.math.transforms import moved
from ..core.world.floating_origin.origin import into_scene, same_frame, translation
from ..scene import links
from ..scene.animation import curves, paths
from ..scene.bakes.authored import Authored
from ..scene.bakes.record import is_baked
from ..scene.origin_records import Kept, OriginRecord, origin_record_of, store_home
from ..scene.patches import ANCHOR, is_anchor

_FAR = 1000.0
KEY_POINTS = ("co", "handle_left", "handle_right")
_CARRIERS = {"CHILD_OF", "FOLLOW_PATH", "ARMATURE"}


def stand(obj: Object, record: OriginRecord, scene_frame: Matrices, scene: Scene) -> None:
    """`scene_frame` is the scene's new frame, in the object's durable space."""
    record.was_baked = is_baked(obj)
    _shift_keys(obj, record, -record.pivot)
    if _is_still(obj, record):
        _rewrite(obj, record, scene_frame)
    if same_frame(record.frame, scene_frame):
        _hang(obj, None, np.eye(4))
    else:
        _shift_keys(obj, record, _pivot(obj))
        _hang(obj, _anchor(scene), into_scene(scene_frame, record.frame))
    is_plain = obj.parent is None and all(kept.is_own for kept in record.kept.values())
    store_home(obj, None if is_plain and same_frame(scene_frame, np.eye(4)) else record)


def ride(obj: Object, record: OriginRecord, planet: Object, stretch: Matrices) -> None:
    """Make it a child of the planet, whose scale is `stretch`, with its own values back."""
    record.was_baked = is_baked(obj)
    _shift_keys(obj, record, -record.pivot)
    if _is_still(obj, record):
        location = Kept.of(np.array(obj.location), record.frame, record.kept.get("location"))
        _rewrite(obj, record, location.frame)
    inverse = into_scene(stretch, record.frame)
    _hang(obj, planet, inverse)
    is_exact = same_frame(inverse, np.array(obj.matrix_parent_inverse))
    is_plain = is_exact and not record.pivot.any() and all(k.is_own for k in record.kept.values())
    store_home(obj, None if is_plain else record)


def rides_on_target(obj: Object) -> bool:
    """Whether a constraint acts as its parent, so that it moves along with that one's target."""
    # One whose constraint was muted by a bake when it was last moved has to be moved back.
    if (record := origin_record_of(obj)) and record.was_baked:
        return False
    return any(
        constraint.type in _CARRIERS and not constraint.mute and constraint.influence == 1
        for constraint in links.own_constraints(obj)
        if getattr(constraint, "target", None) or getattr(constraint, "targets", None)
    )


def drop_idle_anchors(scene: Scene) -> None:
    for anchor in [obj for obj in scene.objects if is_anchor(obj)]:
        # The preview's proxies hang from it too, but are in no scene.
        if not any(child.users_scene for child in anchor.children):
            bpy.data.objects.remove(anchor)


def _is_still(obj: Object, record: OriginRecord) -> bool:
    authored, linear = Authored(obj), record.frame[:3, :3]
    has_deltas = any(obj.delta_location[:] + obj.delta_rotation_euler[:])
    has_deltas |= obj.delta_rotation_quaternion[:] != (1, 0, 0, 0)
    is_rigid = np.abs(linear.T @ linear - np.eye(3)).max() < 1e-5 and np.linalg.det(linear) > 0
    moves = any(map(authored.is_animated, paths.TRANSFORM_PATHS + paths.DELTA_PATHS))
    return is_rigid and not (moves or has_deltas or is_baked(obj) or links.own_constraints(obj))


def _rewrite(obj: Object, record: OriginRecord, frame: Matrices) -> None:
    mode, earlier = obj.rotation_mode, record.kept
    record.kept = {}
    for path, convert in (("location", moved), (rotation_path(mode), partial(_turned, mode))):
        kept = Kept.of(np.array(getattr(obj, path)), record.frame, earlier.get(path))
        setattr(obj, path, kept.express(frame, convert).tolist())
        record.kept[path] = kept
    record.frame, record.pivot = frame, np.zeros(3)


def _turned(mode: str, change: Matrices, channels: Floats) -> Floats:
    turn = rotations.from_matrix(change[:3, :3])
    return to_channels(rotations.multiply(turn, from_channels(channels, mode))[None], mode)[0]


def _hang(obj: Object, parent: Object | None, inverse: Matrices) -> None:
    if obj.parent or parent:
        obj.parent = parent
        # Rounded, so that what was zero is zero again.
        exact = np.where(np.abs(inverse) < 1e-14 * np.abs(inverse).max(axis=0), 0, inverse)
        obj.matrix_parent_inverse = Matrix(exact.tolist())


def _anchor(scene: Scene) -> Object:
    if found := next(filter(is_anchor, scene.objects), None):
        return found
    anchor = bpy.data.objects.new("Nebula Origin", None)
    anchor[ANCHOR] = anchor.hide_select = True
    for lock in ("lock_location", "lock_rotation", "lock_scale"):
        setattr(anchor, lock, (True,) * 3)
    scene.collection.objects.link(anchor)
    return anchor


def _pivot(obj: Object) -> Floats:
    """The large, whole part of its first location key."""
    first = Authored(obj).values("location", np.array([-1e6]))[0]
    return np.where(np.abs(first) > _FAR, np.round(first), 0.0)


def _shift_keys(obj: Object, record: OriginRecord, offset: Floats) -> None:
    """Take `offset` off its location and keys, along each axis where no digit is lost by that.

    Blender then interpolates small numbers, so keys that were set far out play smoothly.
    """
    if not offset.any() or not _has_own_keys(obj):
        return
    own, location = curves.active_curves(obj), np.array(obj.location)
    for axis in np.flatnonzero(offset).tolist():
        curve = own.get(("location", axis))
        shifted = _key_points(curve) - (0, offset[axis]) if curve else location[axis] - offset[axis]
        if (curve and curve.modifiers) or not np.array_equal(shifted, np.float32(shifted)):
            continue
        for name, points in zip(KEY_POINTS, shifted if curve else (), strict=False):
            curve.keyframe_points.foreach_set(name, points.astype(np.float32).ravel())
        obj.location[axis] = location[axis] - offset[axis]
        step = np.eye(3)[axis] * offset[axis]
        record.frame, record.pivot = record.frame @ translation(step), record.pivot + step
    if action := Authored(obj).action:
        action.update_tag()


def _has_own_keys(obj: Object) -> bool:
    authored = Authored(obj)
    is_shared = authored.action and not is_private(authored)
    is_bound = is_baked(obj) or bool(links.own_constraints(obj))
    return authored.is_plain("location") and not is_shared and not is_bound


def is_private(authored: Authored) -> bool:
    """Whether its action can be changed without changing anything else."""
    action = authored.action
    if action is None or not action.is_editable:
        return False
    players = authored.slot and action.slots[authored.slot].users()
    return (len(players) if players else action.users - action.use_fake_user) == 1


def _key_points(curve: FCurve) -> Floats:
    """Each key of a curve and its handles, shaped (3, keys, 2)."""
    return np.array([curves.key_values(curve, name).reshape(-1, 2) for name in KEY_POINTS], float)
