"""Every kind of actor, baked by the first release in Blender 4.2."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Vector

from nebula_addon import api
from support.drawing import states
from support.scenes import evaluated, keys_of, play, push_down, reopen

pytestmark = pytest.mark.every_version

PATH = Path(__file__).parents[2] / "fixtures" / "baked_in_4_2.blend"
SAVED = json.loads(PATH.with_suffix(".json").read_text())


@pytest.fixture(autouse=True, params=["as it was saved", "saved again"])
def _opened(request, scene, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(PATH), use_scripts=False)
    assert bpy.data.version[:2] == (4, 2)
    if request.param == "saved again":
        reopen(tmp_path / "again.blend")


def assert_moves_as_it_did():
    def points(obj):
        posed = evaluated(obj)
        bones = [posed.pose.bones[name].tail for name in ("foot.L", "head")] if obj.pose else []
        return [posed.matrix_world @ point for point in (*bones, *map(Vector, np.eye(3)))]

    for name, expected in SAVED["points"].items():
        found = play(lambda name=name: points(bpy.data.objects[name]), SAVED["frames"])
        assert found == pytest.approx(np.array(expected), abs=2e-3), name


def assert_clears_to_the_users_keys():
    assert api.clear().warnings == ()
    for name, keys in SAVED["keys"].items():
        assert repr(sorted(keys_of(bpy.data.objects[name]).items())) == keys, name
    assert not any(action.get("nebula_bake") for action in bpy.data.actions)


def test_it_plays_is_current_and_clears():
    assert_moves_as_it_did()
    assert states() == dict.fromkeys(SAVED["points"], "Baked")
    assert_clears_to_the_users_keys()
    assert_moves_as_it_did()


def test_it_bakes_again_the_same():
    assert api.bake().warnings == ()
    assert_moves_as_it_did()
    assert_clears_to_the_users_keys()


def test_it_is_out_of_date_if_it_was_changed_before_it_was_first_listed():
    bpy.data.objects["Moon"].nebula.orbit.duration = 2
    assert [name for name, state in states().items() if state != "Baked"] == ["Moon"]


def test_its_bakes_can_be_pushed_down():
    for name in "Ship", "Hero":
        push_down(bpy.data.objects[name])
    assert api.bake().warnings == ()
    assert_moves_as_it_did()
    assert_clears_to_the_users_keys()


def test_its_crowds_are_scattered_again_but_for_the_member_that_was_edited():
    before = {obj.name: obj.session_uid for obj in bpy.context.scene.objects if not obj.parent}
    for name in "Crowd", "Debris Ring":
        api.scatter_crowd(bpy.data.objects[name])
    new = {name for name, uid in before.items() if bpy.data.objects[name].session_uid != uid}
    assert new == {"Hero.001", "Hero.003", "Rock.001", "Rock.002"}
    assert bpy.data.objects["Hero.002"].nebula.walk.lean == 0.25
