import bpy
import pytest

from nebula_addon.scene.animation.retime import change_frame_rate
from support.performances import strips_in_turn, unanimated_mannequin
from support.scenes import assert_same, bone_worlds, key


@pytest.mark.parametrize(("fps", "old", "new"), [(60, 2, 5), (12, 2, 1)])
def test_keys_and_strips_play_the_same_at_another_frame_rate(scene, fps, old, new):
    rig = unanimated_mannequin()
    last = strips_in_turn(rig, ["Walk", "Run"])
    again = rig.animation_data.nla_tracks[1].strips.new("Again", last, bpy.data.actions["Walk"])
    again.repeat, again.scale = 2, 0.5
    key(rig, "location", {1: (0, 0, 0), 40: (0, 3, 0)}, "BEZIER")
    before = bone_worlds(rig, range(1, 1 + 30 * old, old))
    change_frame_rate(scene, fps, 1)
    assert scene.render.fps / scene.render.fps_base == fps
    assert_same(bone_worlds(rig, range(1, 1 + 30 * new, new)), before)
