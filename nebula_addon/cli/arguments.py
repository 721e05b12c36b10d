"""The commands and their options. Whatever is wrong here ends with exit status 2."""

import math
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any, NoReturn

_METRES = {"": 1.0, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3}
_LAST_FRAME = 1_048_574  # Blender's own limit
_EXAMPLES = """examples:
  nebula demo
  nebula walk hero.glb --radius 10 -o walk.blend --preview walk.mp4
  nebula bake shot_010.blend shot_020.blend -o baked

exit status: 0 all done, 1 some input failed, 2 a wrong call"""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def parse(arguments: list[str]) -> Namespace:
    parser = _Parser(
        prog="nebula",
        description="Gravity-aligned animation for Blender.",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add in (_add_demo, _add_walk, _add_bake):
        add(commands).add_argument(
            "--verbose", action="store_true", help="show Blender's output too"
        )
    options = parser.parse_args(arguments)
    if problem := _clash(options):
        commands.choices[options.command].error(problem)
    return options


def _command(commands: Any, name: str, summary: str) -> ArgumentParser:
    return commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")


def _add_demo(commands: Any) -> ArgumentParser:
    demo = _command(commands, "demo", "build, bake and render a small scene")
    demo.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("nebula-demo"),
        metavar="DIR",
        help="the folder to write to (default: nebula-demo)",
    )
    return demo


def _add_walk(commands: Any) -> ArgumentParser:
    walk = _command(commands, "walk", "put a character on a planet and bake its walk")
    walk.add_argument("character", type=Path, help="a glTF, FBX, BVH, USD or .blend file")
    walk.add_argument(
        "-o",
        "--output",
        type=_ending(".blend"),
        required=True,
        metavar="OUT.blend",
        help="the file to write",
    )
    walk.add_argument(
        "--planet",
        type=Path,
        metavar="MESH",
        help="an OBJ, glTF, PLY, STL or .blend file (default: a generated planet)",
    )
    walk.add_argument(
        "--radius",
        type=length,
        metavar="LENGTH",
        help="the planet's mean radius, such as 12, 12m or 0.5km",
    )
    walk.add_argument("--height", type=length, metavar="LENGTH", help="scale the character to this")
    walk.add_argument("--action", metavar="NAME", help="the clip (default: the one that walks)")
    walk.add_argument(
        "--seconds",
        type=_positive,
        default=10.0,
        metavar="S",
        help="how long it walks (default: 10)",
    )
    walk.add_argument(
        "--preview", type=_ending(".mp4"), metavar="OUT.mp4", help="render a movie too"
    )
    _allow_overwriting(walk)
    return walk


def _add_bake(commands: Any) -> ArgumentParser:
    bake = _command(commands, "bake", "bake all that Nebula drives in these files")
    bake.add_argument("files", type=Path, nargs="+", metavar="FILE.blend")
    bake.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help="a folder, or with one input a .blend name",
    )
    bake.add_argument(
        "--frames", type=frame_range, metavar="A:B", help="default: the scene's range"
    )
    bake.add_argument("--objects", nargs="+", metavar="NAME", help="bake only these")
    _allow_overwriting(bake)
    return bake


def _allow_overwriting(command: ArgumentParser) -> None:
    command.add_argument(
        "--overwrite-input", action="store_true", help="allow an output to replace an input"
    )


def bake_outputs(options: Namespace) -> list[Path]:
    output: Path = options.output
    if output.suffix.lower() == ".blend" and not output.is_dir():
        return [output] * len(options.files)
    return [output / path.name for path in options.files]


def _clash(options: Namespace) -> str | None:
    if options.command == "demo":
        return None
    if options.command == "bake":
        inputs, outputs = options.files, bake_outputs(options)
    else:
        inputs, outputs = [options.character, options.planet], [options.output]
    read, written = {_identity(path) for path in inputs if path}, set()
    for output in outputs:
        if (identity := _identity(output)) in written:
            return (
                f'two inputs would both be written to "{output}"; give -o a folder, or rename one'
            )
        if identity in read and not options.overwrite_input:
            return f'"{output}" is also an input; choose another output, or give --overwrite-input'
        written.add(identity)
    return None


def _identity(path: Path) -> object:
    """The same for two names of one file."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def length(text: str) -> float:
    """In metres."""
    match = re.fullmatch(r"\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*([a-z]*)\s*", text.lower())
    if match is None or match[2] not in _METRES:
        raise ArgumentTypeError(f'"{text}" is no length; write it like 12, 1.8m or 0.5km')
    return _positive(match[1]) * _METRES[match[2]]


def _positive(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise ArgumentTypeError(f'"{text}" is not a number above zero')
    return value


def frame_range(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(-?\d+)\s*:\s*(-?\d+)\s*", text)
    if match is None or max(abs(int(match[1])), abs(int(match[2]))) > _LAST_FRAME:
        raise ArgumentTypeError(f'"{text}" is no frame range; write it like 1:250')
    if int(match[1]) > int(match[2]):
        raise ArgumentTypeError(f'"{text}" is reversed; put the first frame first')
    return int(match[1]), int(match[2])


def _ending(suffix: str) -> Any:
    def path(text: str) -> Path:
        if Path(text).suffix.lower() != suffix:
            raise ArgumentTypeError(f'"{text}" must end in {suffix}')
        return Path(text)

    return path
