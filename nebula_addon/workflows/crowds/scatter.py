"""Add, scatter and remove a crowd. It is planned whole first, so a failure changes nothing."""

import math
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

import bpy
from bpy.types import ID, Collection, Object, Scene, Screen, WindowManager, WorkSpace
from mathutils import Matrix

from ...core.errors import NebulaError, first_few
from ...core.math.transforms import origin, without_scale
from ...engine import events
from ...engine.cache import cache_of
from ...engine.solve import solve
from ...scene import checks, links
from ...scene.crowds import edits, members
from ...scene.crowds.fit import keep_record
from ...scene.crowds.surroundings import worlds_at_start
from ...scene.patches import globe_of, is_patch
from ...scene.properties import is_driven, is_source, scene_settings, settings, uses_nebula
from ...scene.properties.crowd import NebulaCrowd
from ...scene.reader import SceneReader
from ...scene.rigs.characters import stray_skins
from ...scene.timing import animation_range
from ...write import crowd_copies, proxies
from ...write.crowd_copies import Pattern
from ..upkeep import follow_edits
from .models import ScatterPlan, Spawns, checked_models, random_spawns
from .orbiters import plan_orbiters
from .walkers import plan_walkers, prepare_walker

_NAMES = {"WALKERS": "Crowd", "FLEET": "Fleet", "RING": "Debris Ring"}
_RING_INCLINATION, _RING_SIZE_VARIATION = math.radians(2), 0.6

# These only list an object.
_HOLDERS = Collection, Scene, Screen, WindowManager, WorkSpace


@dataclass(frozen=True)
class Crowd:
    """A crowd, a fleet or a ring that has been scattered."""

    object: Object  # the empty that holds the settings
    members: tuple[Object, ...]
    warnings: tuple[str, ...] = ()


def add_crowd(
    scene: Scene, kind: str, set_up: Callable[[NebulaCrowd], None], last: int | None = None
) -> Crowd:
    """Add and scatter a crowd. `set_up` gives it its models, planet and any other settings."""
    with events.paused():
        crowd = bpy.data.objects.new(_NAMES[kind], None)
        try:
            scene.collection.objects.link(crowd)
            own = settings(crowd).crowd
            own.enabled, own.kind = True, kind
            if kind == "RING":
                own.inclination, own.size_variation = _RING_INCLINATION, _RING_SIZE_VARIATION
            set_up(own)
            _put_in_place(SceneReader(scene), crowd)
            return scatter(scene, crowd, last)
        except BaseException:
            bpy.data.objects.remove(crowd)
            raise


def scatter(scene: Scene, crowd: Object, last: int | None = None) -> Crowd:
    """Replace a crowd's copies, with routes that reach frame `last` and the end of the scene.

    A member that the user has edited keeps its slot, and a duplicate leaves the crowd.
    """
    _, last = animation_range(scene, None, max(last or scene.frame_end, scene.frame_end))
    with events.paused():
        follow_edits()
        listed = checked_models(SceneReader(scene), crowd)
        models = list(dict.fromkeys(listed))
        spawns = random_spawns(crowd, [*map(models.index, listed)])
        census = edits.census(members.collection_of(crowd))
        old, references = census.replaceable, references_to(census.replaceable)
        kept = {slot: own[0] for slot, own in census.edited.items() if slot < len(spawns.slot)}
        freed = [obj for slot, own in census.edited.items() if slot not in kept for obj in own]
        # Walkers steer round those that are kept. An orbit stays free for the one that has it.
        spawns = spawns.without(kept) if settings(crowd).crowd.kind == "WALKERS" else spawns
        with _patterns_of(scene, crowd, models) as patterns:
            plan = _plan(scene, crowd, dict(zip(models, patterns, strict=True)), spawns, last, old)
            collection = _collection_for(scene, crowd)
            edits.unmark(collection, freed + census.others)
            release_names(old, references)
            new = _make_members(collection, patterns, spawns, plan, kept)
        lost = remap_users(references, members.copies_of(crowd)) if references else []
        edits.mark(collection, new)
        keep_record(SceneReader(scene), crowd, last, plan.radii)
    events.wake()
    warnings = *plan.warnings, *_kept_warnings(kept.values()), *lost
    in_order = tuple(obj for _, obj in sorted((new | kept).items()))
    return Crowd(crowd, in_order, tuple(f'"{crowd.name}": {text}' for text in warnings))


def _kept_warnings(kept: Iterable[Object]) -> list[str]:
    if not (names := sorted(f'"{obj.name}"' for obj in kept)):
        return []
    who = first_few(names, 3)
    return [f"it keeps {who}, which you have edited; delete a member to have it replaced"]


def remove(crowd: Object) -> None:
    """Remove a crowd. Members that the user has edited or duplicated stay."""
    checks.check_editable(crowd)
    with events.paused():
        follow_edits()
        if collection := members.collection_of(crowd):
            old = edits.census(collection).replaceable
            edits.unmark(collection, members.copies_of(crowd) - old)
            edits.disown(collection)
            crowd_copies.remove(old)
        bpy.data.objects.remove(crowd)
        if collection and not (collection.objects or collection.children):
            bpy.data.collections.remove(collection)


