import numpy as np
import pytest

from nebula_addon.core.math import rotations
from nebula_addon.core.math.arrays import length, unit
from nebula_addon.core.math.rotation_modes import from_channels, to_channels

MODES = ["QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


def apart(a, b):
    return length(rotations.to_vector(rotations.multiply(a, rotations.inverse(b))))


@pytest.mark.parametrize("mode", MODES)
def test_channels_give_back_the_rotation(mode):
    turns = unit(np.random.default_rng(1).normal(size=(200, 4)))
    assert apart(from_channels(to_channels(turns, mode), mode), turns).max() < 1e-9


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 2, 3), (0.002, 1, 0)])
def test_halfway_between_keys_is_near_both_through_whole_turns_and_gimbal_lock(mode, axis):
    step = np.pi / 24
    turns = rotations.from_axis_angle(unit(np.array(axis, float)), step * np.arange(120))
    signs = np.random.default_rng(2).choice([-1, 1], (120, 1))
    keys = to_channels(turns * signs, mode)
    halfway = from_channels((keys[1:] + keys[:-1]) / 2, mode)
    assert apart(from_channels(keys, mode), turns).max() < 1e-6
    assert apart(halfway, turns[1:]).max() < step
