"""Read a ship's legs, and refuse those that cannot be flown."""

from collections.abc import Mapping

import numpy as np
from bpy.types import Object

from ...core.errors import NebulaError, setting_error
from ...core.math.arrays import Vectors, length
from ...core.math.transforms import origin
from ...core.motion import Timeline
from ...core.motions.flight.plan import Flight, FlightLeg
from ...core.world.gravity import Source
from .. import checks
from ..dependencies import flight_sites, pulling_sources
from ..evaluate import meshes
from ..evaluate.sampling import Sampler
from ..patches import is_patch
from ..properties import settings
from ..reader import SceneReader
from .bodies import read_body

_SHORTEST_LEG = 4  # frames


def read_flight(
    reader: SceneReader,
    ship: Object,
    hull: Vectors,
    sources: Mapping[Object, Source],
    sampler: Sampler,
    timeline: Timeline,
) -> Flight:
    start = timeline.start_index
    # A patch is landed on as a part of its globe.
    worlds = [world for world in pulling_sources(reader, ship) if not is_patch(world)]
    _check_order(ship, timeline.start)
    if not worlds:
        raise setting_error(ship.name, "flight.enabled", "is on, but nothing pulls", "add a planet")
    sites = {site: origin(sampler.world(site)[start]) for site in flight_sites(ship)}

    def nearest(point: Vectors) -> Object:
        centers = {world: origin(sources[world].world[start]) for world in worlds}
        return min(worlds, key=lambda w: float(length(point - centers[w])) - sources[w].radius)

    legs = []
    for index, leg in enumerate(settings(ship).flight.legs):
        _check_objects(reader, ship, index, worlds)
        site = sites[leg.site] if leg.uses_site(index) else None
        body = leg.body or (None if site is None else nearest(site))
        frames = leg.frame_start - timeline.start, leg.frame_end - timeline.start
        name = body.name_full if body else None
        legs.append(FlightLeg(index, leg.kind, *frames, name, leg.altitude, site))
    pads = [site for site in sites if site.type in meshes.HAS_SURFACE and site not in worlds]
    bodies = {}
    for world in worlds:
        own_pads = [pad for pad in pads if nearest(sites[pad]) == world]
        body = read_body(reader, world, own_pads, sampler, sources[world], start, from_space=True)
        bodies[body.name] = body.during(slice(start, None))
    return Flight(ship.name, tuple(legs), bodies, hull, timeline.fps)


def _error(ship: Object, index: int, setting: str, cause: str, cure: str) -> NebulaError:
    return setting_error(ship.name, f"flight.legs[{index}].{setting}", cause, cure)


def _check_order(ship: Object, start_frame: int) -> None:
    legs = list(settings(ship).flight.legs)
    if not legs:
        raise setting_error(ship.name, "flight.legs", "is empty", "add a leg, or turn flight off")
    for index, leg in enumerate(legs):
        before = legs[index - 1] if index else None
        if leg.frame_start < start_frame:
            cause = f"is before the scene's start_frame {start_frame}"
            raise _error(ship, index, "frame_start", cause, "move it later")
        if leg.frame_end < leg.frame_start + _SHORTEST_LEG:
            cause = f"must be {_SHORTEST_LEG} or more frames after its start"
            raise _error(ship, index, "frame_end", cause, "move it later")
        if before and leg.frame_start < before.frame_end:
            how = "comes before" if leg.frame_end <= before.frame_start else "overlaps"
            cause = (
                f"is {leg.frame_start}, so this {leg.kind.title()} {how} the "
                f"{before.kind.title()} that ends at frame {before.frame_end}"
            )
            raise _error(ship, index, "frame_start", cause, "move it later")
        if before and (before.kind == "LAND") != (leg.kind == "LAUNCH"):
            state, missing = ("landed", "Launch") if before.kind == "LAND" else ("in orbit", "Land")
            cause = f"is {leg.kind.title()}, but it is {state}"
            raise _error(ship, index, "kind", cause, f"add a {missing} before it")


def _check_objects(reader: SceneReader, ship: Object, index: int, worlds: list[Object]) -> None:
    leg = settings(ship).flight.legs[index]
    if not np.isfinite(leg.altitude) or leg.altitude > 1e30:
        raise _error(ship, index, "altitude", "is not a number", "correct it")
    if leg.uses_site(index):
        checks.check_present(reader, ship, f"flight.legs[{index}].site", leg.site)
    if leg.body and leg.body not in worlds:
        cause = f'"{leg.body.name}" is no gravity source in this scene'
        raise _error(ship, index, "body", cause, "enable its gravity")
