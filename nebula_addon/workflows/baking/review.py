"""Look a scene over without changing it: wrong settings, out-of-date bakes, and quality.

A bake is up to date if solving again gives what its keys play. So the answer depends on nothing
but the scene, wherever the file has been and whichever Blender opens it.
"""

from dataclasses import dataclass, field

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import NebulaError
from ...core.math import rotations
from ...core.math.arrays import Flags, Floats, length
from ...core.math.rotation_modes import from_channels
from ...core.motion import Motion, Result
from ...core.quality import Quality
from ...engine import events, origin_shift
from ...engine.solve import solve
from ...scene import links
from ...scene.animation import curves, paths
from ...scene.bakes.record import baked_curves, is_baked, playing_bake
from ...scene.crowds.fit import crowd_notices
from ...scene.properties import is_driven
from ...scene.reader import SceneReader
from ...scene.timing import animation_range
from ...scene.versions import check_readable
from ..environment import refresh
from ..upkeep import follow_edits
from .advice import advice_for
from .key_reduction import KeyReducer
from .keying import plan_keys, stale_loop
from .quality import measure

# Above what float32 keys and other versions of Blender and numpy account for.
_SAME_TURN = np.radians(0.05)
_SAME_PLACE = 2e-4
_ROUNDING = 4e-6
# In a walk, rounding also decides which of a flat sole's points bear the weight.
_SAME_STEP_TURN = np.radians(0.5)
_SAME_STEP = 1e-3  # of the body's height


@dataclass
class Review:
    errors: list[str] = field(default_factory=list)  # settings that cannot work
    warnings: list[str] = field(default_factory=list)
    unbaked: list[str] = field(default_factory=list)
    outdated: dict[str, str] = field(default_factory=dict)  # by object, with the reason
    quality: dict[str, Quality] = field(default_factory=dict)  # as a bake would now be


def review(scene: Scene, first: int, last: int) -> Review:
    first, last = animation_range(scene, first, last)
    found, frames = Review(), np.arange(first, last + 1.0)
    check_readable(scene)
    origin_shift.check(scene)
    with events.paused():
        follow_edits()
        reader = SceneReader(scene)
        found.warnings += map(str, crowd_notices(reader, last))
        result = _solve_all_that_can_be(reader, first, last, found.errors)
        actors = [actor for actor in reader.actors if actor.name_full in result]
        reducer = KeyReducer(reader, frames)
        for actor in actors:
            motion = result[actor.name_full]
            notices = [n for n in motion.notices if n.frame is None or first <= n.frame <= last]
            found.warnings += map(str, notices + advice_for(reader, actor, motion))
            if not is_baked(actor):
                found.unbaked.append(actor.name)
            elif reason := _why_outdated(reader, reducer, result, actor, frames):
                found.outdated[actor.name] = reason
        carried = {} if found.errors else origin_shift.shifted_objects(reader, first, last)
        for obj, motion in carried.items():
            wanted = plan_keys(reader, obj, motion, frames)[obj].values
            if is_baked(obj) and (reason := _difference(obj, motion, wanted, frames)):
                found.outdated[obj.name] = reason
        for obj in sorted(filter(is_baked, reader.objects), key=lambda obj: obj.name_full):
            is_part = any(_is_part(obj, holder, result) for holder in links.ancestors(obj))
            if not (is_driven(obj) or obj in carried or is_part):
                found.outdated[obj.name] = "Nebula no longer moves it"
        found.quality, warnings = measure(reader, actors, result, frames)
        found.warnings += map(str, warnings)
    found.outdated |= refresh.outdated(scene, first, last)
    return found


def is_current(reader: SceneReader, actor: Object, first: int, last: int) -> bool:
    """Whether an actor's keys play what solving it again gives."""
    frames = np.arange(first, last + 1.0)
    try:
        result = solve(reader, [actor], first, last)
        return not _why_outdated(reader, KeyReducer(reader, frames), result, actor, frames)
    except NebulaError:
        return False


