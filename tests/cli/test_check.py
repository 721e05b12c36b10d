from pathlib import Path

import bpy

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from support.command_line import files_in, read_report, save
from support.scenes import add_aligned, add_ball, add_orbiter, add_source, fly_circle


def test_check_finds_wrong_settings_old_bakes_and_poor_motion_and_writes_nothing(nebula):
    add_source()
    ship = add_aligned(speed=100)
    fly_circle(ship, turns=0.25)
    save("in/unbaked.blend")
    api.bake()
    save("in/good.blend")
    ship.nebula.align.speed = 1
    save("in/old.blend")
    api.bake()
    save("in/slow.blend")
    ship.nebula.align.speed, ship.nebula.forward_axis = 100, "Z"
    add_orbiter(axis=(0, 0, 0))
    save("in/wrong.blend")
    before = {path: path.read_bytes() for path in sorted(Path("in").iterdir())}

    call = nebula("check", *before, "--max-lag", 0.1, "--max-turn", 4, "--report", "report.json")

    assert call.status == 1
    good, old, slow, unbaked, wrong = read_report().values()
    assert (good["status"], good["errors"], good["warnings"]) == ("done", [], [])
    assert '"Ship": turn 3.43 rad/s' in call.out
    assert "out of date" in old["errors"][0]
    assert ["--max-lag" in error for error in slow["errors"]] == [True]
    assert (unbaked["status"], unbaked["errors"]) == ("failed", ['"Ship": it is not baked'])
    assert [error.split()[1] for error in wrong["errors"]] == ["orbit.axis", "forward_axis"]
    assert {path: path.read_bytes() for path in Path("in").iterdir()} == before
    assert files_in(".") == ["in", "report.json"]


def test_only_a_limit_fails_an_actor_that_is_unbaked_or_cannot_be_measured(nebula, scene):
    rig = add_mannequin(scene)
    bpy.data.batch_remove(bpy.data.actions)
    api.walk_on_planet(rig, add_ball(location=(0, 0, -10), subdivisions=3)).nebula.walk.speed = 1
    add_orbiter()  # which has no feet to be measured
    save("unbaked.blend")
    api.bake()
    save("glider.blend")
    call = nebula("check", "unbaked.blend", "glider.blend")
    assert (call.status, call.err.count("it is not baked")) == (0, 2)
    assert nebula("check", "glider.blend", "--max-slide", 2, "--report", "report.json").status == 1
    (error,) = read_report()["glider.blend"]["errors"]
    assert error.startswith('"Mannequin": slide cannot be measured')
