"""Measure a crowd from what Blender evaluates alone. docs/crowds.md defines the figures."""

import numpy as np

from .scenes import degrees_between, evaluated, play, unit
from .scoring import Terrain


def tracks_of(members, planet, frames=None):
    """Their matrices in the planet's frame, shaped (frames, members, 4, 4)."""

    def read():
        to_planet = evaluated(planet).matrix_world.normalized().inverted()
        return [to_planet @ evaluated(member).matrix_world for member in members]

    return play(read, frames)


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
