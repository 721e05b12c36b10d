"""A field of a dataclass whose value can be left to be worked out if it is ever read."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

Value = TypeVar("Value")


def postponed(work_out: Callable[[], Value]) -> Value:
    """Wrap a function to stand for its result in a `Lazy` field."""
    return cast(Value, work_out)


class Lazy:
    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, _owner: type | None = None) -> Any:
        if instance is None:
            raise AttributeError(self._name)  # which tells `dataclass` that there is no default
        stored = vars(instance)
        if callable(stored[self._name]):
            stored[self._name] = stored[self._name]()
        return stored[self._name]

    def __set__(self, instance: object, value: object) -> None:
        vars(instance)[self._name] = value
