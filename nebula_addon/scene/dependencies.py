"""What each actor reads, and so the order in which actors can be solved."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable

from bpy.types import Object

from ..core.errors import NebulaError
from ..core.motions.ballistic.arc import LONGEST_FALL_SECONDS
from . import links
from .evaluate import meshes
from .properties import is_driven, scene_settings, settings
from .properties.motions.sway import sway_roots, sway_values
from .read.field import is_shaped
from .read.swarm import is_free
from .reader import SceneReader
from .rigs.characters import actor_of


def ground_pieces(reader: SceneReader, walker: Object) -> list[Object]:
    """The planet, then the props."""
    walk = settings(walker).walk
    apart = {walk.planet, walker, *reader.character(walker).members}
    props = [obj for obj in walk.ground.all_objects if obj not in apart] if walk.ground else []
    return [obj for obj in (walk.planet, *props) if obj and obj.type in meshes.HAS_SURFACE]


def pulling_sources(reader: SceneReader, obj: Object) -> list[Object]:
    carried = reader.sources_carried_by(obj)
    return [source for source in reader.sources if source not in carried]


def meets_worlds(obj: Object) -> bool:
    """Whether it can come down on any source, and so reads the ground of all."""
    return settings(obj).flight.enabled or settings(obj).jump.enabled


def only_walks(obj: Object) -> bool:
    own = settings(obj)
    return own.walk.enabled and not own.jump.enabled


def worlds_round(reader: SceneReader, obj: Object) -> list[Object]:
    """Those that can be its ground."""
    walk = settings(obj).walk
    planets = [walk.planet] if walk.enabled and walk.planet else []
    return list(dict.fromkeys(planets + ([] if only_walks(obj) else pulling_sources(reader, obj))))


def followed_by(reader: SceneReader, camera: Object) -> Object | None:
    own = settings(camera).camera
    return actor_of(reader.scene, own.target) if own.enabled and own.target else None


def flight_sites(ship: Object) -> list[Object]:
    flight = settings(ship).flight
    return [leg.site for i, leg in enumerate(flight.legs) if flight.enabled and leg.uses_site(i)]


def hull_pieces(reader: SceneReader, obj: Object) -> list[Object]:
    """Itself and its children, but for passengers that Nebula moves."""
    family = [obj, *reader.character(obj).members]
    riders = {member for member in family[1:] if is_driven(member)}
    return [
        member
        for member in family
        if (member.type in meshes.HAS_SURFACE or member.instance_collection)
        and riders.isdisjoint([member, *links.ancestors(member)])
    ]


def last_frame_read(reader: SceneReader, actor: Object) -> int | None:
    """A leg or a jump is planned whole, so its worlds are needed to its end, whatever the range."""
    own, fall = settings(actor), math.ceil(LONGEST_FALL_SECONDS * reader.fps)
    ends = [leg.frame_end for leg in own.flight.legs if own.flight.enabled]
    ends += [takeoff.frame + fall for takeoff in own.jump.takeoffs if own.jump.enabled]
    return max(ends, default=None)


def _positions_read(reader: SceneReader, actor: Object) -> list[Object]:
    """Objects of which it needs only the place, which `simulate` can work out along with it."""
    own = settings(actor)
    if own.walk.enabled:
        return []
    found = pulling_sources(reader, actor) if own.align.enabled else []
    return found + ([own.orbit.center] if own.orbit.enabled and own.orbit.center else [])


def _secondary_needs(reader: SceneReader, actor: Object) -> links.Needs:
    """What a follow camera, locomotion channels and sway read."""
    needs = {actor: True} if sway_roots(actor) else {}
    if needs or settings(actor).channels:
        needs |= dict.fromkeys(worlds_round(reader, actor), True)
    if target := followed_by(reader, actor):
        needs |= {target: False} | dict.fromkeys(worlds_round(reader, target), True)
    return needs


def _objects_read(reader: SceneReader, actor: Object) -> links.Needs:
    walk = settings(actor).walk
    worlds = [*pulling_sources(reader, actor), *flight_sites(actor)] if meets_worlds(actor) else []
    needs = {actor: False} | dict.fromkeys(worlds, True) | _secondary_needs(reader, actor)
    if not walk.enabled:
        return needs
    route = {"TARGET": walk.target, "CURVE": walk.curve}.get(walk.route)
    needs |= {walk.planet: walk.planet in needs} if walk.planet else {}
    needs |= {route: walk.route == "CURVE"} if route else {}
    return needs | dict.fromkeys(ground_pieces(reader, actor), True)


def _actors_read(reader: SceneReader, actor: Object) -> dict[Object, bool]:
    """The other actors that it depends on, and whether each must be solved first."""
    if is_free(reader, actor):
        return reader.once(_read_by_the_free) | {actor: False}
    return reader.once(_read_by, actor)


def _read_by_the_free(reader: SceneReader) -> dict[Object, bool]:
    """They all read the sources, and nothing else."""
    return _actors_among(reader, reader.sources, {})


def _read_by(reader: SceneReader, actor: Object) -> dict[Object, bool]:
    found = _actors_among(reader, _positions_read(reader, actor), _objects_read(reader, actor))
    # What it reads of itself is its own motion, without Nebula.
    return found | {actor: False}


def _actors_among(
    reader: SceneReader, positions: list[Object], needs: links.Needs
) -> dict[Object, bool]:
    # How a shaped source is turned, or where a voyage leads, is known only once it is solved.
    found = {obj: is_shaped(obj) or (is_driven(obj) and meets_worlds(obj)) for obj in positions}
    behind = {
        link.target: link.reads_shape for obj in positions for link in links.links_of(obj, False)
    }
    found |= dict.fromkeys(links.upstream(needs | behind), True)
    return {obj: first for obj, first in found.items() if is_driven(obj) and obj in reader.objects}


def watched_actors(reader: SceneReader, actors: Iterable[Object]) -> list[Object]:
    """The actors that the follow cameras among these depend on."""
    cameras = [actor for actor in actors if settings(actor).camera.enabled]
    return list({obj: None for c in cameras for obj in _actors_read(reader, c) if obj != c})


def in_waves(reader: SceneReader, actors: Iterable[Object]) -> list[list[Object]]:
    """These actors and those that they depend on, in groups that can each be one Shot."""
    reads: dict[Object, dict[Object, bool]] = {}
    waiting = list(actors)
    while waiting:
        if (actor := waiting.pop()) not in reads:
            reads[actor] = _actors_read(reader, actor)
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
    cause = f"{names}: parents, constraints, orbits, walks, flights, jumps or cameras form a cycle"
    raise NebulaError(cause, "break it")


def inputs_of(reader: SceneReader, actor: Object, known: dict[Object, Hashable]) -> Hashable:
    """Changes whenever this actor's motion might. `known` spares reading anything twice."""
    if actor in known:
        return known[actor]
    known[actor] = None
    others = [obj for obj in _actors_read(reader, actor) if obj != actor]
    if is_free(reader, actor):
        itself = reader.once(_inputs_of_the_free), reader.fingerprints.motion(actor)
    else:
        itself = _timing(reader), _own_inputs(reader, actor)
    known[actor] = *itself, tuple(inputs_of(reader, obj, known) for obj in others)
    return known[actor]


def _timing(reader: SceneReader) -> Hashable:
    return reader.start_frame, reader.fps, scene_settings(reader.scene).combine


def _inputs_of_the_free(reader: SceneReader) -> Hashable:
    return _timing(reader), reader.fingerprints.of(dict.fromkeys(reader.sources, True))


def _own_inputs(reader: SceneReader, actor: Object) -> Hashable:
    own = settings(actor)
    needs = _objects_read(reader, actor) | dict.fromkeys(_positions_read(reader, actor), False)
    needs |= {obj: True for obj in needs if obj in reader.sources and obj != actor}
    if own.walk.enabled:
        character = reader.character(actor)
        needs |= dict.fromkeys([actor, *character.parts, *character.meshes], True)
    elif meets_worlds(actor) or own.channels:
        needs |= dict.fromkeys(hull_pieces(reader, actor), True)
    swaying = sway_values(actor)
    return (
        tuple(obj in reader.objects for obj in needs),
        (own.walk.enabled or bool(swaying)) and actor.mode == "EDIT",
        swaying,
        reader.fingerprints.of(needs),
    )
