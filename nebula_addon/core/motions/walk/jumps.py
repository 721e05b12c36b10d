"""A walker that jumps: a walk on the ground between arcs, and a blend of poses in the air."""

from dataclasses import replace

import numpy as np

from ...character.foot_events import Footfalls
from ...character.schedule import lookahead_frames
from ...math import rotations
from ...math.arrays import Floats, Matrices, mix, smoothstep, unit
from ...math.local_frame import UP, frames_of
from ...math.mounting import Channels, channels_of
from ...math.rotation_modes import from_channels
from ...math.signals import sample
from ...math.transforms import Transforms, affine, decompose, invert, rigid, size_and_shape
from ...path.trajectory import Route
from ...world.bodies import RigidPose
from ..ballistic.arc import Jumps, Landing, Takeoff, flown, leap
from ..ballistic.resume import resumed
from .plan import Walk
from .solve import WalkMotion, walk

_CROUCH = 0.2  # leg lengths
_CROUCH_SECONDS = 0.4
_FOLLOW_THROUGH_SECONDS = 0.08


def walk_and_jump(
    settings: Walk, jumps: Jumps, own_world: Matrices, start_index: int
) -> tuple[WalkMotion, Takeoff | None]:
    """With the take-off from which it never lands, if any."""
    gait, fps, count = settings.gait, jumps.fps, len(jumps.turn_speed)
    size = size_and_shape(own_world)[0]
    jumps = replace(jumps, hull=np.array([0 * UP, gait.height * size * UP]))
    own_turn = rotations.to_matrix(frames_of(own_world[None], gait.axes)[0])
    in_frame = affine(own_turn.T @ own_world[:3, :3], np.zeros(3))
    ends = [takeoff.step for takeoff in jumps.takeoffs] + [None]

    first = walk(_stretch(settings, -start_index, ends[0], fps), own_world, start_index, fps)
    whole = _Whole(first, start_index, count)
    whole.add(first, -start_index, ends[0])
    free_from, lost = 0, None
    for takeoff, end in zip(jumps.takeoffs, ends[1:], strict=True):
        jumps.check_landed(takeoff, free_from)
        arc = leap(jumps, takeoff, whole.poses)
        free_from, rest = takeoff.step + len(arc.middle), None
        leaving = whole.following_through(takeoff.step, len(arc.middle), fps)
        if landing := arc.landing:
            stays = landing.body.name == settings.planet
            onward = _after_landing(settings, landing, stays, gait.leg_length * size)
            spot = landing.body.to_world(landing.spot_planet, landing.step)
            standing = rigid(spot.frame, spot.position) @ in_frame
            walked = walk(_stretch(onward, landing.step, end, fps), standing, 0, fps)
            whole.add(walked, landing.step, end)
            rest = RigidPose(walked.position_world[0], walked.frame[0])
        else:
            lost = takeoff
        whole.add_arc(takeoff.step, flown(jumps, arc, rest), leaving, lands=rest is not None)
    return whole.walked(), lost


def _after_landing(settings: Walk, landing: Landing, stays: bool, leg: float) -> Walk:
    """A route lies on its own planet. On any other the walker goes straight on, or steers."""
    body, ground, step, spot = landing
    route = settings.route if settings.route.points is None else Route()
    if stays:
        route = resumed(settings.route, ground, spot.position, step, leg)
    return replace(
        settings,
        planet=body.name,
        planet_world=body.world[step:],
        ground=replace(ground, epoch=step),
        route=route,
        turn_rate=settings.turn_rate[step:],
        speed=None if settings.speed is None else settings.speed[step:],
    )


def _stretch(settings: Walk, first: int, takeoff: int | None, fps: float) -> Walk:
    """A walk whose planet begins at the step `first`, cut short a little after its take-off."""
    begins, ahead = max(first, 0), lookahead_frames(settings.gait, fps)
    steps = begins + np.arange(len(settings.turn_rate))
    crouch = _dip((steps - first) / fps) * (first > 0)
    if takeoff is None:
        return replace(settings, crouch=crouch)
    last = max(takeoff, begins) + round(fps / 2) + 2
    rates = slice(last - begins + ahead)
    return replace(
        settings,
        planet_world=settings.planet_world[: last - first],
        turn_rate=settings.turn_rate[rates],
        speed=None if settings.speed is None else settings.speed[rates],
        crouch=np.maximum(crouch, _dip((takeoff - steps) / fps))[rates],
    )


