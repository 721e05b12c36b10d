"""Many free objects that only align, simulated as one array.

It is what `simulate` does for each actor, less all that a parent, a delta or a scale would need.
A test holds the two together.
"""

from dataclasses import dataclass
from functools import cache
from itertools import repeat

import numpy as np

from ...math import rotations
from ...math.arrays import Flags, Floats, Quaternions, Vectors
from ...math.lazy import postponed
from ...math.local_frame import AXES, Axes
from ...math.mounting import Channels, Mount
from ...math.rotation_modes import to_channels
from ...math.transforms import Transforms
from ...motion import Felt, Motion, Result, Timeline
from ...world.gravity import Source, field_at
from . import correction
from .correction import Stepper, Steps
from .parallel_transport import aligned_frames


@dataclass(frozen=True)
class AlignBatch:
    """Objects that share their axes, rotation mode and kind of heading."""

    timeline: Timeline
    names: list[str]
    location: Vectors  # (frames, actors, 3)
    rotation: Quaternions  # (frames, actors, 4), with one frame if none of them turns
    scale: Vectors  # (actors, 3), above zero
    speed: Floats  # (actors,)
    start_aligned: Flags
    up_axis: str
    forward_axis: str
    rotation_mode: str
    follows_path: bool


def align_batch(batch: AlignBatch, sources: list[Source], combine: str, stepper: Stepper) -> Result:
    timeline, start = batch.timeline, batch.timeline.start_index
    feels = np.ones((len(sources), len(batch.names)), bool)
    gravity, ruler = field_at(batch.location, sources, feels, combine, start)
    upright, own = Axes(AXES[batch.up_axis], AXES[batch.forward_axis]).frame, batch.rotation
    has_own_axes = not np.array_equal(upright, rotations.IDENTITY)
    own = rotations.multiply(own, upright) if has_own_axes else own
    steps = _aim(batch, own[start:] if len(own) > 1 else own, gravity[start:])
    frame = correction.with_held_start(aligned_frames(steps, stepper), own, start)
    rotation = rotations.multiply(frame, rotations.inverse(upright)) if has_own_axes else frame

    mode, scale = batch.rotation_mode, np.broadcast_to(batch.scale, batch.location.shape)
    channels, deltas = to_channels(rotation, mode), _no_deltas(mode)
    waits = correction.awaits_first_move(steps) & batch.follows_path
    source_names = tuple(source.name for source in sources)
    result = {}
    by_actor = (a.swapaxes(0, 1) for a in (batch.location, rotation, scale, frame, channels))
    felt = map(Felt, gravity.swapaxes(0, 1), ruler.T, repeat(source_names))
    for name, location, turn, size, local, values, pull, is_waiting in zip(
        batch.names, *by_actor, felt, waits.tolist(), strict=True
    ):
        result[name] = Motion(
            timeline,
            postponed(Transforms(location, turn, size).matrices),
            location,
            local,
            Channels(location, values, size, mode),
            deltas,
            awaits_first_move=is_waiting,
            felt=pull,
        )
    return result


@cache
def _no_deltas(rotation_mode: str) -> dict[str, Floats]:
    return Mount(np.eye(4), rotation_mode).delta_values()


def _aim(batch: AlignBatch, own: Quaternions, gravity_world: Vectors) -> Steps:
    """From time zero on."""
    start, fps = batch.timeline.start_index, batch.timeline.fps
    up = correction.against(gravity_world)
    forward = np.zeros_like(up[:1])
    if batch.follows_path:
        travel = correction.travel(batch.location, batch.location, start)[start:]
        forward = correction.face_first_move(correction.target_forward(travel, up), up, fps)
    speed = np.broadcast_to(batch.speed, up.shape[:-1])
    return Steps(own, up, forward, correction.max_turn(speed, batch.start_aligned, fps))
