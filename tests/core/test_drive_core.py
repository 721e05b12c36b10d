"""Finding wheels and driving, on ground in closed form."""

import numpy as np
import pytest
from numpy.linalg import norm

from nebula_addon.core.math import rotations
from nebula_addon.core.math.arrays import fibonacci_sphere
from nebula_addon.core.math.local_frame import FORWARD, UP
from nebula_addon.core.math.transforms import Transforms, affine
from nebula_addon.core.motion import Timeline
from nebula_addon.core.motions.drive.solve import Drive, solve_drive
from nebula_addon.core.path.route import Route
from nebula_addon.core.vehicle.rig import Part
from nebula_addon.core.vehicle.wheels import Hints, find_rig
from nebula_addon.core.world.gravity import Source
from nebula_addon.core.world.ground import Ground
from support.exact_ground import Ball

RADIUS, FPS = 50.0, 24
AT_REST = Transforms(np.zeros(3), rotations.IDENTITY, np.ones(3))


def car(turn=rotations.IDENTITY, axles=(-1, 1)):
    """Its back wheels are the larger."""
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    tyre = np.array([(x, np.cos(a), np.sin(a)) for x in (-0.3, 0.3) for a in angles])
    clouds = [fibonacci_sphere(50) * [0.4, 1.5, 0.3] + [0, 0, 0.9]]
    for y in axles:
        radius = 0.5 if y == axles[-1] else 0.4
        clouds += [radius * tyre + [x, y, radius] for x in (0.7, -0.7)]
    spaces = [np.eye(4)] * 3
    return [
        Part(str(i), False, 0 if i else -1, rotations.rotate(turn, cloud), *spaces, AT_REST, "XYZ")
        for i, cloud in enumerate(clouds)
    ]


def drive(speed, gravity=9.81, turn_rate=0.0):
    rig, line = find_rig(car(), [], Hints([UP], FORWARD)), Timeline(1, 48, 1, FPS)
    ones, start = np.ones(200), affine(np.eye(3), RADIUS * UP)
    source = Source("Planet", np.eye(4)[None], gravity * ones, RADIUS)
    place = np.tile(np.eye(4), (48, 1, 1)), Ground(Ball(RADIUS)), Route("STEER")
    rates = turn_rate * ones, speed * ones
    return rig, solve_drive(Drive("Car", rig, line, start, *place, 0.7, *rates, source))


@pytest.mark.parametrize("seed", range(8))
def test_wheels_up_and_front_are_found_in_any_orientation(seed):
    random = np.random.default_rng(seed)
    turn = rotations.from_vector(random.normal(size=3))
    axles = np.linspace(-1.6, 1.6, 2 + seed % 3).tolist()
    rig = find_rig(car(turn, axles), [], Hints([rotations.rotate(turn, UP) + 0.3], FORWARD))
    assert len(rig.wheels) == 2 * len(axles)
    assert abs(rig.placement.rotation @ turn) == pytest.approx(1, abs=1e-6)


def test_the_front_wheels_steer_by_ackermanns_angles():
    rig, motion = drive(2, turn_rate=0.4)
    # The middle goes round a circle of radius 5, and the back axle is 1 behind it.
    for wheel in rig.wheels:
        x, y, _ = motion.moves[wheel.spinning[0]].turned(np.array([1.0, 0, 0]))[-1]
        expected = np.arctan2(2 * (wheel.hub[1] < 0), np.sqrt(24) - wheel.hub[0])
        assert np.arctan2(y, x) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("speed", "stays"), [(8.5, True), (10.5, False)])
def test_it_leaves_a_smooth_moon_at_the_orbital_speed_of_nine(speed, stays):
    _, motion = drive(speed, gravity=1.62)
    assert motion.grounded[-1] == stays
    assert bool(motion.notices) != stays
    path = motion.body_world[-5:, :3, 3]
    pull = 1.62 * (RADIUS / norm(path[2])) ** 2 if not stays else speed**2 / RADIUS
    assert norm(np.diff(path, 2, axis=0)[1]) * FPS**2 == pytest.approx(pull, rel=0.03)
