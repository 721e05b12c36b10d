"""Quick forms of the walk's mathematics, held to the plain ones."""

import numpy as np
import pytest

from nebula_addon.core.character.ground_fit import leg_ik
from nebula_addon.core.math import rotations, signals
from nebula_addon.core.math.arrays import angle_about, cross, length, unit
from nebula_addon.core.math.local_frame import UP, up_of
from nebula_addon.core.math.rigid import Rigid
from nebula_addon.core.math.transforms import moved_cloud, product


def test_a_knee_bends_as_far_as_the_search_for_longer_legs_would_bend_it():
    random = np.random.default_rng(0)
    links = random.normal(size=(200, 2, 3)) * 0.15 + (0, 0, -0.5)
    axes = unit(unit(cross(links[:, :1], links[:, 1:])) + 0.1 * random.normal(size=(200, 1, 3)))
    bends, span = angle_about(links[:, :1], links[:, 1:], axes), random.uniform(0, 1.3, 200)
    searched = leg_ik._fold_by_search(links, axes, bends, np.ones(1), span)
    solved = leg_ik._turns(
        axes, leg_ik._knee_angle(links, axes[:, 0], bends[:, 0], span)[:, None] - bends
    )
    assert length(solved - searched).max() < 1e-5


@pytest.mark.parametrize("shape", [(40,), (40, 3), (4, 3)])
@pytest.mark.parametrize("extend", [False, True])
def test_blur_is_a_raised_cosine_over_a_padded_signal(shape, extend):
    values, weights = np.random.default_rng(0).normal(size=shape), np.hanning(13)[1:-1]
    how = {"mode": "reflect", "reflect_type": "odd"} if extend else {"mode": "edge"}
    padded = np.pad(values, [(5, 5), (0, 0)][: len(shape)], **how)
    plain = [weights @ padded[row : row + 11] / weights.sum() for row in range(len(values))]
    assert signals.blur(values, 5, extend=extend) == pytest.approx(np.array(plain))
    assert signals.slope_of(values) == pytest.approx(np.gradient(values, axis=0))


def test_columns_get_the_ceiling_that_each_would_get_alone():
    values = np.maximum(np.random.default_rng(0).normal(size=(15, 4)), 0)
    together = signals.ceiling(values, 7.5)
    assert pytest.approx(np.array([signals.ceiling(v, 7.5) for v in values.T])) == together.T
    assert (together >= values - 1e-12).all()


def test_a_table_gives_what_sampling_does():
    random = np.random.default_rng(0)
    values, positions = random.normal(size=(20, 5, 3)), np.append(random.uniform(0, 19, 50), 19)
    values[:, 1], values[:, :, 2] = 7, values[0, :, 2]
    assert signals.Table(values).at(positions) == pytest.approx(signals.sample(values, positions))


def test_products_and_ups_that_are_written_out_are_the_plain_ones():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(9, 1, 4, 4)), random.normal(size=(5, 4, 4))
    assert product(a, b) == pytest.approx(a @ b)
    turns = rotations.from_vector(random.normal(size=(9, 5, 3)))
    assert up_of(turns) == pytest.approx(rotations.rotate(turns, UP))


def test_rigid_moves_do_what_their_matrices_do():
    random = np.random.default_rng(0)
    a, b = (
        Rigid(rotations.from_vector(random.normal(size=(9, 3))), random.normal(size=(9, 3)))
        for _ in range(2)
    )
    points = random.normal(size=(9, 5, 3))
    assert (a.inverse() @ b).matrices() == pytest.approx(np.linalg.inv(a.matrices()) @ b.matrices())
    assert a.moved_cloud(points) == pytest.approx(moved_cloud(a.matrices(), points))
