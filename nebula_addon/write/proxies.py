"""Show a motion without keys.

Keys, drivers and NLA strips overwrite whatever a handler writes to an object. So each previewed
object and bone gets a Copy Transforms constraint whose target is a proxy that is in no scene, and
the handler writes only the proxy. The user's own channels are never touched.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Constraint, Object, PoseBone

from ..core.math.arrays import Floats
from ..scene.bakes.spares import MOST_REMOVED
from ..scene.evaluate.scratch import hang_like
from ..scene.links import PREVIEW_CONSTRAINT

_OWNER, _BONES = "nebula_proxy_of", "nebula_bones"


class ProxyPose(NamedTuple):
    """Channel values by data path, for an object and for its bones."""

    own: Mapping[str, Floats]
    bones: Mapping[str, Mapping[str, Floats]]
    replaces_constraints: bool


def is_proxy(block: ID) -> bool:
    return block.get(_OWNER) is not None


def is_previewed(obj: Object) -> bool:
    return _constraint(obj) is not None


def proxy_of(obj: Object) -> Object:
    return _constraint(obj).target


def show(poses: Mapping[Object, ProxyPose]) -> None:
    bare = [obj for obj, pose in poses.items() if not _fits(_target(obj), obj, pose)]
    if bare:
        hide(*bare)
        _attach({obj: poses[obj] for obj in bare})
    for obj, pose in poses.items():
        constraints, constraint = obj.constraints, _constraint(obj)
        place, proxy = len(constraints) - 1 if pose.replaces_constraints else 0, constraint.target
        if not constraints[place].name.startswith(PREVIEW_CONSTRAINT):
            constraints.move(constraints.find(constraint.name), place)
        if _parenting(proxy) != _parenting(obj):
            hang_like(proxy, obj)
        _pose(proxy, obj, pose.own)
        for name, values in pose.bones.items():
            _pose(proxy.pose.bones[name], obj.pose.bones[name], values)


def hide(*objects: Object) -> None:
    """Take the preview off these objects."""
    _release(_detach(objects))


def hide_all() -> None:
    _detach(filter(is_previewed, bpy.data.objects))
    _remove(filter(is_proxy, bpy.data.objects))


def hide_for_saving() -> None:
    """Blender saves no proxy that nothing uses, so those stay, to be shown again.

    It would save a proxy's armature.
    """
    remove_strays()
    _remove(proxy for proxy in _detach(filter(is_previewed, bpy.data.objects)) if proxy.data)


def _detach(objects: Iterable[Object]) -> list[Object]:
    """Returns the proxies that they had."""
    unused = []
    for obj in objects:
        owners = () if obj.library else (obj, *(obj.pose.bones if obj.pose else ()))
        found = [(owner, constraint) for owner in owners for constraint in _constraints(owner)]
        targets = {constraint.target for _, constraint in found} - {None}
        unused += [proxy for proxy in targets if proxy.get(_OWNER) == obj.session_uid]
        # Each removal looks for the targets of all that are left among the file's objects.
        for _, constraint in found[1:]:
            constraint.target = None
        for owner, constraint in found:
            owner.constraints.remove(constraint)
    return unused


def tag_all() -> None:
    """Undo can put a proxy back without having it evaluated, which leaves the undone pose shown."""
    for proxy in filter(is_proxy, bpy.data.objects):
        proxy.update_tag()


def remove_strays() -> None:
    """Remove the proxies of objects that were deleted, and those that came from another file."""
    pairs = ((obj, c.target) for obj in bpy.data.objects if (c := _constraint(obj)))
    targets = {proxy for obj, proxy in pairs if proxy and proxy.get(_OWNER) == obj.session_uid}
    strays = [obj for obj in bpy.data.objects if is_proxy(obj) and obj not in targets]
    owners = {obj.session_uid for obj in bpy.data.objects} if strays else set()
    wanted = {proxy for proxy in strays if not proxy.users and proxy[_OWNER] in owners}
    _remove(set(strays) - wanted)
    _release(wanted)


def _release(proxies: Collection[Object]) -> None:
    """Those of a large crowd are left unused, to be shown again: removing them would take long."""
    empties = {proxy for proxy in proxies if not proxy.data}
    _remove(set(proxies) - empties if len(empties) > MOST_REMOVED else proxies)


def _remove(proxies: Iterable[Object]) -> None:
    if blocks := [block for proxy in proxies for block in (proxy, proxy.data) if block]:
        bpy.data.batch_remove(blocks)


def _constraints(owner: Object | PoseBone) -> list[Any]:
    return [c for c in owner.constraints[:] if c.name.startswith(PREVIEW_CONSTRAINT)]


def _constraint(owner: Object | PoseBone) -> Any:
    return next(iter(_constraints(owner)), None)


def _target(obj: Object) -> Object | None:
    return (constraint := _constraint(obj)) and constraint.target


def _fits(proxy: Object | None, obj: Object, pose: ProxyPose) -> bool:
    """A duplicated object still points at the original's proxy."""
    is_own = proxy is not None and proxy.get(_OWNER) == obj.session_uid
    return is_own and proxy[_BONES] == "\n".join(pose.bones)


