"""Find where a route leads through scenery: what is parented to the planet, or instanced on it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree

from ...core.math.arrays import Floats, Matrices, Vectors, cross, dot, length, unit
from ...core.math.local_frame import up_of
from ...core.math.transforms import axis_lengths, invert, moved, origin, turned, without_scale
from ...core.motion import Motion
from ..evaluate import meshes
from ..evaluate.sampling import Sampler
from ..evaluate.scratch import scratch_scene
from ..evaluate.terrain import GroundMesh
from ..patches import is_patch
from ..properties import is_source
from ..reader import SceneReader, once_per_look
from ..worlds import ground_pieces, has_surface, planet_of
from .props import mover_of

# In leg lengths. What is lower than a walker's knee is no wall.
_KNEE, _BROAD, _THICKEST = 0.65, 0.4, 50.0
_ROUND = np.linspace(0, 2 * np.pi, 8, endpoint=False) + 0.1


class _Scenery(NamedTuple):
    """One entry for each thing, at time zero and in the planet's own space, without its scale."""

    names: list[str]
    shapes: list[GroundMesh]  # instances share one
    worlds: Matrices
    radii: Floats  # about their origins


def scenery_met(reader: SceneReader, walker: Object, motion: Motion) -> list[tuple[int, str]]:
    """The frame on which a walker first goes into each solid thing, with that thing's name."""
    planet, line = (motion.gait or motion.vehicle) and planet_of(walker), motion.timeline
    if not planet or motion.grounded is None:
        return []
    apart = ground_pieces(reader, walker)[1:]
    if not (objects := _scenery_of(reader, planet, tuple(apart))):
        return []
    scenery = _read(reader, planet, objects)
    leg = 2 * motion.vehicle.radius if motion.vehicle else motion.gait.rig.leg_length * motion.size
    world = Sampler(reader.scene, line.frames, reader.solved, [planet]).world(planet)
    to_planet, centres = invert(without_scale(world)), origin(scenery.worlds)
    up = unit(turned(to_planet, up_of(motion.frame)))
    knees = moved(to_planet, motion.position_world) + up * _KNEE * leg
    steps = np.diff(knees, axis=0) * motion.grounded[1:, None]
    low, high = knees.min(axis=0), knees.max(axis=0)
    near = length(centres - np.clip(centres, low, high)) <= scenery.radii
    found, spans = [], length(steps)
    for index in np.flatnonzero(near).tolist():
        gaps = length(knees[:-1] - centres[index]) - scenery.radii[index]
        for row in np.flatnonzero((gaps <= spans) & (spans > 0)).tolist():
            own = scenery.shapes[index], scenery.worlds[index]
            if _enters(*own, knees[row], steps[row], up[row], leg):
                found.append((int(line.frames[row + 1]), scenery.names[index]))
                break
    return sorted(found)


@once_per_look
def _scenery_of(
    reader: SceneReader, planet: Object, props: tuple[Object, ...]
) -> tuple[Object, ...]:
    """What is fixed to a planet and is no ground, and the planet if it may instance anything."""
    own, modifiers = mover_of(reader, planet), (m.type for m in planet.modifiers if m.show_render)
    instances = planet.instance_type != "NONE" or not {"NODES", "PARTICLE_SYSTEM"}.isdisjoint(
        modifiers
    )
    children = [
        obj
        for obj in reader.character(planet).members
        if has_surface(obj) and obj not in props and mover_of(reader, obj) == own
        if not (obj.hide_render or is_source(obj) or is_patch(obj))
    ]
    return *[planet][:instances], *children


@once_per_look
def _read(reader: SceneReader, planet: Object, objects: tuple[Object, ...]) -> _Scenery:
    """All is read with the planet's own motion, as it is only wanted in the planet's frame."""
    shapes: dict[int, GroundMesh] = {}
    found = []
    with scratch_scene(reader.scene, dict.fromkeys(objects, True), {}) as scratch:
        scratch.go_to(reader.start_frame)
        ground = scratch.evaluated(scratch.copies[planet])
        names = {copy: obj.name for obj, copy in scratch.copies.items()}
        to_planet = invert(without_scale(np.array(ground.matrix_world)))
        for piece, world in scratch.with_instances(list(objects)):
            if piece.type not in meshes.HAS_SURFACE or piece.data == ground.data:
                continue
            if (key := piece.data.as_pointer()) not in shapes:
                with meshes.evaluated_mesh(piece) as mesh:
                    shapes[key] = GroundMesh(meshes.vertices(mesh), meshes.triangles(mesh))
            name = names.get(piece.original, piece.original.name)
            found.append((name, shapes[key], np.array(world)))
    found = [each for each in found if len(each[1].triangles)]
    worlds = to_planet @ np.array([each[2] for each in found]).reshape(-1, 4, 4)
    radii = np.array([each[1].extent for each in found]) * axis_lengths(worlds).max(axis=1)
    return _Scenery([each[0] for each in found], [each[1] for each in found], worlds, radii)


def _enters(
    shape: GroundMesh, world: Matrices, start: Vectors, step: Vectors, up: Vectors, leg: float
) -> bool:
    """Whether a step crosses a broad surface, or leads into something closed. Grass is neither."""
    into, tree = invert(world), shape.tree
    way = turned(into, step)
    hit = tree.ray_cast(moved(into, start).tolist(), way.tolist(), float(length(way)))[0]
    if hit is None:
        return False
    ahead, place = unit(step), moved(world, np.array(hit))
    cosines, sines, left = np.cos(_ROUND)[:, None], np.sin(_ROUND)[:, None], cross(up, ahead)
    starts = moved(into, place + (cosines * up + sines * left - ahead) * _BROAD * leg)
    through = turned(into, 2 * _BROAD * leg * ahead)
    gaps = shape.cast_each(starts, np.tile(through, (len(starts), 1)), float(length(through)))
    if np.isfinite(gaps).all():
        return True
    inside, ways = moved(into, place + 0.01 * leg * ahead), cosines * ahead + sines * left
    facings = set(_facings(tree, inside, turned(into, ways * _THICKEST * leg)))
    return len(facings) == 1 and 0 not in facings


def _facings(tree: BVHTree, start: Vectors, rays: Vectors) -> Iterator[float]:
    """Which side of a face each ray meets first, or zero if none."""
    for ray in rays:
        normal = tree.ray_cast(start.tolist(), ray.tolist(), float(length(ray)))[1]
        yield 0.0 if normal is None else float(np.sign(dot(np.array(normal), ray)))
