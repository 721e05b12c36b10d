"""Make clips of a jump's actions: find where the feet leave and meet the floor, and take out the
hips' own flight and travel, which the true arc replaces.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import Flags, Floats, Vectors, length, smoothstep
from ..math.local_frame import UP
from ..math.rigid import Rigid
from ..math.signals import Gaps, runs
from ..math.transforms import Transforms, decompose, invert, moved, rigid
from .clips.clip import Clip, Gait, JumpClips, JumpPart
from .clips.cycles import ClipBuilder, SampledLoop
from .pose import FlatPose
from .posture import hips_and_ankles, move_body
from .rig.figure import Figure, sample_figure
from .rig.skeleton import HOLDER, RigEvaluator, SourceClip, by_property, holder_motion

_ALOFT, _HIGH = 0.02, 0.1  # of the body's height
_MOST_SQUASH = 0.55  # of the height from ankle to hip
_MOST_SAMPLES = 200
_SAME_POSE = np.radians(4)


class JumpActions(NamedTuple):
    start: SourceClip | None = None
    air: SourceClip | None = None
    land: SourceClip | None = None


class _Sampled(NamedTuple):
    clip: Clip
    times: Floats
    lowest: Floats  # the height of the lowest sole over the walk's floor
    hips: Vectors

    def flight(self, height: float) -> slice | None:
        """The samples of its highest flight, as a run may come before it."""
        flights = runs(self.lowest > self.lowest.min() + _ALOFT * height)
        return max(flights, key=lambda run: self.lowest[run].max(), default=None)


def analyse_jump(
    evaluator: RigEvaluator, gait: Gait, walk: SourceClip, actions: JumpActions, shape: Vectors
) -> JumpClips:
    """`start` may be a whole jump, which then gives the parts that have no action of their own."""
    start, air, land = (own and _sampled(evaluator, gait, walk, own, shape) for own in actions)
    parts, height = JumpClips(), gait.rig.height
    if start:
        parts = _from_take_off(gait, start)
    if air:
        parts = parts._replace(air=_in_the_air(gait, air))
    if land:
        flight, count = land.flight(height), len(land.times)
        lands = flight.stop if flight and flight.stop < count else 0
        clip = _in_place(gait, land, np.arange(count) >= lands)
        parts = parts._replace(land=JumpPart(clip, land.times[lands], land.times[-1]))
    return parts


def _from_take_off(gait: Gait, own: _Sampled) -> JumpClips:
    rows, times, flight = np.arange(len(own.times)), own.times, own.flight(gait.rig.height)
    if flight is None:
        # Its feet stay down, so it leaves once it has risen from its crouch.
        deepest = int(np.argmin(own.hips[:, 2]))
        rising = own.hips[deepest:, 2] - own.hips[deepest, 2]
        flight = slice(deepest + int(np.argmax(rising >= 0.9 * rising.max())) + 1, len(rows))
    leaves = max(flight.start - 1, 0)
    clip = _in_place(gait, own, (rows <= leaves) | (rows >= flight.stop))
    if flight.stop == len(rows):
        return JumpClips(JumpPart(clip, 0.0, times[leaves]))
    knots = 0.0, times[leaves], times[flight.stop], times[-1]
    return JumpClips(*(JumpPart(clip, *knots[part : part + 2]) for part in range(3)))


def _in_the_air(gait: Gait, own: _Sampled) -> JumpPart:
    clip, times = _in_place(gait, own, np.zeros(len(own.times), bool)), own.times
    flight, is_down = own.flight(gait.rig.height), np.abs(own.lowest) < _ALOFT * gait.rig.height
    is_whole = is_down[0] and is_down[-1] and own.lowest.max() > _HIGH * gait.rig.height
    if flight and is_whole and flight.start > 0 and flight.stop < len(times):
        return JumpPart(clip, times[flight.start - 1], times[flight.stop])
    first, last = clip.poses.rotation[[0, -1]]
    seam = length(rotations.to_vector(rotations.multiply(last, rotations.inverse(first))))
    return JumpPart(replace(clip, loops=bool(seam.max() < _SAME_POSE)), 0.0, times[-1])


def _sampled(
    evaluator: RigEvaluator, gait: Gait, walk: SourceClip, action: SourceClip, shape: Vectors
) -> _Sampled:
    """An action stood on the walk's floor, and turned as the walk is."""
    rig, duration = gait.rig, max(action.last - action.first, 1.0)
    times = np.linspace(0, duration, min(2 * int(np.ceil(duration)), _MOST_SAMPLES) + 1)
    # The builder takes the last sample for a repeat of the first, and drops it.
    frames = action.first + np.append(times, duration)
    channels = evaluator.play(action, frames)
    values = evaluator.play_properties(action, rig.properties, frames) if rig.properties else None
    own = None if values is None else by_property(rig.properties, values)
    as_walked = holder_motion(evaluator.play(walk, np.array(gait.walk.frames[:1])))[0]
    if walk.animates[HOLDER] != action.animates[HOLDER] and rig.roots:
        as_walked = holder_motion(channels)[0]
    placed = Transforms(*(column[0, HOLDER] for column in gait.walk.poses[:3]))
    sampled = SampledLoop(
        channels, (0, duration), sample_figure(evaluator, channels, shape, own), np.eye(4), values
    ).moved_by(rigid(placed.rotation, placed.location) @ invert(as_walked))
    limbs = [leg.limb for leg in rig.legs]
    built = ClipBuilder(rig.skeleton.parents, list(rig.nodes), rig.bearing_nodes, limbs)
    poses = FlatPose(*(column[:-1].copy() for column in built.still(sampled).poses))
    poses.off_centre[:] = gait.walk.poses.off_centre[0]
    if rig.roots:
        poses.location[:, HOLDER] = placed.location
    hips, ankles = hips_and_ankles(rig, poses)
    lowest = np.min([limb.sole.of(sampled.figure)[..., 2] for limb in limbs], axis=(0, 2))
    _track_feet(gait, poses, sampled.figure, ankles, lowest)
    return _Sampled(Clip(poses, np.zeros((len(times), 3)), (0, duration)), times, lowest, hips)


