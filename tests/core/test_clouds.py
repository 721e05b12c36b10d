"""A cloud that is skinned on demand gives what the same points give when they are stored."""

import numpy as np
import pytest

from nebula_addon.core.character.rig.clouds import StoredCloud
from nebula_addon.core.character.rig.figure import sample_figure
from nebula_addon.core.math import rotations
from nebula_addon.core.math.arrays import first_in_each_cell
from nebula_addon.core.math.transforms import moved, rigid
from support.biped import WALK, Biped


@pytest.fixture
def biped():
    return Biped()


@pytest.fixture
def channels(biped):
    return biped.play(biped.clip(WALK), np.linspace(1, 20, 9))


def test_skinned_and_stored_clouds_agree(biped, channels):
    random, skinned = np.random.default_rng(0), biped.skin(channels).cloud
    moves = rigid(rotations.from_vector(random.normal(size=(3, 3))), random.normal(size=(3, 3)))
    rows, some, way = np.array([7, 2, 11]), np.array([0, 4, 4]), random.normal(size=3)
    points = moved(moves[:, None], skinned.points()[some])
    for whole in (skinned, StoredCloud(skinned.points())):
        cloud = whole.at(some).moved_by(moves)
        assert cloud.points(rows) == pytest.approx(points[:, rows])
        assert cloud.middle(rows) == pytest.approx(points[:, rows].mean(axis=1))
        assert cloud.along(way) == pytest.approx(points @ way)


@pytest.mark.parametrize("turn", [(0, 0, 1.0), (1.0, 0, 0), (1e-4, 0, 2.0)])
def test_a_figure_that_is_moved_has_the_levels_of_its_points(biped, channels, turn):
    figure = sample_figure(biped, channels, np.ones(3))
    assert figure.height > 0
    figure = figure.moved_by(rigid(rotations.from_vector(np.array(turn)), np.array([1, 2, 3.0])))
    levels = figure.cloud()[..., 2]
    assert figure.levels() == pytest.approx(levels)
    assert figure.lows == pytest.approx(levels.min(axis=0))
    assert figure.height == pytest.approx(np.median(np.ptp(levels, axis=1)))


def test_one_point_is_kept_for_each_cell():
    points = np.random.default_rng(0).uniform(-3, 3, (500, 3)) + np.array([1e7, -1e7, 1e9])
    wanted = np.unique(np.floor(points), axis=0, return_index=True)[1]
    assert sorted(first_in_each_cell(points)) == sorted(wanted)
