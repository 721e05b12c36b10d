"""The sky follows the camera, and comes and goes without harm."""

import bpy
import numpy as np
import pytest
from mathutils import Euler

import nebula_addon
from nebula_addon import api
from nebula_addon.workflows.baking.review import review
from nebula_addon.workflows.environment import sky_preview
from support.real_size import EARTH
from support.scenes import (
    add_aligned,
    add_object,
    add_orbiter,
    add_source,
    configure,
    degrees_between,
    evaluated,
    fly_circle,
    key,
    places,
    reopen,
    snapshot,
    worlds,
)
from support.sky import add_camera, add_sun, assert_follows, sky_input
from support.worlds import add_shaped, add_world, set_walking


def test_the_preview_follows_edits_and_a_saved_file_is_right_without_the_add_on(scene, tmp_path):
    scene.frame_end = 200
    add_source()
    camera = add_camera()
    bpy.ops.nebula.add_sky()
    camera.location = (12, 0, 0)
    world = evaluated(scene.world)
    assert world.node_tree.nodes["Nebula Sky"].inputs["Up"].default_value[0] == pytest.approx(1)
    fly_circle(camera)
    assert_follows(camera, [30, 3, 90, 7.5])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "sky.blend"))
    nebula_addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "sky.blend"), use_scripts=False)
    assert_follows(bpy.data.objects["Camera"])


def test_with_no_preview_check_finds_it_out_of_date_and_bake_renews_it(scene):
    add_source()
    camera = add_camera()
    bpy.ops.nebula.add_sky()
    scene.nebula.live = False
    assert not review(scene, 1, 48).outdated
    fly_circle(camera)
    assert "frame 2" in review(scene, 1, 48).outdated["Sky"]
    assert api.bake().warnings == ()
    assert not review(scene, 1, 48).outdated
    assert_follows(camera)


@pytest.mark.parametrize("mount", ["follow camera", "object", "bone"])
def test_it_follows_a_camera_on_a_walker_live_baked_and_after_the_bake_is_outdated(scene, mount):
    hero = set_walking(add_world(radius=4), (0, 0, 4))
    camera = add_camera((0, 1, 2))
    if mount == "follow camera":
        configure(camera.nebula.camera, target=hero, enabled=True)
    else:
        camera.parent = hero
    if mount == "bone":
        camera.parent_type, camera.parent_bone = "BONE", "head"
    bpy.ops.nebula.add_sky()
    hero.nebula.walk.speed = 1.6
    assert_follows(camera)
    previewed = sky_input("Up")
    api.bake()
    assert np.abs(sky_input("Up") - previewed).max() < 1e-4
    hero.nebula.walk.speed = 0.7
    assert_follows(camera)
    api.clear()
    assert_follows(camera)


def test_it_rides_an_orbiting_planet_under_a_star(scene):
    star, planet = add_object("Star"), add_orbiter("Planet", (500, 0, 0), duration=2)
    configure(planet.nebula.gravity, enabled=True, radius=10)
    add_camera((12, 0, 0)).parent = planet
    scene.nebula.sky.sun = star
    bpy.ops.nebula.add_sky()
    assert degrees_between(sky_input("Up"), (1, 0, 0)).max() < 0.01
    assert degrees_between(sky_input("Sun"), -places(worlds(scene.camera))).max() < 0.01
    assert sky_input("Sun Height")[0] < -0.5 < 0.9 < sky_input("Sun Height")[24]


def test_it_cuts_with_the_cameras_of_markers(scene):
    add_source()
    for frame, place in ((5, (0, 0, 12)), (20, (0, 0, -12))):
        scene.timeline_markers.new("Cut", frame=frame).camera = add_camera(place)
    bpy.ops.nebula.add_sky()
    assert sky_input("Up", [1, 19, 20, 48])[:, 2] == pytest.approx([1, 1, -1, -1])


@pytest.mark.parametrize("shape", ["PLANE", "BOX", "CYLINDER", "TORUS", "MESH"])
@pytest.mark.parametrize("invert", [False, True])
def test_up_is_the_local_up_of_any_shape_of_world(scene, shape, invert):
    add_shaped(shape, invert=invert).matrix_world = Euler((0.3, 0.5, 0)).to_matrix().to_4x4()
    camera = add_camera((4, 0.5, -1.5) if invert else (6, 1, 2))
    bpy.ops.nebula.add_sky()
    assert degrees_between(sky_input("Up", [1])[0], -api.local_frame(camera).gravity) < 0.01
    assert sky_input("Air", [1])[0] > 0.5


