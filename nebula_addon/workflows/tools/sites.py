"""Put the site where a ship lands or launches on a spot of the ground."""

import numpy as np
from bpy.types import Object, Scene

from ...core.math.local_frame import FORWARD, frame_from
from ...core.math.transforms import affine, decompose, rigid
from ...engine import events
from ...engine.cache import cache_of
from ...scene import checks
from ...scene.properties import is_source, settings
from ...scene.reader import SceneReader
from .carrying import put
from .picked_ground import channels_for, mount_at
from .routes import add_beside, fix_to_planet
from .spots import Spot


def place_site(scene: Scene, ship: Object, index: int, spot: Spot) -> Object:
    """Move the site of this leg there, or give the leg one. Returns the site."""
    checks.check_editable(ship)
    with events.paused():
        reader, leg = cache_of(scene).look_at(scene), settings(ship).flight.legs[index]
        site, planet = leg.site, spot.footing.planet
        if site is None or not _is_free(reader, site):
            site = add_beside(scene, ship, f"{ship.name} Site", None)
            site.empty_display_type = "SINGLE_ARROW"
            site.empty_display_size = max(ship.dimensions[:]) or 1.0
        scale = decompose(np.array(site.matrix_world)).scale
        fix_to_planet(site, planet)
        site.scale = scale
        frame = frame_from(spot.footing.ground.up_at(spot.place_planet), FORWARD)
        upright = rigid(frame, spot.place_planet) @ affine(np.diag(scale), np.zeros(3))
        mount = mount_at(reader, site, reader.start_frame)
        put(site, channels_for(mount, spot.footing.start_world @ upright))
        leg.site, leg.body = site, leg.body and planet
    return site


def _is_free(reader: SceneReader, site: Object) -> bool:
    """Whether it can be moved without moving another leg's site, or undoing the user's keys."""
    uses = sum(leg.site == site for obj in reader.actors for leg in settings(obj).flight.legs)
    is_plain = site.is_editable and not site.constraints and not site.animation_data
    return uses <= 1 and is_plain and site in reader.objects and not is_source(site)
