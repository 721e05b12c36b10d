"""Make a crowd's models ready to walk, and measure the room that a walker takes."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene

from ...core.math.arrays import Matrices, length
from ...core.math.local_frame import Axes, frame_from
from ...core.math.rotations import to_matrix
from ...core.math.transforms import size_and_shape
from ...engine.motions import motions_of
from ...scene.bakes.authored import Authored
from ...scene.crowds.members import COPY, PART
from ...scene.crowds.surroundings import worlds_at_start
from ...scene.properties import settings
from ...scene.read.gait import read_gait
from ...scene.reader import SceneReader
from ...scene.rigs.characters import clip_curves
from ...scene.rigs.evaluator import rig_evaluator
from ...write.crowd_copies import Pattern, discard_unused
from ..setup.walk import walk_on_planet

_POSES_MEASURED = 8
_SKIN = 0.06  # of its height, round the joints of a bare skeleton
_MOST_OFF_CENTRE = 1.4
_MARGIN = 1.1  # a walker rounds its corners, and so strays a little from its keys


@dataclass(frozen=True)
class Clearance:
    """A walker's measurements, at size one."""

    radius: float
    height: float
    pace: float  # a second
    axes: Axes
    problem: str


@dataclass(frozen=True)
class Player:
    """A pattern that walks."""

    pattern: Pattern
    figure: Clearance
    world: Matrices
    speed: float  # its model's, if that has a steady one
    keeps_scale: bool

    @property
    def size(self) -> float:
        return size_and_shape(self.world)[0]


def rehearse(scene: Scene, pattern: Pattern, crowd: Object) -> Player:
    """Set a pattern walking by location keys, which each of its copies is then given."""
    own, top = settings(crowd).crowd, pattern.top
    playing = top.animation_data.action if top.animation_data else None
    was_kept = bool(playing and playing.use_fake_user)
    walk_on_planet(scene, top, own.planet, None)
    # The clip is the model's, which must not be changed.
    if playing and playing.use_fake_user != was_kept:
        playing.use_fake_user = was_kept
    if top.animation_data and top.animation_data.action not in {None, playing}:
        top.animation_data.action[COPY] = PART
    discard_unused([playing])

    reader, walk = motions_of(scene).look_at(scene), settings(top).walk
    (world,) = worlds_at_start(reader, [top])
    speed = 0.0 if Authored(top).is_animated("nebula.walk.speed") else walk.speed
    clip = clip_curves(reader.character(top), walk.action).get(top, {}) if walk.action else {}
    # Root motion on the object is measured against the object's own scale.
    keeps_scale = ("location", 0) in clip and ("scale", 0) not in clip
    pattern.detach(world, keeps_scale)
    walk.route, walk.speed, walk.loop, walk.ground = "KEYS", 0, False, own.ground
    walk.target = walk.curve = None
    figure = figure_of(motions_of(scene).look_at(scene), top, world)
    return Player(pattern, figure, world, speed, keeps_scale)


def figure_of(reader: SceneReader, walker: Object, world: Matrices) -> Clearance:
    gait = read_gait(reader, walker, world)
    with rig_evaluator(reader.character(walker), reader.scene) as evaluator:
        clip = evaluator.clip(settings(walker).walk.action)
        frames = np.linspace(*gait.walk.frames, _POSES_MEASURED, endpoint=False)
        poses, points, _ = evaluator.skin(evaluator.play(clip, frames))
    skin = 0.0 if points.size else _SKIN * gait.rig.height
    points = (points if points.size else poses[:, 1:, :3, 3]) * size_and_shape(world)[1]
    plan = (points @ to_matrix(frame_from(gait.rig.axes.up, gait.rig.axes.forward)))[..., :2]
    radius = gait.rig.height / 4
    if plan.size:
        middle = (plan.min(axis=1, keepdims=True) + plan.max(axis=1, keepdims=True)) / 2
        # A clip may travel, or keep the body far from its origin. The walk takes that out.
        radius = min(length(plan).max(), _MOST_OFF_CENTRE * length(plan - middle).max())
    pace, rig = gait.walk.pace * reader.fps, gait.rig
    return Clearance(_MARGIN * (float(radius) + skin), rig.height, pace, rig.axes, gait.problem)
