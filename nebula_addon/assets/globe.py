"""A smooth planet of real size, whose colours carry on into the patches that are cut from it."""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import NodeSocket

from ..core.math.arrays import Floats, Vectors, unit
from .materials import Paint, new_material, node_tree_of, srgb
from .nodes import Shader
from .planet import GROUND_COLORS, cubesphere

_COLOR = "Color"
_OBJECT = 3  # among the texture coordinates
_WAVE_COUNT = 160
# The grain of the ground, at a person's scale and at a landscape's: its width, and its contrast.
_GRAINS = ((1.2, 1.6), (400.0, 0.8))
_GRAIN_REACH = 400  # widths
_CRATER_SPACINGS = (0.2, 0.07, 0.025)  # of the radius


class PlanetPreset(NamedTuple):
    radius: float
    colors: tuple[int, ...]
    has_craters: bool


WORLDS = {
    "MOON": PlanetPreset(1_737_400.0, (0x66666A, 0x77777A, 0x9C9B99, 0xA9A8A4, 0xB8B6B0), True),
    "EARTH": PlanetPreset(6_371_000.0, GROUND_COLORS[1:6], False),
    "MARS": PlanetPreset(3_389_500.0, (0x74452F, 0x9A5A38, 0xB8734A, 0xC98B5B, 0xD6A273), True),
}


def add_globe(scene: bpy.types.Scene, preset: PlanetPreset, seed: int = 0) -> bpy.types.Object:
    random = np.random.default_rng(seed)
    directions, triangles = cubesphere(random)
    corners = directions[triangles]
    triangles = np.where((np.linalg.det(corners) > 0)[:, None], triangles, triangles[:, ::-1])
    mesh = bpy.data.meshes.new("Globe")
    mesh.from_pydata((directions * preset.radius).tolist(), [], triangles.tolist())
    mesh.shade_smooth()
    colors: Any = mesh.color_attributes.new(_COLOR, "BYTE_COLOR", "POINT")
    colors.data.foreach_set("color", _colors(preset, directions, random).ravel())
    mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0
    globe = bpy.data.objects.new("Globe", mesh)
    mesh.materials.append(_material(preset, globe))
    scene.collection.objects.link(globe)
    return globe


def _colors(preset: PlanetPreset, directions: Vectors, random: np.random.Generator) -> Floats:
    frequencies = np.geomspace(2.0, 50.0, _WAVE_COUNT)
    headings = unit(random.normal(size=(_WAVE_COUNT, 3))) * frequencies[:, None]
    phases = random.uniform(0, 2 * np.pi, _WAVE_COUNT)
    levels = np.sin(directions @ headings.T + phases) @ frequencies**-0.7
    stops = np.quantile(levels, np.linspace(0.03, 0.97, len(preset.colors)))
    channels = np.transpose([(*srgb(code), 1.0) for code in preset.colors])
    return np.column_stack([np.interp(levels, stops, row) for row in channels]).astype(np.float32)


def _material(preset: PlanetPreset, globe: bpy.types.Object) -> bpy.types.Material:
    material = new_material(Paint("Ground", srgb(preset.colors[len(preset.colors) // 2])))
    tree: Any = node_tree_of(material)
    shader = Shader(tree)
    near = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    # What is large is laid out in the globe's space, so that it runs on across a patch's rim.
    on_globe = shader.node("TexCoord", object=globe)[_OBJECT]
    color = shader.node("VertexColor", layer_name=_COLOR)[0]
    color = _grained(shader, color, on_globe, preset.radius / 8, 1.2)
    # What is small fades with the distance from the object's origin, so only a patch shows it.
    place = shader.node("TexCoord")[_OBJECT]
    away = shader.vector("LENGTH", place)
    for width, contrast in _GRAINS:
        reach = min(_GRAIN_REACH * width, preset.radius / 20)
        color = _grained(shader, color, place, width, shader.ramp(away, 0, reach, contrast, 0))
    tree.links.new(color, near.inputs["Base Color"])
    if preset.has_craters:
        # From afar, where a patch's own craters are too small to see, larger ones are shaded in.
        far = shader.node("BsdfDiffuse", color)[0]
        tree.links.new(_craters(shader, on_globe, preset.radius), far.node.inputs["Normal"])
        share = shader.ramp(shader.node("CameraData")[2], preset.radius / 100, preset.radius / 20)
        output = next(node for node in tree.nodes if node.type == "OUTPUT_MATERIAL")
        tree.links.new(shader.node("MixShader", share, near.outputs[0], far)[0], output.inputs[0])
    shader.arrange()
    return material


def _grained(
    shader: Shader, color: NodeSocket, place: NodeSocket, width: float, contrast: object
) -> NodeSocket:
    grain = shader.math("SUBTRACT", shader.node("TexNoise", place, 1 / width, 7, 0.75)[0], 0.5)
    return shader.vector("SCALE", color, shader.math("MULTIPLY_ADD", grain, contrast, 1))


def _craters(shader: Shader, on_globe: NodeSocket, radius: float) -> NodeSocket:
    """A normal."""
    height: Any = 0.0
    for width in (radius * spacing for spacing in _CRATER_SPACINGS):
        out = shader.node("TexVoronoi", on_globe, 1 / width)[0]
        height = shader.math("ADD", height, shader.ease(out, 0.18, 0.36, -0.035 * width, 0))
    normal: Any = shader.node("Bump", 1, 1)[0]
    shader.tree.links.new(height, normal.node.inputs["Height"])
    return normal
