"""A character's copy on a scratch scene, which the analysis can play and pose."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action, FCurve, Object, Scene
from mathutils import Matrix

from ...core.character.rig.body_skin import WeightedSkin
from ...core.character.rig.clouds import StoredCloud
from ...core.character.rig.skeleton import HOLDER, ClipProperty, Skeleton, Skin, SourceClip
from ...core.character.rig.skinning import LinearRig, VerifiedRig, verified_rig
from ...core.math import rotations
from ...core.math.arrays import Flags, Floats, Indices, Matrices, Vectors
from ...core.math.rotation_modes import from_channels, rotation_path
from ...core.math.transforms import Transforms, moved_cloud
from .. import links
from ..animation import curves, keys, looped, paths
from ..animation.curves import Channel
from ..bakes.authored import Authored
from ..evaluate import meshes
from ..evaluate.scratch import ScratchScene, scratch_scene
from ..versions import start_frame
from . import skeletons, skins
from .characters import Character, clip_curves, path_constraints
from .clip_properties import Place, block_at, property_curves
from .switches import driven_channels, keyed_switches

_MOST_VERTICES = 8000  # of one mesh; a denser one is thinned
_MOST_PROPS = 3


class _Pick(NamedTuple):
    """Some of a mesh's vertices, and the node that carries each."""

    mesh: Object
    vertices: Indices
    owners: Indices
    weights: skins.Weights


@contextmanager
def rig_evaluator(character: Character, scene: Scene) -> Iterator["ScratchRigEvaluator"]:
    needs = dict.fromkeys([character.holder, *character.parts, *character.meshes], True)
    with scratch_scene(scene, needs, {}) as scratch:
        yield ScratchRigEvaluator(character, scratch, start_frame(scene))


