import bpy
import pytest

import nebula_addon
from nebula_addon import api
from support.scenes import worlds


@pytest.fixture(autouse=True)
def scene():
    """An empty scene of two seconds, with Nebula enabled."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    nebula_addon.register()
    bpy.context.scene.frame_end = 48
    return bpy.context.scene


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
