"""What the proxies show on one frame: each motion, with any edit that is not keyed yet."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np
from bpy.types import Object

from ...core.errors import NebulaError
from ...core.math import rotations
from ...core.math.arrays import Floats
from ...core.math.rotation_modes import from_channels, rotation_path, to_channels
from ...core.math.signals import sample
from ...core.motion import Motion
from ...engine import origin_shift
from ...engine.origin_shift import kept_paths
from ...scene import checks
from ...scene.animation import paths
from ...scene.bakes.record import is_baked
from ...scene.properties import is_driven, scene_settings
from ...scene.reader import SceneReader
from ...write.proxies import ProxyPose
from ..tools.picked_ground import kept_on_ground

_is_close = partial(math.isclose, rel_tol=1e-6, abs_tol=1e-7)


def gather(
    reader: SceneReader,
    outcomes: Mapping[Object, Motion | NebulaError],
    frame: float,
    after_edit: bool,
) -> tuple[dict[Object, ProxyPose], set[str]]:
    """The poses that can be shown, and why the others cannot."""
    poses: dict[Object, ProxyPose] = {}
    problems = set()
    for actor, outcome in outcomes.items():
        try:
            if isinstance(outcome, NebulaError):
                problems.add(str(outcome))
                continue
            own = _poses(reader, actor, outcome, frame)
            for obj in own:
                checks.check_editable(obj, while_tweaking=True)
        except NebulaError as error:
            problems.add(str(error))
            continue
        poses |= own
        if after_edit:
            edited = _with_unkeyed_edit(reader, actor, own[actor], frame)
            poses[actor] = kept_on_ground(reader, actor, outcome, own[actor], edited)
    return poses, problems


def shift(
    reader: SceneReader, poses: dict[Object, ProxyPose], frame: float, after_edit: bool
) -> set[str]:
    """Shift the poses with the origin, and add those of all else. Returns any problem."""
    if not (scene_settings(reader.scene).live and origin_shift.is_on(reader.scene)):
        return set()
    waiting = [
        o
        for o in origin_shift.all_carried(reader)
        if o in poses or not (is_baked(o) or is_driven(o))
    ]
    try:
        for obj in waiting:
            checks.check_editable(obj, while_tweaking=True)
        shown = origin_shift.shown_now(reader, waiting, frame)
    except NebulaError as error:
        return {str(error)}
    for obj, own in shown.items():
        pose = poses.get(obj, ProxyPose({}, {}, replaces_constraints=True))._replace(own=own)
        is_edited = after_edit and obj.animation_data
        poses[obj] = _with_unkeyed_edit(reader, obj, pose, frame) if is_edited else pose
    return set()


def _poses(
    reader: SceneReader, actor: Object, motion: Motion, frame: float
) -> dict[Object, ProxyPose]:
    position = frame - motion.timeline.first

    def now(values: dict[str, Floats]) -> dict[str, Floats]:
        if position == int(position):
            return {path: rows[min(int(position), len(rows) - 1)] for path, rows in values.items()}
        return {path: sample(rows, np.array([position]))[0] for path, rows in values.items()}

    bones = {name: now(channels.by_path()) for name, channels in motion.bones.items()}
    own = now({**motion.channels.by_path(), **motion.deltas})
    for path in () if position == int(position) else kept_paths(reader, actor):
        own[path] = reader.authored(actor).values(path, np.array([frame]))[0]
    poses = {actor: ProxyPose(own, bones, replaces_constraints=True)}
    for part in reader.character(actor).parts if motion.parts else ():
        if channels := motion.parts.get(part.name_full):
            deltas = {path: np.array(getattr(part, path)) for path in paths.DELTA_PATHS}
            poses[part] = ProxyPose(
                now(channels.by_path()) | deltas, {}, replaces_constraints=False
            )
    return poses


def _with_unkeyed_edit(
    reader: SceneReader, obj: Object, pose: ProxyPose, frame: float
) -> ProxyPose:
    """The pose, plus whatever the object's channels now differ from their curves by."""
    authored, own, mode = reader.authored(obj), dict(pose.own), obj.rotation_mode
    for path in ("location", rotation_path(mode), "scale"):
        if not (authored.is_plain(path) and path in authored.paths):
            continue
        keyed, current = authored.values(path, np.array([frame]))[0], authored.still_value(path)
        if all(map(_is_close, keyed.tolist(), current.tolist())):
            continue
        if path.startswith("rotation"):
            shown, keyed, current = (from_channels(v, mode) for v in (own[path], keyed, current))
            turn = rotations.multiply(rotations.inverse(keyed), current)
            own[path] = to_channels(rotations.multiply(shown, turn)[None], mode)[0]
        else:
            own[path] = own[path] + current - keyed
    return pose._replace(own=own)
