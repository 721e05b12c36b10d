"""The mannequin's clips that play once."""

import bpy
import numpy as np
import pytest

from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.animation import curves
from support.cast import FEET
from support.scenes import bone_worlds, places
from support.scoring import foot_tracks, joint_turns


def playing(scene, name):
    rig = add_mannequin(scene)
    for clip in (bpy.data.actions["Idle"], bpy.data.actions[name]):
        curves.assign(rig, clip, curves.slots_of(clip)[0])
        scene.frame_set(1)
    scene.frame_end = int(clip.frame_range[1])
    return rig


@pytest.mark.parametrize(
    ("name", "bone", "travel"),
    [("Jump", "hips", 0.6), ("Wave", "hand.R", 0.8), ("Pick Up", "hand.R", 0.9)],
)
def test_each_ends_as_it_began_with_no_snap_and_no_foot_in_the_floor(scene, name, bone, travel):
    rig = playing(scene, name)
    joints = places(bone_worlds(rig))
    assert joints[-1] == pytest.approx(joints[0], abs=0.002)
    assert np.ptp(joints[:, rig.pose.bones.find(bone), 2]) > travel
    assert max(joint_turns(rig).values()) < 40
    assert np.hstack(foot_tracks(rig, FEET))[..., 2].min() > -0.004
