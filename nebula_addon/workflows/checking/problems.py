"""Errors and warnings, each traced to the setting that causes it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bpy.types import Object, Scene

from ...core.errors import ITSELF, NebulaError, Problem
from ...engine.cache import cache_of
from ...kinds import check_actor
from ...scene import checks
from ...scene.bakes.record import is_baked
from ...scene.properties import is_driven, scene_settings, settings, uses_nebula
from ...scene.reader import SceneReader
from ...scene.timing import animation_range
from ..baking.advice import advice_for, source_advice
from ..environment import physics


class Diagnostic(NamedTuple):
    """A problem as a panel shows it."""

    owner: str  # the name of the object or scene to put right
    setting: str  # a path under its `nebula`; empty if no one setting is to blame
    text: str  # with settings called by their labels
    is_error: bool


def actor_problems(reader: SceneReader, actor: Object) -> list[Diagnostic]:
    """An actor's problems, from what the preview has solved, or else from its settings."""
    if not is_driven(actor):
        return []
    is_live = scene_settings(reader.scene).live and not is_baked(actor)
    outcome = cache_of(reader.scene).latest(actor) if is_live else None
    if isinstance(outcome, NebulaError):
        return [diagnose(reader.scene, actor, outcome.problem, is_error=True)]
    try:
        check_actor(reader, actor)
        if is_live:
            checks.check_editable(actor, while_tweaking=True)
        notices = [*outcome.notices, *advice_for(reader, actor, outcome)] if outcome else []
    except NebulaError as error:
        return [diagnose(reader.scene, actor, error.problem, is_error=True)]
    return [diagnose(reader.scene, actor, notice, is_error=False) for notice in notices]


def source_problems(reader: SceneReader) -> Iterator[Diagnostic]:
    for source in reader.sources:
        try:
            checks.check_source(source)
        except NebulaError as error:
            yield diagnose(reader.scene, source, error.problem, is_error=True)
    for notice in source_advice(reader):
        yield diagnose(reader.scene, reader.scene.objects[notice.owner], notice, is_error=False)


def physics_problems(reader: SceneReader) -> dict[str, Diagnostic]:
    """The scene gravity and force fields that no longer fit the scene, by name."""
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
                found[name] = Diagnostic(scene.name, setting, text, is_error=False)
        except NebulaError as error:
            problem = diagnose(scene, scene, error.problem, is_error=True)
            found[name] = problem._replace(setting=problem.setting or setting)
    return found


def diagnose(scene: Scene, subject: Object | Scene, problem: Problem, is_error: bool) -> Diagnostic:
    """Place a problem that `subject` ran into on the panel of its owner, if that has one."""
    owner = scene.objects.get(problem.owner) if isinstance(subject, Object) else None
    if not (owner := subject if subject.name == problem.owner else owner):
        return Diagnostic(subject.name, "", str(problem), is_error)
    own = settings(owner) if isinstance(owner, Object) else scene_settings(owner)
    label = "it" if problem.setting == ITSELF else _label(own, problem.setting) or problem.setting
    text = problem.sentence(label)
    for path in problem.mentions:
        text = text.replace(path, _label(own, path) or path)
    setting = next((path for path in (problem.setting, *problem.mentions) if _label(own, path)), "")
    return Diagnostic(owner.name, setting, text, is_error)


def _label(own: Any, path: str) -> str | None:
    group_path, _, name = path.rpartition(".")
    try:
        group = own.path_resolve(group_path) if group_path else own
    except ValueError:
        return None
    found = group.bl_rna.properties.get(name) if hasattr(group, "bl_rna") else None
    return found.name if found else None
