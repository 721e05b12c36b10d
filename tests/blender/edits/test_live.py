import bpy
import numpy as np
import pytest

import nebula_addon
from nebula_addon import api
from nebula_addon.engine import events
from nebula_addon.scene.animation import curves
from nebula_addon.workflows.preview import live
from support.cast import add_character, on_rough_planet
from support.scenes import (
    add_aligned,
    add_ball,
    add_box,
    add_object,
    add_orbiter,
    add_source,
    assert_same,
    bone_worlds,
    configure,
    degrees_between,
    evaluated,
    fly_circle,
    places,
    reopen,
    turn_degrees,
    ups,
    worlds,
)

pytestmark = pytest.mark.every_version

SHUFFLED = [40, 3, 48, 47, 1, 22.5, 22, 9, 9, 31.25, 2]


@pytest.fixture
def ship():
    """It lags behind gravity, so each frame depends on all before it."""
    add_source()
    ship = add_aligned(speed=1.5, heading="PATH")
    fly_circle(ship, turns=0.8, tilt=0.4)
    return ship


def assert_preview_matches_bake(obj, frames=SHUFFLED, read=worlds):
    previewed = read(obj, frames)
    api.bake()
    assert_same(previewed, read(obj, frames))
    api.clear()
    return previewed


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION", "AXIS_ANGLE"])
def test_any_order_of_frames_and_subframes_matches_the_bake(ship, mode):
    ship.rotation_mode = mode
    assert_preview_matches_bake(ship)


def test_jump_of_ten_thousand_frames_matches_the_bake(scene):
    scene.frame_end = 10_000
    add_source()
    ship = add_orbiter("Ship", (12, 0, 5), axis=(0.2, 0.1, 1), duration=7, repeat_count=-1)
    configure(ship.nebula.align, enabled=True, speed=0.7)
    assert_preview_matches_bake(ship, [10_000, 5_000, 9_999])


def move_a_key(ship):
    curves.active_curves(ship)["location", 1].keyframe_points[4].co.y += 9


def add_constraint(ship):
    constraint = ship.constraints.new("COPY_LOCATION")
    constraint.target, constraint.influence = add_object("Lure", (0, 30, 0)), 0.3


EDITS = {
    "setting": lambda ship: configure(ship.nebula.align, speed=0.4),
    "key": move_a_key,
    "planet": lambda ship: configure(bpy.data.objects["Planet"], location=(0, -2, 0)),
    "new source": lambda ship: add_source("Moon", (9, 9, -9)),
    "deleted source": lambda ship: bpy.data.objects.remove(bpy.data.objects["Planet"]),
    "parent": lambda ship: configure(ship, parent=add_object("Carrier", (0, 9, 0))),
    "constraint": add_constraint,
    "fps": lambda ship: configure(bpy.context.scene.render, fps=60),
    "time zero": lambda ship: configure(bpy.context.scene.nebula, start_frame=20),
}


@pytest.mark.parametrize("edit", EDITS)
def test_preview_follows_an_edit(ship, edit):
    before = worlds(ship, SHUFFLED)
    EDITS[edit](ship)
    assert turn_degrees(before, assert_preview_matches_bake(ship)).max() > 1


def test_edit_shows_without_a_change_of_frame():
    planet, ship = add_source(), add_aligned()
    for change, up in (
        (lambda: configure(ship, location=(12, 0, 0)), (1, 0, 0)),
        (lambda: configure(planet.nebula.gravity, invert=True), (-1, 0, 0)),
        (lambda: configure(ship.nebula.align, enabled=False), (0, 0, 1)),
    ):
        change()
        assert degrees_between(ups(np.array(evaluated(ship).matrix_world)), up) < 0.01


def test_keyed_ship_can_be_dragged_to_its_next_key(ship, scene):
    (before,) = places(worlds(ship, [10]))
    ship.location.y += 2
    assert np.allclose(
        evaluated(ship).matrix_world.translation, before + np.array([0, 2, 0]), atol=1e-5
    )
    assert np.allclose(places(worlds(ship, [11, 10]))[1], before)


