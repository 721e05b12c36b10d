"""Set a vehicle driving: gather its parts under one object, and find its wheels and its facing."""

from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Object, PoseBone, Scene
from mathutils import Matrix

from ...core.errors import NebulaError
from ...core.math.arrays import Matrices, Vectors, unit
from ...core.math.local_frame import AXES, FORWARD, UP, nearest_axis
from ...core.math.rotation_modes import rotation_path
from ...core.math.transforms import invert, origin, turned, without_scale
from ...core.vehicle.rig import HOLDER, NO_PARENT, Part, VehicleRig
from ...core.vehicle.wheels import Hints
from ...engine import events
from ...engine.cache import cache_of
from ...kinds import switch_on
from ...kinds.drive import DRIVE, check_can_drive, is_sheared_by_turning
from ...scene import checks, links
from ...scene.animation import paths
from ...scene.bakes.record import is_baked
from ...scene.evaluate.sampling import worlds_at
from ...scene.patches import is_anchor
from ...scene.properties import axes_of, is_source, settings
from ...scene.read.vehicle import has_axes, read_parts, read_vehicle, vehicle_objects, with_wheels
from ...scene.reader import SceneReader
from ...scene.rigs.characters import stray_skins
from ..baking import bake
from ..upkeep import follow_edits
from .attaching import attach_lamps, attach_modifier_objects, pin_mirrors, reparent


def drive_on_planet(scene: Scene, objects: Iterable[Object], planet: Object) -> Object:
    objects = list(objects)
    with events.paused():
        follow_edits()
        reader = cache_of(scene).look_at(scene)
        tops = tops_of(scene, objects, planet)
        _check(reader, tops, planet)
        armature, rig = _survey(reader, tops, planet)
    if baked := list(filter(is_baked, tops)):
        bake.clear(scene, baked)
    with events.paused():
        if not is_source(planet):
            settings(planet).gravity.enabled = True
        holder = _gather(SceneReader(scene), tops, armature, rig)
        own, (world,) = settings(holder), worlds_at(scene, reader.start_frame, {}, [holder])
        own.up_axis, own.forward_axis = _nearest_axes(world, rig)
        own.drive.planet = planet
        if not own.drive.wheels:
            _list_wheels(holder, rig)
        _free_wheels(SceneReader(scene), holder, world)
        attach_modifier_objects(SceneReader(scene), holder)
        attach_lamps(SceneReader(scene), holder, rig, objects)
        switch_on(holder, DRIVE)
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return holder


def find_wheels_again(scene: Scene, holder: Object) -> None:
    """Replace the list of wheels with those that its shape gives."""
    checks.check_editable(holder)
    with events.paused():
        reader = SceneReader(scene)
        _list_wheels(holder, _survey(reader, [holder], None, heeds_list=False)[1])
        _free_wheels(reader, holder, *worlds_at(scene, reader.start_frame, {}, [holder]))


def tops_of(scene: Scene, objects: Iterable[Object], planet: Object | None = None) -> list[Object]:
    """The top of each hierarchy that these objects are in, short of the ground."""
    tops = []
    for obj in objects:
        line = [obj]
        for above in links.ancestors(obj):
            if above == planet or is_source(above) or is_anchor(above):
                break
            line.append(above)
        tops.append(next(filter(DRIVE.is_on, line), line[-1]))
    # A skin and its armature belong together, whether or not one is the other's parent.
    family = [obj for top in tops for obj in (top, *links.descendants(top, scene.objects))]
    skinning = [obj if obj.pose else obj.find_armature() for obj in family]
    for rig in dict.fromkeys(filter(None, skinning)):
        tops += [rig, *stray_skins(rig, scene)]
    tops = [obj for obj in dict.fromkeys(tops) if not set(tops).intersection(links.ancestors(obj))]
    # An import also brings the shapes that its bones are drawn with, and may bring a camera.
    shapes = {bone.custom_shape for obj in family if obj.pose for bone in obj.pose.bones}
    apart = {planet, *shapes, *(obj for obj in tops if obj.type in {"CAMERA", "LIGHT"})}
    return [obj for obj in tops if obj not in apart] or tops


