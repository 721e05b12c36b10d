"""A smooth planet of real size, whose colours carry on into the patches that are cut from it."""

from typing import Any, NamedTuple

import bpy
import numpy as np

from ..core.arrays import Floats, Vectors, unit
from .materials import Paint, new_material, node_tree_of, srgb
from .planet import GROUND_COLORS, cubesphere

_COLOR = "Color"
_WAVE_COUNT = 160
# The grain of the ground, at a person's scale and at a landscape's: its width, and its contrast.
_GRAINS = ((1.5, 1.1), (400.0, 0.7))
_GRAIN_REACH = 400  # widths


class World(NamedTuple):
    radius: float
    colors: tuple[int, ...]
    has_craters: bool


WORLDS = {
    "MOON": World(1_737_400.0, (0x66666A, 0x77777A, 0x9C9B99, 0xA9A8A4, 0xB8B6B0), True),
    "EARTH": World(6_371_000.0, GROUND_COLORS[1:6], False),
    "MARS": World(3_389_500.0, (0x74452F, 0x9A5A38, 0xB8734A, 0xC98B5B, 0xD6A273), True),
}


def add_globe(scene: bpy.types.Scene, world: World, seed: int = 0) -> bpy.types.Object:
    random = np.random.default_rng(seed)
    directions, triangles = cubesphere(random)
    corners = directions[triangles]
    triangles = np.where((np.linalg.det(corners) > 0)[:, None], triangles, triangles[:, ::-1])
    mesh = bpy.data.meshes.new("Globe")
    mesh.from_pydata((directions * world.radius).tolist(), [], triangles.tolist())
    mesh.shade_smooth()
    colors: Any = mesh.color_attributes.new(_COLOR, "BYTE_COLOR", "POINT")
    colors.data.foreach_set("color", _colors(world, directions, random).ravel())
    mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0
    mesh.materials.append(_material(world))
    globe = bpy.data.objects.new("Globe", mesh)
    scene.collection.objects.link(globe)
    return globe


def _colors(world: World, directions: Vectors, random: np.random.Generator) -> Floats:
    frequencies = np.geomspace(2.0, 50.0, _WAVE_COUNT)
    headings = unit(random.normal(size=(_WAVE_COUNT, 3))) * frequencies[:, None]
    phases = random.uniform(0, 2 * np.pi, _WAVE_COUNT)
    levels = np.sin(directions @ headings.T + phases) @ frequencies**-0.7
    stops = np.quantile(levels, np.linspace(0.03, 0.97, len(world.colors)))
    channels = np.transpose([(*srgb(code), 1.0) for code in world.colors])
    return np.column_stack([np.interp(levels, stops, row) for row in channels]).astype(np.float32)


def _material(world: World) -> bpy.types.Material:
    """The grain fades with the distance from the object's origin, so only a patch shows it."""
    material = new_material(Paint("Ground", srgb(world.colors[len(world.colors) // 2])))
    tree: Any = node_tree_of(material)

    def node(kind: str, inputs: dict[Any, object], **settings: object) -> Any:
        added = tree.nodes.new(f"ShaderNode{kind}")
        added.location = (200 * len(tree.nodes) - 3200, 300)
        for setting, value in settings.items():
            setattr(added, setting, value)
        for name, source in inputs.items():
            if isinstance(source, bpy.types.NodeSocket):
                tree.links.new(source, added.inputs[name])
            else:
                added.inputs[name].default_value = source
        return added.outputs

    place = node("TexCoord", {})["Object"]
    away = node("VectorMath", {0: place}, operation="LENGTH")["Value"]
    color = node("VertexColor", {}, layer_name=_COLOR)[0]
    for width, contrast in _GRAINS:
        grain = {"Vector": place, "Scale": 1 / width, "Detail": 6.0, "Roughness": 0.7}
        around_zero = node("Math", {0: node("TexNoise", grain)[0], 1: 0.5}, operation="SUBTRACT")[0]
        strength = node("MapRange", {0: away, 2: _GRAIN_REACH * width, 3: contrast, 4: 0.0})[0]
        gain = node("Math", {0: around_zero, 1: strength, 2: 1.0}, operation="MULTIPLY_ADD")[0]
        color = node("VectorMath", {0: color, 3: gain}, operation="SCALE")[0]
    shader = next(each for each in tree.nodes if each.type == "BSDF_PRINCIPLED")
    tree.links.new(color, shader.inputs["Base Color"])
    return material
