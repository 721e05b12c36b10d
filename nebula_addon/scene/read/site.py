"""Read the site that the floating origin is asked to stand on."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import setting_error
from ...core.math.arrays import Matrices
from ...core.math.transforms import affine
from ...core.world.floating_origin.origin import parse_degrees, site_axes
from ...core.world.floating_origin.patch import ground_distance
from ..evaluate import meshes
from ..patches import is_anchor, is_patch
from ..properties import scene_settings, settings
from .globe import read_globe


class Site(NamedTuple):
    planet: Object
    latitude: float
    longitude: float


def read_site(scene: Scene) -> Site | None:
    """Read the site that is asked for, or None where the scene is to stay as it was made."""
    origin = scene_settings(scene).origin
    planet = origin.planet
    if origin.mode == "OFF" or (origin.mode == "FOLLOW" and planet is None):
        return None
    if planet is None or planet not in scene.objects.values():
        cause = "is empty or was deleted"
        raise setting_error(scene.name, "origin.planet", cause, "choose a planet")
    if is_patch(planet) or is_anchor(planet):
        cause = f'"{planet.name}" is not a whole planet'
        raise setting_error(scene.name, "origin.planet", cause, "choose the globe")
    if planet.type not in meshes.HAS_SURFACE and not settings(planet).gravity.radius:
        cause = "is 0, and it has no faces"
        raise setting_error(planet.name, "gravity.radius", cause, "give it one")
    latitude = parse_degrees(origin.latitude, "NS")
    if latitude is None or abs(latitude) > np.pi / 2:
        cause = f'"{origin.latitude}" is not from -90 to 90 degrees'
        raise setting_error(scene.name, "origin.latitude", cause, "write it like 33.9 S")
    if (longitude := parse_degrees(origin.longitude, "EW")) is None:
        cause = f'"{origin.longitude}" is not a number of degrees'
        raise setting_error(scene.name, "origin.longitude", cause, "write it like 70.7 W")
    return Site(planet, latitude, longitude)


def site_in_planet(scene: Scene, site: Site) -> Matrices:
    """The site on the globe's surface, curved as a patch would curve it."""
    axes, planet = site_axes(site.latitude, site.longitude), site.planet
    distance: float | None = settings(planet).gravity.radius
    if planet.type in meshes.HAS_SURFACE:
        distance = ground_distance(read_globe(scene, planet)[0], axes[:, 2]) or distance
    if not distance:
        cause = f'has no ground of "{planet.name}" at it'
        raise setting_error(scene.name, "origin.latitude", cause, "choose another site")
    return affine(axes, axes[:, 2] * distance)
