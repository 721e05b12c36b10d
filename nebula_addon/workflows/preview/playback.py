"""The preview's short cut while an animation plays.

From one frame to the next it takes Blender's word that nothing was edited, and only copies rows of
the known motions to the proxies. It also tells the next edit what is shown already. Anything else,
such as a jump, compares all the inputs again.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.math.arrays import Floats, Indices
from ...core.motion import Motion
from ...engine.events import all_objects
from ...engine.solve import last_covered
from ...scene.animation import paths
from ...scene.changes.fingerprints import Taken
from ...scene.changes.flags import edited_types
from ...write import clip_values, proxies

_LONGEST_STEP = 4  # frames; playback drops some to keep time

Rows = Mapping[str, Floats]  # by data path


class _BoneRows(NamedTuple):
    """One property of all the bones that use it."""

    path: str
    bones: Indices  # their places in the pose
    values: Floats  # (frames, bones, components)
    whole: Floats  # for every bone of the pose, to be filled in and written at once


@dataclass(frozen=True)
class _Track:
    proxy: int  # its place in `bpy.data.objects`: a reference would not outlive an undo
    motion: Motion
    own: Rows
    bones: list[_BoneRows]


class Looping(NamedTuple):
    """The properties of one data-block that loop with a clip."""

    owner: int  # the session UID of its object
    way: str
    first: int
    values: Rows


class Playback:
    """The motions that have just been shown, with the proxies that showed them."""

    def __init__(
        self,
        scene: Scene,
        shown: Mapping[Object, Motion],
        looping: list[Looping],
        prints: Taken,
        earlier: "Playback | None",
    ) -> None:
        """The parts of a character are listed with its motion."""
        self.prints = prints
        self._scene, self._frame = scene.session_uid, scene.frame_current_final
        self._objects, self._names = all_objects(), bpy.data.objects.keys()
        places = {uid: i for i, uid in enumerate(np.frombuffer(self._objects, np.int32).tolist())}
        self._tracks: dict[int, _Track] = {}
        for obj, motion in shown.items():
            proxy = proxies.proxy_of(obj)
            track = earlier._tracks.get(obj.session_uid) if earlier else None
            if not (track and track.motion is motion and track.proxy == places[proxy.session_uid]):
                track = _track(proxy, places[proxy.session_uid], obj.name_full, motion)
            self._tracks[obj.session_uid] = track
        self._looping = [(places[each.owner], each) for each in looping]
        self._first = max((m.timeline.first_shown for m in shown.values()), default=-np.inf)
        self._last = min(map(last_covered, shown.values()), default=np.inf)

    def is_showing(self, scene: Scene, objects_now: bytes) -> bool:
        """Not after a rename: Blender flags an edit under the name that the object had."""
        now = scene.session_uid, scene.frame_current_final, objects_now, bpy.data.objects.keys()
        return now == (self._scene, self._frame, self._objects, self._names)

    def shows(self, obj: Object, motion: object) -> bool:
        return (track := self._tracks.get(obj.session_uid)) is not None and track.motion is motion

    def advance(self, scene: Scene, objects_now: bytes) -> bool:
        """Show the current frame, if it can be shown this way."""
        frame = scene.frame_current_final
        is_next = frame.is_integer() and 0 < abs(frame - self._frame) <= _LONGEST_STEP
        is_same = scene.session_uid == self._scene and objects_now == self._objects
        if not (is_next and is_same and self._first <= frame <= self._last) or _is_edited(scene):
            return False
        self._frame = frame
        objects: list[Any] = bpy.data.objects[:] if self._tracks else []
        for track in self._tracks.values():
            proxy, row = objects[track.proxy], int(frame) - track.motion.timeline.first
            _write(proxy, track, row)
        for place, (_, way, first, values) in self._looping:
            block = objects[place].path_resolve(way) if way else objects[place]
            clip_values.show(block, {path: v[int(frame) - first] for path, v in values.items()})
        return True


def _track(proxy: Object, place: int, name: str, motion: Motion) -> _Track:
    if part := motion.parts.get(name):
        return _Track(place, motion, part.by_path(), [])
    deltas = {path: rows for path, rows in motion.deltas.items() if len(rows) > 1}
    by_path: dict[str, dict[int, Floats]] = defaultdict(dict)
    for bone, channels in motion.bones.items():
        for path, rows in channels.by_path().items():
            by_path[path][proxy.pose.bones.find(bone)] = rows
    bones = []
    for path, own in by_path.items():
        whole = np.tile(paths.REST[path].astype(np.float32), (len(proxy.pose.bones), 1))
        values = np.stack(list(own.values()), axis=1, dtype=np.float32)
        bones.append(_BoneRows(path, np.array(list(own)), values, whole))
    return _Track(place, motion, motion.channels.by_path() | deltas, bones)


def _write(proxy: Any, track: _Track, row: int) -> None:
    for path, rows in track.own.items():
        setattr(proxy, path, rows[row].tolist())
    for path, bones, values, whole in track.bones:
        whole[bones] = values[row]
        proxy.pose.bones.foreach_set(path, whole.ravel())
    if track.bones:
        proxy.update_tag(refresh={"DATA"})


def _is_edited(scene: Scene) -> bool:
    """Whether the scene was edited since a layer was evaluated, which called the handlers."""
    graphs = [graph for layer in scene.view_layers if (graph := layer.depsgraph)]
    return all(map(edited_types, graphs))
