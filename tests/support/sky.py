"""A camera and a sun for the sky, and reading back its keys."""

import bpy
import numpy as np

from .scenes import (
    add_object,
    degrees_between,
    evaluated,
    places,
    play,
    worlds,
)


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


def sky_input(name, frames=None):
    def read():
        world = evaluated(bpy.context.scene.world)
        return world.node_tree.nodes["Nebula Sky"].inputs[name].default_value

    return play(read, frames)


def assert_follows(camera, frames=None):
    assert degrees_between(sky_input("Up", frames), places(worlds(camera, frames))).max() < 0.01
