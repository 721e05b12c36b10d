"""A patch's mesh, and the hole in the globe that it fills."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, NodeTree, Object

from ..core.math.arrays import Matrices, Vectors
from ..core.math.transforms import invert, moved
from ..core.world.floating_origin.patch import Patch
from ..scene.patches import HOLE
from ..scene.read.globe import FIELDS, SurfaceLayers

_NAME = "Nebula Patch"


def patch_mesh(
    name: str, patch: Patch, points_site: Vectors, skin: SurfaceLayers, flipped: bool
) -> Mesh:
    """Build a patch's mesh, with the globe's materials, UV maps and colours."""
    order = slice(None, None, -1 if flipped else 1)
    triangles, weights = patch.triangles[:, order], patch.weights[:, order]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points_site.tolist(), [], triangles.tolist())
    for material in skin.materials:
        mesh.materials.append(material)
    mesh.polygons.foreach_set("material_index", skin.material_index[patch.source].astype(np.int32))
    mesh.polygons.foreach_set("use_smooth", skin.is_smooth[patch.source])
    for layer in skin.layers:
        values = (weights @ layer.values[patch.source]).reshape(triangles.size, -1)
        if layer.domain == "POINT":
            values = values[np.unique(triangles, return_index=True)[1]]
        attribute: Any = mesh.attributes.new(layer.name, layer.data_type, layer.domain)
        attribute.data.foreach_set(FIELDS[layer.data_type][0], values.astype(np.float32).ravel())
    if mesh.color_attributes:
        mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0
    if mesh.uv_layers:
        mesh.uv_layers.active_index = 0
        mesh.uv_layers[0].active_render = True
    return mesh


def match_shading(mesh: Mesh, patch: Patch, to_site: Matrices) -> None:
    """Give a patch's rim the normals that the globe has once its hole is cut."""
    if not len(patch.rim) or not mesh.polygons[0].use_smooth:
        return
    normals = np.zeros((len(patch.points), 3))
    normals[patch.rim] = patch.rim_normals @ to_site.T
    mesh.normals_split_custom_set_from_vertices(normals.tolist())


def cut_hole(globe: Object, stretch: Matrices, site_planet: Vectors, radius: float) -> NodeTree:
    """Hide the globe's faces with a modifier of plain nodes, so that its mesh stays whole."""
    tree: Any = bpy.data.node_groups.new(_NAME, "GeometryNodeTree")
    tree[HOLE] = True
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")

    def node(kind: str, *inputs: object, **settings: object) -> Any:
        added = tree.nodes.new(kind)
        added.location = (200 * len(tree.nodes), 0)
        for setting, value in settings.items():
            setattr(added, setting, value)
        for socket, source in zip(added.inputs, inputs, strict=False):
            if isinstance(source, bpy.types.NodeSocket):
                tree.links.new(source, socket)
            else:
                socket.default_value = source
        return next((socket for socket in added.outputs if socket.enabled), None)

    math, site = "ShaderNodeVectorMath", moved(invert(stretch), site_planet).tolist()
    offset = node(math, node("GeometryNodeInputPosition"), site, operation="SUBTRACT")
    rows = [node(math, offset, row, operation="DOT_PRODUCT") for row in stretch[:3, :3].tolist()]
    away = node(math, node("ShaderNodeCombineXYZ", *rows), operation="LENGTH")
    inside = node("ShaderNodeMath", away, radius, operation="LESS_THAN")
    whole = node("NodeGroupInput")
    node("NodeGroupOutput", node("GeometryNodeDeleteGeometry", whole, inside, domain="FACE"))
    modifier: Any = globe.modifiers.new(_NAME, "NODES")
    modifier.node_group, modifier.show_expanded = tree, False
    return tree


def fill_hole(globe: Object, modifier: Any) -> None:
    tree = modifier.node_group
    globe.modifiers.remove(modifier)
    if not tree.users:
        bpy.data.node_groups.remove(tree)
