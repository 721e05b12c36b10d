"""The alignment step in `mathutils`, which is many times quicker than numpy for a few actors.

It mirrors `step_together`, and a test holds the two together.
"""

from math import atan2, cos, pi, sin, sqrt
from typing import Any

import numpy as np
from mathutils import Quaternion, Vector

from ..core.math import rotations
from ..core.math.arrays import Quaternions, unit
from ..core.math.local_frame import forward_of, right_of, up_of
from ..core.motions.align.correction import VERTICAL, Steps, step_together

_FEW = 16


def step(steps: Steps) -> Quaternions:
    """Step all actors in `mathutils` or in numpy, whichever is quicker."""
    return (step_each if steps.max_turn.shape[1] <= _FEW else step_together)(steps)


def step_each(steps: Steps) -> Quaternions:
    own = steps.own_frame
    axes = up_of(own), forward_of(own), right_of(own)
    columns = *axes, steps.target_up, steps.target_forward, steps.max_turn
    corrections = np.empty_like(own)
    for actor in range(own.shape[1]):
        correction, done = Quaternion(), []
        for frame in zip(*(column[:, actor].tolist() for column in columns), strict=True):
            up, forward, right, target_up, target_forward = map(Vector, frame[:-1])
            correction = _step(correction, up, forward, right, target_up, target_forward, frame[-1])
            done.append(correction[:])
        corrections[:, actor] = done
    return unit(corrections)


def _step(
    correction: Quaternion,
    own_up: Vector,
    own_forward: Vector,
    own_right: Vector,
    target_up: Vector,
    target_forward: Vector,
    limit: float,
) -> Quaternion:
    if not target_up.length_squared:
        return correction
    up = correction @ own_up
    # `Vector.angle` and `rotation_difference` are too coarse near 0 and 180 degrees.
    axis: Any = up.cross(target_up)
    cosine = up.dot(target_up)
    angle = atan2(axis.length, cosine)
    if axis.length < rotations.OPPOSITE and cosine < 0:
        vectors = (unit(np.array(v)) for v in (up, target_up, correction @ own_right))
        exact_axis, exact_angle = rotations.arc(*vectors)
        axis, angle = Vector(exact_axis.tolist()), float(exact_angle)
    tilt = min(angle, limit)
    correction = _turn(axis, tilt) @ correction
    wanted = correction.conjugated() @ target_forward
    if wanted.cross(own_up).length > VERTICAL:
        yaw = atan2(own_forward.cross(wanted).dot(own_up), own_forward.dot(wanted))
        yaw += 2 * pi * (yaw < rotations.OPPOSITE - pi)
        spare = sqrt(limit**2 - tilt**2)
        correction = correction @ _turn(own_up, max(-spare, min(yaw, spare)))
    return correction.normalized()


def _turn(axis: Vector, angle: float) -> Quaternion:
    """`Quaternion(axis, angle)` wraps its angle round pi, which rounds a small one badly."""
    x, y, z = (axis.normalized() * sin(angle / 2))[:]
    return Quaternion((cos(angle / 2), x, y, z))
