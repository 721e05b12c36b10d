"""Many free objects that only align, simulated as one array.

It is what `simulate` does for each actor, less all that a parent, a delta or a scale would need.
A test holds the two together.
"""

from dataclasses import dataclass
from functools import cache
from itertools import repeat

import numpy as np

from . import alignment, rotations
from .alignment import Stepper, Steps
from .arrays import Flags, Floats, Quaternions, Vectors
from .frame import AXES, Axes
from .gravity import Source, field_at
from .lazy import postponed
from .model import Felt, Motion, Result, Timeline
from .mounting import Channels, Mount
from .rotation_modes import to_channels
from .transforms import Transforms
from .transport import aligned_frames


@dataclass(frozen=True)
class Swarm:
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


def simulate_swarm(swarm: Swarm, sources: list[Source], combine: str, stepper: Stepper) -> Result:
    timeline, start = swarm.timeline, swarm.timeline.start_index
    feels = np.ones((len(sources), len(swarm.names)), bool)
    gravity, ruler = field_at(swarm.location, sources, feels, combine, start)
    upright, own = Axes(AXES[swarm.up_axis], AXES[swarm.forward_axis]).frame, swarm.rotation
    has_own_axes = not np.array_equal(upright, rotations.IDENTITY)
    own = rotations.multiply(own, upright) if has_own_axes else own
    steps = _aim(swarm, own[start:] if len(own) > 1 else own, gravity[start:])
    frame = alignment.with_held_start(aligned_frames(steps, stepper), own, start)
    rotation = rotations.multiply(frame, rotations.inverse(upright)) if has_own_axes else frame

    mode, scale = swarm.rotation_mode, np.broadcast_to(swarm.scale, swarm.location.shape)
    channels, deltas = to_channels(rotation, mode), _no_deltas(mode)
    waits = alignment.awaits_first_move(steps) & swarm.follows_path
    source_names = tuple(source.name for source in sources)
    result = {}
    by_actor = (a.swapaxes(0, 1) for a in (swarm.location, rotation, scale, frame, channels))
    felt = map(Felt, gravity.swapaxes(0, 1), ruler.T, repeat(source_names))
    for name, location, turn, size, local, values, pull, is_waiting in zip(
        swarm.names, *by_actor, felt, waits.tolist(), strict=True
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


def _aim(swarm: Swarm, own: Quaternions, gravity_world: Vectors) -> Steps:
    """From time zero on."""
    start, fps = swarm.timeline.start_index, swarm.timeline.fps
    up = alignment.against(gravity_world)
    forward = np.zeros_like(up[:1])
    if swarm.follows_path:
        travel = alignment.travel(swarm.location, swarm.location, start)[start:]
        forward = alignment.face_first_move(alignment.target_forward(travel, up), up, fps)
    speed = np.broadcast_to(swarm.speed, up.shape[:-1])
    return Steps(own, up, forward, alignment.max_turn(speed, swarm.start_aligned, fps))