def _dip(seconds: Floats) -> Floats:
    """How far the knees give, so long after a landing or before a take-off."""
    share = np.clip(seconds / _CROUCH_SECONDS, 0, 1)
    return _CROUCH * 27 / 4 * share * (1 - share) ** 2


class _Whole:
    """The walks and arcs so far. Column 0 of the pose is the holder, in the body's frame."""

    def __init__(self, first: WalkMotion, start_index: int, count: int) -> None:
        self._first, self._start = first, start_index
        rows, columns = start_index + count, 1 + len(first.bones) + len(first.parts)
        self._body = RigidPose(np.zeros((rows, 3)), np.zeros((rows, 4)))
        self._pose = Transforms(*(np.zeros((rows, columns, width)) for width in (3, 4, 3)))
        self._notices = [notice for notice in first.notices if notice[1] is None]
        self._footfalls: list[Footfalls] = []
        self._grounded = np.ones(rows, bool)

    @property
    def poses(self) -> RigidPose:
        return RigidPose(*(values[self._start :] for values in self._body))

    def add(self, walked: WalkMotion, first: int, takeoff: int | None) -> None:
        rows = slice(self._start + first, self._start + first + len(walked.world))
        self._body.position[rows], self._body.frame[rows] = walked.position_world, walked.frame
        columns = [decompose(invert(rigid(walked.frame, walked.position_world)) @ walked.world)]
        columns += [
            Transforms(c.location, from_channels(c.rotation, c.rotation_mode), c.scale)
            for c in (walked.bones | walked.parts).values()
        ]
        for whole, values in zip(self._pose, zip(*columns, strict=True), strict=True):
            whole[rows] = np.stack(values, axis=1)
        met = [(text, max(first, 0) + step) for text, step in walked.notices if step is not None]
        self._notices += [notice for notice in met if takeoff is None or notice[1] <= takeoff]
        for falls in walked.footfalls:
            falls = falls.after_landing(first) if first > 0 else falls
            self._footfalls.append(falls if takeoff is None else falls.between(0, takeoff))

    def following_through(self, takeoff: int, count: int, fps: float) -> Transforms:
        """The pose from the take-off on, as the stride slows to a halt."""
        inertia, row = _FOLLOW_THROUGH_SECONDS * fps, self._start + takeoff
        location, rotation, scale = (v[row : row + int(inertia) + 2] for v in self._pose)
        moments = inertia * (1 - np.exp(-np.arange(count) / inertia))
        tracks = location, rotations.continuous(rotation), scale
        return Transforms(*(sample(values, moments) for values in tracks))

    def add_arc(self, takeoff: int, body: RigidPose, leaving: Transforms, lands: bool) -> None:
        count = len(body.position)
        rows = slice(self._start + takeoff, self._start + takeoff + count)
        self._body.position[rows], self._body.frame[rows] = body
        self._grounded[rows.start + 1 : rows.stop - lands] = False
        share = smoothstep(np.linspace(0, 1, count)) * lands
        location, rotation, scale = (values[rows.stop - 1] for values in self._pose)
        arriving = location, rotations.nearest_sign(rotation, leaving.rotation[-1]), scale
        for whole, before, after in zip(self._pose, leaving, arriving, strict=True):
            whole[rows] = mix(before, after, share)

    def walked(self) -> WalkMotion:
        pose = self._pose._replace(rotation=unit(self._pose.rotation))
        holder, *nodes = (
            Transforms(*c) for c in zip(*(v.swapaxes(0, 1) for v in pose), strict=True)
        )
        named = (self._first.bones | self._first.parts).items()
        channels: dict[str, Channels] = {
            name: channels_of(node, model.rotation_mode)
            for (name, model), node in zip(named, nodes, strict=True)
        }
        bones, parts = (channels, {}) if self._first.bones else ({}, channels)
        world = rigid(self._body.frame, self._body.position) @ holder.matrices()
        return WalkMotion(
            world,
            *self._body,
            bones,
            parts,
            self._notices,
            lap_frames=None,
            footfalls=tuple(self._footfalls),
            grounded=self._grounded,
        )
