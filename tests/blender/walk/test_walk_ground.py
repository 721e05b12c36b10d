import re

import bmesh
import bpy
import numpy as np
import pytest

from nebula_addon import api
from support.cast import FEET, add_character, on_rough_planet
from support.scenes import (
    add_ball,
    add_box,
    add_object,
    assert_same,
    bone_worlds,
    configure,
    degrees_between,
    key,
    places,
    play,
    ups,
    worlds,
)
from support.scoring import Terrain, foot_tracks, score

pytestmark = pytest.mark.slow


@pytest.fixture
def rig(scene):
    scene.frame_end = 96
    return add_character("mannequin")[0]


def walk_on(rig, planet=None, props=()):
    planet = planet or add_ball(radius=40, location=(0, 0, -40), subdivisions=6)
    ground = api.walk_on_planet(rig, planet).nebula.walk.ground = bpy.data.collections.new("Props")
    for prop in props:
        ground.objects.link(prop)
    return planet


def add_ramp(axis, fall):
    """The top of a tall pillar, which falls along an axis by a share of the pillar's height."""
    ramp = add_box("Planet", (0, 0, -1000), (60, 60, 2000))
    for vertex in ramp.data.vertices:
        vertex.co.z -= vertex.co[axis] * fall * (vertex.co.z > 0)
    return ramp


