"""The whole overlay for one view, from a survey of the scene."""

from collections.abc import Container
from functools import partial

from bpy.types import Scene

from ...scene.properties import scene_settings
from ...workflows.overlay.survey import Survey, frames_in_view
from .actors import sketch_actors
from .fields import FieldSketcher
from .sketch import Sketch, View


class SceneOverlay:
    """For one scene. Sketching only reads, so it is safe while Blender draws."""

    def __init__(self) -> None:
        self.survey = Survey()
        self._fields: FieldSketcher | None = None

    def sketch(self, scene: Scene, view: View, only: Container[str] | None = None) -> Sketch:
        """`only` names the objects of a local view."""
        sketch, survey, show = Sketch(view), self.survey, scene_settings(scene).overlay
        if not show.enabled:
            return sketch
        frames = frames_in_view(scene)
        if survey.pulls and only is None:
            if self._fields is None or self._fields.pulls is not survey.pulls:
                self._fields = FieldSketcher(survey.pulls)
            if show.show_field:
                self._fields.arrows(sketch, frames[0], show.size)
            if show.show_ranges:
                self._fields.ranges(sketch, frames[0])
        names = [name for name in survey.shown if only is None or name in only]
        courses = [survey.courses[name] for name in names if name in survey.courses]
        sketch_actors(sketch, courses, frames, show, partial(_in_units, scene))
        return sketch


def _in_units(scene: Scene, category: str, value: float) -> str:
    units = scene.unit_settings
    if units.system == "NONE":
        return f"{value:z.2f}"
    # Blender would show a slow speed in meters an hour, and a high one in kilometers.
    feet = units.system == "IMPERIAL"
    name = ("ft" if feet else "m") + ("/s" if category == "VELOCITY" else "/s²")
    return f"{value * units.scale_length / (0.3048 if feet else 1):z.2f} {name}"
