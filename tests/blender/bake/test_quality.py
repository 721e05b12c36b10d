import numpy as np
import pytest

from nebula_addon import api
from support.cast import add_character, on_rough_planet
from support.scenes import (
    add_aligned,
    add_orbiter,
    add_source,
    configure,
    degrees_between,
    fly_circle,
    key,
    places,
    turn_degrees,
    ups,
    worlds,
)
from support.scoring import Terrain, foot_tracks, score
from support.worlds import add_world, set_walking

SLOW = ["Fox.glb", "cmu_02_01.bvh"]


@pytest.mark.parametrize(
    "name", ["mannequin", *(pytest.param(n, marks=pytest.mark.slow) for n in SLOW)]
)
def test_slide_and_sink_agree_with_the_independent_scorer(name):
    walker, feet = add_character(name)
    planet = on_rough_planet(walker, seconds=3)
    sinks = []
    for walker.nebula.walk.plant_feet in (True, False):
        figures, scored = api.bake().quality[walker.name], score(walker, planet, feet)
        assert figures.slide.value == pytest.approx(scored.slide, rel=0.3, abs=0.5)
        assert figures.sink.value == pytest.approx(scored.sink, rel=0.2, abs=0.3)
        assert figures.lag.value == 0
        sinks.append(figures.sink)
    assert sinks[1].value > sinks[0].value
    if name == "mannequin":
        terrain = Terrain(planet)
        tracks = np.concatenate(foot_tracks(walker, feet, terrain.local), axis=1)
        lowest = terrain.clearance(tracks)[0].min(axis=1)
        assert lowest[sinks[1].frame - 1] == pytest.approx(lowest.min(), rel=0.1)


def test_a_walker_that_stands_on_a_spinning_planet_does_not_slide():
    walker, _ = add_character("mannequin")
    planet = on_rough_planet(walker, seconds=1)
    key(planet, "rotation_euler", {1: (0, 0, 0), 24: (1, 0, 0)})
    key(walker, "nebula.walk.speed", {1: 0})
    figures = api.bake().quality[walker.name]
    assert figures.slide.value < 2
    assert figures.sink.value < 1


def test_turn_and_lag_are_those_of_the_baked_motion():
    add_source()
    slow, quick, free = add_aligned(speed=2), add_aligned(speed=20), add_aligned(speed=2)
    free.nebula.align.override_active = True
    for ship in (slow, quick, free):
        fly_circle(ship)
    moon = add_orbiter(orient_to_path=True, duration=4)
    quality = api.bake(frame_start=5).quality
    played = worlds(slow, range(5, 49))
    behind, turns = (
        degrees_between(ups(played), places(played)),
        turn_degrees(played[1:], played[:-1]),
    )
    assert quality[slow.name].lag == api.Measure(np.sum(behind > 1) / 24, 5 + np.argmax(behind))
    assert quality[slow.name].turn.value == pytest.approx(np.radians(turns.max()) * 24, rel=1e-3)
    assert quality[quick.name].lag.value == quality[free.name].lag.value == 0
    assert quality[moon.name].turn.value == pytest.approx(np.pi / 2)
    assert quality[moon.name].lag is quality[moon.name].slide is None


def test_a_walker_lags_while_it_turns_over_between_planets(scene):
    here, there = add_world("Here", 6), add_world("There", 4, (0, -5, 18))
    hero, scene.frame_end = set_walking(here, (0, 0, 6)), 110
    hero.nebula.jump.enabled, hero.nebula.align.speed = True, 2
    configure(hero.nebula.jump.takeoffs.add(), frame=20, velocity=(0, 0, 10))
    lag = api.bake().quality[hero.name].lag
    played = worlds(hero)
    away = places(played)[:, None] - [here.location, there.location]
    rules = np.argmax([6, 4] / np.linalg.norm(away, axis=2), axis=1)
    behind = degrees_between(ups(played), away[np.arange(110), rules])
    assert lag.value > 0.5
    assert lag.value == pytest.approx(np.sum(behind > 1) / 24, abs=0.1)
    assert behind[lag.frame - 1] == pytest.approx(behind.max(), abs=1)


def test_the_fastest_turn_names_its_frame():
    add_source()
    ship = add_aligned()
    key(ship, "rotation_euler", {1: (0, 0, 0), 19: (0, 0, 0.1), 20: (0, 0, 0.6)})
    turn = api.bake().quality[ship.name].turn
    assert (turn.value, turn.frame) == (pytest.approx(12), 20)
