"""Give an object a baked action, and record all that this changes."""

from collections.abc import Mapping

from bpy.types import AnimData, Object

from ..core.arrays import Floats
from ..scene import curves, links, paths
from ..scene.bake_record import BAKE_TAG, Authored, Blending, Record
from ..scene.curves import Channel
from ..scene.properties import settings
from ..scene.versions import FORMAT_VERSION, stamp

_PLAIN_BLENDING: Blending = ("REPLACE", 1.0, "HOLD")


def absorbed_paths(authored: Authored, keyed: set[str]) -> set[str]:
    """What NLA tracks and blending animate, if the bake has to take their place."""
    layered = {path for path, _ in curves.strip_channels(authored.tracks)}
    is_solo = any(track.is_solo for track in authored.tracks) or authored.was_solo
    if not (layered & keyed or authored.is_blended or is_solo):
        return set()
    return layered | ({path for path, _ in authored.curves} if authored.is_blended else set())


def write_bake(
    obj: Object, frames: Floats, values: Mapping[str, Floats], absorbs_constraints: bool
) -> int:
    """Key each path with its (frames, components) values. Returns the number of keys."""
    record = Record(had_animation_data=obj.animation_data is not None)
    absorbs_layers = bool(absorbed_paths(Authored(obj), set(values)))
    data = obj.animation_data or obj.animation_data_create()
    source, record.source_slot = data.action, curves.slot_of(data)
    record.values = {
        path: own.tolist() for path in values if (own := paths.read(obj, path)) is not None
    }
    action, record.baked_slot = curves.own_copy(
        source, record.source_slot, f"{obj.name} Nebula", obj.name
    )
    action[BAKE_TAG], action.use_frame_range = FORMAT_VERSION, False
    writer = curves.CurveWriter(action, record.baked_slot)
    if absorbs_constraints:
        for switch in _mute_constraints(obj, record):
            writer.remove(switch)
    _mute_animation(data, record, set(values), absorbs_layers)

    keyed = writer.key_all(frames, values)
    record.keyed = [(*channel, curves.checksum(curve)) for channel, curve in keyed.items()]
    record.carried = [
        (*channel, curves.checksum(curve))
        for channel, curve in curves.curves_of(action, record.baked_slot).items()
        if channel[0] not in values
    ]
    stored = settings(obj).baked
    stored.source, stored.action, stored.record = source, action, record.dumps()
    stamp(obj)
    curves.assign(obj, action, record.baked_slot)
    obj.update_tag(refresh={"OBJECT", "TIME"})
    return sum(len(curve.keyframe_points) for curve in keyed.values())


def _mute_constraints(obj: Object, record: Record) -> list[Channel]:
    """Returns the channels that could turn them on again."""
    switches = []
    for index, constraint in enumerate(links.own_constraints(obj)):
        switches += [(constraint.path_from_id(name), 0) for name in ("mute", "enabled")]
        if not constraint.mute:
            constraint.mute = True
            record.constraints.append((constraint.name, index))
    for driver in obj.animation_data.drivers:
        if (driver.data_path, 0) in switches and not driver.mute:
            driver.mute = True
            record.drivers.append((driver.data_path, 0))
    return switches


def _mute_animation(data: AnimData, record: Record, keyed: set[str], layers: bool) -> None:
    record.blending = data.action_blend_type, data.action_influence, data.action_extrapolation
    data.action_blend_type, data.action_influence, data.action_extrapolation = _PLAIN_BLENDING
    for driver in data.drivers:
        if driver.data_path in keyed and not driver.mute:
            driver.mute = True
            record.drivers.append((driver.data_path, driver.array_index))
    for index, track in enumerate(data.nla_tracks if layers and data.use_nla else ()):
        if track.is_solo:
            track.is_solo, record.solo = False, (track.name, index)
        if track.strips and not track.mute:
            track.mute = True
            record.tracks.append((track.name, index))
