"""No clip leaves the file, and a new name changes no motion."""

import bpy
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from support.cast import add_character
from support.drawing import states
from support.scenes import (
    assert_same,
    bone_worlds,
    duplicate,
    play,
    push_down,
    reopen,
    select,
    worlds,
)
from support.scoring import world_points

FRAMES = [1, 9, 20]


@pytest.fixture
def hero(scene):
    """Its clips have no fake user, as after an import."""
    scene.frame_end = 20
    hero = add_mannequin(scene)
    for action in bpy.data.actions:
        action.use_fake_user = False
    return hero


@pytest.mark.parametrize("setting", ["action", "run_action", "idle_action"])
@pytest.mark.parametrize("successor", ["another", "none"])
def test_a_clip_that_is_let_go_stays_in_the_file(hero, planet, tmp_path, setting, successor):
    walk = api.walk_on_planet(hero, planet).nebula.walk
    if setting != "action":
        setattr(walk, setting, bpy.data.actions[setting.removesuffix("_action").title()])
    clip = getattr(walk, setting)
    name = clip.name
    setattr(walk, setting, clip.copy() if successor == "another" else None)
    reopen(tmp_path / "shot.blend")
    assert name in bpy.data.actions


def test_a_clip_that_was_only_tried_stays_in_the_file(hero, planet, tmp_path):
    walk = api.walk_on_planet(hero, planet).nebula.walk
    first, walk.action = walk.action, walk.action.copy()
    walk.action = first
    reopen(tmp_path / "shot.blend")
    assert "Walk.001" in bpy.data.actions


def rename_a_foot(bones):
    bones["foot.L"].name = 'left "paw"'


def rename_all(bones):
    for index, bone in enumerate(bones[:]):
        bone.name = f"Bone {index}"


def trade_sides(bones):
    for old, new in ("shin.L", "spare"), ("shin.R", "shin.L"), ("spare", "shin.R"):
        bones[old].name = new


def rename_in_edit_mode(bones):
    select(bpy.data.objects["Mannequin"])
    bpy.ops.object.mode_set(mode="EDIT")
    bones.id_data.edit_bones["thigh.L"].name = "upper leg"
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize("rename", [rename_a_foot, rename_all, trade_sides, rename_in_edit_mode])
@pytest.mark.parametrize("state", ["previewed", "baked", "pushed down"])
def test_renaming_bones_changes_nothing_in_the_walk(hero, planet, rename, state):
    api.walk_on_planet(hero, planet)
    before = bone_worlds(hero, FRAMES)
    if state != "previewed":
        api.bake()
    if state == "pushed down":
        push_down(hero)
    rename(hero.data.bones)

    assert_same(bone_worlds(hero, FRAMES), before)
    assert states() == {"Mannequin": "Live" if state == "previewed" else "Baked"}
    assert api.bake().warnings == ()
    assert_same(bone_worlds(hero, FRAMES), before)
    assert api.clear().warnings == ()
    assert_same(bone_worlds(hero, FRAMES), before)


def test_a_clip_that_another_character_shares_keeps_its_names_for_that_one(scene, hero, planet):
    other = add_mannequin(scene, name="Other")
    other.location.x = 1
    for rig in hero, other:
        api.walk_on_planet(rig, planet, action=bpy.data.actions["Walk"])
    before = [bone_worlds(rig, FRAMES) for rig in (hero, other)]
    rename_all(hero.data.bones)
    for rig, expected in zip((hero, other), before, strict=True):
        assert_same(bone_worlds(rig, FRAMES), expected)


@pytest.mark.parametrize("name", ["mannequin", "Kenney.glb"])
@pytest.mark.parametrize("baked", [False, True])
def test_renaming_objects_and_actions_changes_nothing(scene, planet, name, baked):
    scene.frame_end = 20
    holder = api.walk_on_planet(add_character(name)[0], planet)
    skins = [obj for obj in holder.children_recursive if obj.type == "MESH"]

    def shape():
        return play(lambda: [world_points(skin)[0] for skin in skins], FRAMES)

    before, path = shape(), worlds(holder, FRAMES)
    if baked:
        api.bake()
    for index, block in enumerate([*scene.objects, *bpy.data.actions]):
        block.name = f"Thing {index}"
    assert shape() == pytest.approx(before, abs=1e-4)
    assert api.bake().warnings == ()
    assert shape() == pytest.approx(before, abs=1e-4)
    assert_same(worlds(holder, FRAMES), path)


@pytest.mark.parametrize("is_baked", [False, True])
def test_a_rename_spares_a_duplicate_that_shares_a_clip_in_a_strip(scene, walker, is_baked):
    """Importers leave each clip in a muted track, where Blender renames it for all its users."""
    scene.frame_end = 8
    track = walker.animation_data.nla_tracks.new()
    track.strips.new("Walk", 1, walker.nebula.walk.action)
    track.mute = True
    twin, expected = duplicate(walker), bone_worlds(walker)
    twin.animation_data.nla_tracks[0].strips[0].action = twin.nebula.walk.action
    if is_baked:
        api.bake()
    for bone in walker.data.bones:
        bone.name = f"new {bone.name}"
    for step in lambda: None, api.bake:
        step()
        assert_same(bone_worlds(twin), expected)
        assert_same(bone_worlds(walker), expected)
