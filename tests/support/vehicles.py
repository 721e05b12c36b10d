"""Vehicles of many builds, and a judge of their wheels that looks only at evaluated meshes."""

from dataclasses import dataclass

import bmesh
import bpy
import numpy as np
from mathutils import Matrix
from numpy.linalg import norm

from .scenes import add_box, add_mesh, add_object, play, unit
from .scoring import Terrain, world_points
from .worlds import add_shaped

# Hubs as (x, y, radius). The front is toward -Y.
LAYOUTS = {
    "car": [(x, y, 0.35) for y in (-0.9, 0.7) for x in (0.65, -0.65)],
    "bike": [(0, -0.7, 0.35), (0, 0.7, 0.35)],
    "scooter": [(0.5, 0, 0.35), (-0.5, 0, 0.35)],
    "trike": [(0, -0.8, 0.3), (0.6, 0.6, 0.3), (-0.6, 0.6, 0.3)],
    "tractor": [(x, y, r) for y, r in ((-0.9, 0.3), (0.7, 0.55)) for x in (0.7, -0.7)],
    "six": [(x, y, 0.3) for y in (-0.9, 0, 0.9) for x in (0.7, -0.7)],
    "eight": [(x, y, 0.3) for y in (-1.1, -0.4, 0.4, 1.1) for x in (0.7, -0.7)],
}


def add_floor(gravity=9.81):
    floor = add_shaped("PLANE", falloff="CONSTANT", surface_gravity=gravity)
    floor.scale = (30, 30, 30)
    return floor


def add_wheel(hub, radius, width=0.2, name="Cylinder"):
    """As Add Cylinder makes it, and then turned on its side."""

    def build(mesh):
        bmesh.ops.create_cone(
            mesh, cap_ends=True, segments=24, radius1=radius, radius2=radius, depth=width
        )

    wheel = add_mesh(name, build, hub)
    wheel.rotation_euler.y = np.pi / 2
    return wheel


def add_loose(layout="car"):
    """A body and its wheels, with no parents and no telling names."""
    hubs = LAYOUTS[layout]
    length, width = np.ptp([y for _, y, _ in hubs]) + 0.6, np.ptp([x for x, _, _ in hubs])
    middle = (hubs[0][1] + hubs[-1][1]) / 2
    body = add_box("Cube", (0, middle, 0.75), (max(width - 0.3, 0.15), length, 0.5))
    return body, [add_wheel((x, y, radius), radius) for x, y, radius in hubs]


def parent(children, to):
    """As Ctrl+P does."""
    bpy.context.view_layer.update()
    for child in children:
        child.parent, child.matrix_parent_inverse = to, to.matrix_world.inverted()
    return to


def apply_transforms(*objects):
    bpy.context.view_layer.update()
    for obj in objects:
        obj.data.transform(obj.matrix_world)
        obj.matrix_world = Matrix()


def move_all(objects, matrix):
    bpy.context.view_layer.update()
    for obj in objects:
        obj.matrix_world = matrix @ obj.matrix_world


def add_armature(body, wheels, skinned=True, connected=False):
    """A bone for each wheel, under an axle bone if it is connected."""
    bpy.context.view_layer.update()
    rig = add_object("Armature", data=bpy.data.armatures.new("Armature"))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")

    def add_bone(head, tail, above=None):
        bone = rig.data.edit_bones.new("Bone")
        bone.head, bone.tail, bone.parent, bone.roll = head, tail, above, 0.3
        return bone

    root = add_bone((0, 0, 0.5), (0, -0.5, 0.5))
    names = [root.name]
    for hub in (np.array(wheel.location) for wheel in wheels):
        above = add_bone(hub * [0, 1, 1], hub, root) if connected else root
        bone = add_bone(hub, np.add(hub, (0, 0.1, 0.2)), above)
        bone.use_connect = connected
        names.append(bone.name)
    bpy.ops.object.mode_set(mode="OBJECT")
    for obj, name in zip([body, *wheels], names, strict=True):
        world, obj.parent = obj.matrix_world.copy(), rig
        if skinned:
            obj.vertex_groups.new(name=name).add(range(len(obj.data.vertices)), 1, "REPLACE")
            obj.modifiers.new("Armature", "ARMATURE").object = rig
        else:
            obj.parent_type, obj.parent_bone = "BONE", name
            obj.matrix_world = world
    return rig


@dataclass
class Track:
    """One wheel's way over the ground. Arrays have an entry for each frame."""

    hub: np.ndarray
    axle: np.ndarray
    radius: float
    gap: np.ndarray  # of its lowest vertex, in radii
    hub_gap: np.ndarray  # of a circle of its radius about its hub
    rolled: float  # in the distance that its hub goes
    warp: float  # how much its shape changes


def tracks_of(wheels, planet, frames=None, deforms=False):
    bpy.context.scene.frame_set(1)
    terrain, gaps = Terrain(planet), []

    def read():
        ground = Terrain(planet) if deforms else terrain
        clouds = [ground.local(world_points(wheel)) for wheel in wheels]
        gaps.append([ground.clearance(np.vstack([c, c.mean(axis=0)]))[0] for c in clouds])
        return clouds

    clouds = play(read, frames)
    return [_track(clouds[:, i], np.array(gaps)[:, i]) for i in range(len(wheels))]


def _track(points, gaps):
    hub = points.mean(axis=1)
    spokes = points - hub[:, None]
    sizes, axes = np.linalg.eigh(spokes.swapaxes(1, 2) @ spokes)
    axle = axes[..., 0 if sizes[0, 1] - sizes[0, 0] > sizes[0, 2] - sizes[0, 1] else 2]
    is_ball = sizes[0, 0] > 0.95 * sizes[0, 2]
    across = spokes if is_ball else spokes - axle[:, None] * (spokes @ axle[..., None])
    radius = norm(across[0], axis=1).max()
    left, _, right = np.linalg.svd(spokes[1:].swapaxes(1, 2) @ spokes[:-1])
    turn = left @ right
    sines = (turn - turn.swapaxes(1, 2))[:, [2, 0, 1], [1, 2, 0]] / 2
    angles = np.arctan2(norm(sines, axis=1), (np.trace(turn, axis1=1, axis2=2) - 1) / 2)
    angles *= 1 if is_ball else np.abs(np.sum(unit(sines + 1e-12) * axle[1:], axis=1))
    rolled = radius * angles.sum() / max(norm(np.diff(hub, axis=0), axis=1).sum(), 1e-9)
    warp = np.ptp(norm(spokes, axis=2), axis=0).max() / radius
    lowest = gaps[:, :-1].min(axis=1) / radius
    return Track(hub, axle, radius, lowest, gaps[:, -1] / radius - 1, rolled, warp)


def assert_rolls(wheels, planet, **options):
    tracks = tracks_of(wheels, planet, **options)
    for track in tracks:
        assert np.abs(track.gap).max() < 0.1
        assert abs(track.rolled - 1) < 0.03
        assert track.warp < 0.01
    return tracks
