"""Values that change whenever an input does.

Blender does not report every edit: a script can move a key and change the frame in one breath.
So the preview compares what its inputs are, not whether it was told that they changed.
"""

import zlib
from collections.abc import Container, Hashable
from typing import Any

import numpy as np
from bpy.types import ID, Action, Collection, Key, Mesh, NlaStrip, NodeTree, Object, Texture

from . import curves, links, meshes, paths
from .bake_record import is_baked, playing_bake, record_of
from .curves import Channel, Slot
from .links import Needs
from .properties import is_driven, is_source, settings, uses_nebula
from .snapshots import Snapshots, checksum, floats, plain_names

_PLACING = ("rotation_mode", "hide_render", *paths.TRANSFORM_PATHS, *paths.DELTA_PATHS)
_BONE_SWITCHES = (
    "use_deform",
    "use_inherit_rotation",
    "inherit_scale",
    "use_local_location",
    "use_connect",
)
_PARENTING = ("parent_type", "parent_bone", "parent_vertices", "matrix_parent_inverse")
_BLENDING = ("use_nla", "action_blend_type", "action_influence", "action_extrapolation")
_WEIGHED_VERTICES = 500
_CHANGES_WITH_TIME = ("frame_current", "frame_float", "matrix")


class Fingerprints:
    """For one look at the scene: each data-block is read once."""

    def __init__(self) -> None:
        self._seen: dict[tuple[Any, ...], Hashable] = {}
        self._still = Snapshots(self.block)

    def of(self, needs: Needs) -> Hashable:
        """Of these objects and all that they read."""
        return tuple(
            (self.motion(obj), self.shape(obj) if with_shape else None)
            for obj, with_shape in links.upstream(needs).items()
        )

    def motion(self, obj: Object) -> Hashable:
        return self._once(self._motion, obj)

    def shape(self, obj: Object) -> Hashable:
        return self._once(self._shape, obj)

    def block(self, block: ID | None) -> Hashable:
        """Of an action, a texture or the like. An object is only named."""
        return block and self._once(self._block, block)

    def layers(self, obj: Object) -> Hashable:
        """Which bones are animated by the object's own action, NLA tracks and drivers."""
        return tuple(sorted({p for p, _ in self._still.animated(obj) if p.startswith("pose.")}))

    def _once(self, read: Any, *arguments: Any) -> Hashable:
        key = (read.__name__, *arguments)
        if key not in self._seen:
            self._seen[key] = None  # in case it reads itself
            self._seen[key] = read(*arguments)
        return self._seen[key]

    def _motion(self, obj: Object) -> Hashable:
        still = self._still
        found = [obj.name_full, self._once(self._animation, obj), still.values(obj, _PLACING)]
        found += map(still.struct, links.own_constraints(obj))
        if obj.parent:
            found += [obj.parent.name_full, still.values(obj, _PARENTING)]
        if _has_settings(obj):
            own = settings(obj)
            found += [own.up_axis, own.is_property_set("up_axis"), own.forward_axis]
            found += [own.format_version, own.baked.record, self.block(own.baked.source)]
            groups = (own.gravity, own.align, own.orbit, own.walk, own.flight, own.jump, own.camera)
            found.append(own.channels)
            found += [group.enabled and still.struct(group) for group in groups]
            found += [own.gravity.enabled and obj.empty_display_size, *own.walk.feet.keys()]
        return tuple(found)

    def _shape(self, obj: Object) -> Hashable:
        still = self._still
        found = [still.struct(modifier) for modifier in obj.modifiers]
        for modifier in (each for each in obj.modifiers if each.type == "NODES"):
            for holder, name, is_item in links.node_inputs(modifier):
                found.append(still.custom(holder, name) if is_item else still.struct(holder))
        data: Any = obj.data
        if obj.type == "MESH" and data.vertices:
            found.append(self._once(_mesh, data))
            found += (
                [self._once(_weights, data), *obj.vertex_groups.keys()] if obj.vertex_groups else []
            )
        elif obj.type == "ARMATURE":
            found.append(self._pose(obj))
        elif obj.type in {"CURVE", "SURFACE", "LATTICE"}:
            found.append(still.struct(data, depth=2))
        return (*found, self.block(getattr(data, "shape_keys", None)))

    def _pose(self, rig: Object) -> Hashable:
        bones, rest, still = rig.pose.bones, rig.data.bones, self._still
        moving = {paths.split_bone(path)[0] for path, _ in still.animated(rig)}
        unmoved = np.array([bone.name not in moving for bone in bones], bool)
        found: list[Hashable] = [
            checksum(rest, "matrix_local", 16),
            checksum(rest, "tail_local", 3),
            *(checksum(rest, name, 1) for name in _BONE_SWITCHES),
        ]
        found.append(zlib.crc32(floats(bones, "matrix_basis", 16)[unmoved]))
        for bone in bones:
            found += [bone.name, bone.rotation_mode, bone.parent and bone.parent.name]
            # Before Blender 5, a mere look at its Nebula settings adds them to these.
            found += [still.custom(bone, key) for key, _ in bone.items() if key != "nebula"]
            # A control rig has hundreds of constraints, so only what is often edited is read.
            for constraint in links.own_constraints(bone):
                found += [getattr(constraint, name, None) for name in ("subtarget", "chain_count")]
                found.append(still.values(constraint, ("mute", "influence")))
        return tuple(found)

    def _animation(self, owner: ID) -> Hashable:
        data = curves.animation_of(owner)
        if data is None:
            return None
        found = [getattr(data, name) for name in _BLENDING]
        # Baked keys are Nebula's output, so polishing them changes no input.
        record = record_of(owner) if isinstance(owner, Object) and playing_bake(owner) else None
        baked = frozenset((path, index) for path, index, _ in record.keyed) if record else ()
        found.append(data.action and self._once(_slot, data.action, curves.slot_of(data), baked))
        found += map(self._strip, curves.strips_of(curves.playing_tracks(data)))
        for curve in data.drivers:
            found += [curve.data_path, curve.array_index, curves.checksum(curve)]
            found += [curve.driver.type, curve.driver.expression]
            for variable in curve.driver.variables:
                found += [variable.name, variable.type, *map(self._driver_input, variable.targets)]
        return tuple(found)

    def _strip(self, strip: NlaStrip) -> Hashable:
        timed = {curve.data_path for curve in strip.fcurves} | {"strip_time", "influence"}
        found = [getattr(strip, name) for name in plain_names(type(strip)) if name not in timed]
        if strip.use_animated_influence and all(curve.is_empty for curve in strip.fcurves):
            found.append(strip.influence)
        found += map(curves.checksum, strip.fcurves)
        return (*found, self.block(strip.action), curves.slot_of(strip))

    def _driver_input(self, target: Any) -> Hashable:
        found = [getattr(target, name) for name in plain_names(type(target))]
        owner, path = target.id, target.data_path
        if owner:
            found += [owner.name_full, self._once(self._animation, owner)]
            moving = (*_CHANGES_WITH_TIME, *(other for other, _ in self._still.animated(owner)))
            if path and not path.startswith(moving):
                found.append(repr(paths.read(owner, path)))
        return tuple(found)

    def _block(self, block: ID) -> Hashable:
        still = self._still
        found: list[Hashable] = [block.name_full]
        if isinstance(block, Action):
            found += [self._once(_slot, block, slot) for slot in curves.slots_of(block)]
            found.append(block.frame_range[:])
        elif isinstance(block, Collection):
            found += [obj.name_full for obj in block.all_objects]
        elif isinstance(block, Texture):
            found += [self._animation(block), still.struct(block, depth=2)]
        elif isinstance(block, Key):
            found.append(self._animation(block))
            for key in block.key_blocks:
                found += [still.values(key, ("value", "mute")), checksum(key.data, "co", 3)]
        elif isinstance(block, NodeTree):
            found += [self._animation(block), *map(still.struct, block.nodes)]
            for link in block.links:
                ends = link.from_socket, link.to_socket
                found += [*((end.node.name, end.identifier) for end in ends), link.is_muted]
        return tuple(found)


def _mesh(mesh: Mesh) -> Hashable:
    arrays = meshes.vertices(mesh), meshes.corner_vertices(mesh)
    return len(mesh.polygons), *(zlib.crc32(values.tobytes()) for values in arrays)


def _weights(mesh: Mesh) -> Hashable:
    """Blender gives weights only one at a time, so an even sample stands for them all."""
    vertices = mesh.vertices
    sample = range(0, len(vertices), len(vertices) // _WEIGHED_VERTICES + 1)
    weights = [(each.group, each.weight) for i in sample for each in vertices[i].groups]
    return zlib.crc32(np.array(weights).tobytes())


def _has_settings(obj: Object) -> bool:
    """A panel gives an object its settings just by showing them, which changes no input."""
    if not uses_nebula(obj):
        return False
    has_axes = any(map(settings(obj).is_property_set, ("up_axis", "forward_axis")))
    return has_axes or is_driven(obj) or is_source(obj) or is_baked(obj)


def _slot(action: Action, slot: Slot, but: Container[Channel] = ()) -> Hashable:
    own = curves.curves_of(action, slot).items()
    return tuple((channel, curves.checksum(curve)) for channel, curve in own if channel not in but)