def _parenting(obj: Any) -> object:
    how = obj.parent_type, obj.parent_bone, obj.parent_vertices[:], obj.matrix_parent_inverse
    return obj.parent and (obj.parent, how)


def _attach(poses: Mapping[Object, ProxyPose]) -> None:
    spare = {proxy[_OWNER]: proxy for proxy in filter(is_proxy, bpy.data.objects)}
    first, *others = poses
    # Before any has a target, for which Blender would search all objects again in each copy.
    models = [blank := _follow(first, None), *(_follow(obj, blank) for obj in others)]
    for model, (obj, pose) in zip(models, poses.items(), strict=True):
        proxy = spare.get(obj.session_uid)
        model.target = proxy if proxy and _fits(proxy, obj, pose) else _new_proxy(obj, pose)
        for bone_name in pose.bones:
            bone = obj.pose.bones[bone_name]
            constraint = _follow(bone, model)
            constraint.subtarget = bone_name
            constraint.owner_space = constraint.target_space = "LOCAL"
            # First, it stands in for the bone's keys, and the rig's constraints act as on a bake.
            bone.constraints.move(len(bone.constraints) - 1, 0)


def _new_proxy(obj: Object, pose: ProxyPose) -> Object:
    # It sorts last, so a script that takes the first armature in the file gets the user's.
    name = f"~{obj.name} Preview"
    proxy = bpy.data.objects.new(name, obj.data if pose.bones else None)
    proxy[_OWNER], proxy[_BONES] = obj.session_uid, "\n".join(pose.bones)
    if pose.bones:
        # Its own armature leaves the user's with one user. Assigning it also builds the pose.
        proxy.data = obj.data.copy()
        proxy.data.name, proxy.data.pose_position = name, "POSE"
        proxy.data.animation_data_clear()
    return proxy


def _follow(owner: Object | PoseBone, model: Constraint | None) -> Any:
    """Naming a constraint searches the whole file, so all but the first are copied."""
    if model:
        return owner.constraints.copy(model)
    constraint = owner.constraints.new("COPY_TRANSFORMS")
    constraint.name, constraint.show_expanded = PREVIEW_CONSTRAINT, False
    return constraint


def _pose(proxy: Object | PoseBone, model: Object | PoseBone, values: Mapping[str, Floats]) -> None:
    """Write only what differs, or each write would bring the handler back."""
    if proxy.rotation_mode != model.rotation_mode:
        proxy.rotation_mode = model.rotation_mode
    for path, value in values.items():
        wanted = tuple(value.astype(np.float32).tolist())
        if getattr(proxy, path)[:] != wanted:
            setattr(proxy, path, wanted)
