"""What Nebula made of a walker's clip, for the panel and for scripts."""

from dataclasses import dataclass

from bpy.types import Object, Scene
from mathutils import Vector

from ..core.character.clips.clip import Gait
from ..core.errors import NebulaError, setting_error
from ..core.motion import Motion
from ..engine import events
from ..engine.cache import cache_of
from ..scene.properties import is_walker
from ..scene.rigs.characters import find_holder
from .upkeep import follow_edits


@dataclass(frozen=True)
class WalkFindings:
    """Lengths are in world units."""

    feet: tuple[str, ...]
    facing: Vector  # in the object's own space
    cycle: tuple[float, float]  # frames of the clip
    height: float
    stride: float
    pace: float  # a second
    contact: float  # the share of the time that a foot is on the ground
    lap_frames: int | None  # of a looping walk
    problem: str  # why its feet cannot be planted; empty if they can


def inspect_walk(scene: Scene, obj: Object) -> WalkFindings:
    holder, motions = find_holder(obj, scene), cache_of(scene)
    if not is_walker(holder):
        raise setting_error(holder.name, "walk.enabled", "is off", "set it walking first")
    with events.paused():
        follow_edits()
        reader = motions.look_at(scene)
        motion = motions.at(reader, [holder], reader.start_frame, reader.start_frame)[holder]
    if isinstance(motion, NebulaError):
        raise NebulaError(motion.problem)
    assert motion.gait is not None
    return findings_of(motion, motion.gait)


def problems_of(scene: Scene, walkers: list[Object]) -> dict[Object, str]:
    """Why each cannot walk or plant its feet; empty where it can."""
    with events.paused():
        reader, found = cache_of(scene).look_at(scene), {}
        outcomes = cache_of(scene).at(reader, walkers, reader.start_frame, reader.start_frame)
    for walker, outcome in outcomes.items():
        if isinstance(outcome, NebulaError):
            found[walker] = str(outcome)
        else:
            found[walker] = outcome.gait.problem and f'"{walker.name}": {outcome.gait.problem}'
    return found


def findings_of(motion: Motion, gait: Gait) -> WalkFindings:
    walk, timeline, size = gait.walk, motion.timeline, motion.size
    return WalkFindings(
        feet=tuple(gait.rig.feet),
        facing=Vector(gait.rig.axes.forward.tolist()),
        cycle=walk.frames,
        height=gait.rig.height * size,
        stride=walk.stride * size,
        pace=gait.pace * size * timeline.fps,
        contact=float(walk.contact_shares.mean()) if gait.rig.legs else 0.0,
        lap_frames=motion.lap_frames,
        problem=gait.problem,
    )
