"""Record characters and props as Blender plays them on their level floor, without Nebula."""

import math
from typing import Any

import numpy as np
from bpy.types import Object

from ....core.character.rig.skeleton import HOLDER, Skeleton
from ....core.errors import setting_error
from ....core.math import rotations
from ....core.math.arrays import Floats
from ....core.math.rotation_modes import from_channels, rotation_path
from ....core.math.transforms import Transforms, decompose, invert
from ....core.motions.performance.performer import Performer, Recording, performer_of
from ... import links
from ...animation import curves, keys, paths
from ...bakes.authored import Authored
from ...evaluate.sampling import Sampler
from ...evaluate.scratch import ScratchScene, scratch_scene
from ...properties import is_performer, settings
from ...reader import SceneReader, once_per_look
from ...rigs import skeletons
from ...rigs.characters import Character
from ...rigs.evaluator import ScratchRigEvaluator
from .analyses import chosen_feet

_LOOKAHEAD_SECONDS = 3


def leader_of(reader: SceneReader, obj: Object) -> Object:
    """The performer that the others of its group are set down by."""
    seen, planet = [obj], settings(obj).walk.planet
    while (other := settings(seen[-1]).walk.stays_with) and other not in seen:
        if not (other in reader.objects and is_performer(other)):
            break
        if settings(other).walk.planet != planet:
            break
        seen.append(other)
    return min(seen[seen.index(other) :], key=_name) if other in seen else seen[-1]


def _name(obj: Object) -> str:
    return obj.name_full


def group_of(reader: SceneReader, obj: Object) -> list[Object]:
    """The performers that stay together with this one, their leader first."""
    return _groups(reader).get(leader_of(reader, obj), [obj])


@once_per_look
def _groups(reader: SceneReader) -> dict[Object, list[Object]]:
    found: dict[Object, list[Object]] = {}
    for obj in reader.users(is_performer):
        leader = leader_of(reader, obj)
        found.setdefault(leader, [leader]).extend([obj] * (obj != leader))
    return found


def bodies_of(reader: SceneReader, group: list[Object]) -> list[Object]:
    characters = map(reader.character, group)
    return [obj for each in characters for obj in (each.holder, *each.parts, *each.meshes)]


def last_key(reader: SceneReader, group: list[Object]) -> int:
    """The frame on which the last curve or strip behind these performers ends."""
    ends = [float(reader.start_frame)]
    for obj in links.upstream(dict.fromkeys(bodies_of(reader, group), False)):
        authored = reader.authored(obj)
        ends += [curve.range()[1] for curve in authored.curves.values()]
        ends += [strip.frame_end for strip in curves.strips_of(authored.tracks)]
    return math.ceil(max(ends))


def read_performers(reader: SceneReader, group: list[Object], last: int) -> list[Performer]:
    """Each from time zero to `last` and a little further, since the fit looks ahead."""
    needs, start = dict.fromkeys(bodies_of(reader, group), True), reader.start_frame
    keyed = last_key(reader, group)
    frames = np.arange(start, max(last, keyed) + _LOOKAHEAD_SECONDS * reader.fps)

    def read() -> list[Performer]:
        characters = [reader.character(obj) for obj in group]
        rows = keyed - start + 1
        if all(_is_plain(reader, each) for each in characters):
            found = [_from_curves(reader, each, frames, rows) for each in characters]
            if all(found):
                return list(filter(None, found))
        with scratch_scene(reader.scene, needs, {}) as scratch:
            pairs = zip(characters, _record(scratch, characters, frames, rows), strict=True)
            return [
                _performer(reader, ScratchRigEvaluator(c, scratch, start), c, r) for c, r in pairs
            ]

    inputs = reader.fingerprints.of(needs), start, len(frames), reader.fps
    return reader.cache.fetch(("performers", group[0].name_full), inputs, read)


def _record(
    scratch: ScratchScene, characters: list[Character], frames: Floats, keyed_rows: int
) -> list[Recording]:
    recorders = [_Recorder(scratch, character, len(frames)) for character in characters]
    skins = [scratch.copies[mesh] for each in characters for mesh in each.meshes]
    # Skinning would take most of the time, unless something rides on the skin.
    is_ridden = any(map(links.rides_on_shape, scratch.copies))
    skins = [] if is_ridden else [skin for skin in skins if skin.find_armature()]
    for skin in skins:
        skin.hide_viewport = True
    for row, frame in enumerate(frames.tolist()):
        scratch.go_to(frame)
        for recorder in recorders:
            recorder.record(row)
    for skin in skins:
        skin.hide_viewport = False
    return [recorder.recording(keyed_rows) for recorder in recorders]


