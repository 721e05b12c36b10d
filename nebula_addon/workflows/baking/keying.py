"""Which properties a bake keys, and with what. Those that Nebula does not change get no keys."""

from collections import defaultdict
from itertools import compress
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.math.arrays import Floats
from ...core.motion import Motion
from ...engine import origin_shift
from ...scene.animation import curves, looped, paths
from ...scene.bakes.authored import Authored
from ...scene.evaluate.sampling import Sampler
from ...scene.read.character.clip_values import ClipValues, clip_values
from ...scene.reader import SceneReader
from ...write.bake import absorbed_paths

_AT_REST = 1e-6


class PlannedKeys(NamedTuple):
    values: dict[str, Floats]
    absorbs_constraints: bool


def plan_keys(
    reader: SceneReader, actor: Object, motion: Motion, frames: Floats
) -> dict[Object, PlannedKeys]:
    """What to key on an actor and the parts of its character, on a run of whole frames."""
    if origin_shift.travels(reader):
        motion = origin_shift.carried(reader, actor, motion)
    first = int(frames[0]) - motion.timeline.first
    rows, kept = slice(first, first + len(frames)), origin_shift.kept_paths(reader, actor)
    solved = paths.values_by_path(motion.channels, motion.bones) | dict(motion.properties)
    solved |= clip_values(reader, actor, motion).get(actor, {})
    own = {path: values[rows] for path, values in solved.items() if path not in kept}
    plan = {actor: PlannedKeys(_needed(reader, actor, own, frames), True)}
    for part in reader.character(actor).parts if motion.parts else ():
        if channels := motion.parts.get(part.name_full):
            own = {path: values[rows] for path, values in channels.by_path().items()}
            plan[part] = PlannedKeys(_needed(reader, part, own, frames), False)
    return plan


def plan_looped(reader: SceneReader, actor: Object, motion: Motion, frames: Floats) -> ClipValues:
    """What to key on the data of an actor's character, and on its other objects."""
    return {
        block: {path: rows[motion.timeline.rows(frames)] for path, rows in values.items()}
        for block, values in clip_values(reader, actor, motion).items()
        if block != actor
    }


def stale_loop(reader: SceneReader, actor: Object, motion: Motion, frames: Floats) -> str | None:
    """What, of all that `plan_looped` would key, is not baked so."""
    for block, values in plan_looped(reader, actor, motion, frames).items():
        strips = (track.strips[0] for track in looped.tracks_of(block) if not track.mute)
        keyed = next((curves.curves_of(s.action, curves.slot_of(s)) for s in strips), {})
        for path, rows in values.items():
            own = (keyed.get((path, index)) for index in range(rows.shape[1]))
            played = [curves.evaluate(curve, frames) for curve in own if curve]
            if len(played) < rows.shape[1] or not np.allclose(played, rows.T, 1e-3, 1e-3):
                return f'in "{block.name}", {path} differs'
    return None


def _needed(
    reader: SceneReader, obj: Object, solved: dict[str, Floats], frames: Floats
) -> dict[str, Floats]:
    authored = reader.authored(obj)
    unchanged = _bones_at_rest(authored, solved)
    if "scale" in solved and authored.is_plain("scale"):
        is_own = np.allclose(solved["scale"], authored.values("scale", frames), 1e-5, 0)
        unchanged |= {"scale"} if is_own else set()
    values = {path: rows for path, rows in solved.items() if path not in unchanged}
    if not (absorbed := absorbed_paths(authored, set(values))):
        return values
    # Muted NLA tracks must not take the rest of their animation with them.
    others = [path for path in sorted(absorbed - set(values)) if paths.read(obj, path) is not None]
    sampler = Sampler(reader.scene, frames, {}, (), [(obj, path) for path in others])
    return values | {path: sampler.values(obj, path) for path in others}


def _bones_at_rest(authored: Authored, solved: dict[str, Floats]) -> set[str]:
    """The paths that stay where other actions and the exporters leave a bone without keys."""
    by_name, found = defaultdict(list), set[str]()
    for path in solved:
        bone, name = paths.split_bone(path)
        if bone and name in paths.REST and path not in authored.paths and authored.is_plain(path):
            by_name[name].append(path)
    for name, own in by_name.items():
        rows = np.array([solved[path].T for path in own])
        values = rows.min(axis=2), rows.max(axis=2), list(map(authored.still, own))
        misses = np.abs(np.array(values) - paths.REST[name]).max(axis=(0, 2))
        found.update(compress(own, misses <= _AT_REST))
    return found
