"""Nebula's copies leave the caches and bakes of Blender's solvers alone, on disk and in memory."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from support.scenes import add_aligned, configure, files_in, play, select
from support.scoring import world_points
from support.solvers import add_sheet, bake_to_disk, make_rigid, rigid_body

LAST = 8


def point_cache(kind):
    def bake(obj):
        modifier = obj.modifiers.new(kind, kind)
        cache = getattr(modifier, "particle_system", modifier).point_cache
        bake_to_disk(obj, cache)

    return bake


def dynamic_paint(obj):
    modifier = obj.modifiers.new("Paint", "DYNAMIC_PAINT")
    bpy.ops.dpaint.type_toggle(type="CANVAS")
    surface = modifier.canvas_settings.canvas_surfaces[0]
    surface.frame_end = LAST
    bake_to_disk(obj, surface.point_cache)


def fluid(obj):
    """The solver is not in every wheel, and Blender would delete these by their names alone."""
    modifier = obj.modifiers.new("Fluid", "FLUID")
    modifier.fluid_type = "DOMAIN"
    configure(modifier.domain_settings, cache_type="ALL", cache_directory="//fluid")
    bpy.context.view_layer.update()
    for part in "data", "config":
        folder = Path(bpy.path.abspath(f"//fluid/{part}"))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "fluid_data_0100.vdb").write_text("smoke")


def simulation_nodes(obj):
    bpy.ops.node.new_geometry_nodes_modifier()
    modifier = obj.modifiers[-1]
    nodes, links = modifier.node_group.nodes, modifier.node_group.links
    start, end = (nodes.new(f"GeometryNodeSimulation{side}") for side in ("Input", "Output"))
    start.pair_with_output(end)
    links.new(nodes["Group Input"].outputs[0], start.inputs["Geometry"])
    links.new(start.outputs["Geometry"], end.inputs["Geometry"])
    links.new(end.outputs["Geometry"], nodes["Group Output"].inputs[0])
    modifier.bake_directory = "//nodes"
    if hasattr(modifier, "bake_target"):
        modifier.bake_target = "DISK"
    bpy.ops.object.simulation_nodes_cache_bake(selected=True)


BAKES = {kind: point_cache(kind) for kind in ("CLOTH", "SOFT_BODY", "PARTICLE_SYSTEM")}
BAKES |= {each.__name__: each for each in (dynamic_paint, fluid, simulation_nodes)}


@pytest.mark.parametrize("kind", BAKES)
@pytest.mark.parametrize("where", ["character", "ground"])
def test_a_bake_on_disk_outlives_all_that_nebula_does(scene, planet, tmp_path, kind, where):
    scene.frame_end = LAST
    hero, sheet = add_mannequin(scene), add_sheet("Sheet", (0, 0.3, 1.4))
    if where == "character":
        sheet.parent = hero
    else:
        hero.nebula.walk.ground = bpy.data.collections.new("Props")
        hero.nebula.walk.ground.objects.link(sheet)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    select(sheet)
    BAKES[kind](sheet)
    before = files_in(tmp_path)
    assert before

    api.walk_on_planet(hero, planet)
    scene.frame_set(3)
    crowd = api.add_crowd(hero, planet, 1)
    api.bake()
    api.scatter_crowd(crowd)
    api.clear()
    api.remove_crowd(crowd)

    after = files_in(tmp_path)
    # Blender always caches a canvas on disk, so a crowd's copy of one adds files of its own.
    assert after.items() >= before.items() if kind == "dynamic_paint" else after == before


def test_a_cloth_that_is_baked_in_memory_plays_as_it_did(scene, planet):
    scene.frame_end = LAST
    hero, cape = add_mannequin(scene), add_sheet("Cape", (0, 0.3, 1.4))
    cape.parent, cache = hero, cape.modifiers.new("Cloth", "CLOTH").point_cache
    cache.frame_end = LAST
    with bpy.context.temp_override(point_cache=cache, active_object=cape):
        bpy.ops.ptcache.bake(bake=True)
    before = play(lambda: world_points(cape), range(2, LAST))
    api.walk_on_planet(hero, planet)
    api.bake()
    assert cache.is_baked
    assert play(lambda: world_points(cape), range(2, LAST)) == pytest.approx(before, abs=1e-4)


def test_reading_a_rigid_body_leaves_its_world_as_it_was(scene, planet):
    scene.frame_end = LAST
    make_rigid(planet, "PASSIVE")
    crates = [rigid_body((x, 0, 3)) for x in (2, 3)]
    before = play(lambda: [np.array(find()) for find in crates])
    order = scene.rigidbody_world.collection.objects.keys()
    api.walk_on_planet(add_mannequin(scene), planet), add_aligned()
    api.bake()
    assert scene.rigidbody_world.collection.objects.keys() == order
    assert play(lambda: [np.array(find()) for find in crates]) == pytest.approx(before)
