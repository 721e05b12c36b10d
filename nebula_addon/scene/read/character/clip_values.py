"""Where a walker's looping properties go: each data-block's values, by data path."""

from collections.abc import Hashable, Iterable, Iterator

from bpy.types import ID, Action, Object

from ....core.math.arrays import Floats
from ....core.motion import Motion
from ...animation import curves, looped
from ...properties import is_walker, settings
from ...properties.motions.walk import clips_in
from ...reader import SceneReader, once_per_look
from ...rigs.clip_properties import Place, animated_blocks, block_at, share_of

ClipValues = dict[ID, dict[str, Floats]]


def clip_values(reader: SceneReader, walker: Object, motion: Motion) -> ClipValues:
    """The values to show or to key. What the user has keyed or driven is the user's."""
    found: ClipValues = {}
    for block, path, rows in _resolved(reader, walker, motion):
        if not (_is_animated(reader, block, path) or _obstacle(reader, walker, block)):
            found.setdefault(block, {})[path] = rows
    return found


def unlooped(reader: SceneReader, walker: Object, motion: Motion) -> Iterator[tuple[str, str]]:
    """Why some of what the clip keys does not loop, and the cure."""
    seen = set()
    for block, path, _ in _resolved(reader, walker, motion):
        if block not in seen and (obstacle := _obstacle(reader, walker, block)):
            seen.add(block)
            yield f'{path} of "{block.name}" does not loop, as {obstacle[0]}', obstacle[1]


def blocks_led_by(reader: SceneReader, objects: Iterable[Object]) -> list[ID]:
    """All the data-blocks that these walkers, or former walkers, may have previewed or baked."""
    walkers = [obj for obj in objects if settings(obj).walk.is_property_set("enabled")]
    return [
        block
        for walker in dict.fromkeys(walkers)
        for block in (walker, *animated_blocks(reader.character(walker)))
        if block.is_editable and looped.own_values(block)
        if _first_walkers(reader).get(block, walker) == walker
    ]


def shares_print(reader: SceneReader, walker: Object, clips: list[Action]) -> Hashable:
    """The fingerprint of what these clips key on a walker's other objects and its data."""
    return tuple(
        (place, *((channel, curves.checksum(c)) for channel, c in curves.curves_of(*share).items()))
        for block, place in animated_blocks(reader.character(walker)).items()
        for share in shares_of(walker, block, clips)
    )


def _resolved(
    reader: SceneReader, walker: Object, motion: Motion
) -> Iterator[tuple[ID, str, Floats]]:
    for each, rows in motion.clip_values.items():
        yield block_at(reader.character(walker), Place(each.member, each.way)), each.path, rows


def shares_of(walker: Object, block: ID, clips: list[Action]) -> list[tuple[Action, curves.Slot]]:
    return [share for clip in clips if (share := share_of(walker, block, clip))]


def _is_animated(reader: SceneReader, block: ID, path: str) -> bool:
    if isinstance(block, Object):
        return reader.authored(block).is_animated(path)
    return path in _animated_paths(reader, block)


@once_per_look
def _animated_paths(_reader: SceneReader, block: ID) -> set[str]:
    data = curves.animation_of(block)
    keyed = curves.active_curves(block).keys() | curves.strip_channels(curves.playing_tracks(data))
    return {path for path, _ in keyed} | {d.data_path for d in data.drivers if not d.mute}


@once_per_look
def _obstacle(reader: SceneReader, walker: Object, block: ID) -> tuple[str, str] | None:
    if block == walker:
        return None
    if not block.is_editable:
        return "that is linked from a library", "make it local"
    if (first := _first_walkers(reader).get(block, walker)) != walker:
        return f'"{first.name}" plays that too', "give each character its own copy"
    data = curves.animation_of(block)
    if (data.action, curves.slot_of(data)) in shares_of(walker, block, clips_in(settings(walker))):
        if block in reader.character(walker).parts:
            return "that plays the clip by itself", "give its curve a Cycles modifier"
        return "that plays the clip by itself", "press Walk on Planet again"
    if not data.use_nla or any(track.is_solo for track in data.nla_tracks):
        return "its NLA tracks are off, or one is solo", "let them all play"
    return None


@once_per_look
def _first_walkers(reader: SceneReader) -> dict[ID, Object]:
    """The walker that each data-block follows, as it cannot follow two."""
    walkers = reversed(reader.users(is_walker))
    return {block: each for each in walkers for block in animated_blocks(reader.character(each))}
