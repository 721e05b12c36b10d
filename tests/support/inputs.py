"""Change any editable property of a struct, and build ground that depends on all kinds of data."""

import bpy
import numpy as np
from bpy.types import ID, Action, MeshEdge, MeshLoop, MeshPolygon, NodeSocket, PropertyGroup

from nebula_addon.engine import events
from nebula_addon.engine.cache import forget_all
from nebula_addon.scene.links import PREVIEW_CONSTRAINT
from nebula_addon.scene.read.character import analyses

from .scenes import evaluated

# Those of every data-block, such as its fake user, and Nebula's own bookkeeping.
_NO_INPUTS = {*ID.bl_rna.properties.keys(), "format_version", "bones", "baked", "report"} - {"name"}
# It reorders the stack for good, so that the paths that were found lead elsewhere.
_NO_INPUTS.add("use_pin_to_last")


def _corrupts(struct, name):
    """Blender lets a script set these, but then reads or writes past its own memory."""
    if isinstance(struct, NodeSocket):
        return name != "default_value"
    is_topology = isinstance(struct, MeshLoop | MeshEdge | MeshPolygon)
    return name.startswith(("vert", "edge", "loop")) if is_topology else name == "identifier"


def editable(struct, path="", depth=2):
    """The path to the owner, and the name, of each property within a struct's own data-block."""
    for prop in struct.bl_rna.properties:
        name = prop.identifier
        if name in _NO_INPUTS or name.startswith("bl_") or _corrupts(struct, name):
            continue
        if prop.is_runtime and not isinstance(struct, PropertyGroup):
            continue
        inner = {name: getattr(struct, name)} if prop.type == "POINTER" else {}
        if prop.type == "COLLECTION":
            inner = {f"{name}[{i}]": each for i, each in enumerate(getattr(struct, name)[:1])}
        elif not struct.is_property_readonly(name):
            yield path, name
        for step, member in inner.items():
            if depth and member and _is_part(member, struct):
                yield from editable(member, f"{path}.{step}".lstrip("."), depth - 1)


def _is_part(member, struct):
    """Other bones are only more of the same, and the preview's constraints are no input."""
    is_preview = getattr(member, "name", "").startswith(PREVIEW_CONSTRAINT)
    if member.bl_rna.identifier == "ActionSlot" and not isinstance(struct, Action):
        return False  # Blender takes the object for its owner, and crashes
    return not (is_preview or isinstance(member, ID | type(struct)))


def owner_at(struct, path):
    """Find it anew each time: Blender moves mesh data about."""
    return struct.path_resolve(path) if path else struct


def stored(owner, prop):
    value = getattr(owner, prop.identifier)
    if not getattr(prop, "array_length", 0):
        return value
    return value.copy() if hasattr(value, "copy") else np.array(value).tolist()


def another_value(value, prop, random):
    """Not far from the one that it has, so that it stays cheap to evaluate."""
    if prop.type == "POINTER":
        return None
    if prop.type == "STRING":
        return f"{value} 2"
    if prop.type == "ENUM":
        items = prop.enum_items.keys()
        if prop.is_enum_flag:
            return value ^ set(items[:1])
        return random.choice([item for item in items if item != value] or [value])
    values = np.array(value)
    if prop.type == "BOOLEAN":
        return (~values).tolist()
    step = 1 if prop.type == "INT" else random.uniform(0.1, 0.3, values.shape) * (1 + abs(values))
    changed = np.where(values + step <= prop.hard_max, values + step, values - step)
    return changed.astype(values.dtype).tolist()


def poses(objects):
    """All that is shown of them now."""
    bpy.context.view_layer.update()
    found = []
    for posed in map(evaluated, objects):
        bones = posed.pose.bones if posed.pose else ()
        found += [posed.matrix_world, *(posed.matrix_world @ bone.matrix for bone in bones)]
    return np.array(found)


def solve_afresh():
    forget_all()
    analyses.forget_all()
    events.wake()
    scene = bpy.context.scene
    scene.frame_set(scene.frame_current)


def lift_by_node(planet, kind, output=0):
    """Geometry nodes that move the surface along its normals by an output of this node."""
    tree = bpy.data.node_groups.new("Lift", "GeometryNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeInputNormal", "ShaderNodeVectorMath"
    kinds += "GeometryNodeSetPosition", "NodeGroupOutput", kind
    start, normal, offset, move, end, node = map(tree.nodes.new, kinds)
    offset.operation = "SCALE"
    for sockets in (
        (normal.outputs[0], offset.inputs[0]),
        (node.outputs[output], offset.inputs["Scale"]),
        (offset.outputs[0], move.inputs["Offset"]),
        (start.outputs[0], move.inputs[0]),
        (move.outputs[0], end.inputs[0]),
    ):
        tree.links.new(*sockets)
    planet.modifiers.new("Lift", "NODES").node_group = tree
    return node


def lift_by_image(planet, size=4):
    image = bpy.data.images.new("Heights", size, size)
    image.pixels.foreach_set(np.linspace(0.3, 0.7, size**2, dtype=np.float32).repeat(4))
    texture = bpy.data.textures.new("Heights", "IMAGE")
    displace = planet.modifiers.new("Heights", "DISPLACE")
    texture.image, displace.texture = image, texture
    return displace
