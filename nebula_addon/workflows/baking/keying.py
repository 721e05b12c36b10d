"""Which properties a bake keys, and with what. Those that Nebula does not change get no keys."""

from collections import defaultdict
from itertools import compress
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.model import Motion
from ...scene import paths
from ...scene.authored import Authored
from ...scene.read.swarm import is_free, only_aligns
from ...scene.reading import Reading
from ...scene.sampling import Sampler
from ...write.bake import absorbed_paths
from ..real_size import travel

_AT_REST = 1e-6


class PlannedKeys(NamedTuple):
    values: dict[str, Floats]
    absorbs_constraints: bool


def plan_keys(
    reading: Reading, actor: Object, motion: Motion, frames: Floats
) -> dict[Object, PlannedKeys]:
    """For the actor and the parts of its character, on a run of whole frames."""
    if reading.once(_travels):
        motion = travel.carried(reading, actor, motion)
    first = int(frames[0]) - motion.timeline.first
    rows, kept = slice(first, first + len(frames)), kept_paths(reading, actor)
    solved = paths.values_by_path(motion.channels, motion.bones) | dict(motion.properties)
    own = {path: values[rows] for path, values in solved.items() if path not in kept}
    plan = {actor: PlannedKeys(_needed(reading, actor, own, frames), True)}
    for part in reading.character(actor).parts if motion.parts else ():
        if channels := motion.parts.get(part.name_full):
            own = {path: values[rows] for path, values in channels.by_path().items()}
            plan[part] = PlannedKeys(_needed(reading, part, own, frames), False)
    return plan


def kept_paths(reading: Reading, actor: Object) -> tuple[str, ...]:
    """The transforms that play from the actor's own curves, baked or not."""
    free = is_free(reading, actor)
    if not (free or reading.authored(actor).is_only_keyed):
        return ()
    is_carried = reading.once(_travels) and travel.is_carried(reading.scene, actor)
    only_turns = (free or only_aligns(actor)) and not is_carried
    return ("location", "scale") if only_turns else ("scale",)


def _travels(reading: Reading) -> bool:
    return travel.is_on(reading.scene)


def _needed(
    reading: Reading, obj: Object, solved: dict[str, Floats], frames: Floats
) -> dict[str, Floats]:
    authored = reading.authored(obj)
    unchanged = _bones_at_rest(authored, solved)
    if "scale" in solved and authored.is_plain("scale"):
        is_own = np.allclose(solved["scale"], authored.values("scale", frames), 1e-5, 0)
        unchanged |= {"scale"} if is_own else set()
    values = {path: rows for path, rows in solved.items() if path not in unchanged}
    if not (absorbed := absorbed_paths(authored, set(values))):
        return values
    # Muted NLA tracks must not take the rest of their animation with them.
    others = [path for path in sorted(absorbed - set(values)) if paths.read(obj, path) is not None]
    sampler = Sampler(reading.scene, frames, {}, (), [(obj, path) for path in others])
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
