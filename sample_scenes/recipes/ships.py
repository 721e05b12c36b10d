"""A moon circles the planet and a ship circles the moon; a shuttle flies over both poles."""

import numpy as np
from bpy.types import Scene

from nebula_addon.assets.planet import add_planet
from nebula_addon.assets.ship import add_ship

from ._dressing import add_fixed_camera


def build(scene: Scene) -> None:
    scene.frame_end = 192
    planet, moon = add_planet(scene, radius=4), add_planet(scene, radius=1.2, seed=3, name="Moon")
    planet.nebula.gravity.enabled = True
    moon.location.x = 13
    pull = moon.nebula.gravity
    pull.enabled, pull.range, pull.priority = True, 4, 1
    scout = add_ship(scene, name="Scout", color=(0.08, 0.35, 0.9))
    scout.location.x, scout.nebula.align.enabled = 15.5, True
    for obj, center, seconds in ((moon, planet, 16), (scout, moon, 4)):
        orbit = obj.nebula.orbit
        orbit.enabled, orbit.center, orbit.duration, orbit.repeat_count = True, center, seconds, -1
    scout.nebula.orbit.orient_to_path = True

    shuttle = add_ship(scene, name="Shuttle")
    shuttle.nebula.align.enabled, shuttle.nebula.align.heading = True, "PATH"
    for step, angle in enumerate(np.linspace(0, 2 * np.pi, 17)):
        shuttle.location = (5.5 * np.sin(angle), 0, 5.5 * np.cos(angle))
        shuttle.keyframe_insert("location", frame=1 + 12 * step)
    add_fixed_camera(scene, (0, -42, 14), (0, 0, 0))
