"""A two-legged figure and some ground in plain arrays, whose right values are known. No `bpy`."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from nebula_addon.core.character.analysis import AnalysisInput, analyse
from nebula_addon.core.character.rig.skeleton import Skeleton, Skin, SourceClip
from nebula_addon.core.character.rig.skinning import LinearRig
from nebula_addon.core.math import rotations
from nebula_addon.core.math.local_frame import FORWARD, UP
from nebula_addon.core.math.transforms import Transforms, affine
from nebula_addon.core.path.ground_path import Dimensions
from nebula_addon.core.path.route import Route
from nebula_addon.core.path.trajectory import Traveller, lay_on_ground
from nebula_addon.core.world.ground import Ground
from nebula_addon.core.world.shapes import Plane

FPS = 24
LINK, ANKLE, HEIGHT, CROUCH = 0.45, 0.1, 1.8, 0.08
NAMES = ("Biped", "hips", "thigh.L", "shin.L", "foot.L", "thigh.R", "shin.R", "foot.R")
PARENTS = np.array([-1, 0, 1, 2, 3, 1, 5, 6])
FEET = (4, 7)


@dataclass(frozen=True)
class Action:
    """An action in place. Each foot goes back at an even speed for its `duty` of a stride."""

    stride: float
    frames: int
    duty: float
    strides: float = 1
    yaw: float = 0.0
    delay: float = 0.5  # of the right foot, in strides

    def ankle(self, phase):
        """How far it is ahead of the hip, and how high it is lifted."""
        share, sweep = phase % 1, self.stride * self.duty
        swing = np.clip((share - self.duty) / (1 - self.duty), 0, 1)
        back = np.minimum(share / self.duty, 1) - (1 - np.cos(np.pi * swing)) / 2
        return sweep * (0.5 - back), 0.15 * np.sin(np.pi * swing) * bool(self.stride)


WALK, RUN, STAND = Action(1.0, 24, 0.6), Action(1.8, 16, 0.35), Action(0.0, 48, 0.6)


class Biped:
    """A `RigEvaluator`."""

    def __init__(self):
        count, levels = len(NAMES), (ANKLE + 2 * LINK, ANKLE + LINK, ANKLE)
        heads = [(0, 0, 0), (0, 0, levels[0]), *((x, 0, z) for x in (0.1, -0.1) for z in levels)]
        boxes = {1: ((-0.15, 0.15), (-0.1, 0.1), (1.0, HEIGHT))}
        for foot, x in zip(FEET, (0.1, -0.1), strict=True):
            boxes[foot] = (x - 0.04, x + 0.04), (-0.15, 0.05), (0, 0.06)
        points = np.array([corner for box in boxes.values() for corner in product(*box)])
        self.owners, yes = np.repeat(list(boxes), 8), np.ones(count, bool)
        rest, weights = affine(np.eye(3), np.array(heads)), np.eye(count)[:, self.owners]
        self.armature, self._actions = LinearRig(PARENTS, rest, yes, points, weights), {}
        self.skeleton = Skeleton(
            names=NAMES,
            parents=PARENTS,
            rotation_modes=("QUATERNION",) * count,
            movable=yes,
            location_axes=np.tile(np.eye(3), (count, 1, 1)),
            inherits_rotation=yes,
            deforms=PARENTS >= 0,
            constrained=~yes,
            reads=((),) * count,
            poles=~yes,
            tips=np.zeros((count, 3)),
            is_object=PARENTS < 0,
        )

    def clip(self, action):
        if action is None:
            return None
        self._actions[str(action)] = action
        return SourceClip(str(action), 1, 1 + action.frames * action.strides, PARENTS >= 0)

    def play(self, clip, frames):
        action, shape = self._actions[clip.name], (len(frames), len(NAMES), 3)
        location, turns = np.zeros(shape), np.zeros(shape)
        location[:, 1, 2], turns[:, 1, 2] = -CROUCH, action.yaw
        for foot, delay in zip(FEET, (0, action.delay), strict=True):
            ahead, lift = action.ankle((frames - 1) / action.frames + delay)
            down = 2 * LINK - CROUCH - lift
            swing, bend = np.arctan2(ahead, down), np.arccos(np.hypot(ahead, down) / (2 * LINK))
            turns[:, foot - 2 : foot + 1, 0] = np.transpose([-swing - bend, 2 * bend, swing - bend])
        return Transforms(location, rotations.from_vector(turns), np.ones(shape))

    def pose(self, channels):
        return self.armature.pose(channels)

    def skin(self, channels):
        poses = self.pose(channels)
        return Skin(poses, self.armature.cloud(poses), self.owners)

    def soles(self, channels, holder):
        """The lower corners of the feet, shaped (frames, feet, corners, 3)."""
        points = self.armature.skin(self.armature.pose(channels, holder))
        return points[:, self.armature.points[:, 2] == 0].reshape(-1, 2, 4, 3)


def gait_of(walk=WALK, run=None, idle=None):
    biped = Biped()
    walk, run, idle = map(biped.clip, (walk, run, idle))
    others = np.zeros(len(NAMES), bool)
    return analyse(biped, AnalysisInput(walk, np.ones(3), [UP], FORWARD, FPS, others, run, idle))


@dataclass(frozen=True)
class Slope:
    """A `Surface`: the plane through the origin that rises so much along X and along Y."""

    along_x: float = 0.0
    along_y: float = 0.0
    may_deform = False

    def height_of(self, points):
        return points @ (-self.along_x, -self.along_y, 1)

    def cast(self, origins, directions, reach):
        with np.errstate(divide="ignore", invalid="ignore"):
            hits = -self.height_of(origins) / self.height_of(directions)
        return np.where((hits >= 0) & (hits <= reach), hits, np.inf)

    def displacement(self, points, steps):
        return None

    @property
    def ground(self):
        return Ground(self, shape=Plane(1000.0, np.zeros(3), np.array([1e3, 1e3, 0])))


def travel(slope, speed, count=200):
    """Straight ahead from the origin, at so many units a frame."""
    steps, size = np.arange(float(count)), Dimensions(1.0, HEIGHT, 0.0, 0.1)
    start = np.zeros(3), rotations.IDENTITY
    traveller = Traveller("Biped", size, *start, steps, speed + 0 * steps, 0 * steps, 0.0, FPS)
    return lay_on_ground(traveller, Route(), slope.ground)
