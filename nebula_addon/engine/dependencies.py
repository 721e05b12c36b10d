"""What follows from the needs of an actor's kinds: the order of solving, and its inputs."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

from bpy.types import Object

from ..core.errors import NebulaError, first_few
from ..kinds import KINDS, kinds_of
from ..kinds.base import MotionKind, Needs
from ..scene import links
from ..scene.properties import is_driven, scene_settings
from ..scene.read.field import is_shaped
from ..scene.reader import SceneReader, once_per_look


@once_per_look
def needs_of(reader: SceneReader, actor: Object) -> dict[MotionKind[Any], Needs]:
    return {kind: kind.needs(reader, actor) for kind in kinds_of(reader, actor)}


def actors_read(reader: SceneReader, actor: Object) -> dict[Object, bool]:
    """The other actors that it depends on, and whether each must be in an earlier wave."""
    is_loose = not actor.parent and reader.authored(actor).is_only_keyed
    found = {} if is_loose else dict.fromkeys(_actors_behind(reader, {actor: False}), True)
    for kind, needs in needs_of(reader, actor).items():
        for other, first in _actors_needed(reader, kind, needs).items():
            found[other] = first or found.get(other, False)
    found.pop(actor, None)  # what it reads of itself is its own motion, without Nebula
    return found


@once_per_look
def _actors_needed(reader: SceneReader, kind: MotionKind[Any], needs: Needs) -> dict[Object, bool]:
    later = {other for other in KINDS[KINDS.index(kind) + kind.orders_itself :] if other.places}
    placed = [obj for obj in needs.positions if is_driven(obj) and obj in reader.objects]
    # How a shaped source is turned is known only once all its kinds have acted.
    found = {obj: is_shaped(obj) or not later.isdisjoint(kinds_of(reader, obj)) for obj in placed}
    behind = {
        k.target: k.reads_shape for obj in needs.positions for k in links.links_of(obj, False)
    }
    return found | dict.fromkeys(_actors_behind(reader, {**behind, **needs.objects}), True)


def _actors_behind(reader: SceneReader, reads: links.Reads) -> list[Object]:
    return [obj for obj in links.upstream(reads) if is_driven(obj) and obj in reader.objects]


def in_waves(reader: SceneReader, actors: Iterable[Object]) -> list[list[Object]]:
    """Sort actors, and those that they depend on, into groups that can be solved together."""
    reads: dict[Object, dict[Object, bool]] = {}
    waiting = list(actors)
    while waiting:
        if (actor := waiting.pop()) not in reads:
            reads[actor] = actors_read(reader, actor) | {actor: False}
            waiting += reads[actor]
    levels = dict.fromkeys(reads, 0)
    late: list[set[str]] = []
    for _ in range(2 * len(reads) + 1):
        needed = {a: max(levels[o] + first for o, first in r.items()) for a, r in reads.items()}
        late.append({actor.name for actor in reads if needed[actor] > levels[actor]})
        if not late[-1]:
            waves = defaultdict(list)
            for actor in sorted(reads, key=lambda obj: obj.name_full):
                waves[levels[actor]].append(actor)
            return [waves[level] for level in sorted(waves)]
        levels = needed
    # Only a cycle keeps rising for this long, each of its actors in turn.
    names = first_few([f'"{name}"' for name in sorted(set().union(*late[len(reads) :]))], 5)
    cause = "parents, constraints, orbits, walks, flights, jumps or cameras form a cycle"
    raise NebulaError(f"{names}: {cause}", "break it")


def inputs_of(reader: SceneReader, actor: Object, known: dict[Object, Hashable]) -> Hashable:
    """A value that changes whenever an actor's motion might. `known` gains all that it reads."""
    if actor not in known:
        known[actor] = None  # in case they form a cycle
        known[actor] = (
            _timing(reader),
            reader.fingerprints.of({actor: False}),
            *(_inputs_needed(reader, needs) for needs in needs_of(reader, actor).values()),
            *(inputs_of(reader, other, known) for other in actors_read(reader, actor)),
        )
    return known[actor]


def inputs_behind(reader: SceneReader, reads: links.Reads) -> Hashable:
    """A value that changes whenever any of these objects, actor or not, might move otherwise."""
    known: dict[Object, Hashable] = {}
    actors = (inputs_of(reader, actor, known) for actor in _actors_behind(reader, reads))
    return _timing(reader), reader.fingerprints.of(reads), *actors


@once_per_look
def _timing(reader: SceneReader) -> Hashable:
    return reader.start_frame, reader.fps, scene_settings(reader.scene).combine


@once_per_look
def _inputs_needed(reader: SceneReader, needs: Needs) -> Hashable:
    # A source's size and shape are a part of its pull.
    reads = {
        o: o in reader.sources or needs.objects.get(o, False)
        for o in (*needs.objects, *needs.positions)
    }
    reads |= dict.fromkeys(needs.own_shapes, True)
    return needs.state, tuple(obj in reader.objects for obj in reads), reader.fingerprints.of(reads)