def test_trimming_the_range_restarts_nothing(ship, scene):
    before = worlds(ship, range(20, 40))
    scene.frame_start, scene.frame_end = 20, 39
    assert_same(before, assert_preview_matches_bake(ship, range(20, 40)))


def test_frames_before_time_zero_hold_the_first_correction(ship, scene):
    scene.frame_start, scene.nebula.start_frame = 1, 10
    motion = assert_preview_matches_bake(ship, [30, 2, 10, 5])
    assert turn_degrees(motion[1:], motion[2]).max() < 0.01


def test_undo_brings_back_the_earlier_motion(ship):
    before = worlds(ship, SHUFFLED)
    bpy.ops.ed.undo_push(message="Before")
    ship.nebula.align.speed = 0.2
    worlds(ship, SHUFFLED)
    bpy.ops.ed.undo_push(message="After")
    bpy.ops.ed.undo()
    assert_same(before, assert_preview_matches_bake(bpy.data.objects["Ship"]))


def test_saved_file_reopens_with_the_same_motion_and_none_of_the_preview(ship, tmp_path):
    before = worlds(ship, SHUFFLED)
    reopen(tmp_path / "live.blend")
    assert_same(before, assert_preview_matches_bake(bpy.data.objects["Ship"]))
    nebula_addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "live.blend"))
    assert sorted(bpy.data.objects.keys()) == ["Planet", "Ship"]
    assert not bpy.data.objects["Ship"].constraints


def test_duplicate_gets_a_preview_of_its_own(scene):
    add_source()
    first = add_aligned(location=(12, 0, 0))
    scene.frame_set(2)
    second = first.copy()
    scene.collection.objects.link(second)
    second.location = (0, 12, 0)
    assert degrees_between(ups(worlds(second, [3])), (0, 1, 0)) < 0.01
    assert degrees_between(ups(worlds(first, [3])), (1, 0, 0)) < 0.01


def test_turning_the_preview_or_the_add_on_off_leaves_the_users_own_motion(ship, scene):
    previewed = worlds(ship)
    for off, on in (
        (lambda: configure(scene.nebula, live=False), lambda: configure(scene.nebula, live=True)),
        (nebula_addon.unregister, nebula_addon.register),
    ):
        off()
        assert turn_degrees(worlds(ship), np.eye(3)).max() == 0
        assert not ship.constraints
        assert len(bpy.data.objects) == 2
        on()
        assert_same(worlds(ship), previewed)


def test_one_broken_actor_is_reported_and_does_not_stop_the_others(ship, caplog):
    before = worlds(ship)
    add_orbiter(axis=(0, 0, 0))
    ship.nebula.align.speed = 1.5001
    assert_same(worlds(ship), before, degrees=0.1)
    assert caplog.text.count('"Moon": orbit.axis') == 1


def test_scene_that_does_not_use_nebula_is_not_read_or_marked(scene, monkeypatch):
    bystanders = [add_object(f"Rock {number}") for number in range(20)]
    scene.frame_set(2)
    looked_at = []
    monkeypatch.setattr(live, "is_driven", looked_at.append)
    worlds(bystanders[0])
    assert not looked_at
    assert not any(owner.is_property_set("nebula") for owner in (scene, *bystanders))


@pytest.mark.parametrize(
    "name", ["mannequin", "Rigify IK", "RobotExpressive.blend", "pab_walk.fbx"]
)
def test_walker_previews_the_pose_that_it_bakes(name):
    rig, _ = add_character(name)
    on_rough_planet(rig)
    frames = [3, 100, 41.5, 1, 77]
    previewed = bone_worlds(rig, frames)
    api.bake()
    assert_same(previewed, bone_worlds(rig, frames))


