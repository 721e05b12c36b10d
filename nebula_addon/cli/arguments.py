"""The commands and their options. Whatever is wrong here ends with exit status 2."""

import re
from argparse import Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from . import values
from .console import WRONG_CALL, one_line
from .paths import user_path

_EXAMPLES = {
    "demo": ["demo -o nebula-demo"],
    "walk": [
        "walk hero.glb --radius 10 -o walk.blend --preview walk.mp4",
        "walk fox.glb --action Walk --height 60cm --planet rock.obj -o fox.blend",
        "walk hero.fbx --action Walking.fbx --loop -o hero.blend --export glb --export-only actors",
    ],
    "bake": [
        "bake shot_010.blend shot_020.blend -o baked --export glb",
        "bake shot_010.blend -o test.blend --frames 1:48 --objects Hero",
    ],
    "run": [
        "run shots.toml -o baked --jobs 4 --resume --report baked/report.json",
        "run shots.toml -o /shared/baked --scheduler tcp://127.0.0.1:8786",
    ],
    "check": ["check baked/*.blend --max-slide 2 --max-sink 1"],
}
_STATUSES = "exit status: 0 all done, 1 some input failed, 2 a wrong call, 130 interrupted"
_THRESHOLDS = {
    "slide": ("PERCENT", "planted feet slide more of the distance walked"),
    "sink": ("PERCENT", "a foot sinks more of the body's height"),
    "turn": ("RADIANS", "an actor turns more in a second"),
    "lag": ("S", "an actor lags behind gravity for longer"),
}


class _Parser(ArgumentParser):
    def __init__(self, examples: list[str], **options: Any) -> None:
        lines = "".join(f"  nebula {example}\n" for example in examples)
        super().__init__(
            epilog=f"examples:\n{lines}\n{_STATUSES}",
            formatter_class=RawDescriptionHelpFormatter,
            # An abbreviation in a script would break as soon as a similar flag is added.
            allow_abbrev=False,
            **options,
        )
        # So that -10:50 and -33,151 are values, as they are from Python 3.14 on.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(WRONG_CALL, f"error: {one_line(message)} (see {self.prog} --help)\n")


class _Version(Action):
    """As argparse's own, but it finds the versions only when it is asked."""

    def __call__(self, parser: ArgumentParser, *_arguments: object, **_options: object) -> None:
        from .versions import versions

        print(versions(), flush=True)
        parser.exit()


def parse(arguments: list[str]) -> Namespace:
    parser = _Parser(
        [examples[0] for examples in _EXAMPLES.values()],
        prog="nebula",
        description="Gravity-aligned animation for Blender.",
    )
    text = "show the versions of Nebula and Blender"
    parser.add_argument("--version", action=_Version, nargs=0, help=text)
    commands: Any = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, adders in (
        ("demo", "Build, bake and render a small scene", [_demo]),
        ("walk", "Put a character on a planet and bake its walk", [_walk, _writing]),
        ("bake", "Bake all that Nebula drives in these files", [_bake, _batch]),
        ("run", "Make every shot of a shot file", [_run, _batch]),
        ("check", "Find wrong settings, old bakes and poor motion", [_check, _parallel]),
    ):
        command = commands.add_parser(
            name, examples=_EXAMPLES[name], help=summary, description=f"{summary}."
        )
        for add in adders:
            add(command)
        if name != "demo":
            _switch(command, "--allow-scripts", "run the Python in .blend files that you trust")
        _switch(command, "--verbose", "show Blender's output too")
    return parser.parse_args(arguments)


def _option(
    command: Any, flag: str, read: Callable[[str], object], metavar: str, text: str, **more: Any
) -> None:
    command.add_argument(*flag.split(), type=read, metavar=metavar, help=text, **more)


def _switch(command: ArgumentParser, flag: str, text: str) -> None:
    command.add_argument(flag, action="store_true", help=text)


def _demo(command: ArgumentParser) -> None:
    text = "the folder to write to (default: nebula-demo)"
    _option(command, "-o --output", user_path, "DIR", text, default=Path("nebula-demo"))


