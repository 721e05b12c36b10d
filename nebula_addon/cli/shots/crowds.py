"""Read a shot's `crowd`: a count, a table, or several tables."""

from functools import partial

from ...core.crowd.kinds import NUMBERS, unused_by
from .. import values
from ..values import BadValueError
from .tables import BadKeyError, Readers, Table, read_table


def read_crowds(value: object) -> dict[int, Table] | None:
    """By their place in the shot, which is how they merge with the defaults. False is none."""
    if value is False:
        return None
    return dict(enumerate(map(_read_one, values.listed(value))))


def checked_crowds(crowds: dict[int, Table] | None, has_character: bool) -> list[Table]:
    """Once the defaults are in."""
    for table in (crowds or {}).values():
        kind = table.get("kind", "WALKERS")
        if "count" not in table:
            raise BadValueError("it has no count; add count = 50")
        if "models" not in table and not has_character:
            raise BadValueError(
                'it has no models; add models = ["..."], naming objects of the file'
            )
        if stray := sorted(unused_by(kind) & table.keys()):
            problem = f'kind = "{kind.lower()}" has no use for it; remove it, or change the kind'
            raise BadKeyError(stray[0], problem)
    return list((crowds or {}).values())


def _read_one(value: object) -> Table:
    return read_table(value, READERS) if isinstance(value, dict) else {"count": values.count(value)}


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
    if (angle := values.angle(value)) < 0:
        raise BadValueError(f'"{value}" is below zero')
    if angle and str(value).strip()[-1] in "0123456789.":
        raise BadValueError(f'"{value}" has no unit; write it like "30deg" or "0.5rad"')
    return angle


READERS: Readers = {
    "kind": partial(values.one_of, choices=NUMBERS),
    "models": partial(values.names, cure="name something to copy"),
    "count": values.count,
    "seed": _seed,
    "size": values.positive,
    **dict.fromkeys(("planet", "target", "ground", "obstacles"), values.name),
    **dict.fromkeys(("size_variation", "speed_variation"), _share),
    **dict.fromkeys(("spacing", "spread", "target_distance"), _distance),
    **dict.fromkeys(("inner_radius", "outer_radius"), _distance),
    **dict.fromkeys(("max_slope", "inclination"), _angle),
    **dict.fromkeys(("speed", "period", "tumble"), values.not_negative),
}
