"""The ground is what renders, and a new source gets the shape that fits it."""

import re

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.read import bodies
from support.drawing import states
from support.scenes import (
    add_ball,
    add_box,
    add_object,
    add_rough_planet,
    configure,
    key,
    places,
    ups,
    worlds,
)
from support.solvers import add_sheet

FRAMES = [1, 12, 24]


@pytest.fixture
def hero(scene):
    scene.frame_end = 24
    return add_mannequin(scene)


def subdivided(planet):
    modifier = planet.modifiers.new("Smooth", "SUBSURF")
    return lambda: configure(modifier, levels=modifier.render_levels)


def simplified(planet):
    modifier = planet.modifiers.new("Smooth", "SUBSURF")
    configure(modifier, levels=0, render_levels=4)
    configure(bpy.context.scene.render, use_simplify=True, simplify_subdivision_render=2)
    return lambda: configure(modifier, levels=2, render_levels=2)


def render_only(planet):
    modifier = planet.modifiers.new("Swell", "DISPLACE")
    modifier.show_viewport = False
    return lambda: configure(modifier, show_viewport=True)


def viewport_only(planet):
    modifier = planet.modifiers.new("Swell", "DISPLACE")
    modifier.show_render = False
    return lambda: planet.modifiers.remove(modifier)


@pytest.mark.parametrize("differ", [subdivided, simplified, render_only, viewport_only])
def test_it_walks_on_the_mesh_that_renders(hero, differ):
    planet = add_ball(6, (0, 0, -6), subdivisions=1)
    show_as_rendered = differ(planet)
    api.walk_on_planet(hero, planet)
    walked = places(worlds(hero, FRAMES))
    show_as_rendered()
    bpy.context.view_layer.update()
    local = walked[1:] - planet.location  # it starts on a corner, which its path rounds
    gaps = local - [planet.closest_point_on_mesh(at)[1] for at in local]
    assert np.abs(gaps).max() < 0.03
    assert places(worlds(hero, FRAMES)) == pytest.approx(walked, abs=1e-5)


def test_the_renders_simplify_outdates_a_bake(scene, hero, planet):
    subdivided(planet)
    api.walk_on_planet(hero, planet)
    api.bake()
    assert states() == {"Mannequin": "Baked"}
    configure(scene.render, use_simplify=True, simplify_subdivision_render=0)
    assert states() == {"Mannequin": "Out of Date"}


def collection_instance(slab):
    prop = add_object("Instance")
    prop.instance_type, prop.instance_collection = "COLLECTION", bpy.data.collections.new("Asset")
    prop.instance_collection.objects.link(slab)
    return prop


def node_instance(slab):
    tree, prop = (
        bpy.data.node_groups.new("Scatter", "GeometryNodeTree"),
        add_sheet("Nodes", (0, 0, 0)),
    )
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    info, end = map(tree.nodes.new, ("GeometryNodeObjectInfo", "NodeGroupOutput"))
    info.transform_space = "RELATIVE"
    info.inputs["Object"].default_value, info.inputs["As Instance"].default_value = slab, True
    tree.links.new(info.outputs["Geometry"], end.inputs[0])
    prop.modifiers.new("Scatter", "NODES").node_group = tree
    return prop


@pytest.mark.parametrize("instance", [collection_instance, node_instance])
def test_what_a_prop_instances_is_ground(scene, hero, planet, instance):
    slab, props = add_box("Slab", (0, 0, 0), (2, 6, 0.4)), bpy.data.collections.new("Props")
    scene.collection.objects.unlink(slab)
    props.objects.link(instance(slab))
    api.walk_on_planet(hero, planet).nebula.walk.ground = props
    assert places(worlds(hero, FRAMES))[:, 2] == pytest.approx(0.2, abs=0.02)
    slab.location.z = 0.1
    assert places(worlds(hero, FRAMES))[:, 2] == pytest.approx(0.3, abs=0.02)
    key(slab, "location", {1: (0, 0, 0.1), 24: (0, 0, 0.5)})
    assert places(worlds(hero, [24]))[0, 2] == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("is_parented", [False, True])
@pytest.mark.parametrize("spins", [False, True])
def test_a_prop_is_a_piece_of_its_own_only_if_it_can_move_against_the_planet(
    hero, planet, monkeypatch, is_parented, spins
):
    prop, props, sampled = (
        add_box("Step", (0, -1, 0), (1, 1, 0.1)),
        bpy.data.collections.new("P"),
        [],
    )
    props.objects.link(prop)
    prop.parent = planet if is_parented else None
    if spins:
        key(planet, "rotation_euler", {1: (0, 0, 0), 24: (0, 0, 0.1)})
    api.walk_on_planet(hero, planet).nebula.walk.ground = props
    prop.modifiers.new("Bevel", "BEVEL")
    sample = bodies.read_poses
    monkeypatch.setattr(bodies, "read_poses", lambda *a: sampled.append(a) or sample(*a))
    monkeypatch.setattr(bodies, "sample_deformation", pytest.fail)
    api.bake()
    assert bool(sampled) == (spins and not is_parented)