def test_walker_follows_an_edit_of_the_terrain_and_of_its_clip():
    rig, _ = add_character("mannequin")
    planet = on_rough_planet(rig, seconds=2)
    before = bone_worlds(rig, SHUFFLED)
    planet.modifiers["Relief"].texture.noise_scale = 4
    after = assert_preview_matches_bake(rig, read=bone_worlds)
    assert np.abs(places(after) - places(before)).max() > 0.05
    clip = rig.nebula.walk.action
    head = curves.curves_of(clip, curves.slots_of(clip)[0])[
        'pose.bones["head"].rotation_quaternion', 2
    ]
    for point in head.keyframe_points:
        point.co_ui.y += 0.3
    assert turn_degrees(after, assert_preview_matches_bake(rig, read=bone_worlds)).max() > 20


def render(scene, path, frame):
    scene.frame_set(1)
    configure(scene, frame_start=frame, frame_end=frame)
    scene.render.filepath = str(path)
    bpy.ops.render.render(animation=True)
    image = bpy.data.images.load(scene.render.frame_path(frame=frame))
    return np.array(image.pixels).reshape(-1, 4)[:, 3]


@pytest.mark.parametrize("motion_blur", [False, True])
def test_cycles_renders_the_preview_as_it_renders_the_bake(scene, tmp_path, motion_blur):
    planet = add_ball(radius=2, subdivisions=3)
    planet.hide_render = True
    api.walk_on_planet(add_character("mannequin")[0], planet)
    plank = add_box("Plank", (0, 0, 0), (0.3, 0.3, 3))
    configure(plank.nebula.align, enabled=True, speed=2)
    fly_circle(plank, radius=4, tilt=np.pi / 2)
    scene.camera = add_object("Camera", (17, 0, 0), bpy.data.cameras.new("Camera"))
    scene.camera.rotation_euler = (np.pi / 2, 0, np.pi / 2)
    configure(scene.render, engine="CYCLES", resolution_x=64, resolution_y=64)
    configure(scene.render, film_transparent=True, use_motion_blur=motion_blur)
    configure(scene.cycles, samples=8, use_denoising=False)

    previewed = render(scene, tmp_path / "live", 30)
    scene.nebula.live = False
    assert np.abs(render(scene, tmp_path / "own", 30) - previewed).sum() > 20
    api.bake(frame_start=1, frame_end=48)
    assert np.abs(render(scene, tmp_path / "baked", 30) - previewed).sum() < 0.5


def test_playback_reads_no_inputs_and_shows_what_a_jump_does(ship, monkeypatch):
    rig, _ = add_character("mannequin")
    on_rough_planet(rig, seconds=2)
    frames = [48, *range(1, 49)]
    jumped = [read(obj, SHUFFLED[:5]) for read, obj in ((worlds, ship), (bone_worlds, rig))]
    worlds(ship, frames)
    with monkeypatch.context() as patch:
        patch.setattr(live, "cache_of", None)
        played = worlds(ship, range(47, 0, -1))[::-1], bone_worlds(rig, range(2, 49))
    assert_same(played[0][[39, 2, 46, 0]], jumped[0][[0, 1, 3, 4]], 1e-4, 1e-6)
    assert_same(played[1][[38, 1, 46, 45]], jumped[1][:4], 1e-4, 1e-6)


def test_pressing_play_after_an_edit_solves_the_shot_so_that_no_frame_has_to(ship, monkeypatch):
    scene = bpy.context.scene
    scene.frame_set(1)
    ship.nebula.align.speed *= 0.5
    bpy.context.view_layer.update()
    for handler in bpy.app.handlers.animation_playback_pre:
        handler(scene, None)
    with monkeypatch.context() as patch:
        patch.setattr(live, "cache_of", None)
        played = worlds(ship, range(2, scene.frame_end + 1))
    api.bake()
    assert_same(worlds(ship, range(2, scene.frame_end + 1)), played)


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("updates", [False, True])
def test_playback_follows_an_edit_between_two_frames(ship, edit, updates):
    before = worlds(ship, [48, *range(1, 31)])
    EDITS[edit](ship)
    if updates:
        with events.paused():
            bpy.context.view_layer.update()
    after = assert_preview_matches_bake(ship, range(29, 0, -1))
    assert turn_degrees(before[29:0:-1], after).max() > 1
