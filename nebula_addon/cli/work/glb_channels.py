"""glTF cannot animate a custom property, so locomotion channels go in their node's extras."""

import json
import struct
from pathlib import Path

from bpy.types import Object, Scene

from ...core.motions.locomotion import CHANNELS
from ...scene.bakes.channels import channel_path
from ...scene.bakes.record import baked_curves
from ...scene.properties import settings
from ...scene.reader import SceneReader
from ...scene.timing import stretch

_HEADER = struct.Struct("<4sIII4s")  # of the file, and of its first chunk, which is the JSON


def add_channels(scene: Scene, path: Path) -> None:
    tables = {obj.name: table for obj in scene.objects if (table := _table(scene, obj))}
    if not tables:
        return
    data = path.read_bytes()
    magic, version, _, size, kind = _HEADER.unpack_from(data)
    document, rest = json.loads(data[_HEADER.size :][:size]), data[_HEADER.size + size :]
    # A bone may have the name of an object.
    joints = {joint for skin in document.get("skins", ()) for joint in skin["joints"]}
    for index, node in enumerate(document.get("nodes", ())):
        if index not in joints and node.get("name") in tables:
            node.setdefault("extras", {})["nebula_channels"] = tables[node["name"]]
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    header = _HEADER.pack(magic, version, _HEADER.size + len(text) + len(rest), len(text), kind)
    path.write_bytes(header + text + rest)


def _table(scene: Scene, obj: Object) -> dict[str, list[float]] | None:
    keyed = baked_curves(obj) if settings(obj).channels else {}
    found = {name: curve for name in CHANNELS if (curve := keyed.get((channel_path(name), 0)))}
    if not found:
        return None
    frames = range(scene.frame_start, scene.frame_end + 1)
    fps = SceneReader(scene).fps
    table = {"time": [round(frame / fps, 6) for frame in frames]}
    times = [frame * stretch(scene) for frame in frames]
    return table | {name: [round(c.evaluate(f), 5) for f in times] for name, c in found.items()}
