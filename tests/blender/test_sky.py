"""The sky, as Cycles renders it."""

import bpy
import numpy as np
import pytest
from mathutils import Euler

import nebula_addon
from nebula_addon import api
from nebula_addon.workflows.checking.review import review
from nebula_addon.workflows.environment import sky_preview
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
    play,
    reopen,
    snapshot,
    worlds,
)
from support.worlds import add_shaped, add_world, set_walking

SITES = {"pole": (0, 0, 0), "equator": (np.pi / 2, 0.4, 0), "underside": (np.pi, 0, 1.0)}
EARTH = 6.371e6


def add_camera(location=(0, 0, 12), name="Camera"):
    camera = add_object(name, location, bpy.data.cameras.new(name))
    camera.rotation_euler.x, camera.data.lens = np.pi / 2, 14
    bpy.context.scene.camera = camera
    return camera


def add_sun(elevation=40, azimuth=120):
    """Degrees, for a camera at the pole. At an azimuth of 0 it is straight ahead."""
    sun = add_object("Sun", data=bpy.data.lights.new("Sun", "SUN"))
    sun.rotation_euler = np.radians([elevation - 90, 0, azimuth])
    return sun


@pytest.fixture
def render(tmp_path):
    """Linear colours, with the bottom row first."""

    def picture(frame=None):
        scene = bpy.context.scene
        configure(scene.render, engine="CYCLES", resolution_x=32, resolution_y=48)
        configure(scene.cycles, samples=1, use_denoising=False, filter_width=0.01)
        scene.render.image_settings.file_format = "OPEN_EXR"
        scene.render.filepath = str(tmp_path / "sky.exr")
        scene.frame_set(frame or scene.frame_current)
        bpy.ops.render.render(write_still=True)
        return load(scene.render.filepath)

    return picture


def load(path):
    image = bpy.data.images.load(str(path))
    pixels = np.array(image.pixels[:]).reshape(48, 32, 4)[..., :3]
    bpy.data.images.remove(image)
    return pixels


def sky_input(name, frames=None):
    def read():
        world = evaluated(bpy.context.scene.world)
        return world.node_tree.nodes["Nebula Sky"].inputs[name].default_value

    return play(read, frames)


def assert_follows(camera, frames=None):
    assert degrees_between(sky_input("Up", frames), places(worlds(camera, frames))).max() < 0.01


@pytest.mark.parametrize("elevation", [40, 2])
@pytest.mark.parametrize("radius", [10, 2000, EARTH])
def test_skies_match_at_pole_equator_and_underside_with_no_dark_band(
    scene, render, radius, elevation
):
    # With no ground to hide it, a dark band would show wherever it lay.
    add_source(radius=radius)
    rig = add_object("Rig")
    add_camera((0, 0, radius + 2)).parent = add_sun(elevation).parent = rig
    key(rig, "rotation_euler", dict(enumerate(SITES.values(), 1)))
    scene.nebula.sky.stars = 0
    bpy.ops.nebula.add_sky()
    nebula_addon.unregister()
    pole, *others = (render(frame) for frame in (1, 2, 3))
    for other in others:
        assert np.abs(other - pole).max() < 0.01
    brightness = pole.sum(axis=-1)
    assert brightness[:26].min() > 0.5
    # From overhead down to the horizon and under it, it only grows brighter.
    assert (np.diff(brightness[:, 20]) < 0.01).all()
    assert brightness[0, 20] > 1.4 * brightness[-1, 20]


def test_the_glow_lies_on_a_small_planets_real_horizon(scene, render):
    add_world().data.materials.append(bpy.data.materials.new("Ground"))
    add_camera((0, 0, 12))
    add_sun()
    bpy.ops.nebula.add_sky()
    sky = render()[:, 16]
    scene.render.film_transparent = True
    is_sky = render()[:, 16].sum(axis=1) == 0
    edge = np.argmax(is_sky)
    assert 5 < edge < 15  # the level is at 24
    assert np.abs(sky[edge] - scene.nebula.sky.horizon_color).max() < 0.15
    assert sky[24, 0] < 0.5 * sky[edge, 0]


