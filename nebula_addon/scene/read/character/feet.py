"""Where a walker's feet really are: a few points of each, as Blender poses and skins them."""

from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ....core.character.clips.clip import Gait
from ....core.character.rig.clouds import Cloud, StoredCloud
from ....core.character.rig.skinning import FootSkin, foot_owners, outermost
from ....core.math.arrays import Floats, Indices, Vectors
from ....core.math.rotation_modes import from_channels
from ....core.math.transforms import Transforms, moved_cloud
from ....core.motion import Motion
from ... import links
from ...animation import curves
from ...evaluate import meshes
from ...evaluate.scratch import ScratchScene, scratch_scene
from ...reader import SceneReader
from ...rigs import skins
from .gait import keyed_bones

_MOST_VERTICES = 20_000  # of one mesh; a denser one is thinned


class Feet(NamedTuple):
    """Points in the world, on each frame."""

    cloud: Cloud
    parts: Indices  # of each point, as in `CharacterRig.part_of`
    has_skin: bool  # or else they are the joints of the feet alone


def read_feet(reader: SceneReader, walker: Object, motion: Motion, frames: Floats) -> Feet:
    gait = motion.gait
    assert gait is not None
    if not (skin := gait.rig.foot_skin) or not _only_the_walk_moves(reader, walker, gait, skin):
        return feet_in_blender(reader, walker, gait, frames)
    first, last = (frames[[0, -1]] - motion.timeline.first).astype(int)
    rows, keyed = slice(first, last + 1), {}
    for node in skin.nodes[1:]:
        if bone := motion.bones.get(gait.rig.skeleton.names[node]):
            rotation = from_channels(bone.rotation[rows], bone.rotation_mode)
            keyed[node] = Transforms(bone.location[rows], rotation, bone.scale[rows])
    return Feet(skin.rig.cloud(skin.poses(keyed, motion.world[rows])), skin.feet, True)


def _only_the_walk_moves(reader: SceneReader, walker: Object, gait: Gait, skin: FootSkin) -> bool:
    return (
        walker.data.pose_position == "POSE"
        and keyed_bones(walker, gait).intersection(skin.nodes).issubset(gait.rig.keyed)
        and not any(map(_moves_by_itself, reader.character(walker).members))
    )


def _moves_by_itself(obj: Object) -> bool:
    data = curves.animation_of(obj)
    return bool(obj.constraints or (data and (data.action or data.drivers or data.nla_tracks)))


def feet_in_blender(reader: SceneReader, walker: Object, gait: Gait, frames: Floats) -> Feet:
    """The feet of any character, as `read_feet` gives them, but at Blender's own pace."""
    character, skeleton = reader.character(walker), gait.rig.skeleton
    foot_of = {skeleton.names[n]: foot for n, foot in enumerate(gait.rig.part_of) if foot >= 0}
    needs = dict.fromkeys([walker, *character.parts, *character.meshes], True)
    with scratch_scene(reader.scene, needs, reader.solved) as scratch:
        pieces = _cut_to_feet(scratch, walker, character.meshes, foot_of, frames[0])
        owners = np.concatenate([np.zeros(0, np.intp), *pieces.values()])
        feet = range(len(gait.rig.legs))
        has_skin = bool(np.isin(feet, owners).all())
        joints = [
            name
            for name, deforms in zip(skeleton.names, skeleton.deforms, strict=True)
            if foot_of.get(name) in feet and (deforms or name in gait.rig.feet)
        ]
        objects = {obj.name_full: copy for obj, copy in scratch.copies.items()}
        points = []
        for frame in frames.tolist():
            scratch.go_to(frame)
            if has_skin:
                points.append(np.concatenate([_skin(scratch.evaluated(p)) for p in pieces]))
            elif skeleton.is_armature:
                rig = scratch.evaluated(scratch.copies[walker])
                points.append(np.array([rig.matrix_world @ rig.pose.bones[n].head for n in joints]))
            else:
                points.append(
                    np.array([scratch.evaluated(objects[n]).matrix_world for n in joints])[:, :3, 3]
                )
    owners = owners if has_skin else np.array([foot_of[name] for name in joints])
    return Feet(StoredCloud(np.array(points)), owners, has_skin)


def _skin(piece: Object) -> Vectors:
    with meshes.evaluated_mesh(piece) as mesh:
        return moved_cloud(np.array(piece.matrix_world), meshes.vertices(mesh))


def _cut_to_feet(
    scratch: ScratchScene, walker: Object, body: list[Object], foot_of: dict[str, int], frame: float
) -> dict[Object, Indices]:
    """Leave each copy only a few vertices, so that it is quick to pose. Returns their feet."""
    skinning = [m for obj in body for m in scratch.copies[obj].modifiers if m.type == "ARMATURE"]
    skinning = [modifier for modifier in skinning if modifier.show_viewport]
    for modifier in skinning:
        modifier.show_viewport = False
    scratch.go_to(frame)
    outlines = [_outline(scratch, walker, obj, foot_of) for obj in body]
    for modifier in skinning:
        modifier.show_viewport = True
    pieces = {}
    for obj, (points, weights, feet) in zip(body, outlines, strict=True):
        copy = scratch.copies[obj]
        for modifier in [m for m in copy.modifiers if m.type != "ARMATURE"]:
            copy.modifiers.remove(modifier)
        copy.data = mesh = scratch.owning(bpy.data.meshes.new(".Nebula Feet"))
        mesh.from_pydata(points.tolist(), [], [])
        for index, own in enumerate(weights):
            for name, weight in own.items():
                group = copy.vertex_groups.get(name) or copy.vertex_groups.new(name=name)
                group.add([index], weight, "REPLACE")
        if len(feet):
            pieces[copy] = feet
    return pieces


def _outline(
    scratch: ScratchScene, walker: Object, obj: Object, foot_of: dict[str, int]
) -> tuple[Vectors, list[dict[str, float]], Indices]:
    """A mesh's outermost vertices on each foot, with their bone weights and their feet."""
    names = [_carrier(walker, obj)]
    names += walker.pose.bones.keys() if obj.find_armature() == walker else []
    bones = {name: index for index, name in enumerate(names) if index}
    with meshes.evaluated_mesh(scratch.evaluated(scratch.copies[obj])) as mesh:
        points = meshes.vertices(mesh)
        chosen = skins.distinct_vertices(points, _MOST_VERTICES)
        weights = skins.read_weights(obj, mesh, chosen, bones)
    feet, owners = np.array([foot_of.get(n, -1) for n in names]), weights.owners(len(chosen), 0)
    owners = foot_owners(weights.shares(len(names), owners), owners, feet)
    rows = np.sort(outermost(points[chosen], owners, feet))
    own: list[dict[str, float]] = [{} for _ in rows]
    for row, bone, weight in zip(*weights.of(rows), strict=True):
        own[row][names[bone]] = weight
    return points[chosen[rows]], own, feet[owners[rows]]


def _carrier(walker: Object, obj: Object) -> str:
    """The bone or the part that moves what is not skinned."""
    if walker.type != "ARMATURE":
        return obj.name_full
    line = (obj, *links.ancestors(obj))
    return next((o.parent_bone for o in line if o.parent == walker and o.parent_type == "BONE"), "")
