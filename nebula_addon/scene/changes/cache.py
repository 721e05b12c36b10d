"""Slow readings, such as terrain and gaits, kept for as long as their inputs stay the same."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Cache:
    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Hashable, Any]] = {}

    def fetch(self, name: Hashable, inputs: Hashable, read: Callable[[], Value]) -> Value:
        if name not in self._entries or self._entries[name][0] != inputs:
            self._entries[name] = inputs, read()
        value: Value = self._entries[name][1]
        return value
