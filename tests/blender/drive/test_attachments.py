"""What a vehicle's modifiers use, and its lamps, go along with it."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from support.scenes import add_box, add_object, add_rough_planet, configure, play, select
from support.scoring import world_points
from support.vehicles import add_floor, add_loose, add_wheel, assert_rolls, parent


def assert_rigid(obj):
    def spread():
        points = world_points(obj)
        return np.sort(np.linalg.norm(points - points.mean(axis=0), axis=1))

    first, last = play(spread, [1, 40])
    assert last == pytest.approx(first, abs=1e-3)


@pytest.mark.parametrize("mirror", ["body", "empty"])
def test_wheels_that_are_mirrored_in_another_object_roll_as_solid_axles(mirror):
    planet, (body, wheels) = add_rough_planet(), add_loose()
    plane = body if mirror == "body" else add_object("Middle")
    bpy.data.batch_remove(wheels[1::2])
    for wheel in (wheels := wheels[::2]):
        wheel.modifiers.new("Mirror", "MIRROR").mirror_object = plane
    for _ in range(2):
        holder = api.drive_on_planet([body, *wheels], planet)
    assert len([obj for obj in bpy.data.objects if obj.name.endswith("Mirror")]) == 2
    assert not any("Mirror." in name for name in bpy.data.objects.keys())  # noqa: SIM118
    configure(holder.nebula.drive, route="STEER", turn_rate=0.3)
    assert_rolls(wheels, planet)
    api.bake()
    assert_rolls(wheels, planet)


@pytest.mark.parametrize("build", ["hidden", "wire", "wire child", "collection"])
def test_boolean_cutters_go_along_and_are_no_wheels(build):
    body, wheels = add_loose()
    arch, modifier = add_wheel((0, -0.9, 0.35), 0.5, 2.5), body.modifiers.new("Arch", "BOOLEAN")
    arch.hide_render, arch.display_type = "wire" not in build, "WIRE"
    if build == "collection":
        configure(modifier, operand_type="COLLECTION", collection=bpy.data.collections.new("Cuts"))
        modifier.collection.objects.link(arch)
    else:
        modifier.object = arch
    parent([arch] * ("child" in build), body)
    holder = api.drive_on_planet([body, *wheels], floor := add_floor())
    assert set(holder.nebula.drive.wheels.keys()) == {wheel.name for wheel in wheels}
    assert_rolls(wheels, floor)
    assert_rigid(body)


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_modifiers_empty_goes_along_unless_it_shapes_something_else(is_shared):
    (body, wheels), middle = add_loose(), add_object("Middle")
    for obj in [body, add_box("House", (9, 0, 0), (1, 1, 1))][: 1 + is_shared]:
        obj.modifiers.new("Mirror", "MIRROR").mirror_object = middle
    holder = api.drive_on_planet([body, *wheels], add_floor())
    configure(holder.nebula.drive, route="STEER", turn_rate=0.3)
    if is_shared:
        assert middle.parent is None
    else:
        assert_rigid(body)


def test_selected_lamps_ride_along_if_they_are_on_the_vehicle():
    (body, wheels), _ = add_loose(), add_floor()
    headlight, studio, sun = (
        add_object(kind, place, data=bpy.data.lights.new(kind, kind))
        for kind, place in (("SPOT", (0.3, -1.3, 0.8)), ("AREA", (4, 1, 6)), ("SUN", (0, 0, 1)))
    )
    cockpit = add_object("Cockpit", (0, 0, 1.1), data=bpy.data.cameras.new("Cockpit"))
    select(body, *wheels, headlight, studio, sun, cockpit)
    assert bpy.ops.nebula.drive_on_planet() == {"FINISHED"}
    assert headlight.parent == cockpit.parent == body.parent
    assert studio.parent is sun.parent is None
    bpy.context.scene.frame_set(40)
    offset = headlight.matrix_world.translation - body.matrix_world.translation
    assert offset[:] == pytest.approx((0.3, -1.2, 0.05), abs=0.02)
