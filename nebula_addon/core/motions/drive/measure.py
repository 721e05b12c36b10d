"""How well finished wheels meet the ground."""

import numpy as np

from ...math import rotations
from ...math.arrays import Floats, Vectors, cross, length
from ...math.local_frame import frame_from
from ...math.rigid import Rigid
from ...quality import Measure
from ...vehicle.rig import VehicleRig
from ...world.ground import Ground
from .contact import AXLE, reach_of, ring_gaps
from .suspension import rolled, turns_between

_TOUCHING = 0.1  # of a wheel's radius


def slip_and_sink(
    rig: VehicleRig, ground: Ground, wheels: list[Rigid], tracks: Vectors, first: int
) -> tuple[Measure, Measure]:
    """Slip in percent of the way that the wheels go on the ground, and sink of the height.

    Each wheel comes as its hub's pose on each frame, spin included, in the planet's frame.
    `tracks` are the ways of the hubs, less what moving ground has carried them.
    """
    slips, ways, depths = np.zeros((3, len(wheels[0].location)))
    for wheel, pose, track in zip(rig.wheels, wheels, tracks.swapaxes(0, 1), strict=True):
        up, step = ground.up_at(pose.location), np.diff(track, axis=0)
        axle = rotations.rotate(frame_from(up, AXLE), AXLE) if rig.is_ball else pose.turned(AXLE)
        ahead = cross(axle, up)
        unspun = Rigid(frame_from(cross(ahead, axle), ahead), pose.location)
        gap = ring_gaps(ground, wheel, unspun, reach_of(rig)).min(axis=1)
        depths = np.maximum(depths, -gap)
        is_down = np.maximum(gap[1:], gap[:-1]) < _TOUCHING * wheel.radius
        if rig.is_ball:
            needed = np.abs(_wrapped(length(step) / wheel.radius))
            miss = needed - length(turns_between(pose.rotation))
        else:
            spin = rotations.multiply(rotations.inverse(unspun.rotation), pose.rotation)
            turned = (turns_between(spin) + turns_between(unspun.rotation)) @ AXLE
            miss = _wrapped(rolled(Rigid(unspun.rotation, track)) / wheel.radius - turned)
        slips[1:] += np.abs(miss) * wheel.radius * is_down
        ways[1:] += length(step) * is_down
    slide = 100 * float(slips.sum()) / max(float(ways.sum()), rig.radius)
    sink = 100 * float(depths.max()) / rig.height
    return Measure(slide, first + int(slips.argmax())), Measure(sink, first + int(depths.argmax()))


def _wrapped(angle: Floats) -> Floats:
    """Keys cannot tell a turn from one that is whole turns more."""
    return (angle + np.pi) % (2 * np.pi) - np.pi
