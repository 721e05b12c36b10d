"""A starry backdrop and lighting that is free of noise from the first sample."""

from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from numpy.typing import ArrayLike

from ..core.errors import NebulaError
from .materials import Color, node_tree_of, srgb

SKY_LOW = srgb(0x0A1030)
SKY_HIGH = srgb(0x1C2456)
AMBIENT = 0.18
STAR_CELLS = 42.0
STAR_RADIUS = 0.17
"""In cells. Stars are soft and a few pixels wide, so every sample pattern finds them."""


def light_scene(scene: bpy.types.Scene, *, sun_direction: Vector | ArrayLike) -> None:
    """Give the scene a new world, a sun toward `sun_direction`, and moonlight from opposite."""
    toward_sun = Vector(np.asarray(sun_direction).tolist())
    if not toward_sun.length > 0:
        raise NebulaError(f'"{scene.name}": the sun direction has no length; try (1, -1, 1)')

    # A surface faces only one of two opposite suns, so Cycles never has to choose at random.
    _add_sun(scene, "Sun", toward_sun, (1.0, 0.94, 0.84), strength=2.8)
    _add_sun(scene, "Moonlight", -toward_sun, (0.4, 0.56, 1.0), strength=1.7)
    world: Any = _starry_world()
    scene.world = world
    view: Any = scene.view_settings
    view.view_transform = "Standard"

    # Additive occlusion with next to no reach is an even ambient light on any material.
    world.light_settings.ao_factor = AMBIENT
    world.light_settings.distance = 1e-4
    if hasattr(scene, "cycles"):
        scene.cycles.use_fast_gi = True
        scene.cycles.fast_gi_method = "ADD"
        world.cycles.sampling_method = "NONE"
        world.cycles_visibility.diffuse = False
        world.cycles_visibility.glossy = False


def _add_sun(
    scene: bpy.types.Scene, name: str, toward: Vector, color: Color, *, strength: float
) -> None:
    light: Any = bpy.data.lights.new(name, "SUN")
    light.color = color
    light.energy = strength
    light.angle = 0.0
    sun = bpy.data.objects.new(name, light)
    sun.rotation_euler = toward.to_track_quat("Z", "Y").to_euler()
    scene.collection.objects.link(sun)


def _starry_world() -> bpy.types.World:
    world = bpy.data.worlds.new("Space")
    world.color = SKY_HIGH
    tree = node_tree_of(world)

    def node(kind: str, *inputs: object, **settings: object) -> bpy.types.NodeOutputs:
        added: Any = tree.nodes.new(f"ShaderNode{kind}")
        added.location = (200 * len(tree.nodes) - 3400, 300)
        for setting, value in settings.items():
            setattr(added, setting, value)
        for socket, source in zip(added.inputs, inputs, strict=False):
            if isinstance(source, bpy.types.NodeSocket):
                tree.links.new(source, socket)
            else:
                socket.default_value = source
        return added.outputs

    def vector(operation: str, *inputs: object) -> bpy.types.NodeSocket:
        outputs = node("VectorMath", *inputs, operation=operation)
        return next(socket for socket in outputs if socket.enabled)

    # One star somewhere in each cell of a lattice; those near the sphere of directions show.
    direction = node("TexCoord")["Generated"]
    point = vector("MULTIPLY", direction, (STAR_CELLS,) * 3)
    cell = vector("FLOOR", point)
    magnitude, chance = node("TexWhiteNoise", cell)
    margin = STAR_RADIUS
    star = vector("MULTIPLY_ADD", chance, (1 - 2 * margin,) * 3, vector("ADD", cell, (margin,) * 3))
    closeness = node("MapRange", vector("DISTANCE", point, star), STAR_RADIUS, 0.0, 0.0, magnitude)[
        0
    ]
    brightness = node("Math", closeness, 3.0, operation="POWER")[0]

    tilt = vector("DOT_PRODUCT", direction, (0.5, 0.33, 0.8))
    haze = node("Math", tilt, 1.0, operation="PINGPONG")[0]
    sky = vector("MULTIPLY_ADD", haze, Vector(SKY_LOW) - Vector(SKY_HIGH), SKY_HIGH)
    background = next(each for each in tree.nodes if each.type == "BACKGROUND")
    tree.links.new(vector("MULTIPLY_ADD", brightness, (2.4, 2.6, 3.0), sky), background.inputs[0])
    return world
