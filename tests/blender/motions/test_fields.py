import bpy
import numpy as np
import pytest
from mathutils import Vector

from nebula_addon import api
from support.cast import FEET
from support.scenes import (
    add_aligned,
    add_object,
    add_source,
    assert_same,
    configure,
    degrees_between,
    key,
    places,
    turn_degrees,
    unit,
    ups,
    worlds,
)
from support.scoring import score
from support.worlds import add_shaped, as_source, set_walking

# A point 3 from each shape, and the way out there.
OVER = {
    "PLANE": ((2, 1, 3), (0, 0, 1)),
    "BOX": ((8, 2, -1), (1, 0, 0)),
    "CYLINDER": ((0, 8, 6), (0, 1, 0)),
    "TORUS": ((3.5, 0, -4.5), (0, 0, -1)),
    "CURVE": ((8, 7, 0), (1, 0, 0)),
    "MESH": ((1, -8, 2), (0, -1, 0)),
}


def gravity_on(obj):
    return np.array(api.local_frame(obj).gravity)


@pytest.mark.parametrize("shape", OVER)
def test_each_shape_pulls_toward_itself_by_its_settings(shape):
    source, (point, outward) = add_shaped(shape, radius=6), OVER[shape]
    probe, outward = add_object("Probe", point), np.array(outward)
    for falloff, power in (("INVERSE_SQUARE", 2), ("INVERSE", 1), ("CONSTANT", 0)):
        source.nebula.gravity.falloff = falloff
        assert gravity_on(probe) == pytest.approx(-outward * 9.81 * (6 / 9) ** power, abs=1e-3)
    configure(source.nebula.gravity, invert=True, range=3.1)
    assert gravity_on(probe) == pytest.approx(outward * 9.81, abs=1e-3)
    source.nebula.gravity.range = 2.9
    assert api.local_frame(probe).source is None


@pytest.mark.parametrize("shape", OVER)
def test_the_field_is_finite_inside_and_at_the_centre(shape):
    add_shaped(shape)
    probe = add_object("Probe")
    for probe.location in ((0, 0, 0), (3.5, 0, 0), (0, 0, 1), (1, 1, 1), (5, 5, 5)):
        assert np.linalg.norm(gravity_on(probe)) <= 9.811


@pytest.mark.parametrize("shape", ["BOX", "MESH"])
def test_a_ship_skims_round_a_sharp_edge_without_a_jerk(shape):
    add_shaped(shape)
    ship = add_aligned(speed=1000)
    key(ship, "location", {1: (2, 0, 5.01), 24: (5.01, 0, 5.01), 47: (5.01, 0, 2)})
    seen = worlds(ship)
    assert degrees_between(ups(seen)[[0, -1]], [(0, 0, 1), (1, 0, 0)]).max() < 0.1
    assert turn_degrees(seen[1:], seen[:-1]).max() < 9


def test_a_mesh_with_flipped_normals_or_a_mirror_still_pulls():
    source, probe = add_shaped("MESH"), add_object("Probe", (0, 0, 8))
    source.data.flip_normals()
    for source.scale in ((1, 1, 1), (-1, 1, 1)):
        assert unit(gravity_on(probe)) == pytest.approx([0, 0, -1], abs=1e-4)


def test_the_field_follows_a_source_that_turns_moves_and_is_resized():
    source, ship = add_shaped("PLANE"), add_aligned(location=(0, 0, 4))
    key(source, "rotation_euler", {1: (0, 0, 0), 48: (1.5, 0, 0)})
    key(source, "location", {1: (0, 0, 0), 48: (0, 2, 0)})
    live = worlds(ship, range(48, 0, -1))[::-1]
    assert degrees_between(ups(live), ups(worlds(source))).max() < 0.01
    api.bake()
    assert_same(worlds(ship), live)
    api.clear()
    source.nebula.gravity.enabled = False
    box = as_source(add_object("Box"), shape="BOX", range=1)
    assert api.local_frame(ship).source is None
    box.empty_display_size = 3.5
    assert api.local_frame(ship).source == box