def is_whole_vehicle(reader: SceneReader, top: Object) -> bool:
    try:
        _survey(reader, [top], None)
    except NebulaError:
        return False
    return True


def _check(reader: SceneReader, tops: list[Object], planet: Object) -> None:
    for top in tops:
        for obj in vehicle_objects(reader, top):
            checks.check_editable(obj)
        check_can_drive(reader, top, planet)
    if not is_source(planet):
        checks.check_editable(planet)


def _survey(
    reader: SceneReader, tops: list[Object], planet: Object | None, heeds_list: bool = True
) -> tuple[Object | None, VehicleRig]:
    """Find the wheels, in the world, and the armature if any of them is a bone."""
    objects, main = _family(reader, tops), _main(reader, tops)
    wheels = settings(main).drive.wheels if heeds_list else ()
    listed = {wheel.name: wheel.found_as for wheel in wheels if wheel.name}
    hints = _hints(reader, main, planet)
    armatures = [obj for obj in objects if obj.pose and (obj == main or not DRIVE.is_on(main))]
    for armature in sorted(armatures, key=lambda obj: -len(obj.pose.bones)):
        try:
            rig = with_wheels(
                _under_one(read_parts(reader, objects, armature), main), listed, hints
            )
        except NebulaError:
            continue
        if any(rig.parts[wheel.spinning[0]].is_bone for wheel in rig.wheels):
            return armature, rig
    return None, with_wheels(_under_one(read_parts(reader, objects, None), main), listed, hints)


def _main(reader: SceneReader, tops: list[Object]) -> Object:
    """The one that drives already, or else the largest."""

    def size(top: Object) -> float:
        return max(obj.dimensions.length for obj in vehicle_objects(reader, top))

    return max(tops, key=lambda top: (DRIVE.is_on(top), size(top)))


def _under_one(parts: list[Part], main: Object) -> list[Part]:
    """Loose parts, as they will be once they have a parent."""
    if sum(part.parent == NO_PARENT for part in parts) == 1:
        return parts
    parent = parts[0]._replace(name=main.name, points=parts[0].points[:0])
    return [parent, *(part._replace(parent=part.parent + 1) for part in parts)]


def _hints(reader: SceneReader, main: Object, planet: Object | None) -> Hints:
    """A vehicle is upright as it was imported, as its own axes have it, or on its planet's side."""
    world, *others = worlds_at(
        reader.scene, reader.start_frame, {}, [main, *filter(None, [planet])]
    )
    up, forward = (unit(turned(world, axis)) for axis in (axes_of(main).up, axes_of(main).forward))
    if has_axes(main):
        return Hints([up], forward, is_given=True)
    outward = [way for other in others if (way := unit(origin(world) - origin(other))).any()]
    is_stood = any(up @ way > 0.9 for way in outward)
    # An importer stands a Y-up model up by a quarter turn, which leaves its own Z in front.
    forward = up if abs(forward @ UP) > 0.99 and not is_stood else forward
    return Hints([up, UP] if is_stood else [UP, up, *outward], forward)


def _nearest_axes(world: Matrices, rig: VehicleRig) -> tuple[str, str]:
    up, forward = turned(invert(world), rig.placement.turned(np.array([UP, FORWARD])))
    return (name := nearest_axis(up)), nearest_axis(forward * (1 - np.abs(AXES[name])))


def _gather(
    reader: SceneReader, tops: list[Object], armature: Object | None, rig: VehicleRig
) -> Object:
    """Put all of a vehicle under one object, and return that. Nothing moves."""
    main, family = _main(reader, tops), _family(reader, tops)
    is_ready = len(tops) == 1 or DRIVE.is_on(main)
    holder = armature or (main if is_ready else _add_holder(reader.scene, main, rig))
    above = [obj for obj in links.ancestors(holder) if obj in family]
    # Empties above an armature only place it, and can stay where they are.
    if any(obj.type != "EMPTY" for obj in above):
        reparent(reader, holder, above[-1].parent)
        above = []
    for obj in [obj for obj in family if obj in tops or obj.parent in above]:
        if obj != holder and obj not in above:
            reparent(reader, obj, holder)
    return holder


