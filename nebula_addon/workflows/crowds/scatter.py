"""Add, scatter and remove a crowd. It is planned whole first, so a failure changes nothing."""

import math
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import bpy
from bpy.types import Collection, Object, Scene
from mathutils import Matrix

from ...core.errors import NebulaError, first_few
from ...core.transforms import origin, without_scale
from ...scene import checks, crowd_edits, crowds, links
from ...scene.patches import globe_of, is_patch
from ...scene.properties import is_driven, is_source, settings
from ...scene.properties.crowd import NebulaCrowd
from ...scene.read.crowd import worlds_at_start
from ...scene.reading import Reading
from ...scene.rigs.characters import stray_skins
from ...scene.timing import animation_range
from ...write import copies
from ...write.copies import Pattern
from ..preview import live
from ..preview.motions import motions_of
from ..solve import solve
from ..upkeep import follow_edits
from . import succession
from .cast import rehearse
from .draw import Draw, Plan, draw_for
from .fit import keep_record
from .models import checked_models
from .orbiters import plan_orbiters
from .walkers import plan_walkers

_NAMES = {"WALKERS": "Crowd", "FLEET": "Fleet", "RING": "Debris Ring"}
_RING_INCLINATION, _RING_SIZE_VARIATION = math.radians(2), 0.6


@dataclass(frozen=True)
class Crowd:
    """What was scattered."""

    object: Object  # the empty that holds the settings
    members: tuple[Object, ...]
    warnings: tuple[str, ...] = ()


def add_crowd(
    scene: Scene, kind: str, set_up: Callable[[NebulaCrowd], None], last: int | None = None
) -> Crowd:
    """`set_up` gives it its models, its planet and any other settings."""
    with live.paused():
        crowd = bpy.data.objects.new(_NAMES[kind], None)
        try:
            scene.collection.objects.link(crowd)
            own = settings(crowd).crowd
            own.enabled, own.kind = True, kind
            if kind == "RING":
                own.inclination, own.size_variation = _RING_INCLINATION, _RING_SIZE_VARIATION
            set_up(own)
            _put_in_place(Reading(scene), crowd)
            return scatter(scene, crowd, last)
        except BaseException:
            bpy.data.objects.remove(crowd)
            raise


def scatter(scene: Scene, crowd: Object, last: int | None = None) -> Crowd:
    """Replace its copies, with routes that reach frame `last` and the end of the scene.

    A member that the user has edited keeps its slot, and a duplicate leaves the crowd.
    """
    _, last = animation_range(scene, None, max(last or scene.frame_end, scene.frame_end))
    with live.paused():
        follow_edits()
        listed = checked_models(Reading(scene), crowd)
        models = list(dict.fromkeys(listed))
        draw = draw_for(crowd, [*map(models.index, listed)])
        census = crowd_edits.census(crowds.collection_of(crowd))
        old, claims = census.replaceable, succession.claims_on(census.replaceable)
        kept = {slot: own[0] for slot, own in census.edited.items() if slot < len(draw.slot)}
        freed = [obj for slot, own in census.edited.items() if slot not in kept for obj in own]
        # Walkers steer round those that are kept. An orbit stays free for the one that has it.
        draw = draw.without(kept) if settings(crowd).crowd.kind == "WALKERS" else draw
        with _patterns_of(scene, crowd, models) as patterns:
            plan = _plan(scene, crowd, dict(zip(models, patterns, strict=True)), draw, last, old)
            home = _home_of(scene, crowd)
            crowd_edits.unmark(home, freed + census.others)
            succession.step_aside(old, claims)
            new = _make_members(home, patterns, draw, plan, kept)
        lost = succession.hand_over(claims, crowds.copies_of(crowd)) if claims else []
        crowd_edits.mark(home, new)
        keep_record(Reading(scene), crowd, last, plan.radii)
    live.wake()
    warnings = *plan.warnings, *_kept_warnings(kept.values()), *lost
    members = tuple(obj for _, obj in sorted((new | kept).items()))
    return Crowd(crowd, members, tuple(f'"{crowd.name}": {text}' for text in warnings))


