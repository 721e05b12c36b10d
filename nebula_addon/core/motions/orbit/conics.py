"""The two-body problem in universal variables, which pass smoothly through the parabola."""

from math import factorial
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import TINY, Floats, Vectors, angle_about, cross, dot, length, unit

_SERIES = np.array([[1 / factorial(2 * k + n) for n in (2, 3)] for k in range(8)])
_MOST_ITERATIONS = 200


class StateVector(NamedTuple):
    """A position and a velocity, relative to the central body."""

    position: Vectors
    velocity: Vectors


class Elements(NamedTuple):
    """Orbital elements against the XY plane, with the node measured from +X."""

    periapsis: float
    eccentricity: float
    inclination: float = 0.0
    node: float = 0.0
    argument: float = 0.0
    anomaly: float = 0.0  # the true anomaly


def from_elements(elements: Elements, mu: float) -> StateVector:
    periapsis, e, inclination, node, argument, anomaly = elements
    parameter, cosine, sine = periapsis * (1 + e), np.cos(anomaly), np.sin(anomaly)
    position = np.array([cosine, sine, 0]) * parameter / (1 + e * cosine)
    velocity = np.array([-sine, e + cosine, 0]) * np.sqrt(mu / parameter)
    vectors, (x, _, z) = np.array([position, velocity]), np.eye(3)
    for axis, angle in ((z, argument), (x, inclination), (z, node)):
        vectors = rotations.rotate(rotations.from_axis_angle(axis, np.array(angle)), vectors)
    return StateVector(*vectors)


def period_of(state: StateVector, mu: float) -> float:
    """The orbit's period, which is infinite if it does not close."""
    alpha = _inverse_axis(state, mu)
    return float(2 * np.pi / np.sqrt(mu * alpha**3)) if alpha > 0 else np.inf


def periapsis_of(state: StateVector, mu: float) -> float:
    momentum = cross(*state)
    eccentricity = length(cross(state.velocity, momentum) / mu - unit(state.position))
    return float(dot(momentum, momentum) / mu / (1 + eccentricity))


def propagate(state: StateVector, mu: float, times: Floats) -> StateVector:
    """Find the state at each time. Each is solved from the start, so nothing drifts."""
    position, velocity = state
    distance, root_mu, alpha = float(length(position)), np.sqrt(mu), _inverse_axis(state, mu)
    if np.isfinite(period := period_of(state, mu)):
        times = times - period * np.round(times / period)
    # Going back in time is going forward with the velocity reversed.
    sign = np.where(times < 0, -1.0, 1.0)
    climb = sign * dot(position, velocity) / root_mu
    chi = _universal_anomaly(distance, climb, alpha, root_mu * np.abs(times))
    c, s = _stumpff(alpha * chi**2)
    f, g = 1 - chi**2 * c / distance, times - sign * chi**3 * s / root_mu
    now = f[:, None] * position + g[:, None] * velocity
    radius = np.maximum(length(now), TINY)
    f_rate = sign * root_mu * chi * (alpha * chi**2 * s - 1) / (radius * distance)
    g_rate = 1 - chi**2 * c / radius
    return StateVector(now, f_rate[:, None] * position + g_rate[:, None] * velocity)


def lambert(
    start: Vectors, end: Vectors, seconds: Floats, mu: float, normal: Vectors
) -> tuple[Vectors, Vectors]:
    """The velocities at both ends of each arc that goes less than once round, about `normal`."""
    near, far = length(start), length(end)
    plane = cross(unit(start), unit(end))
    # Between points in line with the centre any plane would do.
    plane = np.where((length(plane) > 1e-6)[..., None], unit(plane), normal)
    plane = plane * np.where(dot(plane, normal) < 0, -1.0, 1.0)[..., None]
    half = angle_about(unit(start), unit(end), plane) % (2 * np.pi) / 2
    lever = np.sqrt(2 * near * far) * np.cos(half)
    low, high = np.full_like(lever, -400.0), np.full_like(lever, 4 * np.pi**2 - 1e-6)
    for _ in range(60):
        z = (low + high) / 2
        c, s = _stumpff(z)
        bend = (z * s - 1) / np.sqrt(c)
        y = np.maximum(near + far + lever * bend, TINY)
        late = (y / c) ** 1.5 * s + lever * np.sqrt(y) > np.sqrt(mu) * seconds
        low, high = np.where(late, low, z), np.where(late, z, high)

    def velocity(point: Vectors, ratio: Floats, sign: int) -> Vectors:
        """Build a velocity from radial and transverse parts, which are sound at half a turn."""
        radial = sign * (np.sqrt(2 * ratio) * np.cos(half) + bend)
        across = np.sqrt(2 * ratio) * np.sin(half)
        outward = unit(point)
        both = outward * radial[..., None] + cross(plane, outward) * across[..., None]
        return both * np.sqrt(mu / y)[..., None]

    return velocity(start, far / near, 1), velocity(end, near / far, -1)


def _inverse_axis(state: StateVector, mu: float) -> float:
    return float(2 / length(state.position) - dot(state.velocity, state.velocity) / mu)


def _stumpff(z: Floats) -> tuple[Floats, Floats]:
    is_small = np.abs(z) < 0.5
    series = (-z * is_small)[..., None] ** np.arange(len(_SERIES)) @ _SERIES
    z = np.where(is_small, 1.0, z)
    root = np.sqrt(np.abs(z))
    tame = np.minimum(root, 200)
    cosine = np.where(z > 0, np.cos(root), np.cosh(tame))
    sine = np.where(z > 0, np.sin(root), np.sinh(tame))
    return (
        np.where(is_small, series[..., 0], (1 - cosine) / z),
        np.where(is_small, series[..., 1], (root - sine) / (root * z)),
    )


def _universal_anomaly(distance: float, climb: Floats, alpha: float, target: Floats) -> Floats:
    """Solve Kepler's equation, by Newton's method inside a bracket."""

    def error_and_slope(chi: Floats) -> tuple[Floats, Floats]:
        z, spare = alpha * chi**2, 1 - alpha * distance
        c, s = _stumpff(z)
        time = climb * chi**2 * c + spare * chi**3 * s + distance * chi
        return time - target, climb * chi * (1 - z * s) + spare * chi**2 * c + distance

    low = np.zeros_like(target)
    high = np.minimum(target / distance, 1 / np.sqrt(abs(alpha)) if alpha else np.inf)
    for _ in range(_MOST_ITERATIONS):
        if not (short := error_and_slope(high)[0] < 0).any():
            break
        low, high = np.where(short, high, low), np.where(short, 2 * high, high)
    chi, done = high, np.zeros(len(target), bool)
    for _ in range(_MOST_ITERATIONS):
        error, slope = error_and_slope(chi)
        low, high = np.where(error < 0, chi, low), np.where(error < 0, high, chi)
        step = chi - error / np.maximum(slope, TINY)
        step = np.where((step >= low) & (step <= high), step, (low + high) / 2)
        chi, done = np.where(done, chi, step), done | (np.abs(step - chi) <= 1e-13 * chi)
        if done.all():
            break
    return chi
