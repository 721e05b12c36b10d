"""The sky, as Cycles renders it."""

import bpy
import numpy as np
import pytest

import nebula_addon
from support.real_size import EARTH
from support.scenes import (
    add_object,
    add_source,
    configure,
    key,
)
from support.sky import add_camera, add_sun, sky_input
from support.worlds import add_world

SITES = {"pole": (0, 0, 0), "equator": (np.pi / 2, 0.4, 0), "underside": (np.pi, 0, 1.0)}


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


def test_colours_show_at_once(scene, render):
    add_source()
    add_camera()
    bpy.ops.nebula.add_sky()
    configure(scene.nebula.sky, zenith_color=(0.5, 0, 0), horizon_color=(0.5, 0, 0))
    red, _, blue = np.median(render(), (0, 1))
    assert red > 0.4 > 0.05 > blue
    scene.nebula.sky.strength = 0
    assert np.median(render()) < 1e-6