class ScratchRigEvaluator:
    def __init__(self, character: Character, scratch: ScratchScene, frame: float) -> None:
        """All that no clip moves stands as it does on this frame."""
        self._character, self._scratch, self._frame = character, scratch, frame
        self._originals = [character.holder, *character.parts]
        self._objects = [scratch.copies[obj] for obj in self._originals]
        self._meshes = [scratch.copies[obj] for obj in character.meshes]
        self._holder = holder = self._objects[0]
        self._sources: dict[Action, SourceClip | None] = {}
        self._clips: dict[str, dict[tuple[int, str, int], keys.Keys]] = {}
        self._property_curves: dict[str, dict[Place, dict[Channel, FCurve]]] = {}
        self._own_scale = np.array(holder.scale)
        authored = Authored(holder)
        self._driven = set(driven_channels(holder, authored))
        held = self._values_now([*keyed_switches(holder, authored), *(p for p, _ in self._driven)])
        layered = curves.strip_channels(authored.tracks)
        self._rest_other_clips(layered | curves.active_curves(holder).keys())
        for path, values in held.items():
            self._hold(path, values)
        self._stand_alone()
        is_armature, names = holder.type == "ARMATURE", [o.name_full for o in self._originals]
        self._bones = skeletons.bones_in_order(holder) if is_armature else []
        self._bone_rows = [holder.pose.bones.find(bone.name) for bone in self._bones]
        describe = skeletons.armature_skeleton if is_armature else skeletons.object_skeleton
        self.skeleton: Skeleton = describe([character.holder.name, *names[1:]], self._objects)
        self._nodes = {bone.name: node for node, bone in enumerate(self._bones, start=1)}
        self._object_nodes: list[int] = np.flatnonzero(self.skeleton.is_object).tolist()
        owners = holder, *self._bones, *self._objects[1:]
        self._still = {
            path: np.array([getattr(owner, path)[:] for owner in owners])
            for path in paths.TRANSFORM_PATHS
        }

    def bones_moved(self, channels: Iterable[Channel]) -> Flags:
        moved = self._animated({self._character.holder: channels})
        moved[HOLDER] = False
        return moved

    def clip(self, action: Action | None) -> SourceClip | None:
        """The action as a clip; None if it has nothing for this character."""
        if action and action not in self._sources:
            self._sources[action] = self._read(action)
        return self._sources[action] if action else None

    def _read(self, action: Action) -> SourceClip | None:
        found = clip_curves(self._character, action)
        if not (animates := self._animated(found)).any():
            return None
        self._clips[action.name] = played = {}
        for obj, own in found.items():
            for (path, index), curve in own.items():
                node, name = self._node_at(obj, path)
                if node is not None and (path, index) not in self._driven:
                    played[node, name, index] = keys.read(curve)
        ranges = np.array([curve.range() for own in found.values() for curve in own.values()])
        first, last = ranges.min(), ranges.max()
        if action.use_frame_range:
            first, last = action.frame_range[:]
        self._property_curves[action.name] = others = property_curves(self._character, action)
        changed = (each for place, own in others.items() for each in self._changed(place, own))
        return SourceClip(action.name, float(first), float(last), animates, tuple(changed))

    def _changed(self, place: Place, keyed: Mapping[Channel, FCurve]) -> Iterator[ClipProperty]:
        """The properties that these curves do not merely hold at the value that they have."""
        changed = {}
        for (path, index), curve in keyed.items():
            if (own := self._own_value(place, path)) is not None and index < len(own):
                levels = curves.key_values(curve, "co")[1::2]
                if curve.modifiers or not np.allclose(levels, own[index], atol=1e-6):
                    changed[path] = len(own)
        block = block_at(self._character, place)
        for path, width in changed.items():
            value = block.path_resolve(path)
            is_whole = isinstance(
                value if isinstance(value, str | int | float) else value[0], str | int
            )
            yield ClipProperty(*place, path, width, is_whole)

    def _own_value(self, place: Place, path: str) -> Floats | None:
        """A property as the user has it, under any preview or bake."""
        block = block_at(self._character, place)
        if (hidden := looped.own_values(block).get(path)) is not None:
            return np.array(hidden)
        return paths.read(self._scratch.copies.get(block, block), path)

    def play_properties(
        self, clip: SourceClip | None, properties: Sequence[ClipProperty], frames: Floats
    ) -> Floats:
        keyed, columns = self._property_curves[clip.name] if clip else {}, []
        for member, way, path, *_ in properties:
            for index, own in enumerate(self._own_value(place := Place(member, way), path)):
                curve = keyed.get(place, {}).get((path, index))
                columns.append(curves.evaluate(curve, frames) if curve else own + 0 * frames)
        return np.array(columns).T

    def play(self, clip: SourceClip | None, frames: Floats) -> Transforms:
        played = self._clips[clip.name] if clip else {}
        values = {name: np.tile(still, (len(frames), 1, 1)) for name, still in self._still.items()}
        holder_scale = np.tile(self._own_scale, (len(frames), 1))
        columns = keys.evaluate_all(list(played.values()), frames).T if played else ()
        for (node, name, index), column in zip(played, columns, strict=True):
            rows = holder_scale if (node, name) == (HOLDER, "scale") else values[name][:, node]
            rows[:, index] = column
        # The holder keeps its own scale, so the clip's travel is measured in the holder's units.
        values["location"][:, HOLDER] /= np.abs(holder_scale).mean() or 1.0
        modes, rotation = np.array(self.skeleton.rotation_modes), values["rotation_quaternion"]
        for mode in set(self.skeleton.rotation_modes):
            own = values[rotation_path(mode)][:, modes == mode]
            rotation[:, modes == mode] = from_channels(own, mode)
        return Transforms(values["location"], rotations.continuous(rotation), values["scale"])

    def pose(self, channels: Transforms) -> Matrices:
        if self.verified:
            return self.verified.rig.pose(channels)
        self._show_meshes(False)
        return np.array([self._posed(bases) for bases in channels.matrices()])

    def skin(self, channels: Transforms) -> Skin:
        if not (self.verified and self.verified.is_true.all()):
            return self.skin_in_blender(channels)
        poses = self.verified.rig.pose(channels)
        return Skin(poses, self.verified.rig.cloud(poses), self.verified.owners)

    def skin_with(self, channels: Transforms, values: Mapping[ClipProperty, Floats]) -> Skin:
        found = [(self._shaping_copy(each), each.path, rows) for each, rows in values.items()]
        if not (found := [each for each in found if each[0]]):
            return self.skin(channels)
        before = [paths.read(block, path) for block, path, _ in found]
        skin = self.skin_in_blender(channels, found)
        for (block, path, _), own in zip(found, before, strict=True):
            paths.write(block, path, own)
        return skin

    def _shaping_copy(self, wanted: ClipProperty) -> Any:
        """The copy of the data-block that has this property, if that can shape the body."""
        copy = self._scratch.copies.get(block_at(self._character, Place(wanted.member, "")))
        if copy is None or wanted.way not in ("", "data.shape_keys"):
            return None
        if not wanted.way:
            return copy
        self._scratch.own_data(copy)
        return copy.data.shape_keys

    def skin_in_blender(
        self, channels: Transforms, values: Sequence[tuple[Any, str, Floats]] = ()
    ) -> Skin:
        picks, poses, points = self._picks, [], []
        self._show_meshes(True)
        for sample, bases in enumerate(channels.matrices()):
            for block, path, rows in values:
                paths.write(block, path, rows[sample])
                block.update_tag()
            poses.append(self._posed(bases))
            points.append(np.hstack([np.zeros((3, 0)), *(self._points(p).T for p in picks)]))
        owners = np.concatenate([np.zeros(0, np.intp), *(pick.owners for pick in picks)])
        return Skin(np.array(poses), StoredCloud(np.array(points).swapaxes(1, 2)), owners)

    @cached_property
    def verified(self) -> VerifiedRig | None:
        """A quick stand-in for Blender, where only bones and weights pose the body."""
        return None if self.skeleton.constrained.any() else self.partly_verified

    @cached_property
    def partly_verified(self) -> VerifiedRig | None:
        """A stand-in for those parts of an armature that no constraint moves."""
        if not self.skeleton.is_armature:
            return None
        return verified_rig(self.skeleton, self._weights(), self.skin_in_blender)

    def weighted_skin(self) -> WeightedSkin:
        """The body at rest: a rig's rest pose, or else the objects as they stand."""
        skeleton, still = self.skeleton, self.play(None, np.zeros(1))
        at_rest = Transforms(np.zeros(3), rotations.IDENTITY, np.ones(3))
        for values, unmoved in zip(still, at_rest, strict=True):
            values[:, ~skeleton.is_object] = unmoved
        (rest,), cloud, owners = self.skin_in_blender(still)
        if not len(owners):
            return WeightedSkin.of_joints(skeleton, rest)
        rig = LinearRig(
            skeleton.parents, rest, skeleton.movable, cloud.points()[0], self._weights()
        )
        return WeightedSkin(rig, owners)

    def _weights(self) -> Floats:
        count = len(self.skeleton.names)
        shares = (pick.weights.shares(count, pick.owners) for pick in self._picks)
        return np.hstack([np.zeros((count, 0)), *shares])

    def _values_now(self, wanted: list[str]) -> dict[str, Floats]:
        """A copy's own values are those of the frame that the user's scene happens to be on."""
        if wanted:
            self._scratch.go_to(self._frame)
        return {path: paths.read(self._scratch.evaluated(self._holder), path) for path in wanted}

    def _hold(self, path: str, values: Floats) -> None:
        if paths.split_bone(path)[1] in paths.REST:
            is_driven = [(path, index) in self._driven for index in range(len(values))]
            values = np.where(is_driven, values, paths.read(self._holder, path))
        paths.write(self._holder, path, values)

    def _rest_other_clips(self, channels: set[Channel]) -> None:
        """Bones that another clip has posed go back to rest, whatever frame the scene is on."""
        for path in {path for path, _ in channels}:
            bone, name = paths.split_bone(path)
            if bone and name in paths.TRANSFORM_PATHS:
                paths.write(self._holder, path, paths.REST[name])

    def _stand_alone(self) -> None:
        holder = self._holder
        for obj in self._objects:
            if data := obj.animation_data:
                data.use_tweak_mode = False
                data.action, data.use_nla = None, False
        for path in paths.TRANSFORM_PATHS + paths.DELTA_PATHS:
            holder.driver_remove(path)
            setattr(holder, path, paths.REST[path.removeprefix("delta_")])
        holder.parent = None
        holder.constraints.clear()
        for constraint in path_constraints(holder):
            constraint.mute = True
        if holder.type == "ARMATURE" and holder.data.pose_position == "REST":
            holder.data = self._scratch.owning(holder.data.copy())
            holder.data.pose_position = "POSE"

    def _node_at(self, obj: Object, path: str) -> tuple[int | None, str]:
        bone, name = paths.split_bone(path)
        if name not in paths.TRANSFORM_PATHS:
            return None, name
        if bone is None:
            return self._object_nodes[self._originals.index(obj)], name
        return self._nodes.get(bone), name

    def _animated(self, found: Mapping[Object, Any]) -> Flags:
        nodes = [self._node_at(obj, path)[0] for obj, own in found.items() for path, _ in own]
        return np.isin(np.arange(len(self.skeleton.names)), [n for n in nodes if n is not None])

    def _show_meshes(self, shown: bool) -> None:
        for mesh in self._meshes if self._bones else ():
            if mesh.hide_viewport == shown:
                mesh.hide_viewport = not shown

    def _posed(self, bases: Matrices) -> Matrices:
        holder, scratch, bones = self._holder, self._scratch, slice(1, len(self._bones) + 1)
        parts = list(zip(self._objects, self._object_nodes, strict=True))[1:]
        for part, node in parts:
            part.matrix_basis = Matrix(bases[node].tolist())
        # Blender's matrices are stored by columns.
        buffer = np.empty((len(self._bones), 4, 4), np.float32)
        if self._bones:
            buffer[self._bone_rows] = bases[bones].swapaxes(1, 2)
            holder.pose.bones.foreach_set("matrix_basis", buffer.ravel())
            holder.update_tag()
        scratch.go_to(self._frame)
        if self._bones:
            scratch.evaluated(holder).pose.bones.foreach_get("matrix", buffer.ravel())
        placed = (scratch.evaluated(part).matrix_world for part, _ in parts)
        return np.array([np.eye(4), *buffer[self._bone_rows].swapaxes(1, 2), *placed])

    def _points(self, pick: _Pick) -> Vectors:
        evaluated = self._scratch.evaluated(pick.mesh)
        with meshes.evaluated_mesh(evaluated) as mesh:
            points = meshes.vertices(mesh)
        # A modifier such as Remesh can change the count; the nearest index then has to do.
        return moved_cloud(
            np.array(evaluated.matrix_world), points.take(pick.vertices, axis=0, mode="clip")
        )

    @cached_property
    def _picks(self) -> list[_Pick]:
        self._show_meshes(True)
        self._posed(np.tile(np.eye(4), (len(self.skeleton.names), 1, 1)))
        picks = [self._pick(mesh) for mesh in self._meshes]
        carriers = len({owner for pick in picks for owner in np.unique(pick.owners).tolist()})
        # A sword and a hat on a capture's bare skeleton are no body.
        are_props = carriers <= _MOST_PROPS and self.skeleton.deforms.sum() > 5 * carriers
        return [] if self._bones and are_props else picks

    def _pick(self, copy: Object) -> _Pick:
        bones = self._nodes if copy.find_armature() == self._holder else {}
        with meshes.evaluated_mesh(self._scratch.evaluated(copy)) as mesh:
            chosen = skins.distinct_vertices(meshes.vertices(mesh), _MOST_VERTICES)
            weights = skins.read_weights(copy, mesh, chosen, bones)
        owners = weights.owners(len(chosen), self._carrier(copy))
        # What no bone moves, such as a shadow card, is no part of the body.
        rows = np.flatnonzero((owners != HOLDER) | (not self._bones))
        return _Pick(copy, chosen[rows], owners[rows], weights.of(rows))

    def _carrier(self, copy: Object) -> int:
        for obj in (copy, *links.ancestors(copy)):
            if obj in self._objects:
                return self._object_nodes[self._objects.index(obj)]
            if obj.parent == self._holder and obj.parent_type == "BONE":
                return self._nodes.get(obj.parent_bone, HOLDER)
        return HOLDER