def _walk(command: ArgumentParser) -> None:
    _option(
        command, "character", user_path, "CHARACTER", "a glTF, VRM, FBX, BVH, USD or .blend file"
    )
    _option(command, "-o --output", _ending(".blend"), "OUT.blend", "the result", required=True)
    text = "an OBJ, glTF, PLY, STL or .blend file (default: a generated planet)"
    _option(command, "--planet", user_path, "MESH", text)
    text = "the planet's mean radius, such as 12, 12m or 0.5km"
    _option(command, "--radius", values.length, "LENGTH", text)
    _option(command, "--height", values.length, "LENGTH", "scale the character to this")
    text = "a clip's name, a file, or FILE:NAME (default: the clip that walks)"
    _option(command, "--action", str, "NAME_OR_FILE", text)
    _option(command, "--idle", str, "NAME_OR_FILE", "the clip for standing")
    _option(command, "--run", str, "NAME_OR_FILE", "the clip for high speed")
    _switch(command, "--as-animated", "put the clip on the planet as it was performed")
    length = command.add_mutually_exclusive_group()
    _option(length, "--seconds", values.positive, "S", "how long it walks (default: 10)")
    _option(length, "--frames", values.frame_range, "A:B", "the same, as a range")
    _option(command, "--fps", values.frame_rate, "N", "the frame rate; clips keep their speed")
    _option(command, "--start", values.place, "LAT,LON", "where it sets off, as 45,90 or 45N,90E")
    _option(command, "--heading", values.degrees, "ANGLE", "which way: 0 is north, and 90 east")
    text = "a place to go through; may be repeated, and it stops at the last"
    _option(command, "--via", values.place, "LAT,LON", text, action="append")
    _switch(command, "--loop", "make one lap that repeats exactly")
    _option(command, "--crowd", _crowd_of, "N", "scatter so many copies of it over the planet too")
    _option(command, "--preview", _ending(".mp4"), "OUT.mp4", "render a movie too")


def _crowd_of(count: str) -> list[dict[str, int]]:
    return [{"count": values.count(count)}]


def _blend_files(command: ArgumentParser) -> None:
    command.add_argument("files", type=user_path, nargs="+", metavar="FILE.blend")
    _option(command, "--frames", values.frame_range, "A:B", "default: the scene's range")


def _bake(command: ArgumentParser) -> None:
    _blend_files(command)
    text = "a folder, or with one input a .blend name"
    _option(command, "-o --output", user_path, "OUT", text, required=True)
    _option(command, "--objects", str, "NAME", "bake only these", nargs="+")


def _run(command: ArgumentParser) -> None:
    command.add_argument("shots", type=user_path, metavar="SHOTS.toml")
    _option(
        command, "-o --output", user_path, "DIR", "each shot becomes DIR/NAME.blend", required=True
    )
    text = "make only these shots; wildcards work"
    _option(command, "--only", str, "SHOT", text, nargs="+", action="extend")


def _check(command: ArgumentParser) -> None:
    _blend_files(command)
    for name, (unit, text) in _THRESHOLDS.items():
        _option(command, f"--max-{name}", values.not_negative, unit, f"fail if {text}")


def _parallel(command: ArgumentParser) -> None:
    where = command.add_mutually_exclusive_group()
    _option(where, "--jobs", values.count, "N", "work on so many shots at once (default: 1)")
    _option(where, "--scheduler", str, "ADDRESS", "work on this Dask cluster")
    _option(command, "--time-limit", values.positive, "S", "fail a shot that takes longer")
    _option(command, "--report", _ending(".json"), "FILE.json", "write what became of each shot")


def _batch(command: ArgumentParser) -> None:
    _parallel(command)
    _switch(command, "--resume", "skip shots that are up to date")
    _writing(command)


def _writing(command: ArgumentParser) -> None:
    text = "write this beside each output; may be repeated"
    formats = "|".join(values.EXPORTS)
    _option(command, "--export", values.export_format, formats, text, action="append")
    text = 'export only these objects, or with "actors" all that Nebula moves, without the planets'
    _option(command, "--export-only", str, "NAME", text, nargs="+", action="extend")
    _switch(command, "--overwrite-input", "allow an output to replace an input")


def _ending(suffix: str) -> Callable[[str], Path]:
    def path(text: str) -> Path:
        if Path(text).suffix.lower() != suffix:
            raise values.BadValueError(f'"{text}" must end in {suffix}')
        return user_path(text)

    return path
