"""Far from time zero the preview poses a walker only round the current frame."""

import pytest

from nebula_addon import api
from nebula_addon.engine.cache import cache_of
from support.cast import add_character, on_rough_planet
from support.scenes import add_aligned, assert_same, bone_worlds, key, worlds

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["mannequin", "hexapod"])
def test_a_jump_far_ahead_shows_what_is_baked_there_and_so_does_scrubbing_back(scene, name):
    rig, _ = add_character(name)
    on_rough_planet(rig)
    pace = api.inspect_walk(rig).pace
    key(rig, "nebula.walk.speed", {1: pace, 1860: pace, 1875: 0.1 * pace, 2000: 1.3 * pace})
    frames = [2000, 1877, 1876, 1875, 1874, 1873, 1500, 30, 2001]
    scene.frame_set(frames[0])
    assert cache_of(scene).latest(rig).timeline.first_shown == 1875
    live = bone_worlds(rig, frames)
    api.bake(frame_end=2001)
    assert_same(bone_worlds(rig, frames), live)


def test_what_rides_on_a_walker_still_sees_its_whole_past(scene):
    rig, _ = add_character("mannequin")
    on_rough_planet(rig)
    scene.frame_set(1200)
    lantern = add_aligned(speed=0.01)
    lantern.parent, lantern.parent_type, lantern.parent_bone = rig, "BONE", "hand.L"
    live = worlds(lantern, [1200])
    assert not cache_of(scene).latest(rig).timeline.is_window
    api.bake(frame_end=1200)
    assert_same(worlds(lantern, [1200]), live)
