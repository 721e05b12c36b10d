"""Make a planet's file into one mesh, centred on its main body."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Mesh, Object, Scene
from mathutils import Matrix

from ...assets.planet import add_planet
from ...core.errors import NebulaError
from ...core.math.arrays import Vectors, length
from ...core.math.transforms import affine
from ...core.world.main_body import main_body
from ...scene.evaluate import meshes
from ...scene.properties import settings
from ...scene.temporary import restore_later
from ...scene.visibility import rendered_in, rendered_objects, show_as_rendered
from ...workflows.importing.files import import_objects
from ..jobs import Job
from . import files
from .references import References


class Planet(NamedTuple):
    object: Object
    body: Vectors  # the vertices of its main body
    shape: str

    @property
    def radius(self) -> float:
        return float(length(self.body).mean())

    def scaled(self, factor: float) -> "Planet":
        self.object.data.transform(Matrix.Scale(factor, 4))
        planet = self._replace(body=self.body * factor)
        if len(self.body) < len(self.object.data.vertices):
            settings(self.object).gravity.radius = planet.radius
        return planet


@contextmanager
def planet_file(job: Job, references: References) -> Iterator[Path | None]:
    """Yield the file to import. That comes before the character's, as a .blend has to be opened.

    Only then is it known what its scene shows. Its ground is handed on in a file of its own.
    """
    path = Path(job.planet) if job.planet else None
    if path is None or path.suffix.lower() != ".blend":
        yield path
        return
    scene = files.open_blend(path, job.allow_scripts)
    references.add_open_file()
    ground = _joined(scene, rendered_objects(bpy.context.view_layer), path)
    with TemporaryDirectory() as folder:
        libraries: Any = bpy.data.libraries
        libraries.write(str(handed := Path(folder, path.name)), {ground}, path_remap="ABSOLUTE")
        yield handed


def load_planet(scene: Scene, path: Path | None) -> Planet:
    """Import a planet, or without a file generate one."""
    if path is None:
        obj = add_planet(scene)
        return Planet(obj, meshes.vertices(meshes.mesh_of(obj)), "SPHERE")
    with ExitStack() as undo:
        # The FBX and USD importers take these from their file.
        for name in ("frame_end", "frame_start"):
            restore_later(undo, scene, name)
        for name in ("fps", "fps_base"):
            restore_later(undo, scene.render, name)
        imported = import_objects(path)
    shown = set(rendered_objects(bpy.context.view_layer))
    obj = _joined(scene, [own for own in imported if own in shown], path)
    bpy.data.batch_remove(imported)
    mesh = meshes.mesh_of(obj)
    points = meshes.vertices(mesh).astype(float)
    body = main_body(points, meshes.triangles(mesh))
    mesh.transform(Matrix(affine(body.turn, -body.turn @ body.center).tolist()))
    # These shapes are fitted to the whole mesh's bounds, which anything else in it would widen.
    is_misfit = body.shape not in {"SPHERE", "PLANE"} and len(body.vertices) < len(points)
    settings(obj).gravity.shape = "MESH" if is_misfit else body.shape
    return Planet(obj, (points[body.vertices] - body.center) @ body.turn.T, body.shape)


def _joined(scene: Scene, objects: list[Object], path: Path) -> Object:
    """A new object with all the faces that these render."""
    pieces = []
    with ExitStack() as undo:
        show_as_rendered(undo, scene, list({obj for obj, _ in _with_instances(objects, Matrix())}))
        graph = bpy.context.evaluated_depsgraph_get()
        for obj, world in _with_instances(objects, Matrix()):
            if obj.type in meshes.HAS_SURFACE and _has_area(mesh := _copy(obj, graph, world)):
                pieces.append(bpy.data.objects.new("Planet", mesh))
    if not pieces:
        raise NebulaError(f'"{path}" shows no faces to walk on', "choose a file with a mesh")
    for piece in pieces:
        scene.collection.objects.link(piece)
    if len(pieces) > 1:
        with bpy.context.temp_override(active_object=pieces[0], selected_editable_objects=pieces):
            bpy.ops.object.join()
    return pieces[0]


def _with_instances(objects: list[Object], space: Matrix) -> Iterator[tuple[Object, Matrix]]:
    for obj in objects:
        yield obj, (world := space @ obj.matrix_world)
        if obj.instance_type == "COLLECTION" and (collection := obj.instance_collection):
            offset = Matrix.Translation((-collection.instance_offset)[:])
            yield from _with_instances(rendered_in(collection), world @ offset)


def _copy(obj: Object, graph: Any, world: Matrix) -> Mesh:
    mesh = bpy.data.meshes.new_from_object(obj.evaluated_get(graph))
    mesh.transform(world)
    if world.is_negative:
        mesh.flip_normals()
    return mesh


def _has_area(mesh: Mesh) -> bool:
    points = meshes.vertices(mesh)
    return bool(np.isfinite(points).all()) and any(face.area for face in mesh.polygons)
