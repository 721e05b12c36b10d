"""What the mouse tools do with a spot or a stroke. The window test gives them real events."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.ship import add_ship
from nebula_addon.core.pointing import ground_seen
from nebula_addon.workflows import grips, routes, spots
from nebula_addon.workflows.carrying import placement_of
from nebula_addon.workflows.drag import begin_drags
from nebula_addon.workflows.motions import motions_of
from support.scenes import (
    add_aligned,
    add_ball,
    add_box,
    add_curve,
    add_object,
    add_orbiter,
    add_rough_planet,
    add_source,
    configure,
    degrees_between,
    evaluated,
    forwards,
    key,
    places,
    snapshot,
    unit,
    ups,
    worlds,
)


@pytest.fixture
def planet():
    planet = add_ball(location=(0, 0, -4), radius=2, subdivisions=4)
    planet.scale = (2, 2, 2)
    planet.nebula.gravity.enabled = True
    return planet


@pytest.fixture
def walker(scene, planet):
    scene.frame_end = 144
    return api.walk_on_planet(add_mannequin(scene), planet)


def spin(planet):
    key(planet, "rotation_euler", {1: (0.2, 0, 0), 144: (2, 1, 4)})


def spot_toward(obj, direction, planet="Planet"):
    """Where a click lands that looks straight down on this side of the planet's own space."""
    bpy.context.view_layer.update()
    footing = next(f for f in spots.footings_for(bpy.context.scene, obj) if f.planet.name == planet)
    outward = unit(np.array(direction, float))
    return spots.Spot(footing, ground_seen(footing.ground, 50 * outward, -outward))


def now(obj):
    return np.array(evaluated(obj).matrix_world)


def on_planet(obj, planet, frames=None):
    """Its world matrices in the planet's frame."""
    unscaled = worlds(planet, frames)
    unscaled[:, :3, :3] /= planet.scale.x
    return np.linalg.inv(unscaled) @ worlds(obj, frames)


def draw(walker, directions):
    hits = [spot_toward(walker, directions[0])]
    ground = hits[0].footing.ground
    stroke = np.array([ground_seen(ground, 50 * d, -d) for d in unit(np.array(directions))])
    return routes.draw_route(bpy.context.scene, walker, hits[0].footing, stroke), stroke


def wave(count=80, shake=0.0):
    along = np.linspace(-0.7, 0.7, count)
    noise = np.random.default_rng(0).normal(0, shake, (count, 3))
    return np.column_stack([along, 0.2 * np.sin(5 * along), np.ones(count)]) + noise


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
    sites = set()
    for side in ((0, 1, 1), (1, -1, 0)):
        sites.add(spots.place_site(scene, ship, 0, spot_toward(ship, side)))
        assert degrees_between(places(on_planet(ship, planet, [130])), side) < 0.5
    assert len(sites) == 1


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


def begin_drag(handle, **change):
    """As Blender's transform does it: the channels change first, and then Nebula hears of it."""
    scene, before = bpy.context.scene, placement_of(handle)
    bpy.context.view_layer.update()
    (drag,) = begin_drags(motions_of(scene).look_at(scene), {handle: before})
    configure(handle, **change)
    return drag


@pytest.mark.parametrize("frame", [1, 110])
@pytest.mark.parametrize("held_by", ["rig", "parent", "route", "keys"])
def test_a_dragged_walker_goes_the_way_of_the_mouse(walker, planet, scene, held_by, frame):
    spin(planet)
    handle = walker
    if held_by == "parent":
        walker.parent = handle = add_object("Root")
    elif held_by == "route":
        draw(walker, wave())
    elif held_by == "keys":
        key(walker, "location", {1: (0, 0, 0), 110: (0, -4, -4), 144: (0, -3.5, -6)})
        walker.nebula.walk.route = "KEYS"
    scene.frame_set(frame)
    before, start = now(walker), placement_of(handle)
    sideways = unit(before[:3, 0])
    drag = begin_drag(handle, location=np.array(handle.location) + sideways)
    drag.follow([])
    after, center = now(walker), places(now(planet))
    assert degrees_between(places(after) - center, places(before) + sideways - center) < 0.5
    assert np.linalg.norm(places(after) - center) == pytest.approx(4, abs=0.03)
    assert degrees_between(ups(after), places(after) - center) < 1
    configure(handle, **start)  # as Esc does
    drag.follow([])
    assert np.allclose(now(walker), before, atol=1e-5)