def _put_in_place(reader: SceneReader, crowd: Object) -> None:
    """Put a crowd's empty at its target or first model, or for orbits on the planet's axes."""
    own = settings(crowd).crowd
    checked_models(reader, crowd)
    if own.kind == "WALKERS":
        (world,) = worlds_at_start(reader, [own.target or members.models_of(crowd)[0]])
        crowd.location = origin(world).tolist()
    else:
        globe = globe_of(own.planet, reader.objects) if is_patch(own.planet) else None
        (world,) = worlds_at_start(reader, [globe or own.planet])
        crowd.matrix_basis = Matrix(without_scale(world).tolist())


@contextmanager
def _patterns_of(scene: Scene, crowd: Object, models: list[Object]) -> Iterator[list[Pattern]]:
    planet = settings(crowd).crowd.planet
    patterns: list[Pattern] = []
    was_source = is_source(planet)
    try:
        for model in models:
            tops = [model, *stray_skins(model, scene)]
            family = [obj for top in tops for obj in (top, *links.descendants(top, scene.objects))]
            patterns.append(
                crowd_copies.make_pattern(list(dict.fromkeys(family)), scene.collection)
            )
        if not was_source:
            checks.check_editable(planet)
            settings(planet).gravity.enabled = True
        yield patterns
    except BaseException as error:
        if is_source(planet) and not was_source:
            settings(planet).gravity.enabled = False
        if isinstance(error, NebulaError):
            problem = error.problem
            for pattern, model in zip(patterns, models, strict=False):
                problem = problem.renamed(pattern.top.name, model.name)
            raise NebulaError(problem) from error
        raise
    finally:
        crowd_copies.remove(obj for pattern in patterns for obj in pattern.objects)


def _plan(
    scene: Scene,
    crowd: Object,
    patterns: dict[Object, Pattern],
    spawns: Spawns,
    last: int,
    replaced: set[Object],
) -> ScatterPlan:
    if settings(crowd).crowd.kind != "WALKERS":
        return plan_orbiters(_reader_for(scene, crowd), crowd, list(patterns.values()), spawns)
    if not len(spawns.slot):
        return ScatterPlan(lambda _member, _index: None, [])
    prototypes = {
        model: prepare_walker(scene, pattern, crowd) for model, pattern in patterns.items()
    }
    return plan_walkers(_reader_for(scene, crowd), crowd, prototypes, spawns, last, replaced)


def _reader_for(scene: Scene, crowd: Object) -> SceneReader:
    """Make a reader with the planet and the target where Nebula puts them at time zero."""
    own, reader = settings(crowd).crowd, cache_of(scene).look_at(scene)
    needed = links.upstream({obj: False for obj in (own.planet, own.target) if obj})
    moving = [obj for obj in needed if is_driven(obj) and obj in reader.objects]
    return replace(reader, solved=solve(reader, moving, reader.start_frame, reader.start_frame))


def _make_members(
    collection: Collection,
    patterns: list[Pattern],
    spawns: Spawns,
    plan: ScatterPlan,
    kept: Container[int],
) -> dict[int, Object]:
    for obj in (obj for pattern in patterns for obj in pattern.objects):
        # Out of the way of the members' names. A copy is sorted in from the end of the list.
        obj.name = "~Nebula Pattern"
    made = {}
    for index, slot in enumerate(spawns.slot.tolist()):
        if slot not in kept:
            made[slot] = patterns[spawns.model[index]].copy(slot + 1, collection)
            plan.apply(made[slot], index)
    return made


def _collection_for(scene: Scene, crowd: Object) -> Collection:
    if collection := members.collection_of(crowd):
        if not crowd.users_collection:  # it was deleted, but its collection has kept it alive
            collection.objects.link(crowd)
        return collection
    collection = bpy.data.collections.new(crowd.name)
    collection[members.OWNER] = crowd
    scene.collection.children.link(collection)
    for other in crowd.users_collection:
        other.objects.unlink(crowd)
    collection.objects.link(crowd)
    return collection


class Reference(NamedTuple):
    """The names of a copy, and of something outside its crowd that points to it."""

    copy: str
    user: str


def references_to(old: set[Object]) -> dict[Object, Reference]:
    found = bpy.data.user_map(subset=old) if old else {}
    users = {obj: [user.name for user in found[obj] - old if _points(user)] for obj in old}
    for scene in filter(uses_nebula, bpy.data.scenes):
        own = scene_settings(scene)
        for obj in old & {own.origin.target, own.physics.actor, own.physics.planet, own.sky.sun}:
            users[obj].append(scene.name)
    return {obj: Reference(obj.name, min(names)) for obj, names in users.items() if names}


def _points(user: ID) -> bool:
    return not (isinstance(user, _HOLDERS) or proxies.is_proxy(user))


def release_names(old: set[Object], references: dict[Object, Reference]) -> None:
    """Free the old copies' names. Those that are pointed to stay until `remap_users`."""
    proxies.hide(*references)
    crowd_copies.remove(old - references.keys())
    for obj in references:
        obj.name = ".Nebula Retired"
        for collection in obj.users_collection:  # or its successor would be linked twice
            collection.objects.unlink(obj)


def remap_users(references: dict[Object, Reference], new: set[Object]) -> list[str]:
    """Point a hat, a camera or the like to the new copy of the same name, or return a warning."""
    successors, warnings = {obj.name: obj for obj in new}, []
    for obj, reference in sorted(references.items(), key=lambda pair: pair[1]):
        if successor := successors.get(reference.copy):
            obj.user_remap(successor)
        else:
            warnings.append(
                f'"{reference.user}" has lost "{reference.copy}", as no copy has that name now'
            )
    crowd_copies.remove(references)
    return warnings
