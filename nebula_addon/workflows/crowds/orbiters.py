"""Plan a fleet or a ring, and give each copy an ordinary circular orbit."""

import numpy as np
from bpy.types import Object

from ...core.crowd import orbits
from ...core.crowd.orbits import Band, CircularOrbits
from ...core.errors import setting_error
from ...core.math import rotations
from ...core.math.arrays import Floats, Matrices, length, unit
from ...core.math.local_frame import frame_from, frames_of
from ...core.math.transforms import affine, origin, turned, without_scale
from ...kinds import switch_on
from ...kinds.orbit import ORBIT
from ...scene.crowds.fit import radii_taken
from ...scene.crowds.surroundings import read_geometry, scenery_of, worlds_at_start
from ...scene.evaluate.sampling import Sampler
from ...scene.patches import about_center, rest_of_planet
from ...scene.properties import axes_of, is_source, settings
from ...scene.read.sources import read_source, source_settings
from ...scene.reader import SceneReader
from ...write import crowd_copies
from ...write.crowd_copies import Pattern
from .models import ScatterPlan, Spawns, varied

# For radii that are left at zero: times the planet's highest point, and times the inner radius.
_INNER, _OUTER = 1.3, 1.6
_TUMBLE_VARIATION = 0.6
_MARGIN = 1.02


def plan_orbiters(
    reader: SceneReader, crowd: Object, patterns: list[Pattern], spawns: Spawns
) -> ScatterPlan:
    own, random = settings(crowd).crowd, spawns.random
    tops = [pattern.top for pattern in patterns]
    planet_world, crowd_world, *worlds = worlds_at_start(reader, [own.planet, crowd, *tops])
    planet_world = about_center(own.planet, planet_world)
    models = list(zip(patterns, worlds, strict=True))
    reaches = np.array([_reach(reader, pattern.objects, world) for pattern, world in models])
    for pattern, world in models:
        _make_ready(pattern, world, crowd)
    room = _MARGIN * spawns.size * reaches[spawns.model] + (own.kind == "FLEET") * own.spacing / 2
    band = _band(reader, crowd, planet_world, room)
    circles = _circles(crowd, band, room, random)
    start, axis = turned(without_scale(crowd_world), np.array(circles))
    periods = np.full(own.count, own.period or _period(reader, crowd, band.middle))
    frames = frame_from(unit(start), np.cross(axis, start))
    tumbles: Floats = np.zeros(own.count)
    if own.kind == "RING":
        periods *= (length(start) / band.middle) ** 1.5
        frames = unit(random.normal(size=(own.count, 4)))
        tumbles = own.tumble * varied(random, own.count, _TUMBLE_VARIATION)
    stands = np.array([frames_of(world[None], axes_of(each.top))[0] for each, world in models])
    turns = rotations.multiply(frames, rotations.inverse(stands[spawns.model]))

    def apply(member: Object, index: int) -> None:
        location = origin(planet_world) + start[index]
        crowd_copies.place(member, location, turns[index], spawns.size[index], in_delta=False)
        orbit = settings(member).orbit
        orbit.axis, orbit.duration, orbit.day_length = axis[index], periods[index], tumbles[index]

    return ScatterPlan(apply, [], (band.inner, band.outer))


def _make_ready(pattern: Pattern, world: Matrices, crowd: Object) -> None:
    own, top = settings(crowd).crowd, pattern.top
    pattern.detach(world, keeps_scale=False)
    settings(top).property_unset("orbit")
    orbit = settings(top).orbit
    orbit.center, orbit.repeat_count = own.planet, -1
    switch_on(top, ORBIT)
    # A piece spins about an axis of its own while its orbit turns that axis, and so it tumbles.
    orbit.attitude = "LOCKED" if own.kind == "RING" else "FREE"
    orbit.orient_to_path = own.kind == "FLEET"


def _reach(reader: SceneReader, objects: list[Object], world: Matrices) -> float:
    """Measure from the origin of `world` to the furthest vertex of these objects."""
    about = affine(np.eye(3), origin(world))
    points = read_geometry(reader, objects, about, instances=True).vertices
    return float(length(points).max(initial=0))


def _band(reader: SceneReader, crowd: Object, planet_world: Matrices, room: Floats) -> Band:
    own = settings(crowd).crowd
    planet, widest = own.planet, 2 * float(room.max())
    surface = [planet, *rest_of_planet(planet, reader.objects)]
    summit = _reach(reader, surface, planet_world) or settings(planet).gravity.radius or 1.0
    if 0 < own.inner_radius < summit:
        cause, cure = f'is inside "{planet.name}"', f"make it over {summit:.4g}, or 0"
        raise setting_error(crowd.name, "crowd.inner_radius", cause, cure)
    highest = max(summit, _reach(reader, scenery_of(reader, planet), planet_world))
    inner = own.inner_radius or max(_INNER * summit, highest)
    if own.outer_radius and not own.inner_radius:
        inner = min(inner, max((summit + own.outer_radius - widest) / 2, summit))
    if 0 < own.outer_radius < inner + widest:
        cause = "leaves no room for the largest copy"
        cure = f"make it over {inner + widest:.4g}, or 0"
        raise setting_error(crowd.name, "crowd.outer_radius", cause, cure)

    def band_from(inner: float) -> Band:
        roomy = orbits.roomy_radius(inner, room) if own.kind == "FLEET" else inner + 2 * widest
        return Band(inner, own.outer_radius or max(_OUTER * inner, roomy), own.inclination)

    band = band_from(inner)
    if not (own.inner_radius or own.outer_radius):
        for low, high in radii_taken(reader, crowd):
            if low < band.outer and band.inner < high:
                band = band_from(high)
    return band


def _circles(
    crowd: Object, band: Band, room: Floats, random: np.random.Generator
) -> CircularOrbits:
    if settings(crowd).crowd.kind == "RING":
        return orbits.ring(band, room, random)
    circles = orbits.fleet(band, room, random)
    if len(circles.start) < len(room):
        cause = f"is {len(room):,}, but the orbits have room for only about {len(circles.start):,}"
        cure = "lower it, crowd.size or crowd.spacing, or raise crowd.outer_radius"
        raise setting_error(crowd.name, "crowd.count", cause, cure)
    return circles


def _period(reader: SceneReader, crowd: Object, radius: float) -> float:
    planet, mu = settings(crowd).crowd.planet, 0.0
    if is_source(planet):
        now = np.array([reader.start_frame], float)
        sampler = Sampler(reader.scene, now, reader.solved, [planet], source_settings([planet]))
        mu = read_source(reader, planet, sampler, 0).mu(0)
    if not mu:
        cause = f'is 0, and "{planet.name}" has no gravity to set it'
        raise setting_error(crowd.name, "crowd.period", cause, "give the seconds for a lap")
    return float(2 * np.pi * np.sqrt(radius**3 / mu))