def test_a_walker_dragged_across_the_view_stays_under_the_mouse(walker, scene):
    scene.frame_set(30)
    before = places(now(walker))
    begin_drag(walker, location=(1.5, -1, 0)).follow([np.diag([0.1, 0.1, -0.01, 1])])
    assert np.allclose((places(now(walker)) - before)[:2], (1.5, -1), atol=0.02)


def test_blenders_own_move_takes_a_gripped_walker_from_where_it_is_seen(walker, scene):
    scene.frame_set(110)
    before, start = now(walker), placement_of(walker)
    walker.select_set(True)
    assert grips.wanted_grips(bpy.context.view_layer) == {walker}
    grips.set_grip(walker, True)
    assert np.allclose(now(walker), before, atol=1e-6)
    shift = -0.3 * unit(before[:3, 1])
    (drag,) = begin_drags(motions_of(scene).look_at(scene), {walker: start})
    bpy.ops.transform.translate(value=shift)
    drag.follow([])
    assert np.allclose(places(now(walker) - before), shift, atol=0.03)
    api.bake()
    assert not walker.constraints


def test_a_walker_that_is_selected_with_its_planet_is_moved_as_any_object_is(walker, planet):
    walker.select_set(True), planet.select_set(True)
    assert not grips.wanted_grips(bpy.context.view_layer)
    reading = motions_of(bpy.context.scene).look_at(bpy.context.scene)
    assert not begin_drags(reading, {obj: placement_of(obj) for obj in (walker, planet)})


def test_dragging_its_skin_drags_the_walker_but_a_hat_moves_alone(walker, scene):
    scene.frame_set(110)
    before, skin, hat = now(walker), walker.children[0], add_box("Hat", (0, 0, 2), (1, 1, 1))
    begin_drag(skin, location=(0.3, 0, 0)).follow([])
    assert np.allclose(places(now(walker) - before), 0.3 * before[:3, 0], atol=0.03)
    assert np.allclose(now(skin), now(walker))
    hat.parent = walker
    assert not begin_drags(motions_of(scene).look_at(scene), {hat: placement_of(hat)})


def test_a_script_may_remove_a_selected_object(walker):
    walker.select_set(True), (gone := add_object()).select_set(True)
    layer = bpy.context.view_layer
    bpy.data.objects.remove(gone)
    assert grips.wanted_grips(layer) == {walker}


def test_a_rotated_walker_turns_on_the_spot(walker, scene):
    scene.frame_set(110)
    before = now(walker)
    turn = Matrix.Rotation(0.7, 3, ups(before).tolist()).to_euler()
    begin_drag(walker, rotation_euler=turn).follow([])
    assert np.linalg.norm(places(now(walker)) - places(before)) < 0.03
    assert degrees_between(forwards(now(walker)), forwards(before)) == pytest.approx(40.1, abs=1)


@pytest.mark.parametrize(
    ("owner", "path", "value"),
    [
        ("Mannequin", "walk.speed", 0.5),
        ("Mannequin", "walk.route", "STEER"),
        ("Moon", "orbit.duration", 9),
        ("Moon", "orbit.enabled", False),
        ("Ship", "align.speed", 0.1),
        ("Ship", "up_axis", "X"),
        ("scene", "start_frame", 20),
        ("scene", "combine", "SUM"),
        ("scene", "live", False),
        ("Other", "gravity.surface_gravity", 900),
    ],
)
def test_a_changed_setting_shows_without_a_change_of_frame(walker, scene, owner, path, value):
    walker.nebula.walk.turn_rate = 1
    add_source("Other", (0, 30, 0), radius=4)
    actors = [walker, add_orbiter(), add_aligned(location=(9, 0, 0), start_aligned=False)]
    scene.frame_set(40)
    before = np.array([now(actor) for actor in actors])
    group, _, name = f"nebula.{path}".rpartition(".")
    setattr((scene if owner == "scene" else scene.objects[owner]).path_resolve(group), name, value)
    after = np.array([now(actor) for actor in actors])
    assert np.abs(after - before).max() > 0.01
    assert np.allclose(after, [worlds(actor, [1, 40])[1] for actor in actors], atol=1e-5)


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
