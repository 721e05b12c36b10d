"""Read a shot's `crowd`: a count, a table, or several tables. It does not need Blender."""

import math
import re
from collections.abc import Callable
from typing import Any

from .. import values
from ..values import BadValueError

_KINDS = ("WALKERS", "FLEET", "RING")
_ORBITS = {"inner_radius", "outer_radius", "inclination", "period"}
_GOING = {"spread", "target", "target_distance", "speed", "speed_variation", "max_slope"}
_ONLY_FOR = {
    "WALKERS": {*_GOING, "ground", "obstacles", "spacing"},
    "FLEET": {*_ORBITS, "spacing"},
    "RING": {*_ORBITS, "tumble"},
}

Table = dict[str, Any]


class BadCrowdKeyError(BadValueError):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")
        self.key = key


def read_crowds(value: object) -> dict[int, Table] | None:
    """By their place in the shot, which is how they merge with the defaults. False is none."""
    if value is False:
        return None
    return dict(enumerate(map(_read_one, value if isinstance(value, list) else [value])))


def checked_crowds(crowds: dict[int, Table] | None, has_character: bool) -> list[Table]:
    """Once the defaults are in."""
    for table in (crowds or {}).values():
        kind = table.get("kind", _KINDS[0])
        if "count" not in table:
            raise BadValueError("it has no count; add count = 50")
        if "models" not in table and not has_character:
            raise BadValueError(
                'it has no models; add models = ["..."], naming objects of the file'
            )
        others = set().union(*_ONLY_FOR.values()) - _ONLY_FOR[kind]
        if stray := sorted(others & table.keys()):
            problem = f'kind = "{kind.lower()}" has no use for it; remove it, or change the kind'
            raise BadCrowdKeyError(stray[0], problem)
    return list((crowds or {}).values())


def _read_one(value: object) -> Table:
    if not isinstance(value, dict):
        return {"count": values.count(value)}
    found = {}
    for key, entry in value.items():
        name = values.plain(key)
        try:
            if name not in READERS:
                raise BadValueError(f"unknown key; {values.hint(key, READERS)}")
            if name in found:
                raise BadValueError("it is given twice; remove one")
            found[name] = READERS[name](entry)
        except BadValueError as error:
            raise BadCrowdKeyError(key, str(error)) from error
    return found


def read_name(value: object) -> str:
    if type(value) not in {str, int} or not str(value).strip():
        raise BadValueError(f'"{value}" is no name; write one in quotes')
    return str(value)


def _names(value: object) -> list[str]:
    if value == []:
        raise BadValueError("the list is empty; name something to copy")
    return [read_name(entry) for entry in (value if isinstance(value, list) else [value])]


def _seed(value: object) -> int:
    return values.count(value) if values.not_negative(value) else 0


def _distance(value: object) -> float:
    return values.length(value) if values.distance(value) else 0.0


def _share(value: object) -> float:
    text = str(value).strip()
    share = values.not_negative(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if share > 0.9:
        raise BadValueError(f'"{value}" is too much; write up to 0.9, or "90%"')
    return share


def _angle(value: object) -> float:
    """In radians. A bare 2 could be meant either way, so it needs its unit."""
    match = re.fullmatch(r"(.*?)\s*(°|deg|degrees|rad|radians)?", str(value).strip().lower(), re.S)
    assert match is not None
    if (angle := values.not_negative(match[1])) and not match[2]:
        raise BadValueError(f'"{value}" has no unit; write it like "30deg" or "0.5rad"')
    return angle if match[2] in {"rad", "radians"} else math.radians(angle)


READERS: dict[str, Callable[[Any], Any]] = {
    "kind": lambda value: values.one_of(value, _KINDS),
    "models": _names,
    "count": values.count,
    "seed": _seed,
    "size": values.positive,
    **dict.fromkeys(("planet", "target", "ground", "obstacles"), read_name),
    **dict.fromkeys(("size_variation", "speed_variation"), _share),
    **dict.fromkeys(("spacing", "spread", "target_distance"), _distance),
    **dict.fromkeys(("inner_radius", "outer_radius"), _distance),
    **dict.fromkeys(("max_slope", "inclination"), _angle),
    **dict.fromkeys(("speed", "period", "tumble"), values.not_negative),
}
