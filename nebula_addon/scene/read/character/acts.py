"""Read a walker's NLA strips."""

import math
from collections.abc import Hashable

import numpy as np
from bpy.types import NlaStrip, NlaTrack, Object

from ....core.character.clips.clip import Gait
from ....core.character.rig.skeleton import HOLDER, Skeleton
from ....core.errors import object_error
from ....core.math.rotation_modes import rotation_path
from ....core.motions.acts.halts import Acts, analyse_acts, leg_nodes, uses_legs
from ....core.motions.acts.strips import LOCATION, Keyed, Strip
from ...animation import curves, nla, paths
from ...properties import settings
from ...reader import SceneReader, once_per_look
from ...rigs.evaluator import rig_evaluator
from ...versions import STRIPS_PLAY


def bones_posed(strip: NlaStrip) -> set[str]:
    split = (
        paths.split_bone(path) for path, _ in curves.curves_of(strip.action, curves.slot_of(strip))
    )
    return {bone for bone, name in split if bone and name in paths.TRANSFORM_PATHS}


@once_per_look
def act_tracks(reader: SceneReader, walker: Object) -> list[NlaTrack]:
    """The tracks that pose its bones. A file from before they played has none, until migrated."""
    tracks = reader.authored(walker).tracks
    if not (tracks and walker.pose) or 0 < settings(walker).format_version < STRIPS_PLAY:
        return []
    in_order = (track for track in walker.animation_data.nla_tracks if track in tracks)
    return [track for track in in_order if any(map(bones_posed, curves.strips_of([track])))]


def last_act_frame(reader: SceneReader, walker: Object) -> int | None:
    ends = [strip.frame_end for strip in curves.strips_of(act_tracks(reader, walker))]
    return math.ceil(max(ends)) if ends else None


def check_acts(reader: SceneReader, walker: Object) -> None:
    for strip in curves.strips_of(act_tracks(reader, walker)):
        bones = bones_posed(strip)
        if bones and not strip.mute and bones.isdisjoint(walker.pose.bones.keys()):
            cause = f'its strip "{strip.name}" is for another skeleton, with "{min(bones)}"'
            raise object_error(walker.name, cause, "remove or mute it")


def read_acts(reader: SceneReader, walker: Object, gait: Gait) -> Acts | None:
    if (last := last_act_frame(reader, walker)) is None:
        return None

    def read() -> tuple[Acts | None, Gait]:
        played = _played(reader, walker, last)
        if not (strips := [_strip(walker, gait.rig.skeleton, each) for each in played]):
            return None, gait
        with rig_evaluator(reader.character(walker), reader.scene) as evaluator:
            skin, is_planted = (
                evaluator.weighted_skin,
                settings(walker).walk.plant_feet and not gait.problem,
            )
            return analyse_acts(evaluator, skin, gait, strips, reader.fps, is_planted), gait

    # The gait is kept with the result, so that no other can come to have its `id`.
    inputs: Hashable = id(gait.walk), reader.start_frame, reader.fingerprints.motion(walker)
    return reader.cache.fetch(("acts", walker.name_full), inputs, read)[0]


def halting_strips(reader: SceneReader, walker: Object, gait: Gait) -> list[NlaStrip]:
    """Those that it stops for."""
    last, legs = last_act_frame(reader, walker), leg_nodes(gait.rig)
    if last is None or not settings(walker).walk.plant_feet or gait.problem:
        return []
    played = _played(reader, walker, last)
    return [p.strip for p in played if uses_legs(_strip(walker, gait.rig.skeleton, p), legs)]


def _played(reader: SceneReader, walker: Object, last: int) -> list[nla.Playing]:
    frames = np.arange(reader.start_frame, max(last, reader.start_frame) + 2.0)
    played = nla.playing(act_tracks(reader, walker), frames)
    # The walk clip is the bottom layer already.
    return [each for each in played if each.strip.action != settings(walker).walk.action]


def _strip(walker: Object, skeleton: Skeleton, played: nla.Playing) -> Strip:
    strip, nodes = played.strip, {name: node for node, name in enumerate(skeleton.names) if node}
    span = strip.action_frame_start, strip.action_frame_end
    times, keyed = np.append(played.time, span), dict[tuple[int, int], Keyed]()
    # Its keys on the object are root motion, unless they are the route.
    has_root_motion = settings(walker).walk.route != "KEYS" and bool(bones_posed(strip))
    for (path, index), curve in curves.curves_of(strip.action, curves.slot_of(strip)).items():
        bone, name = paths.split_bone(path)
        node = nodes.get(bone) if bone else HOLDER if has_root_motion else None
        if node is None or not curves.plays(curve):
            continue
        fields = ["location", rotation_path(skeleton.rotation_modes[node]), "scale"][
            : 2 + bool(bone)
        ]
        if name in fields and index < len(rest := paths.REST[name]):
            unkeyed = Keyed(np.tile(rest, (len(times), 1)), np.zeros(len(rest), bool))
            own = keyed.setdefault((node, fields.index(name)), unkeyed)
            own.values[:, index], own.is_keyed[index] = curves.evaluate(curve, times), True
    if own_travel := keyed.get((HOLDER, LOCATION)):
        own_travel.values[:] /= np.abs(walker.scale[:]).mean() or 1.0
    on_steps, at_ends = (
        {key: own._replace(values=own.values[rows]) for key, own in keyed.items()}
        for rows in (slice(-2), slice(-2, None))
    )
    return Strip(
        strip.name, strip.blend_type, played.influence, played.time, span, on_steps, at_ends
    )
