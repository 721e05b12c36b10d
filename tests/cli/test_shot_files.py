import unicodedata
from dataclasses import replace
from itertools import count
from pathlib import Path

import bpy
import pytest

from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.cli.shots import read_shots
from nebula_addon.scene.animation import curves
from support.command_line import ROOT, all_keys, files_in, load, read_report, save, write_shots
from support.scenes import add_ball, add_object, add_orbiter, add_source, key

CLEAN = """\
[defaults]
radius = 12
export = "glb"

[[shot]]
name = "été"
character = "rigs/new héros.glb"
height = 0.7
"""


def shots_of(data):
    Path("shots.toml").write_bytes(data.encode() if isinstance(data, str) else data)
    jobs = read_shots(Path("shots.toml"), Path("out"))
    return [replace(job, place="", source=Path(job.source)) for job in jobs]


@pytest.mark.parametrize(
    "saved",
    [
        *(
            CLEAN.encode(name)
            for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("/", "\\\\"),
        CLEAN.replace("/", "\\").replace('"', "'"),
        CLEAN.replace("héros", "h\\u00e9ros"),
        CLEAN.replace("héros", unicodedata.normalize("NFD", "héros")),
        CLEAN.replace("rigs", "Rigs").replace(".glb", ".GLB"),
        CLEAN.replace('"glb"', '["GLB", ".glb"]'),
        CLEAN.replace("radius", "Radius").replace("[shot]", "[Shot]"),
        *(CLEAN.replace("12", f'"{length}"') for length in ("12", "12 m", "12M", "0.012KM")),
        CLEAN.replace("0.7", '"70cm"'),
        "version = 1\n" + CLEAN,
    ],
    ids=count(),
)
def test_a_shot_file_means_the_same_however_it_is_saved(saved):
    character = Path("rigs/new héros.glb").absolute()
    character.parent.mkdir()
    character.touch()
    (shot,) = shots_of(CLEAN)
    assert (shot.source, shot.radius, shot.height) == (character, 12, 0.7)
    assert [path.name for path in shot.outputs] == ["été.blend", "été.glb"]
    assert shots_of(saved) == [shot]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("0.7", "0,7", 8, "comma"),
        ("0.7", '"0,7 m"', 8, "comma"),
        ("0.7", "7m", 8, "quotes"),
        (" = ", "\xa0=\xa0", 2, "no-break space"),
        ("height", "\xa0height", 8, "no-break space"),
        ("0.7", "\xa00.7", 8, "no-break space"),
        ("0.7\n", "0.7\n\x1a", 9, "Ctrl-Z"),
        ("0.7\n", "0.7 # m\x1a", 8, "Ctrl-Z"),
        ("[[shot]]", "\ufeff[[shot]]", 5, "U+FEFF"),
        ("0.7", "nan", 8, "no length"),
        ("0.7", "true", 8, "no length"),
        ("12", "-12", 2, "above zero"),
        ("height", "hieght", 8, 'did you mean "height"'),
        ("[defaults]", "[default]", 1, 'did you mean "defaults"'),
        ("[[shot]]", "[shot]", 5, "double brackets"),
        ("radius", "jobs", 2, "command line"),
        ("radius = 12", "allow-scripts = true", 2, "command line"),
        ('"glb"', '"gbl"', 3, "glb"),
        ("height = 0.7", 'objects = "Hero"', 8, "only to a shot with a file"),
        ("height = 0.7", 'frames = "1:5"\nseconds = 2', 8, "remove one"),
        ("height = 0.7", 'start = "100,5"', 8, "latitude"),
        ("height = 0.7", 'file = "a.blend"', 5, "either"),
        ("height = 0.7", 'preview = "../a.mp4"', 8, "outside"),
        ('name = "été"', "", 5, "no name"),
        ("0.7", '0.7\n[[shot]]\nname = "ÉTÉ"\nfile = "a.blend"', 9, "line 5"),
        ("[defaults]", "warp = 9\nversion = 2\n[defaults]", 2, "newer Nebula"),
        *(('"été"', f"'{n}'", 6, "outside") for n in ("../a", "..\\a", "/a", "C:\\a")),
    ],
)
def test_a_mistake_gets_one_line_with_its_place_and_cause(nebula, old, new, line, cause):
    Path("shots.toml").write_text(CLEAN.replace(old, new), encoding="utf-8")
    nebula("run", "shots.toml", "-o", "out").assert_refused(2, f"shots.toml, line {line}:", cause)
    assert files_in(".") == ["shots.toml"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no shots"),
        (CLEAN.encode("cp1252"), "line 6: this is not Unicode"),
        (CLEAN.replace("\n", "\r").encode("cp1252"), "line 6: this is not Unicode"),
        (CLEAN.encode("utf-16")[:-1], "line 8: this is not Unicode"),
        (b"[[shot]]\n" * 100_001, "100,000 shots"),
        (b"#" * (32 * 2**20 + 1), "32 MiB"),
    ],
    ids=count(),
)
def test_a_file_that_cannot_be_used_is_refused_at_once(nebula, data, cause):
    Path("shots.toml").write_bytes(data)
    nebula("run", "shots.toml", "-o", "out").assert_refused(2, "shots.toml", cause)


