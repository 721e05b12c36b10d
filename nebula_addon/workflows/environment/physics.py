"""Give Blender's own solvers the local down: by keyed scene gravity, or by force fields."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene
from numpy.typing import ArrayLike

from ...core.errors import ITSELF, NebulaError, setting_error
from ...core.math.arrays import Floats, Vectors, length
from ...core.math.transforms import invert, moved, origin
from ...core.world.gravity import NO_SOURCE, WEIGHTLESS, Source, field_along, field_at
from ...engine import events
from ...engine.cache import cache_of
from ...scene.animation import curves
from ...scene.properties import is_source, scene_settings, settings
from ...scene.reader import SceneReader
from ...scene.rigs.characters import actor_of
from ...scene.solvers import Solver, has_baked_cache, solvers_of, weights_of
from ...scene.versions import adopt, check_readable
from ...scene.worlds import sources_felt
from ...write import force_fields, scene_gravity
from ...write.settings_keys import first_difference
from .shown import read_shown

# The field pulls toward a point, which is fair for these and nonsense for the other shapes.
_ROUND = {"SPHERE", "MESH", "BOX"}


class _Fields(NamedTuple):
    planet: Object
    center_local: Vectors
    source: Source
    frames: Floats
    solvers: list[Solver]


def key_scene_gravity(
    scene: Scene, first: int, last: int, chosen: Object | None = None
) -> list[str]:
    """Key the gravity on `physics.actor`, or else on the chosen object. Returns warnings."""
    check_readable(scene)
    scene_gravity.check_keyable(scene)
    own = scene_settings(scene).physics
    with events.paused():
        actor = own.actor or (chosen and actor_of(scene, chosen))
        gravity = _gravity_on(cache_of(scene).look_at(scene), actor, first, last)
        own.actor = actor
        scene_gravity.write_gravity(scene, np.arange(first, last + 1.0), gravity)
        adopt(scene)
    return _after_change(scene)


def restore_scene_gravity(scene: Scene) -> list[str]:
    scene_gravity.restore_gravity(scene)
    return _after_change(scene)


def gravity_outdated(reader: SceneReader, first: int, last: int) -> str | None:
    gravity = _gravity_on(reader, scene_settings(reader.scene).physics.actor, first, last)
    values = scene_gravity.gravity_values(gravity)
    frame = first_difference(reader.scene, np.arange(first, last + 1.0), values)
    return None if frame is None else f"it differs from its actor's from frame {frame}"


def _gravity_on(reader: SceneReader, actor: Object | None, first: int, last: int) -> Vectors:
    scene = reader.scene
    actor = _present(reader, "actor", actor)
    sources = sources_felt(reader, actor)
    worlds, pulls = read_shown(reader, [actor], sources, first, last, as_if_baked=True)
    combine = scene_settings(scene).combine
    gravity = field_along(origin(worlds[actor]), pulls, combine, path_from=0).gravity_world
    if length(gravity).max() < WEIGHTLESS:
        cause = f'"{actor.name}" feels no gravity'
        raise setting_error(
            scene.name, "physics.actor", cause, "choose an object that a source pulls on"
        )
    return gravity


def add_force_fields(
    scene: Scene, first: int, last: int, chosen: Object | None = None
) -> list[str]:
    """Pull toward `physics.planet`, the chosen source or the ruling one. Returns warnings."""
    check_readable(scene)
    if not scene.is_editable:
        cause = "is linked from another file"
        raise setting_error(scene.name, ITSELF, cause, "add the fields there")
    with events.paused():
        plan = _plan_fields(cache_of(scene).look_at(scene), chosen, first, last)
        scene_settings(scene).physics.planet = plan.planet
        force_fields.write_fields(scene, *plan)
        adopt(scene)
    warnings = []
    if settings(plan.planet).gravity.shape != "SPHERE":
        warnings.append(
            f'"{plan.planet.name}": the fields pull toward its origin, as a sphere does'
        )
    return warnings + _after_change(scene)


def remove_force_fields(scene: Scene) -> list[str]:
    force_fields.remove_fields(scene)
    return _after_change(scene)


def fields_outdated(reader: SceneReader, first: int, last: int) -> str | None:
    scene, plan = reader.scene, _plan_fields(reader, None, first, last)
    entries = {
        entry.particles: entry
        for entry in scene_settings(scene).physics.fields
        if entry.field and entry.effectors and (entry.particles or entry.is_for_rigid_bodies)
    }
    for solver in plan.solvers:
        entry, weights = entries.get(solver.particles), weights_of(scene, solver.particles)
        if entry is None or weights.collection != entry.effectors:
            return f'"{solver.name}" has no field'
        felt = set(entry.effectors.objects) - {entry.field}
        if not entry.kept_effectors and felt != force_fields.users_effectors(scene):
            return "your own force fields have changed"
        if not _is_as_planned(scene, entry.field, solver, plan):
            return f'the field for "{solver.name}" no longer has the pull of "{plan.planet.name}"'
    return None


def _is_as_planned(scene: Scene, field: Object, solver: Solver, plan: _Fields) -> bool:
    curve = curves.active_curves(field).get((force_fields.STRENGTH, 0))
    strength = curves.evaluate(curve, plan.frames) if curve else field.field.strength
    pairs: list[tuple[ArrayLike, ArrayLike]] = [
        (getattr(field.field, n), v) for n, v in force_fields.field_settings(plan.source).items()
    ]
    pairs += [(strength, force_fields.strength_for(scene, solver, plan.source))]
    targets = [getattr(constraint, "target", None) for constraint in field.constraints]
    return plan.planet in targets and all(np.allclose(*pair, 1e-4) for pair in pairs)


def _plan_fields(reader: SceneReader, chosen: Object | None, first: int, last: int) -> _Fields:
    scene, solvers = reader.scene, solvers_of(reader.scene)
    if not solvers:
        cause = "has nothing for a force field to pull"
        raise setting_error(
            scene.name, ITSELF, cause, "add an active rigid body or an emitter of particles first"
        )
    for solver in solvers:
        weights = weights_of(scene, solver.particles)
        if solver.particles and not solver.particles.is_editable:
            raise setting_error(solver.name, ITSELF, "is linked from another file", "make it local")
        if solver.problem:
            raise NebulaError(solver.problem)
        if not weights.all * weights.force:
            cause = "shut out force fields"
            raise setting_error(
                solver.name, "its Field Weights", cause, "raise All and Force above zero"
            )
    planet = scene_settings(scene).physics.planet or (chosen if chosen in reader.sources else None)
    planet = _present(reader, "planet", planet or _ruler(reader, solvers, first))
    if not is_source(planet) or settings(planet).gravity.shape not in _ROUND:
        cause = f'"{planet.name}" is not a round gravity source'
        raise setting_error(scene.name, "physics.planet", cause, "choose one, or key scene gravity")
    worlds, (source,) = read_shown(reader, [planet], [planet], first, last, as_if_baked=True)
    center_local = moved(invert(worlds[planet][0]), origin(source.world[0]))
    return _Fields(planet, center_local, source, np.arange(first, last + 1.0), solvers)


def _ruler(reader: SceneReader, solvers: list[Solver], frame: int) -> Object | None:
    """The source that rules most of the simulated objects."""
    objects = [obj for solver in solvers for obj in solver.objects]
    worlds, pulls = read_shown(reader, objects, reader.sources, frame, frame)
    points = np.stack([origin(worlds[obj]) for obj in objects], axis=1)
    rulers = field_at(points, pulls, np.ones((len(pulls), len(objects)), bool)).ruler[0]
    votes = np.bincount(rulers[rulers != NO_SOURCE], minlength=len(pulls))
    return reader.sources[int(np.argmax(votes))] if pulls else None


def _present(reader: SceneReader, setting: str, obj: Object | None) -> Object:
    if obj is None or obj not in reader.objects:
        problem = "is empty" if obj is None else f'"{obj.name}" is not in the scene'
        raise setting_error(reader.scene.name, f"physics.{setting}", f"{problem}", "choose another")
    return obj


def _after_change(scene: Scene) -> list[str]:
    # An edit makes Blender drop what it has simulated so far, which writing keys does not.
    scene.gravity = scene.gravity[:]
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    if has_baked_cache(scene):
        return [f'"{scene.name}": baked physics caches still hold the old gravity; bake them again']
    return []