class _Recorder:
    def __init__(self, scratch: ScratchScene, character: Character, count: int) -> None:
        self._scratch, holder = scratch, character.holder
        self._name, planet = holder.name, settings(holder).walk.planet
        self._objects = [scratch.copies[obj] for obj in (holder, *character.parts)]
        self._planet = scratch.copies[planet] if planet in links.ancestors(holder) else None
        bones = skeletons.bones_in_order(holder) if holder.type == "ARMATURE" else []
        self._rows = [holder.pose.bones.find(bone.name) for bone in bones]
        # For each frame the matrices, and then the bases. Blender stores bones' by columns.
        self._of_bones: Any = np.empty((count, 2, len(bones), 4, 4), np.float32)
        self._of_objects: Any = np.empty((count, 2, len(self._objects), 4, 4))
        self._of_planet: Any = np.tile(np.eye(4), (count, 1, 1))

    def record(self, row: int) -> None:
        evaluated = list(map(self._scratch.evaluated, self._objects))
        for column, obj in enumerate(evaluated):
            self._of_objects[row, :, column] = obj.matrix_world, obj.matrix_basis
        for buffer, name in zip(self._of_bones[row], ("matrix", "matrix_basis"), strict=True):
            if self._rows:
                evaluated[0].pose.bones.foreach_get(name, buffer.ravel())
        if self._planet:
            self._of_planet[row] = self._scratch.evaluated(self._planet).matrix_world

    def recording(self, keyed_rows: int) -> Recording:
        objects, bones = self._of_objects, self._of_bones[:, :, self._rows].swapaxes(3, 4)
        if not (np.isfinite(objects).all() and np.isfinite(bones).all()):
            cause = "is not a number on some frame"
            raise setting_error(self._name, "its animation", cause, "correct its keys")
        world = objects[:, 0, 0].copy()
        objects[:, 0] = invert(world)[:, None] @ objects[:, 0]
        objects[:, :, 0] = np.eye(4)
        poses, bases = np.concatenate([objects[:, :, :1], bones, objects[:, :, 1:]], 2).swapaxes(
            0, 1
        )
        location, rotation, scale = decompose(bases)
        channels = Transforms(location, rotations.continuous(rotation), scale)
        # What is parented to its planet was animated on a floor that turns with that.
        world = self._of_planet[0] @ invert(self._of_planet) @ world
        return Recording(world, channels, poses, keyed_rows)


def _is_plain(reader: SceneReader, character: Character) -> bool:
    """Whether it is an armature whose bones only its own curves move."""
    holder = character.holder
    return (
        holder.type == "ARMATURE"
        and reader.authored(holder).is_only_keyed
        and holder.data.pose_position == "POSE"
        and not (holder.data.animation_data or any(map(links.own_constraints, holder.pose.bones)))
        and settings(holder).walk.planet not in links.ancestors(holder)
    )


def _from_curves(
    reader: SceneReader, character: Character, frames: Floats, keyed_rows: int
) -> Performer | None:
    """A plain armature without stepping through the frames, if it poses as Blender poses it."""
    holder, authored = character.holder, reader.authored(character.holder)
    with scratch_scene(
        reader.scene, dict.fromkeys([holder, *character.meshes], True), {}
    ) as scratch:
        evaluator = ScratchRigEvaluator(character, scratch, frames[0])
        channels = _played(authored, evaluator.skeleton, frames)
        if not (evaluator.verified and channels):
            return None
        world = Sampler(reader.scene, frames, {}, [holder]).world(holder)
        recording = Recording(world, channels, evaluator.pose(channels), keyed_rows)
        return _performer(reader, evaluator, character, recording)


def _played(authored: Authored, skeleton: Skeleton, frames: Floats) -> Transforms | None:
    """The channels of all bones, unless one is mirrored or is not a number."""
    bones = zip(skeleton.names[1:], skeleton.rotation_modes[1:], strict=True)
    shapes = ((len(frames), len(skeleton.names), width) for width in (3, 4, 3))
    location, rotation, scale = channels = Transforms(*(np.empty(s, order="F") for s in shapes))
    location[:, HOLDER], rotation[:, HOLDER], scale[:, HOLDER] = 0, rotations.IDENTITY, 1
    for node, (name, mode) in enumerate(bones, start=1):
        own = (
            f"{paths.bone_path(name)}.{path}" for path in ("location", rotation_path(mode), "scale")
        )
        location[:, node], turn, scale[:, node] = (_values(authored, path, frames) for path in own)
        rotation[:, node] = from_channels(turn, mode)
    if not (all(np.isfinite(values).all() for values in channels) and (scale > 0).all()):
        return None
    return channels._replace(rotation=rotations.continuous(rotation))


def _values(authored: Authored, path: str, frames: Floats) -> Floats:
    rows = np.tile(authored.still(path), (len(frames), 1))
    keyed = {i: own for i in range(rows.shape[1]) if (own := authored.keys_of((path, i)))}
    if keyed:
        rows[:, list(keyed)] = keys.evaluate_all(list(keyed.values()), frames)
    return rows


def _performer(
    reader: SceneReader, evaluator: ScratchRigEvaluator, character: Character, recording: Recording
) -> Performer:
    holder = character.holder
    carried = [obj for obj in character.members if obj.parent == holder]
    stay_behind = [o for o in carried if o.parent_type != "BONE" and o.find_armature() != holder]
    can_glide = set(stay_behind) <= set(character.parts)
    feet = chosen_feet(holder, evaluator.skeleton)
    return performer_of(
        evaluator, evaluator.weighted_skin(), recording, feet, can_glide, reader.fps
    )
