"""A bake under way in a window: its timer, and its progress for the panel and the status bar."""

from collections.abc import Generator
from contextlib import ExitStack
from typing import ClassVar

import bpy
from bpy.types import Window

from ..engine.events import listening
from ..workflows.baking.bake import Progress, Report
from .windows import redraw_panels

_STEP_SECONDS = 0.02


class BakeJob:
    running: ClassVar["BakeJob | None"] = None

    def __init__(self, steps: Generator[Progress, None, Report], window: Window) -> None:
        self.steps, self.progress = steps, next(steps)
        self._window, self._stepped_at, self._undo = window, 0.0, ExitStack()
        self._timer = bpy.context.window_manager.event_timer_add(_STEP_SECONDS, window=window)
        # Another window can still do these, after which the bake's references would be invalid.
        self._undo.enter_context(
            listening(
                undo_pre=_interrupt, redo_pre=_interrupt, load_pre=_interrupt, save_pre=_interrupt
            )
        )
        BakeJob.running = self
        self.show()

    @property
    def share_done(self) -> float:
        return (self.progress.done + self.progress.underway) / self.progress.total

    @property
    def label(self) -> str:
        return f"{self.progress.name}: {self.share_done:.0%}"

    def is_due(self) -> bool:
        """Other timers send the same event, and the window is drawn only once for them all."""
        before, self._stepped_at = self._stepped_at, self._timer.time_duration
        return self._stepped_at != before

    def show(self) -> None:
        text = f"Baking {self.label}. Esc cancels" if BakeJob.running else None
        self._window.workspace.status_text_set(text)
        redraw_panels(self._window)

    def end(self) -> None:
        if BakeJob.running is self:
            BakeJob.running = None
            self.steps.close()
            bpy.context.window_manager.event_timer_remove(self._timer)
            self._undo.close()
            self.show()


def _interrupt(*_arguments: object) -> None:
    if BakeJob.running:
        BakeJob.running.end()
