"""Read what the user has laid down for a walker: turns where it waits, and moved footprints."""

import json

import numpy as np
from bpy.types import Object

from ....core.character.clips.clip import Gait
from ....core.character.foot_events import FootprintEdit
from ....core.errors import setting_error
from ....core.math import rotations
from ....core.math.rotation_modes import from_channels, rotation_path
from ....core.math.signals import running_sum
from ....core.path.route import KeyedTurn
from ...animation import curves
from ...evaluate.sampling import Sampler
from ...properties import settings
from ...reader import SceneReader


def read_turns(reader: SceneReader, walker: Object, gait: Gait) -> KeyedTurn:
    path = rotation_path(walker.rotation_mode)
    own = (curve for (name, _), curve in reader.authored(walker).curves.items() if name == path)
    keys = np.unique([frame for curve in own for frame in curves.key_values(curve, "co")[::2]])
    if len(keys) < 2:
        return KeyedTurn()
    frames = np.union1d(keys, np.arange(np.ceil(keys[0]), keys[-1]))
    values = Sampler(reader.scene, frames, {}, settings=[(walker, path)]).values(walker, path)
    turns = from_channels(values, walker.rotation_mode)
    changes = rotations.to_vector(rotations.multiply(rotations.inverse(turns[:-1]), turns[1:]))
    start = reader.start_frame
    return KeyedTurn(keys - start, frames - start, running_sum(changes @ gait.rig.axes.up))


def read_footprints(reader: SceneReader, walker: Object) -> tuple[FootprintEdit, ...]:
    edits = []
    for index, own in enumerate(settings(walker).walk.footprints):
        offset = np.array(own.offset, float)
        if not np.isfinite([*offset, own.turn]).all():
            setting = f"walk.footprints[{index}]"
            raise setting_error(walker.name, setting, "is not a number", "correct or remove it")
        origin = np.array(json.loads(own.origin), float) if own.origin else None
        edits.append(
            FootprintEdit(own.foot, own.frame - reader.start_frame, origin, offset, own.turn)
        )
    return tuple(edits)
