"""Small scenes, and reading back what Blender evaluates."""

import bmesh
import bpy
import numpy as np

from nebula_addon.scene.animation import curves


def add_object(name="Ship", location=(0, 0, 0), data=None):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_source(name="Planet", location=(0, 0, 0), radius=10.0):
    source = add_object(name, location)
    source.nebula.gravity.enabled, source.nebula.gravity.radius = True, radius
    return source


def add_aligned(name="Ship", location=(0, 0, 12), **settings):
    ship = add_object(name, location)
    configure(ship.nebula.align, enabled=True, **settings)
    return ship


def add_orbiter(name="Moon", location=(2, 0, 0), **settings):
    moon = add_object(name, location)
    configure(moon.nebula.orbit, enabled=True, **settings)
    return moon


def configure(group, **settings):
    for name, value in settings.items():
        setattr(group, name, value)


def add_mesh(name, build, location=(0, 0, 0)):
    mesh, built = bpy.data.meshes.new(name), bmesh.new()
    build(built)
    built.to_mesh(mesh)
    built.free()
    return add_object(name, location, mesh)


def add_ball(radius=10.0, location=(0, 0, 0), subdivisions=5, name="Planet"):
    def build(mesh):
        bmesh.ops.create_icosphere(mesh, subdivisions=subdivisions, radius=radius)

    return add_mesh(name, build, location)


def add_box(name, location, size):
    box = add_mesh(name, lambda mesh: bmesh.ops.create_cube(mesh, size=1), location)
    box.scale = size
    return box


def add_rough_planet(scale=1.0):
    """Radius 10 with slopes of up to 39 degrees, for a character 1.8 tall, under the origin."""
    planet = add_ball(location=(0, 0, -11 * scale), subdivisions=6)
    planet.scale = (scale,) * 3
    relief = planet.modifiers.new("Relief", "DISPLACE")
    relief.texture, relief.strength = bpy.data.textures.new("Relief", "CLOUDS"), 1.2
    configure(relief.texture, noise_scale=2.5, noise_depth=2)
    return planet


def add_curve(points, kind="NURBS", cyclic=False):
    data = bpy.data.curves.new("Route", "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new(kind)
    spline.points.add(len(points) - 1)
    for point, place in zip(spline.points, points, strict=True):
        point.co = (*place, 1)
    spline.use_cyclic_u, spline.use_endpoint_u, spline.order_u = cyclic, not cyclic, 4
    return add_object("Route", data=data)


def key(obj, path, values, interpolation="LINEAR"):
    """`values` maps frames to values."""
    owner_path, _, name = path.rpartition(".")
    owner = obj.path_resolve(owner_path) if owner_path else obj
    for frame, value in values.items():
        setattr(owner, name, value)
        obj.keyframe_insert(path, frame=frame)
    for (curve_path, _), curve in curves.active_curves(obj).items():
        for point in curve.keyframe_points if curve_path == path else ():
            point.interpolation = interpolation


def push_down(obj):
    data = obj.animation_data
    track = data.nla_tracks.new()
    strip = track.strips.new("Strip", int(data.action.frame_range[0]), data.action)
    if curves.HAS_SLOTS:
        strip.action_slot = data.action_slot
    data.action = None
    return track


def fly_circle(obj, radius=12.0, turns=1.0, tilt=0.0):
    """Key a great circle from the top, over both poles, through the scene's range."""
    scene = bpy.context.scene
    frames = range(scene.frame_start, scene.frame_end + 1)
    angles = np.linspace(0, 2 * np.pi * turns, len(frames))
    across = np.array([np.cos(tilt), np.sin(tilt), 0])
    places = radius * (np.sin(angles)[:, None] * across + np.cos(angles)[:, None] * [0, 0, 1])
    key(obj, "location", dict(zip(frames, places.tolist(), strict=True)))


def evaluated(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def play(read, frames=None):
    """What `read` gives at each frame; by default, through the scene's range."""
    scene, found = bpy.context.scene, []
    for frame in range(scene.frame_start, scene.frame_end + 1) if frames is None else frames:
        scene.frame_set(int(np.floor(frame)), subframe=float(frame % 1))
        found.append(np.array(read()))
    return np.array(found)


def worlds(obj, frames=None):
    return play(lambda: evaluated(obj).matrix_world, frames)


def bone_worlds(rig, frames=None):
    def read():
        posed = evaluated(rig)
        return [posed.matrix_world @ bone.matrix for bone in posed.pose.bones]

    return play(read, frames)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def places(matrices):
    return matrices[..., :3, 3]


def ups(matrices):
    return unit(matrices[..., :3, 2])


def forwards(matrices):
    return -unit(matrices[..., :3, 1])


def degrees_between(a, b):
    a, b = np.broadcast_arrays(np.asarray(a, float), np.asarray(b, float))
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), np.sum(a * b, axis=-1)))


def turn_degrees(a, b):
    """The angle of the rotation between matrices, whatever their scale."""
    a, b = (unit(np.swapaxes(m[..., :3, :3], -1, -2)) for m in (a, b))
    chord = np.linalg.norm(a - b, axis=(-1, -2)) / np.sqrt(8)
    return np.degrees(2 * np.arcsin(np.minimum(chord, 1)))


def assert_same(a, b, degrees=0.01, distance=1e-4):
    assert turn_degrees(a, b).max() < degrees
    assert np.abs(places(a) - places(b)).max() < distance


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    return bpy.context.scene


def keys_of(obj):
    return {
        channel: [point.co[:] for point in curve.keyframe_points]
        for channel, curve in curves.active_curves(obj).items()
    }


def snapshot():
    """All that a bake may touch, to compare before and after."""

    def describe(obj):
        data = obj.animation_data
        owners = [obj, *(obj.pose.bones if obj.pose else ())]
        return {
            "bases": [repr(owner.matrix_basis) for owner in owners],
            "constraints": [[(c.name, c.mute) for c in owner.constraints] for owner in owners],
            "action": data and (data.action and data.action.name, curves.slot_of(data)),
            "keys": keys_of(obj),
            "blending": data and (data.action_blend_type, data.action_influence),
            "drivers": data and [(d.data_path, d.mute) for d in data.drivers],
            "tracks": data and [(t.name, t.mute, t.is_solo) for t in data.nla_tracks],
        }

    scene = bpy.context.scene
    scene.frame_set(scene.frame_current)
    names = {
        kind: sorted(getattr(bpy.data, kind).keys()) for kind in ("actions", "scenes", "objects")
    }
    return names, scene.frame_current, {obj.name: describe(obj) for obj in scene.objects}


def select(*objects):
    """Only these. The first is active."""
    layer = bpy.context.view_layer
    layer.update()
    for obj in layer.objects:
        obj.select_set(obj in objects)
    layer.objects.active = objects[0]


def duplicate(obj, **options):
    """With its children, as Shift+D does."""
    select(obj, *obj.children_recursive)
    bpy.ops.object.duplicate(**options)
    return bpy.context.object


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix[:6] != ".blend")
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in found}
