"""What an aligned object does on top of its level local frame: it banks, and keeps its own tilt."""

import numpy as np

from ...math import rotations
from ...math.arrays import Floats, Quaternions, Vectors, cross, length, tangent_part, unit
from ...math.local_frame import UP, forward_of, frame_from, up_of
from ...math.rotation_modes import to_channels
from ...math.signals import blur
from ...motion import Actor

_ROLL_SECONDS = 0.8  # that it takes to roll into a turn
_FRAMES_AHEAD = 3  # a solve has only a few frames to spare past its range
_UPRIGHT = np.cos(np.radians(1))


def own_tilt(actor: Actor, first_up_world: Vectors) -> Quaternions:
    """An object's own pitch and roll on each frame, in character space.

    They count from the world's +Z, or from how it stands if it was stood upright on its planet.
    """
    start, own = actor.timeline.start_index, actor.own_pose.frame
    parent = np.broadcast_to(actor.mount.parent_world, actor.own_world.shape)
    carrier = frame_from(parent[:, :3, 2], -parent[:, :3, 1])
    carried = rotations.multiply(carrier, rotations.inverse(carrier[start]))
    is_stood = up_of(own[start]) @ first_up_world > _UPRIGHT
    level = frame_from(first_up_world, forward_of(own[start])) if is_stood else rotations.IDENTITY
    turn = rotations.multiply(rotations.inverse(rotations.multiply(carried, level)), own)
    # Yaw is the last of three Euler angles, as in the object's own channels if it has such.
    is_usual = np.array_equal(actor.axes.frame, rotations.IDENTITY) and not is_stood
    order = "XYZ" if is_usual and actor.mount.rotation_mode == "XYZ" else "YXZ"
    yaw = np.pad(to_channels(turn[start:], order)[:, 2], (start, 0), "edge")
    return rotations.multiply(rotations.from_axis_angle(UP, -yaw), turn)


def bank(velocity: Vectors, acceleration: Vectors, weight: Floats, fps: float) -> Vectors:
    """The rotation vector that leans into a turn by atan(a / g). All are in the level frame."""
    way = unit(tangent_part(velocity, UP))
    sideways = tangent_part(tangent_part(acceleration, UP), way) * length(way)[:, None]
    lean: Vectors = (
        sideways * np.divide(1, weight, out=np.zeros_like(weight), where=weight > 0)[:, None]
    )
    reach = round(_ROLL_SECONDS * fps / 2)
    delay = max(reach - _FRAMES_AHEAD, 0)
    lean = blur(np.pad(lean, [(delay, 0), (0, 0)], "edge"), reach)[: len(lean)]
    return unit(cross(UP, lean)) * np.arctan(length(lean))[:, None]


def within_speed(corrections: Quaternions, max_turn: Floats) -> Quaternions:
    """Follow corrections from none at all, by no more than `max_turn` a step."""
    done = np.concatenate([rotations.IDENTITY[None], corrections])
    steps = rotations.to_vector(rotations.multiply(done[1:], rotations.inverse(done[:-1])))
    is_behind = False
    for row, is_fast in enumerate((length(steps) > max_turn + 1e-9).tolist()):
        if is_fast or is_behind:
            step = rotations.to_vector(
                rotations.multiply(done[row + 1], rotations.inverse(done[row]))
            )
            if is_behind := bool(length(step) > max_turn[row]):
                allowed = rotations.from_vector(unit(step) * max_turn[row])
                done[row + 1] = rotations.multiply(allowed, done[row])
    return done[1:]
