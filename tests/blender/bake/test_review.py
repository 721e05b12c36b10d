import bpy
import pytest

from nebula_addon import api
from nebula_addon.scene.animation import curves
from nebula_addon.workflows.baking.review import review
from support.cast import add_character, on_rough_planet
from support.command_line import ROOT, load, save
from support.scenes import add_aligned, add_object, add_source, fly_circle, snapshot


def outdated():
    scene = bpy.context.scene
    return review(scene, scene.frame_start, scene.frame_end).outdated


def test_a_walk_is_up_to_date_wherever_its_file_goes_until_the_ground_changes(tmp_path):
    walker, _ = add_character("mannequin")
    on_rough_planet(walker, seconds=1)
    api.bake()
    scene = load(save(tmp_path / "a" / "walk.blend").rename(tmp_path / "moved.blend"))
    before = snapshot()
    assert outdated() == {}
    assert snapshot() == before
    scene.objects["Planet"].modifiers["Relief"].strength *= 1.1
    assert list(outdated()) == ["Mannequin"]


def test_a_bake_from_blender_4_2_is_up_to_date_in_any_version():
    ship = load(ROOT / "tests" / "fixtures" / "format_1.blend").objects["Baked Ship"]
    assert ship.name not in outdated()
    ship.nebula.align.speed /= 100
    assert ship.name in outdated()


def move_a_key(action_curves):
    action_curves["rotation_euler", 1].keyframe_points[9].co.y += 0.01


EDITS = {
    "setting": lambda ship: setattr(ship.nebula.align, "speed", 1),
    "planet": lambda ship: setattr(bpy.data.objects["Planet"], "location", (0.1, 0, 0)),
    "range": lambda ship: setattr(bpy.context.scene, "frame_end", 60),
    "disabled": lambda ship: setattr(ship.nebula.align, "enabled", False),
    "unassigned": lambda ship: setattr(ship.animation_data, "action", None),
    "rotation mode": lambda ship: setattr(ship, "rotation_mode", "QUATERNION"),
    "baked key": lambda ship: move_a_key(curves.active_curves(ship)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_only_an_edit_that_changes_the_motion_outdates_a_bake(edit):
    add_source()
    ship = add_aligned(speed=3)
    fly_circle(ship)
    api.bake()
    ship.name, bpy.context.scene.frame_start = "Renamed", 10
    add_object("Bystander")
    assert outdated() == {}
    EDITS[edit](ship)
    assert list(outdated()) == ["Renamed"]
