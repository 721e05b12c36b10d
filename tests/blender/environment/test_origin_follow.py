import bpy
import numpy as np
import pytest
from numpy.linalg import inv, norm

import nebula_addon
from nebula_addon import api
from nebula_addon.engine.cache import cache_of
from nebula_addon.workflows.baking.review import review
from nebula_addon.workflows.floating_origin.jitter import jitter_advice
from nebula_addon.workflows.setup.camera import add_camera
from support.real_size import EARTH, add_globe, direction, go_to
from support.scenes import (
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

HIGH = np.round((EARTH + 400_000) * direction(30, 40))
SUBFRAMES = np.arange(1, 12, 0.25)


def follow(target):
    configure(bpy.context.scene.nebula.origin, target=target, mode="FOLLOW")


def add_convoy():
    """Two ships in low orbit, ten metres apart, and a camera on the first."""
    planet = add_source(radius=EARTH)
    ship, wingman = (
        add_orbiter(name, np.add(HIGH, side), center=planet, duration=5500)
        for name, side in (("Ship", 0), ("Wingman", (7, -7, 1)))
    )
    ship.nebula.orbit.axis = wingman.nebula.orbit.axis = direction(-60, 40)
    return planet, ship, wingman, add_camera(bpy.context.scene, ship)


def add_road():
    car, post = add_box("Car", (0, 0, 0), (1, 1, 1)), add_box("Post", (30, 3, 0), (1, 1, 1))
    key(car, "location", {1: (0, 0, 0), 48: (94, 0, 0)})
    add_object("Roof", (0, 0, 1)).parent = car
    return car, post


def shake(path):
    return norm(np.diff(path, 2, axis=0), axis=1).max()


@pytest.mark.parametrize("site", [None, (12, 34)])
def test_ships_in_orbit_round_the_earth_stop_shaking(scene, shown, site):
    planet, ship, wingman, camera = add_convoy()
    assert shake(places(worlds(wingman)) - places(worlds(ship))) > 0.01
    if site:
        go_to(planet, *site)
    follow(ship)
    assert np.abs(places(shown(ship, SUBFRAMES))).max() < 1e-4
    assert shake(places(worlds(wingman, SUBFRAMES))) < 1e-4
    assert shake(places(worlds(camera, SUBFRAMES + 12))) < 1e-4, "once its lag has built up"
    assert norm(places(worlds(planet)), axis=1) == pytest.approx(EARTH + 400_000, abs=2)


def test_everything_keeps_its_place_beside_the_rest_between_frames(scene, shown):
    car, post = add_road()
    roof = car.children[0]
    before = [inv(worlds(post, SUBFRAMES)) @ worlds(obj, SUBFRAMES) for obj in (car, roof)]
    follow(car)
    assert np.abs(places(shown(car, SUBFRAMES))).max() < 1e-5
    for obj, seen in zip((car, roof), before, strict=True):
        assert_same(inv(worlds(post, SUBFRAMES)) @ worlds(obj, SUBFRAMES), seen)


def test_a_followed_bake_plays_without_the_add_on_and_clears_exactly(scene, tmp_path):
    car, post = add_road()
    scene.nebula.live = False
    before = snapshot()
    follow(car)
    assert bpy.ops.nebula.bake() == {"FINISHED"}
    assert not review(scene, 1, 48).outdated
    nebula_addon.unregister()
    reopen(tmp_path / "followed.blend")
    post = bpy.data.objects["Post"]
    assert places(worlds(post, [1, 16.5]))[:, 0] == pytest.approx([30, -1], abs=1e-4)
    assert not post.constraints
    nebula_addon.register()
    api.clear()
    bpy.context.scene.frame_set(1)
    assert snapshot() == before


def test_switching_follow_off_puts_everything_back(scene):
    car, _ = add_road()
    scene.frame_set(20)
    before = snapshot()
    bpy.context.view_layer.objects.active = car
    assert bpy.ops.nebula.follow_object() == {"FINISHED"}
    assert snapshot() != before
    scene.nebula.origin.mode = "OFF"
    assert snapshot() == before


def test_a_tracking_camera_follows_edits_and_is_not_read_again_without_one(scene):
    car, post = add_road()
    camera = add_object("Camera", (3, -9, 2))
    camera.constraints.new("TRACK_TO").target = car
    car.constraints.new("LIMIT_LOCATION")
    follow(car)
    key(car, "location", {48: (47, 0, 0)})
    camera.location.z = 4
    seen = worlds(camera, [11.5])[0]
    assert places(seen) == pytest.approx([-7.5, -9, 4], abs=1e-4)
    assert degrees_between(ups(seen), places(seen)) < 0.1

    evaluated_scenes = []
    bpy.app.handlers.frame_change_post.append(lambda each, _: evaluated_scenes.append(each.name))
    post.location.y = 5
    assert places(worlds(post, [11]))[0] == pytest.approx([20, 5, 0])
    bpy.app.handlers.frame_change_post.pop()
    assert evaluated_scenes == [scene.name]


def test_advice_on_a_followed_ship_does_not_solve_it_again(scene):
    ship, motions = add_convoy()[1], cache_of(scene)
    follow(ship)
    solved = motions.latest(ship)
    assert not jitter_advice(motions.look_at(scene), ship, solved)
    assert motions.latest(ship) is solved


def test_following_nothing_is_named(scene):
    add_road()
    follow(None)
    with pytest.raises(api.NebulaError, match=r"origin\.target"):
        api.bake()


def test_the_site_of_a_spinning_planet_stays_put_while_the_sky_turns(scene, shown):
    planet, moon = add_globe(), add_object("Moon", (60 * EARTH, 0, 0))
    key(planet, "rotation_euler", {1: (0, 0, 0), 49: (0, 0, np.pi / 2)})
    go_to(planet, 0, 0)
    flag = add_object("Flag", (1, 2, 0))
    assert places(shown(flag)) == pytest.approx(np.tile([1, 2, 0], (48, 1)), abs=1e-6)
    assert_same(worlds(planet), worlds(planet, [1]), distance=1)
    overhead, setting = places(worlds(moon, [1, 25])) / EARTH
    assert overhead == pytest.approx([0, 0, 59], abs=0.1)
    assert setting == pytest.approx([-60 / 2**0.5, 0, 60 / 2**0.5 - 1], abs=0.1)


@pytest.mark.slow
def test_motion_blur_is_the_same_with_the_origin_following(scene, tmp_path):
    car, _ = add_road()
    camera = scene.camera = add_object("Camera", (30, 2, 12), bpy.data.cameras.new("Camera"))
    camera.constraints.new("LIMIT_ROTATION")
    scene.world = bpy.data.worlds.new("World")
    configure(
        scene.render, engine="CYCLES", resolution_x=96, resolution_y=64, film_transparent=True
    )
    configure(scene.render, use_motion_blur=True, motion_blur_shutter=1)
    configure(scene.cycles, samples=32, use_denoising=False, use_adaptive_sampling=False)
    scene.frame_set(16)

    def outlines(name):
        scene.render.filepath = str(tmp_path / f"{name}.png")
        bpy.ops.render.render(write_still=True)
        return np.array(bpy.data.images.load(scene.render.filepath).pixels)[3::4]

    still = outlines("still")
    assert ((still > 0.1) & (still < 0.9)).sum() > 100, "the car is blurred"
    follow(car)
    assert np.abs(outlines("live") - still).max() < 0.1
    api.bake()
    assert np.abs(outlines("baked") - still).max() < 0.1
    assert camera.nebula.baked.record
