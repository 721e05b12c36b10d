"""Planets of real size, and where things are on them."""

import bpy
import numpy as np

from nebula_addon.workflows.floating_origin import origin

from .scenes import add_ball

EARTH, MOON = 6_371_000.0, 1_737_400.0


def add_globe(radius=EARTH, location=(0, 0, 0), subdivisions=3):
    globe = add_ball(radius, location, subdivisions, name="Globe")
    globe.nebula.gravity.enabled, globe.nebula.gravity.radius = True, radius
    return globe


def add_moon(**settings):
    """Returns the globe and its patch."""
    assert bpy.ops.nebula.add_real_planet(**settings) == {"FINISHED"}
    return bpy.context.scene.nebula.origin.planet, bpy.context.object


def go_to(planet, latitude, longitude):
    site = {"latitude": str(latitude), "longitude": str(longitude)}
    origin.change(bpy.context.scene, mode="SITE", planet=planet, **site)


def direction(latitude, longitude):
    north, east = np.radians([latitude, longitude])
    return np.array([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
