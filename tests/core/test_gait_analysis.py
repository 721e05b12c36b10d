from dataclasses import replace

import numpy as np
import pytest

from nebula_addon.core.errors import NebulaError
from nebula_addon.core.math.local_frame import UP
from support.biped import ANKLE, CROUCH, HEIGHT, LINK, RUN, STAND, WALK, Action, gait_of


def test_the_legs_and_their_measurements_are_found_from_the_motion():
    gait = gait_of()
    assert gait.problem == ""
    assert gait.rig.feet == ["foot.L", "foot.R"]
    assert [leg.limb.chain for leg in gait.rig.legs] == [(2, 3), (5, 6)]
    assert [leg.full for leg in gait.rig.legs] == pytest.approx([2 * LINK] * 2)
    assert [leg.home[0] for leg in gait.rig.legs] == pytest.approx([0.1, -0.1])
    assert gait.rig.leg_length == pytest.approx(2 * LINK + ANKLE)
    assert gait.rig.height == pytest.approx(HEIGHT - CROUCH)
    assert gait.rig.roots == (1,)


def test_each_cycle_has_its_own_stride_period_and_contacts():
    for cycle, made in zip(gait_of(run=RUN).cycles, (WALK, RUN), strict=True):
        assert cycle.loops
        assert cycle.stride == pytest.approx(made.stride, rel=1e-6)
        assert cycle.stride_frames == made.frames
        assert cycle.root_motion[-1] == pytest.approx([0, -made.stride, 0], abs=1e-6)
        assert cycle.contact_shares == pytest.approx([made.duty] * 2, abs=0.04)
        assert (cycle.at(np.array([0.25 * made.frames])).contact > 0).tolist() == [[True, False]]


@pytest.mark.parametrize("yaw", [np.pi / 2, np.pi, 0.6])
def test_the_facing_is_the_way_that_the_feet_push(yaw):
    gait = gait_of(replace(WALK, yaw=yaw))
    assert gait.rig.axes.forward == pytest.approx([np.sin(yaw), -np.cos(yaw), 0], abs=1e-6)
    assert gait.rig.axes.up == pytest.approx(UP)
    assert gait.walk.stride == pytest.approx(WALK.stride, rel=1e-6)


@pytest.mark.parametrize("strides", [2, 1.5, 3.25])
def test_whole_strides_are_cut_from_a_clip_of_any_length(strides):
    walk = gait_of(replace(WALK, strides=strides)).walk
    assert walk.stride_frames == pytest.approx(WALK.frames)
    assert walk.stride == pytest.approx(WALK.stride, rel=0.01)


def test_a_clip_that_takes_no_steps_is_no_walk_and_no_run():
    gait = gait_of(STAND)
    assert not gait.rig.legs
    assert "nothing near the ground steps" in gait.problem
    with pytest.raises(NebulaError, match="is no run"):
        gait_of(run=STAND)


def test_a_hop_is_a_gait_but_a_bounce_on_the_spot_is_not():
    hop = gait_of(replace(WALK, duty=0.5, delay=0))
    assert (hop.problem, hop.rig.feet) == ("", ["foot.L", "foot.R"])
    assert hop.walk.stride == pytest.approx(WALK.stride, rel=0.01)
    assert "do not take turns" in gait_of(replace(WALK, stride=0.3, duty=0.5, delay=0)).problem


class Halting(Action):
    """One foot steps, the body halts, and the other foot closes."""

    def ankle(self, phase):
        own, other = (np.clip(((phase + 0.15) % 1 - start) / 0.3, 0, 1) for start in (0, 0.5))
        ahead = np.cos(np.pi * other) - np.cos(np.pi * own)
        return self.stride * (ahead - 1) / 4, 0.1 * np.sin(np.pi * own)


@pytest.mark.parametrize("stride", [0.4, 0.8])
def test_a_gait_that_halts_between_steps_has_its_true_stride(stride):
    walk = gait_of(Halting(stride, 40, 0.7)).walk
    assert (walk.strides, walk.stride) == (1, pytest.approx(stride, rel=0.05))
    assert walk.contact_shares == pytest.approx([0.7] * 2, abs=0.08)