def _is_part(obj: Object, holder: Object, result: Result) -> bool:
    motion = result.get(holder.name_full)
    return obj.name_full in motion.parts if motion else is_driven(holder)


def _solve_all_that_can_be(reader: SceneReader, first: int, last: int, errors: list[str]) -> Result:
    try:
        return solve(reader, reader.actors, first, last)
    except NebulaError:
        # One at a time, so that one mistake does not hide the next.
        result: Result = {}
        for actor in reader.actors:
            try:
                result |= solve(reader, [actor], first, last, known=result)
            except NebulaError as error:
                errors += [] if str(error) in errors else [str(error)]
        return result


def _why_outdated(
    reader: SceneReader, reducer: KeyReducer, result: Result, actor: Object, frames: Floats
) -> str | None:
    """Thinned curves must be exact on their keys, and within the tolerance between them."""
    motion, is_thinned = result[actor.name_full], reducer.thins(actor)
    plan = {obj: keys.values for obj, keys in plan_keys(reader, actor, motion, frames).items()}
    for obj, wanted in plan.items():
        if reason := _difference(obj, motion, wanted, frames, is_thinned):
            return reason if obj == actor else f'in "{obj.name}", {reason}'
    if (reason := stale_loop(reader, actor, motion, frames)) or not is_thinned:
        return reason
    played = {obj: _played(obj, wanted, frames) for obj, wanted in plan.items()}
    frame = reducer.first_stray(result, actor, plan, played)
    return None if frame is None else f"it is outside thinning's tolerance at frame {frame}"


def _played(obj: Object, wanted: dict[str, Floats], frames: Floats) -> dict[str, Floats]:
    keyed = baked_curves(obj)
    return {
        path: np.column_stack([curves.evaluate(keyed[path, i], frames) for i in range(len(rows.T))])
        for path, rows in wanted.items()
    }


def _difference(
    obj: Object, motion: Motion, wanted: dict[str, Floats], frames: Floats, is_thinned: bool = False
) -> str | None:
    if not playing_bake(obj):
        return "its baked action is no longer assigned"
    keyed = {channel: c for channel, c in baked_curves(obj).items() if curves.plays(c)}
    for path, values in wanted.items():
        own = [keyed.get((path, index)) for index in range(values.shape[1])]
        if None in own:
            return f"{path} is not baked"
        played = np.column_stack([curves.evaluate(curve, frames) for curve in own])
        differs = _differs(obj, motion, path, played, values)
        keys = max((curves.key_values(c, "co")[::2] for c in own), key=len)
        start, end = keys[[0, -1]]
        if is_thinned and paths.split_bone(path)[1] in paths.TRANSFORM_PATHS:
            differs &= np.isin(frames, keys) | (frames < start) | (frames > end)
        if differs.any():
            frame = frames[np.argmax(differs)]
            if start < end and not start <= frame <= end:
                return f"it is baked for frames {start:.0f} to {end:.0f} only; check just those"
            return f"{path} differs from frame {frame:.0f}"
    return None


def _differs(obj: Object, motion: Motion, path: str, played: Floats, wanted: Floats) -> Flags:
    bone, name = paths.split_bone(path)
    rounding = _ROUNDING * np.abs(wanted).max()
    if name.startswith("rotation_") and name in paths.TRANSFORM_PATHS:
        # Channels that differ by whole turns, or in sign, are the same rotation.
        mode = (obj if bone is None else obj.pose.bones[bone]).rotation_mode
        turn = rotations.multiply(
            from_channels(played, mode), rotations.inverse(from_channels(wanted, mode))
        )
        most = _SAME_STEP_TURN if motion.gait or motion.vehicle else _SAME_TURN
        return length(rotations.to_vector(turn)) > most + rounding
    most = _SAME_PLACE
    if motion.gait and name == "location":
        is_holder = bone is None and obj.name_full not in motion.parts
        size = np.abs(motion.channels.scale).max() if is_holder else 1.0
        most = _SAME_STEP * motion.gait.rig.height * size
    return length(played - wanted) > most + rounding
