import bpy
import pytest

import nebula_addon
from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.read.character import analyses
from support.scenes import add_aligned, add_ball, add_source, fly_circle, worlds
from support.worlds import as_source


@pytest.fixture(autouse=True)
def scene():
    """An empty scene of two seconds, with Nebula enabled."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    nebula_addon.register()
    bpy.context.scene.frame_end = 48
    return bpy.context.scene


@pytest.fixture
def planet():
    """Of radius 4 by its scale, with its top at the origin."""
    planet = add_ball(location=(0, 0, -4), radius=2, subdivisions=4)
    planet.scale = (2, 2, 2)
    return as_source(planet)


@pytest.fixture
def walker(scene, planet):
    scene.frame_end = 144
    return api.walk_on_planet(add_mannequin(scene), planet)


@pytest.fixture
def ship():
    """It flies round a source, over both poles."""
    add_source()
    ship = add_aligned(speed=100)
    fly_circle(ship, tilt=0.2)
    return ship


@pytest.fixture(params=["live", "baked"])
def shown(request):
    """Gives an object's world matrices through the range, once previewed and once baked."""

    def play(obj, frames=None):
        if request.param == "baked":
            api.bake()
            bpy.context.scene.nebula.live = False
        return worlds(obj, frames)

    return play


@pytest.fixture(autouse=True)
def _handlers_do_not_fail(capfd):
    """Blender only prints what a handler raises."""
    yield
    printed = capfd.readouterr()
    assert "nebula_addon" not in printed.err, printed.err


@pytest.fixture(autouse=True)
def _context_belongs_to_no_scene():
    """On 4.2, reading `context.layer_collection` ties the two, and a later test would crash."""
    yield
    assert bpy.context.id_data is None


@pytest.fixture(autouse=True)
def _patched_code_shares_no_analysis(request):
    """Analyses outlive their file, which spares most tests that of the mannequin."""
    forget = analyses.forget_all if "monkeypatch" in request.fixturenames else lambda: None
    forget()
    yield
    forget()
