"""What a clip keys beside the pose loops with it."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.engine import cache
from nebula_addon.scene.animation import curves
from support.cast import FEET
from support.drawing import states
from support.scenes import add_box, duplicate, evaluated, key, play, reopen, select, snapshot
from support.scoring import score

BOUNCE = 'key_blocks["Bounce"].value'


def key_in_clip(rig, block, path, low=0.0, high=1.0):
    """Rise and fall once in the clip: in a slot of it, or in an action that is just as long."""
    clip = rig.animation_data.action
    first, last = clip.frame_range
    if curves.HAS_SLOTS and block != rig:
        data = block.animation_data_create()
        data.action, data.action_slot = clip, clip.slots.new(block.id_type, block.name)
    for frame, value in ((first, low), ((first + last) / 2, high), (last, low)):
        if path.endswith("]"):
            owner, _, name = path[:-2].rpartition('["')
            (block.path_resolve(owner) if owner else block)[name] = value
            block.keyframe_insert(path, frame=frame)
        else:
            key(block, path, {frame: value})


@pytest.fixture
def rig(scene):
    scene.frame_end = 80
    rig = add_mannequin(scene)
    for name in ("Basis", "Bounce", "Blink"):
        rig.children[0].shape_key_add(name=name).value = 0
    key_in_clip(rig, keys_of(rig), BOUNCE)
    return rig


def keys_of(rig):
    return next(o for o in rig.children_recursive if o.data and o.data.shape_keys).data.shape_keys


def played(block, path, frames=None):
    return play(lambda: evaluated(block).path_resolve(path), frames)


def peaks(values):
    return np.flatnonzero((values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:])) + 2


def assert_loops(values):
    assert len(peaks(values)) >= 3
    assert values[40:].max() > 0.9
    assert values[40:].min() < 0.1


def test_a_shape_key_keeps_step_with_the_feet_at_any_speed(rig, planet):
    api.walk_on_planet(rig, planet)
    rig.nebula.walk.speed = 1.4 * api.inspect_walk(rig).pace
    live = played(keys_of(rig), BOUNCE)
    assert_loops(live)
    swing = play(lambda: evaluated(rig).pose.bones["foot.L"].head.y)
    assert np.diff(peaks(live)).mean() == pytest.approx(np.diff(peaks(swing)).mean(), abs=0.6)
    assert played(keys_of(rig), BOUNCE, [70, 9, 33]) == pytest.approx(live[[69, 8, 32]])
    assert api.bake().warnings == ()
    assert played(keys_of(rig), BOUNCE) == pytest.approx(live, abs=1e-5)


def test_properties_of_bones_materials_and_props_loop_too(rig, planet, scene):
    tree, prop = rig.children[0].active_material.node_tree, add_box("Lamp", (0, 0, 2), (0.1,) * 3)
    prop.parent = rig
    glow = tree.nodes.new("ShaderNodeValue").outputs[0].path_from_id("default_value")
    wanted = [(rig, 'pose.bones["hips"]["sway"]'), (tree, glow), (prop, "hide_render")]
    for block, path in wanted[:2]:
        key_in_clip(rig, block, path)
    key_in_clip(rig, prop, "hide_render", False, True)
    api.walk_on_planet(rig, planet)
    live = [play(lambda b=block, p=path: float(b.path_resolve(p))) for block, path in wanted]
    api.bake()
    scene.nebula.live = False
    for (block, path), values in zip(wanted, live, strict=True):
        assert_loops(values)
        baked = play(lambda b=block, p=path: float(b.path_resolve(p)))
        assert baked == pytest.approx(values, abs=1e-5)


def test_clear_and_saving_leave_the_users_own_values(rig, planet, scene, tmp_path):
    scene.nebula.live = False
    api.walk_on_planet(rig, planet)
    keys_of(rig).key_blocks["Bounce"].value = 0.25
    before, tracks = snapshot(), len(keys_of(rig).animation_data.nla_tracks)
    api.bake()
    api.bake()
    scene.frame_set(12)
    api.clear()
    scene.frame_set(1)
    assert snapshot() == before
    assert len(keys_of(rig).animation_data.nla_tracks) == tracks
    assert keys_of(rig).key_blocks["Bounce"].value == 0.25
    scene.nebula.live = True
    assert played(keys_of(rig), BOUNCE, [14]) > 0.8
    scene = reopen(tmp_path / "live.blend")
    assert_loops(played(keys_of(rig := scene.objects["Mannequin"]), BOUNCE))
    rig.nebula.walk.enabled = False
    assert played(keys_of(rig), BOUNCE, [14]) == 0.25


def test_the_users_keys_win_and_stay_out_of_the_clip(rig, planet):
    api.walk_on_planet(rig, planet)
    key(keys_of(rig), 'key_blocks["Blink"].value', {60: 0, 70: 1})
    api.bake()
    assert_loops(played(keys_of(rig), BOUNCE))
    assert played(keys_of(rig), 'key_blocks["Blink"].value', [30, 65]) == pytest.approx([0, 0.5])
    api.clear()
    key(keys_of(rig), BOUNCE, {1: 0.5})
    assert played(keys_of(rig), BOUNCE, [14, 50]) == pytest.approx(0.5)


def test_an_edit_to_the_clips_shape_key_is_an_input_and_playing_is_none(rig, planet, monkeypatch):
    (curve,) = curves.active_curves(keys_of(rig)).values()
    api.walk_on_planet(rig, planet)
    bpy.context.view_layer.update()
    played(keys_of(rig), BOUNCE)
    with monkeypatch.context() as patched:
        patched.setattr(cache, "solve", None)
        played(keys_of(rig), BOUNCE, [50, 7, 30])
    api.bake()
    assert states() == {"Mannequin": "Baked"}
    played(keys_of(rig), BOUNCE, [40])
    assert states() == {"Mannequin": "Baked"}
    curve.keyframe_points[1].co.y = 0.5
    assert states() == {"Mannequin": "Out of Date"}
    api.clear()
    assert played(keys_of(rig), BOUNCE).max() == pytest.approx(0.5, abs=0.04)


def test_feet_are_planted_where_a_looping_property_moves_them(rig, planet):
    limit = rig.pose.bones["hips"].constraints.new("LIMIT_LOCATION")
    limit.use_max_z, limit.max_z, limit.owner_space = True, 0.8, "POSE"
    key_in_clip(rig, rig, limit.path_from_id("influence"), 0.0, 0.3)
    api.walk_on_planet(rig, planet)
    api.bake()
    assert played(rig, limit.path_from_id("influence"))[40:].max() > 0.25
    score(rig, planet, FEET).assert_planted()


def test_a_mesh_that_two_walkers_share_follows_one_and_the_other_is_told(rig, planet):
    twin = duplicate(api.walk_on_planet(rig, planet), linked=True)
    twin.nebula.walk.phase = 0.5
    (warning,) = api.bake().warnings
    assert warning.startswith(f'"{twin.name}"')
    assert "its own copy" in warning
    assert peaks(played(keys_of(rig), BOUNCE))[0] == pytest.approx(14, abs=1)


def test_each_member_of_a_crowd_has_its_own_stride(rig, planet):
    members = api.add_crowd(rig, planet, 2).members
    assert not [warning for warning in api.bake().warnings if "loop" in warning]
    one, other = (played(keys_of(member), BOUNCE) for member in members)
    assert min(np.ptp(one[40:]), np.ptp(other[40:])) > 0.7
    assert np.abs(one - other).max() > 0.1


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_shape_keys_come_in_with_a_clip_and_go_out_with_a_bake(rig, planet, tmp_path, suffix):
    bpy.context.scene.frame_end = int(rig.animation_data.action.frame_range[1])
    keys_of(rig).key_blocks["Bounce"].data[0].co.z += 0.01
    rig = through_file(rig, str(tmp_path / f"clip.{suffix}"))
    bpy.context.scene.frame_end = 80
    api.walk_on_planet(rig, planet)
    api.bake()
    assert_loops(played(keys_of(rig), BOUNCE))
    assert_loops(played(keys_of(through_file(rig, str(tmp_path / f"bake.{suffix}"))), BOUNCE))


def through_file(rig, path):
    select(rig, *rig.children_recursive)
    if path.endswith("glb"):
        options = {"export_animation_mode": "SCENE", "export_anim_scene_split_object": False}
        bpy.ops.export_scene.gltf(filepath=path, use_selection=True, **options)
    else:
        options = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}
        bpy.ops.export_scene.fbx(filepath=path, use_selection=True, **options)
    bpy.data.batch_remove([rig, *rig.children_recursive, *bpy.data.actions])
    (bpy.ops.import_scene.gltf if path.endswith("glb") else bpy.ops.import_scene.fbx)(filepath=path)
    return next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
