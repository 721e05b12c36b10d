"""Scatter Again and Remove Crowd delete only what scattering made and the user has not changed."""

import bpy
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.animation import curves
from nebula_addon.scene.crowds.members import members_of
from support.crowds import least_distance, routes_of
from support.real_size import go_to
from support.scenes import add_box, duplicate, evaluated, push_down, reopen


@pytest.fixture
def crowd(scene, planet):
    scene.frame_end = 12
    return api.add_crowd(add_mannequin(scene), planet, 3)


def uids(objects):
    return {obj.session_uid for obj in objects}


def move_a_key(member):
    curves.active_curves(member)["location", 0].keyframe_points[1].co.y += 0.1


def polish(member):
    api.bake()
    move_a_key(member)


def recolor(member):
    slot = member.children[0].material_slots[0]
    slot.link, slot.material = "OBJECT", bpy.data.materials.new("Red")


def own_mesh(member):
    member.children[0].data = member.children[0].data.copy()


def move_a_part_away(member):
    skin = member.children[0]
    skin.users_collection[0].objects.unlink(skin)
    bpy.context.scene.collection.objects.link(skin)


EDITS = {
    "name": lambda member: setattr(member, "name", "My Hero"),
    "size": lambda member: setattr(member, "scale", (1.2, 1.2, 1.2)),
    "setting": lambda member: setattr(member.nebula.walk, "lean", 0.3),
    "phase": lambda member: setattr(member.nebula.walk, "phase", 0.3),
    "clip": lambda member: setattr(member.nebula.walk, "action", bpy.data.actions["Run"]),
    "sway": lambda member: setattr(member.pose.bones["head"].nebula.sway, "enabled", True),
    "pose": lambda member: setattr(member.pose.bones["head"], "scale", (2, 2, 2)),
    "constraint": lambda member: member.pose.bones["head"].constraints.new("LIMIT_ROTATION"),
    "modifier": lambda member: member.children[0].modifiers.new("Smooth", "SUBSURF"),
    "option": lambda member: setattr(member.children[0], "visible_shadow", False),
    "property": lambda member: member.id_properties_ensure().update({"role": "guard"}),
    "deleted part": lambda member: bpy.data.objects.remove(member.children[0]),
    "pushed down": lambda member: (api.bake(), push_down(member)),
}
EDITS |= {each.__name__: each for each in (move_a_key, polish, recolor, own_mesh, move_a_part_away)}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_member_keeps_its_slot_and_outlives_its_crowd(scene, crowd, edit):
    before, edited = uids(crowd.members), crowd.members[1]
    EDITS[edit](edited)
    family = uids([edited, *edited.children])

    crowd = api.scatter_crowd(crowd)
    assert len(crowd.members) == 3 and uids(crowd.members) & before == uids([edited])
    assert f'it keeps "{edited.name}"' in crowd.warnings[-1]

    api.remove_crowd(crowd)
    assert family <= uids(scene.objects) and len(scene.objects) == 3 + len(family)


def full_copy(_model):
    bpy.ops.scene.new(type="FULL_COPY")


def grow_a_bone(model):
    bpy.context.view_layer.objects.active = model
    bpy.ops.object.mode_set(mode="EDIT")
    model.data.edit_bones.new("antenna").tail.z = 1
    bpy.ops.object.mode_set(mode="OBJECT")


NO_EDITS = {
    "playing": lambda _: bpy.context.scene.frame_set(7),
    "bake": lambda _: api.bake(),
    "bake and clear": lambda _: (api.bake(), bpy.context.scene.frame_set(7), api.clear()),
    "shared mesh": lambda model: model.children[0].data.materials.append(None),
    "mesh's name": lambda model: setattr(model.children[0].data, "name", "Suit"),
    "clip's name": lambda _: setattr(bpy.data.actions["Walk"], "name", "Stroll"),
    "bone's name": lambda model: setattr(model.data.bones["foot.L"], "name", "paw"),
    "origin": lambda _: go_to(bpy.data.objects["Planet"], 80, 10),
    "new bone": grow_a_bone,
    "full copy": full_copy,
}


