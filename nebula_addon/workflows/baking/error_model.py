"""An actor and all that hangs from it, played with other values in its baked channels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.character.rig.limbs import Limb
from ...core.character.rig.skeleton import subtree
from ...core.math.arrays import Flags, Floats, Matrices, Vectors
from ...core.math.curves.key_reduction import Hierarchy, KeyedProperty
from ...core.math.mounting import Channels
from ...core.math.rotation_modes import from_channels
from ...core.math.transforms import Transforms
from ...core.motion import Motion
from ...engine import origin_shift
from ...scene.animation import paths
from ...scene.evaluate import meshes
from ...scene.evaluate.sampling import Sampler
from ...scene.evaluate.scratch import scratch_scene
from ...scene.read import outlines
from ...scene.read.outlines import BoundedNode
from ...scene.reader import SceneReader

Plan = Mapping[Object, Mapping[str, Floats]]  # by data path, with a row for each frame

# Of a walker's height. With more, a planted foot's wobble counts as slide, and a lifted one scuffs.
_PLANTED_FOOT, _LIFTED_FOOT = 0.0005, 0.004
_STILL = 1e-7


class ErrorModel:
    def __init__(
        self,
        reader: SceneReader,
        family: list[Object],
        plan: Plan,
        frames: Floats,
        tolerance: float,
        angle: float,
    ) -> None:
        """The actor comes first in its family."""
        self._reader, self._family, self._frames = reader, family, frames
        self._actor, self._tolerance = family[0], tolerance
        self._motion = origin_shift.carried(
            reader, self._actor, reader.solved[self._actor.name_full]
        )
        self._rows = self._motion.timeline.rows(frames)
        self._nodes = outlines.nodes_of(family)
        self.channels: list[tuple[Object, str]] = []
        self.tracks: list[KeyedProperty] = []
        solved = self._by_path(self._motion)
        for obj, values in plan.items():
            for path, rows in values.items():
                channels, (bone, name) = solved.get((obj.name_full, path)), paths.split_bone(path)
                if channels is None or np.ptp(rows, axis=0).max() <= _STILL:
                    continue
                node, scale = (
                    self._nodes.index(BoundedNode(obj, bone)),
                    np.abs(channels.scale).max(),
                )
                most_error = angle if node == 0 and name.startswith("rotation") else np.inf
                self.channels.append((obj, path))
                self.tracks.append(KeyedProperty(node, name, rows, float(scale) or 1.0, most_error))

    @property
    def height(self) -> float:
        return self._motion.height

    def body(self) -> Hierarchy:
        actor, nodes = self._actor, self._nodes
        if len(nodes) == 1 and not actor.instance_collection:
            return self._lone_body()
        boxes = outlines.read_boxes(self._reader, self._family, self._frames[0])
        for obj, bone in (nodes[track.node] for track in self.tracks):
            own = outlines.bone_box(obj.data.bones[bone].length if bone else 0.0)
            boxes.setdefault(BoundedNode(obj, bone), own)
        limits = np.where([node in boxes for node in nodes], self._tolerance, np.inf)
        limits = np.minimum(limits, self._foot_limits())
        corners = np.array([boxes.get(node, np.zeros((8, 3))) for node in nodes])
        return Hierarchy(corners, limits, outlines.who_moves_whom(nodes), self._play)

    def changed(self, motion: Motion, values: Sequence[Floats]) -> Motion:
        """The motion with these values in place of the tracks' own."""
        changes = {
            (obj.name_full, path): new - track.values
            for (obj, path), track, new in zip(self.channels, self.tracks, values, strict=True)
        }

        def change(name: str, prefix: str, channels: Channels) -> Channels:
            location, rotation, scale = own = [rows.copy() for rows in channels[:3]]
            for path, rows in zip(channels.by_path(), own, strict=True):
                rows[self._rows] += changes.get((name, prefix + path), 0.0)
            return Channels(location, rotation, scale, channels.rotation_mode)

        actor = self._actor.name_full
        return replace(
            motion,
            channels=change(actor, "", motion.channels),
            bones={n: change(actor, f"{paths.bone_path(n)}.", c) for n, c in motion.bones.items()},
            parts={name: change(name, "", channels) for name, channels in motion.parts.items()},
        )

    def _by_path(self, motion: Motion) -> dict[tuple[str, str], Channels]:
        """The transforms that Nebula works out, as against what a bake only carries over."""
        actor = self._actor.name_full
        owners = [(actor, "", motion.channels), *((n, "", c) for n, c in motion.parts.items())]
        owners += [(actor, f"{paths.bone_path(n)}.", c) for n, c in motion.bones.items()]
        return {(name, prefix + path): c for name, prefix, c in owners for path in c.by_path()}

    def _play(self, values: Sequence[Floats]) -> Matrices:
        solved = self._reader.solved | {self._actor.name_full: self.changed(self._motion, values)}
        needs = {obj: obj.type == "ARMATURE" for obj in self._family}
        worlds = np.empty((len(self._frames), len(self._nodes), 4, 4), np.float32)
        with scratch_scene(self._reader.scene, needs, solved) as scratch:
            for row, frame in enumerate(self._frames.tolist()):
                scratch.go_to(frame)
                worlds[row] = outlines.worlds_on(scratch, self._family)
        return worlds

    def _lone_body(self) -> Hierarchy:
        """One object needs no scratch scene."""
        actor, reader = self._actor, self._reader
        others = {name: m for name, m in reader.solved.items() if name != actor.name_full}
        mount = Sampler(reader.scene, self._frames, others, [actor]).mount(actor)

        def play(values: Sequence[Floats]) -> Matrices:
            own = self.changed(self._motion, values).channels
            location, rotation, scale = (rows[self._rows] for rows in own[:3])
            turn = from_channels(rotation, own.rotation_mode)
            return mount.world(Transforms(location, turn, scale))[:, None]

        bounds: Vectors = np.array(actor.bound_box) * (actor.type in meshes.HAS_SURFACE)
        corners = outlines.box_round(np.vstack([np.zeros(3), bounds]))
        limits = np.full((len(self._frames), 1), self._tolerance)
        return Hierarchy(corners[None], limits, np.ones((1, 1), bool), play)

    def _foot_limits(self) -> Floats:
        limits, motion = np.full((len(self._frames), len(self._nodes)), np.inf), self._motion
        if motion.gait is None:
            return limits
        # Before time zero a walker waits on its first footprints.
        steps = np.maximum(self._frames - motion.timeline.start, 0)[:, None]
        for foot, leg in zip(motion.gait.rig.feet, motion.gait.rig.legs, strict=True):
            is_down = np.zeros(len(steps), bool)
            for falls in (falls for falls in motion.footfalls if falls.foot == foot):
                is_down |= ((falls.lands - 1 <= steps) & (steps <= falls.lifts)).any(axis=1)
            shares = np.where(is_down, _PLANTED_FOOT, _LIFTED_FOOT)
            limits[:, self._foot(leg.limb)] = self.height * shares[:, None]
        return limits

    def _foot(self, limb: Limb) -> Flags:
        gait, ends = self._motion.gait, [limb.end, *limb.detached]
        names = set(np.array(gait.rig.skeleton.names)[subtree(gait.rig.skeleton.parents, ends)])
        if gait.rig.skeleton.is_armature:
            feet = {BoundedNode(self._actor, name) for name in names}
        else:
            feet = {BoundedNode(obj) for obj in self._family if obj.name_full in names}
        for node in self._nodes:  # shoes too; parents come first
            if outlines.parent_of(node) in feet:
                feet.add(node)
        return np.array([node in feet for node in self._nodes])
