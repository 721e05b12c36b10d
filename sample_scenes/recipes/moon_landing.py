"""A ship launches from a spinning planet, transfers to its moon, and lands on a chosen spot."""

import bpy
from bpy.types import Scene

from nebula_addon.assets.planet import add_planet
from nebula_addon.assets.ship import add_ship

from ._dressing import add_fixed_camera, tint


def build(scene: Scene) -> None:
    scene.frame_end = 450
    planet, moon = add_planet(scene), add_planet(scene, radius=5, seed=3, name="Moon")
    tint(moon, (0.5, 0.5, 0.53))
    moon.location.x = 55
    planet.nebula.gravity.enabled = moon.nebula.gravity.enabled = True
    moon.nebula.gravity.surface_gravity = 1.62
    spin, orbit = planet.nebula.orbit, moon.nebula.orbit
    spin.enabled, spin.rotation_count, spin.day_length = True, 0, 40
    orbit.enabled, orbit.kind, orbit.center, orbit.attitude = True, "KEPLER", planet, "LOCKED"

    site = bpy.data.objects.new("Site", None)
    scene.collection.objects.link(site)
    site.parent, site.location.z = moon, 5
    ship = add_ship(scene)
    ship.location, ship.nebula.flight.enabled = (8, 0, 6), True
    legs = ship.nebula.flight.legs
    for kind, start, end in (("LAUNCH", 12, 100), ("LAMBERT", 100, 310), ("LAND", 310, 430)):
        leg = legs.add()
        leg.kind, leg.frame_start, leg.frame_end = kind, start, end
    legs[1].body, legs[2].site = moon, site
    add_fixed_camera(scene, (8.5, -2.8, 7), (0, -1.1, 5.6)).parent = moon
