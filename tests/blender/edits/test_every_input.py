"""After any edit, the preview is what a fresh solve gives, and a bake that differs is outdated."""

import bmesh
import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.animation import curves
from support.creatures import add_creature
from support.drawing import states
from support.inputs import (
    another_value,
    editable,
    lift_by_image,
    lift_by_node,
    owner_at,
    poses,
    solve_afresh,
    stored,
)
from support.scenes import (
    add_aligned,
    add_box,
    add_curve,
    add_mesh,
    add_object,
    add_orbiter,
    configure,
    key,
    push_down,
    select,
)
from support.worlds import add_camera_on, as_source

FRAME = 6


@pytest.fixture
def ground(scene):
    scene.frame_end = FRAME
    planet = add_mesh(
        "Planet",
        lambda mesh: bmesh.ops.create_icosphere(mesh, subdivisions=2, radius=4),
        (0.2, 0.3, -4),
    )
    return as_source(planet)


def walk_on(planet):
    hero = api.walk_on_planet(add_mannequin(bpy.context.scene), planet)
    bpy.context.scene.frame_set(FRAME)
    return hero


# Each sets a scene up, and gives the edit.
def ramp(planet, _hero):
    stop = lift_by_node(planet, "ShaderNodeValToRGB").color_ramp.elements[0]
    return lambda: setattr(stop, "position", 0.4)


def float_curve(planet, _hero):
    node = lift_by_node(planet, "ShaderNodeFloatCurve")

    def edit():
        node.mapping.curves[0].points[1].location.y = 0.5
        node.mapping.update()
        node.id_data.update_tag()  # as the node editor does

    return edit


def height_map(planet, _hero):
    image = lift_by_image(planet).texture.image
    return lambda: (image.pixels.foreach_set([1.0] * 64), image.update(), planet.update_tag())


def large_height_map(planet, _hero):
    image = lift_by_image(planet, 1100).texture.image
    white = np.ones(len(image.pixels), np.float32)
    return lambda: (image.pixels.foreach_set(white), image.update_tag())


def filled(layer, field, value):
    def edit():
        mesh = layer.id_data
        data = mesh.attributes[name].data
        data.foreach_set(field, np.full((len(data), np.size(value)), value, np.float32).ravel())
        mesh.update()

    name = layer.name
    return edit


def attribute(planet, _hero):
    lift_by_node(planet, "GeometryNodeInputNamedAttribute").inputs["Name"].default_value = "height"
    return filled(planet.data.attributes.new("height", "FLOAT", "POINT"), "value", 0.3)


def creases(planet, _hero):
    planet.modifiers.new("Smooth", "SUBSURF")
    return filled(planet.data.attributes.new("crease_edge", "FLOAT", "EDGE"), "value", 1)


def uvs(planet, _hero):
    lift_by_image(planet).texture_coords = "UV"
    planet.data.uv_layers.new(name="Map")
    return filled(planet.data.attributes["Map"], "vector", (0.9, 0.9))


def sculpt(planet, _hero):
    planet.modifiers.new("Multires", "MULTIRES")
    select(planet)
    bpy.ops.object.multires_subdivide(modifier="Multires")
    swollen = bpy.data.meshes.new_from_object(
        planet.evaluated_get(bpy.context.evaluated_depsgraph_get())
    )
    swollen.transform(planet.matrix_basis.Scale(1.1, 4))
    select(planet, add_object("Sculpt", data=swollen))
    return lambda: bpy.ops.object.multires_reshape(modifier="Multires")


def bone_limits(_planet, hero):
    limit = hero.pose.bones["thigh.L"].constraints.new("LIMIT_ROTATION")
    configure(limit, owner_space="LOCAL", use_limit_x=True, min_x=-3, max_x=3)
    return lambda: configure(limit, min_x=-0.1, max_x=0.1)


def one_weight(planet, _hero):
    for _ in range(4):
        planet.modifiers.new("Dense", "SUBSURF").subdivision_type = "SIMPLE"
        select(planet)
        bpy.ops.object.modifier_apply(modifier="Dense")
    group, vertices = planet.vertex_groups.new(), planet.data.vertices
    group.add(range(len(vertices)), 0, "REPLACE")
    configure(planet.modifiers.new("Bump", "DISPLACE"), vertex_group=group.name, strength=0.2)
    foot = _hero.matrix_world @ _hero.pose.bones["foot.L"].tail - planet.location
    under = min(vertices, key=lambda vertex: (vertex.co - foot).length).index
    return lambda: (group.add([under], 1, "REPLACE"), planet.data.update())


