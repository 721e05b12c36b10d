import math
from pathlib import Path

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.cli.shots import CROWD_READERS, read_shots
from nebula_addon.scene.bakes.record import is_baked
from nebula_addon.scene.crowds.members import members_of
from nebula_addon.scene.properties.crowd import NebulaCrowd
from support.command_line import all_keys, load, save, write_shots
from support.scenes import add_box, add_object, keys_of, places, worlds
from support.worlds import add_world


def crowds_of(lines, defaults=""):
    Path("shots.toml").write_text(f'{defaults}\n[[shot]]\nname = "a"\n{lines}', encoding="utf-8")
    return read_shots(Path("shots.toml"), Path("out"))[0].crowd


def test_a_shot_file_has_a_key_for_each_setting_of_a_crowd():
    own = [prop for prop in NebulaCrowd.bl_rna.properties if prop.is_runtime and not prop.is_hidden]
    assert CROWD_READERS.keys() == {prop.identifier for prop in own} - {"name"}


@pytest.mark.parametrize(
    "lines",
    [
        'crowd = {count = 5, max_slope = "30deg", spread = 2, size_variation = 0.2}',
        '[shot.Crowd]\nCount = "5"\nmax-slope = "30°"\nspread = "200 cm"\nsize-variation = "20%"',
        '[[shot.crowd]]\ncount = 5\nmax_slope = "0.5235988rad"\nspread = 2\nsize_variation = 0.2',
    ],
    ids=["inline", "typed by hand", "listed"],
)
def test_a_crowd_means_the_same_however_it_is_written(lines):
    wanted = {"count": 5, "max_slope": math.pi / 6, "spread": 2, "size_variation": 0.2}
    assert crowds_of(f'character = "a.glb"\n{lines}') == [pytest.approx(wanted)]


def test_a_shot_adds_to_the_default_crowd_or_does_without():
    defaults = '[defaults]\ncharacter = "a.glb"\ncrowd = {count = 9, seed = 2}'
    assert crowds_of("crowd = 4", defaults) == [{"count": 4, "seed": 2}]
    assert crowds_of("crowd = false", defaults) == []


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        ("crowd = 0", 4, "above zero"),
        ("crowd = true", 4, "not a number"),
        ("crowd = 5", 4, "no models"),
        ('crowd = {models = "A"}', 4, "no count"),
        ('crowd = {models = "A", count = 2.5}', 4, "whole number"),
        ('[shot.crowd]\nmodels = "A"\ncuont = 5', 6, 'did you mean "count"'),
        ('[shot.crowd]\nkind = "flet"', 5, 'did you mean "FLEET"'),
        ("[shot.crowd]\ninclination = 2", 5, "no unit"),
        ("[shot.crowd]\nsize_variation = 20", 5, '"90%"'),
        ('[shot.crowd]\nmodels = "A"\ncount = 5\ntumble = 2', 7, "no use"),
    ],
)
def test_a_mistake_in_a_crowd_stops_the_run_and_gives_its_line(nebula, lines, line, cause):
    write_shots(a=f'file = "a.blend"\n{lines}')
    nebula("run", "shots.toml", "-o", "out").assert_refused(2, f"line {line}:", "crowd", cause)


@pytest.mark.slow
def test_shots_add_crowds_and_rescatter_those_of_the_file(nebula, scene):
    planet, hero = add_world(), add_mannequin(scene)
    hero.location.z = 10
    rock, flag = add_box("Rock", (30, 0, 0), (1, 1, 1)), add_object("Flag", (10, 0, 0))
    api.add_crowd(rock, planet, 3, kind="RING")
    save("in.blend")
    api.add_crowd(hero, planet, 2, seed=4, target=flag)
    api.bake()
    by_hand = {obj.name: keys_of(obj) for obj in scene.objects}
    write_shots(
        walk="""file = "in.blend"
        crowd = {models = "Mannequin", count = 2, seed = 4, target = "Flag"}""",
        long='file = "in.blend"\nframes = "1:100"\ncrowd = {models = "Mannequin", count = 1}',
        more="""file = "in.blend"
        set."Debris Ring".crowd = {count = 7, models = ["Rock"]}
        crowd = [{kind = "fleet", models = "Rock", count = 4}]""",
        full='file = "in.blend"\ncrowd = {models = "Mannequin", count = 50, spread = 2}',
    )

    nebula("run", "shots.toml", "-o", "out").assert_refused(1, '"full"', "room for only")

    assert all_keys("out/walk.blend") == by_hand
    (walker,) = members_of(load("out/long.blend").objects["Crowd"])
    assert np.linalg.norm(np.diff(places(worlds(walker, [99, 100])), axis=0)) > 0.03
    objects = load("out/more.blend").objects
    copies = [members_of(objects[name]) for name in ("Debris Ring", "Fleet")]
    assert [sum(map(is_baked, members)) for members in copies] == [7, 4]


@pytest.mark.slow
def test_a_member_is_set_after_its_crowd_is_scattered(nebula, scene):
    planet, hero = add_world(), add_mannequin(scene)
    hero.location.z, scene.frame_end = 10, 12
    api.add_crowd(hero, planet, 1)
    save("in.blend")
    write_shots(
        a="""file = "in.blend"
        set."Mannequin.001".walk.lean = 0.25
        set."Mannequin.002".walk.lean = 0.5
        set.Crowd.crowd = {count = 2, max_slope = "25deg"}""",
        b='file = "in.blend"\nset.Crowd.crowd.count = 2\nset."Mannequin.003".walk.lean = 1',
    )
    nebula("run", "shots.toml", "-o", "out").assert_refused(1, '"Mannequin.003" is not an object')
    crowd = load("out/a.blend").objects["Crowd"]
    assert [member.nebula.walk.lean for member in members_of(crowd)] == [0.25, 0.5]
    assert crowd.nebula.crowd.max_slope == pytest.approx(math.radians(25))


@pytest.mark.slow
def test_walk_scatters_copies_of_its_character(nebula, scene):
    add_mannequin(scene)
    save("hero.blend")
    call = nebula("walk", "hero.blend", "--crowd", 3, "--seconds", 1, "-o", "out.blend")
    assert (call.status, call.err) == (0, "")
    members = members_of(load("out.blend").objects["Crowd"])
    assert [is_baked(obj) for obj in members] == [True] * 3
    assert {obj.data for obj in members} == {bpy.data.objects["Mannequin"].data}
