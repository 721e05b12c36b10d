"""Force fields, with Blender's own solvers really run."""

import bpy
import numpy as np
import pytest

import nebula_addon
from nebula_addon import api
from nebula_addon.workflows.baking.review import review
from support.scenes import (
    add_ball,
    add_object,
    add_orbiter,
    add_source,
    configure,
    degrees_between,
    key,
    play,
    reopen,
    select,
    snapshot,
)
from support.solvers import (
    accelerations,
    cloth,
    gravity_played,
    key_gravity_for,
    make_rigid,
    particle,
    rigid_body,
    soft_body,
)
from support.worlds import add_world

SIDES = np.vstack([np.eye(3), -np.eye(3)])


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


def test_bake_gives_new_solvers_a_field(scene):
    planet = add_source()
    planet.nebula.gravity.falloff = "CONSTANT"
    trackers = [rigid_body((20, 0, 0)), rigid_body((-20, 0, 0))]
    bpy.ops.nebula.add_force_fields()
    assert not review(scene, 1, 48).outdated
    planet.nebula.gravity.surface_gravity = 2
    assert "Force fields" in review(scene, 1, 48).outdated
    trackers.append(particle((0, 20, 0)))
    assert not api.bake().warnings
    found, _ = accelerations(*trackers)
    assert np.linalg.norm(found, axis=1) == pytest.approx([2, 2, 2], rel=0.01)

    rigid_body((0, 0, 20), mass=4)
    (warning,) = api.bake().warnings
    assert 'Force fields is not up to date: "Body.002": rigid_body.mass' in warning


def heavier_body():
    rigid_body((0, 0, 20), mass=10)


def body_that_is_a_field():
    rigid_body((0, 0, 20))
    select(bpy.data.objects["Body.002"])
    bpy.ops.object.forcefield_toggle()


def particles_of_many_masses():
    particle((0, 20, 0))
    bpy.data.particles[0].use_multiply_size_mass, bpy.data.particles[0].size_random = True, 0.5


@pytest.mark.parametrize(
    ("add", "cure"),
    [
        (heavier_body, "give them one mass, or key scene gravity"),
        (body_that_is_a_field, "move its field to a child"),
        (particles_of_many_masses, "turn off use_multiply_size_mass"),
    ],
)
def test_what_would_not_fall_alike_is_refused_and_nothing_is_added(scene, add, cure):
    add_source(), rigid_body((20, 0, 0)), rigid_body((-20, 0, 0)), add()
    before = snapshot()
    with pytest.raises(RuntimeError, match=cure):
        bpy.ops.nebula.add_force_fields()
    assert snapshot() == before and scene.rigidbody_world.effector_weights.gravity == 1


def test_an_animated_body_may_have_any_mass(scene):
    add_source(), rigid_body((20, 0, 0)), heavier_body()
    bpy.data.objects["Body.001"].rigid_body.kinematic = True
    bpy.ops.nebula.add_force_fields()
    assert len(scene.nebula.physics.fields) == 1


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
        key_gravity_for(planet)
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
    key_gravity_for(bpy.data.objects["Emitter"])
    assert gravity_played([1])[0] == pytest.approx((0, 0, -1.62), abs=1e-3)


def test_removal_in_a_copy_of_the_scene_leaves_the_original_working(scene):
    add_source().nebula.gravity.falloff = "CONSTANT"
    trackers = rigid_body((20, 0, 0)), particle((20, 0, 0))
    bpy.ops.nebula.add_force_fields()
    key_gravity_for(add_object("Actor", (0, 10, 0)))
    with bpy.context.temp_override(scene=(other := scene.copy())):
        bpy.ops.nebula.remove_force_fields()
        bpy.ops.nebula.restore_scene_gravity()
    assert other.rigidbody_world.effector_weights.collection is None
    assert accelerations(*trackers)[0][:, 0] == pytest.approx(-9.81, rel=0.01)
    assert gravity_played([9])[0] == pytest.approx((0, -9.81, 0))
