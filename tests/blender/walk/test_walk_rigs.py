"""Characters that Nebula has never seen, made by changing those that it has."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from nebula_addon import api
from support.cast import add_character, on_rough_planet
from support.creatures import add_creature, wave
from support.rig_changes import CHANGES
from support.scenes import (
    add_ball,
    add_box,
    add_object,
    assert_same,
    bone_worlds,
    configure,
    degrees_between,
    forwards,
    key,
    places,
    play,
    ups,
    worlds,
)
from support.scoring import airborne_share, foot_tracks, joint_turns, score


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES)
def test_changed_mannequin_walks_as_well(change):
    rig, feet = add_character("mannequin")
    CHANGES[change](rig, feet)
    size = {"scaled 0.01": 0.01, "scaled 100": 100}.get(change, 1)
    planet = on_rough_planet(rig, seconds=3)
    found = api.inspect_walk(rig)
    assert set(found.feet) == set(feet)
    if change != "stretched":
        assert found.pace == pytest.approx(1.25 * size, rel=0.08)
    assert api.bake().warnings == ()
    score(rig, planet, feet).assert_planted(least_planted=50)
    assert max(joint_turns(rig).values()) < 32


@pytest.mark.slow
@pytest.mark.parametrize("change", ["renamed", "re-rolled", "free feet", "like an FBX"])
@pytest.mark.parametrize("name", ["horse", "bird"])
def test_changed_creature_walks_as_well(name, change):
    rig, feet = add_character(name)
    CHANGES[change](rig, feet)
    planet = on_rough_planet(rig, seconds=3)
    assert set(api.inspect_walk(rig).feet) == set(feet)
    score(rig, planet, feet).assert_planted()


def test_bare_spider_walks_on_the_tails_of_its_bones():
    rig, feet = add_creature("spider", with_mesh=False)
    api.walk_on_planet(rig, add_ball(radius=30, location=(0, 0, -30), subdivisions=6))
    api.bake()
    tips = play(lambda: [rig.matrix_world @ rig.pose.bones[foot].tail for foot in feet])
    still = np.linalg.norm(np.diff(tips, axis=0), axis=-1) < 1e-3
    assert still.mean(axis=0).min() > 0.25
    assert np.allclose(np.linalg.norm(tips[1:][still] - (0, 0, -30), axis=-1), 30, atol=0.02)


def test_free_feet_stay_on_their_shins():
    rig, feet = add_character("mannequin")
    CHANGES["free feet"](rig, feet)
    on_rough_planet(rig, seconds=3)
    bones = rig.pose.bones
    assert play(lambda: (bones["shin.L"].tail - bones["foot.L"].head).length).max() < 0.003


def test_run_keeps_its_flight_and_plants_its_feet():
    rig, feet = add_character("mannequin")
    planet = on_rough_planet(rig, seconds=3)
    rig.nebula.walk.action = bpy.data.actions["Run"]
    assert api.inspect_walk(rig).pace == pytest.approx(3.2, rel=0.05)
    score(rig, planet, feet).assert_planted()
    assert airborne_share(rig, planet, feet) > 0.1


def add_puppet_of_boxes():
    """Each object has an action of its own."""
    root, body = add_object("Root"), add_box("Body", (0, 0, 1.3), (0.5, 0.3, 0.7))
    body.parent = root
    for side, x, phase in (("L", 0.15, 0), ("R", -0.15, 0.5)):
        forward, lift = wave(phase)
        pitches = [-0.1 - 0.35 * forward - 0.4 * lift, 0.2 + 0.9 * lift]
        shapes = [
            ((x, 0, 0.95), 0.43, 0.1),
            ((0, 0, -0.43), 0.43, 0.08),
            ((0, 0, -0.43), 0.08, 0.3),
        ]
        parent = root
        for name, pitch, (joint, tall, deep) in zip(
            ("Thigh", "Shin", "Foot"), [*pitches, -sum(pitches)], shapes, strict=True
        ):
            part = add_box(f"{name}.{side}", joint, (1, 1, 1))
            part.data.transform(Matrix.LocRotScale((0, 0, -tall / 2), None, (0.1, deep, tall)))
            part.parent, parent = parent, part
            key(part, "rotation_euler", {f: (a, 0, 0) for f, a in enumerate(pitch, start=1)})
    return root


def test_character_made_of_objects_walks_planted_live_and_baked():
    root = add_puppet_of_boxes()
    planet = on_rough_planet(root, seconds=3)
    assert api.walk_on_planet(bpy.data.objects["Shin.L"], planet) == root
    assert api.inspect_walk(root).feet == ("Foot.L", "Foot.R")
    previewed = worlds(bpy.data.objects["Foot.L"])
    api.bake()
    assert_same(worlds(bpy.data.objects["Foot.L"]), previewed)
    score(root, planet, ["Foot.L", "Foot.R"]).assert_planted()


def test_imported_character_with_rigid_legs_keeps_them_out_of_the_ground():
    root, feet = add_character("Kenney.glb")
    planet = on_rough_planet(root)
    assert root.nebula.walk.action.name.startswith("walk")
    # At its own pace a foot is down for two frames, too few to score.
    root.nebula.walk.speed = api.inspect_walk(root).pace / 2
    score(root, planet, feet).assert_planted(least_planted=10)


@pytest.mark.parametrize(
    ("name", "clip"),
    [("Fox.glb", "Walk"), ("GodotRobot.glb", "walk"), ("RobotExpressive.blend", "Robot_Walking")],
)
def test_the_walk_is_chosen_among_many_clips_even_without_names(name, clip):
    rig, _ = add_character(name)
    (walk,) = [a for a in bpy.data.actions if a.name in {clip, f"{clip}_{rig.name}"}]
    for number, action in enumerate(list(bpy.data.actions)):
        action.name = f"Take {number}"
    on_rough_planet(rig)
    assert rig.nebula.walk.action == walk


@pytest.mark.parametrize(("clip", "reason"), [("Idle", "is no walk"), (None, "has no walk clip")])
def test_character_that_cannot_walk_says_why_and_travels_upright(clip, reason):
    planet = add_ball(location=(0, 0, -10))
    character = add_character("mannequin")[0] if clip else add_box("Crate", (0, 0, 1), (2, 2, 2))
    api.walk_on_planet(character, planet, action=clip and bpy.data.actions[clip])
    (warning,) = api.bake().warnings
    assert reason in warning
    motion = worlds(character)
    assert degrees_between(ups(motion), places(motion) - (0, 0, -10)).max() < 0.1
    assert np.dot(places(motion)[-1] - places(motion)[0], forwards(motion)[0]) > 2


def test_user_can_correct_feet_facing_and_cycle():
    rig, feet = add_character("mannequin")
    CHANGES["two strides"](rig, feet)
    planet = on_rough_planet(rig, seconds=3)
    walk = rig.nebula.walk
    assert api.inspect_walk(rig).cycle == (1, 53)
    configure(walk, detect_cycle=False, cycle_start=10, cycle_end=36)
    for toe in ("toe.L", "toe.R"):
        walk.feet.add().name = toe
    found = api.inspect_walk(rig)
    assert (found.cycle, found.feet) == ((10, 36), ("toe.L", "toe.R"))
    score(rig, planet, found.feet).assert_planted()

    walk.feet.clear()
    walk.detect_facing, rig.nebula.forward_axis = False, "Y"
    assert api.inspect_walk(rig).facing.y == pytest.approx(1)
    start, end = (track.mean(axis=0) for track in foot_tracks(rig, feet, frames=[1, 48])[0])
    assert end[1] - start[1] > 1


def test_users_own_keys_on_the_head_and_on_scale_play_over_the_walk(shown):
    rig, feet = add_character("mannequin")
    planet = on_rough_planet(rig, seconds=3)
    key(rig, 'pose.bones["head"].rotation_quaternion', {1: (1, 0, 0, 0), 30: (1, 0, 1, 0)})
    key(rig, "scale", {100: (1, 1, 1), 110: (1.5, 1.5, 1.5)})
    shown(rig)
    head = bone_worlds(rig, [40])[0, rig.pose.bones.find("head")]
    assert degrees_between(head[:3, 2], forwards(worlds(rig, [40]))) == pytest.approx(90, abs=15)
    score(rig, planet, feet).assert_planted()
    assert np.allclose(np.linalg.norm(worlds(rig, [110])[0, :3, :3], axis=0), 1.5)