EDITS = [ramp, float_curve, height_map, large_height_map, attribute, creases, uvs, sculpt]
EDITS += [bone_limits, one_weight]


@pytest.mark.parametrize("prepare", EDITS)
def test_an_edit_shows_in_the_preview_and_outdates_a_bake(scene, ground, prepare):
    hero = walk_on(ground)
    edit = prepare(ground, hero)
    twin = walk_on(ground) if prepare is not bone_limits else None
    if twin:
        api.bake(objects=[twin])
    before, listed = poses([hero]), states()
    edit()
    shown = poses([hero])
    assert np.abs(shown - before).max() > 1e-3
    solve_afresh()
    assert shown == pytest.approx(poses([hero]), abs=1e-5)
    if twin:
        assert (listed[twin.name], states()[twin.name]) == ("Baked", "Out of Date")


def test_an_edit_of_a_bones_constraint_outdates_a_bake(ground):
    edit = bone_limits(ground, walk_on(ground))
    api.bake()
    assert states() == {"Mannequin": "Baked"}
    edit()
    assert states() == {"Mannequin": "Out of Date"}


# Each builds a scene, and gives its actors and the structs to change.
def terrain(planet):
    node, displace = lift_by_node(planet, "ShaderNodeValToRGB"), lift_by_image(planet)
    planet.shape_key_add()
    swell = planet.shape_key_add()
    swell.value, swell.data[0].co = 0.5, swell.data[0].co * 1.2
    ship = add_box("Ship", (0, 0, 1.5), (0.5,) * 3)
    ship.nebula.flight.enabled = True
    configure(ship.nebula.flight.legs.add(), kind="LAUNCH", frame_start=4, frame_end=40)
    blocks = planet, planet.data, planet.data.shape_keys, displace.texture, displace.texture.image
    return [ship], [*blocks, planet.nebula.gravity, node, ship.nebula.flight]


def character(planet):
    hero = api.walk_on_planet(add_creature("stilts")[0], planet)
    walk, thigh = hero.nebula.walk, hero.pose.bones["leg0L.0"]
    limit = thigh.constraints.new("LIMIT_ROTATION")
    configure(limit, owner_space="LOCAL", use_limit_x=True, min_x=-0.2, max_x=0.2)
    keyed = curves.curves_of(walk.action, curves.slots_of(walk.action)[0])
    curve = keyed[thigh.path_from_id("rotation_quaternion"), 1]
    return [hero], [hero.data, thigh, walk, walk.action, curve, *hero.children[0].modifiers]


def flyers(planet):
    carrier, ship = add_object("Carrier", (1, 0, 0)), add_aligned(location=(3, 0, 2), speed=5)
    key(ship, "location", {1: (3, 0, 2), 9: (0, 4, 1)}, "BEZIER")
    strip = push_down(ship).strips[0]
    ship.parent, route = carrier, add_curve([(0, 0, 0), (1, 1, 0), (2, 0, 1), (3, 3, 3)])
    carrier.constraints.new("FOLLOW_PATH").target = route
    moon, camera = add_orbiter(location=(9, 0, 0), center=planet), add_camera_on(ship)
    structs = [ship, ship.nebula, strip, carrier.constraints[0], route.data, moon.nebula.orbit]
    return [ship, moon, camera], [*structs, camera.nebula.camera, bpy.context.scene.nebula]


@pytest.mark.slow
@pytest.mark.parametrize("build", [terrain, character, flyers])
def test_the_preview_follows_each_editable_property(scene, ground, build):
    actors, structs = build(ground)
    scene.frame_set(FRAME)
    random, stale, felt = np.random.default_rng(13), [], 0
    found = {
        (repr(owner_at(struct, path)), name): (struct, path)
        for struct in structs
        for path, name in editable(struct)
    }
    before = poses(actors)
    for (label, name), place in found.items():
        prop = owner_at(*place).bl_rna.properties[name]
        value = stored(owner_at(*place), prop)
        try:
            setattr(owner_at(*place), name, another_value(value, prop, random))
        except (TypeError, ValueError, RuntimeError):
            continue  # Blender refuses it
        scene.frame_set(FRAME)
        shown = poses(actors)
        solve_afresh()
        if not np.allclose(shown, poses(actors), atol=1e-5, equal_nan=True):
            stale.append(f"{label}.{name}")
        felt += not np.allclose(shown, before, atol=1e-5)
        setattr(owner_at(*place), name, value)
        scene.frame_set(FRAME)
        before = poses(actors)
    assert stale == []
    assert felt > 25  # or the scene was too still to tell
