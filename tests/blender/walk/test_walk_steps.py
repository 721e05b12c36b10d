import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.engine import events
from nebula_addon.engine.solve import solve
from nebula_addon.scene.reader import SceneReader
from support.cast import FEET, add_character, height_of, on_rough_planet
from support.scenes import add_object, bone_worlds, configure, key, places, unit, worlds
from support.scoring import Terrain, airborne_share, foot_tracks, score
from support.worlds import add_world, set_walking


def motion_of(scene, rig):
    with events.paused():
        return solve(SceneReader(scene), [rig], 1, scene.frame_end)[rig.name]


def test_half_a_phase_starts_on_the_other_foot_and_is_planted_at_once(scene):
    rig, _ = add_character("mannequin")
    planet = on_rough_planet(rig, seconds=3)
    left, right = (falls.lands[1] for falls in motion_of(scene, rig).footfalls)
    rig.nebula.walk.phase = 0.5
    swapped = [falls.lands[1] for falls in motion_of(scene, rig).footfalls]
    assert abs(left - right) > 8
    assert swapped == pytest.approx([right, left], abs=2)
    for rig.nebula.walk.phase in (0.3, 0.85):
        assert api.bake().quality[rig.name].slide.value < 1
        score(rig, planet, FEET).assert_planted()


def test_footfalls_say_when_and_where_each_foot_is_down_on_a_spinning_planet(scene):
    rig, _ = add_character("mannequin")
    planet = on_rough_planet(rig, seconds=3)
    rig.scale *= 1.2
    key(planet, "rotation_euler", {1: (0, 0, 0), 72: (1, 0, 1)})
    motion, terrain = motion_of(scene, rig), Terrain(planet)
    assert motion.grounded.all()
    for whole in motion.footfalls:
        falls = whole._make([*whole[:2], *(values[whole.lands <= 71] for values in whole[2:])])
        (track,) = foot_tracks(rig, [falls.foot], terrain.local)
        gap = terrain.clearance(track)[0].min(axis=1)
        ankle = places(bone_worlds(rig))[:, rig.pose.bones.find(falls.foot)]
        assert len(falls.lands) >= 3
        for lands, lifts, world in zip(falls.lands, falls.lifts, falls.print_world, strict=True):
            assert gap[max(lands, 0) : lifts].max() < 0.01
            assert np.linalg.norm(ankle[max(lands, 0)] - world[:3, 3]) < 0.25
        assert gap[(falls.lifts[:-1] + falls.lands[1:]) // 2].min() > 0.02
        assert np.abs(terrain.clearance(places(falls.print_planet))[0]).max() < 0.02


def test_a_walker_that_stands_has_one_footfall_for_each_foot(scene):
    rig, _ = add_character("mannequin")
    on_rough_planet(rig, seconds=2)
    key(rig, "nebula.walk.speed", {1: 0})
    assert [falls.lands.tolist() for falls in motion_of(scene, rig).footfalls] == [[-1], [-1]]


@pytest.mark.parametrize("name", ["stubby", "horse"])
def test_a_creeping_walker_picks_each_foot_up_well_but_never_all_at_once(name):
    rig, feet = add_character(name)
    height, planet = height_of(rig), on_rough_planet(rig, seconds=8)
    assert airborne_share(rig, planet, feet) > 0, "its clip has flight"
    rig.nebula.walk.speed = 0.12 * api.inspect_walk(rig).pace
    assert airborne_share(rig, planet, feet) == 0
    terrain = Terrain(planet)
    for track in foot_tracks(rig, feet, terrain.local):
        assert terrain.clearance(track)[0].min(axis=1).max() > 0.03 * height


@pytest.mark.parametrize("name", ["stubby", "horse"])
def test_a_walker_that_is_held_up_neither_drags_its_feet_nor_steps_back(name):
    rig, feet = add_character(name)
    height, planet = height_of(rig), on_rough_planet(rig, seconds=8)
    pace = api.inspect_walk(rig).pace
    spurts = {12: 1, 30: 1, 66: 0.6, 106: 1, 120: 1, 160: 0.3}
    shares = spurts | dict.fromkeys((1, 36, 60, 72, 100, 124, 150, 190), 0)
    key(rig, "nebula.walk.speed", {frame: share * pace for frame, share in sorted(shares.items())})
    api.bake()
    score(rig, planet, feet).assert_planted()
    for track in foot_tracks(rig, feet):
        middle = track.mean(axis=1)
        onward = middle @ unit(middle[-1] - middle[0])
        assert (np.maximum.accumulate(onward) - onward).max() < 0.01 * height


def test_no_foot_falls_in_the_air_of_a_jump(scene):
    hero, scene.frame_end = set_walking(add_world(), (0, 0, 10)), 90
    hero.nebula.jump.enabled = True
    configure(hero.nebula.jump.takeoffs.add(), frame=30, velocity=(0, 0, 4))
    motion = motion_of(scene, hero)
    air = np.flatnonzero(~motion.grounded)
    assert air.tolist() == list(range(30, air[-1] + 1))
    assert np.linalg.norm(places(worlds(hero, air[2:-2] + 1)), axis=1).min() > 10.1
    contacts = [pair for f in motion.footfalls for pair in zip(f.lands, f.lifts, strict=True)]
    assert all(lifts <= air[0] or lands > air[-1] for lands, lifts in contacts)
    assert air[-1] + 1 in [lands for lands, _ in contacts]


def test_a_lone_empty_with_a_clip_travels_and_says_why_it_plants_nothing():
    marker = add_object("Marker", (0, 0, 10))
    key(marker, "rotation_euler", {1: (0, 0, 0), 12: (0, 0, 1), 24: (0, 0, 0)})
    key(marker, "location", {1: (0, 0, 10), 12: (0, 1, 10), 24: (0, 0, 10)})
    api.walk_on_planet(marker, add_world())
    assert "it has no body" in api.bake().warnings[0]
    assert np.ptp(places(worlds(marker)), axis=0).max() > 0.5
