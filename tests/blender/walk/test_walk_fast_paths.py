"""Each quick way to an answer is held to the general one."""

import bmesh
import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.core.character.rig.skinning import LinearRig
from nebula_addon.core.math.arrays import length, unit
from nebula_addon.core.motions.walk import solve as walk_solve
from nebula_addon.core.path import ground_path
from nebula_addon.core.world.ground import Ground
from nebula_addon.engine import events
from nebula_addon.engine.solve import solve
from nebula_addon.scene.evaluate import terrain
from nebula_addon.scene.read.character import analyses
from nebula_addon.scene.read.character.feet import feet_in_blender, read_feet
from nebula_addon.scene.reader import SceneReader
from nebula_addon.scene.rigs.characters import character_of
from nebula_addon.scene.rigs.evaluator import ScratchRigEvaluator, rig_evaluator
from support.cast import add_character, on_rough_planet
from support.scenes import (
    add_ball,
    add_box,
    add_mesh,
    add_rough_planet,
    assert_same,
    bone_worlds,
    key,
)


def shape_of(*pieces):
    return terrain.read_shape(bpy.context.scene, list(pieces), 1, {})


def test_rays_that_skip_the_props_could_not_have_met_them():
    random = np.random.default_rng(0)
    props = [add_box("Prop", 10 * unit(random.normal(size=3)), (2, 1, 3)) for _ in range(12)]
    shape, origins = (
        shape_of(add_ball(subdivisions=3), *props),
        11 * unit(random.normal(size=(2000, 3))),
    )
    directions = unit(random.normal(size=origins.shape) * 6 - origins)
    for reach in (1.5, 1e30):
        alone = shape.cast_each(origins, directions, reach)
        assert shape.cast(origins, directions, reach) == pytest.approx(alone, abs=2e-4)


def mirrored_uv_sphere():
    ball = add_mesh(
        "Ball", lambda mesh: bmesh.ops.create_uvsphere(mesh, u_segments=24, v_segments=12, radius=9)
    )
    ball.scale = (-1, 1.2, 0.9)
    return ball


def pierced_ball():
    ball, mesh = add_ball(subdivisions=3), bmesh.new()
    mesh.from_mesh(ball.data)
    bmesh.ops.delete(mesh, geom=mesh.faces[:1], context="FACES")
    mesh.to_mesh(ball.data)
    return ball


