"""Bake and Clear. From the window a bake runs in steps, and Esc cancels it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Event, Object

from ... import api
from ...engine import origin_shift
from ...scene.bakes.record import is_baked
from ...scene.properties import is_driven
from ...workflows.baking.bake import baking
from ...workflows.environment import refresh
from ..bake_job import BakeJob
from .base import Reporting

# While a bake holds references to objects, only what moves the view may reach Blender.
_NAVIGATION = ("MOUSEMOVE", "INBETWEEN_MOUSEMOVE", "MIDDLEMOUSE", "TRACKPAD", "NDOF_MOTION")
_WHEEL = ("WHEELUPMOUSE", "WHEELDOWNMOUSE", "WHEELINMOUSE", "WHEELOUTMOUSE")
_UNDER_WAY = "A bake is under way; wait for it, or press Esc"


class _OnActors(Reporting):
    if TYPE_CHECKING:
        only_selected: bool
    else:
        only_selected: BoolProperty(
            name="Only Selected",
            description="Leave the objects that are not selected as they are",
            options={"SKIP_SAVE", "HIDDEN"},
        )

    def objects(self, context: Context) -> list[Object] | None:
        if self.only_selected and not context.selected_objects:
            raise api.NebulaError("Nothing is selected", "select an object that Nebula moves")
        return list(context.selected_objects) if self.only_selected else None


class NEBULA_OT_bake(_OnActors):
    """Bake what Nebula moves to plain keys, which play without the add-on"""

    bl_idname = "nebula.bake"
    bl_label = "Bake"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if BakeJob.running:
            return _UNDER_WAY
        scene = context.scene
        has_work = origin_shift.is_on(scene) or refresh.has_any(scene)
        has_work = has_work or any(is_driven(obj) or is_baked(obj) for obj in scene.objects)
        return None if has_work else "Nothing in this scene is moved by Nebula"

    def run(self, context: Context) -> Iterable[str]:
        return api.bake(context.scene, self.objects(context)).warnings

    def invoke(self, context: Context, _event: Event) -> set[Any]:
        if bpy.app.background or not any(map(is_driven, context.scene.objects)):
            return self.execute(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        try:
            self._job = BakeJob(baking(context.scene, self.objects(context)), context.window)
        except api.NebulaError as error:
            return self.refuse(error)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type == "ESC" or BakeJob.running is not self._job:
            self._job.end()
            self.report({"INFO"}, "Bake cancelled; nothing was changed")
            return {"CANCELLED"}
        if event.type == "TIMER":
            return self._step() if self._job.is_due() else {"PASS_THROUGH"}
        zooms = event.type in _WHEEL and not (event.ctrl or event.alt)
        return {"PASS_THROUGH" if zooms or event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}

    def cancel(self, _context: Context) -> None:
        self._job.end()

    def _step(self) -> set[Any]:
        job, goes_on = self._job, False
        try:
            job.progress, goes_on = next(job.steps), True
        except StopIteration as finished:
            for warning in finished.value.warnings:
                self.report({"WARNING"}, warning)
            return {"FINISHED"}
        except api.NebulaError as error:
            return self.refuse(error)
        except ReferenceError:  # from another window, which a modal operator cannot block
            return self.refuse(
                api.NebulaError("Something was deleted during the bake", "bake again")
            )
        finally:
            if not goes_on:
                job.end()
        job.show()
        return {"RUNNING_MODAL"}


class NEBULA_OT_clear_bake(_OnActors):
    """Remove the baked keys, and put back the animation that was there before"""

    bl_idname = "nebula.clear_bake"
    bl_label = "Clear Bake"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return _UNDER_WAY if BakeJob.running else None

    def run(self, context: Context) -> Iterable[str]:
        report = api.clear(context.scene, self.objects(context))
        if not report.objects:
            self.report({"INFO"}, "Nothing was baked")
        return report.warnings


CLASSES = (
    NEBULA_OT_bake,
    NEBULA_OT_clear_bake,
)
