"""Which properties a bake keys, and with what. Those that Nebula does not change get no keys."""

from collections import defaultdict
from itertools import compress
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.math.arrays import Floats
from ...core.motion import Motion
from ...engine import origin_shift
from ...scene.animation import paths
from ...scene.bakes.authored import Authored
from ...scene.evaluate.sampling import Sampler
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
    own = {path: values[rows] for path, values in solved.items() if path not in kept}
    plan = {actor: PlannedKeys(_needed(reader, actor, own, frames), True)}
    for part in reader.character(actor).parts if motion.parts else ():
        if channels := motion.parts.get(part.name_full):
            own = {path: values[rows] for path, values in channels.by_path().items()}
            plan[part] = PlannedKeys(_needed(reader, part, own, frames), False)
    return plan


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
        if bone is not None and path not in authored.paths and authored.is_plain(path):
            by_name[name].append(path)
    for name, own in by_name.items():
        rows = np.array([solved[path].T for path in own])
        values = rows.min(axis=2), rows.max(axis=2), list(map(authored.still, own))
        misses = np.abs(np.array(values) - paths.REST[name]).max(axis=(0, 2))
        found.update(compress(own, misses <= _AT_REST))
    return found
