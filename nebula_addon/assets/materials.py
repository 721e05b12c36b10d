"""Plain materials that look the same in solid mode, in a render and after export."""

from typing import Any, NamedTuple

import bpy

Color = tuple[float, float, float]


class Paint(NamedTuple):
    name: str
    color: Color
    gloss: float = 0.0
    glow: float = 0.0
    """A little keeps a rounded shape from looking flat in the shade."""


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
    """1 head on and 0 at the outline. 0 to other rays too: a lamp would speckle a quick render."""
    ray, angle = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("LightPath", "LayerWeight"))
    fade: Any = tree.nodes.new("ShaderNodeMath")
    ray.location, angle.location, fade.location = (-650, 300), (-650, -100), (-400, 100)
    fade.operation, fade.use_clamp = "SUBTRACT", True
    tree.links.new(ray.outputs["Is Camera Ray"], fade.inputs[0])
    tree.links.new(angle.outputs["Facing"], fade.inputs[1])
    return fade.outputs[0]
