"""Measure a crowd from what Blender evaluates alone. docs/crowds.md defines the figures."""

import bpy
import numpy as np

from nebula_addon.scene.bakes.authored import Authored

from .scenes import degrees_between, evaluated, play, unit
from .scoring import Terrain


def tracks_of(members, planet, frames=None):
    """Their matrices in the planet's frame, shaped (frames, members, 4, 4)."""

    def read():
        to_planet = evaluated(planet).matrix_world.normalized().inverted()
        return [to_planet @ evaluated(member).matrix_world for member in members]

    return play(read, frames)


def routes_of(members, planet):
    """Where their own keys lead, which is far quicker to find than where they walk."""
    scene = bpy.context.scene
    scene.frame_set(scene.frame_start)
    frames = np.arange(scene.frame_start, scene.frame_end + 1.0)
    points = np.stack([Authored(obj).values("location", frames) for obj in members], axis=1)
    return Terrain(planet).local(points)


def all_data():
    kinds = ("objects", "actions", "meshes", "armatures", "collections", "scenes")
    return {(kind, b.name, b.use_fake_user) for kind in kinds for b in getattr(bpy.data, kind)}


def least_distance(places):
    """Between any two of (frames, members, 3)."""
    itself = np.diag(np.full(places.shape[1], np.inf))
    return min((np.linalg.norm(now[:, None] - now, axis=-1) + itself).min() for now in places)


def slopes_under(places, planet):
    """In degrees, of the nearest face of a planet that pulls toward its origin."""
    tilt = degrees_between(Terrain(planet).clearance(places)[1], unit(places))
    return np.minimum(tilt, 180 - tilt)


def walked(places):
    return np.linalg.norm(np.diff(places, axis=0), axis=-1).sum(axis=0)