@pytest.mark.parametrize(
    "settings", [{}, {"falloff": "CONSTANT"}, {"range": 20, "priority": 1}], ids=str
)
def test_a_ship_on_a_boundary_does_not_dither_and_then_turns_at_its_speed(scene, settings):
    below, above = add_source("Below", (0, 0, -20)), add_source("Above", (0, 0, 20))
    configure(below.nebula.gravity, **settings)
    above.nebula.gravity.falloff = below.nebula.gravity.falloff
    ship, scene.frame_end = add_aligned(speed=3), 72
    wobble = {frame: (0, 0, 0.2 * (-1) ** (frame // 4 + 1)) for frame in range(1, 33)}
    key(ship, "location", wobble | {36: (0, 0, 6)})
    seen = worlds(ship)
    assert degrees_between(ups(seen)[:32], (0, 0, 1)).max() < 0.01
    assert [api.local_frame(ship, frame).source for frame in (5, 40)] == [below, above]
    assert turn_degrees(seen[1:], seen[:-1]).max() == pytest.approx(np.degrees(3 / 24), abs=0.01)
    assert degrees_between(ups(seen)[-1], (0, 0, -1)) < 0.01
    api.bake()
    assert_same(worlds(ship), seen)


def test_sum_adds_the_sources_of_the_highest_priority(scene):
    floor, probe = add_shaped("PLANE", falloff="CONSTANT"), add_object("Probe", (0, 0, 3))
    add_source("Side", (20, 0, 3))
    scene.nebula.combine = "SUM"
    assert gravity_on(probe) == pytest.approx([9.81 / 4, 0, -9.81], abs=1e-4)
    floor.nebula.gravity.priority = -1
    assert gravity_on(probe) == pytest.approx([9.81 / 4, 0, 0], abs=1e-4)


@pytest.mark.parametrize(("body", "strength"), [("EARTH", 9.81), ("MOON", 1.62), ("MARS", 3.71)])
def test_presets_give_real_gravity(body, strength):
    bpy.context.view_layer.objects.active = add_object("Planet")
    bpy.ops.nebula.gravity_preset(body=body)
    assert gravity_on(add_object("Probe", (0, 0, 1))) == pytest.approx([0, 0, -strength])


@pytest.mark.parametrize("shape", ["CURVE", "MESH"])
def test_a_shape_without_geometry_is_refused(shape):
    as_source(add_object("Planet"), shape=shape)
    add_aligned()
    with pytest.raises(api.NebulaError, match=r'"Planet": gravity\.shape .* no geometry'):
        api.bake()


@pytest.mark.parametrize(
    ("shape", "settings", "scale", "start", "yaw", "least_turn"),
    [
        ("TORUS", {}, 2, (7, 0, 4), np.pi / 2, 100),
        ("BOX", {"bevel": 2}, 1, (0, -2, 6), 0, 89),
        ("MESH", {"bevel": 2}, 1, (0, -2, 6), 0, 85),
        ("CYLINDER", {"invert": True}, 1, (4, 0, 0), 0, 60),
        ("CURVE", {}, 1, (0, 0, 6), np.pi / 2, 60),
        ("PLANE", {}, 3, (0, 0, 0), 0, 0),
    ],
)
def test_a_walker_keeps_its_feet_planted_on_any_shape(
    scene, shape, settings, scale, start, yaw, least_turn
):
    planet, scene.frame_end = add_shaped(shape, **settings), 120
    planet.scale = (scale,) * 3
    if settings.get("invert"):
        planet.data.flip_normals()
    hero = set_walking(planet, start, yaw)
    assert not api.bake().warnings
    seen = worlds(hero)
    assert degrees_between(ups(seen)[0], ups(seen)[-1]) >= least_turn
    assert turn_degrees(seen[1:], seen[:-1]).max() < 3
    assert degrees_between(ups(seen)[-1], -np.array(api.local_frame(hero, 120).gravity)) < 1
    if shape == "CURVE":
        assert np.hypot(*places(seen)[:, ::2].T) == pytest.approx(5, abs=0.02)
    else:
        score(hero, planet, FEET).assert_planted()


@pytest.mark.parametrize(
    ("shape", "start", "goal"), [("TORUS", (5, 0, 0), (-5, 0, 0)), ("BOX", (1, 0, 5), (0, 1, -5))]
)
def test_a_walker_finds_its_way_to_the_far_side(scene, shape, start, goal):
    hero, scene.frame_end = set_walking(add_shaped(shape, bevel=2), start), 200
    configure(hero.nebula.walk, route="TARGET", target=add_object("Goal", goal), speed=3)
    assert not api.bake().warnings
    path = places(worlds(hero))
    assert (Vector(path[-1]) - Vector(goal)).length < 0.1
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.14


def test_a_loop_closes_inside_a_ring_and_is_refused_on_a_plane():
    ring = add_shaped("CYLINDER", invert=True)
    hero = set_walking(ring, (4, 0, 0))
    configure(hero.nebula.walk, loop=True, speed=2 * np.pi * 5 / 10)
    assert_same(*worlds(hero, [1, 241]), degrees=0.05, distance=2e-3)
    configure(hero.nebula.walk, planet=add_shaped("PLANE"))
    with pytest.raises(api.NebulaError, match=r"walk\.loop .* never comes back"):
        api.bake()


@pytest.mark.parametrize("scale", [(-1, 1, 1), (1, -1, 1), (1, 1, -1)])
def test_mirrored_plane_pulls_along_its_own_minus_z(scale):
    add_shaped("PLANE", falloff="CONSTANT").scale = scale
    gravity = api.local_frame(add_object(location=(0, 0, 2 * scale[2]))).gravity
    assert np.allclose(gravity, (0, 0, -9.81 * scale[2]), atol=1e-5)
