"""Shader nodes, written as expressions."""

from collections import Counter
from typing import Any

from bpy.types import NodeSocket, NodeTree

_COLUMN, _ROW = 200, 230
_STAR_CELLS = 42.0
_STAR_RADIUS = 0.17
"""In cells. Stars are soft and a few pixels wide, so every sample pattern finds them."""


class Shader:
    """Each input is a socket to link, or a constant."""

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
        """From one range to another, clamped."""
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
        """One somewhere in each cell of a lattice; those near the sphere of directions show."""
        point = self.vector("MULTIPLY", direction, cells)
        cell = self.vector("FLOOR", point)
        magnitude, chance = self.node("TexWhiteNoise", cell)
        star = self.vector("MULTIPLY_ADD", chance, 1 - 2 * radius, self.vector("ADD", cell, radius))
        closeness = self.ramp(self.vector("DISTANCE", point, star), radius, 0.0, 0.0, magnitude)
        return self.math("POWER", closeness, 3.0)

    def arrange(self) -> None:
        """In columns, each node to the left of all that it feeds."""
        links = [(link.from_node, link.to_node) for link in self.tree.links]
        columns = dict.fromkeys(self.tree.nodes, 0)
        while late := [(a, b) for a, b in links if columns[a] <= columns[b]]:
            for feeder, fed in late:
                columns[feeder] = max(columns[feeder], columns[fed] + 1)
        rows: Counter[int] = Counter()
        for node, column in columns.items():
            node.location = (-_COLUMN * column, -_ROW * rows[column])
            rows[column] += 1
