import subprocess
import sys

import numpy as np
import pytest

from nebula_addon.core.math import rotations
from nebula_addon.core.math.arrays import angle_between, length, unit
from nebula_addon.core.math.local_frame import AXES, Axes
from nebula_addon.core.math.mounting import Mount
from nebula_addon.core.math.transforms import decompose, rigid
from nebula_addon.core.motion import Actor, Timeline
from nebula_addon.core.motions.align.batch import Aligning, align_each
from nebula_addon.core.motions.align.correction import Alignment, step_together
from nebula_addon.core.world.gravity import Source

FRAMES = 90


def run(own_world, source_world, *, up="Z", forward="NEG_Y", strength=9.81, fps=60, **settings):
    """The world matrices of one aligned actor."""

    def each_frame(value, *shape):
        return np.broadcast_to(value, (FRAMES, *shape))

    alignment = Alignment(
        speed=each_frame(settings.pop("speed", 8.0)),
        override_active=each_frame(settings.pop("override_active", False)),
        override_up_world=each_frame(settings.pop("override_up", (0.0, 0.0, 1.0)), 3),
        **settings,
    )
    axes = Axes(AXES[up], AXES[forward])
    timeline = Timeline(1, FRAMES, 1, fps)
    actor = Actor("Ship", timeline, each_frame(own_world, 4, 4), Mount(np.eye(4)), axes)
    ship = Aligning(actor, alignment, actor.own_pose, None, None, frozenset())
    source = Source("Planet", each_frame(source_world, 4, 4), each_frame(strength), radius=1.0)
    return align_each([ship], [source], "STRONGEST", step_together)["Ship"].world


def at(*positions, rotation=rotations.IDENTITY):
    """Stand at each position in turn, for equal shares of the frames."""
    return rigid(rotation, np.repeat(np.array(positions, float), FRAMES // len(positions), axis=0))


def y_up(own_world, source_world, **settings):
    return run(own_world, source_world, up="Y", forward="Z", **settings)[:, :3, 1]


def test_up_stays_until_gravity_changes_and_then_arrives():
    up = y_up(at((0, 0, 0)), at((0, -5, 0), (-5, 0, 0)))
    assert np.allclose(up[:45], (0, 1, 0))
    assert np.all(np.diff(up[44:50, 0]) > 0)
    assert np.allclose(up[-1], (1, 0, 0))


def test_each_step_turns_by_speed_times_dt_and_the_last_does_not_overshoot():
    up = y_up(at((0, 0, 0)), at((-5, 0, 0)), speed=2.0, start_aligned=False)
    left = angle_between(up, AXES["X"])
    assert np.allclose(left, np.maximum(np.pi / 2 - np.arange(FRAMES) * 2 / 60, 0))
    assert up[:, 1].min() > -1e-12


def test_up_follows_a_move_round_the_planet():
    up = y_up(at((7, 0, 0), (0, 7, 0)), at((0, 0, 0)))
    assert np.allclose(up[[0, -1]], [(1, 0, 0), (0, 1, 0)])


def test_override_up_wins_over_any_gravity():
    up = y_up(at((3, -4, 1)), at((0, 0, 0)), override_active=True, override_mode="UP")
    assert np.allclose(up, (0, 0, 1))


def test_a_tiny_tilt_is_corrected():
    tilt = rotations.between(AXES["Y"], unit(np.array([0.001, 1, 0])))
    up = y_up(at((0, 7, 0), rotation=tilt), at((0, 0, 0)), start_aligned=False)
    assert up[0, 0] == pytest.approx(0.001, rel=1e-3)
    assert np.allclose(up[1:], (0, 1, 0), atol=1e-12)


def test_orientation_is_kept_under_a_millionth_of_gravity():
    assert np.allclose(y_up(at((1, 0, 0)), at((0, 0, 0)), strength=9e-7), (0, 1, 0))
    assert np.allclose(y_up(at((1, 0, 0)), at((0, 0, 0)), strength=2e-6), (1, 0, 0))


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ((1, 0, 0), (1, 1e-16, 0)),
        ((0, 0, 1), (0.00038527316, 0.00038460016, -0.99999988079)),
        ((0, 0, 1), (0, 0, -1)),
    ],
)
def test_shortest_arc_arrives_in_the_degenerate_cases(start, end):
    start, end = unit(np.array([start, end], float))
    turn = rotations.between(start, end)
    assert length(turn) == pytest.approx(1)
    assert np.allclose(rotations.rotate(turn, start), end, atol=1e-12)


def random_flight(seed):
    """Wild positions under one fixed rotation, with wild settings."""
    random = np.random.default_rng(seed)
    positions = np.cumsum(random.normal(size=(FRAMES, 3)) * (random.random((FRAMES, 1)) > 0.2), 0)
    settings = {
        "speed": random.uniform(0, 12, FRAMES),
        "override_active": np.repeat(random.random(9) < 0.2, 10),
        "start_aligned": bool(seed % 2),
        "heading": ("FREE", "PATH")[seed // 2 % 2],
        "fps": 24,
    }
    return rigid(unit(random.normal(size=4)), positions), settings


@pytest.mark.parametrize("seed", range(16))
def test_never_turns_faster_than_the_limit(seed):
    own, settings = random_flight(seed)
    turn = decompose(run(own, np.eye(4), **settings)).rotation
    steps = length(rotations.to_vector(rotations.multiply(turn[1:], rotations.inverse(turn[:-1]))))
    assert steps.max() > 0.05
    assert np.all(steps <= settings["speed"][1:] / 24 + 1e-9)


@pytest.mark.parametrize("seed", range(16))
def test_never_gives_nan_on_poles_or_at_the_centre(seed):
    own, settings = random_flight(seed)
    awkward = np.array([(0, 0, 0), (0, 0, 1), (0, 0, -1), (1e-20, 0, -1), (0, 0, 1e30), (1, 0, 0)])
    own = rigid(rotations.IDENTITY, np.random.default_rng(seed).choice(awkward, FRAMES))
    assert np.allclose(np.linalg.det(run(own, np.eye(4), **settings)), 1)


@pytest.mark.parametrize("seed", range(16))
def test_turning_the_whole_scene_turns_the_result(seed):
    own, settings = random_flight(seed)
    random = np.random.default_rng(seed + 100)
    whole = rigid(unit(random.normal(size=4)), random.normal(size=3))
    assert np.allclose(run(whole @ own, whole, **settings), whole @ run(own, np.eye(4), **settings))


def test_the_core_runs_without_blender():
    code = """
import importlib, pkgutil, sys, nebula_addon.core as core
for module in pkgutil.walk_packages(core.__path__, "nebula_addon.core."):
    importlib.import_module(module.name)
sys.exit("bpy" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
