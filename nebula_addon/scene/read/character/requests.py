"""What an analysis is asked for, and a fingerprint of all that it then reads."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from bpy.types import ID, Action, Object

from ....core.math.arrays import Vectors
from ... import links
from ...animation import curves, looped, paths
from ...bakes.authored import hidden_values
from ...bakes.record import record_of
from ...changes.fingerprints import Cache, Fingerprints, typed_name
from ...evaluate.sampling import Sampler
from ...properties import settings
from ...reader import SceneReader, once_per_look
from ...rigs.characters import Character, clip_curves, without_number
from ...rigs.clip_properties import animated_blocks
from ...rigs.switches import keyed_switches
from .clip_values import shares_of, shares_print


class Clips(NamedTuple):
    """By the names of their settings."""

    action: Action | None = None
    run_action: Action | None = None
    idle_action: Action | None = None
    start_action: Action | None = None
    air_action: Action | None = None
    land_action: Action | None = None


@dataclass(frozen=True)
class Request:
    """Which clips to analyse, and how the holder stands. The corrections are in its settings."""

    clips: Clips
    shape: Vectors
    ups: list[Vectors]
    forward: Vectors


def reads_others(character: Character) -> bool:
    """Whether a constraint, a driver or a modifier has a say from outside the character."""
    holder, family = character.holder, {character.holder, *character.members}
    found = (
        link
        for obj in {holder, *character.parts, *character.meshes}
        for link in links.links_of(obj, True)
    )
    return any(link.target not in family and link.holder != holder for link in found)


@once_per_look
def _prints(reader: SceneReader) -> Fingerprints:
    """Whole fingerprints. A bake takes nobody's word that weights and shapes are as they were."""
    return reader.fingerprints if reader.is_compared else Fingerprints(reader.scene, Cache())


@once_per_look
def body_print(reader: SceneReader, holder: Object) -> Hashable:
    """All that an evaluator reads. The holder's place, size and route are no part of it."""
    prints, character = _prints(reader), reader.character(holder)
    pieces = [obj for obj in (*character.parts, *character.meshes) if obj != holder]
    body = (
        prints.shape(holder),
        prints.rig_drivers(holder),
        *((prints.motion(obj), prints.shape(obj)) for obj in pieces),
    )
    return (
        _anonymous(body, character),
        tuple(obj.type for obj in character.members),
        holder.rotation_mode,
        tuple(
            (path, *values)
            for path, values in _under_bake(holder).items()
            if _poses_bone(path) and values != paths.REST[paths.split_bone(path)[1]].tolist()
        ),
        # The parts of a clip for several objects are found by those objects' names.
        holder.type != "ARMATURE" and holder.name_full,
    )


def clip_print(reader: SceneReader, clip: Action | None) -> Hashable:
    """A duplicated character has a duplicate of its clip, which only a number tells from that."""
    if clip is None:
        return None
    return without_number(clip.name), *_prints(reader).keys_in(clip)


def request_print(reader: SceneReader, character: Character, request: Request) -> Hashable:
    """With `clip_print` for each of its clips, this is all that a request adds to the body."""
    holder = character.holder
    own, clips = settings(holder), list(filter(None, request.clips))
    return (
        tuple(_shared_curves(character, clips)) if character.parts else None,
        shares_print(reader, holder, clips),
        tuple(_own_values(reader, character, clips)),
        # Travel that a clip keys on the holder is measured by its scale.
        any("location" in _paths_of(reader, clip) for clip in clips) and holder.scale[:],
        frozenset(path for path, _ in curves.strip_channels(reader.authored(holder).tracks)),
        np.array([request.shape, request.forward, *request.ups]).round(4).tobytes(),
        own.is_property_set("up_axis"),
        tuple(own.walk.feet.keys()),
        (own.walk.detect_facing, own.walk.detect_cycle, own.walk.cycle_start, own.walk.cycle_end),
        reader.fps,
        reader.start_frame,
        _switches(reader, holder),
    )


@once_per_look
def _switches(reader: SceneReader, holder: Object) -> Hashable:
    """What the user keys on the rig beside its pose, as it is at time zero."""
    if not (keyed := [(holder, path) for path in keyed_switches(holder, reader.authored(holder))]):
        return None
    sampler = Sampler(reader.scene, np.array([float(reader.start_frame)]), {}, (), keyed)
    return tuple((path, sampler.values(obj, path).tobytes()) for obj, path in keyed)


def _shared_curves(character: Character, clips: Iterable[Action]) -> Iterator[Hashable]:
    """Which of its objects play what, as a clip's curves may be spread over several actions."""
    family = [character.holder, *character.parts]
    for clip in clips:
        for obj, own in clip_curves(character, clip).items():
            yield family.index(obj), *((channel, curves.checksum(c)) for channel, c in own.items())


def _own_values(
    reader: SceneReader, character: Character, clips: list[Action]
) -> Iterator[Hashable]:
    """The user's values of all that one clip may key and another not, under any preview or bake."""
    holder = character.holder
    keyed: dict[ID, set[str]] = {
        holder: {path for clip in clips for path in _paths_of(reader, clip)} - paths.REST.keys()
    }
    for block in animated_blocks(character):
        shares = shares_of(holder, block, clips)
        keyed[block] = {path for share in shares for path, _ in curves.curves_of(*share)}
    for block, own in keyed.items():
        hidden = looped.own_values(block) | (_under_bake(holder) if block == holder else {})
        for path in sorted(own - paths.REST.keys()):
            value = hidden[path] if path in hidden else paths.read(block, path)
            yield value is not None and tuple(value)


def _under_bake(holder: Object) -> dict[str, list[float]]:
    return hidden_values(holder, record) if (record := record_of(holder)) else {}


def _anonymous(fingerprint: tuple[Hashable, ...], character: Character) -> Hashable:
    """The fingerprint with the character's objects and their data known by place, not by name."""
    family = character.holder, *character.members
    places: dict[Hashable, Hashable] = {}
    for place, obj in enumerate(family):
        shaping = links.with_shape_keys(obj.data)
        places |= {typed_name(block): (place, block.id_type) for block in shaping}
        places[obj.name_full] = (place,)

    def renamed(part: tuple[Hashable, ...]) -> Hashable:
        return tuple([renamed(p) if type(p) is tuple else places.get(p, p) for p in part])

    return renamed(fingerprint)


@once_per_look
def _paths_of(_reader: SceneReader, clip: Action) -> set[str]:
    """What a clip keys, but for the transforms of bones."""
    keyed = {path for slot in curves.slots_of(clip) for path, _ in curves.curves_of(clip, slot)}
    return {path for path in keyed if not _poses_bone(path)}


def _poses_bone(path: str) -> bool:
    bone, name = paths.split_bone(path)
    return bool(bone) and name in paths.REST
