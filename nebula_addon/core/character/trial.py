"""Try a reading of a clip on a short walk over rolling ground, and measure the skin of its legs."""

from dataclasses import dataclass

import numpy as np

from .. import quality
from ..math.arrays import Floats, Vectors, dot, unit
from ..math.local_frame import FORWARD, UP
from ..math.rotations import IDENTITY
from ..math.transforms import Transforms, moved_cloud
from ..path.trajectory import Trajectory
from ..quality import SoleSamples
from ..world.ground import Ground
from .blend import Layer, blend
from .clips.clip import Clip
from .clips.cycles import SampledLoop
from .ground_fit.batch import BatchGround, PoseBatch
from .ground_fit.fit import fit_to_ground
from .rig.character_rig import CharacterRig
from .rig.figure import sample_figure
from .rig.skeleton import HOLDER, RigEvaluator, subtree

_FEWEST_FRAMES, _MOST_FRAMES = 24, 48
_LOW = 0.1  # of its height: skin that is never this near the floor in the clip is not measured
_WORST = 6.0  # of one figure: a walk that bad is no better for being less so
# Each wave of the ground, in the body's heights: its slope, and its wavenumber along X and Y.
_WAVES = np.array([[0.25, 0.7, 1.1], [0.12, -3.1, 4.3]])


@dataclass(frozen=True)
class _Hills:
    """A `Surface` of gentle waves, for rays that go nearly straight down."""

    height: float
    may_deform = False

    def level_and_normal(self, points: Vectors, waves: Floats = _WAVES) -> tuple[Floats, Vectors]:
        numbers = waves[:, 1:] / self.height
        sizes, phases = waves[:, 0] / np.hypot(*numbers.T), points[..., :2] @ numbers.T + 0.5
        slope = (np.cos(phases) * sizes) @ numbers
        return np.sin(phases) @ sizes, unit(np.insert(-slope, 2, 1, axis=-1))

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        gone = np.zeros(len(origins))
        for _ in range(4):
            points = origins + directions * gone[:, None]
            level, normal = self.level_and_normal(points)
            gone -= (
                (points[:, 2] - level) * normal[:, 2] / np.minimum(dot(directions, normal), -0.3)
            )
        return np.where((gone >= 0) & (gone <= reach), gone, np.inf)

    def displacement(self, points: Vectors, steps: Floats) -> None:
        return None


def fault(
    evaluator: RigEvaluator, rig: CharacterRig, clip: Clip, loop: SampledLoop, fps: float
) -> float:
    """How badly it walks: its slide, sink and hover together, each as a share of its limit."""
    count = int(np.clip(2 * clip.stride_frames, _FEWEST_FRAMES, _MOST_FRAMES))
    margin, hills = int(clip.stride_frames) + 2, _Hills(rig.height)
    batch = PoseBatch(1, range(-margin, count + margin), range(count + 1), fps)
    steps = np.array(batch.steps, float)
    position, ones = np.outer(steps * clip.pace, FORWARD), np.ones(len(steps))
    position[:, 2], normal = hills.level_and_normal(position, _WAVES[:1])
    up, ahead, lean = np.outer(ones, UP), np.outer(ones, FORWARD), 0.9 * ones * (len(rig.legs) > 2)
    fitted = fit_to_ground(
        rig,
        blend(rig, [Layer(clip, steps, ones, ones)]),
        Trajectory(position, up, normal, ahead, lean, ones < 0),
        BatchGround([Ground(hills)], np.zeros(len(steps), np.intp), ones),
        batch,
        pick_up=1.0,
    )
    channels = Transforms(*(np.repeat(v[:1], count + 1, axis=0) for v in loop.channels))
    unmoved = np.zeros(3), IDENTITY, np.ones(3)
    for values, own, still in zip(channels, fitted.channels, unmoved, strict=True):
        values[:, list(rig.nodes)], values[:, HOLDER] = own, still
    figure, placing = (
        sample_figure(evaluator, channels, np.ones(3)),
        fitted.body.matrices() @ fitted.holder,
    )
    is_low, soles = loop.figure.lows < _LOW * rig.height, []
    for limb in (leg.limb for leg in rig.legs):
        in_leg = subtree(rig.skeleton.parents, [limb.hip, limb.end, *limb.detached])[figure.owners]
        rows = np.union1d(np.flatnonzero(in_leg & is_low & figure.has_skin), limb.sole.rows)
        points = moved_cloud(placing[:-1], figure.cloud(rows))
        level, normal = hills.level_and_normal(points)
        room = (points[..., 2] - level) * normal[..., 2]
        room -= 0 if figure.has_skin else np.percentile(room, 10, axis=0)
        under = normal[np.arange(count), room.argmin(axis=1)]
        soles.append(SoleSamples(points / rig.height, room / rig.height, under))
    body = fitted.body.location[:-1] / rig.height
    slide, hover = quality.slide_and_hover(soles, body, up[:count], 0, fps)
    sink = max(quality.sink(sole, 0).value for sole in soles)
    shares = (
        slide.value / quality.MOST_SLIDE,
        sink / quality.MOST_SINK,
        hover.value / quality.MOST_HOVER,
    )
    return float(np.minimum(np.nan_to_num(shares, nan=_WORST), _WORST).sum())