def everything():
    kinds = ("worlds", "node_groups", "lights")
    scene = bpy.context.scene
    names = [[(b.name, b.users) for b in getattr(bpy.data, kind)] for kind in kinds]
    return snapshot(), names, scene.world and scene.world.name


@pytest.mark.parametrize("has_world", [True, False])
def test_removal_brings_back_the_users_world_even_after_reopening(scene, tmp_path, has_world):
    add_source()
    add_camera()
    scene.world = bpy.data.worlds.new("Mine") if has_world else None
    before = everything()
    bpy.ops.nebula.add_sky()
    bpy.ops.nebula.add_sky()
    assert scene.world.name == "Nebula Sky"
    assert [light.type for light in bpy.data.lights] == ["SUN"]
    reopen(tmp_path / "sky.blend")
    bpy.ops.nebula.remove_sky()
    assert everything() == before


def test_a_world_chosen_since_stays_and_the_first_is_not_lost(scene):
    add_source()
    add_camera()
    scene.world = first = bpy.data.worlds.new("First")
    bpy.ops.nebula.add_sky()
    scene.world = bpy.data.worlds.new("Second")
    api.bake()
    bpy.ops.nebula.remove_sky()
    assert scene.world.name == "Second"
    assert first.use_fake_user


def test_a_copy_of_the_scene_has_a_sky_for_its_own_camera(scene):
    add_source()
    camera = add_camera()
    bpy.ops.nebula.add_sky()
    other = scene.copy()
    other.camera, scene.camera = add_camera((12, 0, 0), "Other"), camera
    api.bake(other)
    scene.nebula.live = False
    assert other.world != scene.world
    assert_follows(camera, [1, 48])


def test_what_stops_the_sky_is_named_and_changes_nothing(scene):
    add_source()
    add_aligned()
    add_camera()
    scene.nebula.sky.sun = bpy.data.objects.new("Stray", None)
    before = everything()
    with pytest.raises(RuntimeError, match=r'sky\.sun "Stray" is not in the scene'):
        bpy.ops.nebula.add_sky()
    assert everything() == before
    scene.nebula.sky.sun = None
    bpy.ops.nebula.add_sky()
    bpy.data.objects.remove(scene.camera)
    scene.frame_set(2)
    assert "no camera" in sky_preview.problem(scene).cause
    assert "no camera" in api.bake().warnings[-1]
    add_camera()
    scene.world.node_tree.nodes.remove(scene.world.node_tree.nodes["Nebula Sky"])
    assert "add it again" in api.bake().warnings[-1]


@pytest.mark.parametrize("mode", ["SITE", "FOLLOW"])
def test_on_a_turning_earth_of_real_size_the_sun_climbs_and_up_stays_put(scene, mode):
    globe, sun = add_source(radius=EARTH), add_sun(0, -5)
    key(globe, "rotation_euler", {1: (0, 0, 0), 48: (0, 0, 0.6)})
    configure(scene.nebula.origin, planet=globe, mode="SITE")
    camera = add_camera()
    key(camera, "location", {1: (0, 0, 2), 48: (30, 0, 2)})
    if mode == "FOLLOW":
        configure(scene.nebula.origin, target=camera, mode="FOLLOW")
    bpy.ops.nebula.add_sky()
    for _ in ("live", "baked"):
        assert degrees_between(sky_input("Up"), (0, 0, 1)).max() < 0.01
        assert degrees_between(sky_input("Sun"), worlds(sun)[:, :3, 2]).max() < 0.01
        assert np.degrees(np.arcsin(sky_input("Sun Height", [1, 48]))) == pytest.approx(
            [5, 5 + np.degrees(0.6)], abs=0.2
        )
        assert sky_input("Air").min() > 0.999
        api.bake()


def test_an_edit_between_two_played_frames_shows_on_the_second(scene):
    add_source()
    camera, other, sun = add_camera(), add_camera((0, 12, 0), "Other"), add_sun(90)
    scene.camera = camera
    fly_circle(add_aligned())
    bpy.ops.nebula.add_sky()
    sky_input("Up", range(1, 5))
    camera.location = (12, 0, 0)
    assert sky_input("Up", range(5, 8)) == pytest.approx(np.tile((1, 0, 0), (3, 1)))
    sun.rotation_euler = (np.pi, 0, 0)
    assert sky_input("Sun", range(8, 11))[:, 2] == pytest.approx(-1)
    scene.camera = other
    assert sky_input("Up", range(11, 14))[:, 1] == pytest.approx(1)
    scene.timeline_markers.new("Cut", frame=1).camera = camera
    assert sky_input("Up", range(14, 17))[:, 0] == pytest.approx(1)
