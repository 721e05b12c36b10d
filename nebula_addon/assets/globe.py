"""A smooth planet of real size, whose colours carry on into the patches that are cut from it."""

from functools import partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..core.arrays import Floats, Vectors, unit
from .materials import Paint, new_material, node_tree_of, srgb
from .planet import GROUND_COLORS, cubesphere

_COLOR = "Color"
_WAVE_COUNT = 160
# The grain of the ground, at a person's scale and at a landscape's: its width, and its contrast.
_GRAINS = ((1.2, 1.6), (400.0, 0.8))
_GRAIN_REACH = 400  # widths
_CRATER_SPACINGS = (0.2, 0.07, 0.025)  # of the radius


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
    globe = bpy.data.objects.new("Globe", mesh)
    mesh.materials.append(_material(world, globe))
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


def _material(world: World, globe: bpy.types.Object) -> bpy.types.Material:
    material = new_material(Paint("Ground", srgb(world.colors[len(world.colors) // 2])))
    tree: Any = node_tree_of(material)
    node = partial(_node, tree)

    def grained(color: Any, place: Any, width: float, contrast: object) -> Any:
        grain = {"Vector": place, "Scale": 1 / width, "Detail": 8.0, "Roughness": 0.75}
        around_zero = node("Math", {0: node("TexNoise", grain)[0], 1: 0.5}, operation="SUBTRACT")[0]
        gain = node("Math", {0: around_zero, 1: contrast, 2: 1.0}, operation="MULTIPLY_ADD")[0]
        return node("VectorMath", {0: color, 3: gain}, operation="SCALE")[0]

    # What is large is laid out in the globe's space, so that it runs on across a patch's rim.
    on_globe = node("TexCoord", {}, object=globe)["Object"]
    color = grained(node("VertexColor", {}, layer_name=_COLOR)[0], on_globe, world.radius / 8, 1.2)
    # What is small fades with the distance from the object's origin, so only a patch shows it.
    place = node("TexCoord", {})["Object"]
    away = node("VectorMath", {0: place}, operation="LENGTH")["Value"]
    for width, contrast in _GRAINS:
        reach = min(_GRAIN_REACH * width, world.radius / 20)
        strength = node("MapRange", {0: away, 2: reach, 3: contrast, 4: 0.0})[0]
        color = grained(color, place, width, strength)
    shader = next(each for each in tree.nodes if each.type == "BSDF_PRINCIPLED")
    tree.links.new(color, shader.inputs["Base Color"])
    if world.has_craters:
        tree.links.new(_far_craters(node, on_globe, world.radius), shader.inputs["Normal"])
    return material


def _far_craters(node: Any, on_globe: Any, radius: float) -> Any:
    """A normal. They are only shaded, and only from afar, where a patch's own are too small."""
    height: Any = 0.0
    for width in radius * np.array(_CRATER_SPACINGS):
        out = node("TexVoronoi", {"Vector": on_globe, "Scale": 1 / width})["Distance"]
        bowl = {0: out, 1: 0.18, 2: 0.36, 3: -0.035 * width, 4: 0.0}
        depth = node("MapRange", bowl, interpolation_type="SMOOTHSTEP")[0]
        height = node("Math", {0: height, 1: depth}, operation="ADD")[0]
    seen_from = node("CameraData", {})["View Distance"]
    strength = node("MapRange", {0: seen_from, 1: radius / 100, 2: radius / 20})[0]
    return node("Bump", {"Strength": strength, "Distance": 1.0, "Height": height})[0]


def _node(tree: Any, kind: str, inputs: dict[Any, object], **settings: object) -> Any:
    added = tree.nodes.new(f"ShaderNode{kind}")
    column, row = divmod(len(tree.nodes), 4)
    added.location = (220 * column - 2400, 600 - 320 * row)
    for setting, value in settings.items():
        setattr(added, setting, value)
    for name, source in inputs.items():
        if isinstance(source, bpy.types.NodeSocket):
            tree.links.new(source, added.inputs[name])
        else:
            added.inputs[name].default_value = source
    return added.outputs
