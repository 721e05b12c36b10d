"""Read a TOML table, with a reader for each key that it may have."""

from collections.abc import Callable, Collection
from typing import Any

from .. import values
from ..values import BadValueError

Table = dict[str, Any]
Readers = dict[str, Callable[[Any], Any]]


class BadKeyError(BadValueError):
    """`keys` leads to the value that is at fault, from the outermost table in."""

    def __init__(self, key: str, problem: BadValueError | str) -> None:
        super().__init__(f"{key}: {problem}")
        self.keys: list[str] = [key, *getattr(problem, "keys", ())]


def read_table(entries: Table, readers: Readers, flags: Collection[str] = ()) -> Table:
    """By plain name. `flags` are the names that belong on the command line instead."""
    found = {}
    for key, value in entries.items():
        name = values.plain(key)
        if name in flags:
            raise BadKeyError(key, "this is for the whole run; give it on the command line")
        if name not in readers:
            raise BadKeyError(key, f"unknown key; {values.hint(key, readers)}")
        if name in found:
            raise BadKeyError(key, "it is given twice; remove one")
        try:
            found[name] = readers[name](value)
        except BadValueError as error:
            raise BadKeyError(key, error) from error
    return found


def as_table(value: object) -> Table:
    if not isinstance(value, dict):
        raise BadValueError(f'"{value}" is no table; write it under a [heading]')
    return value


def flattened(table: object) -> Table:
    """By dotted path, however the tables were nested."""
    found = {}
    for key, value in as_table(table).items():
        inner = flattened(value) if isinstance(value, dict) else {"": value}
        for rest, leaf in inner.items():
            if (path := f"{values.plain(key)}.{rest}".rstrip(".")) in found:
                raise BadValueError(f"{path} is given twice; remove one")
            found[path] = leaf
    return found


def merged(under: Table, over: Table) -> Table:
    both = [k for k in over if isinstance(over[k], dict) and isinstance(under.get(k), dict)]
    return under | over | {key: merged(under[key], over[key]) for key in both}
