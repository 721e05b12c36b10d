"""Find what a call or a shot file names in the open file."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import ID, Action, Collection, Object, Scene

from ...scene.rigs.characters import character_of, clip_name, clips_of
from .. import values
from ..values import BadValueError


def find_object(scene: Scene, name: str) -> Object:
    return _named(scene.objects, name, f'an object of the scene "{scene.name}"')


def find_collection(name: str) -> Collection:
    return _named(bpy.data.collections, name, "a collection")


def find_clip(scene: Scene, holder: Object, name: str) -> Action:
    character = character_of(holder, scene)
    clips = {clip_name(character, a): a for a in clips_of(character, bpy.data.actions)}
    lowered = {other.lower(): action for other, action in clips.items()}
    if action := clips.get(name) or bpy.data.actions.get(name) or lowered.get(name.lower()):
        return action
    raise BadValueError(f'has no clip "{name}"; it has: {", ".join(clips) or "none"}')


def _named(blocks: Iterable[ID], name: str, what: str) -> Any:
    by_name = {block.name: block for block in sorted(blocks, key=lambda b: not b.library)}
    for spelling in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
        if spelling in by_name:
            return by_name[spelling]
    raise BadValueError(f'"{name}" is not {what}; {values.hint(name, by_name)}')
