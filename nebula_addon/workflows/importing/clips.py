"""Give a character clips from other files, as Mixamo and capture libraries supply them."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, Object, Scene
from mathutils import Matrix

from ...core.character.clips.retarget import (
    Joints,
    Pairs,
    left_over,
    match_names,
    retarget,
    undriven_legs,
)
from ...core.character.rig.skeleton import NO_PARENT
from ...core.errors import NebulaError, first_few, object_error
from ...core.math.arrays import Floats, Matrices
from ...core.math.local_frame import AXES, nearest_axis
from ...core.math.mounting import channels_of
from ...core.math.transforms import decompose, origin, without_scale
from ...engine import events
from ...scene import checks, links
from ...scene.animation import curves, paths
from ...scene.animation.retime import retime_curve
from ...scene.properties import settings
from ...scene.reader import SceneReader
from ...scene.rigs.characters import (
    ClipCurves,
    character_of,
    clip_curves,
    clip_name,
    clips_of,
    find_holder,
    without_number,
)
from ...scene.rigs.skeletons import bones_in_order
from ...scene.temporary import override, restore_later
from ..upkeep.clips import keep
from .files import all_blocks, check_rigs_are_whole, import_objects, saved_frame_rate

_SETTINGS = {"walk": "action", "idle": "idle_action", "run": "run_action"}
_MOST_NAMED = 8
_AT_REST = 1e-4
_GAP = 1.5  # frames between keys, past which a curve's shape matters
_SAME_FRAME = 2  # decimals


def import_clips(scene: Scene, rig: Object, files: list[Path]) -> tuple[list[Action], list[str]]:
    """Take all the clips of these files, or none, and return them with any warnings.

    They fill those of a walker's clip settings that are empty and that their names suggest.
    """
    checks.check_editable(rig)
    actions: list[Action] = []
    warnings: list[str] = []
    with ExitStack() as undo:
        undo.callback(bpy.data.batch_remove, actions)
        for path in files:
            with clip_file(scene, rig, path) as source:
                taken = list(map(source.take, source.names))
            actions += taken
            warnings += source.warnings
        undo.pop_all()
    walk, by_name = settings(rig).walk, {action.name: action for action in actions}
    for word, setting in _SETTINGS.items() if walk.enabled else ():
        if not getattr(walk, setting) and (name := likeliest(list(by_name), word)):
            setattr(walk, setting, by_name[name])
    return actions, warnings


@contextmanager
def clip_file(scene: Scene, rig: Object, path: Path) -> Iterator["ClipFile"]:
    """Import a file into a scene of its own. Of all that, only the clips that are taken stay."""
    if rig.type != "ARMATURE":
        cause = f'it has no armature for the clips of "{path.name}"'
        raise object_error(rig.name, cause, "keep its clips in its own file")
    before, kept, window = set(all_blocks()), list[ID](), bpy.context.window
    with events.paused(), ExitStack() as undo:
        undo.callback(lambda: bpy.data.batch_remove(set(all_blocks()) - before - set(kept)))
        restore_later(undo, window, "view_layer")
        override(undo, window, "scene", bpy.data.scenes.new("Nebula Import"))
        # A whole number, as the glTF importer misreads any other.
        window.scene.render.fps = round(SceneReader(scene).fps) or 1
        objects = import_objects(path)
        check_rigs_are_whole(path, objects)
        actions = [action for action in bpy.data.actions if action not in before]
        fps = saved_frame_rate(path) if path.suffix.lower() == ".blend" else None
        source = ClipFile(scene, rig, path, objects, actions, fps)
        yield source
        kept += source.taken
    # Only now are their names free.
    for action, name in source.taken.items():
        action.name = name


def likeliest(names: list[str], word: str) -> str | None:
    """The shortest of these names that has the word in it, so "Walk" and not "WalkBack"."""
    return min((name for name in names if word in name.casefold()), key=len, default=None)


def play_alone(family: Iterable[Object], clip: ClipCurves) -> tuple[float, float]:
    """Have a character's objects play this clip and nothing else, and return its range."""
    for obj in family:
        if data := obj.animation_data:
            posed = curves.active_curves(obj).keys() | curves.strip_channels(data.nla_tracks[:])
            data.use_tweak_mode = data.use_nla = False
            keep(data.action)
            data.action = None
            for path in {path for path, _ in posed}:
                bone, name = paths.split_bone(path)
                if bone and name in paths.REST:
                    paths.write(obj, path, paths.REST[name])
    ends: list[float] = []
    for obj, own in clip.items():
        if not (played := list(own.values())):
            continue
        action: Any = played[0].id_data
        slots = curves.slots_of(action)
        holding = (slot for slot in slots if played[0] in curves.curves_of(action, slot).values())
        curves.assign(obj, action, next(holding))
        ranges = [action.frame_range] if action.use_frame_range else [c.range() for c in played]
        ends += [end for pair in ranges for end in pair]
    return min(ends), max(ends)


