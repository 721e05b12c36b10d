"""When and how strongly Blender plays each NLA strip. Its own values cannot be read ahead."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import NlaStrip, NlaTrack

from ...core.math.arrays import Flags, Floats
from . import curves


class Playing(NamedTuple):
    """An action strip on some frames."""

    strip: NlaStrip
    time: Floats  # the action's frame
    influence: Floats  # zero where the strip has no say


def playing(tracks: Sequence[NlaTrack], frames: Floats) -> list[Playing]:
    """The action strips that ever have a say, from the bottom up."""
    found = (each for track in tracks for each in _played(track.strips[:], frames))
    return [each for each in found if each.influence.any()]


def _played(strips: list[NlaStrip], frames: Floats) -> Iterator[Playing]:
    shown = list(_turns(strips, frames))
    for index, (strip, is_shown) in enumerate(zip(strips, shown, strict=True)):
        if strip.type == "TRANSITION" or strip.mute:
            continue
        own = np.clip(frames, strip.frame_start, strip.frame_end)
        influence = _influence(strip, own) * is_shown
        # A transition fades in the next strip's first pose over the last pose of the one before.
        for other in {index - 1, index + 1} & set(range(len(strips))):
            if (fade := strips[other]).type == "TRANSITION" and not fade.mute:
                share = _progress(fade, frames) if other < index else 1.0
                influence = np.where(shown[other], share * _influence(strip, own), influence)
        if strip.type == "META":
            inner = strip.frame_start + _progress(strip, own) * _length(strip)
            for each in _played(strip.strips[:], inner):
                yield each._replace(influence=each.influence * influence)
        elif strip.action:
            yield Playing(strip, _time(strip, own), influence)


def _turns(strips: list[NlaStrip], frames: Floats) -> Iterator[Flags]:
    """The frames on which each is the one strip of its track that plays."""
    is_free = np.ones(len(frames), bool)
    for index, strip in enumerate(strips):
        own = (strip.frame_start <= frames) & (frames <= strip.frame_end)
        if index == 0 and strip.extrapolation == "HOLD":
            own |= frames < strip.frame_start
        if strip.extrapolation != "NOTHING":
            following = strips[index + 1].frame_start if strips[index + 1 :] else np.inf
            own |= (strip.frame_end < frames) & (frames < following)
        yield own & is_free
        is_free &= ~own


def _length(strip: NlaStrip) -> float:
    return strip.frame_end - strip.frame_start


def _progress(strip: NlaStrip, frames: Floats) -> Floats:
    share = np.clip((frames - strip.frame_start) / (_length(strip) or 1.0), 0, 1)
    return 1 - share if strip.use_reverse else share


def _keyed(strip: NlaStrip, name: str, frames: Floats) -> Floats:
    curve = next((c for c in strip.fcurves if c.data_path == name and not c.is_empty), None)
    return curves.evaluate(curve, frames) if curve else np.full(len(frames), getattr(strip, name))


def _influence(strip: NlaStrip, frames: Floats) -> Floats:
    if strip.use_animated_influence:
        return np.clip(_keyed(strip, "influence", frames), 0, 1)
    since, until = frames - strip.frame_start, strip.frame_end - frames
    fading = np.minimum(until / strip.blend_out, 1) if strip.blend_out else np.ones(len(frames))
    if not strip.blend_in:
        return fading
    return np.where(since <= strip.blend_in, since / strip.blend_in, fading)


def _time(strip: NlaStrip, frames: Floats) -> Floats:
    first, last = strip.action_frame_start, strip.action_frame_end
    span = (last - first) or 1.0
    if strip.use_animated_time:
        time = _keyed(strip, "strip_time", frames)
        return first + np.fmod(time - first, span) if strip.use_animated_time_cyclic else time
    played = np.fmod((frames - strip.frame_start) / (abs(strip.scale) or 1.0), span)
    # The end of a whole lap shows the last pose, and not the first again.
    ends_lap = (frames >= strip.frame_end) & (abs(strip.repeat - round(strip.repeat)) < 1e-4)
    played = np.where(ends_lap, span, played)
    return last - played if strip.use_reverse else first + played
