"""How a hull comes to rest on its feet."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..errors import Problem
from ..math import rotations
from ..math.arrays import Floats, Vectors, angle_between, length, spaced_apart, unit
from ..math.local_frame import UP, up_of
from .bodies import RigidPose, hull_heights, stood_upright
from .ground import Ground

_STEEPEST = np.radians(30)  # on more, feet would slide
_MOST_TILT = np.radians(60)
_MOST_STANCE = 0.3  # the slope by which it may tip on a level floor, to put more feet down
_MOST_ASKEW = 0.02  # the same, for what has a broad base already
_STIFFNESS = 0.01  # keeps it upright where tilting gains nothing, as on a point
_PASSES = 5
_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 7)] * 2), axis=-1).reshape(-1, 2)
_MOST_FEET = 8
# Shares of the hull's width.
_SOLE, _BASE, _FOOT, _GIVE = 0.01, 0.1, 0.25, 0.005
_TWISTS = np.radians([turn * side for turn in range(3, 46, 3) for side in (1, -1)])


class Rest(NamedTuple):
    pose: RigidPose
    slope: float  # of the ground under its feet, in radians


def settled(
    ground: Ground, spot_planet: RigidPose, hull: Vectors, tips: bool, most_twist: float
) -> Rest:
    """Rest a hull, in character space, over a spot. It stays upright unless it `tips`."""
    upright = stood_upright(ground, spot_planet, hull)
    width = float(np.ptp(hull[:, :2], axis=0).max())
    if not (tips and width) or np.isinf(hull_heights(ground, upright, hull)).all():
        return Rest(upright, 0.0)
    middle, soles = _stance(hull, width)
    pose = _tipped(ground, upright, hull, middle)
    if 3 < len(feet := _feet(soles, width)) <= _MOST_FEET:
        best, least = pose, _misses(ground, pose, feet)[1]
        give = _GIVE * min(width, 2 * float(np.ptp(soles[:, :2], axis=0).max()))
        # Like a table on an uneven floor, it has a heading at which a fourth foot is down too.
        for twist in rotations.from_axis_angle(UP, _TWISTS[np.abs(_TWISTS) <= most_twist]):
            if least <= give:
                break
            turned = upright._replace(frame=rotations.multiply(upright.frame, twist))
            option = _tipped(ground, turned, soles, middle)
            if (miss := _misses(ground, option, feet)[1]) < 0.8 * least:
                best, least = option, miss
        pose = _bedded(ground, _tipped(ground, best, hull, middle), feet, give)
    return Rest(pose, float(angle_between(up_of(pose.frame), up_of(upright.frame))))


def _feet(soles: Vectors, width: float) -> list[Vectors]:
    """Its soles in groups. Those in a row, as under a plank, set no tilt, and are one group."""
    apart = _FOOT * np.ptp(soles[:, :2], axis=0).max()
    if _breadth(soles) <= max(apart, _BASE * width):
        return [soles]
    return [soles[length(soles - sole) <= apart] for sole in spaced_apart(soles, apart)]


def _breadth(soles: Vectors) -> float:
    """How far they spread across their longest direction."""
    places = soles[:, :2] - soles[:, :2].mean(axis=0)
    return float(np.ptp(places @ np.linalg.eigh(places.T @ places)[1][:, 0]))


def _misses(ground: Ground, pose: RigidPose, feet: list[Vectors]) -> tuple[Floats, float]:
    """The plane that best fits the feet's heights, and the most by which any misses that.

    The plane is its height at the origin and its two slopes, or zero if a foot has no ground.
    """
    heights = np.array([hull_heights(ground, pose, foot).min() for foot in feet])
    if np.isinf(heights).any():
        return np.zeros(3), np.inf
    places = np.array([(1, *foot[:, :2].mean(axis=0)) for foot in feet])
    plane = np.linalg.lstsq(places, heights, rcond=None)[0]
    return plane, float(np.abs(heights - places @ plane).max())


def _bedded(ground: Ground, pose: RigidPose, feet: list[Vectors], give: float) -> RigidPose:
    """Press the feet that are down into the ground, by `give` at most, to lower the others."""
    plane = _misses(ground, pose, feet)[0]
    drops = [plane[0] + plane[1:] @ foot[:, :2].mean(axis=0) for foot in feet]
    if min(drops) > 2 * give:  # it rests on its belly
        return pose
    soles = np.concatenate(feet)
    sinks = plane[0] + soles[:, :2] @ plane[1:] - hull_heights(ground, pose, soles)
    plane = plane * give / max(sinks.max(), give)
    frame = rotations.multiply(pose.frame, rotations.between(UP, unit(np.append(plane[1:], 1))))
    return RigidPose(pose.position - ground.up_at(pose.position) * plane[0], frame)


def too_steep(name: str, start: int, slopes: Iterable[tuple[int, float]]) -> tuple[Problem, ...]:
    """Warn of the slopes that it could not stand on. Each comes with its step from `start`."""
    cause = "the ground slopes by {:.0f}°, which is too steep to stand on,"
    return tuple(
        Problem(name, cause.format(np.degrees(slope)), "choose flatter ground", frame=start + step)
        for step, slope in slopes
        if slope > _STEEPEST
    )


def _stance(hull: Vectors, width: float) -> tuple[Vectors, Vectors]:
    """The point that its weight bears on, and its soles, as it stands on a level floor."""
    middle = (hull.min(axis=0) + hull.max(axis=0)) / 2
    slope = _lowest_slope(hull[:, :2] - middle[:2], hull[:, 2])
    # What would topple, such as a flag on its pole, must have its weight over its base. So must
    # what was built level on a broad one, however long its tail.
    is_broad = _breadth(hull[hull[:, 2] <= hull[:, 2].min() + _SOLE * width]) > _BASE * width
    topples = length(slope) > (_MOST_ASKEW if is_broad else _MOST_STANCE)
    heights = hull[:, 2] + hull[:, :2] @ (slope * (not topples))
    soles = hull[heights <= heights.min() + _SOLE * width]
    return soles.mean(axis=0) if topples else middle, soles


def _tipped(ground: Ground, pose: RigidPose, hull: Vectors, middle: Vectors) -> RigidPose:
    """Tip a hull, and lower it along its vertical, until its middle can go no lower."""
    up = ground.up_at(pose.position)
    for is_last in np.arange(_PASSES + 1) == _PASSES:
        heights = hull_heights(ground, pose, hull)
        if not (is_over := np.isfinite(heights)).any():
            break
        pose = pose._replace(position=pose.position - up * heights.min())
        if is_last:
            break
        slope = _lowest_slope((hull - middle)[is_over, :2], heights[is_over])
        tip = rotations.between(UP, unit(np.append(-slope * (up_of(pose.frame) @ up), 1)))
        frame = rotations.multiply(pose.frame, tip)
        if angle_between(up_of(frame), up) < _MOST_TILT:
            pose = pose._replace(frame=frame)
    return pose


def _lowest_slope(places: Floats, heights: Floats) -> Floats:
    """The slope to add to points at these heights that lets the place (0, 0) drop furthest."""
    best, stiffness = np.zeros(2), _STIFFNESS * np.abs(places).max()
    # The drop is concave in the slope, so an ever finer grid closes in on its peak.
    for span in 0.6 ** np.arange(20):
        slopes = best + span * _GRID
        drops = (heights + slopes @ places.T).min(axis=1) - stiffness * length(slopes)
        best = slopes[np.argmax(drops)]
    return best
