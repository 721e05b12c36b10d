"""Listen to Blender's events, and to edits of Nebula's settings."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..scene.properties.declare import edit_listeners


@contextmanager
def listening(*, first: bool = False, **handlers: Callable[..., None]) -> Iterator[None]:
    """Each is named for a list in `bpy.app.handlers`, or `setting_edit`. They outlive a file.

    With `first`, they are called ahead of those that are already there.
    """
    pairs = [(_listeners(event), handler) for event, handler in handlers.items()]
    for listeners, handler in pairs:
        listeners.insert(0 if first else len(listeners), _persistent(handler))
    try:
        yield
    finally:
        for listeners, handler in pairs:
            if handler in listeners:  # another script may have emptied the list
                listeners.remove(handler)


def _listeners(event: str) -> list[Any]:
    return edit_listeners if event == "setting_edit" else getattr(bpy.app.handlers, event)


_persistent: Any = bpy.app.handlers.persistent
