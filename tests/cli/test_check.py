from pathlib import Path

from nebula_addon import api
from support.command_line import files_in, read_report, save
from support.scenes import add_aligned, add_orbiter, add_source, fly_circle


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
    assert (unbaked["status"], unbaked["warnings"]) == ("done", ['"Ship": it is not baked'])
    assert [error.split()[1] for error in wrong["errors"]] == ["orbit.axis", "forward_axis"]
    assert {path: path.read_bytes() for path in Path("in").iterdir()} == before
    assert files_in(".") == ["in", "report.json"]
