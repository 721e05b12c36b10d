"""What touched on the flat still touches on the planet."""

import numpy as np
import pytest

from nebula_addon import api
from support.performances import bend, keep_on_floor, unanimated_mannequin
from support.scenes import (
    add_ball,
    add_box,
    add_rough_planet,
    bone_worlds,
    key,
    places,
    play,
    turn_degrees,
    worlds,
)
from support.scoring import Terrain, world_points

TOUCHING = 0.02 * 1.8
PLACES = [(0, 0, 0), (3, 2, 0), (-4, 1, 0), (1, -5, 0)]


def hand(rig, frames, side="R"):
    return bone_worlds(rig, frames)[:, rig.pose.bones.find(f"hand.{side}")]


def fingertips(rig, frames):
    return (hand(rig, frames) @ (0, 0.12, 0, 1))[:, :3]


def gap(a, b):
    return np.linalg.norm(a - b, axis=-1)


def shake_hands(way_of_one, way_of_other):
    """Each goes its way until frame 40, and they end face to face with their hands joined."""
    one, other = unanimated_mannequin(), unanimated_mannequin()
    other.rotation_euler.z = np.pi
    for rig in one, other:
        bend(rig, (30, 40), upper_arm__R=-70)
    apart = fingertips(one, [40])[0] - fingertips(other, [40])[0]
    for rig, way, end in (one, way_of_one, np.zeros(3)), (other, way_of_other, apart):
        key(rig, "location", {frame: end + place for frame, place in way.items()})
    return one, other


@pytest.mark.parametrize("place", PLACES)
def test_two_that_come_from_afar_shake_hands(place):
    ways = ({1: np.add(place, start), 40: place} for start in [(0, 3, 0), (4, -3, 0)])
    one, other = shake_hands(*ways)
    api.put_on_planet([one, other], add_rough_planet())
    assert gap(fingertips(one, [44, 48]), fingertips(other, [44, 48])).max() < TOUCHING


def test_they_meet_after_ways_that_would_not_close_on_a_ball(scene):
    corners = [(0, 0, 0), (5, 0, 0), (5, 5, 0), (0, 5, 0), (0, 0, 0)]
    one, other = shake_hands({1: (0, 0, 0)}, dict(zip((1, 10, 20, 30, 40), corners, strict=True)))
    api.put_on_planet([one, other], add_ball(6, (0, 0, -6)))
    api.bake()
    assert gap(fingertips(one, [48]), fingertips(other, [48])) < TOUCHING
    assert gap(*places(worlds(one, [14, 20]))) < 1e-3
    assert gap(places(worlds(other))[1:], places(worlds(other))[:-1]).max() < 0.9


def pick_up(place, scene):
    """It stoops for a crate, takes it by a constraint on frame 30, and stands up."""
    scene.frame_end, rig = 72, unanimated_mannequin()
    rig.location = place
    for frames in (1, 24), (60, 36):
        bend(rig, frames, spine=55, chest=20, thigh=-75, shin=90, foot=-15, upper_arm__R=-65)
    keep_on_floor(rig)
    x, y, z = fingertips(rig, [30])[0]
    crate = add_box("Crate", (x, y, z / 2), (0.3, 0.3, z))
    held = crate.constraints.new("CHILD_OF")
    held.target, held.subtarget = rig, "hand.R"
    held.inverse_matrix = np.linalg.inv(hand(rig, [30])[0]).T.tolist()
    key(crate, 'constraints["Child Of"].influence', {1: 0, 30: 1}, "CONSTANT")
    return rig, crate


@pytest.mark.parametrize("place", PLACES)
def test_a_prop_lies_still_until_the_hand_takes_it(place, scene, shown):
    rig, crate = pick_up(place, scene)
    frames, grip = (
        range(26, 73),
        np.linalg.inv(worlds(crate, [30])[0]) @ (*fingertips(rig, [30])[0], 1),
    )
    planet = add_rough_planet()
    api.put_on_planet([crate, rig], planet)
    moved, terrain = shown(crate), Terrain(planet)
    assert gap(places(moved[:29]), places(moved[:1])).max() < 1e-3
    lying = terrain.clearance(terrain.local(play(lambda: world_points(crate), [10])[0]))[0]
    assert abs(lying.min()) < 0.01
    assert gap((moved[25:] @ grip)[:, :3], fingertips(rig, frames)).max() < TOUCHING
    assert turn_degrees(moved[1:], moved[:-1]).max() < 8


@pytest.mark.parametrize("place", PLACES[:2])
def test_feet_stand_on_a_prop_and_a_cup_stays_on_its_table(place):
    rig, lift = unanimated_mannequin(), np.add(place, (0, -1, 0.4))
    key(rig, "location", {1: place, 14: place, 20: lift + np.array([0, 0.5, 0.3]), 26: lift})
    table = add_box("Table", lift - (0, 0, 0.2), (1.2, 0.8, 0.4))
    cup = add_box("Cup", lift + np.array([0.5, 0, 0.05]), (0.1, 0.1, 0.1))
    foot = rig.pose.bones.find("foot.L")

    def on_table():
        both = np.stack([bone_worlds(rig, [40])[0, foot], worlds(cup, [40])[0]])
        return places(np.linalg.inv(worlds(table, [40])) @ both) * table.scale

    flat = on_table()
    api.put_on_planet([rig, table, cup], add_rough_planet())
    assert gap(on_table(), flat).max() < 0.01
