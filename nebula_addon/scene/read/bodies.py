"""Read worlds as ground, and a ship or a prop as the hull that comes to rest on them."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree

from ...core.errors import NebulaError, setting_error
from ...core.math import rotations
from ...core.math.arrays import Indices, Matrices, Quaternions, Vectors, length
from ...core.math.local_frame import UP, Axes, frames_of, up_of
from ...core.math.transforms import affine, invert, moved_cloud, origin
from ...core.motion import Timeline
from ...core.world.bodies import Body
from ...core.world.gravity import Source
from ...core.world.ground import Ground, Joined, OffCenter
from ...core.world.pieces import assembled
from ...core.world.surroundings import Surroundings
from .. import links
from ..bakes.authored import Authored
from ..evaluate import meshes
from ..evaluate.sampling import Sampler
from ..evaluate.scratch import scratch_scene
from ..evaluate.terrain import Terrain, read_shape, sample_deformation
from ..origin_records import site_planet
from ..patches import center_of, holes_of, is_patch, planet_frame, rest_of_planet
from ..properties import is_source, is_walker, scene_settings, settings
from ..reader import SceneReader
from ..worlds import ground_pieces, hull_pieces, planet_of, stays_on_planet, worlds_round
from .field import read_field_shape
from .props import by_mover, is_rescaled, may_move, read_poses
from .sources import read_source, source_settings

_HULL_CELLS = 24


class Planet(NamedTuple):
    world: Matrices  # without its scale
    ground: Ground


class Planets:
    """The ground of actors that keep to a planet, over some frames. Each is read once."""

    def __init__(self, reader: SceneReader, sampler: Sampler, start_index: int) -> None:
        self._reader, self._sampler, self._start = reader, sampler, start_index
        self._found: dict[tuple[Object, ...], Planet] = {}

    def under(self, walker: Object) -> Planet:
        planet, pieces = planet_of(walker), ground_pieces(self._reader, walker)
        if (key := (planet, *pieces)) not in self._found:
            found = read_moving_ground(self._reader, planet, pieces, self._sampler, self._start)
            if not found:
                raise no_faces(walker, planet, "walk" if is_walker(walker) else "drive")
            self._found[key] = Planet(planet_frame(planet, self._sampler.world(planet)), found[0])
        return self._found[key]


def no_faces(walker: Object, planet: Object, kind: str = "walk") -> NebulaError:
    cause = f'"{planet.name}" has no faces to {kind} on'
    return setting_error(walker.name, f"{kind}.planet", cause, "choose a mesh")


def read_ground(
    reader: SceneReader, planet: Object, pieces: list[Object], sampler: Sampler, start_index: int
) -> tuple[Ground, float] | None:
    """Read a planet's ground and how far it reaches from the centre, if it has any faces.

    Its props are where they stand at time zero. For those that move, see `read_moving_ground`.
    """
    found = _own_ground(reader, planet, pieces, sampler, start_index)
    if found and holes_of(planet):
        return _with_rest(reader, planet, found, sampler.world(planet)[start_index])
    return found


def read_moving_ground(
    reader: SceneReader,
    planet: Object,
    pieces: list[Object],
    sampler: Sampler,
    start_index: int,
    whole_globe: bool = False,
) -> tuple[Ground, float] | None:
    """As `read_ground`, with each prop that moves against the planet as a piece of its own."""
    fixed, movers = by_mover(reader, planet, pieces[1:])
    if not (found := read_ground(reader, planet, pieces[:1] + fixed, sampler, start_index)):
        return None
    if whole_globe and is_patch(planet):
        found = _with_rest(reader, planet, found, sampler.world(planet)[start_index])
    (ground, extent), moving = found, []
    poses = read_poses(reader, planet, list(movers), sampler.last_frame) if movers else []
    for (mover, props), (own, rescales) in zip(movers.items(), poses, strict=True):
        if terrain := _read_terrain(reader, props, mover, rescales):
            corners = terrain.mesh.vertices
            moving.append((terrain, np.array([corners.min(axis=0), corners.max(axis=0)]), own))
            extent = max(extent, float(length(origin(own)).max()) + terrain.mesh.extent)
    return assembled(ground, moving) if moving else ground, extent


def _own_ground(
    reader: SceneReader, planet: Object, pieces: list[Object], sampler: Sampler, start_index: int
) -> tuple[Ground, float] | None:
    if planet not in pieces:
        return None
    world = sampler.world(planet)
    changes = is_rescaled(world) or sampler.authored(planet).is_animated("scale")
    changes = changes or bool(by_mover(reader, planet, pieces[1:])[1])
    if not (terrain := _read_terrain(reader, pieces, None, changes)):
        return None
    center, shape = center_of(planet), terrain.mesh
    surface = OffCenter(terrain, -center) if center.any() else terrain
    ground = Ground(surface, inverted=is_source(planet) and settings(planet).gravity.invert)
    field = read_field_shape(reader, planet, world[start_index])
    extent = float(length(shape.vertices - center).max()) if center.any() else shape.extent
    return replace(ground, shape=field) if field else ground, extent


def _read_terrain(
    reader: SceneReader, pieces: list[Object], mover: Object | None, changes: bool
) -> Terrain | None:
    scene, start, needs = reader.scene, reader.start_frame, dict.fromkeys(pieces, True)
    shape = reader.cache.fetch(
        ("terrain", mover and mover.name_full, *(piece.name_full for piece in pieces)),
        (start, reader.fingerprints.of(needs), _solved_places(reader, needs)),
        lambda: read_shape(scene, pieces, start, reader.solved, mover),
    )
    if not len(shape.triangles):
        return None
    terrain = Terrain(shape, changes or _may_deform(reader, pieces, pieces[0 if mover else 1 :]))
    reader.terrains[terrain] = partial(
        sample_deformation, scene, pieces, start, reader.solved, mover
    )
    return terrain


def _may_deform(reader: SceneReader, pieces: list[Object], props: list[Object]) -> bool:
    """Whether any piece can change shape, or what a prop instances can move."""
    instanced = [b for prop in props for b in links.data_behind(prop) if isinstance(b, Object)]
    behind = links.upstream(dict.fromkeys(instanced, False))
    return any(map(links.can_deform, pieces + instanced)) or any(
        may_move(reader, o) for o in behind
    )


def _solved_places(reader: SceneReader, pieces: links.Reads) -> Hashable:
    """Where Nebula puts props at time zero, against the planet and each other."""
    others = links.upstream(pieces) if len(pieces) > 1 else {}
    motions = filter(None, (reader.solved.get(obj.name_full) for obj in others))
    return tuple(m.world[m.timeline.start_index].astype(np.float32).tobytes() for m in motions)


def _with_rest(
    reader: SceneReader, planet: Object, own: tuple[Ground, float], world: Matrices
) -> tuple[Ground, float]:
    """A globe and its patches are one ground, joined as they stand at time zero."""
    (ground, extent), others = own, rest_of_planet(planet, reader.sources)
    sampler = Sampler(reader.scene, np.array([float(reader.start_frame)]), reader.solved, others)
    frame, surfaces = planet_frame(planet, world), []
    for other in others:
        if found := _own_ground(reader, other, [other], sampler, 0):
            its_frame = planet_frame(other, sampler.world(other)[0])
            surfaces.append((found[0].surface, invert(its_frame) @ frame))
            extent = max(extent, found[1])
    return replace(ground, surface=Joined(ground.surface, tuple(surfaces))), extent


def read_body(
    reader: SceneReader,
    obj: Object,
    props: list[Object],
    sampler: Sampler,
    source: Source | None,
    start_index: int,
    from_space: bool = False,
) -> Body:
    """A ship comes `from_space`, and so meets the globe itself even where a patch stands."""
    pieces = [obj, *props] if obj.type in meshes.HAS_SURFACE else []
    bare = None, source.radius if source and not source.shape and not source.invert else 0.0
    world = planet_frame(obj, sampler.world(obj))
    found = read_moving_ground(reader, obj, pieces, sampler, start_index, whole_globe=True)
    ground, extent = found or bare
    # At a site the patch stands still, and is the ground there while the globe turns under it.
    is_sliding = obj == site_planet(reader.scene) and np.ptp(world, axis=0).any()
    if is_sliding and holes_of(obj) and not from_space:
        ground, extent = None, 0.0
    orbit = settings(obj).orbit
    orbits = orbit.center.name_full if orbit.enabled and orbit.center else None
    return Body(obj.name_full, world, source, ground, extent, orbits)


def read_hull(reader: SceneReader, obj: Object, world: Matrices, axes: Axes) -> Vectors:
    """Read an object's underside and top, with its children. An empty is one point."""
    flight = settings(obj).flight
    landings = [leg.frame_end for leg in flight.legs if flight.enabled and leg.kind == "LAND"]
    # By its last touchdown its gear is down, and an exhaust flame may be hidden.
    frame = max(landings, default=reader.start_frame)
    pieces = [
        piece
        for piece in hull_pieces(reader, obj)
        if piece == obj or not Authored(piece).values("hide_render", np.array([frame], float)).any()
    ]
    upright = rotations.to_matrix(frames_of(world[None], axes)[0]).T @ world[:3, :3]
    inputs = frame, reader.fingerprints.of(dict.fromkeys(pieces, True))
    return reader.cache.fetch(
        ("hull", obj.name_full),
        (*inputs, upright.round(6).tobytes()),
        lambda: _outline(*_geometry(reader, obj, pieces, affine(upright, np.zeros(3)), frame)),
    )


