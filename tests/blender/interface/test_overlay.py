"""The overlay's lines, against what Blender evaluates. Painting them is left to the window test."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.ui.overlay import pens
from nebula_addon.ui.overlay.picture import ARROW_PIXELS, MOST_PATHS, SceneOverlay
from nebula_addon.ui.overlay.sketch import View
from support.scenes import (
    add_aligned,
    add_ball,
    add_box,
    add_object,
    add_orbiter,
    add_source,
    bone_worlds,
    configure,
    degrees_between,
    forwards,
    key,
    places,
    snapshot,
    ups,
    worlds,
)

SWITCHES = {
    "show_axes": pens.UP,
    "show_target_up": pens.TARGET_UP,
    "show_velocity": pens.GROUND_VELOCITY,
    "show_source": pens.SOURCE,
    "show_field": pens.FIELD,
    "show_ranges": pens.RANGE,
    "show_path": pens.PATH,
    "show_footprints": pens.FOOTPRINT,
}


def from_above(width=10.0):
    """An orthographic view, 1,000 pixels across."""
    return View(np.eye(4), np.diag([2 / width, 2 / width, -1e-3, 1]), 1000)


def surveyed(picture=None):
    picture, context = picture or SceneOverlay(), bpy.context
    picture.survey.begin(context.scene, context.view_layer)
    while picture.survey.waiting:
        picture.survey.advance(context.scene, 8)
    return picture


def sketch_at(frame, view=None, **switches):
    scene = bpy.context.scene
    configure(scene.nebula.overlay, **{"actors": "ALL", **switches})
    scene.frame_set(frame)
    return surveyed().sketch(scene, view or from_above())


def arrow(sketch, pen):
    """The tail of the first one, and its vector."""
    tail, tip = sketch.segments()[pen][0]
    return tail, tip - tail


@pytest.fixture(params=["live", "baked"])
def settle(request):
    def bake_or_not():
        if request.param == "baked":
            api.bake()
            bpy.context.scene.nebula.live = False

    return bake_or_not


@pytest.fixture
def walker(scene):
    planet = add_ball(location=(0, 0, -10), subdivisions=4)
    key(planet, "rotation_euler", {1: (0, 0, 0), 49: (0.4, 1.0, 0.6)})
    return api.walk_on_planet(add_mannequin(scene), planet)


def test_axes_stand_on_the_object_as_it_is_shown(settle):
    add_source()
    ship = add_aligned(speed=1)
    key(ship, "location", {1: (0, 0, 12), 20: (12, 3, 0)})
    settle()
    sketch, world = sketch_at(15), worlds(ship, [15])[0]
    tail, up = arrow(sketch, pens.UP)
    assert np.allclose(tail, places(world), atol=1e-4)
    assert degrees_between(up, ups(world)) < 0.01
    assert degrees_between(arrow(sketch, pens.FORWARD)[1], forwards(world)) < 0.01
    assert degrees_between(arrow(sketch, pens.RIGHT)[1], -world[:3, 0]) < 0.01


def test_a_slow_ship_shows_how_far_it_lags_behind_gravity():
    add_source()
    ship = add_aligned(location=(12, 0, 0), speed=np.radians(30), start_aligned=False)
    sketch = sketch_at(25, show_target_up=True)
    assert degrees_between(arrow(sketch, pens.TARGET_UP)[1], (1, 0, 0)) < 0.01
    assert [label.text for label in sketch.labels] == ["60°"]
    configure(ship.nebula.align, override_active=True, override_mode="UP", override_up=(0, 2, 0))
    assert degrees_between(arrow(sketch_at(25), pens.TARGET_UP)[1], (0, 1, 0)) < 0.01
    ship.nebula.align.override_mode = "FREE"
    add_orbiter(location=(20, 0, 0))
    assert pens.TARGET_UP not in sketch_at(25).segments()


def test_velocity_is_split_into_ground_and_vertical_parts():
    add_source()
    key(add_aligned(), "location", {1: (-3, 0, 14), 49: (3, 0, 10)})
    sketch = sketch_at(25, from_above(100), show_velocity=True)
    assert np.allclose(arrow(sketch, pens.GROUND_VELOCITY)[1], (3, 0, 0), atol=1e-3)
    assert np.allclose(arrow(sketch, pens.VERTICAL_VELOCITY)[1], (0, 0, -2), atol=1e-3)
    assert [label.text for label in sketch.labels] == ["Ground 3.00 m/s", "Vertical -2.00 m/s"]


def test_a_walkers_velocity_leaves_out_the_spin_of_its_planet(walker):
    walker.nebula.walk.speed = 1.2
    ground = arrow(sketch_at(30, from_above(100), show_velocity=True), pens.GROUND_VELOCITY)[1]
    assert np.linalg.norm(ground) == pytest.approx(1.2, abs=0.02)


def test_the_ruling_source_is_named_and_pointed_at():
    add_source("Big"), add_source("Small", (40, 0, 0), radius=4)
    ship = add_aligned()
    key(ship, "location", {1: (12, 0, 0), 48: (34, 0, 0)})
    for frame, name in ((1, "Big"), (48, "Small")):
        sketch = sketch_at(frame, show_source=True)
        pull = api.local_frame(ship, frame).gravity.length
        assert [label.text for label in sketch.labels] == [f"{name}  {pull:.2f} m/s²"]
        assert np.allclose(sketch.segments()[pens.SOURCE][-1, 1], bpy.data.objects[name].location)


def test_the_route_ahead_turns_with_the_planet(walker, settle):
    settle()
    planet = bpy.data.objects["Planet"]
    path = sketch_at(10, seconds=1).segments()[pens.PATH][:, 1]
    later = range(11, 35)
    on_planet = np.linalg.inv(worlds(planet, later)) @ worlds(walker, later)
    assert np.abs(path - places(worlds(planet, [10]) @ on_planet)).max() < 1e-3


def test_the_orbit_ahead_is_a_circle_round_a_moving_center(settle):
    center = add_object("Center")
    key(center, "location", {1: (0, 0, 0), 48: (30, 0, 0)})
    add_orbiter(center=center, duration=1, repeat_count=-1)
    settle()
    path = sketch_at(12).segments()[pens.PATH][:, 1]
    assert len(path) == 36
    assert np.allclose(np.linalg.norm(path - center.location, axis=1), 2, atol=1e-4)


def test_it_stays_on_a_walker_that_the_origin_follows(walker, scene):
    configure(scene.nebula.origin, mode="FOLLOW", target=walker)
    sketch, world = sketch_at(40, show_source=True), worlds(walker, [40])[0]
    assert np.abs(places(world)).max() < 1e-3
    assert np.abs(arrow(sketch, pens.UP)[0]).max() < 1e-3
    assert np.abs(sketch.segments()[pens.PATH][0]).max() < 0.1
    center = places(worlds(bpy.data.objects["Planet"], [40])[0])
    assert np.allclose(sketch.segments()[pens.SOURCE][-1, 1], center, atol=1e-3)


def test_feet_come_down_in_their_footprints(walker, settle):
    settle()
    walker.select_set(True)
    ankles = [walker.pose.bones.find(name) for name in ("foot.L", "foot.R")]
    for frame in (8, 20, 33):
        prints = sketch_at(frame).segments()[pens.PLANTED_FOOT].reshape(-1, 32, 3)
        feet = places(bone_worlds(walker, [frame])[0, ankles])
        for outline in prints:
            assert np.linalg.norm(feet - outline.mean(axis=0), axis=1).min() < 0.2
            assert 0.2 < np.linalg.norm(np.ptp(outline, axis=0)) < 0.45


@pytest.mark.parametrize("part", ["Mannequin", "Mannequin Body"])
def test_the_control_frame_lies_level_at_the_cameras_target(walker, part):
    camera = add_object("Camera", data=bpy.data.cameras.new("Camera"))
    configure(camera.nebula.camera, enabled=True, target=bpy.data.objects[part], yaw=1.0)
    walker.select_set(True)
    sketch = sketch_at(30, actors="SELECTED")
    ring, own = sketch.segments()[pens.CONTROL][:32, 0], api.local_frame(camera, 30)
    assert np.allclose(ring.mean(axis=0), arrow(sketch, pens.UP)[0], atol=1e-4)
    assert np.abs((ring - ring.mean(axis=0)) @ np.array(own.up)).max() < 1e-4
    assert degrees_between(np.diff(sketch.segments()[pens.CONTROL][32], axis=0), own.forward) < 0.01


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize("shape", ["SPHERE", "PLANE", "BOX", "CYLINDER", "TORUS", "MESH"])
def test_field_arrows_point_the_way_that_things_fall(shape, invert):
    box = add_box("Planet", (1, 2, 3), (8, 8, 3))
    box.rotation_euler = (0.3, 0.2, 0.1)
    configure(box.nebula.gravity, enabled=True, shape=shape, invert=invert)
    lines = sketch_at(1, from_above(40), show_field=True).segments()[pens.FIELD]
    shafts, probe = lines[: len(lines) // 3], add_object("Probe")
    assert 12 <= len(shafts) <= 400
    for tail, tip in shafts[:: len(shafts) // 6]:
        probe.location = tail
        assert degrees_between(tip - tail, api.local_frame(probe).gravity) < 0.1


@pytest.mark.parametrize("shape", ["SPHERE", "BOX", "TORUS", "MESH"])
def test_the_range_is_drawn_where_the_pull_ends(shape):
    box = add_box("Planet", (0, 0, 0), (8, 8, 2))
    configure(box.nebula.gravity, enabled=True, shape=shape, range=7)
    points, probe = sketch_at(1).segments()[pens.RANGE][:, 0], add_object("Probe")
    for point in points[:: len(points) // 8]:
        for share, source in ((0.98, box), (1.02, None)):
            probe.location = share * point
            assert api.local_frame(probe).source == source


def test_each_part_has_its_own_switch(walker):
    bpy.data.objects["Planet"].nebula.gravity.range = 30
    off = dict.fromkeys(SWITCHES, False)
    for switch, pen in SWITCHES.items():
        drawn = sketch_at(10, **off | {switch: True}).segments()
        assert drawn.keys() & set(SWITCHES.values()) == {pen}
    assert not sketch_at(10, enabled=False, **dict.fromkeys(SWITCHES, True)).segments()


@pytest.mark.parametrize("width", [0.01, 10, 1e5])
def test_arrows_keep_their_size_on_the_screen(width):
    add_source(), add_aligned()
    up = arrow(sketch_at(1, from_above(width), size=2), pens.UP)[1]
    assert np.linalg.norm(up) / width * 1000 == pytest.approx(2 * ARROW_PIXELS)


def test_selecting_a_characters_body_shows_it_and_no_other(walker):
    add_aligned()
    assert pens.UP not in sketch_at(1, actors="SELECTED").segments()
    walker.children[0].select_set(True)
    assert surveyed().survey.shown == [walker.name]


def test_a_crowd_has_axes_for_all_and_paths_for_a_few():
    for number in range(3 * MOST_PATHS):
        add_orbiter(location=(2 + number, 0, 0))
    drawn = sketch_at(1, seconds=1).segments()
    assert len(drawn[pens.UP]) == 3 * 3 * MOST_PATHS
    assert len(drawn[pens.PATH]) == 24 * MOST_PATHS


def test_it_follows_an_edit_and_forgets_what_is_broken_or_gone(scene):
    moon, other = add_orbiter(), add_orbiter("Other")
    scene.nebula.overlay.actors = "ALL"
    picture = surveyed()
    moon.location.x = 5
    bpy.data.objects.remove(other)
    assert np.allclose(arrow(surveyed(picture).sketch(scene, from_above()), pens.UP)[0], (5, 0, 0))
    moon.nebula.orbit.axis = (0, 0, 0)
    assert not surveyed(picture).sketch(scene, from_above()).segments()


def test_it_leaves_the_file_as_it_was(walker, scene):
    before = snapshot()
    sketch_at(1, **dict.fromkeys(SWITCHES, True))
    assert snapshot() == before
