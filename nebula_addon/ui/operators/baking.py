"""Bake and Clear."""

from collections.abc import Iterable

from bpy.types import Context

from ... import api
from ...scene.bake_record import is_baked
from ...scene.properties import is_driven
from .base import Reporting


class NEBULA_OT_bake(Reporting):
    """Bake all that Nebula drives to plain keys, which play without the add-on"""

    bl_idname = "nebula.bake"
    bl_label = "Bake"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        has_work = any(is_driven(obj) or is_baked(obj) for obj in context.scene.objects)
        return None if has_work else "Nothing in this scene is moved by Nebula"

    def run(self, context: Context) -> Iterable[str]:
        report = api.bake(context.scene)
        self.report({"INFO"}, f"Baked {len(report.objects)} object(s), {report.keys:,} keys")
        return report.warnings


class NEBULA_OT_clear_bake(Reporting):
    """Remove the baked keys, and put back the animation that was there before"""

    bl_idname = "nebula.clear_bake"
    bl_label = "Clear Bake"

    def run(self, context: Context) -> Iterable[str]:
        return api.clear(context.scene).warnings


CLASSES = (
    NEBULA_OT_bake,
    NEBULA_OT_clear_bake,
)
