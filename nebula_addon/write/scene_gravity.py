"""Key a scene's gravity in a copy of its action, and put back what was there."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Scene

from ..core.errors import ITSELF, object_error, setting_error
from ..core.math.arrays import Floats, Vectors
from ..scene.animation import curves
from ..scene.animation.curves import Channel, Slot
from ..scene.properties import scene_settings
from .settings_keys import key_settings

_TAG = "nebula_gravity"
_PATHS = ("gravity", "use_gravity")


@dataclass
class _Backup:
    """Saved in the file as JSON: add fields with defaults, and never change one."""

    gravity: list[float]
    use_gravity: bool
    had_animation_data: bool
    kept_slot: Slot = None
    drivers: list[Channel] = field(default_factory=list)  # muted
    knew_slots: bool = False


def gravity_values(gravity_world: Vectors) -> dict[str, Floats]:
    # The switch is keyed as well, or an NLA strip could turn gravity off.
    return {"gravity": gravity_world, "use_gravity": np.ones((len(gravity_world), 1))}


def check_keyable(scene: Scene) -> None:
    if not scene.is_editable:
        cause = "is linked from another file"
        raise setting_error(scene.name, ITSELF, cause, "key its gravity there")
    data = scene.animation_data
    if data and (
        data.use_tweak_mode
        or any(track.is_solo for track in data.nla_tracks)
        or (data.action_blend_type, data.action_influence) != ("REPLACE", 1.0)
    ):
        cause = "its action would not play in full"
        raise object_error(
            scene.name,
            cause,
            "leave Tweak Mode, solo no NLA track, and set the action to Replace with an "
            "influence of 1",
        )


def write_gravity(scene: Scene, frames: Floats, gravity_world: Vectors) -> None:
    restore_gravity(scene)
    record = _Backup([*scene.gravity[:]], scene.use_gravity, scene.animation_data is not None)
    own, data = scene_settings(scene).physics, scene.animation_data or scene.animation_data_create()
    own.kept_action, record.kept_slot = data.action, curves.slot_of(data)
    record.knew_slots = curves.HAS_SLOTS
    if data.action:
        _assign(scene, data.action.copy(), record.kept_slot)
        for channel in filter(_is_gravity, curves.active_curves(scene)):
            curves.CurveWriter(data.action, record.kept_slot).remove(channel)
    for driver in data.drivers:
        if driver.data_path in _PATHS and not driver.mute:
            driver.mute = True
            record.drivers.append((driver.data_path, driver.array_index))
    key_settings(scene, frames, gravity_values(gravity_world))
    data.action.name, data.action.use_fake_user = f"{scene.name} Nebula Gravity", False
    data.action[_TAG], data.action.use_frame_range = 1, False
    own.gravity_record = json.dumps(asdict(record))


def restore_gravity(scene: Scene) -> None:
    own = scene_settings(scene).physics
    if not own.gravity_record:
        return
    record, kept = _Backup(**json.loads(own.gravity_record)), own.kept_action
    own.gravity_record, own.kept_action = "", None
    if record.kept_slot or not record.knew_slots:
        record.kept_slot = curves.find_slot(kept, record.kept_slot)
    data = scene.animation_data or scene.animation_data_create()
    if (keyed := data.action) and not keyed.get(_TAG):
        # The user has given the scene another action, which stays.
        _hold(kept)
    else:
        _assign(scene, *_with_edits(scene, kept, record.kept_slot))
        if keyed and not keyed.users:
            bpy.data.actions.remove(keyed)
    for path, index in record.drivers:
        if driver := data.drivers.find(path, index=index):
            driver.mute = False
    scene.gravity, scene.use_gravity = record.gravity, record.use_gravity
    if not (record.had_animation_data or data.action or data.drivers or data.nla_tracks):
        scene.animation_data_clear()


def _with_edits(scene: Scene, kept: Action | None, slot: Slot) -> tuple[Action | None, Slot]:
    """The user's action, with what they have done since to the scene's other curves."""
    data = scene.animation_data
    if data.action is None:
        return kept, slot
    before, now = curves.curves_of(kept, slot), curves.active_curves(scene)
    deleted = [c for c in before.keys() - now.keys() if not _is_gravity(c)]
    changed = [
        curve
        for channel, curve in now.items()
        if not _is_gravity(channel)
        and (channel not in before or curves.checksum(curve) != curves.checksum(before[channel]))
    ]
    if not (deleted or changed):
        return kept, slot
    if kept is None or (curves.HAS_SLOTS and slot is None):
        _hold(kept)
        kept, slot, deleted = data.action.copy(), curves.slot_of(data), [*filter(_is_gravity, now)]
        kept.name = f"{scene.name}Action"
        del kept[_TAG]
    elif not kept.is_editable or kept.users > kept.use_fake_user:
        kept = kept.copy()
    writer = curves.CurveWriter(kept, slot)
    for channel in deleted:
        writer.remove(channel)
    for curve in changed:
        writer.copy(curve)
    return kept, slot


def _is_gravity(channel: Channel) -> bool:
    return channel[0] in _PATHS


def _assign(scene: Any, action: Action | None, slot: Slot) -> None:
    curves.assign(scene, action, slot)


def _hold(action: Action | None) -> None:
    if action and action.is_editable and not action.users:
        action.use_fake_user = True