def _family(reader: SceneReader, tops: list[Object]) -> list[Object]:
    return [obj for top in tops for obj in vehicle_objects(reader, top)]


def _add_holder(scene: Scene, main: Object, rig: VehicleRig) -> Object:
    holder = bpy.data.objects.new("Vehicle", None)
    shared = [c for c in main.users_collection if c in scene.collection.children_recursive]
    next((c for c in shared if c.is_editable), scene.collection).objects.link(holder)
    holder.empty_display_size = rig.scale
    on_floor = rig.placement.shifted(rig.placement.turned(-rig.radius * UP))
    holder.matrix_basis = Matrix(on_floor.matrices().tolist())
    if main.parent:
        reparent(SceneReader(scene), holder, main.parent)
    return holder


def _list_wheels(holder: Object, rig: VehicleRig) -> None:
    wheels = settings(holder).drive.wheels
    wheels.clear()
    for name in rig.wheel_names:
        wheel = wheels.add()
        wheel.name = wheel.found_as = name
    holder.update_tag()


def _free_wheels(reader: SceneReader, holder: Object, world: Matrices) -> None:
    """Change what would keep a wheel from turning and travelling cleanly. Nothing moves."""
    rig = read_vehicle(reader, holder, world)
    by_name, connected = {obj.name_full: obj for obj in vehicle_objects(reader, holder)}, []
    for index in (i for wheel in rig.wheels for i in (*wheel.spinning, *wheel.steering)):
        part = rig.parts[index]
        obj = holder if part.is_bone else by_name[part.name]
        owner = obj.pose.bones[part.name] if part.is_bone else obj
        prefix = f"{paths.bone_path(part.name)}." if part.is_bone else ""
        is_keyed = reader.authored(obj).is_animated(prefix + rotation_path(owner.rotation_mode))
        if not is_keyed and (
            rig.is_ball or not _spins_first(part, rig.placement.turned(AXES["X"]))
        ):
            _use_quaternions(owner)
        if part.is_bone and owner.bone.use_connect:
            connected.append(part.name)
        elif not part.is_bone and index != HOLDER and is_sheared_by_turning(part):
            _unshear(obj, part)
        if not part.is_bone:
            pin_mirrors(reader, obj)
    if connected and holder.data.is_editable:
        _disconnect(holder, connected)


def _spins_first(part: Part, axle: Vectors) -> bool:
    """Whether its Euler angles stay clear of gimbal lock, which would show between frames."""
    if len(mode := part.rotation_mode) != 3:
        return False
    first, last = turned(part.rest, AXES[mode[0]]), turned(part.turn_space, AXES[mode[2]])
    return bool(abs(unit(first) @ axle) > 0.99 and abs(unit(last) @ axle) < 0.1)


def _use_quaternions(owner: Object | PoseBone) -> None:
    """Blender converts the rotation, but not its delta."""
    if isinstance(owner, Object) and len(owner.rotation_mode) == 3:
        owner.delta_rotation_quaternion = owner.delta_rotation_euler.to_quaternion()
    owner.rotation_mode = "QUATERNION"


def _unshear(obj: Object, part: Part) -> None:
    """Move the stretch that its parent gives it into its own scale."""
    if obj.animation_data:
        return
    change = invert(part.move_space) @ without_scale(part.rest)
    obj.matrix_parent_inverse = obj.matrix_parent_inverse @ Matrix(change.tolist())
    obj.matrix_basis = Matrix((invert(without_scale(part.rest)) @ part.rest).tolist())


def _disconnect(rig: Object, names: list[str]) -> None:
    """A connected bone cannot leave its parent's tail, and only Edit Mode can free it."""
    mode, layer = rig.mode, bpy.context.view_layer
    if not rig.visible_get() or (bpy.context.mode != "OBJECT" and mode == "OBJECT"):
        return  # the bake warns of it
    active, layer.objects.active = layer.objects.active, rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name in names:
        rig.data.edit_bones[name].use_connect = False
    bpy.ops.object.mode_set(mode=mode)
    layer.objects.active = active
