"""Drive on Planet takes a vehicle as it was built or imported."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.rover import add_rover
from support.cast import data_file
from support.drawing import draw
from support.scenes import (
    add_ball,
    add_box,
    add_object,
    add_rough_planet,
    degrees_between,
    duplicate,
    play,
    select,
    snapshot,
    turn_degrees,
    worlds,
)
from support.scoring import world_points
from support.vehicles import (
    LAYOUTS,
    add_armature,
    add_floor,
    add_loose,
    add_wheel,
    apply_transforms,
    assert_rolls,
    move_all,
    parent,
    tracks_of,
)


def add_truck():
    bpy.ops.import_scene.gltf(filepath=data_file("vehicles/truck.glb"))
    parts = bpy.context.selected_objects[:]
    return parts, [part for part in parts if "wheel" in part.name]


def way_of(wheel):
    first, last = play(lambda: world_points(wheel).mean(axis=0), [1, 5])
    return last - first


def listed(holder):
    return set(holder.nebula.drive.wheels.keys())


@pytest.mark.slow
@pytest.mark.parametrize("layout", [*LAYOUTS, "ball", "truck"])
def test_wheels_keep_to_the_rough_planet_and_roll_without_slip(scene, layout):
    scene.frame_end, planet = 120, add_rough_planet()
    if layout == "truck":
        parts, wheels = add_truck()
    elif layout == "ball":
        parts = wheels = [add_ball(0.4, (0, 0, 0), 3, "Ball")]
    else:
        body, wheels = add_loose(layout)
        parts = [body, *wheels]
    holder = api.drive_on_planet(parts, planet)
    assert listed(holder) == {wheel.name for wheel in wheels}
    report = api.bake()
    assert not report.warnings
    assert report.quality[holder.name].slide.value < 1
    assert report.quality[holder.name].sink.value < 2
    assert way_of(wheels[0])[1] < 0
    assert_rolls(wheels, planet)


def under_a_stretched_body(body, wheels):
    return parent(wheels, body)


def under_a_stretched_body_with_no_inverse(body, wheels):
    apply_transforms(*wheels)
    for wheel in wheels:
        wheel.data.transform(body.matrix_world.inverted())
        wheel.parent = body
    return wheels[0]


def with_origins_off_the_hubs(body, wheels):
    apply_transforms(body, *wheels)
    return [body, *wheels]


def as_an_fbx_import(body, wheels):
    top = add_object("Root")
    top.rotation_euler.x, top.scale = np.pi / 2, (0.01,) * 3
    for obj in (body, *wheels):
        bpy.context.view_layer.update()
        world, obj.parent = obj.matrix_world.copy(), top
        obj.matrix_world = world
    return body


def with_mirrored_wheels_and_deltas(body, wheels):
    for wheel, mode in zip(wheels, ("AXIS_ANGLE", "QUATERNION", "ZXY", "XYZ"), strict=True):
        wheel.scale.z, wheel.rotation_mode = -1, mode
        wheel.location.z, wheel.delta_location.z = 0.15, 0.2
    wheels[3].rotation_euler.y, wheels[3].delta_rotation_euler.y = 0, np.pi / 2
    return parent([body, *wheels], add_object("Car", (3, 1, -2)))


def under_a_mirrored_parent(body, wheels):
    top = parent([body, *wheels], add_object("Car"))
    top.scale.x = -1
    return top


def already_steered(body, wheels):
    for wheel in wheels[:2]:
        wheel.rotation_euler.z = 0.4
    return [body, *wheels]


def with_one_wheel_under_another(body, wheels):
    parent(wheels[1:2], wheels[0])
    return [body, *wheels]


def as_skinned_bones(body, wheels):
    add_armature(body, wheels)
    return body


def as_connected_bones(body, wheels):
    return add_armature(body, wheels, connected=True)


def hanging_from_bones(body, wheels):
    return add_armature(body, wheels, skinned=False)


def as_bones_beside_a_body_and_with_a_stray_skin(body, wheels):
    rig = add_armature(body, wheels)
    body.modifiers.clear()
    top = add_object("Root")
    rig.parent, body.parent, wheels[0].parent = top, top, None
    return top


def as_bones_under_the_body(body, wheels):
    rig = add_armature(body, wheels)
    body.modifiers.clear()
    body.parent = None
    return parent([rig], body)


def as_objects_under_an_armature(body, wheels):
    return parent(wheels, add_armature(body, []))


BUILDS = [
    under_a_stretched_body,
    under_a_stretched_body_with_no_inverse,
    with_origins_off_the_hubs,
    as_an_fbx_import,
    with_mirrored_wheels_and_deltas,
    under_a_mirrored_parent,
    already_steered,
    with_one_wheel_under_another,
    as_skinned_bones,
    as_connected_bones,
    hanging_from_bones,
    as_bones_beside_a_body_and_with_a_stray_skin,
    as_bones_under_the_body,
    as_objects_under_an_armature,
]


@pytest.mark.slow
@pytest.mark.parametrize("build", BUILDS)
def test_any_build_drives_as_the_plain_one_does(scene, planet, build):
    scene.frame_end, seen = 12, []
    for rebuild in (lambda body, wheels: [body, *wheels]), build:
        body, wheels = add_loose()
        holder = api.drive_on_planet(rebuild(body, wheels), planet)
        holder.nebula.drive.route, holder.nebula.drive.turn_rate = "STEER", 0.3
        seen.append(play(lambda p=(body, *wheels): [world_points(o).mean(axis=0) for o in p]))
    order = [0, 2, 1, 4, 3] if build is under_a_mirrored_parent else slice(None)
    assert seen[1][:, order] == pytest.approx(seen[0], abs=2e-3)
    live = play(lambda: world_points(wheels[0]))
    assert not api.bake().warnings
    assert play(lambda: world_points(wheels[0])) == pytest.approx(live, abs=1e-4)
    assert_rolls(wheels, planet)
    # Between two keys a wheel goes the short way, which motion blur would show.
    between = play(lambda: world_points(wheels[0]), np.arange(1.5, 12))
    assert between == pytest.approx((live[1:] + live[:-1]) / 2, abs=0.01)


@pytest.mark.parametrize("scale", [0.02, 1, 50])
@pytest.mark.parametrize("turn", [(0, 0, 2.4), (np.pi / 2, 0, -0.6), (0.3, 2.5, 1)])
def test_up_and_front_come_from_the_shape_however_it_lies(scene, turn, scale):
    scene.frame_end, (body, wheels) = 12, add_loose("tractor")
    planet = add_ball(10 * scale, subdivisions=4)
    placing = Euler(turn).to_matrix().to_4x4() @ Matrix.Scale(scale, 4)
    move_all([body, *wheels], placing @ Matrix.Translation((0, 0, 11)))
    apply_transforms(body, *wheels)
    api.drive_on_planet([*wheels, body], planet)
    assert degrees_between(way_of(body), placing.to_3x3() @ Matrix().to_3x3()[1]) > 170
    assert_rolls(wheels, planet)


@pytest.mark.parametrize("yaw", [0, 1, np.pi / 2, np.pi])
def test_the_truck_finds_its_front_with_no_names(yaw):
    parts, wheels = add_truck()
    for part in parts:
        part.name = "Mesh" if part in wheels else "wheel"
    move_all(parts, Matrix.Rotation(yaw, 4, "Z"))
    apply_transforms(*parts)
    holder = api.drive_on_planet(parts, add_floor())
    assert listed(holder) == {wheel.name for wheel in wheels}
    assert degrees_between(way_of(wheels[0]), (np.sin(yaw), -np.cos(yaw), 0)) < 0.1


@pytest.mark.slow
def test_all_that_a_gltf_import_brings_can_be_given(scene, tmp_path):
    add_armature(*add_loose())
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "car.glb"))
    bpy.data.batch_remove(scene.objects[:])
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "car.glb"))
    imported = scene.objects[:]
    holder = api.drive_on_planet(imported, floor := add_floor())
    assert len(listed(holder) & set(holder.data.bones.keys())) == 4
    assert_rolls([obj for obj in imported if "Cylinder" in obj.name], floor)


def test_a_stretched_armature_gets_one_warning():
    rig = add_armature(*add_loose())
    rig.scale.x = 1.3
    api.drive_on_planet(rig, add_floor())
    assert api.bake().warnings == (
        '"Armature": an uneven scale above its wheels shears them; apply it',
    )


def test_names_settle_the_front_and_the_user_can_swap_it():
    body, wheels = add_loose("six")
    for wheel, name in zip(
        wheels, ["RearL", "wheel_rr", "a", "b2", "Wheel.FL", "front"], strict=True
    ):
        wheel.name = name
    holder = api.drive_on_planet([body, *wheels], add_floor())
    assert way_of(body)[1] > 0
    select(holder)
    bpy.ops.nebula.turn_round()
    assert way_of(body)[1] < 0
    holder.nebula.forward_axis = "X"
    with pytest.raises(api.NebulaError, match="forward_axis lies along its axles"):
        api.bake()


def test_only_wheels_spin_and_each_takes_its_pieces_along():
    body, wheels = add_loose()
    hub = np.array(wheels[0].location)
    spare, lamp = add_wheel((0.45, 0, 1), 0.35, name="wheel"), add_wheel((0, -1, 0.7), 0.1)
    rim = add_wheel(hub, 0.25, 0.22)
    bolts = [add_box("Bolt", np.add(hub, (0.1, 0, z)), (0.03,) * 3) for z in (0.1, -0.1)]
    brake = add_wheel(np.add(hub, (-0.1, 0.2, 0)), 0.04, 0.04)
    parts = [body, *wheels, spare, lamp, rim, *bolts, brake]
    holder = api.drive_on_planet(parts, add_floor())
    assert listed(holder) == {wheel.name for wheel in wheels}
    turned = {part: turn_degrees(*worlds(part, [1, 4])) for part in parts}
    assert [turned[part] for part in (rim, *bolts)] == pytest.approx(
        [turned[wheels[0]]] * 3, abs=0.01
    )
    assert max(turned[part] for part in (spare, lamp, brake)) < 0.01 < 20 < turned[rim]


def test_two_wheels_in_one_mesh_roll_as_a_solid_axle(scene):
    planet, (body, wheels) = add_rough_planet(), add_loose()
    apply_transforms(*wheels)
    for left, right in (wheels[:2], wheels[2:]):
        left.modifiers.new("Mirror", "MIRROR")
        bpy.data.objects.remove(right)
    holder = api.drive_on_planet([body, *wheels[::2]], planet)
    assert len(listed(holder)) == 2
    for track in assert_rolls(wheels[::2], planet):
        assert np.ptp(track.axle[:, 2]) > 0.05
    assert api.bake().quality[holder.name].sink.value < 3


def test_the_list_corrects_the_wheels_and_survives_renames_and_duplicates(scene):
    floor, (body, wheels) = add_floor(), add_loose("six")
    holder = api.drive_on_planet([body, *wheels], floor)
    own, before = holder.nebula.drive, worlds(wheels[2], [9])
    wheels[2].name = "Renamed"
    assert worlds(wheels[2], [9]) == pytest.approx(before)
    scene.nebula.live = False
    scene.frame_set(1)
    copy = duplicate(holder)
    scene.nebula.live = True
    assert_rolls([o for o in copy.children if o.users_scene and "Cube" not in o.name], floor)
    select(holder)
    bpy.ops.nebula.find_wheels()
    bpy.ops.nebula.wheel_remove(index=own.wheels.find("Renamed"))
    assert tracks_of(wheels, floor)[2].rolled < 0.01
    bpy.ops.nebula.wheel_add()
    own.wheels[-1].name = "Nothing"
    with pytest.raises(api.NebulaError, match=r'drive.wheels lists "Nothing", which is no object'):
        api.bake()
    own.wheels[-1].name = "Renamed"
    assert_rolls(wheels, floor)


@pytest.mark.parametrize("build", ["box", "square wheels", "one wheel", "figure", "empty"])
def test_a_vehicle_with_no_wheels_is_refused_and_nothing_changes(scene, build):
    planet = add_ball()
    parts = {
        "box": lambda: [add_box("Box", (0, 0, 11), (1, 2, 1))],
        "square wheels": lambda: [
            add_box("wheel", h[:2] + h[2:], (0.2, 0.7, 0.7)) for h in LAYOUTS["car"]
        ],
        "one wheel": lambda: [add_wheel((0, 0, 11), 1)],
        "figure": lambda: [add_mannequin(scene)],
        "empty": lambda: [add_object()],
    }[build]()
    before = snapshot()
    with pytest.raises(
        api.NebulaError, match=r"drive.wheels were not found: it has no round parts"
    ):
        api.drive_on_planet(parts, planet)
    assert snapshot() == before
    assert not planet.nebula.gravity.enabled


def test_the_buttons_add_a_rover_and_set_each_selected_vehicle_driving(scene, planet):
    bpy.ops.nebula.add_rover()
    first, second = bpy.context.object, add_rover(scene)
    wheels, second.location.x = first.children[:], 3
    select(planet, wheels[0], second)
    assert bpy.ops.nebula.drive_on_planet() == {"FINISHED"}
    assert [len(listed(rover)) for rover in (first, second)] == [4, 4]
    assert way_of(first)[1] < 0
    assert_rolls(wheels, planet)
    assert {("NebulaDrive", "speed"), ("NebulaDrive", "route")} <= draw(first).settings
    first.nebula.drive.speed = 0.5
    select(first, add_rover(scene).children[0])
    bpy.ops.nebula.copy_to_selected()
    third = scene.objects["Rover.002"].nebula.drive
    assert (third.enabled, third.speed) == (True, 0.5)
    assert all(name.endswith(".002") for name in third.wheels.keys())  # noqa: SIM118
