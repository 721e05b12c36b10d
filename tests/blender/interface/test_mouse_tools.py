"""What the mouse tools do with a spot or a stroke. The window test gives them real events."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.ship import add_ship
from nebula_addon.workflows.tools import spots
from nebula_addon.workflows.tools.spots import place_site
from support.handling import draw, now, spin, spot_toward, wave
from support.scenes import (
    add_box,
    add_curve,
    add_object,
    add_orbiter,
    add_rough_planet,
    configure,
    degrees_between,
    forwards,
    key,
    places,
    snapshot,
    unit,
    ups,
    worlds,
)


def on_planet(obj, planet, frames=None):
    """Its world matrices in the planet's frame."""
    unscaled = worlds(planet, frames)
    unscaled[:, :3, :3] /= planet.scale.x
    return np.linalg.inv(unscaled) @ worlds(obj, frames)


def test_a_walker_follows_a_route_drawn_on_a_spinning_planet(walker, planet, scene):
    spin(planet)
    scene.frame_set(70)
    curve, _ = draw(walker, wave(shake=0.003))
    line, path = 4 * unit(wave(800)), places(on_planet(walker, planet))
    assert np.linalg.norm(path[:, None] - line, axis=-1).min(axis=1).max() < 0.2
    assert np.linalg.norm(path[[0, -1]] - line[[0, -1]], axis=1).max() < 0.1
    points = curve.data.splines[0].bezier_points
    assert 3 <= len(points) <= 9
    first = np.linalg.inv(now(planet)) @ now(curve) @ (*points[0].co, 1)
    assert degrees_between(first[:3], line[0]) < 1


def test_a_stroke_that_ends_where_it_began_is_a_lap(walker):
    turn = np.linspace(0, 6.45, 60)
    curve, _ = draw(walker, np.column_stack([np.cos(turn), np.sin(turn), np.full(60, 3)]))
    assert curve.data.splines[0].use_cyclic_u
    path = places(worlds(walker))
    assert np.abs(np.linalg.norm(path[:, :2], axis=1) - 4 / np.sqrt(10)).max() < 0.15


def test_drawing_sets_a_standing_character_walking(scene, planet):
    rig = add_mannequin(scene)
    _, stroke = draw(rig, wave(3))
    assert np.linalg.norm(places(on_planet(rig, planet, [1])) - stroke[0]) < 0.1


def test_drawing_again_replaces_the_route_unless_it_was_edited(walker):
    first, _ = draw(walker, wave())
    assert draw(walker, wave()[::-1])[0] == first
    first.data.splines[0].bezier_points[1].co.x += 0.3
    edited = first.data.splines[0].bezier_points[1].co.copy()
    assert draw(walker, wave())[0] != first
    assert first.data.splines[0].bezier_points[1].co == edited


def test_the_walker_follows_its_route_while_that_is_in_edit_mode(walker, scene):
    curve, _ = draw(walker, wave())
    before = places(now(walker))
    curve.select_set(True)
    bpy.context.view_layer.objects.active = curve
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    for point in curve.data.splines[0].bezier_points:
        for part in (point.co, point.handle_left, point.handle_right):
            part.y += 1
    during = places(now(walker))
    bpy.ops.object.mode_set(mode="OBJECT")
    assert during[1] - before[1] > 0.7
    assert np.allclose(places(now(walker)), during, atol=1e-4)


def test_a_stroke_of_no_length_changes_nothing(walker):
    before = snapshot()
    with pytest.raises(api.NebulaError, match="drag over the ground"):
        draw(walker, [(0, 0, 1.0)] * 3)
    assert snapshot() == before


