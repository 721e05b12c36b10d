"""Attach to a vehicle what must go along with it. Nothing moves."""

from collections import defaultdict
from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import MirrorModifier, Object
from mathutils import Matrix

from ...core.math.transforms import invert, origin
from ...core.vehicle.rig import VehicleRig
from ...scene import links
from ...scene.evaluate.sampling import Sampler, worlds_at
from ...scene.properties import is_driven, is_source
from ...scene.read.vehicle import cutters_of
from ...scene.reader import SceneReader

# Modifiers whose result depends on where another object is.
_PLACED = {"ARRAY", "CAST", "CURVE", "HOOK", "LATTICE", "MIRROR", "SCREW", "SIMPLE_DEFORM"}
_MARGIN = 0.15  # of its length: how far outside its bounds a headlight may be


def reparent(reader: SceneReader, obj: Object, parent: Object | None) -> None:
    """Give it another parent, and keep both its place and its channels."""
    start = np.array([float(reader.start_frame)])
    sampler = Sampler(reader.scene, start, {}, filter(None, [obj, parent]))
    socket = sampler.mount(obj).parent_world.reshape(4, 4)
    to_parent = invert(sampler.world(parent)[0]) if parent else np.eye(4)
    obj.parent, obj.parent_type = parent, "OBJECT"
    if parent:
        obj.matrix_parent_inverse = Matrix((to_parent @ socket).tolist())
    else:
        obj.matrix_basis = Matrix(socket.tolist()) @ obj.matrix_basis


def attach_lamps(
    reader: SceneReader, holder: Object, rig_world: VehicleRig, objects: Iterable[Object]
) -> None:
    """Of these objects, attach the loose lights and cameras that are on the vehicle."""
    low, high = rig_world.bounds
    margin = _MARGIN * (high - low).max()
    for obj in objects:
        is_lamp = obj.type == "CAMERA" or (obj.type == "LIGHT" and obj.data.type != "SUN")
        if is_lamp and _is_loose(reader, obj, holder):
            (world,) = worlds_at(reader.scene, reader.start_frame, {}, [obj])
            place = rig_world.placement.inverse().moved(origin(world))
            if np.all((low - margin < place) & (place < high + margin)):
                reparent(reader, obj, holder)


def attach_modifier_objects(reader: SceneReader, holder: Object) -> None:
    """Attach the loose cutters, lattices and empties that shape its parts and nothing else."""
    users: dict[Object, set[Object]] = defaultdict(set)
    for obj in reader.scene.objects:
        placed = (modifier for modifier in obj.modifiers if modifier.type in _PLACED)
        targets = {link.target for modifier in placed for link in links.objects_in(modifier)}
        unseen = {each for each in targets if each.type != "MESH" or each.hide_render}
        for target in unseen | cutters_of([obj]):
            users[target].add(obj)
    family = {holder, *reader.character(holder).members}
    for target, own in users.items():
        if own <= family and _is_loose(reader, target, holder):
            reparent(reader, target, own.pop() if len(own) == 1 else holder)


def pin_mirrors(reader: SceneReader, wheel: Object) -> None:
    """Have a wheel carry the plane that it is mirrored in, so that both halves turn as one."""
    family = [wheel, *links.descendants(wheel, reader.scene.objects)]
    for modifier in (m for obj in family for m in obj.modifiers if isinstance(m, MirrorModifier)):
        if (old := modifier.mirror_object) and old not in family:
            plane = bpy.data.objects.new(f"{wheel.name} Mirror", None)
            editable = (each for each in wheel.users_collection if each.is_editable)
            next(editable, reader.scene.collection).objects.link(plane)
            own, other = worlds_at(reader.scene, reader.start_frame, {}, [wheel, old])
            plane.parent, plane.empty_display_size = wheel, 0.1
            plane.matrix_parent_inverse = Matrix((invert(own) @ other).tolist())
            modifier.mirror_object = plane


def _is_loose(reader: SceneReader, obj: Object, holder: Object) -> bool:
    above = [holder, *links.ancestors(holder)]
    if obj in above or obj.parent not in [None, *above[1:]] or links.own_constraints(obj):
        return False
    is_ours = obj.is_editable and reader.scene in obj.users_scene
    return is_ours and not (is_driven(obj) or is_source(obj))