def _track_feet(
    gait: Gait, poses: FlatPose, figure: Figure, ankles: list[Vectors], floor: Floats
) -> None:
    """Have each foot's track go wherever the action takes it. `floor` is the lowest sole."""
    for index, limb in enumerate(leg.limb for leg in gait.rig.legs):
        foot, end = poses.foot(index), figure.poses[:, limb.end]
        foot.rotation[:] = rotations.continuous(decompose(end).rotation)
        to_foot = Rigid(foot.rotation, moved(end, limb.tip)).inverse()
        foot.sole[:] = to_foot.moved_cloud(limb.sole.of(figure))
        foot.base[:], foot.location[:] = ankles[index] * (1 - UP), ankles[index] * UP
        room = (limb.sole.of(figure)[..., 2].min(axis=1) - floor) / gait.rig.height
        foot.contact[:] = -smoothstep(room, _HIGH / 2, _HIGH)


def _in_place(gait: Gait, own: _Sampled, grounded: Flags) -> Clip:
    """The clip with its hips over the walk's, and kept at one height while it is in the air."""
    (home,), ankles = hips_and_ankles(gait.rig, gait.idle.at(np.zeros(1)))
    wanted = np.tile(home, (len(grounded), 1))
    for run in runs(grounded):
        hips = own.hips[run]
        drift = np.linspace(hips[0], hips[-1], len(hips)) - home
        wanted[run] = hips - drift * (1 - UP) - own.lowest.min() * UP
    # A squash that leaves the legs no length would flip them as they reach for other feet.
    wanted[:, 2] = np.maximum(wanted[:, 2], home[2] - _MOST_SQUASH * (home - ankles[0][0])[2])
    shift = (Gaps(grounded).bridge(wanted) if grounded.any() else wanted) - own.hips
    poses = FlatPose(*(column.copy() for column in own.clip.poses))
    move_body(gait.rig, poses, Rigid(np.tile(rotations.IDENTITY, (len(shift), 1)), shift))
    poses.base[:] += (shift * (1 - UP))[:, None]
    poses.foot_location[:] += (shift * UP)[:, None]
    # Which foot is lower in the air says nothing of which is lifted.
    poses.contact[:] = Gaps(grounded).bridge(poses.contact) if grounded.any() else 0
    return replace(own.clip, poses=poses)
