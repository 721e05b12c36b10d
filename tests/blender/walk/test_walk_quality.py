"""The figures of docs/walking.md, as limits."""

import numpy as np
import pytest

from nebula_addon import api
from support.cast import GENERATED, IMPORTED, SITUATIONS, add_character, on_rough_planet
from support.scenes import add_ball, bone_worlds, places, play, turn_degrees, ups
from support.scoring import fastest_in_clip, joint_turns, legs_of, score


@pytest.mark.parametrize("name", [*IMPORTED, *GENERATED])
def test_feet_stay_planted_on_rough_ground_and_no_knee_snaps(name):
    rig, feet = add_character(name)
    planet = on_rough_planet(rig)
    found, legs = api.inspect_walk(rig), legs_of(rig, feet)
    assert set(found.feet) == set(feet)
    fastest = fastest_in_clip(rig, legs)
    assert api.bake().warnings == ()
    figures = score(rig, planet, feet)
    figures.assert_planted()
    assert figures.planted > 70 * found.contact
    turns = joint_turns(rig)
    assert max(turns[bone] for bone in legs) <= 2 * fastest


@pytest.mark.slow
@pytest.mark.parametrize("situation", SITUATIONS)
@pytest.mark.parametrize("name", ["mannequin", "CesiumMan.gltf"])
def test_biped_keeps_its_feet_planted(name, situation):
    rig, feet = add_character(name)
    planet = SITUATIONS[situation](rig)
    legs = legs_of(rig, feet)
    fastest = fastest_in_clip(rig, legs)
    api.bake()
    score(rig, planet, feet).assert_planted()
    turns = joint_turns(rig)
    assert max(turns[bone] for bone in legs) <= 2 * fastest


def test_without_planting_the_pace_still_matches_the_ground(scene):
    scene.frame_end = 96
    rig, feet = add_character("mannequin")
    planet = add_ball(radius=200, location=(0, 0, -200), subdivisions=5)
    walk = api.walk_on_planet(rig, planet).nebula.walk
    walk.plant_feet = False
    for walk.speed in (0.8, 1.8):
        ankle = places(bone_worlds(rig))[:, rig.pose.bones.find(feet[0])]
        onward = -np.diff(ankle[:, 1]) * 24
        flat = np.abs(onward) < 0.05 * walk.speed
        assert flat.mean() > 0.2
        assert abs(onward[flat].mean()) < 0.02 * walk.speed


def test_the_scorer_sees_a_walk_that_is_not_planted():
    rig, feet = add_character("bird")
    planet = on_rough_planet(rig)
    rig.nebula.walk.plant_feet = False
    figures = score(rig, planet, feet)
    assert figures.slide > 10
    assert figures.sink > 2


def test_upper_body_keeps_the_clips_pose_and_a_good_clip_on_level_ground_is_left_alone(scene):
    rig, _ = add_character("mannequin")

    def own_turns():
        return play(lambda: [bone.matrix_basis for bone in rig.pose.bones], range(1, 40))

    def joints():
        return play(lambda: [bone.head for bone in rig.pose.bones], range(1, 40))

    turns, heads = own_turns(), joints()
    api.walk_on_planet(rig, add_ball(radius=2000, location=(0, 0, -2000), subdivisions=5))
    api.bake()
    upper = [
        not name.startswith(("thigh", "shin", "foot")) for name in (b.name for b in rig.pose.bones)
    ]
    assert turn_degrees(turns, own_turns())[:, upper].max() < 0.5
    moved = np.linalg.norm(joints() - heads, axis=-1)
    assert moved[:, upper].mean() < 0.01
    assert moved.max() < 0.05


def test_heel_strikes_first_and_the_toe_leaves_last():
    rig, _ = add_character("mannequin")
    on_rough_planet(rig)
    rig.nebula.walk.planet.modifiers["Relief"].strength = 0
    bones = bone_worlds(rig)
    foot, body = bones[:, rig.pose.bones.find("foot.L")], ups(play(lambda: rig.matrix_world))
    pitch = np.degrees(np.arcsin(np.sum(foot[:, :3, 1] * body, axis=1)))
    pitch -= np.median(pitch)
    assert pitch.max() > 10
    assert pitch.min() < -30


@pytest.mark.parametrize(("name", "side"), [("mannequin", 1), ("bird", -1), ("stubby", 1)])
def test_knees_keep_their_side(name, side):
    rig, (foot, _) = add_character(name)
    on_rough_planet(rig)
    ankle = rig.pose.bones[foot]
    rows = [rig.pose.bones.find(b.name) for b in (ankle.parent.parent, ankle.parent, ankle)]
    hip, knee, ankle = np.moveaxis(places(bone_worlds(rig))[:, rows], 1, 0)
    left = play(lambda: rig.matrix_world.col[0].xyz)
    assert np.all(side * np.sum(np.cross(knee - hip, ankle - knee) * left, axis=1) > 0)
