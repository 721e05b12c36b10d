"""Scatter the crowds that a job asks for, in the open scene."""

from contextlib import suppress
from functools import partial
from typing import Any

from bpy.types import Object, Scene

from ...scene.crowds.members import copies_of, is_crowd
from ...scene.crowds.options import set_checked
from ...scene.evaluate import meshes
from ...scene.properties.crowd import NebulaCrowd
from ...scene.reader import SceneReader
from ...workflows.crowds import scatter
from ...workflows.setup import placing
from ..jobs import Job
from ..values import BadValueError
from .lookup import find_collection, find_object


def deferred_names(scene: Scene, job: Job) -> list[str]:
    """Those under `set` that scattering will replace, or may yet make."""
    found = _objects_set(scene, job)
    changed = list(filter(is_crowd, found.values()))
    if not (changed or job.crowd):
        return []
    replaced = {obj for crowd in changed for obj in copies_of(crowd)}
    return [name for name in job.set if name not in found or found[name] in replaced]


def scatter_crowds(scene: Scene, job: Job, walker: Object | None, last: int) -> list[scatter.Crowd]:
    """Those of the file whose settings the job has set, and then the job's own."""
    changed = list(filter(is_crowd, _objects_set(scene, job).values()))
    crowds = [scatter.scatter(scene, crowd, last) for crowd in changed]
    for table in job.crowd:
        set_up = partial(_set_up, scene, table, walker)
        crowds.append(scatter.add_crowd(scene, table.get("kind", "WALKERS"), set_up, last))
    return crowds


def _objects_set(scene: Scene, job: Job) -> dict[str, Object]:
    """A name that is wrong is reported when its turn comes to be set."""
    found = {}
    for name in job.set:
        with suppress(BadValueError):
            found[name] = find_object(scene, name)
    return found


def _set_up(scene: Scene, table: dict[str, Any], walker: Object | None, own: NebulaCrowd) -> None:
    given = {name: value for name, value in table.items() if name not in {"kind", "models"}}
    given |= {name: find_object(scene, given[name]) for name in given.keys() & {"planet", "target"}}
    given |= {name: find_collection(given[name]) for name in given.keys() & {"ground", "obstacles"}}
    set_checked(own, given)
    models = [find_object(scene, name) for name in table.get("models", ())] or [walker]
    for model in models:
        own.models.add().object = model
    if own.planet is None:
        reader = SceneReader(scene)
        planets = [
            source
            for source in reader.sources
            if own.kind != "WALKERS" or source.type in meshes.HAS_SURFACE
        ]
        own.planet = placing.nearest_source(reader, models[0], planets)
