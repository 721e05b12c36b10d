"""Which objects Blender reads to evaluate an object."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple, TypeVar

import bpy
from bpy.types import ID, Collection, Constraint, NodeTree, Object, PoseBone

from .animation import curves
from .patches import holes_of

PREVIEW_CONSTRAINT = "Nebula Preview"
_TIMELESS = {
    "SUBSURF",
    "MULTIRES",
    "DISPLACE",
    "DECIMATE",
    "TRIANGULATE",
    "REMESH",
    "SMOOTH",
    "CAST",
    "ARRAY",
    "BEVEL",
    "EDGE_SPLIT",
    "MIRROR",
    "SOLIDIFY",
    "WEIGHTED_NORMAL",
    "WELD",
}
_READS_SHAPE = {"SHRINKWRAP", "FOLLOW_PATH", "CLAMP_TO", "SPLINE_IK", "ARMATURE"}
# What a shape can be made from, beside objects.
_SHAPE_DATA = {"MESH", "CURVE", "LATTICE", "KEY", "META", "CURVES", "POINTCLOUD", "VOLUME", "FONT"}
_SHAPE_DATA |= {"COLLECTION", "NODETREE", "TEXTURE", "IMAGE", "PARTICLE", "CACHEFILE"}

_Found = TypeVar("_Found")

# Objects, each with whether its shape (mesh, curve or pose) matters beside its transform.
Reads = dict[Object, bool]


class Link(NamedTuple):
    holder: Any
    name: str
    target: Any  # an object, unless it comes from `data_links`
    reads_shape: bool
    is_item: bool = False  # `holder[name]`, not an attribute

    def retarget(self, block: ID) -> None:
        if self.is_item:
            self.holder[self.name] = block
        else:
            setattr(self.holder, self.name, block)


def own_constraints(owner: Object | PoseBone) -> list[Constraint]:
    return [c for c in owner.constraints[:] if not c.name.startswith(PREVIEW_CONSTRAINT)]


def rides_on_shape(obj: Object) -> bool:
    """Whether it hangs from a bone, some vertices or a path, rather than from an origin."""
    if obj.parent is None:
        return False
    on_path = obj.parent.type == "CURVE" and obj.parent.data.use_path
    return on_path or obj.parent_type in {"BONE", "VERTEX", "VERTEX_3"}


def links_of(obj: Object, with_shape: bool) -> Iterator[Link]:
    if obj.parent:
        yield Link(obj, "parent", obj.parent, rides_on_shape(obj))
    for owner in (obj, *(obj.pose.bones if with_shape and obj.pose else ())):
        for constraint in own_constraints(owner):
            reads_shape = constraint.type in _READS_SHAPE or bool(
                getattr(constraint, "subtarget", "")
            )
            for holder in (constraint, *getattr(constraint, "targets", ())):
                yield from _pointers(holder, reads_shape)
    for modifier in obj.modifiers if with_shape else ():
        yield from objects_in(modifier)
    for target in driver_targets(obj):
        if isinstance(target.id, Object):
            yield Link(
                target, "id", target.id, bool(target.bone_target) or "pose." in target.data_path
            )


def objects_in(modifier: Any) -> Iterator[Link]:
    yield from _pointers(modifier, True)
    if modifier.type == "NODES":
        yield from (link for link in _node_inputs(modifier) if isinstance(link.target, Object))


def driver_variables(owner: ID) -> list[Any]:
    data = curves.animation_of(owner)
    return [each for driver in data.drivers[:] for each in driver.driver.variables] if data else []


def driver_targets(owner: ID) -> list[Any]:
    return [target for variable in driver_variables(owner) for target in variable.targets]


def upstream(needs: Reads) -> Reads:
    """Gather these objects and all that they read."""
    found: Reads = {}
    waiting = list(needs.items())
    while waiting:
        obj, with_shape = waiting.pop()
        if obj not in found or with_shape > found[obj]:
            found[obj] = with_shape
            waiting += [(link.target, link.reads_shape) for link in links_of(obj, with_shape)]
    return found


def data_links(block: ID) -> list[Link]:
    """The links from an object to the data that shapes it, or from data to data and objects."""
    found: list[Link] = []
    holders: list[Any] = [block]
    if isinstance(block, Object):
        holders = [*block.modifiers, *block.particle_systems]
        names = ["data", "instance_collection"]
        found += [Link(block, name, getattr(block, name), True) for name in names]
        found += [link for m in block.modifiers if m.type == "NODES" for link in _node_inputs(m)]
    elif isinstance(block, NodeTree):
        holders = [each for node in block.nodes for each in (node, *node.inputs)]
    elif isinstance(block, Collection):
        found += [Link(block, "objects", member, True) for member in block.objects]
        found += [Link(block, "children", member, True) for member in block.children]
    for holder in holders:
        found += [Link(holder, n, getattr(holder, n), True) for n in _id_properties(type(holder))]
    kinds = _SHAPE_DATA if isinstance(block, Object) else _SHAPE_DATA | {"OBJECT"}
    return [link for link in found if link.target and link.target.id_type in kinds]


def data_behind(obj: Object) -> list[ID]:
    """All that its shape is made from, but for the objects that it points to itself."""
    found: dict[ID, None] = {obj: None}
    waiting = data_links(obj)
    while waiting:
        if (block := waiting.pop().target) not in found:
            found[block] = None
            waiting += data_links(block)
            waiting += links_of(block, True) if isinstance(block, Object) else ()
    return list(found)[1:]


def ancestors(obj: Object) -> Iterator[Object]:
    while obj.parent:
        obj = obj.parent
        yield obj


def descendants(obj: Object, among: Iterable[Object]) -> list[Object]:
    """Parents before their children."""
    depths = {}
    for other in among:
        if other.parent and obj in (line := list(ancestors(other))):
            depths[other] = len(line)
    return sorted(depths, key=lambda other: (depths[other], other.name))


def once_per_type(read: Callable[[Any], _Found]) -> Callable[[Any], _Found]:
    """`functools.cache`, whose own signature does not take a class as an argument."""
    return cache(read)


def _pointers(holder: Any, reads_shape: bool) -> Iterator[Link]:
    for name in _object_properties(type(holder)):
        if target := getattr(holder, name):
            yield Link(holder, name, target, reads_shape)


@once_per_type
def _object_properties(kind: Any) -> list[str]:
    return [
        prop.identifier
        for prop in kind.bl_rna.properties
        if prop.type == "POINTER"
        and prop.fixed_type.identifier == "Object"
        and not prop.is_readonly
    ]


@once_per_type
def _id_properties(kind: Any) -> list[str]:
    return [
        prop.identifier
        for prop in kind.bl_rna.properties
        if prop.type == "POINTER"
        and prop.identifier not in ID.bl_rna.properties
        and issubclass(getattr(bpy.types, prop.fixed_type.identifier, object), ID)
    ]


def node_inputs(modifier: Any) -> Iterator[tuple[Any, str, bool]]:
    """Where a Geometry Nodes modifier keeps each input: a holder, a name, and `Link.is_item`."""
    if not hasattr(modifier, "properties"):
        yield from ((modifier, key, True) for key in modifier.keys())  # noqa: SIM118
    elif inputs := modifier.properties and modifier.properties.inputs:
        for prop in inputs.bl_rna.properties:
            if hasattr(socket := getattr(inputs, prop.identifier), "value"):
                yield socket, "value", False


def _node_inputs(modifier: Any) -> Iterator[Link]:
    for holder, name, is_item in node_inputs(modifier):
        value = holder[name] if is_item else getattr(holder, name)
        if isinstance(value, ID):
            yield Link(holder, name, value, True, is_item)


def with_shape_keys(data: Any) -> list[ID]:
    """An object's data and the shape keys of that, where there are any."""
    return list(filter(None, (data, getattr(data, "shape_keys", None))))


def is_modified(obj: Object) -> bool:
    """Whether its evaluated shape can differ from its data."""
    return bool(obj.modifiers or getattr(obj.data, "shape_keys", None))


def can_deform(obj: Object) -> bool:
    """Whether its shape can change over time. False only where it certainly cannot."""
    data = curves.animation_of(obj)
    channels = curves.active_curves(obj).keys() | curves.strip_channels(
        list(data.nla_tracks) if data else []
    )
    animated = {path for path, _ in channels} | {
        d.data_path for d in (data.drivers if data else ())
    }
    blocks: list[Any] = with_shape_keys(obj.data)
    for modifier in set(obj.modifiers) - set(holes_of(obj)):
        texture = getattr(modifier, "texture", None)
        is_local = getattr(modifier, "texture_coords", "LOCAL") in {"LOCAL", "UV"}
        if modifier.type not in _TIMELESS or not is_local or any(_pointers(modifier, True)):
            return True
        blocks += [texture, texture and texture.node_tree]
        if (image := getattr(texture, "image", None)) and image.source in {"MOVIE", "SEQUENCE"}:
            return True
    return any(p.startswith("modifiers") for p in animated) or any(map(curves.animation_of, blocks))
