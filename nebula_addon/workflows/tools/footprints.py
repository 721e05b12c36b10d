"""List a walker's footprints, and move or turn one."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector

from ...core.character.foot_events import Footfalls
from ...core.character.ground_fit.footprints import REACH
from ...core.errors import NebulaError, first_few, object_error, setting_error
from ...core.math.arrays import Floats, Matrices, Vectors, length, tangent_part
from ...core.math.local_frame import UP, up_of
from ...core.math.transforms import invert, moved, origin, turned
from ...core.motion import Motion
from ...engine import events
from ...engine.cache import cache_of
from ...engine.solve import solve
from ...scene import checks
from ...scene.properties import is_performer, is_walker, settings
from ...scene.rigs.characters import find_holder
from ...scene.timing import animation_range
from ..upkeep import follow_edits

_NEAR_ENOUGH = 0.2  # leg lengths; on stairs a foot is moved that far to stand on one tread
_FROM_THE_EDGE = 6  # frames of its contact


@dataclass(frozen=True)
class Footprint:
    """One contact of one foot with the ground."""

    foot: str
    frame_down: int  # its first on the ground, or time zero if it is down from the start
    frame_up: int  # its first in the air again, or the first past the scene's range
    location: Vector  # on the ground under the ankle, in world space on `frame_down`


class Contact(NamedTuple):
    """A footprint, as the solve has it."""

    falls: Footfalls
    number: int  # among those
    footprint: Footprint

    @property
    def world(self) -> Matrices:
        return self.falls.print_world[self.number]

    @property
    def planet(self) -> Matrices:
        return self.falls.print_planet[self.number]

    def covers(self, foot: str, frame: int) -> bool:
        own = self.footprint
        return own.foot == foot and own.frame_down <= frame < own.frame_up


def footprints(scene: Scene, character: Object) -> list[Footprint]:
    return [each.footprint for each in contacts_of(scene, _walker(scene, character))[1]]


def contacts_of(
    scene: Scene, walker: Object, frame: int | None = None
) -> tuple[Motion, list[Contact]]:
    """Its contacts in time order, from time zero to the end of the range or to this frame."""
    with events.paused():
        follow_edits()
        reader, last = cache_of(scene).look_at(scene), animation_range(scene)[1]
        last = max(last, reader.start_frame, last if frame is None else frame)
        motion = solve(reader, [walker], reader.start_frame, last)[walker.name_full]
    found = (each for each in _contacts(motion, last) if each.footprint.frame_down <= last)
    return motion, sorted(found, key=lambda each: (each.footprint.frame_down, each.falls.foot))


def _contacts(motion: Motion, last: int) -> Iterator[Contact]:
    start = motion.timeline.start
    for falls in motion.footfalls:
        for number, (lands, lifts) in enumerate(zip(falls.lands, falls.lifts, strict=True)):
            frames = start + max(int(lands), 0), min(start + int(lifts), last + 1)
            place = Vector(origin(falls.print_world[number]).tolist())
            yield Contact(falls, number, Footprint(falls.foot, *frames, place))


def move_footprint(
    scene: Scene, character: Object, foot: str, frame: int, location: Any, turn: float
) -> None:
    """Put the contact that a foot has on a frame there. It replaces an earlier edit of it."""
    walker, place_world = _walker(scene, character), _numbers("location", location, (3,))
    turn = float(_numbers("turn", turn, ()))
    checks.check_editable(walker)
    if is_performer(walker):
        cause = "is Animated, so its own keys place its feet"
        raise setting_error(walker.name, "walk.route", cause, "edit those")
    motion, contact = _contact(scene, walker, foot, frame)
    edits, before = settings(walker).walk.footprints, _saved(walker)
    try:
        earlier = [i for i, edit in enumerate(edits) if contact.covers(edit.foot, edit.frame)]
        for index in reversed(earlier):
            edits.remove(index)
        if earlier:
            motion, contact = _contact(scene, walker, foot, frame)
        _add_edit(scene, walker, motion, contact, frame, place_world, turn)
    except NebulaError:
        edits.clear()
        for values in before:
            _fill(edits.add(), values)
        raise
    walker.update_tag()
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


def _numbers(argument: str, value: Any, shape: tuple[int, ...]) -> Floats:
    with suppress(TypeError, ValueError):
        if (numbers := np.array(value, float)).shape == shape and np.isfinite(numbers).all():
            return numbers
    raise NebulaError(
        f"{argument} is {value!r}", f"give {'three numbers' if shape else 'a number'}"
    )


def _add_edit(
    scene: Scene,
    walker: Object,
    motion: Motion,
    contact: Contact,
    frame: int,
    place_world: Vectors,
    turn: float,
) -> None:
    assert motion.gait is not None
    (falls, number, own), rig = contact, motion.gait.rig
    leg = rig.legs[rig.feet.index(own.foot)].limb.length * motion.size
    # The place is taken down to the footprint's own level along gravity, and the fit does the rest.
    up = turned(invert(contact.world), _up_at(motion, own.frame_down))
    offset = moved(invert(contact.world), place_world)
    offset = (
        offset if abs(offset @ up) < REACH * leg / 2 else offset - up * (offset @ UP) / (up @ UP)
    )
    if length(offset) > REACH * leg:
        cause = f'"{own.foot}" cannot reach a place {length(offset):.3g} from its footprint'
        raise object_error(walker.name, cause, f"move it by at most {REACH * leg:.3g}")
    # Well inside the contact, so that a small change of timing does not lose it.
    inset = min((own.frame_up - own.frame_down - 1) // 2, _FROM_THE_EDGE)
    frame = min(max(frame, own.frame_down + inset), own.frame_up - 1 - inset)
    values = {"foot": own.foot, "frame": frame, "offset": offset, "turn": _wrapped(turn)}
    edit = settings(walker).walk.footprints.add()
    _fill(edit, {**values, "origin": json.dumps(falls.laid_planet[number].tolist())})
    # On a slope it slips a little as it settles, which one correction makes up for.
    for is_last in (False, True):
        reached = origin(_contact(scene, walker, own.foot, frame)[1].planet)
        miss = tangent_part(offset - moved(invert(contact.planet), reached), up)
        if length(miss) > _NEAR_ENOUGH * leg:
            cause = f'"{own.foot}" finds no footing there on frame {frame}'
            raise object_error(walker.name, cause, "choose a nearer place, outside any act")
        if not is_last and length(offset + miss) <= REACH * leg:
            edit.offset = offset + miss


def _up_at(motion: Motion, frame: int) -> Vectors:
    return up_of(motion.frame[frame - motion.timeline.first])


def _wrapped(turn: float) -> float:
    return float((turn + np.pi) % (2 * np.pi) - np.pi)


def _saved(walker: Object) -> list[dict[str, Any]]:
    return [
        {
            "offset": edit.offset[:],
            **{n: getattr(edit, n) for n in ("foot", "frame", "turn", "origin")},
        }
        for edit in settings(walker).walk.footprints
    ]


def _fill(edit: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(edit, name, value)


def turn_of(walker: Object, contact: Contact) -> float:
    """How far a footprint has been turned so far."""
    edits = settings(walker).walk.footprints
    return next((edit.turn for edit in edits if contact.covers(edit.foot, edit.frame)), 0.0)


def _contact(scene: Scene, walker: Object, foot: str, frame: int) -> tuple[Motion, Contact]:
    motion, contacts = contacts_of(scene, walker, frame)
    if not (feet := list(dict.fromkeys(falls.foot for falls in motion.footfalls))):
        raise object_error(walker.name, "its feet are not planted", "see Clip Analysis")
    if foot not in feet:
        names = first_few([f'"{name}"' for name in feet], 8)
        raise object_error(walker.name, f'it has no foot "{foot}"', f"choose from {names}")
    if not (found := next((each for each in contacts if each.covers(foot, frame)), None)):
        cause = f'"{foot}" is not on the ground on frame {frame}'
        raise object_error(walker.name, cause, "choose a frame of one of its footprints")
    return motion, found


def _walker(scene: Scene, character: Object) -> Object:
    holder = find_holder(character, scene)
    if not (is_walker(holder) or is_performer(holder)):
        raise setting_error(holder.name, "walk.enabled", "is off", "set it walking first")
    return holder
