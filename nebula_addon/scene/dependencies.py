"""What each actor reads, and so the order in which actors can be solved."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable

from bpy.types import Object

from ..core.errors import NebulaError
from ..core.jump.arc import LONGEST_FALL_SECONDS
from . import links, meshes
from .properties import is_driven, scene_settings, settings
from .properties.sway import sway_roots, sway_values
from .read.field import is_shaped
from .read.swarm import is_free
from .reading import Reading
from .rigs.characters import actor_of


def ground_pieces(reading: Reading, walker: Object) -> list[Object]:
    """The planet, then the props."""
    walk = settings(walker).walk
    apart = {walk.planet, walker, *reading.character(walker).members}
    props = [obj for obj in walk.ground.all_objects if obj not in apart] if walk.ground else []
    return [obj for obj in (walk.planet, *props) if obj and obj.type in meshes.HAS_SURFACE]


def pulling_sources(reading: Reading, obj: Object) -> list[Object]:
    carried = reading.sources_carried_by(obj)
    return [source for source in reading.sources if source not in carried]


def meets_worlds(obj: Object) -> bool:
    """Whether it can come down on any source, and so reads the ground of all."""
    return settings(obj).flight.enabled or settings(obj).jump.enabled


def only_walks(obj: Object) -> bool:
    own = settings(obj)
    return own.walk.enabled and not own.jump.enabled


def worlds_round(reading: Reading, obj: Object) -> list[Object]:
    """Those that can be its ground."""
    walk = settings(obj).walk
    planets = [walk.planet] if walk.enabled and walk.planet else []
    return list(dict.fromkeys(planets + ([] if only_walks(obj) else pulling_sources(reading, obj))))


def followed_by(reading: Reading, camera: Object) -> Object | None:
    own = settings(camera).camera
    return actor_of(reading.scene, own.target) if own.enabled and own.target else None


def flight_sites(ship: Object) -> list[Object]:
    flight = settings(ship).flight
    return [leg.site for i, leg in enumerate(flight.legs) if flight.enabled and leg.uses_site(i)]


def hull_pieces(reading: Reading, obj: Object) -> list[Object]:
    """Itself and its children, but for passengers that Nebula moves."""
    family = [obj, *reading.character(obj).members]
    riders = {member for member in family[1:] if is_driven(member)}
    return [
        member
        for member in family
        if (member.type in meshes.HAS_SURFACE or member.instance_collection)
        and riders.isdisjoint([member, *links.ancestors(member)])
    ]


def last_frame_read(reading: Reading, actor: Object) -> int | None:
    """A leg or a jump is planned whole, so its worlds are needed to its end, whatever the range."""
    own, fall = settings(actor), math.ceil(LONGEST_FALL_SECONDS * reading.fps)
    ends = [leg.frame_end for leg in own.flight.legs if own.flight.enabled]
    ends += [takeoff.frame + fall for takeoff in own.jump.takeoffs if own.jump.enabled]
    return max(ends, default=None)


def _positions_read(reading: Reading, actor: Object) -> list[Object]:
    """Objects of which it needs only the place, which `simulate` can work out along with it."""
    own = settings(actor)
    if own.walk.enabled:
        return []
    found = pulling_sources(reading, actor) if own.align.enabled else []
    return found + ([own.orbit.center] if own.orbit.enabled and own.orbit.center else [])


def _secondary_needs(reading: Reading, actor: Object) -> links.Needs:
    """What a follow camera, locomotion channels and sway read."""
    needs = {actor: True} if sway_roots(actor) else {}
    if needs or settings(actor).channels:
        needs |= dict.fromkeys(worlds_round(reading, actor), True)
    if target := followed_by(reading, actor):
        needs |= {target: False} | dict.fromkeys(worlds_round(reading, target), True)
    return needs


def _objects_read(reading: Reading, actor: Object) -> links.Needs:
    walk = settings(actor).walk
    worlds = [*pulling_sources(reading, actor), *flight_sites(actor)] if meets_worlds(actor) else []
    needs = {actor: False} | dict.fromkeys(worlds, True) | _secondary_needs(reading, actor)
    if not walk.enabled:
        return needs
    route = {"TARGET": walk.target, "CURVE": walk.curve}.get(walk.route)
    needs |= {walk.planet: walk.planet in needs} if walk.planet else {}
    needs |= {route: walk.route == "CURVE"} if route else {}
    return needs | dict.fromkeys(ground_pieces(reading, actor), True)


def _actors_read(reading: Reading, actor: Object) -> dict[Object, bool]:
    """The other actors that it depends on, and whether each must be solved first."""
    if is_free(reading, actor):
        return reading.once(_read_by_the_free) | {actor: False}
    return reading.once(_read_by, actor)


def _read_by_the_free(reading: Reading) -> dict[Object, bool]:
    """They all read the sources, and nothing else."""
    return _actors_among(reading, reading.sources, {})


def _read_by(reading: Reading, actor: Object) -> dict[Object, bool]:
    found = _actors_among(reading, _positions_read(reading, actor), _objects_read(reading, actor))
    # What it reads of itself is its own motion, without Nebula.
    return found | {actor: False}


def _actors_among(
    reading: Reading, positions: list[Object], needs: links.Needs
) -> dict[Object, bool]:
    # How a shaped source is turned, or where a voyage leads, is known only once it is solved.
    found = {obj: is_shaped(obj) or (is_driven(obj) and meets_worlds(obj)) for obj in positions}
    behind = {
        link.target: link.reads_shape for obj in positions for link in links.links_of(obj, False)
    }
    found |= dict.fromkeys(links.upstream(needs | behind), True)
    return {obj: first for obj, first in found.items() if is_driven(obj) and obj in reading.objects}


def watched_actors(reading: Reading, actors: Iterable[Object]) -> list[Object]:
    """The actors that the follow cameras among these depend on."""
    cameras = [actor for actor in actors if settings(actor).camera.enabled]
    return list({obj: None for c in cameras for obj in _actors_read(reading, c) if obj != c})


def in_waves(reading: Reading, actors: Iterable[Object]) -> list[list[Object]]:
    """These actors and those that they depend on, in groups that can each be one Shot."""
    reads: dict[Object, dict[Object, bool]] = {}
    waiting = list(actors)
    while waiting:
        if (actor := waiting.pop()) not in reads:
            reads[actor] = _actors_read(reading, actor)
            waiting += reads[actor]
    levels = dict.fromkeys(reads, 0)
    for _ in range(len(reads) + 1):
        needed = {a: max(levels[o] + first for o, first in r.items()) for a, r in reads.items()}
        late = sorted(actor.name for actor in reads if needed[actor] > levels[actor])
        if not late:
            waves = defaultdict(list)
            for actor in sorted(reads, key=lambda obj: obj.name_full):
                waves[levels[actor]].append(actor)
            return [waves[level] for level in sorted(waves)]
        levels = needed
    names = ", ".join(f'"{name}"' for name in late[:5])
    raise NebulaError(
        f"{names}: parents, constraints, orbits, walks, flights, jumps or cameras form a cycle; "
        "break it"
    )


def inputs_of(reading: Reading, actor: Object, known: dict[Object, Hashable]) -> Hashable:
    """Changes whenever this actor's motion might. `known` spares reading anything twice."""
    if actor in known:
        return known[actor]
    known[actor] = None
    others = [obj for obj in _actors_read(reading, actor) if obj != actor]
    if is_free(reading, actor):
        itself = reading.once(_inputs_of_the_free), reading.fingerprints.motion(actor)
    else:
        itself = _timing(reading), _own_inputs(reading, actor)
    known[actor] = *itself, tuple(inputs_of(reading, obj, known) for obj in others)
    return known[actor]


def _timing(reading: Reading) -> Hashable:
    return reading.start_frame, reading.fps, scene_settings(reading.scene).combine


def _inputs_of_the_free(reading: Reading) -> Hashable:
    return _timing(reading), reading.fingerprints.of(dict.fromkeys(reading.sources, True))


def _own_inputs(reading: Reading, actor: Object) -> Hashable:
    own = settings(actor)
    needs = _objects_read(reading, actor) | dict.fromkeys(_positions_read(reading, actor), False)
    needs |= {obj: True for obj in needs if obj in reading.sources and obj != actor}
    if own.walk.enabled:
        character = reading.character(actor)
        needs |= dict.fromkeys([actor, *character.parts, *character.meshes], True)
    elif meets_worlds(actor) or own.channels:
        needs |= dict.fromkeys(hull_pieces(reading, actor), True)
    swaying = sway_values(actor)
    return (
        tuple(obj in reading.objects for obj in needs),
        (own.walk.enabled or bool(swaying)) and actor.mode == "EDIT",
        swaying,
        reading.fingerprints.of(needs),
    )
