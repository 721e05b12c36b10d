"""A simulated user. Each action is a generator that yields while Blender handles its events."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Generator, Iterator
from typing import Any

import bpy

# Much of it is typed only at run time.
context: Any = bpy.context

Steps = Iterator[float]  # seconds to wait
Point = tuple[int, int]

_PATIENCE_SECONDS = 180
_mouse = [0, 0]
_seen_at: dict[str, Point] = {}


def perform(*parts: Callable[[], Steps]) -> None:
    """Run them from a timer, then quit."""

    def in_turn() -> Steps:
        for part in parts:
            say(f"step: {part.__name__.replace('_', ' ')}")
            yield from part()

    steps = in_turn()

    def advance() -> float | None:
        try:
            return next(steps)
        except StopIteration:
            say("all steps passed")
            context.preferences.view.use_save_prompt = False
            with context.temp_override(window=window()):
                bpy.ops.wm.quit_blender()
            return None
        except Exception:  # noqa: BLE001
            traceback.print_exc()
            sys.stderr.flush()
            os._exit(1)

    preferences = context.preferences
    preferences.view.show_splash = preferences.view.show_tooltips = False
    preferences.view.smooth_view, preferences.system.viewport_aa = 0, "OFF"
    bpy.app.timers.register(advance, first_interval=1, persistent=True)


def say(text: str) -> None:
    print(text, flush=True)


def window() -> Any:
    return context.window_manager.windows[0]


def area(kind: str = "VIEW_3D") -> Any:
    return next(each for each in window().screen.areas if each.type == kind)


def region(kind: str = "WINDOW", area_kind: str = "VIEW_3D") -> Any:
    return next(each for each in area(area_kind).regions if each.type == kind)


def settle(turns: int = 3) -> Steps:
    """Blender handles events, updates and draws once between any two turns."""
    yield from [0.02] * turns


def until(is_so: Callable[[], object], what: str) -> Steps:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not is_so():
        assert time.monotonic() < deadline, f"waited in vain until {what}"
        yield 0.02


def move(x: int, y: int) -> Steps:
    _mouse[:] = x, y
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield from settle(2)


def hover_view() -> Steps:
    view = region()
    yield from move(view.x + view.width // 3, view.y + view.height // 2)


def press(key: str, **modifiers: Any) -> Steps:
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, x=_mouse[0], y=_mouse[1], **modifiers)
        modifiers.pop("unicode", None)
        yield 0.02
    yield from settle()


def click(x: int, y: int) -> Steps:
    yield from move(x, y)
    yield from press("LEFTMOUSE")


def undo(redo: bool = False) -> Steps:
    yield from hover_view()
    yield from press("Z", ctrl=True, shift=redo)


def search(text: str) -> Steps:
    """Run the first match in the F3 search."""
    yield from hover_view()
    yield from press("F3")
    yield from enter(text)


def enter(text: str) -> Steps:
    """Type letters and spaces, and then Return."""
    for letter in text:
        key = "SPACE" if letter == " " else letter.upper()
        window().event_simulate(key, "PRESS", unicode=letter, x=_mouse[0], y=_mouse[1])
        window().event_simulate(key, "RELEASE", x=_mouse[0], y=_mouse[1])
    yield from settle(5)
    yield from press("RET")


def click_button(call: str, across: float = 0.4) -> Steps:
    """Click the first button in the sidebar whose Python call holds this text."""
    yield from click(*(yield from find_button(call, across)))


def find_button(call: str, across: float = 0.4) -> Generator[float, None, Point]:
    """Blender does not tell where a button is, so the mouse feels its way down the sidebar."""
    bar, step = region("UI"), round(16 * context.preferences.system.ui_scale)
    x = bar.x + int(bar.width * across)
    places = [(x, y) for y in range(bar.y + bar.height - step, bar.y, -step)]
    for place in [_seen_at[call], *places] if call in _seen_at else places:
        yield from move(*place)
        if call in _call_under_mouse():
            _seen_at[call] = place
            return place
    raise AssertionError(f"the sidebar has no button for {call}")


def _call_under_mouse() -> str:
    manager = context.window_manager
    copy: Any = bpy.ops.ui.copy_python_command_button
    with context.temp_override(window=window(), area=area(), region=region("UI")):
        if not copy.poll():
            return ""
        kept = manager.clipboard
        copy()
        call, manager.clipboard = manager.clipboard, kept
    return call
