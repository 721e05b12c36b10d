import numpy as np
import pytest

from nebula_addon.core.character.ground_fit.leg_ik import reach_for
from nebula_addon.core.math.arrays import cross, length, unit

SIDE = np.array([1.0, 0.0, 0.0])
LEGS = {
    "human": ([(0, 0, 1), (0, -0.1, 0.5), (0, 0, 0)], [1]),
    "bird": ([(0, 0, 1), (0, 0.2, 0.6), (0, 0, 0)], [-1]),
    "dead straight": ([(0, 0, 1), (0, 0, 0.5), (0, 0, 0)], [1]),
    "dog": ([(0, 0, 1), (0, -0.15, 0.7), (0, 0.15, 0.3), (0, 0.1, 0)], [1, -1]),
}


def solve(leg, targets):
    joints, sides = (np.array(values, float) for values in LEGS[leg])
    many = np.broadcast_to(joints, (len(targets), *joints.shape))
    hinges = np.broadcast_to(sides[:, None] * SIDE, (len(targets), len(sides), 3))
    _, placed = reach_for(many, hinges, np.ones(len(sides)), targets, length(targets - joints[0]))
    return joints, sides, placed


@pytest.mark.parametrize("leg", LEGS)
def test_leg_reaches_keeps_its_lengths_and_its_knees_keep_their_side(leg):
    random = np.random.default_rng(3)
    directions = unit(random.normal(size=(50, 3)) * 0.25 - (0, 0, 1))
    targets = (0, 0, 1) + directions * random.uniform(0.5, 0.99, (50, 1))
    joints, sides, placed = solve(leg, targets)
    links = np.diff(placed, axis=1)
    assert length(placed[:, -1] - targets).max() < 1e-5
    assert np.allclose(length(links), length(np.diff(joints, axis=0)))
    assert np.all(cross(links[:, :-1], links[:, 1:]) @ SIDE * sides > 0)


@pytest.mark.parametrize("leg", LEGS)
def test_leg_points_straight_at_a_target_out_of_reach(leg):
    *_, placed = solve(leg, np.array([(0.0, 3.0, -3.0)]))
    assert np.allclose(unit(np.diff(placed[0], axis=0)), (0, 0.6, -0.8), atol=1e-4)


def test_leg_that_is_already_there_does_not_move():
    joints, _, placed = solve("dog", np.array([(0.0, 0.1, 0.0)]))
    assert np.allclose(placed[0], joints, atol=1e-5)
