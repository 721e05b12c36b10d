"""Lay NLA strips over a pose, channel by channel, as Blender blends them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...character.rig.skeleton import Skeleton
from ...math import rotations
from ...math.arrays import Flags, Floats, Indices, mix, unit
from ...math.rotation_modes import from_channels, to_channels
from ...math.transforms import Transforms

LOCATION, ROTATION, SCALE = range(3)  # the fields of Transforms


class Keyed(NamedTuple):
    """One transform property of one node, in the node's own rotation mode."""

    values: Floats  # (rows, components)
    is_keyed: Flags  # for each component


class Strip(NamedTuple):
    """A strip on each step from time zero. Its last row holds for all later steps."""

    name: str
    blend_type: str
    influence: Floats
    time: Floats  # the action's frame
    span: tuple[float, float]  # of the action's frames that it plays
    keyed: Mapping[tuple[int, int], Keyed]  # by node and field, on each step
    at_ends: Mapping[tuple[int, int], Keyed]  # and on the two ends of the span

    def at(self, steps: Indices) -> "Strip":
        rows = np.clip(steps, 0, len(self.time) - 1)
        keyed = {key: Keyed(each.values[rows], each.is_keyed) for key, each in self.keyed.items()}
        return self._replace(influence=self.influence[rows], time=self.time[rows], keyed=keyed)

    def without(self, nodes: frozenset[int]) -> "Strip":
        return self._replace(keyed={k: v for k, v in self.keyed.items() if k[0] not in nodes})


def layered(
    channels: Transforms, nodes: Sequence[int], skeleton: Skeleton, strips: Sequence[Strip]
) -> Transforms:
    """Blend the strips over (rows, nodes, ...) channels. They have a row for each of its rows."""
    result, columns = Transforms(*map(np.array, channels)), {n: i for i, n in enumerate(nodes)}
    for strip in strips:
        rows = np.flatnonzero(strip.influence)
        for (node, field), (values, is_keyed) in strip.keyed.items() if len(rows) else ():
            if node in columns:
                below, own = result[field][rows, columns[node]], Keyed(values[rows], is_keyed)
                mode = skeleton.rotation_modes[node]
                result[field][rows, columns[node]] = (
                    _blended_turn(below, own, strip.influence[rows], strip.blend_type, mode)
                    if field == ROTATION
                    else _blended(below, own, strip.influence[rows], strip.blend_type, field)
                )
    return result


def _blended(below: Floats, own: Keyed, influence: Floats, blend_type: str, field: int) -> Floats:
    share, values = influence[:, None] * own.is_keyed, own.values
    if blend_type == "REPLACE":
        return below + (values - below) * share
    if blend_type == "MULTIPLY":
        return below * (1 + (values - 1) * share)
    if blend_type == "COMBINE" and field == SCALE:
        return below * np.abs(values) ** share
    return below + values * share * (-1 if blend_type == "SUBTRACT" else 1)


def _blended_turn(
    below: Floats, own: Keyed, influence: Floats, blend_type: str, mode: str
) -> Floats:
    turn = from_channels(own.values, mode)
    if blend_type == "REPLACE" and own.is_keyed.all():
        # Unlike Blender, the short way round.
        turn = own.values if mode == "QUATERNION" else turn
        return unit(mix(below, rotations.nearest_sign(turn, below), influence))
    if blend_type == "COMBINE" and mode == "QUATERNION":
        share = rotations.from_vector(rotations.to_vector(turn) * influence[:, None])
        return rotations.multiply(below, share)
    values = _blended(to_channels(below, mode), own, influence, blend_type, ROTATION)
    return from_channels(values, mode)
