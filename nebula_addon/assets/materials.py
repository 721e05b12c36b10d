"""Shader nodes as expressions, and plain materials that look alike in any view or export."""

from collections import Counter
from typing import Any, NamedTuple

import bpy
from bpy.types import NodeSocket, NodeTree

Color = tuple[float, float, float]

_COLUMN, _ROW = 200, 230
_STAR_CELLS = 42.0
# In cells. Stars are soft and a few pixels wide, so every sample pattern finds them.
_STAR_RADIUS = 0.17


class Paint(NamedTuple):
    name: str
    color: Color
    gloss: float = 0.0
    glow: float = 0.0  # a little keeps a rounded shape from looking flat in the shade


def srgb(code: int) -> Color:
    """The linear colour of a code such as 0xFF8800."""
    red, green, blue = (
        value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4
        for value in (byte / 255 for byte in code.to_bytes(3, "big"))
    )
    return red, green, blue


def node_tree_of(owner: bpy.types.Material | bpy.types.World) -> bpy.types.NodeTree:
    # From 5.0 the tree always exists, and `use_nodes` warns.
    if owner.node_tree is None:
        owner.use_nodes = True
    return owner.node_tree


def new_material(paint: Paint) -> bpy.types.Material:
    material: Any = bpy.data.materials.new(paint.name)
    material.diffuse_color = (*paint.color, 1.0)
    material.roughness = 1.0 - 0.7 * paint.gloss
    material.specular_intensity = 0.5 * paint.gloss

    tree = node_tree_of(material)
    shader: Any = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = material.diffuse_color
    shader.inputs["Roughness"].default_value = material.roughness
    shader.inputs["Specular IOR Level"].default_value = material.specular_intensity
    if paint.glow:
        shader.inputs["Emission Color"].default_value = (*(paint.glow * c for c in paint.color), 1)
        tree.links.new(_facing_the_camera(tree), shader.inputs["Emission Strength"])
        if hasattr(material, "cycles"):
            material.cycles.emission_sampling = "NONE"
    return material


def _facing_the_camera(tree: bpy.types.NodeTree) -> bpy.types.NodeSocket:
    """Give 1 head on, and 0 at the outline and to other rays, where it would speckle a render."""
    ray, angle = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("LightPath", "LayerWeight"))
    fade: Any = tree.nodes.new("ShaderNodeMath")
    ray.location, angle.location, fade.location = (-650, 300), (-650, -100), (-400, 100)
    fade.operation, fade.use_clamp = "SUBTRACT", True
    tree.links.new(ray.outputs["Is Camera Ray"], fade.inputs[0])
    tree.links.new(angle.outputs["Facing"], fade.inputs[1])
    return fade.outputs[0]


class Shader:
    """Adds nodes to a tree. Each input of a method is a socket to link, or a constant."""

    def __init__(self, tree: NodeTree) -> None:
        self.tree = tree

    def node(self, kind: str, *inputs: object, **settings: object) -> list[NodeSocket]:
        added: Any = self.tree.nodes.new(f"ShaderNode{kind}")
        for setting, value in settings.items():
            setattr(added, setting, value)
        for socket, source in zip([s for s in added.inputs if s.enabled], inputs, strict=False):
            if isinstance(source, NodeSocket):
                self.tree.links.new(source, socket)
            else:
                is_spread = socket.type == "VECTOR" and isinstance(source, float | int)
                socket.default_value = (source,) * 3 if is_spread else source
        return [socket for socket in added.outputs if socket.enabled]

    def math(self, operation: str, *inputs: object) -> NodeSocket:
        return self.node("Math", *inputs, operation=operation)[0]

    def vector(self, operation: str, *inputs: object) -> NodeSocket:
        return self.node("VectorMath", *inputs, operation=operation)[0]

    def product(self, first: NodeSocket, *factors: object) -> NodeSocket:
        for factor in factors:
            first = self.math("MULTIPLY", first, factor)
        return first

    def ramp(self, value: NodeSocket, *ranges: object) -> NodeSocket:
        """Map a value from one range to another, clamped."""
        return self.node("MapRange", value, *ranges)[0]

    def ease(self, value: NodeSocket, *ranges: object) -> NodeSocket:
        return self.node("MapRange", value, *ranges, interpolation_type="SMOOTHSTEP")[0]

    def mix(self, share: NodeSocket, color: object, other: object) -> NodeSocket:
        return self.node("Mix", share, color, other, data_type="VECTOR")[0]

    def decay(self, value: NodeSocket, scale: float) -> NodeSocket:
        return self.math("EXPONENT", self.math("MULTIPLY", value, -1 / scale))

    def stars(
        self, direction: NodeSocket, cells: float = _STAR_CELLS, radius: float = _STAR_RADIUS
    ) -> NodeSocket:
        """Put a star in each cell of a lattice; those near the sphere of directions show."""
        point = self.vector("MULTIPLY", direction, cells)
        cell = self.vector("FLOOR", point)
        magnitude, chance = self.node("TexWhiteNoise", cell)
        star = self.vector("MULTIPLY_ADD", chance, 1 - 2 * radius, self.vector("ADD", cell, radius))
        closeness = self.ramp(self.vector("DISTANCE", point, star), radius, 0.0, 0.0, magnitude)
        return self.math("POWER", closeness, 3.0)

    def arrange(self) -> None:
        """Lay the nodes out in columns, each to the left of all that it feeds."""
        links = [(link.from_node, link.to_node) for link in self.tree.links]
        columns = dict.fromkeys(self.tree.nodes, 0)
        while late := [(a, b) for a, b in links if columns[a] <= columns[b]]:
            for feeder, fed in late:
                columns[feeder] = max(columns[feeder], columns[fed] + 1)
        rows: Counter[int] = Counter()
        for node, column in columns.items():
            node.location = (-_COLUMN * column, -_ROW * rows[column])
            rows[column] += 1