@pytest.mark.parametrize("change", NO_EDITS)
def test_what_is_done_to_all_alike_is_no_edit(crowd, tmp_path, change):
    NO_EDITS[change](bpy.data.objects["Mannequin"])
    scene = reopen(tmp_path / "crowd.blend")
    empty = next(obj for obj in scene.objects if obj.nebula.crowd.enabled)
    before, count = uids(members_of(empty)), len(scene.objects)
    crowd = api.scatter_crowd(empty)
    assert not uids(crowd.members) & before and len(scene.objects) == count


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_leaves_the_crowd_which_makes_way_for_it(scene, planet, crowd, linked):
    twin = duplicate(crowd.members[0], linked=linked)
    crowd = api.scatter_crowd(crowd)
    assert members_of(crowd.object) == list(crowd.members) and twin not in crowd.members
    assert least_distance(routes_of([twin, *crowd.members], planet)) > 0.5
    api.remove_crowd(crowd)
    assert twin.children and twin.name in api.bake().objects


def test_an_edited_member_beyond_the_count_leaves_the_crowd(scene, crowd):
    last = crowd.members[2]
    last.nebula.walk.lean, crowd.object.nebula.crowd.count = 0.3, 1
    crowd = api.scatter_crowd(crowd)
    assert members_of(crowd.object) == list(crowd.members) and last in scene.objects.values()


def test_a_crowd_that_is_all_edited_stays_and_a_deleted_member_is_replaced(crowd):
    for member in crowd.members:
        member.nebula.walk.lean = 0.3
    assert api.scatter_crowd(crowd).members == crowd.members
    bpy.data.batch_remove([crowd.members[0], *crowd.members[0].children])
    members = api.scatter_crowd(crowd).members
    assert members[1:] == crowd.members[1:] and members[0].nebula.walk.lean != pytest.approx(0.3)


def test_the_others_of_a_ring_keep_their_orbits(planet):
    ring = api.add_crowd(add_box("Rock", (0, 0, 9), (0.2,) * 3), planet, 4, kind="RING")
    before = [member.location[:] for member in ring.members]
    ring.members[2].color = (1, 0, 0, 1)
    again = api.scatter_crowd(ring)
    assert [member.location[:] for member in again.members] == before
    assert again.members[2] == ring.members[2]


def test_a_clip_outlives_the_last_copy_of_a_deleted_model(crowd, tmp_path):
    model, bpy.data.actions["Walk"].use_fake_user = bpy.data.objects["Mannequin"], False
    bpy.data.batch_remove([model, *model.children])
    api.remove_crowd(crowd)
    reopen(tmp_path / "crowd.blend")
    assert "Walk" in bpy.data.actions


def test_a_shape_key_that_the_rig_drives_follows_each_member(scene, planet):
    scene.frame_end, model = 12, add_mannequin(scene)
    skin = model.children[0]
    skin.shape_key_add()
    driver = skin.shape_key_add(name="Bend").driver_add("value").driver
    driver.type, variable = "SUM", driver.variables.new()
    variable.type = "ROTATION_DIFF"
    for target, bone in zip(variable.targets, ("thigh.L", "shin.L"), strict=True):
        target.id, target.bone_target = model, bone
    meshes = len(bpy.data.meshes)

    crowd = api.scatter_crowd(api.add_crowd(model, planet, 2))
    scene.frame_set(6)
    for member in crowd.members:
        thigh, shin = (evaluated(member).pose.bones[n].matrix for n in ("thigh.L", "shin.L"))
        bend = thigh.to_quaternion().rotation_difference(shin.to_quaternion()).angle
        shape = evaluated(member.children[0].data.shape_keys).key_blocks["Bend"]
        assert shape.value == pytest.approx(min(bend, 1), abs=1e-3)
    api.remove_crowd(crowd)
    assert len(bpy.data.meshes) == meshes
