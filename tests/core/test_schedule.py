from dataclasses import replace

import numpy as np
import pytest

from nebula_addon.core.character.blend import Layer, blend
from nebula_addon.core.character.schedule import schedule
from support.biped import FPS, RUN, STAND, WALK, Slope, gait_of, travel


@pytest.fixture(scope="module")
def gait():
    return gait_of(run=RUN, idle=STAND)


def scheduled(gait, speed, slope=0.0, **options):
    return schedule(gait, *travel(Slope(along_y=slope), speed), FPS, **options)


def test_at_its_own_pace_the_walk_plays_as_it_was_made(gait):
    walk, run, idle = scheduled(gait, WALK.stride / WALK.frames, start=0.25)
    assert walk.time == pytest.approx(6 + np.arange(200), abs=1e-3)
    assert walk.stride_scale == pytest.approx(1, abs=1e-5)
    assert (run.weight.max(), idle.weight.max()) == (0, 0)


def test_a_change_of_speed_is_shared_between_stride_and_cadence(gait):
    walk, _, _ = scheduled(gait, 1.21 * gait.walk.pace)
    assert np.diff(walk.time) == pytest.approx(1.1)
    assert walk.stride_scale == pytest.approx(1.1)


def test_steps_shorten_and_quicken_on_a_slope(gait):
    walk, _, _ = scheduled(gait, gait.walk.pace, slope=0.5)
    assert walk.stride_scale == pytest.approx(0.8, abs=1e-3)
    assert np.diff(walk.time) == pytest.approx(1.25, abs=1e-3)


def test_the_run_takes_over_with_the_same_foot_down(gait):
    walk, run, _ = scheduled(gait, RUN.stride / RUN.frames)
    assert run.weight == pytest.approx(1)
    assert np.diff(run.time) == pytest.approx(1, abs=1e-5)
    walking, running = (layer.clip.at(layer.time).contact > 0 for layer in (walk, run))
    assert running.any()
    assert walking[running].all()


def test_any_number_of_cycles_take_over_in_turn(gait):
    sprint = replace(gait.cycles[1], frames=(1, 9))
    three = replace(gait, cycles=(*gait.cycles, sprint))
    for index, cycle in enumerate(three.cycles):
        layers = scheduled(three, cycle.pace)
        assert [round(layer.weight[100], 6) for layer in layers] == [i <= index for i in range(4)]
        assert np.diff(layers[index].time) == pytest.approx(1)


def test_a_walker_that_stops_stands_in_its_idle_pose(gait):
    layers = scheduled(gait, np.where(np.arange(200) < 100, gait.walk.pace, 0))
    assert layers[-1].weight[:85] == pytest.approx(0)
    assert layers[-1].weight[115:] == pytest.approx(1)
    pose, idle = blend(gait.rig, layers), gait.idle.at(layers[-1].time)
    assert pose.base[115:] == pytest.approx(idle.base[115:])
    assert (pose.contact[115:] > 0).any(axis=1).all()


def test_a_layer_covers_those_below_by_its_weight_and_scales_its_own_stride(gait):
    time, weight, ones = np.full(5, 3.0), np.linspace(0, 1, 5), np.ones(5)
    layers = [Layer(gait.idle, time, ones, ones), Layer(gait.walk, time, weight, 2 * ones)]
    home, below = gait.rig.legs[0].home[1], gait.idle.at(time).base[:, 0, 1]
    above = home + 2 * (gait.walk.at(time).base[:, 0, 1] - home)
    assert blend(gait.rig, layers).base[:, 0, 1] == pytest.approx(below + weight * (above - below))


def test_a_clip_wraps_round_if_it_loops_and_else_holds_its_ends(gait):
    outside, once = np.array([-5.0, 30]), replace(gait.walk, loops=False)
    assert gait.walk.at(outside).base == pytest.approx(gait.walk.at(np.array([19.0, 6])).base)
    assert once.at(outside).base == pytest.approx(gait.walk.poses.base[[0, -1]])