def _kept_warnings(kept: Iterable[Object]) -> list[str]:
    if not (names := sorted(f'"{obj.name}"' for obj in kept)):
        return []
    who = first_few(names, 3)
    return [f"it keeps {who}, which you have edited; delete a member to have it replaced"]


def remove(crowd: Object) -> None:
    """What the user has edited or duplicated stays."""
    checks.check_editable(crowd)
    with live.paused():
        follow_edits()
        if home := crowds.collection_of(crowd):
            old = crowd_edits.census(home).replaceable
            crowd_edits.unmark(home, crowds.copies_of(crowd) - old)
            crowd_edits.disown(home)
            copies.remove(old)
        bpy.data.objects.remove(crowd)
        if home and not (home.objects or home.children):
            bpy.data.collections.remove(home)


def _put_in_place(reading: Reading, crowd: Object) -> None:
    """A crowd is round its target or its first model, and orbits are round the equator."""
    own = settings(crowd).crowd
    checked_models(reading, crowd)
    if own.kind == "WALKERS":
        (world,) = worlds_at_start(reading, [own.target or crowds.models_of(crowd)[0]])
        crowd.location = origin(world).tolist()
    else:
        globe = globe_of(own.planet, reading.objects) if is_patch(own.planet) else None
        (world,) = worlds_at_start(reading, [globe or own.planet])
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
            patterns.append(copies.make_pattern(list(dict.fromkeys(family)), scene.collection))
        if not was_source:
            checks.check_editable(planet)
            settings(planet).gravity.enabled = True
        yield patterns
    except BaseException as error:
        if is_source(planet) and not was_source:
            settings(planet).gravity.enabled = False
        if isinstance(error, NebulaError):
            raise NebulaError(_about_models(str(error), patterns, models)) from error
        raise
    finally:
        copies.remove(obj for pattern in patterns for obj in pattern.objects)


def _about_models(message: str, patterns: list[Pattern], models: list[Object]) -> str:
    """The user has never seen the patterns."""
    for pattern, model in zip(patterns, models, strict=False):
        message = message.replace(f'"{pattern.top.name}"', f'"{model.name}"')
    return message


def _plan(
    scene: Scene,
    crowd: Object,
    patterns: dict[Object, Pattern],
    draw: Draw,
    last: int,
    replaced: set[Object],
) -> Plan:
    if settings(crowd).crowd.kind != "WALKERS":
        return plan_orbiters(_reading_for(scene, crowd), crowd, list(patterns.values()), draw)
    if not len(draw.slot):
        return Plan(lambda _member, _index: None, [])
    players = {model: rehearse(scene, pattern, crowd) for model, pattern in patterns.items()}
    return plan_walkers(_reading_for(scene, crowd), crowd, players, draw, last, replaced)


def _reading_for(scene: Scene, crowd: Object) -> Reading:
    """With the planet and the target where Nebula puts them at time zero."""
    own, reading = settings(crowd).crowd, motions_of(scene).look_at(scene)
    needed = links.upstream({obj: False for obj in (own.planet, own.target) if obj})
    moving = [obj for obj in needed if is_driven(obj) and obj in reading.objects]
    return replace(reading, solved=solve(reading, moving, reading.start_frame, reading.start_frame))


def _make_members(
    home: Collection, patterns: list[Pattern], draw: Draw, plan: Plan, kept: Container[int]
) -> dict[int, Object]:
    for obj in (obj for pattern in patterns for obj in pattern.objects):
        obj.name = ".Nebula Pattern"  # out of the way of the members' names
    members = {}
    for index, slot in enumerate(draw.slot.tolist()):
        if slot not in kept:
            members[slot] = patterns[draw.model[index]].copy(slot + 1, home)
            plan.dress(members[slot], index)
    return members


def _home_of(scene: Scene, crowd: Object) -> Collection:
    if home := crowds.collection_of(crowd):
        if not crowd.users_collection:  # it was deleted, but its collection has kept it alive
            home.objects.link(crowd)
        return home
    home = bpy.data.collections.new(crowd.name)
    home[crowds.OWNER] = crowd
    scene.collection.children.link(home)
    for other in crowd.users_collection:
        other.objects.unlink(crowd)
    home.objects.link(crowd)
    return home
