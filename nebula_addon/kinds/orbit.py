"""A circular or Kepler orbit round an object, or round the origin."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..core.errors import Problem, setting_error
from ..core.math.arrays import Vectors
from ..core.math.transforms import origin
from ..core.motion import Actor, Carrier, Motion, Result
from ..core.motions.orbit.conics import Elements
from ..core.motions.orbit.orbit import Kepler, Orbit, go_round
from ..core.world.gravity import Source
from ..scene import checks, links
from ..scene.patches import about_center
from ..scene.properties import is_source, settings
from ..scene.read.sources import read_source, source_settings
from ..scene.reader import SceneReader
from .base import MotionKind, Needs, Wave


class _Orbiters(NamedTuple):
    orbits: dict[str, tuple[Actor, Orbit]]
    centers_world: dict[str, Vectors]  # as they move without these orbits


class OrbitKind(MotionKind[_Orbiters]):
    name, verb, orders_itself = "orbit", "orbits", True

    def needs(self, reader: SceneReader, obj: Object) -> Needs:
        return Needs(positions=[center] if (center := settings(obj).orbit.center) else [])

    def check(self, reader: SceneReader, obj: Object) -> None:
        orbit = settings(obj).orbit
        checks.check_numbers(obj, "orbit")
        if not any(orbit.axis):
            raise setting_error(obj.name, "orbit.axis", "is zero", "give it a direction")
        if orbit.kind == "CIRCLE" and orbit.duration <= 0:
            cause = f"is {orbit.duration:g}"
            raise setting_error(obj.name, "orbit.duration", cause, "make it more than 0")
        if orbit.center is None and orbit.center_name:
            cause = f'"{orbit.center_name}" was deleted'
            raise setting_error(
                obj.name, "orbit.center", cause, "choose another, or clear it for the origin"
            )
        if orbit.center:
            checks.check_present(reader, obj, "orbit.center", orbit.center)
            if obj in links.ancestors(orbit.center):
                cause = f'"{orbit.center.name}" is its own child, which forms a cycle'
                raise setting_error(obj.name, "orbit.center", cause, "choose another")
        checks.check_not_simulated(reader, obj, orbit.center)

    def read(self, wave: Wave, objects: list[Object]) -> _Orbiters:
        start, own = wave.timeline.start_index, {obj: settings(obj).orbit for obj in objects}
        centers = {orbit.center for orbit in own.values() if orbit.center}
        pulling = [
            *filter(is_source, {o.center for o in own.values() if o.kind == "KEPLER"} & centers)
        ]
        sampler = wave.sample(centers, source_settings(pulling))
        sources = {obj: read_source(wave.reader, obj, sampler, start) for obj in pulling}
        orbits = {o: _read_orbit(o, sources.get(own[o].center), start) for o in objects}
        return _Orbiters(
            {obj.name_full: (wave.actor(obj), orbit) for obj, orbit in orbits.items()},
            {obj.name_full: origin(about_center(obj, sampler.world(obj))) for obj in centers},
        )

    def solve(self, batch: _Orbiters) -> Result:
        centers, result = dict(batch.centers_world), {}
        for name in _centers_first(batch):
            actor, orbit = batch.orbits[name]
            timeline, (position, frame) = actor.timeline, actor.own_pose
            center = centers[orbit.center] if orbit.center else np.zeros_like(position)
            away = (position - center)[timeline.start_index]
            offset, frame, turning, crash = go_round(name, orbit, away, frame, timeline.times)
            cause = f'its orbit passes through "{orbit.center}"'
            notices = () if crash is None else (Problem(name, cause, frame=timeline.first + crash),)
            centers[name], carrier = center + offset, Carrier(turning, offset, orbit.faces_path)
            result[name] = actor.placed(centers[name], frame, notices=notices, carrier=carrier)
        return result

    def advise(self, reader: SceneReader, obj: Object, motion: Motion) -> Iterator[Problem]:
        orbit = settings(obj).orbit
        if orbit.kind == "KEPLER":
            ignored = [f"orbit.{name}" for name in Elements._fields if getattr(orbit, name)]
            if ignored and orbit.start_from != "ELEMENTS":
                cause = "has no effect until orbit.start_from is Elements"
                yield Problem(obj.name, cause, setting=ignored[0], mentions=("orbit.start_from",))
            return
        is_due = orbit.rotation_count and motion.timeline.times[-1] > orbit.delay
        if is_due and np.ptp(motion.position_world, axis=0).max() <= 1e-6:
            cause = "it starts on orbit.axis, so it has no circle to follow"
            yield Problem(obj.name, cause, "move it, or change the axis", mentions=("orbit.axis",))


ORBIT = OrbitKind()


def _centers_first(batch: _Orbiters) -> list[str]:
    needs = {name: {orbit.center or ""} for name, (_, orbit) in batch.orbits.items()}
    try:
        return [name for name in TopologicalSorter(needs).static_order() if name in needs]
    except CycleError as error:
        ring = error.args[1][::-1]
        text = f"forms a cycle ({' > '.join(ring)})", "give one of them another center"
        raise setting_error(ring[0], "orbit.center", *text) from error


def _read_orbit(obj: Object, attractor: Source | None, start_index: int) -> Orbit:
    orbit = settings(obj).orbit
    return Orbit(
        orbit.center.name_full if orbit.center else None,
        np.array(orbit.axis),
        orbit.duration,
        orbit.delay,
        orbit.rotation_count,
        orbit.spin_clockwise,
        orbit.orient_to_path,
        orbit.repeat_mode,
        orbit.repeat_count,
        _kepler(obj, attractor, start_index) if orbit.kind == "KEPLER" else None,
        orbit.attitude,
        orbit.day_length,
    )


def _kepler(obj: Object, attractor: Source | None, start_index: int) -> Kepler:
    orbit, elements = settings(obj).orbit, None
    if orbit.start_from == "ELEMENTS":
        elements = Elements(*(getattr(orbit, name) for name in Elements._fields))
    mu = attractor.mu(start_index) if attractor else 0.0
    has_size = elements.periapsis > 0 if elements else not any(orbit.velocity)
    if not mu and not (orbit.period and has_size):
        center = f'"{orbit.center.name}"' if orbit.center else "is the world origin, which"
        cause = f"{center} has no gravity to hold a Kepler orbit"
        raise setting_error(obj.name, "orbit.center", cause, "choose a source that pulls")
    radius = attractor.radius if attractor and not attractor.shape else 0.0
    return Kepler(mu, np.array(orbit.velocity), elements, orbit.period, radius)
