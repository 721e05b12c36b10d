"""Blender's own solvers, really run."""

import bmesh
import bpy
import numpy as np
import pytest

import nebula_addon
from nebula_addon import api
from nebula_addon.scene import curves
from nebula_addon.workflows.checking.review import review
from support.scenes import (
    add_ball,
    add_box,
    add_mesh,
    add_object,
    add_orbiter,
    add_source,
    configure,
    degrees_between,
    evaluated,
    fly_circle,
    key,
    keys_of,
    play,
    reopen,
    snapshot,
    unit,
)
from support.scoring import world_points
from support.worlds import add_world, set_walking

SIDES = np.vstack([np.eye(3), -np.eye(3)])


def add_sheet(name, location, size=0.1):
    def build(mesh):
        bmesh.ops.create_grid(mesh, x_segments=1, y_segments=1, size=size)

    return add_mesh(name, build, location)


def make_rigid(obj, kind="ACTIVE", **settings):
    with bpy.context.temp_override(object=obj, active_object=obj):
        bpy.ops.rigidbody.object_add(type=kind)
    configure(obj.rigid_body, **settings)
    return obj


# Each adds a free thing with no drag, and gives the way to find where it is.
def rigid_body(location, mass=1.0):
    body = make_rigid(add_box("Body", location, (0.2,) * 3), mass=mass, linear_damping=0)
    name = body.name
    return lambda: evaluated(bpy.data.objects[name]).matrix_world.translation


def particle(location, mass=1.0):
    emitter, render = add_sheet("Emitter", location, 1e-3), bpy.context.scene.render
    kind = emitter.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    configure(kind, count=1, frame_start=1, frame_end=1, normal_factor=0, mass=mass)
    kind.timestep, name = render.fps_base / render.fps, emitter.name
    return lambda: evaluated(bpy.data.objects[name]).particle_systems[0].particles[0].location


def cloth(location):
    sheet = add_sheet("Cloth", location)
    sheet.modifiers.new("Cloth", "CLOTH").settings.air_damping = 0
    return lambda: world_points(sheet).mean(axis=0)


def soft_body(location):
    sheet = add_sheet("Soft", location)
    configure(sheet.modifiers.new("Soft", "SOFT_BODY").settings, use_goal=False, friction=0)
    return lambda: world_points(sheet).mean(axis=0)


def hair(location):
    """From root to tip of one strand, which grows 1 m along Z."""
    scalp = add_sheet("Scalp", location)
    system = scalp.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system
    configure(system.settings, type="HAIR", count=1, hair_length=1, hair_step=8)
    system.use_hair_dynamics = True
    configure(system.cloth.settings, bending_stiffness=0.001, air_damping=1)

    def reach():
        posed = evaluated(scalp)
        root, tip = (
            posed.particle_systems[0].co_hair(posed, particle_no=0, step=s) for s in (0, 4)
        )
        return tip - root

    return reach


def accelerations(*trackers, frames=(3, 7, 11)):
    """In scene units and seconds, with where each was meanwhile."""
    render = bpy.context.scene.render
    track = play(lambda: [np.array(find()) for find in trackers], range(1, frames[-1] + 1))
    before, now, after = (track[frame - 1] for frame in frames)
    seconds = (frames[1] - frames[0]) * render.fps_base / render.fps
    return (after - 2 * now + before) / seconds**2, now


def follow(actor):
    bpy.context.view_layer.objects.active = actor
    bpy.ops.nebula.key_scene_gravity()


def gravity_played(frames=None):
    return play(lambda: evaluated(bpy.context.scene).gravity, frames)


@pytest.mark.parametrize("add", [cloth, soft_body, particle, rigid_body])
def test_each_solver_falls_along_the_actors_down_as_it_would_along_z(scene, add):
    down = unit(np.array([1.0, -2.0, 2.0]))
    add_source().nebula.gravity.surface_gravity = 3.71
    find, scene.gravity = add((0, 0, 0)), (0, 0, -3.71)
    usual = np.linalg.norm(accelerations(find)[0])
    follow(add_object("Actor", -10 * down))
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
    follow(actor)
    hanging = play(find)
    assert degrees_between(hanging[20:79].mean(axis=0), (-1, 0, 0)) < 15
    assert degrees_between(hanging[120:].mean(axis=0), (0, -5, 9)) < 15


