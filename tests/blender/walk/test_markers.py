"""Footfall markers."""

from itertools import pairwise

import bpy
import numpy as np

from support.scenes import (
    evaluated,
    play,
)
from support.worlds import add_world, set_walking


def test_markers_fall_where_feet_come_to_rest(scene):
    scene.frame_end = 96
    hero = set_walking(add_world(), (0, 0, 10))
    scene.timeline_markers.new("Mine", frame=5)
    bpy.context.view_layer.objects.active = hero
    bpy.ops.nebula.mark_footfalls()
    bpy.ops.nebula.mark_footfalls()
    marks = [(m.frame, m.name.split(": ")[1]) for m in scene.timeline_markers if m.name != "Mine"]
    feet = [foot for _, foot in marks]
    assert len(marks) >= 6
    assert all(foot != following for foot, following in pairwise(feet))
    for frame, foot in marks[1:-1]:
        ankle = play(
            lambda foot=foot: evaluated(hero).matrix_world @ evaluated(hero).pose.bones[foot].head,
            [frame - 5, frame - 4, frame + 2, frame + 3],
        )
        swinging, planted = np.linalg.norm(ankle[1::2] - ankle[::2], axis=1)
        assert planted < 0.2 * swinging
    bpy.ops.nebula.clear_footfalls()
    assert [marker.name for marker in scene.timeline_markers] == ["Mine"]


def test_a_renamed_walker_leaves_no_markers_behind_and_others_keep_theirs(scene):
    planet = add_world()
    hero, friend = (set_walking(planet, (x, 0, 10)) for x in (0, 2))
    for walker, name in ((friend, "Friend"), (hero, "Hero"), (hero, "Heroine")):
        walker.name, bpy.context.view_layer.objects.active = name, walker
        for obj in scene.objects:
            obj.select_set(obj == walker)
        bpy.ops.nebula.mark_footfalls()
    assert {m.name.split(":")[0] for m in scene.timeline_markers} == {"▼ Friend", "▼ Heroine"}
