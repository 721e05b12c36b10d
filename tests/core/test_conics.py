"""Kilometres and seconds, from Vallado's and Curtis's worked examples."""

import numpy as np
import pytest
from numpy.linalg import norm

from nebula_addon.core.motions.orbit.conics import (
    Elements,
    StateVector,
    from_elements,
    lambert,
    period_of,
    propagate,
)

MU = 398600.4418
ECCENTRICITIES = [0, 0.3, 0.9, 0.99, 0.9999, 1 - 1e-9, 1, 1 + 1e-9, 1.0001, 1.5, 20]


def after(state, seconds, mu=MU):
    return StateVector(*(rows[0] for rows in propagate(state, mu, np.array([float(seconds)]))))


def test_vallado_2_4_after_forty_minutes():
    start = StateVector(
        np.array([1131.340, -2282.343, 6672.423]), np.array([-5.64305, 4.30333, 2.42879])
    )
    position, velocity = after(start, 2400)
    assert position == pytest.approx([-4219.7527, 4363.0292, -3958.7666], abs=1e-4)
    assert velocity == pytest.approx([3.689866, -1.916735, -6.112511], abs=1e-6)


def test_vallado_2_6_from_elements():
    elements = Elements(11067.790 / 1.83285, 0.83285, *np.radians([87.87, 227.89, 53.38, 92.335]))
    position = from_elements(elements, MU).position
    assert position == pytest.approx([6525.344, 6861.535, 6449.125], rel=1e-5)


def test_curtis_3_5_on_a_hyperbola():
    e, semi_major = 2.7696, 6678 / 1.7696
    x, y, _ = after(from_elements(Elements(6678, e), MU), 11.279 * (semi_major**3 / MU) ** 0.5)[0]
    assert np.degrees(np.arctan2(y, x)) == pytest.approx(100, abs=0.001)
    assert np.arccosh((np.hypot(x, y) / semi_major + 1) / e) == pytest.approx(2.2927, abs=1e-4)


def test_a_parabola_after_36_hours():
    position = after(from_elements(Elements(6600, 1), MU), 36 * 3600).position
    assert norm(position) == pytest.approx(304_700, abs=50)


@pytest.mark.parametrize("e", ECCENTRICITIES)
def test_any_conic_keeps_its_energy_and_momentum_and_can_be_retraced(e):
    random = np.random.default_rng(4)
    for _ in range(8):
        start = from_elements(Elements(7000, e, *random.uniform(-1.5, 1.5, 4)), MU)
        times = random.choice([-1, 1], 40) * 10 ** random.uniform(-2, 6, 40)
        position, velocity = propagate(start, MU, times)
        energy = norm(velocity, axis=1) ** 2 / 2 - MU / norm(position, axis=1)
        assert energy == pytest.approx(MU * (e - 1) / 14000, abs=1e-6)
        assert norm(np.cross(position, velocity) - np.cross(*start), axis=1).max() < 1e-3
        back = after(StateVector(position[0], velocity[0]), -times[0])
        assert back.position == pytest.approx(start.position, abs=1e-2)


def test_nothing_jumps_as_the_eccentricity_crosses_one():
    ends = [after(from_elements(Elements(7000, 1 + d), MU), 1e5).position for d in (-1e-9, 0, 1e-9)]
    assert norm(np.diff(ends, axis=0), axis=1).max() < 0.01


@pytest.mark.parametrize("e", [0, 0.5, 0.9])
def test_a_million_laps_do_not_drift(e):
    start = from_elements(Elements(7000, e, 1, 2, 3, 0.5), MU)
    assert after(start, 1e6 * period_of(start, MU)).position == pytest.approx(start[0], abs=1e-3)


def test_lambert_arcs_arrive_on_time_even_across_half_a_turn():
    random, normal = np.random.default_rng(1), np.array([0.0, 0, 1])
    starts, ends = random.normal(size=(2, 60, 3)) * 10
    starts[0], ends[0], seconds = (10, 0, 0), (-30, 0, 0), random.uniform(2, 20, 60)
    leaving, arriving = lambert(starts, ends, seconds, 1000, normal)
    assert (np.cross(starts, leaving) @ normal > 0).all()
    for start, velocity, time, *expected in zip(
        starts, leaving, seconds, ends, arriving, strict=True
    ):
        reached = np.array(after(StateVector(start, velocity), time, 1000))
        assert reached == pytest.approx(np.array(expected), abs=1e-5)
