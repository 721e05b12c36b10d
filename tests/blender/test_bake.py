import bpy
import numpy as np
import pytest
from mathutils import Matrix

import nebula_addon
from nebula_addon import api
from nebula_addon.scene import curves
from nebula_addon.workflows.baking import bake
from support.cast import add_character, on_rough_planet
from support.scenes import (
    add_aligned,
    add_object,
    add_source,
    assert_same,
    bone_worlds,
    configure,
    degrees_between,
    fly_circle,
    key,
    keys_of,
    places,
    play,
    reopen,
    snapshot,
    turn_degrees,
    ups,
    worlds,
)

MODES = ["QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


@pytest.fixture
def ship():
    add_source()
    ship = add_aligned(speed=100)
    fly_circle(ship, tilt=0.2)
    return ship


def push_down(obj):
    data = obj.animation_data
    track = data.nla_tracks.new()
    strip = track.strips.new("Strip", int(data.action.frame_range[0]), data.action)
    if curves.HAS_SLOTS:
        strip.action_slot = data.action_slot
    data.action = None
    return track


def under_a_parent(ship, scale=(2, 2, 2)):
    ship.parent = carrier = add_object("Carrier")
    carrier.scale = scale
    key(carrier, "location", {1: (1, 2, 3), 48: (-3, 0, 1)}, "BEZIER")
    key(carrier, "rotation_euler", {1: (0.3, 0, 0), 48: (0.5, 0.4, 1)})
    ship.matrix_parent_inverse = Matrix.Rotation(0.4, 4, "Y") @ Matrix.Translation((1, 0, 0))


def on_a_bone(ship):
    rig, _ = add_character("mannequin")
    configure(ship, parent=rig, parent_type="BONE", parent_bone="hand.L")


def with_deltas(ship):
    configure(ship, delta_location=(1, 2, 0), delta_rotation_euler=(1, 0, 2), delta_scale=(1, 2, 3))


def with_constraints(ship):
    lure = add_object("Lure")
    key(lure, "location", {1: (0, 20, 0), 48: (9, 20, 0)})
    lure.scale = (3, 3, 3)
    for kind in ("COPY_LOCATION", "COPY_SCALE", "COPY_ROTATION"):
        configure(ship.constraints.new(kind), target=lure, influence=0.5)
    ship.constraints[-1].mute = True


def with_drivers(ship):
    ship.driver_add("location", 1).driver.expression = "frame / 5"
    ship.driver_add("nebula.align.speed").driver.expression = "100 + frame"
    ship.driver_add("scale", 0).driver.expression = "1 + frame / 50"


def with_nla(ship):
    push_down(ship).strips[0].scale = 1.5


def with_added_layer(ship):
    push_down(ship)
    key(ship, "location", {1: (0, 0, 0), 48: (0, 6, 0)})
    configure(ship.animation_data, action_blend_type="ADD", action_influence=0.5)


def with_solo_track(ship):
    push_down(ship).is_solo = True


def without_animation(ship):
    ship.animation_data_clear()
    configure(ship, location=(3, 4, 12), rotation_euler=(0.1, 0.2, 0.3))


SET_UPS = {
    "keys": lambda ship: None,
    "no animation": without_animation,
    "parent": under_a_parent,
    "mirrored parent": lambda ship: under_a_parent(ship, (-1, 1, 1)),
    "stretched parent": lambda ship: under_a_parent(ship, (1, 2, 0.7)),
    "bone parent": on_a_bone,
    "mirrored": lambda ship: configure(ship, scale=(1, -2, 1)),
    "deltas": with_deltas,
    "constraints": with_constraints,
    "drivers": with_drivers,
    "NLA": with_nla,
    "added layer": with_added_layer,
    "solo": with_solo_track,
    "hidden parent": lambda ship: (
        under_a_parent(ship),
        with_constraints(ship),
        configure(ship.parent, hide_viewport=True),
    ),
}


@pytest.mark.parametrize("set_up", SET_UPS)
def test_bake_keeps_the_path_matches_the_preview_repeats_and_clears_exactly(ship, scene, set_up):
    SET_UPS[set_up](ship)
    previewed = worlds(ship)
    scene.nebula.live = False
    own, before = worlds(ship), snapshot()

    api.bake()
    baked, once = worlds(ship), snapshot()
    assert np.allclose(places(baked), places(own), atol=1e-4)
    assert degrees_between(ups(baked), places(baked)).max() < 0.01
    assert np.allclose(np.linalg.det(baked), np.linalg.det(own), rtol=1e-4)
    assert np.allclose(baked, previewed, atol=1e-4)

    api.bake()
    assert snapshot() == once
    api.clear()
    assert snapshot() == before
    assert np.array_equal(worlds(ship), own)


@pytest.mark.parametrize("mode", MODES)
def test_every_rotation_mode_is_kept_and_nothing_flips_between_keys(ship, mode):
    ship.rotation_mode = mode
    fly_circle(ship, turns=2)
    api.bake()
    motion = worlds(ship, np.arange(1, 48.1, 0.5))
    assert ship.rotation_mode == mode
    assert degrees_between(ups(motion), places(motion))[::2].max() < 0.01
    assert turn_degrees(motion[1:], motion[:-1]).max() < 720 / 47 * 0.6


def test_reading_curves_directly_gives_what_blender_evaluates(ship):
    under_a_parent(ship)
    with_deltas(ship)
    key(ship, "rotation_euler", {1: (0, 0, 0), 20: (0, 0, 2)}, "BOUNCE")
    curves.active_curves(ship)["location", 1].modifiers.new("NOISE")
    api.bake()
    direct = worlds(ship)
    api.clear()
    ship.constraints.new("LIMIT_DISTANCE")  # does nothing, but only Blender can evaluate it
    api.bake()
    assert_same(worlds(ship), direct)


def test_ntsc_rate_and_a_first_frame_of_1001(scene):
    configure(scene, frame_end=1100, frame_start=1001)
    configure(scene.render, fps=30, fps_base=1.001)
    add_source()
    ship = add_aligned(location=(12, 0, 0), start_aligned=False, speed=0.4)
    api.bake()
    turned = degrees_between(ups(worlds(ship)), (0, 0, 1))
    assert np.allclose(turned, np.degrees(0.4 * np.arange(100) * 1.001 / 30), atol=0.002)
    assert {keys[0][0] for keys in keys_of(ship).values()} == {1001}


def test_part_of_the_range_and_some_of_the_objects(ship):
    ship.nebula.align.speed = 1
    other, whole = add_aligned("Other"), worlds(ship)
    report = api.bake(objects=[ship], frame_start=20, frame_end=30)
    assert report.objects == ("Ship",)
    assert other.animation_data is None
    assert [frame for frame, _ in keys_of(ship)["rotation_euler", 0]] == list(range(20, 31))
    assert_same(worlds(ship, range(20, 31)), whole[19:30])


def test_objects_that_share_an_action_get_bakes_of_their_own(ship):
    source, slot = ship.animation_data.action, curves.slot_of(ship.animation_data)
    twin, bystander = add_aligned("Twin", speed=0.3), add_object("Bystander")
    for obj in (twin, bystander):
        curves.assign(obj, source, slot)
    original, previewed = keys_of(bystander), worlds(twin)
    api.bake()
    assert_same(worlds(twin), previewed)
    assert turn_degrees(worlds(ship), previewed).max() > 30
    key(twin, "color", {1: (1, 0, 0, 1)})
    api.clear()
    assert keys_of(bystander) == keys_of(ship) == original
    assert ship.animation_data.action == source
    assert ("color", 0) in keys_of(twin)


@pytest.mark.skipif(not curves.HAS_SLOTS, reason="slots came with Blender 4.4")
def test_objects_on_two_slots_of_one_action(ship, scene):
    action, twin = ship.animation_data.action, add_aligned("Twin")
    curves.assign(twin, action, action.slots.new("OBJECT", "Other").identifier)
    key(twin, "location", {1: (0, 12, 0), 48: (0, 12, 5)})
    scene.nebula.live = False
    own, before = worlds(twin), snapshot()
    api.bake()
    assert np.allclose(places(worlds(twin)), places(own), atol=1e-5)
    assert degrees_between(ups(worlds(twin)), places(own)).max() < 0.01
    api.clear()
    assert snapshot() == before


@pytest.mark.parametrize("layered", [False, True])
def test_other_animation_plays_on(ship, layered):
    ship["fuel"] = 1.0
    for frame, fuel in ((1, 1.0), (48, 0.0)):
        ship["fuel"] = fuel
        ship.keyframe_insert('["fuel"]', frame=frame)
    key(ship, "scale", {1: (0, 0, 0), 10: (0, 0, 0), 20: (1, 1, 1)}, "BEZIER")
    key(ship, "hide_render", {1: False, 30: True}, "CONSTANT")
    track = push_down(ship) if layered else None
    before = play(lambda: (ship["fuel"], ship.scale.x, ship.hide_render))
    api.bake()
    assert np.allclose(
        play(lambda: (ship["fuel"], ship.scale.x, ship.hide_render)), before, atol=1e-6
    )
    assert track is None or track.mute
    motion = worlds(ship, range(12, 49))
    assert degrees_between(ups(motion), places(motion)).max() < 0.01


@pytest.mark.parametrize("then", [api.bake, api.clear])
def test_curves_added_or_changed_on_a_bake_move_to_the_source(ship, then):
    key(ship, "color", {1: (1, 1, 1, 1)})
    source = ship.animation_data.action
    api.bake()
    key(ship, "nebula.align.speed", {1: 0, 20: 100}, "CONSTANT")
    key(ship, "color", {9: (0, 0, 0, 1)})
    curves.active_curves(ship)["color", 0].modifiers.new("NOISE").strength = 3
    assert then().warnings == ()
    assert turn_degrees(worlds(ship, range(1, 20)), np.eye(3)).max() < 0.01
    api.clear()
    assert ship.animation_data.action == source
    assert keys_of(ship)["nebula.align.speed", 0] == [(1, 0), (20, 100)]
    assert keys_of(ship)["color", 1] == [(1, 1), (9, 0)]
    assert curves.active_curves(ship)["color", 0].modifiers[0].strength == 3
    assert len(bpy.data.actions) == 1


@pytest.mark.parametrize("then", [api.bake, api.clear])
def test_edited_baked_keys_are_kept_in_a_copy(ship, then):
    api.bake()
    curves.active_curves(ship)["rotation_euler", 0].keyframe_points[5].co.y = 99
    (warning,) = then().warnings
    kept = bpy.data.actions[warning.split('"')[-2]]
    assert kept.use_fake_user
    assert curves.curves_of(kept, curves.slots_of(kept)[0])["rotation_euler", 0].evaluate(6) == 99
    shown = worlds(ship, [6])
    assert degrees_between(ups(shown), places(shown)) < 0.01


def test_object_that_is_no_longer_driven_loses_its_bake(ship):
    source = ship.animation_data.action
    api.bake()
    ship.nebula.align.enabled = False
    assert api.bake().objects == ()
    assert ship.animation_data.action == source


def test_duplicate_of_a_baked_object_clears_by_itself(ship, scene):
    api.bake()
    twin, baked = ship.copy(), worlds(ship)
    scene.collection.objects.link(twin)
    scene.nebula.live = False
    api.clear(objects=[twin])
    assert turn_degrees(worlds(twin), np.eye(3)).max() == 0
    assert np.array_equal(worlds(ship), baked)


def test_baked_file_plays_without_the_add_on_and_clears_with_it(ship, scene, tmp_path):
    with_constraints(ship)
    rig, _ = add_character("mannequin")
    on_rough_planet(rig, seconds=2)
    scene.nebula.live = False
    before = snapshot()
    api.bake()
    baked = worlds(ship), bone_worlds(rig)
    nebula_addon.unregister()
    reopen(tmp_path / "baked.blend")
    assert_same(worlds(bpy.data.objects["Ship"]), baked[0])
    assert_same(bone_worlds(bpy.data.objects["Mannequin"]), baked[1])
    reopen(tmp_path / "resaved.blend")
    nebula_addon.register()
    assert api.clear().warnings == ()
    bpy.context.scene.frame_set(before[1])
    assert snapshot() == before


@pytest.mark.parametrize("name", ["mannequin", "Kenney.glb", "pab_walk.fbx"])
def test_walker_bakes_twice_the_same_and_its_clip_is_never_edited(name):
    holder, _ = add_character(name)
    on_rough_planet(holder, seconds=2)
    clip = holder.nebula.walk.action

    def clip_keys():
        return [
            curves.checksum(c)
            for s in curves.slots_of(clip)
            for c in curves.curves_of(clip, s).values()
        ]

    original = clip_keys()
    key(holder, "nebula.walk.speed", {1: 1, 300: 2})
    bpy.context.scene.nebula.live = False
    before = snapshot()
    api.bake()
    once = snapshot()
    if holder.pose:
        assert {path.split("[")[0] for path, _ in keys_of(holder)} >= {"location", "pose.bones"}
    api.bake()
    assert snapshot() == once
    api.clear()
    assert snapshot() == before
    assert clip_keys() == original


def test_names_with_quotes_and_brackets_stay_text():
    rig, _ = add_character("mannequin")
    rig.name, rig.data.bones["shin.L"].name = 'He said "go"]', 'shin"].x\\'
    on_rough_planet(rig, seconds=1)
    previewed = bone_worlds(rig)
    api.bake()
    assert_same(bone_worlds(rig), previewed)
    assert api.clear().warnings == ()


@pytest.fixture
def fleet(ship, monkeypatch):
    """Each ship is a chunk of its own, and the first carries the last."""
    monkeypatch.setattr(bake, "_CHUNK_FRAMES", 1)
    ships = [ship, *(add_aligned(f"Ship {n}", (n, 3, 12), speed=0.5) for n in range(1, 4))]
    ships[-1].parent = ship
    return ships


def test_bake_in_chunks_gives_the_keys_of_a_bake_in_one(fleet, monkeypatch):
    report, in_chunks = api.bake(), [worlds(ship) for ship in fleet]
    monkeypatch.undo()
    assert api.bake().keys == report.keys
    assert_same(np.array(in_chunks), np.array([worlds(ship) for ship in fleet]), 1e-4, 1e-5)


@pytest.mark.parametrize("baked", [False, True])
def test_bake_that_is_cancelled_or_fails_late_changes_nothing(fleet, scene, baked):
    if baked:
        api.bake()
        key(fleet[0], "color", {1: (1, 0, 0, 1)})
    before, shown = snapshot(), worlds(fleet[1])
    scene.frame_set(before[1])
    wanted = [done for done in range(len(fleet)) for _stage in range(4)]
    for count in range(1, len(wanted) + 1):
        steps = bake.baking(scene)
        assert [next(steps).done for _ in range(count)] == wanted[:count]
        assert len(bpy.data.scenes) == 1
        assert_same(worlds(fleet[1], [9, before[1]])[0], shown[8])
        steps.close()
        assert snapshot() == before
    fleet[-1].nebula.forward_axis = "Z"
    before = snapshot()
    with pytest.raises(api.NebulaError, match="forward_axis"):
        api.bake()
    assert snapshot() == before


def test_baked_keys_play_though_the_users_group_is_muted(ship):
    ship.keyframe_insert("scale", frame=1, group="Object Transforms")
    own = curves.active_curves(ship)
    for curve in own.values():  # Blender 4.2 puts keys in no group unless told
        curve.group = own["scale", 0].group
    own["location", 0].group.mute = True
    ship.location = (12, 0, 0)
    api.bake()
    assert degrees_between(ups(worlds(ship, [9])), (1, 0, 0)) < 0.01
