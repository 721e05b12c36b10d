"""The clicks and strokes of a mouse."""

import bpy
import numpy as np

from nebula_addon.core.world.pointing import ground_seen
from nebula_addon.workflows.tools import routes, spots

from .scenes import evaluated, key, unit


def spin(planet):
    key(planet, "rotation_euler", {1: (0.2, 0, 0), 144: (2, 1, 4)})


def spot_toward(obj, direction, planet="Planet"):
    """Where a click lands that looks straight down on this side of the planet's own space."""
    bpy.context.view_layer.update()
    picked = next(f for f in spots.grounds_for(bpy.context.scene, obj) if f.planet.name == planet)
    outward = unit(np.array(direction, float))
    return spots.Spot(picked, ground_seen(picked.ground, 50 * outward, -outward))


def now(obj):
    return np.array(evaluated(obj).matrix_world)


def draw(walker, directions):
    hits = [spot_toward(walker, directions[0])]
    ground = hits[0].picked.ground
    stroke = np.array([ground_seen(ground, 50 * d, -d) for d in unit(np.array(directions))])
    return routes.draw_route(bpy.context.scene, walker, hits[0].picked, stroke), stroke


def wave(count=80, shake=0.0):
    along = np.linspace(-0.7, 0.7, count)
    noise = np.random.default_rng(0).normal(0, shake, (count, 3))
    return np.column_stack([along, 0.2 * np.sin(5 * along), np.ones(count)]) + noise
