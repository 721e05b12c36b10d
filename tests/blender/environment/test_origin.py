import bpy
import numpy as np
import pytest
from numpy.linalg import inv, norm

from nebula_addon import api
from nebula_addon.scene.animation import curves
from nebula_addon.workflows.floating_origin.jitter import far_out
from support.cast import add_character
from support.real_size import EARTH, add_globe, direction, go_to
from support.scenes import (
    add_aligned,
    add_box,
    add_object,
    add_orbiter,
    add_source,
    assert_same,
    configure,
    degrees_between,
    key,
    places,
    reopen,
    snapshot,
    ups,
    worlds,
)

SITES = [(48.858370, 2.294481), (-90, 0), (-33.9, -70.7), (0.000001, 179.999999), (90, 12)]


def everything():
    """The snapshot, with all else that a change of origin touches."""

    def more(obj):
        own = obj.nebula
        handles = [
            [(*point.handle_left, *point.handle_right) for point in curve.keyframe_points]
            for curve in curves.active_curves(obj).values()
        ]
        return (
            (obj.location[:], obj.rotation_euler[:], obj.rotation_quaternion[:], handles),
            (obj.parent and obj.parent.name, np.array(obj.matrix_parent_inverse).tolist()),
            (own.orbit.axis[:], own.orbit.velocity[:], own.orbit.node, own.align.override_up[:]),
            (own.orbit.center and own.orbit.center.name, sorted(set(obj.keys()) - {"nebula"})),
        )

    return snapshot(), {obj.name: more(obj) for obj in bpy.context.scene.objects}


def add_system(radius):
    """One of each kind of thing that can be in a scene."""
    planet = add_source(location=(0.3 * radius, 0, 0.1), radius=radius)
    planet.rotation_euler = 0.4, 0.1, 7.0
    add_object("Still", (0.123, 4.56, radius)).rotation_euler = 0.1, 9.0, -0.3
    keyed = add_object("Keyed")
    key(keyed, "location", {1: (0.1, radius, 0), 40: (9.3, radius + 7, 2)}, "BEZIER")
    key(keyed, "rotation_euler", {1: (0, 0, 0), 30: (1, 2, 3)}, "BEZIER")
    add_object("Child", (1, 2, 3)).parent = keyed
    add_object("Base", (0.5, 0.25, radius)).parent = planet
    add_object("Driven", (0, 0, radius)).driver_add("location", 0).driver.expression = "frame"
    add_object("Shifted", (1, radius, 2)).delta_location = 1, 1, 1
    add_object("Held", (1, 2, 3)).constraints.new("CHILD_OF").target = keyed
    add_orbiter("Round the Origin", (2 * radius, 0, 1), axis=(0, 1, 2), orient_to_path=True)
    kepler = {"kind": "KEPLER", "center": planet}
    add_orbiter("Thrown", (0, 3 * radius, 0), velocity=(3, 1, 2), **kepler)
    elements = {"start_from": "ELEMENTS", "inclination": 0.5, "node": 5.0, "eccentricity": 0.2}
    add_orbiter("Charted", (0, 0, 4 * radius), axis=(1, 0, 3), **elements, **kepler)
    tilted = add_aligned("Tilted", (0, 0, 2 * radius), override_active=True, override_mode="UP")
    key(tilted, "nebula.align.override_up", {1: (0, 0, 1), 40: (1, 0.5, 0)})
    return planet


def test_a_site_is_at_the_origin_with_east_north_and_up_as_its_axes(scene):
    planet = add_source(radius=EARTH)
    configure(scene.nebula.origin, planet=planet, latitude="33.9 S", longitude="70.7°W")
    scene.nebula.origin.mode = "SITE"
    world = worlds(planet, [1])[0]
    assert places(world) == pytest.approx([0, 0, -EARTH], abs=1e-3)
    assert degrees_between(world[:3, :3] @ direction(-33.9, -70.7), (0, 0, 1)) < 1e-4
    assert ups(world) == pytest.approx([0, *direction(-33.9, 0)[[0, 2]]], abs=1e-6)


def test_a_site_tells_apart_millimetres_on_the_earth(scene):
    planet = add_source(radius=EARTH)
    go_to(planet, 48.85837, 2.294481)
    pebble = add_object("Pebble", (0.001, 0.002, 0))
    go_to(planet, -10, 100)
    go_to(planet, 48.85837 + np.degrees(0.005 / EARTH), 2.294481)
    assert places(worlds(pebble, [1]))[0] == pytest.approx([0.001, -0.003, 0], abs=1e-6)


def test_the_system_moves_the_same_round_any_site(scene):
    planet = add_system(10.0)
    objects, frames = list(scene.objects), [1, 17, 40]
    before = [inv(worlds(planet, frames)) @ worlds(obj, frames) for obj in objects]
    for site in SITES[:3]:
        go_to(planet, *site)
        for obj, seen in zip(objects, before, strict=True):
            assert_same(inv(worlds(planet, frames)) @ worlds(obj, frames), seen, distance=2e-4)


@pytest.mark.parametrize("is_baked", [False, True])
def test_any_number_of_sites_and_then_off_loses_nothing(scene, tmp_path, is_baked):
    add_system(EARTH)
    scene.nebula.live = False
    if is_baked:
        api.bake()
    before = everything()
    for site in SITES:
        go_to(bpy.data.objects["Planet"], *site)
        scene = reopen(tmp_path / "site.blend")
    assert everything() != before
    scene.nebula.origin.mode = "OFF"
    assert everything() == before


