"""What the mouse tools share: finding the ground under the pointer, a cursor, and a clean exit.

A tool changes nothing until it ends, so cancelling it has nothing to put back.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, ClassVar

import bpy
import numpy as np
from bpy.types import Context, Event, Object, SpaceView3D
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d

from ....core.errors import NebulaError
from ....core.math.arrays import Floats, Vectors, cross, length, perpendicular
from ....core.math.transforms import invert, moved, turned
from ....core.world.pointing import ground_seen
from ....scene.properties import is_driven, is_source
from ....scene.rigs.characters import actor_of, find_holder
from ....workflows.tools.picked_ground import PickedGround, frame_of
from ....workflows.tools.spots import Spot, grounds_for
from ...overlay import paint, pens
from ...overlay.sketch import Sketch
from ...windows import redraw_views, views_of
from ..base import Reporting, mode_obstacle, planet_obstacle

_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "MOUSEROTATE", "NDOF_MOTION", "NUMPAD_", "TIMER")
_CURSOR_PIXELS = 14.0
_DRAG_PIXELS = 10.0


def _subject_of(context: Context) -> Object | None:
    """The character or ship that is meant. Add Planet leaves the planet active beside it."""
    for obj in (context.object, *context.selected_objects):
        if obj and not is_source(obj):
            actor = actor_of(context.scene, obj)
            return actor if is_driven(actor) else find_holder(obj, context.scene)
    return None


class Pointing(Reporting):
    """A tool that starts from a button in any editor, and then takes the mouse in any 3D view."""

    bl_options = {"UNDO"}  # noqa: RUF012
    hint: ClassVar[str]

    subject: Object
    grounds: list[PickedGround]
    under_mouse: Spot | None = None
    # The ground under the mouse at each move since its button went down.
    stroke: tuple[Spot, ...] = ()
    is_pressed = False
    has_dragged = False  # further than the shake of a click

    def finish(self, context: Context) -> Iterable[str]:
        """Do the work with `stroke`, and give any warnings."""
        raise NotImplementedError

    def sketch(self, sketch: Sketch) -> None:
        """Show `stroke`, which is not empty."""

    def is_complete(self, event: Event) -> bool:
        """Whether the tool is done once the button is let go."""
        return True

    @classmethod
    def subject_obstacle(cls, context: Context, subject: Object) -> str | None:
        return None

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if reason := mode_obstacle(context):
            return reason
        if not (subject := _subject_of(context)):
            return "Select a character or a ship"
        if not subject.is_editable:
            return "It is linked from another file; make it local, or override it"
        if reason := planet_obstacle(context) or cls.subject_obstacle(context, subject):
            return reason
        return None if context.window and views_of(context.window) else "Open a 3D view to point in"

    def run(self, context: Context) -> Iterable[str]:
        if not self.stroke:
            raise NebulaError(f"{self.bl_label} needs the mouse", "call it with 'INVOKE_DEFAULT'")
        return self.finish(context)

    def invoke(self, context: Context, event: Event) -> set[Any]:
        self.subject = _subject_of(context)
        try:
            self.grounds = grounds_for(context.scene, self.subject)
        except NebulaError as error:
            return self.refuse(error)
        self._drawing = SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_VIEW")
        context.window.cursor_modal_set("CROSSHAIR")
        context.workspace.status_text_set(f"{self.hint}    Esc or right click: cancel")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        outcome: set[Any] = {"CANCELLED"}
        try:
            outcome = self._hear(context, event)
        except ReferenceError:  # from another window, which a modal operator cannot block
            self.report(
                {"WARNING"}, f"Something was deleted meanwhile; start {self.bl_label} again"
            )
        finally:
            if outcome <= {"CANCELLED", "FINISHED"}:
                self.cancel(context)
        return outcome

    def _hear(self, context: Context, event: Event) -> set[Any]:
        if event.type in {"ESC", "RIGHTMOUSE"} and event.value == "PRESS":
            return {"CANCELLED"}
        if event.type.startswith(_NAVIGATION) or (event.alt and not self.is_pressed):
            return {"PASS_THROUGH"} if _navigates(event) else {"RUNNING_MODAL"}
        self._follow(context, event)
        if event.type == "LEFTMOUSE" and event.value == "RELEASE" and self.is_pressed:
            self.is_pressed = False
            if self.stroke and self.is_complete(event):
                return self.execute(context)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        """Blender also calls this when a file is opened or the window closes."""
        SpaceView3D.draw_handler_remove(self._drawing, "WINDOW")
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)
            redraw_views(context.window)

    def _follow(self, context: Context, event: Event) -> None:
        self.is_pressed |= event.type == "LEFTMOUSE" and event.value == "PRESS"
        # A stroke stays on the planet where it began.
        grounds = [self.stroke[0].picked] if self.stroke else self.grounds
        self.under_mouse = _spot_under(context, event, grounds)
        if self.is_pressed and self.under_mouse:
            pixel = np.array([event.mouse_x, event.mouse_y], float)
            self._first_pixel: Floats = self._first_pixel if self.stroke else pixel
            self.has_dragged |= bool(length(pixel - self._first_pixel) > _DRAG_PIXELS)
            self.stroke += (self.under_mouse,)
        redraw_views(context.window)

    def _draw(self) -> None:
        with suppress(ReferenceError):  # the next event ends the tool
            self._paint()

    def _paint(self) -> None:
        sketch = Sketch(paint.view_of(context := bpy.context))
        if spot := self.under_mouse:
            place, up = in_world(spot)
            x = perpendicular(up) * _CURSOR_PIXELS * sketch.view.pixel(place)[:, None]
            sketch.rings(pens.TOOL, place, x, cross(up, x))
            sketch.lines(pens.TOOL, place, place + 2 * up * length(x)[:, None])
        if self.stroke:
            self.sketch(sketch)
        paint.paint_lines(context, sketch)


def in_world(spot: Spot) -> tuple[Vectors, Vectors]:
    """The point's place and up in the world, each shaped (1, 3)."""
    world, place = frame_of(spot.picked.planet), spot.place_planet[None]
    return moved(world, place), turned(world, spot.picked.ground.up_at(place))


def _navigates(event: Event) -> bool:
    """Alt with a mouse button turns the view in some keymaps. Other keys could edit the scene."""
    return not event.alt or "MOUSE" in event.type or event.type.startswith("TRACKPAD")


def _spot_under(context: Context, event: Event, grounds: list[PickedGround]) -> Spot | None:
    for region in views_of(context.window):
        pixel = event.mouse_x - region.x, event.mouse_y - region.y
        if not (0 <= pixel[0] < region.width and 0 <= pixel[1] < region.height):
            continue
        eye = np.array(region_2d_to_origin_3d(region, region.data, pixel))
        sight = np.array(region_2d_to_vector_3d(region, region.data, pixel))
        found = []
        for picked in grounds:
            to_planet = invert(frame_of(picked.planet))
            start = moved(to_planet, eye)
            if (hit := ground_seen(picked.ground, start, turned(to_planet, sight))) is not None:
                found.append((float(length(hit - start)), Spot(picked, hit)))
        return min(found, key=lambda option: option[0])[1] if found else None
    return None
