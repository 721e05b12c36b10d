"""What glTF cannot animate goes into its nodes' extras: locomotion channels and footfalls."""

from bpy.types import Object, Scene

from ...core.motion import Motion
from ...core.motions.locomotion import CHANNELS
from ...engine.solve import solve
from ...scene.bakes.channels import channel_path
from ...scene.bakes.record import baked_curves
from ...scene.properties import is_performer, is_walker, settings
from ...scene.reader import SceneReader
from ...scene.timing import animation_range, stretch
from .contents import Span
from .glb import Document

_WALKERS_AT_ONCE = 32  # which bounds the memory that a crowd takes


def extras_of(scene: Scene, objects: list[Object], span: Span) -> dict[str, Document]:
    """The extras of each object that has any, by its name. Times are the clip's."""
    reader = SceneReader(scene)
    extras: dict[str, Document] = {}
    for obj in objects:
        if table := _channels(reader, obj, span):
            extras[obj.name] = {"nebula_channels": table}
    walkers = [obj for obj in objects if is_walker(obj) or is_performer(obj)]
    for start in range(0, len(walkers), _WALKERS_AT_ONCE):
        some = walkers[start : start + _WALKERS_AT_ONCE]
        result = solve(reader, some, *animation_range(scene, span.first, span.last))
        for walker in some:
            footfalls = _footfalls(reader, result[walker.name_full], span)
            extras.setdefault(walker.name, {})["nebula_footfalls"] = footfalls
    return extras


def _channels(reader: SceneReader, obj: Object, span: Span) -> dict[str, list[float]] | None:
    keyed = baked_curves(obj) if settings(obj).channels else {}
    found = {name: curve for name in CHANNELS if (curve := keyed.get((channel_path(name), 0)))}
    if not found:
        return None
    frames = range(span.first, span.last + 1)
    table = {"time": [round((frame - span.first) / reader.fps, 6) for frame in frames]}
    times = [frame * stretch(reader.scene) for frame in frames]
    return table | {name: [round(c.evaluate(f), 5) for f in times] for name, c in found.items()}


def _footfalls(reader: SceneReader, motion: Motion, span: Span) -> list[Document]:
    """Each time that a foot comes down, in order."""
    count, found = span.last - span.first, set()
    for falls in motion.footfalls:
        for step in falls.lands[falls.lands >= 0].tolist():
            frame = (step + motion.timeline.start) / stretch(reader.scene) - span.first
            if 0 <= frame <= count:
                found.add((frame % count if span.loops else frame, falls.foot))
    return [{"time": round(frame / reader.fps, 6), "foot": foot} for frame, foot in sorted(found)]
