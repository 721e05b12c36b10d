"""Many free objects that only align, simulated as one array.

It is what `simulate` does for each actor, less all that a parent, a delta or a scale would need.
A test holds the two together.
"""

from dataclasses import dataclass

import numpy as np

from . import alignment, rotations
from .alignment import Stepper, Steps
from .arrays import Flags, Floats, Quaternions, Vectors
from .frame import Axes, frame_from
from .gravity import Source, field_at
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
    axes: Axes
    rotation_mode: str
    follows_path: bool


def simulate_swarm(swarm: Swarm, sources: list[Source], combine: str, stepper: Stepper) -> Result:
    timeline, start = swarm.timeline, swarm.timeline.start_index
    feels = np.ones((len(sources), len(swarm.names)), bool)
    gravity, ruler = field_at(swarm.location, sources, feels, combine, start)
    upright = frame_from(swarm.axes.up, swarm.axes.forward)
    own = rotations.multiply(swarm.rotation, upright)
    steps = _aim(swarm, own[start:] if len(own) > 1 else own, gravity[start:])
    frame = alignment.with_held_start(aligned_frames(steps, stepper), own, start)
    rotation = rotations.multiply(frame, rotations.inverse(upright))

    mode, scale = swarm.rotation_mode, np.broadcast_to(swarm.scale, swarm.location.shape)
    world = Transforms(swarm.location, rotation, swarm.scale).matrices()
    channels, deltas = to_channels(rotation, mode), Mount(np.eye(4), mode).delta_values()
    waits = alignment.awaits_first_move(steps) & swarm.follows_path
    source_names = tuple(source.name for source in sources)
    result = {}
    for index, name in enumerate(swarm.names):
        location = swarm.location[:, index]
        result[name] = Motion(
            timeline,
            world[:, index],
            location,
            frame[:, index],
            Channels(location, channels[:, index], scale[:, index], mode),
            deltas,
            awaits_first_move=bool(waits[index]),
            felt=Felt(gravity[:, index], ruler[:, index], source_names),
        )
    return result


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
