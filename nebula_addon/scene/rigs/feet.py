"""Where a walker's feet really are: a few points of each, as Blender poses and skins them."""

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, Indices, Vectors
from ...core.gait.gait import Gait
from ...core.gait.rig import Shoes, outermost
from ...core.model import Motion
from ...core.rotation_modes import from_channels
from ...core.transforms import Transforms, moved_cloud
from .. import curves, links, meshes
from ..read.gait import keyed_bones
from ..reading import Reading
from ..stage import Stage, staged
from . import skins

_MOST_VERTICES = 20_000  # of one mesh; a denser one is thinned


def read_feet(
    reading: Reading, walker: Object, motion: Motion, frames: Floats
) -> tuple[list[Vectors], bool]:
    """Each foot's (frames, points, 3) in the world, and whether they are skin or only joints."""
    gait = motion.gait
    assert gait is not None
    if not gait.shoes or not _only_the_walk_moves(reading, walker, gait, gait.shoes):
        return feet_on_stage(reading, walker, gait, frames)
    first, last = (frames[[0, -1]] - motion.timeline.first).astype(int)
    rows, keyed = slice(first, last + 1), {}
    for node in gait.shoes.nodes[1:]:
        if bone := motion.bones.get(gait.skeleton.names[node]):
            rotation = from_channels(bone.rotation[rows], bone.rotation_mode)
            keyed[node] = Transforms(bone.location[rows], rotation, bone.scale[rows])
    return gait.shoes.worn(keyed, motion.world[rows]), True


def _only_the_walk_moves(reading: Reading, walker: Object, gait: Gait, shoes: Shoes) -> bool:
    return (
        walker.data.pose_position == "POSE"
        and keyed_bones(walker, gait).intersection(shoes.nodes).issubset(gait.keyed)
        and not any(map(_moves_by_itself, reading.character(walker).members))
    )


def _moves_by_itself(obj: Object) -> bool:
    data = curves.animation_of(obj)
    return bool(obj.constraints or (data and (data.action or data.drivers or data.nla_tracks)))


def feet_on_stage(
    reading: Reading, walker: Object, gait: Gait, frames: Floats
) -> tuple[list[Vectors], bool]:
    """As `read_feet`, for any character, but only as quickly as Blender changes frame."""
    character, skeleton = reading.character(walker), gait.skeleton
    foot_of = {n: foot for n, foot in zip(skeleton.names, gait.foot_of, strict=True) if foot >= 0}
    needs = dict.fromkeys([walker, *character.parts, *character.meshes], True)
    with staged(reading.scene, needs, reading.solved) as stage:
        pieces = _cut_to_feet(stage, walker, character.meshes, foot_of, frames[0])
        owners = np.concatenate([np.zeros(0, np.intp), *pieces.values()])
        has_skin = len(set(owners.tolist())) == len(gait.legs)
        joints = [
            name
            for name, deforms in zip(skeleton.names, skeleton.deforms, strict=True)
            if name in foot_of and (deforms or name in gait.feet)
        ]
        objects = {obj.name_full: double for obj, double in stage.doubles.items()}
        points = []
        for frame in frames.tolist():
            stage.go_to(frame)
            if has_skin:
                points.append(np.concatenate([_skin(stage.evaluated(p)) for p in pieces]))
            elif skeleton.is_armature:
                rig = stage.evaluated(stage.doubles[walker])
                points.append(np.array([rig.matrix_world @ rig.pose.bones[n].head for n in joints]))
            else:
                points.append(
                    np.array([stage.evaluated(objects[n]).matrix_world for n in joints])[:, :3, 3]
                )
    owners = owners if has_skin else np.array([foot_of[name] for name in joints])
    tracks = np.array(points)
    return [tracks[:, owners == foot] for foot in range(len(gait.legs))], has_skin


def _skin(piece: Object) -> Vectors:
    with meshes.evaluated_mesh(piece) as mesh:
        return moved_cloud(np.array(piece.matrix_world), meshes.vertices(mesh))


def _cut_to_feet(
    stage: Stage, walker: Object, body: list[Object], foot_of: dict[str, int], frame: float
) -> dict[Object, Indices]:
    """Leave each double only a few vertices, so that it is quick to pose. Returns their feet."""
    skinning = [m for obj in body for m in stage.doubles[obj].modifiers if m.type == "ARMATURE"]
    skinning = [modifier for modifier in skinning if modifier.show_viewport]
    for modifier in skinning:
        modifier.show_viewport = False
    stage.go_to(frame)
    outlines = [_outline(stage, walker, obj, foot_of) for obj in body]
    for modifier in skinning:
        modifier.show_viewport = True
    pieces = {}
    for obj, (points, weights, feet) in zip(body, outlines, strict=True):
        double = stage.doubles[obj]
        for modifier in [m for m in double.modifiers if m.type != "ARMATURE"]:
            double.modifiers.remove(modifier)
        double.data = mesh = stage.owning(bpy.data.meshes.new(".Nebula Feet"))
        mesh.from_pydata(points.tolist(), [], [])
        for index, own in enumerate(weights):
            for name, weight in own.items():
                group = double.vertex_groups.get(name) or double.vertex_groups.new(name=name)
                group.add([index], weight, "REPLACE")
        if len(feet):
            pieces[double] = feet
    return pieces


def _outline(
    stage: Stage, walker: Object, obj: Object, foot_of: dict[str, int]
) -> tuple[Vectors, list[dict[str, float]], Indices]:
    """A mesh's outermost vertices on each foot, with their bone weights and their feet."""
    names = [_carrier(walker, obj)]
    names += walker.pose.bones.keys() if obj.find_armature() == walker else []
    bones = {name: index for index, name in enumerate(names) if index}
    with meshes.evaluated_mesh(stage.evaluated(stage.doubles[obj])) as mesh:
        points = meshes.vertices(mesh)
        chosen = skins.distinct_vertices(points, _MOST_VERTICES)
        weights = skins.read_weights(obj, mesh, chosen, bones)
    feet = np.array([foot_of.get(name, -1) for name in names])[weights.owners(len(chosen), 0)]
    rows = np.sort(outermost(points[chosen], feet))
    own: list[dict[str, float]] = [{} for _ in rows]
    for row, bone, weight in zip(*weights.of(rows), strict=True):
        own[row][names[bone]] = weight
    return points[chosen[rows]], own, feet[rows]


def _carrier(walker: Object, obj: Object) -> str:
    """The bone or the part that moves what is not skinned."""
    if walker.type != "ARMATURE":
        return obj.name_full
    line = (obj, *links.ancestors(obj))
    return next((o.parent_bone for o in line if o.parent == walker and o.parent_type == "BONE"), "")