def test_a_fixed_sun_sets_as_the_camera_goes_round_the_planet(scene, render):
    add_source()
    add_camera().parent = rig = add_object("Rig")
    add_sun(90)
    key(rig, "rotation_euler", {1: (0, 0, 0), 2: (np.radians(120), 0, 0), 3: (np.pi, 0, 0)})
    bpy.ops.nebula.add_sky()
    noon, sunset, night = (np.median(render(frame)[8:16, 10:22], (0, 1)) for frame in (1, 2, 3))
    assert noon[2] > noon[0] > 0.2
    assert sunset[0] > 2 * sunset[2]
    assert night.max() < 0.1


@pytest.mark.parametrize(("radius", "height"), [(10, 30), (EARTH, 100e3)])
def test_it_fades_to_space_with_altitude(scene, render, radius, height):
    add_source(radius=radius)
    add_sun(80)
    climb = {frame: (0, 0, radius + share * height) for frame, share in enumerate((0, 0.3, 1.1), 1)}
    key(add_camera(), "location", climb)
    bpy.ops.nebula.add_sky()
    ground, high, space = (render(frame)[32:, :, 2] for frame in climb)
    assert np.median(ground) > 1.5 * np.median(high) > 0.3
    assert np.median(space) < 1e-4
    assert space.max() > 0.02  # stars


def test_each_frame_of_a_rendered_animation_has_the_edited_sky(scene, render, tmp_path):
    add_source()
    add_camera().parent = rig = add_object("Rig")
    add_sun().parent = rig
    scene.frame_end, scene.frame_step = 120, 59
    bpy.ops.nebula.add_sky()
    first = render()
    key(rig, "rotation_euler", {1: (0, 0, 0), 120: (3, 0, 0)})
    scene.render.filepath = str(tmp_path / "###")
    bpy.ops.render.render(animation=True)
    for frame in ("060", "119"):
        assert np.abs(load(tmp_path / f"{frame}.exr") - first).max() < 0.01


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


@pytest.mark.parametrize("rule", [{}, {"priority": 1, "range": 20}])
def test_nothing_pops_on_the_way_to_another_planet(scene, render, rule):
    add_source()
    configure(add_source("Other", (0, 0, 44)).nebula.gravity, **rule)
    add_sun(10)
    scene.frame_end, scene.nebula.sky.stars = 200, 0
    key(add_camera(), "location", {1: (0, 0, 12), 200: (0, 0, 32)})
    bpy.ops.nebula.add_sky()
    up = sky_input("Up")[:, 2]
    assert (up[0], up[-1]) == pytest.approx((1, -1))
    flip = int(np.argmax(up < 0))
    assert np.abs(render(flip) - render(flip + 1)).max() < 0.03


@pytest.mark.parametrize("shape", ["PLANE", "BOX", "CYLINDER", "TORUS", "MESH"])
@pytest.mark.parametrize("invert", [False, True])
def test_up_is_the_local_up_of_any_shape_of_world(scene, shape, invert):
    add_shaped(shape, invert=invert).matrix_world = Euler((0.3, 0.5, 0)).to_matrix().to_4x4()
    camera = add_camera((4, 0.5, -1.5) if invert else (6, 1, 2))
    bpy.ops.nebula.add_sky()
    assert degrees_between(sky_input("Up", [1])[0], -api.local_frame(camera).gravity) < 0.01
    assert sky_input("Air", [1])[0] > 0.5


def test_colours_show_at_once(scene, render):
    add_source()
    add_camera()
    bpy.ops.nebula.add_sky()
    configure(scene.nebula.sky, zenith_color=(0.5, 0, 0), horizon_color=(0.5, 0, 0))
    red, _, blue = np.median(render(), (0, 1))
    assert red > 0.4 > 0.05 > blue
    scene.nebula.sky.strength = 0
    assert np.median(render()) < 1e-6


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
    assert "no camera" in sky_preview.problem(scene)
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