def scatter_on(planet, thing, place):
    """Instance a thing on the planet with geometry nodes."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "ObjectInfo", "JoinGeometry"
    info, join = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    info.transform_space, thing.location = "RELATIVE", place
    info.inputs["Object"].default_value, info.inputs["As Instance"].default_value = thing, True
    tree.links.new(info.outputs["Geometry"], join.inputs[0])
    tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], join.inputs[0])
    tree.links.new(join.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    planet.modifiers.new("Scatter", "NODES").node_group = tree
    bpy.context.scene.collection.objects.unlink(thing)


def parent_to(planet, thing, place):
    thing.location, thing.parent = np.subtract(place, planet.location), planet


def add_cards(corners):
    mesh = bpy.data.meshes.new("Thing")
    mesh.from_pydata(corners, [], np.arange(len(corners)).reshape(-1, 4).tolist())
    return add_object("Thing", data=mesh)


def card(x, y, width):
    return [(x - width, y, -1), (x + width, y, -1), (x + width, y, 1), (x - width, y, 1)]


THINGS = {
    "rock": (lambda: add_ball(0.5, subdivisions=3, name="Thing"), True),
    "post": (lambda: add_box("Thing", (0, 0, 0), (0.1, 0.1, 3)), True),
    "fence": (lambda: add_cards(card(0, 0, 2)), True),
    "pebble": (lambda: add_box("Thing", (0, 0, 0), (0.1, 0.1, 0.1)), False),
    "grass": (
        lambda: add_cards([c for i in range(-3, 4) for c in card(i / 9, i / 20, 0.02)]),
        False,
    ),
}


@pytest.mark.parametrize("put", [parent_to, scatter_on])
@pytest.mark.parametrize("thing", THINGS)
def test_a_route_through_solid_scenery_gets_the_warning_of_a_wall(scene, hero, put, thing):
    scene.frame_end, (add, is_solid) = 60, THINGS[thing]
    put(planet := add_ball(30, (0, 0, -30), subdivisions=4), add(), (0, -2, 0.2))
    api.walk_on_planet(hero, planet)
    if put is parent_to:
        key(planet, "rotation_euler", {1: (0, 0, 0), 60: (1, 0, 2)})
    warnings = api.bake().warnings
    assert len(warnings) == is_solid
    for warning in warnings:
        frame = re.fullmatch(r'.*a cliff or a wall at frame (\d+); .* round "Thing".*', warning)[1]
        assert 28 <= int(frame) <= 40
        assert api.bake(frame_end=25).warnings == ()


def landscape(relief=0.8, over_origin=0):
    bpy.ops.mesh.primitive_grid_add(
        size=40, x_subdivisions=40, y_subdivisions=40, location=(0, -8, 0)
    )
    for vertex in bpy.context.object.data.vertices:
        vertex.co.z = over_origin + relief * np.sin(vertex.co.x / 2) * np.cos(vertex.co.y * 0.4)
    return bpy.context.object


def added(operator, **options):
    return lambda: (operator(**options), bpy.context.object)[1]


SHAPES = {
    "landscape": (landscape, "PLANE"),
    "mountains": (lambda: landscape(relief=6), "PLANE"),
    "highland": (lambda: landscape(over_origin=60), "PLANE"),
    "slab": (lambda: add_box("Slab", (0, 0, -1), (30, 20, 2)), "PLANE"),
    "wall": (lambda: add_box("Wall", (0, 0, 0), (30, 2, 20)), "BOX"),
    "ring": (added(bpy.ops.mesh.primitive_torus_add), "TORUS"),
    "pipe": (added(bpy.ops.mesh.primitive_cylinder_add, depth=20), "CYLINDER"),
    "rough ball": (add_rough_planet, "SPHERE"),
    "cube": (lambda: add_box("Cube", (0, 0, 0), (9, 9, 9)), "SPHERE"),
    "empty": (add_object, "SPHERE"),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_new_source_gets_the_shape_that_fits_unless_it_was_given_one(name):
    add, shape = SHAPES[name]
    gravity = add().nebula.gravity
    gravity.enabled = True
    assert gravity.shape == shape
    configure(gravity, enabled=False, shape="SPHERE")
    gravity.enabled = True
    assert gravity.shape == "SPHERE"


def as_imported_y_up(obj):
    obj.data.transform(Matrix.Rotation(-np.pi / 2, 4, "X") @ Matrix.Scale(100, 4))
    obj.rotation_euler.x, obj.scale = np.pi / 2, obj.scale.xzy / 100
    return obj


@pytest.mark.parametrize("name", ["mountains", "slab", "ring", "pipe"])
def test_a_source_that_was_imported_y_up_pulls_as_any_other(name):
    probe, pulls = add_object("Probe", (3, 2, 70)), []
    for change in (lambda obj: obj), as_imported_y_up:
        source = change(SHAPES[name][0]())
        source.nebula.gravity.enabled = True
        pulls.append(api.local_frame(probe).gravity[:])
        assert source.nebula.gravity.shape == SHAPES[name][1]
        bpy.data.objects.remove(source)
    assert pulls[1] == pytest.approx(pulls[0], rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("is_y_up", [False, True])
def test_it_stays_upright_on_a_landscape(hero, is_y_up):
    api.walk_on_planet(hero, as_imported_y_up(landscape()) if is_y_up else landscape())
    assert ups(worlds(hero, FRAMES))[:, 2] == pytest.approx(1, abs=1e-4)
