"""Read and mend a glb, which is a JSON document and then a binary chunk."""

import json
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

MAGIC = b"glTF"
_HEADER = struct.Struct("<4sIII4s")  # of the file, and of its first chunk, which is the JSON
_CHUNK_HEADER = 8  # bytes

Document = dict[str, Any]


def unpack(data: bytes) -> tuple[Document, bytearray]:
    """Split a glb into its document and the chunks after that."""
    end = _HEADER.size + _HEADER.unpack_from(data)[3]
    return json.loads(data[_HEADER.size : end]), bytearray(data[end:])


def pack(document: Document, chunks: bytearray) -> bytes:
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    total = _HEADER.size + len(text) + len(chunks)
    return _HEADER.pack(MAGIC, 2, total, len(text), b"JSON") + text + chunks


def finish(path: Path, name: str, seconds: float, extras: Mapping[str, Document]) -> None:
    """Give the clip its name and its true length, and give nodes their extras, by name."""
    document, chunks = unpack(path.read_bytes())
    for animation in document.get("animations", ()):
        animation["name"] = name
    _retime(document, chunks, seconds)
    # A bone may have the name of an object.
    joints = {joint for skin in document.get("skins", ()) for joint in skin["joints"]}
    for index, node in enumerate(document.get("nodes", ())):
        if index not in joints and (own := extras.get(node.get("name"))):
            node.setdefault("extras", {}).update(own)
    path.write_bytes(pack(document, chunks))


def _retime(document: Document, chunks: bytearray, seconds: float) -> None:
    """Make the keys run from 0 to `seconds`. Blender's exporter misreads rates such as 23.976."""
    samplers = [each for clip in document.get("animations", ()) for each in clip["samplers"]]
    accessors = [document["accessors"][index] for index in {each["input"] for each in samplers}]
    first = min((accessor["min"][0] for accessor in accessors), default=0.0)
    last = max((accessor["max"][0] for accessor in accessors), default=0.0)
    for accessor in accessors:
        view = document["bufferViews"][accessor["bufferView"]]
        offset = _CHUNK_HEADER + view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        times = np.frombuffer(chunks, "<f4", accessor["count"], offset)
        times[:] = np.interp(times, (first, last), (0.0, seconds))
        accessor["min"], accessor["max"] = [float(times[0])], [float(times[-1])]
