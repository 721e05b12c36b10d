"""An ordinary shot, and the ordinary things that an animator does to one."""

import bpy

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.bakes.record import is_baked, pushed_down
from nebula_addon.scene.crowds.members import COPY

from .inputs import lift_by_node
from .scenes import (
    add_ball,
    add_box,
    add_object,
    configure,
    duplicate,
    key,
    push_down,
    reopen,
    select,
)
from .solvers import add_sheet, bake_to_disk
from .worlds import add_camera_on, as_source

LAST = 6


def build_shot(path):
    """Each kind of actor, and a cape with a cache on disk."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = LAST
    planet = as_source(add_ball(5, (0, 0, -5), subdivisions=3), radius=5)
    lift_by_node(planet, "ShaderNodeValToRGB").color_ramp.elements[1].color = (0.1,) * 4
    hero, cape = add_mannequin(scene), add_sheet("Cape", (0, 0.3, 1.4))
    cape.parent, hero.rotation_euler.z, hero.scale = hero, 0.4, (0.9,) * 3
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bake_to_disk(cape, cape.modifiers.new("Cloth", "CLOTH").point_cache, last=LAST)
    ship, moon = add_box("Ship", (4, 0, 2), (1, 2, 0.5)), add_box("Moon", (9, 0, -5), (0.5,) * 3)
    ship.rotation_euler, ship.nebula.align.enabled = (0.3, 0.2, 0.9), True
    key(ship, "location", {1: (4, 0, 2), LAST: (3, 2, 1)})
    push_down(ship)
    add_constraint(ship, None)
    configure(moon.nebula.orbit, enabled=True, center=planet)
    api.walk_on_planet(hero, planet)
    api.add_crowd(add_box("Rock", (0, 9, 0), (0.2,) * 3), planet, 2, kind="RING")
    add_camera_on(hero)


def actors():
    """But for the members of the crowd."""
    kinds = "walk", "align", "orbit"
    found = (o for o in bpy.context.scene.objects if not o.get(COPY))
    found = (o for o in found if any(getattr(o.nebula, kind).enabled for kind in kinds))
    return sorted((o for o in found if o.type != "CAMERA"), key=lambda o: o.name)


def one_of(items, random):
    return items[random.integers(len(items))] if len(items) else None


def bake(obj, _random):
    api.bake(objects=[obj])


def bake_all(_obj, _random):
    api.bake()


def clear(obj, _random):
    api.clear(objects=[obj])


def push_bake_down(obj, _random):
    if is_baked(obj) and not pushed_down(obj):
        push_down(obj)


def rename(obj, random):
    obj.name = f'{obj.name[:4]} "{random.integers(1000)}"'


def rename_bone(_obj, random):
    if rig := one_of([obj for obj in actors() if obj.pose], random):
        one_of(rig.data.bones, random).name = f"Bone [{random.integers(1000)}]"


def change_clip(_obj, random):
    if rig := one_of([obj for obj in actors() if obj.pose], random):
        rig.nebula.walk.action = bpy.data.actions[one_of(["Walk", "Run"], random)]


def change_setting(obj, random):
    own = obj.nebula
    own.walk.phase, own.align.speed, own.orbit.period = random.uniform((0, 2, 4), (1, 9, 9))


def change_ground(_obj, random):
    ramp = bpy.context.scene.objects[0].modifiers["Lift"].node_group.nodes["Color Ramp"].color_ramp
    ramp.elements[0].color = (random.uniform(0, 0.3),) * 4


def change_rotation_mode(obj, random):
    obj.rotation_mode = one_of(["QUATERNION", "AXIS_ANGLE", "XYZ"], random)


def apply_transform(obj, random):
    if obj.data.users == 1:
        select(obj)
        rotation = bool(random.integers(2))
        bpy.ops.object.transform_apply(location=False, rotation=rotation, scale=not rotation)


def add_constraint(obj, random):
    place = random.uniform(1, 3, 3) if random else (3, 1, 1)
    target = add_object("Pull", place)
    configure(obj.constraints.new("COPY_LOCATION"), target=target, influence=0.2)


def own_constraints(obj):
    return [each for each in obj.constraints if each.type == "COPY_LOCATION"]


def delete_constraint(obj, random):
    if constraint := one_of(own_constraints(obj), random):
        obj.constraints.remove(constraint)


def reorder_constraints(obj, _random):
    if own := own_constraints(obj):
        obj.constraints.move(obj.constraints.find(own[-1].name), obj.constraints.find(own[0].name))


def duplicate_it(obj, random):
    # Blender's own copy of the cape would write to the first one's files.
    capes = [child for child in obj.children if "Cloth" in child.modifiers]
    select(obj, *(child for child in obj.children if child not in capes))
    bpy.ops.object.duplicate(linked=bool(random.integers(2)))


def delete(obj, _random):
    if len(actors()) > 3 and obj != bpy.context.scene.camera.nebula.camera.target:
        select(obj, *obj.children)
        bpy.ops.object.delete()


def crowd_and_member(random):
    objects = sorted(bpy.context.scene.objects, key=lambda obj: obj.name)
    members = [obj for obj in objects if obj.get(COPY) and obj.nebula.orbit.enabled]
    return next(obj for obj in objects if obj.nebula.crowd.models), one_of(members, random)


def scatter_again(_obj, random):
    crowd, _ = crowd_and_member(random)
    crowd.nebula.crowd.seed += 1
    api.scatter_crowd(crowd)


def edit_member(_obj, random):
    crowd_and_member(random)[1].nebula.orbit.period = random.uniform(4, 9)


def duplicate_member(_obj, random):
    duplicate(crowd_and_member(random)[1])


def stretch_time(_obj, random):
    bpy.context.scene.render.frame_map_new = one_of([100, 150, 200], random)


def go_to_frame(_obj, random):
    bpy.context.scene.frame_set(int(random.integers(1, LAST + 1)))


def save_and_reopen(_obj, _random):
    reopen(bpy.data.filepath)


def undo(obj, random):
    bpy.ops.ed.undo_push(message="Before")
    one_of([bake_all, clear, rename_bone, apply_transform, scatter_again], random)(obj, random)
    bpy.ops.ed.undo_push(message="After")
    bpy.ops.ed.undo()


BAKING = [bake, bake_all, clear, push_bake_down]
EDITS = [rename, rename_bone, change_clip, change_setting, change_ground, change_rotation_mode]
EDITS += [apply_transform, add_constraint, delete_constraint, reorder_constraints, duplicate_it]
EDITS += [delete, scatter_again, edit_member, duplicate_member, stretch_time, go_to_frame]
EDITS += [save_and_reopen, undo]