def test_what_was_made_at_a_site_is_exact_again_on_coming_back(scene):
    planet = add_globe()
    go_to(planet, *SITES[0])
    key(add_object("Rover"), "location", {1: (0.001, 0.2, 0), 40: (3.3, 0.7, 0.01)}, "BEZIER")
    add_object("Flag", (1.2345678, -0.1, 0.02)).rotation_euler.z = 8
    add_orbiter("Drone", (2, 0, 1), axis=(0.1, 0, 1))
    scene.nebula.live = False
    before = everything()
    for site in SITES[1:]:
        go_to(planet, *site)
        scene.nebula.origin.mode = "OFF"
    up = direction(*SITES[0])
    assert degrees_between(places(worlds(bpy.data.objects["Rover"], [1])), up).max() < 1e-4
    go_to(planet, *SITES[0])
    after = everything()
    for state in (before, after):
        for name, values in state[1].items():
            state[1][name] = values[:-1], values[-1][0]
    assert after == before


def test_an_edit_made_at_a_site_is_kept_to_the_millimetre(scene):
    planet, crate = add_source(radius=EARTH), add_object("Crate", (EARTH, 0, 0))
    go_to(planet, 0, 0)
    assert crate.location[:] == pytest.approx((0, 0, 0), abs=1e-6)
    crate.location.z = 0.001
    scene.nebula.origin.mode = "OFF"
    assert crate.location[:] == pytest.approx((EARTH, 0, 0), abs=0.5)
    go_to(planet, 0, 0)
    assert crate.location.z == np.float32(0.001)


def test_keys_that_were_set_far_out_play_smoothly_at_their_site(scene):
    add_source(radius=EARTH)
    rover = add_object("Rover")
    start = np.round(EARTH * direction(40, 50))
    key(rover, "location", {1: start, 48: np.add(start, (2, 1, -2))})
    assert (norm(np.diff(places(worlds(rover)), axis=0), axis=1) == 0).mean() > 0.5
    assert far_out(scene).owner == "Rover"
    bpy.context.view_layer.objects.active = rover
    scene.frame_set(1)
    assert bpy.ops.nebula.site_at_object() == {"FINISHED"}
    path = places(worlds(rover))
    assert path[0, :2] == pytest.approx([0, 0], abs=1e-3)
    assert norm(np.diff(path, axis=0), axis=1) == pytest.approx(3 / 47, abs=1e-5)
    assert far_out(scene) is None


def test_a_bake_made_at_a_site_can_be_cleared_anywhere(scene):
    planet = add_system(EARTH)
    scene.nebula.live = False
    before = everything()
    go_to(planet, *SITES[0])
    api.bake()
    go_to(planet, *SITES[2])
    api.clear()
    scene.nebula.origin.mode = "OFF"
    assert everything() == before


def test_a_character_is_still_told_from_its_neighbours_at_a_site(scene):
    planet = add_globe(10.0)
    rig, crate = add_character("mannequin")[0], add_box("Crate", (0, 0, 0), (1, 1, 1))
    for obj in (rig, crate):
        key(obj, "location", {1: (0, 0, 10)})
    go_to(planet, 80, 0)
    assert api.walk_on_planet(crate, planet) == crate


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("latitude", "91"),
        ("latitude", "12 E"),
        ("latitude", "-33 S"),
        ("longitude", "1,5"),
        ("planet", None),
    ],
)
def test_a_site_that_cannot_be_moves_nothing_and_is_named(scene, setting, value):
    planet = add_system(10.0)
    go_to(planet, 10, 20)
    before = everything()
    setattr(scene.nebula.origin, setting, value)
    assert everything() == before
    with pytest.raises(api.NebulaError, match=f"origin.{setting}"):
        api.bake()
    go_to(planet, 10, 20)
    api.bake()


def test_deleting_the_planet_leaves_the_site_as_it_stands(scene):
    planet = add_source(radius=EARTH)
    go_to(planet, 10, 20)
    flag = add_object("Flag", (1, 2, 3))
    bpy.data.objects.remove(planet)
    scene.nebula.origin.mode = "OFF"
    assert places(worlds(flag, [1]))[0].tolist() == [1, 2, 3]


def test_a_bake_warns_of_what_is_far_enough_out_to_jitter(scene):
    planet = add_source(radius=EARTH)
    add_aligned("Rover", (0, 0, EARTH))
    add_orbiter("Moon", (60 * EARTH, 0, 0), center=planet).parent = None
    moon = add_box("Rock", (0, 0, 0), (EARTH / 2,) * 3)
    moon.parent = bpy.data.objects["Moon"]
    scene.frame_set(1)
    (warning,) = api.bake().warnings
    assert all(word in warning for word in ("Rover", "jitter", "0.5", "origin.mode"))
    api.clear()
    go_to(planet, 90, 0)
    assert not api.bake().warnings


def test_an_up_that_cannot_be_turned_stops_the_origin_before_anything_moves(scene):
    planet = add_system(100)
    bpy.data.objects["Tilted"].keyframe_insert("nebula.align.override_up", index=1, frame=9)
    before = snapshot()
    with pytest.raises(api.NebulaError, match=r"override_up.*on the same frames"):
        go_to(planet, 20, 30)
    assert snapshot() == before


def test_the_local_frame_of_a_ship_turns_past_the_site_of_a_spinning_planet(scene):
    planet = add_source(radius=100)
    key(planet, "rotation_euler", {1: (0, 0, 0), 48: (0, 0, 2)})
    ship = add_aligned(location=(0, 300, 100))
    go_to(planet, 20, 30)
    (world,) = worlds(ship, [30])
    frame = api.local_frame(ship, 30)
    assert degrees_between(frame.up, ups(world)) < 0.01
    assert degrees_between(-frame.gravity, ups(world)) < 0.01
