"""Numbers, lengths, frame ranges and names as people write them, in a flag or a shot file."""

import math
import re
from argparse import ArgumentTypeError
from collections.abc import Iterable
from difflib import get_close_matches

from ..core.errors import NebulaError

EXPORTS = ("glb", "fbx", "usd", "abc")
_METRES = {"": 1.0, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3}
_LAST_FRAME = 1_048_574  # Blender's own limit
_MOST_FPS = 1000
_MOST_LISTED = 12


class BadValueError(NebulaError, ArgumentTypeError):
    """A value that cannot be used. Whoever catches the error says where the value was."""


def number(value: object) -> float:
    text = _text(value)
    try:
        found = float(text)
    except ValueError:
        found = math.nan
    if not math.isfinite(found):
        raise BadValueError(f'"{value}" is not a number')
    return found


def not_negative(value: object) -> float:
    if (found := number(value)) < 0:
        raise BadValueError(f'"{value}" is below zero')
    return found


def positive(value: object) -> float:
    return _above_zero(number(value), value)


def count(value: object) -> int:
    if not (found := positive(value)).is_integer():
        raise BadValueError(f'"{value}" is not a whole number')
    return int(found)


def distance(value: object) -> float:
    """Read a distance of either sign, as metres."""
    match = re.fullmatch(
        r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([a-z]*)", _text(value).lower()
    )
    if match is None or match[2] not in _METRES:
        raise BadValueError(f'"{value}" is no length; write it like 12, 1.8m or 0.5km')
    # Rounded, so that 70cm is exactly 0.7m.
    return number(f"{number(match[1]) * _METRES[match[2]]:.14g}")


def length(value: object) -> float:
    return _above_zero(distance(value), value)


def angle(value: object) -> float:
    """Read an angle as radians, which a bare number is taken for."""
    match = re.fullmatch(r"(.*?)\s*(?:(°|deg|degrees)|rad|radians)?", _text(value).lower(), re.S)
    assert match is not None
    return math.radians(number(match[1])) if match[2] else number(match[1])


def degrees(value: object) -> float:
    """Read an angle as degrees, which here a bare number is taken for."""
    is_bare = _text(value)[-1:] in "0123456789."
    return number(value) if is_bare else round(math.degrees(angle(value)), 12)


def place(value: object) -> list[float]:
    """Read a latitude and a longitude, as degrees."""
    from ..core.world.floating_origin.origin import parse_degrees  # which is slow to import

    parts = list(map(str, value)) if isinstance(value, list) else str(value).split(",")
    angles = [parse_degrees(*pair) for pair in zip(parts, ("NS", "EW"), strict=False)]
    if len(parts) != 2 or None in angles:
        raise BadValueError(f'"{value}" is no place; write it like 45,90 or 45N,90E')
    latitude, longitude = (round(math.degrees(each or 0), 12) for each in angles)
    if abs(latitude) > 90:
        raise BadValueError(f'"{value}" has a latitude past 90; the latitude comes first')
    return [latitude, longitude]


def places(value: object) -> list[list[float]]:
    """Read a list of places, or a single one."""
    is_one = any(isinstance(entry, int | float) for entry in listed(value))
    return [place(entry) for entry in ([value] if is_one else listed(value))]


def frame_rate(value: object) -> float:
    if not 1 <= (found := number(value)) <= _MOST_FPS:
        raise BadValueError(f'"{value}" is not from 1 to {_MOST_FPS:,} frames a second')
    return found


def switch(value: object) -> bool:
    return one_of(value, ("true", "false")) == "true"


def frame_range(value: object) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(-?\d{1,9})\s*:\s*(-?\d{1,9})\s*", str(value))
    if match is None:
        raise BadValueError(f'"{value}" is no frame range; write it like 1:250')
    if max(abs(int(match[1])), abs(int(match[2]))) > _LAST_FRAME:
        raise BadValueError(f'"{value}" goes past frame {_LAST_FRAME:,}, which is Blender\'s last')
    if int(match[1]) > int(match[2]):
        raise BadValueError(f'"{value}" is reversed; put the first frame first')
    return int(match[1]), int(match[2])


def name(value: object) -> str:
    if type(value) not in {str, int} or not str(value).strip():
        raise BadValueError(f'"{value}" is no name; write one in quotes')
    return str(value)


def names(value: object, cure: str) -> list[str]:
    if value == []:
        raise BadValueError(f"the list is empty; {cure}")
    return [name(entry) for entry in listed(value)]


def listed(value: object) -> list[object]:
    """Return a list as it is, and any other value as a list of one."""
    return value if isinstance(value, list) else [value]


def export_format(value: object) -> str:
    return one_of(str(value).strip().removeprefix("."), EXPORTS)


def one_of(value: object, choices: Iterable[str]) -> str:
    """Return the choice that is meant, whatever its letter case."""
    known = {plain(choice): choice for choice in choices}
    if plain(str(value)) not in known:
        raise BadValueError(f'"{value}" is unknown; {hint(str(value), known.values())}')
    return known[plain(str(value))]


def plain(text: str) -> str:
    return re.sub(r"[-\s]", "_", text.strip().casefold())


def hint(wrong: str, choices: Iterable[str]) -> str:
    known = {plain(choice): choice for choice in choices}
    if near := get_close_matches(plain(wrong), known, 1):
        return f'did you mean "{known[near[0]]}"?'
    some = ", ".join(list(known.values())[:_MOST_LISTED]) + ", ..." * (len(known) > _MOST_LISTED)
    return f"use one of {some}" if known else "there is none to choose from"


def _text(value: object) -> str:
    text = str(value).strip()
    if isinstance(value, str) and re.search(r"\d,\d", text):
        raise BadValueError(f'"{value}" has a comma; write a decimal point and no other separator')
    return text


def _above_zero(found: float, value: object) -> float:
    if found <= 0:
        raise BadValueError(f'"{value}" is not a number above zero')
    return found
