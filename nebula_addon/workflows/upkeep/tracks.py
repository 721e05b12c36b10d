"""Mute the NLA tracks that would play on a walker, though the user never meant them to."""

import logging
from collections.abc import Iterable

from bpy.types import NlaTrack, Object

from ...core.errors import Problem, first_few
from ...scene.animation import curves, paths
from ...scene.bakes.authored import Authored
from ...scene.bakes.record import record_of
from ...scene.properties import is_walker, settings, uses_nebula
from ...scene.properties.motions.walk import CLIPS
from ...scene.read.character.acts import bones_posed
from ...scene.versions import FORMAT_VERSION, STRIPS_PLAY
from .clips import keep

_log = logging.getLogger("nebula")
_migrated: dict[int, list[str]] = {}  # by session UID, so that it is said only until Blender quits


def mute_clip_tracks(walker: Object) -> None:
    """Mute the tracks that only hold a clip, as importers leave them."""
    clips = [getattr(settings(walker).walk, name) for name in CLIPS]

    def holds_clip(track: NlaTrack) -> bool:
        own = track.strips[:]
        start = own[0].frame_start
        is_unmoved = len(own) == 1 and (start <= 1 or abs(start - own[0].action_frame_start) < 1)
        # An act ends, where a stored clip holds its last pose.
        is_stored = is_unmoved and own[0].extrapolation != "NOTHING" and not own[0].blend_in
        return is_stored or all(strip.action in clips for strip in own)

    _mute(walker, [t for t in _posing(walker) if holds_clip(t) and not _is_route(walker, t)])


def migrate(objects: Iterable[Object]) -> None:
    """Before format 2 no strip posed a walker, so mute those that would now."""
    for obj in objects:
        if uses_nebula(obj) and 0 < settings(obj).format_version < STRIPS_PLAY and obj.is_editable:
            if is_walker(obj) and (tracks := _posing(obj)):
                _migrated[obj.session_uid] = [track.name for track in tracks]
                _keep_other_curves(obj, tracks)
                _mute(obj, tracks)
                _log.warning("%s", migration_advice(obj)[0])
            settings(obj).format_version = FORMAT_VERSION


def migration_advice(walker: Object) -> list[Problem]:
    if not (names := _migrated.get(walker.session_uid)):
        return []
    listed = first_few([f'"{name}"' for name in names], 8)
    cause = f"NLA strips now pose a walker, so to keep it as it was, these are muted: {listed}"
    return [Problem(walker.name, cause, "unmute any that should play")]


def _posing(obj: Object) -> list[NlaTrack]:
    return [t for t in Authored(obj).tracks if any(map(bones_posed, curves.strips_of([t])))]


def _is_route(walker: Object, track: NlaTrack) -> bool:
    is_keyed = any(path == "location" for path, _ in curves.strip_channels([track]))
    return is_keyed and settings(walker).walk.route == "KEYS"


def _is_pose(path: str) -> bool:
    bone, name = paths.split_bone(path)
    return bool(bone) and name in paths.TRANSFORM_PATHS


def _keep_other_curves(obj: Object, tracks: list[NlaTrack]) -> None:
    """Spare the tracks that also key something else, and take the bones out of their actions."""
    for track in tracks[:]:
        if all(_is_pose(path) for path, _ in curves.strip_channels([track])):
            continue
        tracks.remove(track)
        _to_rest(obj, [track])
        for strip in filter(bones_posed, curves.strips_of([track])):
            keep(strip.action)
            name, slot = f"{strip.action.name} Without Bones", curves.slot_of(strip)
            copy, slot = curves.own_copy(strip.action, slot, name, obj.name)
            writer = curves.CurveWriter(copy, slot)
            for channel in [c for c in curves.curves_of(copy, slot) if _is_pose(c[0])]:
                writer.remove(channel)
            strip.use_sync_length, strip.action = False, copy
            curves.choose_slot(strip, slot)


def _mute(obj: Object, tracks: list[NlaTrack]) -> None:
    _to_rest(obj, tracks)
    for track in tracks:
        track.mute, track.is_solo = True, False
    if tracks and (record := record_of(obj)):
        # Or Clear would unmute them.
        record.tracks = [
            t for t in record.tracks if not set(record.find_tracks(obj, [t])) & set(tracks)
        ]
        settings(obj).baked.record = record.dumps()


def _to_rest(obj: Object, tracks: list[NlaTrack]) -> None:
    """A bone that no longer plays would stay in the pose of the current frame."""
    record, own = record_of(obj), Authored(obj).paths
    for path in {path for path, _ in curves.strip_channels(tracks) if _is_pose(path)} - own:
        rest = paths.REST[paths.split_bone(path)[1]]
        if record and path in record.values:
            record.values[path] = rest.tolist()
        else:
            paths.write(obj, path, rest)
    if record and tracks:
        settings(obj).baked.record = record.dumps()