def test_gravity_is_a_walkers_own_and_bake_renews_it(scene):
    hero = set_walking(add_world(radius=4), (0, 0, 4))
    follow(hero.children[0])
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
    follow(actor)
    follow(actor)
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
    follow(actor := add_object("Actor", (10, 0, 0)))
    key(scene, "audio_volume", {1: 0.0, 11: 1.0})
    fly_circle(actor)
    api.bake()
    bpy.ops.nebula.restore_scene_gravity()
    assert keys_of(scene) == before | {("audio_volume", 0): [(1, 0), (11, 1)]}
    assert sorted(bpy.data.actions.keys()) == ["ActorAction", "SceneAction"]
    assert play(lambda: scene.audio_volume, [6]) == pytest.approx([0.5])


@pytest.mark.parametrize(
    ("fps", "base", "gravity"),
    [
        (24, 1, {}),
        (30, 1.001, {"surface_gravity": 1.62}),
        (60, 1, {"falloff": "INVERSE"}),
        (24, 2, {"falloff": "CONSTANT", "invert": True, "surface_gravity": 3}),
    ],
)
def test_bodies_and_particles_fall_from_all_sides_at_the_real_strength(
    scene, tmp_path, fps, base, gravity
):
    configure(scene.render, fps=fps, fps_base=base)
    planet = add_source(location=(3, 4, 5))
    planet.scale = (2, 3, 4)
    configure(planet.nebula.gravity, **gravity)
    places = (3, 4, 5) + SIDES * np.linspace(12, 30, 6)[:, None]
    trackers = [rigid_body(place, mass=7) for place in places]
    trackers += [particle(place, mass) for mass, place in enumerate(places, 1)]
    bpy.ops.nebula.add_force_fields()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "fields.blend"))
    nebula_addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "fields.blend"), use_scripts=False)
    found, where = accelerations(*trackers)
    nebula_addon.register()
    probe = add_object("Probe")
    for acceleration, probe.location in zip(found, where, strict=True):
        real = api.local_frame(probe).gravity
        assert degrees_between(acceleration, real) < 0.1
        assert np.linalg.norm(acceleration) == pytest.approx(real.length, rel=0.015)


def test_bodies_come_to_rest_on_every_side_of_the_planet(scene):
    scene.frame_end = 72
    planet = make_rigid(add_world(radius=5), "PASSIVE")
    trackers = [rigid_body(6 * side) for side in SIDES]
    bpy.ops.nebula.add_force_fields()
    assert scene.nebula.physics.planet == planet
    track = play(lambda: [np.array(find()) for find in trackers])
    assert np.linalg.norm(track[-1], axis=1) == pytest.approx(5.1, abs=0.12)
    assert degrees_between(track[-1], SIDES).max() < 5


def test_fields_move_with_the_planet_and_follow_its_keyed_strength_and_range(scene):
    planet = add_orbiter("Planet", (100, 0, 0), duration=4 / 24, rotation_count=0.25)
    configure(planet.nebula.gravity, enabled=True, radius=10, falloff="CONSTANT", range=50)
    key(planet, "nebula.gravity.surface_gravity", {1: 0.0, 5: 0.0, 6: 2.0})
    trackers = rigid_body((0, 100, 30)), particle((0, 130, 0)), rigid_body((0, 0, 0))
    bpy.ops.nebula.add_force_fields()
    found, _ = accelerations(*trackers, frames=(8, 12, 16))
    assert found == pytest.approx(np.array([(0, 0, -2), (0, -2, 0), (0, 0, 0)]), abs=0.02)


def test_fields_leave_other_solvers_alone_and_the_users_wind_still_blows(scene):
    add_source().nebula.gravity.falloff = "CONSTANT"
    bpy.ops.object.effector_add(type="WIND", rotation=(0, np.pi / 2, 0))
    bpy.context.object.field.flow = 0
    spark, sheets = particle((0, 200, 0)), [cloth((0, 20, 0)), soft_body((0, 30, 0))]
    before, _ = accelerations(*sheets)
    bpy.ops.nebula.add_force_fields()
    found, _ = accelerations(spark, *sheets)
    assert found[0] == pytest.approx((1, -9.81, 0), abs=0.1)
    assert found[1:] == pytest.approx(before, abs=1e-3)


