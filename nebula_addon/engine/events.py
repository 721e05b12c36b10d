"""Listen to Blender's events and to edits of Nebula's settings, and pause doing so."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..scene.properties.declare import edit_listeners


@dataclass
class HandlerState:
    is_paused: bool = False
    # Every object in the file when it was last found that none of them uses Nebula.
    idle_for: bytes | None = None
    # The same object for as long as frames follow one another with no edit between them.
    playback: object | None = None


state = HandlerState()


@contextmanager
def paused() -> Iterator[None]:
    """Reading and baking change frames and data, which would call the handlers again."""
    before, state.is_paused = state.is_paused, True
    try:
        yield
    finally:
        state.is_paused = before


def wake() -> None:
    """Have the handlers look at the whole file again."""
    state.idle_for = state.playback = None


def modal_operators() -> list[Any]:
    return [op for w in bpy.context.window_manager.windows for op in w.modal_operators if op]


def all_objects() -> bytes:
    """A value that changes whenever an object is added, removed or sorted anew."""
    uids = np.empty(len(bpy.data.objects), np.int32)
    bpy.data.objects.foreach_get("session_uid", uids)
    return uids.tobytes()


@contextmanager
def listening(*, first: bool = False, **handlers: Callable[..., None]) -> Iterator[None]:
    """Add handlers, by the name of a list in `bpy.app.handlers` or `setting_edit`, for all files.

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
