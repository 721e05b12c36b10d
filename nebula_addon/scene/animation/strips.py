"""Add, change and remove NLA strips."""

from collections.abc import Iterable, Sequence

from bpy.types import Action, NlaStrip, NlaTrack, Object

from . import curves
from .curves import Slot


def add(track: NlaTrack, action: Action, slot: Slot, covering: Sequence[float]) -> NlaStrip:
    """Add a strip to an empty track. It plays on its own frames, over these two at least."""
    first, last = action.frame_range[:]
    track.name = action.name
    strip = track.strips.new(action.name, int(first), action)
    curves.choose_slot(strip, slot)
    _set_range(strip, min(first, covering[0]), max(last, covering[1]))
    strip.frame_start_ui = strip.action_frame_start
    return strip


def set_influence(strip: NlaStrip, influence: float) -> None:
    if influence != 1:
        # Turning this on keys the value that it has.
        strip.influence = influence
        strip.use_animated_influence = True


def replace_action(strip: NlaStrip, action: Action, slot: Slot) -> None:
    """Give a strip another action. It keeps its timing and any trim; other ends follow."""
    (was_first, was_last), (first, last) = strip.action.frame_range[:], action.frame_range[:]
    start, end, place = strip.action_frame_start, strip.action_frame_end, strip.frame_start
    first, last = (first if start == was_first else start), (last if end == was_last else end)
    strip.action = action
    curves.choose_slot(strip, slot)
    if (first, last) != (start, end) and first < last:
        _set_range(strip, first, last)
        strip.frame_start_ui = place + (first - start) * strip.scale


def remove(obj: Object, strips: Iterable[tuple[NlaTrack, NlaStrip]]) -> None:
    """Remove strips, and any track that this leaves empty."""
    for track, strip in strips:
        if strip in track.strips[:]:
            track.strips.remove(strip)
        else:
            strip.action = None  # Python cannot take a strip out of a meta strip
        if not track.strips:
            obj.animation_data.nla_tracks.remove(track)


def _set_range(strip: NlaStrip, first: float, last: float) -> None:
    # Each end is clamped to the other.
    strip.action_frame_end = max(last, strip.action_frame_end)
    strip.action_frame_start, strip.action_frame_end = first, last