@pytest.mark.parametrize("frame", [1, 100])
@pytest.mark.parametrize("route", ["AROUND", "STEER", "CURVE"])
def test_a_placed_walker_is_where_the_click_was(walker, planet, scene, route, frame):
    spin(planet)
    configure(walker.nebula.walk, route=route, turn_rate=0.4)
    if route == "CURVE":
        walker.nebula.walk.curve = add_curve([(0, 0, 0), (0, -3, -1), (3, -3, -4), (3, 0, -7)])
    scene.frame_set(frame)
    spot = spot_toward(walker, (1, 0.5, -1))._replace(facing_planet=np.array([1.0, 0, 1]))
    spots.place(scene, walker, spot)
    stands = on_planet(walker, planet, [frame])[0]
    assert np.linalg.norm(places(stands) - spot.place_planet) < 0.05
    assert degrees_between(ups(stands), spot.place_planet) < 1
    assert degrees_between(forwards(stands), spot.facing_planet) < 3


def test_a_walker_is_placed_on_rough_ground_and_on_another_planet(walker, scene):
    other = add_rough_planet()
    other.name, other.location.x, other.nebula.gravity.enabled = "Other", 40, True
    scene.frame_set(120)
    spot = spot_toward(walker, (-1, 1, 0.3), "Other")
    spots.place(scene, walker, spot)
    assert walker.nebula.walk.planet == other
    assert degrees_between(places(on_planet(walker, other, [120])), spot.place_planet) < 0.1


@pytest.mark.parametrize("is_imported", [False, True])
def test_a_prop_is_stood_upright_on_the_ground(scene, planet, is_imported):
    crate = add_box("Crate", (9, 0, 0), (0.2, 0.2, 1))
    if is_imported:
        crate.scale, crate.rotation_euler.x = (0.2, 1, 0.2), np.pi / 2
    for side in ((1, 0.2, -0.3), (0, -1, 0.1)):
        spots.place(scene, crate, spot := spot_toward(crate, side))
        stands = on_planet(crate, planet, [1])[0]
        assert degrees_between(stands[:3, 1 if is_imported else 2], side) < 0.01
        assert np.linalg.norm(places(stands) - spot.place_planet) == pytest.approx(0.5, abs=0.02)


def test_a_ship_lands_where_the_click_was(scene, planet):
    spin(planet)
    ship = add_ship(scene)
    ship.location, ship.nebula.flight.enabled, scene.frame_end = (9, 0, -4), True, 144
    configure(ship.nebula.flight.legs.add(), kind="LAND", frame_start=1, frame_end=120)
    scene.frame_set(50)
    placed = set()
    for side in ((0, 1, 1), (1, -1, 0)):
        placed.add(place_site(scene, ship, 0, spot_toward(ship, side)))
        assert degrees_between(places(on_planet(ship, planet, [130])), side) < 0.5
    assert len(placed) == 1


def test_what_cannot_be_placed_says_why(walker, scene):
    spot = spot_toward(walker, (1, 0, 0))
    keyed = add_object("Keyed")
    key(keyed, "location", {1: (0, 0, 1)})
    api.bake()
    for obj, reason in ((walker, "clear the bake"), (keyed, "keys"), (add_orbiter(), "orbit")):
        with pytest.raises(api.NebulaError, match=reason):
            spots.place(scene, obj, spot)


def test_a_click_looks_through_the_near_wall_of_a_hollow_world(planet, walker):
    planet.nebula.gravity.invert = True
    assert spot_toward(walker, (0, 0, 1)).place_planet[2] < -3.9


@pytest.mark.parametrize(
    ("tool", "reason"),
    [
        ("draw_route", "clear the bake"),
        ("place_character", "clear the bake"),
        ("place_site", "Land"),
    ],
)
def test_a_mouse_tool_says_why_it_cannot_run(walker, tool, reason):
    with pytest.raises(RuntimeError, match="Select a character"):
        getattr(bpy.ops.nebula, tool)()
    walker.children[0].select_set(True)
    api.bake(frame_end=4)
    with pytest.raises(RuntimeError, match=reason):
        getattr(bpy.ops.nebula, tool)()
