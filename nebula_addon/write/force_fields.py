"""Force fields that pull toward a planet, each felt by one solver alone.

Blender's solvers read a field's strength in different units, and soft bodies with the opposite
sign. So the fields are hidden, which keeps them from all, and named in one solver's effectors.
"""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ..core.math.arrays import Floats
from ..core.world.gravity import Source
from ..scene.animation import curves
from ..scene.properties import scene_settings, uses_nebula
from ..scene.solvers import Solver, weights_of
from .settings_keys import key_settings

STRENGTH = "field.strength"
_COLLECTION = "Nebula Fields"


def strength_for(scene: Scene, solver: Solver, source: Source) -> Floats:
    """One for each of the source's frames."""
    weights = weights_of(scene, solver.particles)
    power = {"INVERSE_SQUARE": 2, "INVERSE": 1, "CONSTANT": 0}[source.falloff]
    pull = source.surface_gravity * source.radius**power * (1 if source.invert else -1)
    return pull * solver.inertia / (weights.all * weights.force)


def field_settings(source: Source) -> dict[str, float]:
    # The power acts on 1 + distance - distance_min, so from a minimum of 1 it is exact.
    return {
        "use_gravity_falloff": source.falloff == "INVERSE_SQUARE",
        "falloff_power": float(source.falloff == "INVERSE"),
        "use_min_distance": source.falloff == "INVERSE",
        "distance_min": 1.0,
        "use_max_distance": source.range > 0,
        "distance_max": source.range,
    }


def write_fields(
    scene: Scene,
    planet: Object,
    center_local: Floats,
    source: Source,
    frames: Floats,
    solvers: list[Solver],
) -> None:
    remove_fields(scene)
    own = scene_settings(scene).physics
    own.field_collection = collection = bpy.data.collections.new(_COLLECTION)
    collection.hide_viewport = collection.hide_render = True
    scene.collection.children.link(collection)
    for solver in solvers:
        entry, weights = own.fields.add(), weights_of(scene, solver.particles)
        entry.particles, entry.is_for_rigid_bodies = solver.particles, solver.particles is None
        entry.kept_effectors, entry.kept_gravity = weights.collection, weights.gravity
        entry.field = field = _new_field(f"Nebula Field {solver.name}", field_settings(source))
        _pin(field, planet, center_local)
        strength = strength_for(scene, solver, source)
        field.field.strength = strength[0]
        if np.ptp(strength):
            key_settings(field, frames, {STRENGTH: strength[:, None]})
        entry.effectors = _effectors(scene, field, weights.collection)
        weights.collection, weights.gravity = entry.effectors, 0.0
    for entry in own.fields:
        collection.objects.link(entry.field)


def remove_fields(scene: Scene) -> None:
    """A weight that the user has changed since is left as they set it."""
    own = scene_settings(scene).physics
    made: list[Any] = []
    # A copy of a scene shares the fields, and the particles' settings, of the original.
    others = [scene_settings(s).physics for s in bpy.data.scenes if s != scene and uses_nebula(s)]
    shared = {entry.field for other in others for entry in other.fields} - {None}
    for entry in own.fields:
        is_shared = entry.field in shared
        has_solver = entry.is_for_rigid_bodies or (entry.particles and not is_shared)
        if weights := has_solver and weights_of(scene, entry.particles):
            if weights.collection in (entry.effectors, None):
                weights.collection = entry.kept_effectors
            if weights.gravity == 0:
                weights.gravity = entry.kept_gravity
        if not is_shared:
            data = entry.field and curves.animation_of(entry.field)
            made += [entry.field, entry.effectors, data and data.action]
    collection = own.field_collection
    if collection and not collection.children and set(collection.objects) <= set(made):
        made.append(collection)
    elif (
        collection
        and set(collection.objects) <= shared
        and collection.name in scene.collection.children
    ):
        scene.collection.children.unlink(collection)
    own.fields.clear()
    own.field_collection = None
    bpy.data.batch_remove(list(filter(None, made)))


def users_effectors(scene: Scene) -> set[Object]:
    """The fields that a solver with no collection of its own would feel."""
    ours = {entry.field for entry in scene_settings(scene).physics.fields}

    def is_effector(obj: Object) -> bool:
        kinds = [system.settings for system in obj.particle_systems]
        fields = [obj.field, *(f for k in kinds for f in (k.force_field_1, k.force_field_2))]
        return any(field and field.type != "NONE" for field in fields)

    return {
        obj for obj in _enabled(scene.view_layers[0].layer_collection) - ours if is_effector(obj)
    }


def _enabled(layer: bpy.types.LayerCollection) -> set[Object]:
    if layer.collection.hide_viewport:
        return set()
    own = set() if layer.exclude else set(layer.collection.objects)
    return own.union(*map(_enabled, layer.children))


def _effectors(scene: Scene, field: Object, kept: Collection | None) -> Collection:
    """The field, and all that the solver felt before."""
    collection = bpy.data.collections.new(field.name)
    collection.objects.link(field)
    if kept:
        collection.children.link(kept)
    for obj in () if kept else users_effectors(scene):
        collection.objects.link(obj)
    return collection


def _new_field(name: str, settings: Mapping[str, float]) -> Object:
    field = bpy.data.objects.new(name, None)
    # Only an operator can give an object field settings.
    with bpy.context.temp_override(object=field, active_object=field):
        bpy.ops.object.forcefield_toggle()
    for setting, value in settings.items():
        setattr(field.field, setting, value)
    return field


def _pin(field: Object, planet: Object, center_local: Floats) -> None:
    """Pin a field to the planet by a constraint, so that the planet gains no child."""
    field.location = center_local.tolist()
    constraint: Any = field.constraints.new("COPY_TRANSFORMS")
    constraint.target, constraint.mix_mode = planet, "BEFORE_FULL"
