"""A live actor answers a drag or a changed setting at once."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from nebula_addon import api
from nebula_addon.engine.cache import cache_of
from nebula_addon.workflows.tools import transform_constraint
from nebula_addon.workflows.tools.carrying import placement_of
from nebula_addon.workflows.tools.dragging import begin_drags
from support.handling import draw, now, spin, wave
from support.scenes import (
    add_aligned,
    add_box,
    add_object,
    add_orbiter,
    add_source,
    configure,
    degrees_between,
    forwards,
    key,
    places,
    unit,
    ups,
    worlds,
)


def begin_drag(handle, **change):
    """As Blender's transform does it: the channels change first, and then Nebula hears of it."""
    scene, before = bpy.context.scene, placement_of(handle)
    bpy.context.view_layer.update()
    (drag,) = begin_drags(cache_of(scene).look_at(scene), {handle: before})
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
    assert transform_constraint.wanted_grips(bpy.context.view_layer) == {walker}
    transform_constraint.set_grip(walker, True)
    assert np.allclose(now(walker), before, atol=1e-6)
    shift = -0.3 * unit(before[:3, 1])
    (drag,) = begin_drags(cache_of(scene).look_at(scene), {walker: start})
    bpy.ops.transform.translate(value=shift)
    drag.follow([])
    assert np.allclose(places(now(walker) - before), shift, atol=0.03)
    api.bake()
    assert not walker.constraints


def test_a_walker_that_is_selected_with_its_planet_is_moved_as_any_object_is(walker, planet):
    walker.select_set(True), planet.select_set(True)
    assert not transform_constraint.wanted_grips(bpy.context.view_layer)
    reader = cache_of(bpy.context.scene).look_at(bpy.context.scene)
    assert not begin_drags(reader, {obj: placement_of(obj) for obj in (walker, planet)})


def test_dragging_its_skin_drags_the_walker_but_a_hat_moves_alone(walker, scene):
    scene.frame_set(110)
    before, skin, hat = now(walker), walker.children[0], add_box("Hat", (0, 0, 2), (1, 1, 1))
    begin_drag(skin, location=(0.3, 0, 0)).follow([])
    assert np.allclose(places(now(walker) - before), 0.3 * before[:3, 0], atol=0.03)
    assert np.allclose(now(skin), now(walker))
    hat.parent = walker
    assert not begin_drags(cache_of(scene).look_at(scene), {hat: placement_of(hat)})


def test_a_script_may_remove_a_selected_object(walker):
    walker.select_set(True), (gone := add_object()).select_set(True)
    layer = bpy.context.view_layer
    layer.update()
    bpy.data.objects.remove(gone)
    assert transform_constraint.wanted_grips(layer) == {walker}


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
