"""Errors and warnings, each traced to the setting that causes it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from bpy.types import Object, Scene

from ...core.errors import NebulaError
from ...engine.motions import motions_of
from ...scene import checks
from ...scene.bakes.record import is_baked
from ...scene.properties import is_driven, scene_settings, settings, uses_nebula
from ...scene.reader import SceneReader
from ...scene.timing import animation_range
from ..environment import physics
from .advice import advice_for, source_advice

_MESSAGE = re.compile(r'"(?P<owner>.+?)": (?P<text>.*)', re.DOTALL)
# Quoted names are matched only to be passed over.
_PATH = re.compile(r'"[^"]*"|\b[a-z]+(?:[._][a-z]+|\[\d+\])+')


class Problem(NamedTuple):
    owner: str  # the name of the object or scene to put right
    setting: str  # a path under its `nebula`; empty if no one setting is to blame
    text: str  # with settings called by their labels
    is_error: bool


def actor_problems(reader: SceneReader, actor: Object) -> list[Problem]:
    """From what the preview has already worked out, or else from the settings alone."""
    if not is_driven(actor):
        return []
    is_live = scene_settings(reader.scene).live and not is_baked(actor)
    outcome = motions_of(reader.scene).latest(actor) if is_live else None
    if isinstance(outcome, NebulaError):
        return [_traced(reader, actor, str(outcome), is_error=True)]
    try:
        checks.check_actor(reader, actor)
        if is_live:
            checks.check_editable(actor, while_tweaking=True)
        notices = [*outcome.notices, *advice_for(reader, actor, outcome)] if outcome else []
    except NebulaError as error:
        return [_traced(reader, actor, str(error), is_error=True)]
    return [_traced(reader, actor, str(notice), is_error=False) for notice in notices]


def source_problems(reader: SceneReader) -> Iterator[Problem]:
    for source in reader.sources:
        try:
            checks.check_source(source)
        except NebulaError as error:
            yield _traced(reader, source, str(error), is_error=True)
    for notice in source_advice(reader):
        yield Problem(notice.subject, "gravity.shape", _sentence(notice.text), is_error=False)


def physics_problems(reader: SceneReader) -> dict[str, Problem]:
    """By the name of each part that no longer fits the scene."""
    scene, found = reader.scene, {}
    if not (uses_nebula(scene) and scene.is_editable):
        return {}
    own = scene_settings(scene).physics
    for name, setting, is_there, outdated in (
        ("Scene Gravity", "physics.actor", own.has_keyed_gravity, physics.gravity_outdated),
        ("Force Fields", "physics.planet", own.has_fields, physics.fields_outdated),
    ):
        try:
            if is_there and (reason := outdated(reader, *animation_range(scene))):
                text = f"Out of date: {reason}. Press the button below, or Bake"
                found[name] = Problem(scene.name, setting, text, is_error=False)
        except NebulaError as error:
            problem = scene_problem(scene, str(error), is_error=True)
            found[name] = problem._replace(setting=problem.setting or setting)
    return found


def scene_problem(scene: Scene, message: str, is_error: bool) -> Problem:
    parts = _MESSAGE.fullmatch(message)
    if parts is None or parts["owner"] != scene.name:
        return Problem(scene.name, "", message, is_error)
    return Problem(scene.name, *_labelled(scene_settings(scene), parts["text"]), is_error)


def _traced(reader: SceneReader, obj: Object, message: str, is_error: bool) -> Problem:
    """Every message names its object and its setting (see `setting_error`)."""
    parts = _MESSAGE.fullmatch(message)
    owner = reader.scene.objects.get(parts["owner"]) if parts else None
    if parts is None or owner is None:
        return Problem(obj.name, "", message, is_error)
    return Problem(owner.name, *_labelled(settings(owner), parts["text"]), is_error)


def _labelled(own: Any, text: str) -> tuple[str, str]:
    """The first setting that is named, and the text with labels in place of paths."""
    named = []

    def labelled(match: re.Match[str]) -> str:
        if label := _label(own, match[0]):
            named.append(match[0])
        return label or match[0]

    text = _sentence(_PATH.sub(labelled, text))
    return named[0] if named else "", text


def _label(own: Any, path: str) -> str | None:
    group_path, _, name = path.rpartition(".")
    try:
        group = own.path_resolve(group_path) if group_path else own
    except ValueError:
        return None
    found = group.bl_rna.properties.get(name) if hasattr(group, "bl_rna") else None
    return found.name if found else None


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
