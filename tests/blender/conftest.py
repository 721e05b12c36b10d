import bpy
import pytest

import nebula_addon


@pytest.fixture(autouse=True)
def scene():
    """An empty scene of two seconds, with Nebula enabled."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    nebula_addon.register()
    bpy.context.scene.frame_end = 48
    return bpy.context.scene
