"""What a crowd does with its models, and how it is changed and removed."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.engine.cache import cache_of
from nebula_addon.scene.crowds.fit import misfit
from nebula_addon.scene.crowds.members import members_of
from support import rig_changes
from support.cast import FEET, add_character, height_of
from support.crowds import all_data, routes_of, tracks_of
from support.scenes import (
    add_box,
    add_object,
    add_rough_planet,
    add_source,
    assert_same,
    configure,
    evaluated,
    key,
    places,
    reopen,
    snapshot,
    worlds,
)
from support.scoring import score
from support.worlds import add_world


@pytest.fixture
def planet():
    return add_world(location=(0, 0, -10))


@pytest.fixture
def hero(scene):
    scene.nebula.live = False
    return add_mannequin(scene)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Fox.glb", "GodotRobot.glb", "CesiumMan.gltf", "Rigify IK"])
def test_copies_of_any_character_plant_their_feet(scene, name):
    model, feet = add_character(name)
    planet, scene.frame_end = add_rough_planet(height_of(model) / 1.8), 84
    scene.nebula.live = False
    (member,) = api.add_crowd(model, planet, 1).members
    api.bake()
    score(member, planet, feet).assert_planted()


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        rig_changes.like_an_fbx,
        rig_changes.askew_in_its_own_space,
        rig_changes.skin_beside_the_armature,
        rig_changes.root_motion_on_the_object,
        rig_changes.live_ik,
        rig_changes.scaled(-1, 1, 1),
    ],
)
def test_copies_of_an_awkward_rig_plant_their_feet(scene, hero, change):
    feet, planet, scene.frame_end = list(FEET), add_rough_planet(), 84
    change(hero, feet)
    before = snapshot()
    crowd = api.add_crowd(hero, planet, 1, size=0.8, seed=1)
    api.bake()
    score(crowd.members[0], planet, feet).assert_planted()
    api.remove_crowd(crowd.object)
    scene.frame_set(before[1])
    assert snapshot() == before


def test_each_copy_of_a_character_made_of_objects_swings_its_own_legs(scene, planet):
    model, _ = add_character("Kenney.glb")
    scene.nebula.live = False
    members = api.add_crowd(model, planet, 2).members
    assert not api.bake().warnings
    for number, member in enumerate(members, 1):
        assert set(api.inspect_walk(member).feet) == {
            f"leg-{s}.00{number}" for s in ("left", "right")
        }
        leg = np.linalg.inv(worlds(member)) @ worlds(scene.objects[f"leg-left.00{number}"])
        assert np.ptp(leg[:, 1, 2]) > 0.5


def test_the_route_of_a_hand_made_figure_is_not_taken_for_part_of_its_clip(planet):
    body = add_object("Body", (0, 0, 1))
    for side in (1, -1):
        leg = add_box("Leg", (0, 0, 0), (1, 1, 1))
        leg.data.transform(Matrix.LocRotScale((0, 0, -0.45), None, (0.15, 0.2, 0.9)))
        leg.parent, turns = body, {frame: frame * np.pi / 12 for frame in range(0, 25, 2)}
        key(leg, "rotation_euler", {f: (0.45 * side * np.sin(t), 0, 0) for f, t in turns.items()})
        lifts = {f: 0.08 * max(0, -side * np.cos(t)) for f, t in turns.items()}
        key(leg, "location", {f: (0.15 * side, 0, lift) for f, lift in lifts.items()})
    (member,) = api.add_crowd(body, planet, 1).members
    assert api.bake().quality[member.name].slide.value < 2


@pytest.mark.parametrize("overridden", [False, True])
def test_a_character_from_a_library_gets_local_copies(scene, hero, planet, tmp_path, overridden):
    shelf, path = bpy.data.collections.new("Hero"), str(tmp_path / "library.blend")
    for obj in (hero, *hero.children):
        shelf.objects.link(obj)
    bpy.data.libraries.write(path, {shelf})
    bpy.data.batch_remove([shelf, *shelf.objects, *bpy.data.actions])
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.collections = ["Hero"]
    (shelf,) = wanted.collections
    if overridden:
        shelf = shelf.override_hierarchy_create(scene, scene.view_layers[0])
    else:
        scene.collection.children.link(shelf)
    api.add_crowd(shelf.objects["Mannequin"], planet, 1)
    reopen(tmp_path / "shot.blend")
    assert api.bake().quality["Mannequin.001"].slide.value < 2


def test_mixed_models_come_in_equal_shares_with_their_parts_and_share_their_data(hero, planet):
    horse, _ = add_character("horse")
    hat, camera = add_box("Hat", (0, 0, 0), (0.2, 0.2, 0.2)), bpy.data.cameras.new("Camera")
    hat.parent, hat.parent_type, hat.parent_bone = hero, "BONE", "head"
    add_object("Camera", data=camera).parent = hero
    data = len(bpy.data.meshes), len(bpy.data.armatures)
    members = api.add_crowd([hat, horse], planet, 4).members
    api.bake()
    assert [member.data for member in members] == [hero.data, horse.data] * 2
    assert (len(bpy.data.meshes), len(bpy.data.armatures), camera.users) == (*data, 1)
    assert (
        members[0].nebula.walk.action == members[2].nebula.walk.action == bpy.data.actions["Walk"]
    )
    rig, own_hat = evaluated(members[2]), evaluated(bpy.data.objects["Hat.003"])
    assert (
        rig.matrix_world @ rig.pose.bones["head"].tail - own_hat.matrix_world.translation
    ).length < 0.01


def test_a_model_that_is_listed_twice_gets_a_double_share_and_one_warning(hero, planet):
    crate = add_box("Crate", (3, 0, 0), (1, 1, 1))
    crowd = api.add_crowd([crate, hero, crate], planet, 6)
    assert [member.data for member in crowd.members] == [crate.data, hero.data, crate.data] * 2
    assert len(crowd.warnings) == 1


@pytest.mark.parametrize("state", ["untouched", "previewed", "baked"])
def test_scattering_baking_and_removing_leaves_the_file_as_it_was(scene, hero, planet, state):
    if state != "untouched":
        api.walk_on_planet(hero, planet)
        key(hero, "nebula.walk.speed", {1: 0.2, 40: 0.4})
    if state == "baked":
        api.bake()
    scene.nebula.live = state == "previewed"
    before = snapshot(), all_data()
    crowd = api.add_crowd(hero, planet, 2).object
    api.bake(objects=[crowd])
    member = api.scatter_crowd(crowd).members[1]
    assert member.name == "Mannequin.002"
    api.bake(objects=[crowd])
    assert np.linalg.norm(np.diff(places(worlds(member, [1, 25])), axis=0)) > 0.8
    api.remove_crowd(member)
    scene.frame_set(1)
    assert (snapshot(), all_data()) == before


def test_what_the_user_keeps_or_adds_outlives_the_crowd(scene, hero, planet):
    crowd = api.add_crowd(hero, planet, 3)
    home, kept, flag = crowd.object.users_collection[0], crowd.members[0], add_object("Flag")
    home.objects.link(flag)
    scene.collection.objects.link(kept)
    home.objects.unlink(kept)
    route = routes_of([kept], planet)
    api.remove_crowd(api.scatter_crowd(crowd.object).object)
    assert set(home.objects) == {flag, *kept.children} and kept.children
    assert np.array_equal(routes_of([kept], planet), route)


def test_a_member_is_kept_whole_if_only_its_mesh_was_moved(scene, hero, planet):
    crowd = api.add_crowd(hero, planet, 2)
    kept, skin = crowd.members[0], crowd.members[0].children[0]
    skin.users_collection[0].objects.unlink(skin)
    scene.collection.objects.link(skin)
    route = routes_of([kept], planet)
    again = api.scatter_crowd(crowd)
    assert len(again.members) == 2 and 'keeps "Mannequin.001"' in again.warnings[0]
    api.remove_crowd(again)
    assert skin.parent == kept and np.array_equal(routes_of([kept], planet), route)


@pytest.mark.parametrize("state", ["untouched", "previewed", "baked"])
def test_what_points_to_a_member_follows_its_successor(scene, hero, planet, state):
    scene.nebula.live, scene.frame_end = state == "previewed", 12
    crowd = api.add_crowd(hero, planet, 3)
    hat, camera = add_object("Hat", (0, 0, 1.8)), add_object("Camera", (0, 5, 2))
    hat.parent = crowd.members[0].children[0]
    configure(camera.nebula.camera, enabled=True, target=crowd.members[1])
    scene.nebula.physics.actor = crowd.members[2]
    api.bake() if state == "baked" else scene.frame_set(5)
    count = len(scene.objects)
    crowd.object.nebula.crowd.seed = 5

    crowd = api.scatter_crowd(crowd)

    first, second, third = crowd.members
    assert not crowd.warnings and members_of(crowd.object) == [first, second, third]
    assert len(scene.objects) == count and third.name == "Mannequin.003"
    assert (camera.nebula.camera.target, scene.nebula.physics.actor) == (second, third)
    if state != "previewed":
        api.bake()
    on_head = worlds(first, [9]) @ np.array(Matrix.Translation((0, 0, 1.8)))
    assert_same(worlds(hat, [9]), on_head)

    crowd.object.nebula.crowd.count = 1
    lost = api.scatter_crowd(crowd).warnings
    assert len(lost) == 2 and '"Camera" has lost "Mannequin.002"' in lost[0]


def test_a_model_may_be_renamed_but_not_replaced(scene, hero, planet):
    crowd = api.add_crowd(hero, planet, 1).object
    hero.name = "Walker"
    assert misfit(scene, crowd) is None
    api.scatter_crowd(crowd)
    crowd.nebula.crowd.models[0].object = add_mannequin(scene)
    assert "crowd.models has changed" in str(misfit(scene, crowd))


def test_a_duplicate_of_the_empty_is_a_crowd_of_its_own(hero, planet):
    crowd = api.add_crowd(hero, planet, 2)
    twin = crowd.object.copy()
    crowd.object.users_collection[0].objects.link(twin)
    assert len(api.scatter_crowd(twin).members) == 2
    assert members_of(crowd.object) == list(crowd.members)


def test_a_member_previews_as_it_bakes_and_an_edit_solves_only_that_one(scene, hero, planet):
    scene.nebula.live = True
    edited, other = api.add_crowd(hero, planet, 2).members
    tracks_of([edited], planet)
    solved = cache_of(scene).latest(other)
    edited.nebula.walk.route = "AROUND"
    previewed = tracks_of([edited, other], planet)
    assert cache_of(scene).latest(other) is solved
    api.bake()
    assert_same(tracks_of([edited, other], planet), previewed)


def _dent(scene):
    for vertex in scene.objects["Planet"].data.vertices[:20]:
        vertex.co *= 0.9


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda scene: setattr(scene, "frame_end", 30), "up to frame 6, not 30"),
        (lambda scene: setattr(scene.objects["Flag"].location, "x", 3), "target"),
        (
            lambda scene: setattr(scene.objects["Planet"].location, "x", 0.5),
            "planet has been moved",
        ),
        (lambda scene: setattr(scene.objects["Crowd"].nebula.crowd, "count", 2), "crowd.count"),
        (lambda scene: setattr(scene.render, "fps", 30), "frame rate"),
        (_dent, "ground has another shape"),
    ],
)
def test_a_bake_says_when_the_routes_no_longer_fit(scene, hero, planet, tmp_path, change, words):
    scene.frame_end = 6
    key(planet, "rotation_euler", {1: (0, 0, 0), 9: (0, 0, 1)})
    api.add_crowd(hero, planet, 1, target=add_object("Flag"))
    scene = reopen(tmp_path / "crowd.blend")
    scene.frame_set(4)
    assert not api.bake().warnings

    change(scene)

    assert (misfit(scene, scene.objects["Crowd"]) is None) == (change is _dent)
    (warning,) = (each for each in api.bake().warnings if each.startswith('"Crowd"'))
    assert words in warning and "scatter the crowd again" in warning
    api.scatter_crowd(scene.objects["Crowd"])
    assert not api.bake().warnings


def test_a_model_that_cannot_walk_travels_with_a_warning(planet):
    crowd = api.add_crowd(add_box("Crate", (0, 0, 0), (1, 1, 1)), planet, 1)
    assert 'the feet of "Crate" are not planted' in crowd.warnings[0]
    assert np.linalg.norm(np.diff(places(worlds(crowd.members[0], [1, 48])), axis=0)) > 1


def test_too_many_for_the_ground_is_an_error_that_keeps_the_crowd_as_it_was(hero):
    planet = add_world(radius=4, location=(0, 0, -4))
    crowd = api.add_crowd(hero, planet, 3).object
    crowd.nebula.crowd.count = 500
    before = snapshot(), all_data()
    with pytest.raises(api.NebulaError, match=r'"Crowd": crowd.count is 500.*room for only about'):
        api.scatter_crowd(crowd)
    assert (snapshot(), all_data()) == before


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (lambda: {"count": 0}, "crowd.count is 0"),
        (lambda: {"count": 2.5}, "whole number"),
        (lambda: {"max_slope": 30}, "radians"),
        (lambda: {"speed": float("nan")}, "crowd.speed"),
        (lambda: {"max_slop": 1}, "use max_slope"),
        (lambda: {"sead": 1}, "seed"),
        (lambda: {"seed": 2**40}, "to 2,147,483,647"),
        (lambda: {"inner_radius": 30}, 'no use to the kind "WALKERS"'),
        (lambda: {"kind": "HERD"}, "WALKERS"),
        (lambda: {"target": "Flag"}, "bpy.types.Object"),
        (lambda: {"target": bpy.data.objects["Planet"]}, "is the planet"),
        (lambda: {"target": bpy.data.objects.new("Lost", None)}, "not in the scene"),
        (lambda: {"target": add_object("Flag"), "target_distance": 99}, "crowd.target_distance"),
        (lambda: {"models": []}, "crowd.models is empty"),
        (lambda: {"models": bpy.data.objects["Planet"]}, "is the planet"),
        (lambda: {"planet": add_source("Point")}, "no faces"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(hero, planet, given, words):
    planet.nebula.gravity.enabled = False
    arguments, before = {"models": hero, "planet": planet, "count": 2} | given(), all_data()
    with pytest.raises(api.NebulaError, match=words):
        api.add_crowd(**arguments)
    assert all_data() == before and not planet.nebula.gravity.enabled


def test_the_operators_add_scatter_and_remove_a_crowd(scene, hero, planet):
    before = all_data()
    assert not bpy.ops.nebula.scatter_crowd.poll()
    for obj in (hero, *hero.children):
        obj.select_set(True)
    assert bpy.ops.nebula.add_crowd(count=3, seed=2) == {"FINISHED"}
    crowd = bpy.context.object
    assert (len(members_of(crowd)), crowd.nebula.crowd.planet) == (3, planet)
    crowd.nebula.crowd.count = 5
    bpy.ops.nebula.add_crowd_model()
    bpy.context.view_layer.objects.active = members_of(crowd)[0].children[0]
    bpy.ops.nebula.scatter_crowd()
    assert len(members_of(crowd)) == 5
    bpy.ops.nebula.remove_crowd()
    assert all_data() == before
