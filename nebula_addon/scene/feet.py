"""Where a walker's feet really are: a few points of each, as Blender poses and skins them."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..core.arrays import Floats, Indices, Vectors, unit
from ..core.transforms import moved_cloud
from ..core.walk.gait import Gait
from ..core.walk.skeleton import subtree
from . import links, meshes
from .reading import Reading
from .stage import Stage, staged

_NO_FOOT = -1
_MOST_VERTICES = 20_000  # of one mesh; a denser one is thinned
# Only a foot's outermost points can touch the ground.
_DIRECTIONS = unit(np.random.default_rng(0).normal(size=(400, 3)))


def read_feet(
    reading: Reading, walker: Object, gait: Gait, frames: Floats
) -> tuple[list[Vectors], bool]:
    """Each foot's (frames, points, 3) in the world, and whether they are skin or only joints."""
    character, skeleton = reading.character(walker), gait.skeleton
    foot_of = {
        skeleton.names[node]: foot
        for foot, leg in enumerate(gait.legs)
        for node in np.flatnonzero(subtree(skeleton.parents, [leg.limb.end, *leg.limb.detached]))
    }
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
    bones: Any = walker.pose.bones if obj.find_armature() == walker else ()
    names = {group.index: group.name for group in obj.vertex_groups if group.name in bones}
    with meshes.evaluated_mesh(stage.evaluated(stage.doubles[obj])) as mesh:
        points = meshes.vertices(mesh)
        stride = len(points) // _MOST_VERTICES + 1
        weights = [
            {names[g.group]: g.weight for g in mesh.vertices[index].groups if g.group in names}
            for index in range(0, len(points), stride)
        ]
    points, carrier = points[::stride], _carrier(walker, obj)
    owners = [max(own, key=own.__getitem__, default=carrier) for own in weights]
    feet = np.array([foot_of.get(owner, _NO_FOOT) for owner in owners], np.intp)
    chosen: list[int] = []
    for foot in np.unique(feet[feet != _NO_FOOT]):
        rows = np.flatnonzero(feet == foot)
        chosen += rows[np.unique(np.argmax(points[rows] @ _DIRECTIONS.T, axis=0))].tolist()
    return points[chosen], [weights[row] for row in chosen], feet[chosen]


def _carrier(walker: Object, obj: Object) -> str:
    """The bone or the part that moves what is not skinned."""
    if walker.type != "ARMATURE":
        return obj.name_full
    line = (obj, *links.ancestors(obj))
    return next((o.parent_bone for o in line if o.parent == walker and o.parent_type == "BONE"), "")
