"""Sources of every shape."""

import bmesh
import bpy
import numpy as np

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin

from .scenes import add_ball, add_curve, add_mesh, configure, evaluated, play
from .scoring import Terrain, world_points


def as_source(obj, **settings):
    configure(obj.nebula.gravity, enabled=True, **settings)
    return obj


def add_world(name="Planet", radius=10.0, location=(0, 0, 0), **settings):
    return as_source(add_ball(radius, location, 4, name), radius=radius, **settings)


def add_shaped(shape, bevel=0.0, **settings):
    """Each reaches 5 from its origin along X, and is flat or round there."""

    def box(mesh):
        bmesh.ops.create_cube(mesh, size=10)
        if bevel:
            bmesh.ops.bevel(
                mesh, geom=mesh.edges[:], offset=bevel, segments=8, profile=0.5, affect="EDGES"
            )

    def cylinder(mesh):
        bmesh.ops.create_cone(mesh, segments=96, radius1=5, radius2=5, depth=30)

    def plane(mesh):
        bmesh.ops.create_grid(mesh, x_segments=1, y_segments=1, size=5)

    if shape == "TORUS":
        bpy.ops.mesh.primitive_torus_add(
            major_radius=3.5, minor_radius=1.5, major_segments=64, minor_segments=32
        )
        obj = bpy.context.object
    elif shape == "CURVE":
        obj = add_curve([(0, -20, 0), (0, 20, 0)], "POLY")
        obj.data.bevel_depth, obj.data.bevel_resolution = 5, 24
    else:
        obj = add_mesh("World", {"CYLINDER": cylinder, "PLANE": plane}.get(shape, box))
    return as_source(obj, shape=shape, **settings)


def add_camera_on(target, **options):
    """A follow camera, framed by the operator."""
    bpy.context.view_layer.objects.active = target
    assert bpy.ops.nebula.add_camera(**options) == {"FINISHED"}
    return bpy.context.scene.camera


def deepest(obj, planet, frame):
    """How far the mesh's lowest vertex is under the ground; negative where it is clear."""
    bpy.context.scene.frame_set(frame)
    terrain = Terrain(planet)
    return -terrain.clearance(terrain.local(world_points(obj)))[0].min()


def seen_from(planet, obj, frames=None):
    """The object's matrices in the planet's frame."""
    pairs = play(lambda: [evaluated(o).matrix_world for o in (planet, obj)], frames)
    return np.linalg.inv(pairs[:, 0]) @ pairs[:, 1]


def set_walking(planet, location, yaw=0.0):
    hero = add_mannequin(bpy.context.scene)
    hero.location, hero.rotation_euler = location, (0, 0, yaw)
    return api.walk_on_planet(hero, planet)