def test_bake_gives_new_solvers_a_field_and_warns_of_odd_masses(scene):
    planet = add_source()
    planet.nebula.gravity.falloff = "CONSTANT"
    trackers = [rigid_body((20, 0, 0)), rigid_body((-20, 0, 0))]
    bpy.ops.nebula.add_force_fields()
    assert not review(scene, 1, 48).outdated
    planet.nebula.gravity.surface_gravity = 2
    assert "Force fields" in review(scene, 1, 48).outdated
    trackers += [particle((0, 20, 0)), rigid_body((0, 0, 20), mass=4)]
    (warning,) = api.bake().warnings
    assert '"Body.002": rigid_body.mass' in warning
    found, _ = accelerations(*trackers)
    assert np.linalg.norm(found, axis=1) == pytest.approx([2, 2, 2, 0.5], rel=0.01)


def test_removing_the_fields_restores_every_weight(scene, tmp_path):
    def state():
        owners = [bpy.context.scene.rigidbody_world, *bpy.data.particles]
        weights = [owner.effector_weights for owner in owners]
        return (
            snapshot(),
            [(c.name, c.users) for c in bpy.data.collections],
            [(w.gravity, w.collection and w.collection.name) for w in weights],
        )

    key(add_source(), "nebula.gravity.surface_gravity", {1: 1.0, 9: 2.0})
    trackers = rigid_body((20, 0, 0)), particle((0, 20, 0))
    winds = bpy.data.collections.new("Winds")
    configure(bpy.data.particles[0].effector_weights, gravity=0.3, collection=winds)
    before = state()
    bpy.ops.nebula.add_force_fields()
    bpy.ops.nebula.add_force_fields()
    reopen(tmp_path / "fields.blend")
    bpy.ops.nebula.remove_force_fields()
    assert state() == before
    assert accelerations(*trackers)[0][:, 2] == pytest.approx([-9.81, -2.943], rel=0.01)


def test_mistakes_are_named_and_change_nothing(scene):
    planet, flat = add_source(), add_ball(1, subdivisions=1, name="Rock")
    before = snapshot()
    with pytest.raises(RuntimeError, match="add an active rigid body"):
        bpy.ops.nebula.add_force_fields()
    with pytest.raises(RuntimeError, match=r'physics\.actor "Planet" feels no gravity'):
        follow(planet)
    assert (snapshot(), scene.animation_data) == (before, None)
    particle((0, 20, 0))
    scene.nebula.physics.planet = flat
    with pytest.raises(RuntimeError, match=r'physics\.planet "Rock" is not a round gravity source'):
        bpy.ops.nebula.add_force_fields()
    assert not scene.nebula.physics.has_fields


def test_on_the_real_moon_things_fall_at_its_strength(scene):
    bpy.ops.nebula.add_real_planet(body="MOON", latitude="30")
    trackers = rigid_body((5, 0, 20)), particle((0, 5, 20))
    bpy.ops.nebula.add_force_fields()
    assert accelerations(*trackers)[0] == pytest.approx(np.tile((0, 0, -1.62), (2, 1)), abs=0.02)
    follow(bpy.data.objects["Emitter"])
    assert gravity_played([1])[0] == pytest.approx((0, 0, -1.62), abs=1e-3)


def test_removal_in_a_copy_of_the_scene_leaves_the_original_working(scene):
    add_source().nebula.gravity.falloff = "CONSTANT"
    trackers = rigid_body((20, 0, 0)), particle((20, 0, 0))
    bpy.ops.nebula.add_force_fields()
    follow(add_object("Actor", (0, 10, 0)))
    with bpy.context.temp_override(scene=(other := scene.copy())):
        bpy.ops.nebula.remove_force_fields()
        bpy.ops.nebula.restore_scene_gravity()
    assert other.rigidbody_world.effector_weights.collection is None
    assert accelerations(*trackers)[0][:, 0] == pytest.approx(-9.81, rel=0.01)
    assert gravity_played([9])[0] == pytest.approx((0, -9.81, 0))
