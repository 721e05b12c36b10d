"""Clips that can be read in more than one way, and changed copies of other people's rigs."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.core.character import analysis
from nebula_addon.scene.animation import curves
from support.cast import FEET, data_file, on_rough_planet
from support.rig_changes import clip_frames, poses_of, rekey, remove_skin
from support.scenes import add_box, add_object, evaluated, worlds
from support.scoring import score
from support.solvers import add_sheet


@pytest.fixture
def floor():
    return add_sheet("Floor", (0, 0, 0), 300)


@pytest.fixture
def trials(monkeypatch):
    tried, fault = [], analysis.fault
    monkeypatch.setattr(analysis, "fault", lambda *given: tried.append(given) or fault(*given))
    return tried


def add_sword(rig, bone, height):
    """It reaches from a bone to just under the floor."""
    bpy.context.scene.frame_set(2)
    grip = rig.matrix_world @ evaluated(rig).pose.bones[bone].head
    blade = Vector((0, -0.25 * height, -grip.z - 0.02 * height))
    sword = add_box("Sword", (0, 0, 0), (1, 1, 1))
    sword.data.transform(Matrix.Diagonal((0.02 * height, 0.04 * height, blade.length, 1)))
    sword.parent, sword.parent_type, sword.parent_bone = rig, "BONE", bone
    bpy.context.view_layer.update()
    sword.matrix_world = Matrix.LocRotScale(grip + blade / 2, blade.to_track_quat("Z", "Y"), None)


def test_a_plain_walk_needs_no_trial(scene, floor, trials):
    api.walk_on_planet(add_mannequin(scene), floor)
    assert trials == []


@pytest.mark.slow
def test_a_trial_walk_finds_the_ankle_where_the_toes_look_like_it(trials):
    rig, clip, _ = imported("KayMage", "Running_B")
    api.walk_on_planet(rig, add_sheet("Floor", (0, 0, 0), 300), action=clip)
    assert sorted(trials[0][1].feet) == ["toes.l", "toes.r"]
    assert sorted(api.inspect_walk(rig).feet) == ["foot.l", "foot.r"]


@pytest.mark.parametrize("has_skin", [True, False])
def test_a_sword_that_sweeps_the_floor_is_no_leg(scene, floor, has_skin):
    hero = add_mannequin(scene)
    if not has_skin:
        remove_skin(hero, FEET)
    add_sword(hero, "hand.R", 1.8)
    found = api.inspect_walk(api.walk_on_planet(hero, floor))
    assert sorted(found.feet) == FEET
    assert found.facing[:] == pytest.approx((0, -1, 0), abs=0.05)


def test_the_walk_is_found_in_an_action_that_has_all_the_clips(scene):
    hero, clips = add_mannequin(scene), {}
    for name in ("Idle", "Wave", "Walk"):
        clip = bpy.data.actions[name]
        curves.assign(hero, clip, curves.slots_of(clip)[0])
        clips[name] = poses_of(hero, clip_frames(hero)[:-1])
    rekey(
        hero, clips["Idle"] + clips["Walk"] * 2 + clips["Wave"] + clips["Idle"] + clips["Idle"][:1]
    )
    planet = on_rough_planet(hero, seconds=3)
    found = api.inspect_walk(hero)
    assert found.cycle[1] - found.cycle[0] == pytest.approx(len(clips["Walk"]), abs=1)
    api.bake()
    score(hero, planet, FEET).assert_planted()


def imported(name, clip=None):
    """A case of the cast: its armature, its clip and its entry."""
    entry = json.loads(Path(data_file("cast/cast.json")).read_text())[name]
    path = data_file(f"cast/{entry['file']}")
    if path.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
    else:
        bpy.ops.import_scene.gltf(filepath=path)
    rig = next(obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE")
    clips = [a for a in bpy.data.actions if a.name.startswith(clip or entry["clip"])]
    bpy.context.scene.nebula.live = False
    return rig, min(clips, key=lambda action: len(action.name)), entry


def assert_stands_as_imported(rig, clip, feet):
    bpy.context.view_layer.update()
    own_up = rig.matrix_world.to_3x3().inverted() @ Vector((0, 0, 1))
    floor = add_sheet("Floor", (0, 0, -1), 300)
    found = api.inspect_walk(api.walk_on_planet(rig, floor, action=clip))
    assert len(found.feet) == feet
    bpy.context.scene.nebula.live = True
    up = worlds(rig, [9])[0, :3, :3] @ own_up
    assert up[2] > 0.95 * np.linalg.norm(up)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "clip", "feet"),
    [
        ("StagGallop", "AnimalArmature|Walk", 4),
        ("Cyberpunk", "CharacterArmature|Run", 2),
        ("KenneySoldier", "sprint", 2),
        ("RedRobot", None, 4),
        ("Frog", None, 0),
    ],
)
def test_a_turned_and_rescaled_copy_stands_on_its_own_feet(name, clip, feet):
    rig, action, _ = imported(name, clip)
    top = add_object("Top")
    top.rotation_euler.z, top.scale = 2.3, (0.03,) * 3
    next(obj for obj in (rig, rig.parent) if not obj.parent).parent = top
    assert_stands_as_imported(rig, action, feet)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "bone"), [("UAL", "DEF-hand.R"), ("GodotEnemy", "body")])
def test_a_copy_with_a_sword_has_no_more_feet(name, bone):
    rig, action, entry = imported(name)
    curves.assign(rig, action, curves.slots_of(action)[0])
    add_sword(rig, bone, entry["height"])
    assert_stands_as_imported(rig, action, len(entry["feet"].split()))
