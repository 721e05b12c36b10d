"""A crowd gathers round a lander, under a fleet and a ring of debris."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.mannequin.body import SUIT
from nebula_addon.assets.materials import Paint, new_material, srgb
from nebula_addon.assets.mesh_builder import MeshBuilder, blob
from nebula_addon.assets.planet import add_planet, scatter_scenery
from nebula_addon.assets.ship import add_ship
from nebula_addon.workflows.setup.placing import summit

from ._dressing import add_fixed_camera


def build(scene: Scene) -> None:
    scene.frame_end = 192
    planet, lander = add_planet(scene, radius=9, relief=0.03), add_ship(scene, name="Lander")
    lander.location.z, lander.rotation_euler.z, lander.scale = summit(planet) - 0.1, 0.9, [1.3] * 3
    scatter_scenery(scene, planet, keep_clear=lambda points: points[:, 2] > 7)

    hero = add_mannequin(scene)
    api.walk_on_planet(hero, planet)
    hero.nebula.walk.idle_action, hero.nebula.walk.enabled = bpy.data.actions["Idle"], False
    people = [hero, _twin(scene, hero, "Pilot", 0xF2B33D), _twin(scene, hero, "Medic", 0x5AA9F0)]
    scout = add_ship(scene, name="Scout", color=(0.08, 0.35, 0.9))
    rocks = [_add_rock(scene, seed) for seed in range(3)]
    _put_away(scene, [*people, scout, *rocks])

    api.add_crowd(people, planet, 42, target=lander, spread=14, seed=1)
    api.add_crowd(scout, planet, 9, kind="FLEET", inner_radius=12, outer_radius=16.5, period=40)
    api.add_crowd(rocks, planet, 300, kind="RING", inner_radius=16.5, outer_radius=20, period=90)
    add_fixed_camera(scene, (3, -42, 15), (0, 0, 1.2))


def _twin(scene: Scene, rig: Object, name: str, color: int) -> Object:
    """The same figure in another suit."""
    twin, body = rig.copy(), rig.children[0].copy()
    twin.name, body.name = name, f"{name} Body"
    body.parent = body.modifiers[0].object = twin
    suit = body.material_slots[SUIT.name]
    suit.link = "OBJECT"
    suit.material = new_material(Paint(f"{name} Suit", srgb(color), glow=SUIT.glow))
    for obj in (twin, body):
        scene.collection.objects.link(obj)
    return twin


def _add_rock(scene: Scene, seed: int) -> Object:
    random, builder = np.random.default_rng(seed), MeshBuilder()
    rings = blob((0, 0, 0), random.uniform(0.15, 0.35, 3), sides=6)
    rings[1:-1] += random.uniform(-0.04, 0.04, rings[1:-1].shape)
    builder.add(rings, Paint("Debris", srgb((0xB9A58C, 0x8E92A6, 0xD8CDBA)[seed])))
    return builder.build(scene, "Rock " + "ABC"[seed], smooth=False)


def _put_away(scene: Scene, models: list[Object]) -> None:
    shelf = bpy.data.collections.new("Models")
    shelf.hide_viewport = shelf.hide_render = True
    scene.collection.children.link(shelf)
    for obj in (each for model in models for each in (model, *model.children)):
        scene.collection.objects.unlink(obj)
        shelf.objects.link(obj)
