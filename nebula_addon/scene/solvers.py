"""Blender's own solvers in a scene, and how hard a force field must pull on each."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, ParticleSettings, Scene

from ..core.errors import Problem, first_few
from .bakes.authored import Authored

_SAME_MASS = 0.01


class Solver(NamedTuple):
    """The rigid body world, or one kind of particle."""

    name: str
    particles: ParticleSettings | None
    objects: list[Object]
    # A field gives a force, so this much of its strength gives one unit of acceleration.
    inertia: float
    problem: Problem | None  # why no field can make all of it fall alike


def solvers_of(scene: Scene) -> list[Solver]:
    """The solvers whose objects a force field can make fall."""
    return [*_rigid_bodies(scene), *_particles(scene)]


def weights_of(scene: Scene, particles: ParticleSettings | None) -> Any:
    owner = particles or scene.rigidbody_world
    return owner and owner.effector_weights


def _rigid_bodies(scene: Scene) -> Iterator[Solver]:
    world = scene.rigidbody_world
    members = world.collection.all_objects if world and world.collection else ()
    bodies = sorted(filter(_falls, members), key=lambda obj: obj.name_full)
    if not bodies:
        return
    # One that is animated throughout never falls.
    free = [obj for obj in bodies if not _is_always_animated(obj)]
    masses = Counter(obj.rigid_body.mass for obj in free or bodies)
    mass, problem = masses.most_common(1)[0][0], None
    if odd := [obj for obj in free if not np.isclose(obj.rigid_body.mass, mass, _SAME_MASS)]:
        cause = f"{_names(odd)}: rigid_body.mass is not {mass:g}, as it is for the other bodies"
        cause += ", and no force field pulls different masses alike"
        problem = Problem("", cause, "give them one mass, or key scene gravity")
    elif deaf := [obj for obj in free if obj.field and obj.field.type != "NONE"]:
        cause = "a body that is a force field itself feels none, so it would not fall"
        problem = Problem("", f"{_names(deaf)}: {cause}", "move its field to a child")
    # Blender divides by this, without its base.
    yield Solver("Rigid Bodies", None, bodies, mass * scene.render.fps, problem)


def _is_always_animated(obj: Object) -> bool:
    return obj.rigid_body.kinematic and not Authored(obj).is_animated("rigid_body.kinematic")


def _falls(obj: Object) -> bool:
    body = obj.rigid_body
    is_compound_part = (
        obj.parent and getattr(obj.parent.rigid_body, "collision_shape", "") == "COMPOUND"
    )
    return bool(body) and body.type == "ACTIVE" and not is_compound_part


def _particles(scene: Scene) -> Iterator[Solver]:
    emitters: dict[ParticleSettings, list[Object]] = {}
    for obj in sorted(scene.objects, key=lambda obj: obj.name_full):
        for kind in (system.settings for system in obj.particle_systems):
            if kind.type == "EMITTER" and kind.physics_type in {"NEWTON", "FLUID"}:
                emitters.setdefault(kind, []).append(obj)
    for kind, objects in emitters.items():
        mass, problem = kind.mass, None
        if kind.use_multiply_size_mass:
            mass *= kind.particle_size * (1 - kind.size_random / 2)
            if kind.size_random:
                cause = "its particles differ in mass, so the small ones would fall faster"
                problem = Problem(kind.name, cause, "turn off use_multiply_size_mass")
        yield Solver(kind.name, kind, objects, mass, problem)


def has_baked_cache(scene: Scene) -> bool:
    owners: list[Any] = [scene.rigidbody_world]
    for obj in scene.objects:
        owners += [*obj.modifiers, *obj.particle_systems]
    return any(getattr(getattr(o, "point_cache", None), "is_baked", False) for o in owners)


def _names(objects: list[Object]) -> str:
    return first_few([f'"{obj.name}"' for obj in objects], 3)