def _geometry(
    reader: SceneReader, obj: Object, pieces: list[Object], to_character: Matrices, frame: int
) -> tuple[Vectors, Indices]:
    points: list[Vectors] = [np.zeros((0, 3))]
    faces = [np.zeros((0, 3), np.intp)]
    with scratch_scene(reader.scene, dict.fromkeys([obj, *pieces], True), {}) as scratch:
        scratch.go_to(frame)
        to_own = invert(np.array(scratch.evaluated(scratch.copies[obj]).matrix_world))
        for piece, world in scratch.with_instances(pieces):
            with meshes.evaluated_mesh(piece) as mesh:
                faces.append(meshes.triangles(mesh) + sum(map(len, points)))
                placing = to_character @ to_own @ np.array(world)
                points.append(moved_cloud(placing, meshes.vertices(mesh)))
    return np.concatenate(points), np.concatenate(faces)


def _outline(points: Vectors, triangles: Indices) -> Vectors:
    """The lowest vertex in each cell of a grid, and points on the faces between them."""
    if not len(points):
        return np.zeros((1, 3))
    low, size = points.min(axis=0), np.maximum(np.ptp(points, axis=0), 1e-9)
    rising = points[np.argsort(points @ UP)]
    cells = np.round((rising - low)[:, :2] / size[:2] * _HULL_CELLS)
    lowest = rising[np.unique(cells, axis=0, return_index=True)[1]]
    # A hilltop can meet a flat belly far from any vertex.
    tree = BVHTree.FromPolygons(points.tolist(), triangles.tolist(), all_triangles=True)
    grid = np.linspace(0, 1, _HULL_CELLS + 1)
    under = low + size * np.array([(x, y, -1) for x in grid for y in grid])
    hits = [tree.ray_cast(start, UP.tolist())[0] for start in under.tolist()]
    return np.array([*lowest, rising[-1], *(hit[:] for hit in hits if hit is not None)])


def read_surroundings(
    reader: SceneReader, obj: Object, timeline: Timeline, path_world: Vectors, frame: Quaternions
) -> Surroundings:
    worlds, start = worlds_round(reader, obj), timeline.start_index
    sampler = Sampler(reader.scene, timeline.frames, reader.solved, worlds, source_settings(worlds))
    bodies = []
    for world in worlds:
        source = read_source(reader, world, sampler, start)
        # A walker keeps to its planet, whatever the range of that planet's pull.
        source = replace(source, range=0.0) if stays_on_planet(obj) else source
        props = ground_pieces(reader, obj)[1:] if world == planet_of(obj) else []
        bodies.append(read_body(reader, world, props, sampler, source, start))
    combine = scene_settings(reader.scene).combine
    return Surroundings(tuple(bodies), path_world, up_of(frame), start, timeline.fps, combine)
