"""Keyed scene gravity, with Blender's own solvers really run."""

import bpy
import numpy as np
import pytest

import nebula_addon
from nebula_addon import api
from nebula_addon.scene.animation import curves
from nebula_addon.workflows.baking.review import review
from support.scenes import (
    add_object,
    add_source,
    configure,
    degrees_between,
    fly_circle,
    key,
    keys_of,
    play,
    reopen,
    snapshot,
    unit,
)
from support.solvers import (
    accelerations,
    cloth,
    gravity_played,
    hair,
    key_gravity_for,
    particle,
    rigid_body,
    soft_body,
)
from support.worlds import add_world, set_walking


@pytest.mark.parametrize("add", [cloth, soft_body, particle, rigid_body])
def test_each_solver_falls_along_the_actors_down_as_it_would_along_z(scene, add):
    down = unit(np.array([1.0, -2.0, 2.0]))
    add_source().nebula.gravity.surface_gravity = 3.71
    find, scene.gravity = add((0, 0, 0)), (0, 0, -3.71)
    usual = np.linalg.norm(accelerations(find)[0])
    key_gravity_for(add_object("Actor", -10 * down))
    nebula_addon.unregister()
    (found,), _ = accelerations(find)
    assert degrees_between(found, down) < 0.1
    assert np.linalg.norm(found) == pytest.approx(usual, rel=0.005)
    if add in (particle, rigid_body):
        assert usual == pytest.approx(3.71, rel=0.01)


@pytest.mark.parametrize("add", [hair, cloth])
def test_hair_and_a_cape_hang_toward_the_ground_as_the_actor_goes_to_the_underside(scene, add):
    scene.frame_end = 220
    add_source()
    actor = add_object("Actor")
    key(actor, "location", {1: (10, 0, 0), 80: (10, 0, 0), 90: (7, 0, -7), 100: (0, 5, -9)})
    find = add((0, 0, 0))
    if add is cloth:
        cape = bpy.data.objects["Cloth"]
        cape.vertex_groups.new(name="Pin").add([0], 1, "REPLACE")
        configure(cape.modifiers[0].settings, vertex_group_mass="Pin", air_damping=1)
        cape.location = -cape.data.vertices[0].co
    key_gravity_for(actor)
    hanging = play(find)
    assert degrees_between(hanging[20:79].mean(axis=0), (-1, 0, 0)) < 15
    assert degrees_between(hanging[120:].mean(axis=0), (0, -5, 9)) < 15


def test_gravity_is_a_walkers_own_and_bake_renews_it(scene):
    hero = set_walking(add_world(radius=4), (0, 0, 4))
    key_gravity_for(hero.children[0])
    assert scene.nebula.physics.actor == hero
    hero.nebula.walk.speed = 2
    assert "Scene gravity" in review(scene, 1, 48).outdated
    api.bake()
    assert not review(scene, 1, 48).outdated
    felt = [api.local_frame(hero, frame).gravity for frame in (1, 20, 48)]
    assert gravity_played([1, 20, 48]) == pytest.approx(np.array(felt), abs=1e-3)


def own_gravity():
    scene = bpy.context.scene
    data = scene.animation_data
    return (
        snapshot(),
        gravity_played([1, 9, 30]).tolist(),
        scene.use_gravity,
        data and (data.action and data.action.name, curves.slot_of(data)),
        data and [driver.mute for driver in data.drivers],
        {channel: curves.checksum(c) for channel, c in curves.active_curves(scene).items()},
    )


@pytest.mark.parametrize("own", ["value", "keys", "driver", "strip"])
def test_restoring_brings_back_the_users_own_gravity(scene, tmp_path, own):
    add_source()
    actor = add_object("Actor", (10, 0, 0))
    scene.gravity, scene.use_gravity = (1, 2, 3), False
    if own == "driver":
        scene.driver_add("gravity", 0).driver.expression = "frame / 2"
    elif own != "value":
        key(scene, "gravity", {1: (0, 0, -1), 40: (0, 4, -9)}, "BEZIER")
        key(scene, "use_gravity", {1: False})
        key(scene, "audio_volume", {1: 0.0, 11: 1.0})
    if own == "strip":
        data = scene.animation_data
        data.nla_tracks.new().strips.new("Strip", 1, data.action)
        data.action = None
    own_gravity()
    before = own_gravity()
    key_gravity_for(actor)
    key_gravity_for(actor)
    assert gravity_played() == pytest.approx(np.tile((-9.81, 0, 0), (48, 1)))
    assert scene.use_gravity
    if own in {"keys", "strip"}:
        assert play(lambda: scene.audio_volume, [6, 30]) == pytest.approx([0.5, 1])
    reopen(tmp_path / "physics.blend").frame_set(30)
    bpy.ops.nebula.restore_scene_gravity()
    assert own_gravity() == before


@pytest.mark.parametrize("had_action", [False, True])
def test_scene_keys_set_meanwhile_are_kept(scene, had_action):
    add_source()
    if had_action:
        key(scene, "gravity", {1: (0, 0, -1), 9: (0, 0, -2)})
    before = keys_of(scene)
    key_gravity_for(actor := add_object("Actor", (10, 0, 0)))
    key(scene, "audio_volume", {1: 0.0, 11: 1.0})
    fly_circle(actor)
    api.bake()
    bpy.ops.nebula.restore_scene_gravity()
    assert keys_of(scene) == before | {("audio_volume", 0): [(1, 0), (11, 1)]}
    assert sorted(bpy.data.actions.keys()) == ["ActorAction", "SceneAction"]
    assert play(lambda: scene.audio_volume, [6]) == pytest.approx([0.5])