def test_a_shot_sets_any_kind_of_property_or_says_why_not(nebula, scene):
    odd = 'Moon "1".[x]'
    moon, planet = add_orbiter(odd), add_source()
    key(planet, "nebula.gravity.surface_gravity", {1: 5})
    curves.assign(
        add_source("Twin"), planet.animation_data.action, curves.slot_of(planet.animation_data)
    )
    add_mannequin(scene), add_ball(name="Ground", location=(0, 0, -10), subdivisions=2)
    save("in.blend")
    moon.nebula.orbit.axis, moon.nebula.orbit.spin_clockwise = (0, 1, 1), True
    moon.nebula.orbit.duration = 2
    save("by hand.blend")
    mistakes = {
        "set.Plnet.gravity.radius = 1": 'did you mean "Planet"',
        "set.Planet.gravity.radios = 1": 'did you mean "gravity.radius"',
        "set.Planet.gravity.radius = -1": "the least is 0",
        "set.Planet.gravity.radius = '1,5'": "comma",
        "set.Planet.gravity.priority = 1.5": "whole number",
        "set.Planet.gravity.falloff = 'constnt'": 'did you mean "CONSTANT"',
        "set.Planet.orbit.axis = [1, 2]": "3 numbers",
        "set.Planet.baked.record = 'x'": "no setting",
        "set.Mannequin.walk.action = 'Stroll'": "Walk",
        "set.Planet.001.gravity.radius = 1": 'write set."Planet.001"',
        "set.Planet.jump.takeoffs = [40]": "keys frame, velocity",
        "set.Planet.jump.takeoffs = [{frme = 4}]": 'did you mean "jump.takeoffs[0].frame"',
        "objects = 'Nobody'": "Nobody",
    }
    write_shots(
        hand="file = 'by hand.blend'",
        orbit=f"set.'{odd}'.orbit = {{axis = [0, 1, 1], spin-clockwise = true}}",
        all="""scene.combine = "sum"
        [shot.set]
        Twin.gravity.surface_gravity = 2
        Planet = {gravity.radius = "0.5 KM", gravity.falloff = "Inverse", forward_axis = "-x"}
        [shot.set.Mannequin.walk]
        planet = "Ground"
        action = "run"
        feet = ["foot.L", "foot.R"]""",
        **{f"bad{n}": lines for n, lines in enumerate(mistakes)},
    )
    with Path("shots.toml").open("a") as file:
        file.write(f"[defaults]\nfile = 'in.blend'\nseconds = 3\nset.'{odd}'.orbit.duration = 2")

    call = nebula("run", "shots.toml", "-o", "out")

    lines = call.err.splitlines()
    warning, idle = sorted(lines[:2], reverse=True)
    errors = lines[2:]
    assert '"Mannequin": walk.enabled is off' in idle
    assert '"Twin": gravity.surface_gravity' in warning and "muted" in warning
    for n, (cause, line) in enumerate(zip(mistakes.values(), errors, strict=True)):
        assert "shots.toml, line" in line and f'"bad{n}"' in line and cause in line
    assert all_keys("out/orbit.blend") == all_keys("out/hand.blend")
    assert load("out/all.blend").nebula.combine == "SUM"
    bpy.context.scene.frame_set(2)
    pulls = [bpy.data.objects[name].nebula.gravity.surface_gravity for name in ("Planet", "Twin")]
    assert pulls == [5, 2]
    own, walk = bpy.data.objects["Planet"].nebula, bpy.data.objects["Mannequin"].nebula.walk
    assert (own.gravity.radius, own.gravity.falloff, own.forward_axis) == (500, "INVERSE", "NEG_X")
    assert (walk.planet.name, walk.action.name) == ("Ground", "Run")
    assert [foot.name for foot in walk.feet] == ["foot.L", "foot.R"]


def test_a_shot_sets_the_legs_of_a_flight_and_the_takeoffs_of_a_jump(nebula):
    add_ball(subdivisions=2).nebula.gravity.enabled = True
    add_object("Ship", (0, 0, 11)), add_object("Crate", (11, 0, 0)), add_object("Pad", (0, 10, 0))
    save("in.blend")
    write_shots(
        a="""file = "in.blend"
        set.Crate.jump = {enabled = true, takeoffs = [{frame = 4, velocity = [0, 1, 6]}]}
        set.Ship.flight.enabled = true
        [[shot.set.Ship.flight.legs]]
        frame-end = 40
        altitude = "8m"
        [[shot.set.Ship.flight.legs]]
        kind = "land"
        frame-start = 50
        site = "Pad"
        """
    )
    assert nebula("run", "shots.toml", "-o", "out")[::2] == (0, "")
    objects = load("out/a.blend").objects
    (takeoff,) = objects["Crate"].nebula.jump.takeoffs
    assert (takeoff.frame, takeoff.velocity[:]) == (4, (0, 1, 6))
    launch, land = objects["Ship"].nebula.flight.legs
    assert (launch.kind, launch.frame_end, launch.altitude) == ("LAUNCH", 40, 8)
    assert (land.kind, land.frame_start, land.site) == ("LAND", 50, objects["Pad"])


def test_a_preview_is_named_as_its_shot_is():
    (shot,) = shots_of('[[shot]]\nname = "a.blend"\nfile = "in.blend"\npreview = true')
    assert [path.name for path in shot.outputs] == ["a.blend", "a.mp4"]


@pytest.mark.slow
def test_the_manuals_shot_file_runs_and_passes_check(nebula):
    shots = ROOT / "sample_scenes" / "shots.toml"
    assert shots.read_text() in (ROOT / "docs" / "command-line.md").read_text()
    call = nebula("run", shots, "-o", "out", "--report", "report.json")
    assert call.status == 0, call
    report = read_report()
    written = [Path(path).name for path in report["stroll"]["outputs"]]
    assert written == ["stroll.blend", "stroll.glb"]
    lags = [
        report[name]["quality"]["Shuttle"]["lag"]["value"] for name in ("ships", "heavy-shuttle")
    ]
    assert lags[0] == 0 < lags[1]
    call = nebula("check", *Path("out").glob("*.blend"), "--max-slide", 2, "--max-sink", 1)
    assert (call.status, call.err) == (0, "")