def test_ground_made_by_geometry_nodes_and_stretched(rig):
    planet = add_box("Planet", (0, 0, -9), (1, 1.4, 0.8))
    tree = bpy.data.node_groups.new("Ball", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    ball, output = tree.nodes.new("GeometryNodeMeshIcoSphere"), tree.nodes.new("NodeGroupOutput")
    ball.inputs["Radius"].default_value, ball.inputs["Subdivisions"].default_value = 10, 4
    tree.links.new(ball.outputs["Mesh"], output.inputs[0])
    planet.modifiers.new("Ball", "NODES").node_group = tree
    score(rig, walk_on(rig, planet), FEET).assert_planted()
    radius = tree.nodes.new("ShaderNodeValue").outputs[0]
    tree.links.new(radius, ball.inputs["Radius"])
    for radius.default_value in (7, 8):
        score(rig, planet, FEET).assert_planted()


def test_hidden_planet_is_still_ground(rig):
    planet = on_rough_planet(rig, seconds=2)
    shown = bone_worlds(rig)
    planet.hide_viewport = True
    api.bake()
    assert_same(bone_worlds(rig), shown)


def test_orbiting_spinning_planet_carries_its_walker(rig):
    planet = on_rough_planet(rig, seconds=3)
    at_rest = np.linalg.inv(worlds(planet))[:, None] @ bone_worlds(rig)
    configure(planet.nebula.orbit, enabled=True, center=add_object("Sun", (50, 0, 0)))
    key(planet, "rotation_euler", {1: (0, 0, 0), 72: (3, 0, 2)})
    api.bake()
    assert_same(np.linalg.inv(worlds(planet))[:, None] @ bone_worlds(rig), at_rest, 0.02, 2e-4)


def test_walker_under_a_moving_turned_and_scaled_parent(rig):
    rig.parent = carrier = add_object("Carrier")
    configure(carrier, scale=(1.5,) * 3, rotation_euler=(0, 0, 1))
    planet = on_rough_planet(rig, seconds=3)
    key(carrier, "location", {1: (0, 0, 0), 72: (5, 5, 5)})
    key(carrier, "rotation_euler", {1: (0, 0, 1), 72: (1, 2, 0)})
    score(rig, planet, FEET).assert_planted()


def test_inside_of_a_hollow_planet(rig):
    planet = add_ball(location=(0, 0, 10))
    planet.data.flip_normals()
    configure(planet.nebula.gravity, enabled=True, invert=True)
    score(rig, walk_on(rig, planet), FEET).assert_planted()
    motion = worlds(rig)
    assert degrees_between(ups(motion), (0, 0, 10) - places(motion)).max() < 0.1


@pytest.mark.parametrize("how", ["shape key", "scale"])
def test_ground_that_swells_carries_the_feet(rig, how):
    planet = walk_on(rig, add_ball(location=(0, 0, -10), subdivisions=4))
    if how == "scale":
        key(planet, "scale", {1: (1, 1, 1), 96: (1.1, 1.1, 1.1)})
    else:
        planet.shape_key_add()
        swell = planet.shape_key_add()
        for point in swell.data:
            point.co *= 1 + 0.1 * np.cos(point.co.y / 2)
        for frame, swell.value in ((1, 0), (50, 1), (96, 0.3)):
            swell.keyframe_insert("value", frame=frame)
    api.bake()
    frames, lowest = range(1, 97, 3), []
    for frame, *soles in zip(frames, *foot_tracks(rig, FEET, frames=frames), strict=True):
        bpy.context.scene.frame_set(frame)
        terrain = Terrain(planet)
        lowest.append(terrain.clearance(terrain.local(np.vstack(soles)))[0].min())
    assert np.abs(lowest).max() < 0.018
    assert np.linalg.norm(places(worlds(rig, [50])) - (0, 0, -10)) > 10.1


def test_walker_steps_onto_a_low_prop_and_over_a_bump(rig):
    props = [
        add_box("Slab", (0, -3.5, -0.1), (3, 1.6, 0.25)),
        add_box("Log", (0, -1.25, 0), (3, 0.1, 0.16)),
    ]
    planet = walk_on(rig, props=props)
    assert api.bake().warnings == ()
    # The scorer cannot tell inside from outside beside the slab's far edge, so that is done here.
    score(rig, planet, FEET, props, frames=range(1, 79)).assert_planted()
    for soles in foot_tracks(rig, FEET):
        for box in props:
            depth = np.array(box.scale) / 2 - np.abs(soles - box.location)
            assert depth.min(axis=-1).max() < 0.018
    assert places(worlds(rig, [68]))[0, 2] > -0.03


def punch_hole(planet):
    mesh = bmesh.new()
    mesh.from_mesh(planet.data)
    gone = [f for f in mesh.faces if -3.6 < f.calc_center_median().y < -2.2 and f.normal.z > 0]
    bmesh.ops.delete(mesh, geom=gone, context="FACES")
    mesh.to_mesh(planet.data)


def break_off(planet, height):
    for vertex in planet.data.vertices:
        vertex.co *= 1 + height / 10 * (vertex.co.y < -2.5)


HAZARDS = {
    "hole": ("a hole", punch_hole),
    "drop": ("a cliff", lambda planet: break_off(planet, -3)),
    "rise": ("a cliff", lambda planet: break_off(planet, 3)),
    "wall": ("a wall", lambda _: add_box("Wall", (0, -3, 1), (4, 0.8, 5))),
    "roof": ("an overhang", lambda _: add_box("Roof", (0, -3.4, 1), (4, 1.5, 0.2))),
}


@pytest.mark.parametrize("hazard", HAZARDS)
def test_hazard_gets_a_warning_with_its_frame_and_no_teleport(rig, scene, hazard):
    scene.frame_end, (text, make) = 144, HAZARDS[hazard]
    planet = add_ball(location=(0, 0, -10), subdivisions=6)
    prop = make(planet)
    walk_on(rig, planet, [prop] if prop else [])
    warnings = api.bake().warnings
    assert text in warnings[0]
    assert len(warnings) <= 2
    assert 30 < int(re.search(r"at frame (\d+)", warnings[0])[1]) < 60
    steps = np.linalg.norm(np.diff(places(bone_worlds(rig)), axis=0), axis=-1)
    assert steps[:, 0].max() < 0.15
    assert steps.max() < 0.6


def test_four_legs_pitch_to_a_slope_and_two_stand_along_gravity(scene):
    ramp = add_ramp(axis=1, fall=0.009)
    for name, least, most in (("horse", 13, 17), ("bird", 0, 0.2)):
        rig = api.walk_on_planet(add_character(name)[0], ramp)
        pitch = degrees_between(play(lambda rig=rig: api.local_frame(rig).up, [20]), (0, 0, 1))
        assert least <= pitch < most


@pytest.mark.parametrize(("share", "turn"), [(0.4, 0.5), (0.6, -0.5)])
def test_a_leg_that_cannot_fold_far_keeps_its_heel_down_on_a_hillside(share, turn):
    rig, feet = add_character("RobotExpressive.blend")
    ramp = add_ramp(axis=0, fall=0.016)
    configure(bpy.context.scene, frame_start=1, frame_end=240)
    walk = api.walk_on_planet(rig, ramp).nebula.walk
    configure(walk, route="STEER", turn_rate=turn, speed=share * api.inspect_walk(rig).pace)
    api.bake()
    score(rig, ramp, feet).assert_planted()


def test_character_far_too_large_for_its_planet_still_gets_finite_keys():
    horse, _ = add_character("horse")
    api.walk_on_planet(horse, add_ball(radius=0.12, location=(0, 0, -1), subdivisions=3))
    api.bake()
    assert np.isfinite(bone_worlds(horse)).all()