class ClipFile:
    """The clips of an imported file, by name. A file's only clip takes the file's name."""

    def __init__(
        self,
        scene: Scene,
        rig: Object,
        path: Path,
        objects: list[Object],
        actions: list[Action],
        fps: float | None,
    ) -> None:
        self._rig, self._path, self._scene = rig, path, bpy.context.scene
        self._speed = SceneReader(scene).fps / (fps or SceneReader(self._scene).fps)
        self._bones = [bone.name for bone in bones_in_order(rig)]
        holders = dict.fromkeys(find_holder(obj, self._scene) for obj in objects)
        options = []
        for character in (character_of(holder, self._scene) for holder in holders):
            if found := clips_of(character, actions):
                names = [name for name, _ in _nodes(character.holder, character.parts)]
                options.append((len(match_names(names, self._bones)), character, found))
        if not options:
            raise NebulaError(f'"{path}" has no animated skeleton', "choose a file with a clip")
        _, self._character, found = max(options, key=lambda option: option[0])
        # Mixamo's files have a second take, which only holds a pose.
        found = [a for a in found if _moves(clip_curves(self._character, a))] or found
        names = [without_number(clip_name(self._character, action)) for action in found]
        if len(set(names)) < len(names):
            names = [action.name for action in found]
        self.own_names = names
        self._clips = {
            name: clip_curves(self._character, action)
            for name, action in zip(names if len(found) > 1 else [path.stem], found, strict=True)
        }
        self.taken: dict[Action, str] = {}
        self.warnings: list[str] = []
        self._nodes = _nodes(self._character.holder, self._character.parts)
        self._pairs: Pairs = match_names([name for name, _ in self._nodes], self._bones)
        self._prepare(objects)

    @property
    def names(self) -> list[str]:
        return list(self._clips)

    def take(self, name: str) -> Action:
        """Make a clip into an action for the character, at its real speed, from frame 1."""
        frames = self._play(name)
        clip, posed = self._sample(frames)
        character = self._character_joints()
        self._check_fit(*left_over(clip, posed, self._pairs))
        world_axes = without_scale(np.array(self._rig.matrix_world))[:3, :3].T
        # Until it has been set walking, it is taken to stand as it was imported.
        own = settings(self._rig)
        up = AXES[own.up_axis if own.is_property_set("up_axis") else nearest_axis(world_axes[:, 2])]
        if legs := undriven_legs(character, up, self._pairs):
            raise self._misfit("the clip", legs)
        poses = retarget(clip, posed, character, self._pairs, up, world_axes)
        action, slot = curves.own_copy(None, None, name, self._rig.name)
        action.use_fake_user, self.taken[action] = True, name
        writer = curves.CurveWriter(action, slot)
        writer.key_all(1 + (frames - frames[0]) * self._speed, self._channels(character, poses))
        for curve in self._switches(name):
            writer.copy(curve)
            retime_curve(
                writer.present[curve.data_path, curve.array_index], self._speed, frames[0], 1
            )
        return action

    def _prepare(self, objects: list[Object]) -> None:
        """Meshes would only slow it down, and the character's constraints must not act twice."""
        for obj in objects:
            obj.hide_viewport = obj.type == "MESH" and obj not in dict(self._nodes).values()
        if (holder := self._character.holder).type == "ARMATURE":
            holder.data.pose_position = "POSE"
        for bone, node in self._pairs.items():
            if links.own_constraints(self._rig.pose.bones[self._bones[bone]]):
                for constraint in self._nodes[node][1].constraints:
                    constraint.mute = True

    def _play(self, name: str) -> Floats:
        """Assign a clip, and return the frames of its keys with the whole ones in any gap."""
        clip = self._clips[name]
        first, last = play_alone((self._character.holder, *self._character.parts), clip)
        times = [curves.key_values(c, "co")[::2] for own in clip.values() for c in own.values()]
        keyed = np.concatenate(times).astype(float)
        keyed = keyed[np.unique(keyed.round(_SAME_FRAME), return_index=True)[1]]
        whole = np.arange(np.ceil(first), last)
        gaps = np.diff(keyed, prepend=-np.inf, append=np.inf)
        is_in_gap = gaps[np.searchsorted(keyed, whole)] > _GAP
        inside = keyed[(first < keyed) & (keyed < last)]
        return np.unique([first, *inside, *whole[is_in_gap], last])

    def _sample(self, frames: Floats) -> tuple[Joints, Matrices]:
        """The file's skeleton and its poses, in the world."""
        holder, owners = self._character.holder, [owner for _, owner in self._nodes]
        bpy.context.view_layer.update()  # from now on each frame is written back to the objects
        posed = np.empty((len(frames), len(owners), 4, 4))
        for row, frame in zip(posed, frames.tolist(), strict=True):
            self._scene.frame_set(int(frame // 1), subframe=frame % 1)
            world = holder.matrix_world
            row[:] = np.array(
                [o.matrix_world if isinstance(o, Object) else world @ o.matrix for o in owners]
            )
        # Where it stands is no part of the clip.
        if not np.ptp(origin(posed[:, 0]), axis=0).any():
            posed[..., :3, 3] -= origin(posed[0, 0]).copy()
        rest = [
            first if isinstance(owner, Object) else posed[0, 0] @ np.array(owner.bone.matrix_local)
            for owner, first in zip(owners, posed[0], strict=True)
        ]
        parents = [
            NO_PARENT,
            *(owners.index(o.parent) if o.parent in owners else 0 for o in owners[1:]),
        ]
        deforms = [isinstance(owner, Object) or owner.bone.use_deform for owner in owners]
        names = [name for name, _ in self._nodes]
        return Joints(names, np.array(parents), np.array(rest), np.array(deforms)), posed

    def _character_joints(self) -> Joints:
        bones = [self._rig.data.bones[name] for name in self._bones]
        parents = [bones.index(bone.parent) if bone.parent else NO_PARENT for bone in bones]
        rest = np.array([bone.matrix_local for bone in bones], float)
        return Joints(self._bones, np.array(parents), rest, np.array([b.use_deform for b in bones]))

    def _check_fit(self, major: list[str], minor: list[str]) -> None:
        if major or not self._pairs:
            raise self._misfit("the character", major + minor)
        text = f'"{self._rig.name}" lacks bones that "{self._path.name}" moves: {_listed(minor)}'
        if minor and text not in self.warnings:
            self.warnings.append(text)

    def _misfit(self, lacking: str, bones: list[str]) -> NebulaError:
        cause = f'"{self._path}" does not fit "{self._rig.name}": {lacking} has no {_listed(bones)}'
        return NebulaError(cause, "choose a clip for this skeleton, or rename the bones")

    def _channels(self, character: Joints, poses: Matrices) -> dict[str, Floats]:
        """Every paired bone's rotation, and any other channel that leaves its rest value."""
        values = {}
        for joint in self._pairs:
            posed = self._rig.pose.bones[self._bones[joint]]
            bases = _bases(posed.bone, poses[:, joint], poses[:, character.parents[joint]])
            for name, rows in channels_of(decompose(bases), posed.rotation_mode).by_path().items():
                noise = _AT_REST * (character.size if name == "location" else 1)
                is_free_turn = name.startswith("rotation") and not links.own_constraints(posed)
                if is_free_turn or np.abs(rows - paths.REST[name]).max() > noise:
                    values[f"{paths.bone_path(posed.name)}.{name}"] = rows
        return values

    def _switches(self, name: str) -> Iterator[FCurve]:
        """The curves of bones' custom properties, such as IK/FK, that the character has too."""
        for (path, _), curve in self._clips[name].get(self._character.holder, {}).items():
            if (
                paths.split_bone(path)[1].startswith("[")
                and paths.read(self._rig, path) is not None
            ):
                yield curve


def _moves(clip: ClipCurves) -> bool:
    values = (curves.key_values(c, "co")[1::2] for own in clip.values() for c in own.values())
    return any(np.ptp(own) > _AT_REST for own in values)


def _nodes(holder: Object, parts: list[Object]) -> list[tuple[str, Any]]:
    """The holder and its bones; or its objects, as a clip without a skin is imported."""
    if holder.type != "ARMATURE":
        return [(without_number(obj.name), obj) for obj in (holder, *parts)]
    bones = [(bone.name, holder.pose.bones[bone.name]) for bone in bones_in_order(holder)]
    # An FBX's top joint can become the armature itself.
    return [(without_number(holder.name), holder), *bones]


def _bases(bone: Any, poses: Matrices, parent_poses: Matrices) -> Matrices:
    """A bone's `matrix_basis` on each frame, whatever it inherits."""
    rests = {"parent_matrix_local": bone.parent.matrix_local} if bone.parent else {}
    found = []
    for pose, parent_pose in zip(poses.tolist(), parent_poses.tolist(), strict=True):
        above = {"parent_matrix": Matrix(parent_pose), **rests} if bone.parent else {}
        found.append(
            bone.convert_local_to_pose(Matrix(pose), bone.matrix_local, invert=True, **above)
        )
    return np.array(found, float)


def _listed(bones: list[str]) -> str:
    return first_few([f'"{bone}"' for bone in bones], _MOST_NAMED)
