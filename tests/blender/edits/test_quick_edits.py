"""After an edit to one object only what reads it is looked at again, and that is enough."""

import bpy
import numpy as np
import pytest

from nebula_addon.engine.cache import cache_of
from nebula_addon.engine.solve import covers
from nebula_addon.scene.changes.fingerprints import Fingerprints
from nebula_addon.workflows.preview import ahead, backlog
from support.inputs import solve_afresh
from support.scenes import add_box, add_object, add_orbiter, assert_same, duplicate, evaluated
from support.worlds import add_world, set_walking

pytestmark = pytest.mark.every_version


@pytest.fixture
def pair(scene):
    first = set_walking(add_world(), (0, 0, 10))
    second = duplicate(first, linked=True)
    second.location.x += 2
    scene.frame_set(20)
    bpy.context.view_layer.update()
    return first, second


def shown(*objects):
    bpy.context.view_layer.update()
    posed = list(map(evaluated, objects))
    bones = [o.matrix_world @ b.matrix for o in posed for b in (o.pose.bones if o.pose else ())]
    return np.array([*(o.matrix_world for o in posed), *bones])


def assert_shows_at_once(edit, *objects):
    before = shown(*objects)
    edit()
    now = shown(*objects)
    assert np.abs(now - before).max() > 1e-3
    solve_afresh()
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)
    assert_same(now, shown(*objects))


@pytest.mark.parametrize(("path", "value"), [("location", (1, 1, 10)), ("nebula.walk.speed", 0.6)])
def test_the_others_are_not_read_again(pair, monkeypatch, path, value):
    read, motion = [], Fingerprints.motion
    monkeypatch.setattr(Fingerprints, "motion", lambda s, o: read.append(o) or motion(s, o))
    owner, _, name = path.rpartition(".")

    def edit():
        read.clear()
        setattr(pair[0].path_resolve(owner) if owner else pair[0], name, value)
        bpy.context.view_layer.update()
        assert pair[0] in read
        assert pair[1] not in read

    assert_shows_at_once(edit, *pair)


def test_an_edit_to_the_armature_that_they_share_shows_on_all(pair):
    def edit():
        pair[0].nebula.walk.speed = 0.6
        pair[0].data.bones["shin.L"].use_inherit_rotation = False

    assert_shows_at_once(edit, pair[1])


def test_an_object_that_only_a_driver_on_the_ground_reads_is_followed(pair):
    planet, lift = pair[0].nebula.walk.planet, add_object("Lift", (0, 0, 0.1))
    planet.shape_key_add()
    swell = planet.shape_key_add()
    for point in swell.data:
        point.co *= 1.1
    variable = (driver := swell.driver_add("value").driver).variables.new()
    driver.type, variable.targets[0].id, variable.targets[0].data_path = "SUM", lift, "location.z"
    assert_shows_at_once(lambda: setattr(lift.location, "z", 0.8), *pair)


def test_an_object_that_is_renamed_as_it_is_moved_is_followed(scene):
    hub, lamp = add_object("Hub"), add_object("Lamp")
    moon = add_orbiter(center=hub)
    scene.frame_set(12)

    def edit():
        hub.name = "Hub 2"
        hub.location.x = lamp.location.x = 1

    assert_shows_at_once(edit, moon)


@pytest.mark.parametrize("is_on_ground", [False, True])
def test_a_custom_property_that_a_script_sets_shows_at_the_next_edit(pair, scene, is_on_ground):
    scene["amount"], lamp, planet = 0.2, add_object("Lamp"), pair[0].nebula.walk.planet
    if is_on_ground:
        planet.shape_key_add()
        for point in (swell := planet.shape_key_add()).data:
            point.co *= 1.1
    curve = swell.driver_add("value") if is_on_ground else pair[0].driver_add("nebula.walk.speed")
    curve.driver.type, target = "SUM", curve.driver.variables.new().targets[0]
    target.id_type = "SCENE"
    target.id, target.data_path = scene, '["amount"]'

    def edit():
        lamp.location.x = 1
        bpy.context.view_layer.update()
        scene["amount"] = lamp.location.x = 0.9

    assert_shows_at_once(edit, *pair)


def test_a_new_role_is_noticed_by_the_others(scene):
    add_world()
    moon, rock = add_orbiter(location=(14, 0, 0)), add_box("Rock", (14, 3, 0), (1, 1, 1))
    moon.nebula.align.enabled, rock.nebula.gravity.surface_gravity = True, 5000
    scene.frame_set(2)
    assert_shows_at_once(lambda: setattr(rock.nebula.gravity, "enabled", True), moon)


def test_the_rest_of_the_range_is_solved_one_actor_at_a_time(pair, scene):
    scene.frame_end = 120
    pair[0].nebula.walk.planet.location.z += 0.1
    bpy.context.view_layer.update()
    counts = []
    for _ in range(3):
        counts.append(sum(covers(cache_of(scene).latest(each), 20, 120) for each in pair))
        is_done = ahead.solve_ahead(scene, 0)
    assert (counts, is_done) == ([0, 1, 2], True)


@pytest.mark.parametrize("is_preview", [False, True])
def test_a_long_shot_is_solved_before_it_plays_and_never_midway(scene, is_preview):
    add_world()
    moon, scene.frame_end = add_orbiter(location=(14, 0, 0)), 48 if is_preview else 3000
    scene.use_preview_range, scene.frame_preview_end = is_preview, 3000
    scene.frame_set(1)
    for handler in bpy.app.handlers.animation_playback_pre:
        handler(scene, None)
    assert covers(cache_of(scene).latest(moon), 1, 3000)


@pytest.fixture
def dragging(monkeypatch):
    """Without a window there is no mouse, and no timer runs."""
    monkeypatch.setattr(backlog, "is_dragging", lambda: True)
    yield
    backlog.end()


@pytest.fixture
def dozen(pair):
    walkers = [*pair, *(duplicate(pair[0], linked=True) for _ in range(10))]
    for place, walker in enumerate(walkers):
        walker.location.y = place / 2
    bpy.ops.object.select_all(action="DESELECT")
    bpy.context.view_layer.update()
    return walkers


def nudge(obj):
    obj.location.x += 0.2
    bpy.context.view_layer.update()


def test_a_drag_of_the_planet_leaves_a_crowd_until_the_mouse_rests(dozen, dragging):
    planet, before = dozen[0].nebula.walk.planet, shown(*dozen)
    nudge(planet)
    assert backlog.catch_up() > backlog.catch_up() == 0
    nudge(planet)
    assert (shown(*dozen) == before).all()

    def rest():
        assert backlog.catch_up() > 0
        assert [backlog.catch_up() for _ in range(3)] == [0, 0, None]
        assert not backlog.is_waiting()

    assert_shows_at_once(rest, *dozen)


def test_a_frame_that_is_set_during_such_a_drag_is_right(dozen, dragging, scene):
    nudge(dozen[0].nebula.walk.planet)
    assert backlog.is_waiting()
    assert_shows_at_once(lambda: scene.frame_set(21), *dozen)


def test_a_few_walkers_follow_a_drag_of_their_planet(pair, dragging):
    assert_shows_at_once(lambda: nudge(pair[0].nebula.walk.planet), *pair)


def test_walkers_that_are_dragged_follow_however_many_they_are(dozen, dragging):
    def drag():
        for walker in dozen:
            walker.select_set(True)
            walker.location.x += 0.3

    assert_shows_at_once(drag, *dozen)
