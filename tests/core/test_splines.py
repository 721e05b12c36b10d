import numpy as np
import pytest

from nebula_addon.core.math.curves.key_reduction import Fitter

TIMES = np.arange(240.0)


def fit(values, allowed):
    return Fitter(values[None, :, None]).fit(np.broadcast_to(allowed, values.shape))


def test_a_cubic_needs_only_its_ends():
    assert fit((TIMES / 100 - 1) ** 3, 1e-4).is_key.sum() == 2


def test_a_wave_needs_under_four_keys_a_cycle():
    assert fit(np.sin(TIMES * 2 * np.pi / 40), 0.02).is_key.sum() < 24


@pytest.mark.parametrize("seed", range(5))
def test_each_sample_is_within_its_own_allowance(seed):
    random = np.random.default_rng(seed)
    values = np.cumsum(random.normal(size=240))
    allowed = random.choice([0, 0.1, 3], 240, p=(0.05, 0.15, 0.8))
    spline = fit(values, allowed)
    assert (np.abs(spline.values[:, 0] - values) <= allowed).all()
    assert spline.is_key.sum() < 120


def test_a_jump_does_not_ring():
    spline = fit(1.0 * (TIMES > 100), 1e-3)
    assert spline.is_key.sum() <= 5
    assert np.abs(spline.slopes).max() < 1e-3
