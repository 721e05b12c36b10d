"""Things for Blender's own solvers to move, and how they then fall."""

import bmesh
import bpy
import numpy as np

from .scenes import (
    add_box,
    add_mesh,
    configure,
    evaluated,
    play,
)
from .scoring import world_points


def add_sheet(name, location, size=0.1):
    def build(mesh):
        bmesh.ops.create_grid(mesh, x_segments=1, y_segments=1, size=size)

    return add_mesh(name, build, location)


def make_rigid(obj, kind="ACTIVE", **settings):
    with bpy.context.temp_override(object=obj, active_object=obj):
        bpy.ops.rigidbody.object_add(type=kind)
    configure(obj.rigid_body, **settings)
    return obj


# Each adds a free thing with no drag, and gives the way to find where it is.
def rigid_body(location, mass=1.0):
    body = make_rigid(add_box("Body", location, (0.2,) * 3), mass=mass, linear_damping=0)
    name = body.name
    return lambda: evaluated(bpy.data.objects[name]).matrix_world.translation


def particle(location, mass=1.0):
    emitter, render = add_sheet("Emitter", location, 1e-3), bpy.context.scene.render
    kind = emitter.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    configure(kind, count=1, frame_start=1, frame_end=1, normal_factor=0, mass=mass)
    kind.timestep, name = render.fps_base / render.fps, emitter.name
    return lambda: evaluated(bpy.data.objects[name]).particle_systems[0].particles[0].location


def cloth(location):
    sheet = add_sheet("Cloth", location)
    sheet.modifiers.new("Cloth", "CLOTH").settings.air_damping = 0
    return lambda: world_points(sheet).mean(axis=0)


def soft_body(location):
    sheet = add_sheet("Soft", location)
    configure(sheet.modifiers.new("Soft", "SOFT_BODY").settings, use_goal=False, friction=0)
    return lambda: world_points(sheet).mean(axis=0)


def hair(location):
    """From root to tip of one strand, which grows 1 m along Z."""
    scalp = add_sheet("Scalp", location)
    system = scalp.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system
    configure(system.settings, type="HAIR", count=1, hair_length=1, hair_step=8)
    system.use_hair_dynamics = True
    configure(system.cloth.settings, bending_stiffness=0.001, air_damping=1)

    def reach():
        posed = evaluated(scalp)
        root, tip = (
            posed.particle_systems[0].co_hair(posed, particle_no=0, step=s) for s in (0, 4)
        )
        return tip - root

    return reach


def accelerations(*trackers, frames=(3, 7, 11)):
    """In scene units and seconds, with where each was meanwhile."""
    render = bpy.context.scene.render
    track = play(lambda: [np.array(find()) for find in trackers], range(1, frames[-1] + 1))
    before, now, after = (track[frame - 1] for frame in frames)
    seconds = (frames[1] - frames[0]) * render.fps_base / render.fps
    return (after - 2 * now + before) / seconds**2, now


def key_gravity_for(actor):
    bpy.context.view_layer.objects.active = actor
    bpy.ops.nebula.key_scene_gravity()


def gravity_played(frames=None):
    return play(lambda: evaluated(bpy.context.scene).gravity, frames)


def bake_to_disk(obj, cache, name="cache", last=8):
    """The file must have been saved."""
    configure(cache, frame_end=last, name=name, use_disk_cache=True)
    with bpy.context.temp_override(point_cache=cache, object=obj, active_object=obj):
        bpy.ops.ptcache.bake(bake=True)