def counted(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


@pytest.mark.parametrize("reach", [0.1, 1.5, 30, np.inf])
@pytest.mark.parametrize(
    "make", [add_rough_planet, mirrored_uv_sphere, lambda: add_box("Box", (0, 0, 0), (16, 18, 20))]
)
def test_rays_cast_together_hit_what_each_hits_alone(make, reach):
    shape, random = shape_of(make()), np.random.default_rng(0)
    up = unit(random.normal(size=(3000, 3)))
    # Some go exactly through a vertex, and the others at any angle, from over and under.
    up[:8] = unit(shape.vertices[:8])
    slant = random.normal(size=up.shape) * random.choice([0, 0.3, 3], (len(up), 1))
    origins = up * random.uniform(8, 12, (len(up), 1))
    directions = unit(up * random.choice([-1, 1], (len(up), 1)) + slant)
    assert np.mean(~np.isnan(shape.heightfield.cast(origins, directions, min(reach, 1e30)))) > 0.2
    alone = shape.cast_each(origins, directions, min(reach, 1e30))
    assert np.isfinite(alone).any()
    assert shape.cast(origins, directions, reach) == pytest.approx(alone, abs=2e-4)


def test_ground_with_a_hole_a_prop_an_overhang_or_no_centre_is_no_height_map():
    assert shape_of(pierced_ball()).heightfield is None
    assert shape_of(add_ball(), add_box("Step", (0, 0, 10), (1, 1, 1))).heightfield is None
    assert shape_of(add_ball(), add_ball(12)).heightfield is None
    folded = add_ball(subdivisions=3)
    folded.data.vertices[0].co.x += 5
    assert shape_of(folded).heightfield is None
    bpy.ops.mesh.primitive_torus_add()
    assert shape_of(bpy.context.object).heightfield is None


@pytest.mark.parametrize("prop", [None, (1, 3, 0.3), (1, 3, 6), (3, 3, 0.2)])
@pytest.mark.parametrize("way", [1, -1])
def test_a_trail_laid_at_once_is_the_one_that_is_felt_step_by_step(prop, way):
    planet = add_rough_planet()
    props = [add_box("Prop", (0, -3, 2 if prop[0] == 3 else -1.4), prop)] if prop else []
    ground = Ground(shape_of(planet, *props))
    start, heading = (
        ground_path.ground_under(ground, np.array([0, 0, 10.0])),
        np.array([0, -1.0, 0]),
    )
    whole, first = ground_path.wander(ground, start, way * heading, (20, 20), 0.9)
    quick = ground_path.GroundPath._make(values[first::way] for values in whole)
    felt = [(start, False, False)]
    for target in quick.points[1:]:
        felt.append(ground_path.step_to(ground, felt[-1][0], target, 0.9))
    points, _, cliffs = map(np.array, zip(*felt, strict=True))
    assert quick.points == pytest.approx(points, abs=1e-4)
    assert (quick.cliff == cliffs).all()
    marched = ground_path.wander(ground, start, heading, (0, 20), 0.9, lambda _: 0.0)[0].points
    assert length(quick.points[:150] - marched[:150]).max() < 0.02


@pytest.mark.parametrize("name", ["mannequin", "GodotRobot.glb", "Fox.glb", "horse"])
def test_a_plain_rig_is_posed_and_skinned_as_blender_does_it(name):
    rig, _ = add_character(name)
    on_rough_planet(rig, seconds=1)
    with (
        events.paused(),
        rig_evaluator(character_of(rig, bpy.context.scene), bpy.context.scene) as evaluator,
    ):
        channels = evaluator.play(evaluator.clip(rig.nebula.walk.action), np.linspace(1, 20, 7))
        assert evaluator.verified.is_true.all()
        quick, in_blender = evaluator.skin(channels), evaluator.skin_in_blender(channels)
    size = np.ptp(in_blender.cloud.points())
    assert quick.cloud.points() == pytest.approx(in_blender.cloud.points(), abs=1e-5 * size)
    assert quick.poses == pytest.approx(in_blender.poses, abs=1e-4)


def preserve_volume(rig):
    rig.children[0].modifiers[0].use_deform_preserve_volume = True


def hinge(rig):
    rig.data.bones["foot.L"].use_inherit_rotation = False


def constrain(rig):
    rig.pose.bones["foot.L"].constraints.new("LIMIT_ROTATION")


def key_the_skin(rig):
    key(rig.children[0], "location", {1: (0, 0, 0), 24: (0, 0, 0.1)})


def key_a_toe(rig):
    key(rig, 'pose.bones["toe.L"].location', {1: (0, 0, 0)})
    key(rig, 'pose.bones["toe.L"].scale', {1: (1, 1, 1), 24: (2, 2, 2)})


@pytest.mark.parametrize(
    "change", [None, preserve_volume, hinge, constrain, key_the_skin, key_a_toe]
)
def test_the_feet_that_are_measured_are_where_blender_puts_them(scene, monkeypatch, change):
    rig, _ = add_character("mannequin")
    on_rough_planet(rig, seconds=1)
    if change:
        change(rig)
    with events.paused():
        result, frames = solve(SceneReader(scene), [rig], 1, 24), np.arange(5.0, 25)
        reader, motion = SceneReader(scene, solved=result), result[rig.name]
        posed = counted(monkeypatch, LinearRig, "pose")
        quick = read_feet(reader, rig, motion, frames)
        in_blender = feet_in_blender(reader, rig, motion.gait, frames)
    assert change or posed
    assert set(quick.parts) == set(in_blender.parts) >= {0, 1}
    for part in set(quick.parts):
        ours, theirs = (each.cloud.points()[:, each.parts == part] for each in (quick, in_blender))
        assert length(ours[:, :, None] - theirs[:, None]).min(axis=2).max() < 2e-4
        assert ours[..., 2].min(axis=1) == pytest.approx(theirs[..., 2].min(axis=1), abs=2e-4)


def test_an_analysis_without_blender_finds_the_same_walk(monkeypatch):
    rig, _ = add_character("mannequin")
    on_rough_planet(rig, seconds=2)
    api.bake()
    quick = bone_worlds(rig)
    monkeypatch.setattr(ScratchRigEvaluator, "verified", None)
    analyses.forget_all()
    api.bake()
    assert_same(bone_worlds(rig), quick)


def test_a_crowd_shares_one_analysis_and_one_ground_and_walks_as_each_would(scene, monkeypatch):
    rig, _ = add_character("mannequin")
    planet, scene.nebula.live = on_rough_planet(rig, seconds=1), False
    members = api.add_crowd(rig, planet, 4).members
    members[0].pose.bones["head"].rotation_mode = "XYZ"
    analyses.forget_all()
    analysed = counted(monkeypatch, analyses, "analyse")
    grounds = counted(monkeypatch, terrain, "heightfield_of")
    assert len(api.bake().quality) == 5
    assert (len(analysed), len(grounds)) == (2, 1)
    together = bone_worlds(members[-1])
    api.bake(objects=members[-1:])
    assert_same(bone_worlds(members[-1]), together)


@pytest.mark.parametrize("name", ["mannequin", "hexapod"])
@pytest.mark.parametrize("deforms", [False, True])
def test_walkers_posed_as_one_array_walk_as_each_does_alone(scene, monkeypatch, name, deforms):
    rig, _ = add_character(name)
    planet, scene.nebula.live = on_rough_planet(rig, seconds=2), False
    walkers = [rig, *api.add_crowd(rig, planet, 3).members]
    pace = api.inspect_walk(rig).pace
    key(rig, "nebula.walk.speed", {1: pace, 20: 0, 30: 0, 400: 2 * pace})
    walkers[1].nebula.walk.lean, walkers[2].scale = 1, walkers[2].scale * 0.4
    if deforms:
        planet.modifiers["Relief"].strength = 0
        planet.data = add_ball(subdivisions=3).data
        key(planet, 'modifiers["Relief"].strength', {1: 0.5, 48: 0.8})
    fits = counted(monkeypatch, walk_solve, "fit_to_ground")
    with events.paused():
        together = solve(SceneReader(scene), walkers, -5, 48)
        # Ground that turns out to deform is sampled, and the walk is solved again.
        assert [given[4].count for given in fits] == [4] * (1 + deforms)
        for obj in walkers:
            ours, alone = together[obj.name], solve(SceneReader(scene), [obj], -5, 48)[obj.name]
            assert ours.world == pytest.approx(alone.world, abs=1e-6)
            for bone, channels in alone.bones.items():
                for a, b in zip(ours.bones[bone][:3], channels[:3], strict=True):
                    assert np.abs(a - b).max() < 1e-5
            for a, b in zip(ours.footfalls, alone.footfalls, strict=True):
                assert (a.lands.tolist(), a.lifts.tolist()) == (b.lands.tolist(), b.lifts.tolist())


def test_copies_whose_bone_constraints_differ_are_analysed_apart(scene, monkeypatch):
    rig, _ = add_character("mannequin")
    rig.pose.bones["head"].constraints.new("COPY_ROTATION").target = rig
    planet, scene.nebula.live = on_rough_planet(rig, seconds=1), False
    members = api.add_crowd(rig, planet, 2).members
    members[0].pose.bones["head"].constraints[0].use_x = False
    analyses.forget_all()
    analysed = counted(monkeypatch, analyses, "analyse")
    api.bake()
    assert len(analysed) == 2
