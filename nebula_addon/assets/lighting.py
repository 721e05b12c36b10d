"""A starry backdrop and lighting that is free of noise from the first sample."""

from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from numpy.typing import ArrayLike

from .materials import Color, Shader, node_tree_of, srgb

SKY_LOW = srgb(0x0A1030)
SKY_HIGH = srgb(0x1C2456)
SUNLIGHT = (1.0, 0.94, 0.84)
AMBIENT = 0.18


def light_scene(scene: bpy.types.Scene, *, sun_direction: Vector | ArrayLike) -> None:
    """Give the scene a new world, a sun toward `sun_direction`, and moonlight from opposite."""
    toward_sun = Vector(np.asarray(sun_direction).tolist())
    # A surface faces only one of two opposite suns, so Cycles never has to choose at random.
    add_sun(scene, "Sun", toward_sun, SUNLIGHT, strength=2.8)
    add_sun(scene, "Moonlight", -toward_sun, (0.4, 0.56, 1.0), strength=1.7)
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


def add_sun(
    scene: bpy.types.Scene, name: str, toward: Vector, color: Color, *, strength: float
) -> bpy.types.Object:
    light: Any = bpy.data.lights.new(name, "SUN")
    light.color = color
    light.energy = strength
    light.angle = 0.0
    sun = bpy.data.objects.new(name, light)
    sun.rotation_euler = toward.to_track_quat("Z", "Y").to_euler()
    scene.collection.objects.link(sun)
    return sun


def _starry_world() -> bpy.types.World:
    world = bpy.data.worlds.new("Space")
    world.color = SKY_HIGH
    tree = node_tree_of(world)
    shader = Shader(tree)
    direction = shader.node("TexCoord")[0]
    tilt = shader.vector("DOT_PRODUCT", direction, (0.5, 0.33, 0.8))
    sky = shader.mix(shader.math("PINGPONG", tilt, 1.0), SKY_HIGH, SKY_LOW)
    color = shader.vector("MULTIPLY_ADD", shader.stars(direction), (2.4, 2.6, 3.0), sky)
    background = next(each for each in tree.nodes if each.type == "BACKGROUND")
    tree.links.new(color, background.inputs[0])
    shader.arrange()
    return world
