"""What all operators share: they say why they cannot run, and report a NebulaError."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Context, Operator

from ... import api
from ...scene.properties import is_source


class Reporting(Operator):
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    def run(self, context: Context) -> Iterable[str]:
        """Do the work, and give any warnings."""
        raise NotImplementedError

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        """Why it cannot run now, if so."""
        return None

    @classmethod
    def poll(cls, context: Context) -> bool:
        if obstacle := cls.obstacle(context):
            cls.poll_message_set(obstacle)
        return obstacle is None

    def execute(self, context: Context) -> set[Any]:
        try:
            for warning in self.run(context):
                self.report({"WARNING"}, warning)
        except api.NebulaError as error:
            return self.refuse(error)
        return {"FINISHED"}

    def refuse(self, error: api.NebulaError) -> set[Any]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


def mode_obstacle(context: Context) -> str | None:
    return None if context.mode == "OBJECT" else "Switch to Object Mode"


def planet_obstacle(context: Context) -> str | None:
    has_source = any(map(is_source, context.scene.objects))
    return None if has_source else "Add a planet first, or enable Gravity Source on a mesh"
