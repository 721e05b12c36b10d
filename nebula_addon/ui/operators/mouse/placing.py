"""Draw routes and place things with the mouse."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from bpy.props import IntProperty
from bpy.types import Context, Event, Object

from ....core.errors import object_error
from ....core.math.arrays import Vectors, tangent_part
from ....core.math.transforms import moved_cloud, turned
from ....kinds.flight import FLIGHT
from ....kinds.orbit import ORBIT
from ....scene.bakes.record import is_baked
from ....scene.properties import ground_settings, settings
from ....workflows.tools import routes, spots
from ....workflows.tools.picked_ground import frame_of
from ....workflows.tools.spots import place_site
from ...overlay import pens
from ...overlay.sketch import Sketch
from .pointing import Pointing, in_world


class NEBULA_OT_draw_route(Pointing):
    """Draw a route on a planet for this character or vehicle. It becomes an ordinary curve"""

    bl_idname = "nebula.draw_route"
    bl_label = "Draw Route"
    hint = "Drag over the ground to draw    Let go with Shift held: turn the view and draw on"

    @classmethod
    def subject_obstacle(cls, context: Context, subject: Object) -> str | None:
        if subject.type in {"CAMERA", "LIGHT", "CURVE"}:
            return "Select the character that is to walk it"
        if FLIGHT.is_on(subject) or ORBIT.is_on(subject):
            return "Its orbit or flight decides where it goes; turn that off first"
        return "Its bake decides where it goes; clear the bake first" if is_baked(subject) else None

    def is_complete(self, event: Event) -> bool:
        if not event.shift and not self.has_dragged:
            self.stroke = ()  # a stray click
        return not event.shift and self.has_dragged

    def sketch(self, sketch: Sketch) -> None:
        sketch.strips(
            pens.TOOL, moved_cloud(frame_of(self.stroke[0].picked.planet), self._points())
        )

    def finish(self, context: Context) -> Iterable[str]:
        walk = ground_settings(self.subject) or settings(self.subject).walk
        looped = walk.loop
        routes.draw_route(context.scene, self.subject, self.stroke[0].picked, self._points())
        if looped and not walk.loop:
            yield f'"{self.subject.name}": Loop is now off, as the route is not closed'

    def _points(self) -> Vectors:
        return np.array([spot.place_planet for spot in self.stroke])


class NEBULA_OT_place_character(Pointing):
    """Click on a planet to stand this character or object there, upright. Drag to aim it"""

    bl_idname = "nebula.place_character"
    bl_label = "Place on Planet"
    hint = "Click on the ground to place it    Drag: the way it faces"

    @classmethod
    def subject_obstacle(cls, context: Context, subject: Object) -> str | None:
        problem = spots.why_not_placed(context.scene, subject)
        return problem.sentence() if problem else None

    def sketch(self, sketch: Sketch) -> None:
        if (facing := self._facing()) is not None:
            world = frame_of(self.stroke[0].picked.planet)
            sketch.arrows(pens.TOOL, in_world(self.stroke[0])[0], turned(world, facing)[None])

    def finish(self, context: Context) -> Iterable[str]:
        spot = self.stroke[0]._replace(facing_planet=self._facing())
        spots.place(context.scene, self.subject, spot)
        return ()

    def _facing(self) -> Vectors | None:
        (picked, start, _), end = self.stroke[0], self.stroke[-1].place_planet
        return tangent_part(end - start, picked.ground.up_at(start)) if self.has_dragged else None


def _site_legs(ship: Object) -> list[int]:
    flight = settings(ship).flight
    return [i for i, leg in enumerate(flight.legs) if FLIGHT.is_on(ship) and leg.takes_site(i)]


class NEBULA_OT_place_site(Pointing):
    """Click on a planet to choose where this ship lands or launches"""

    bl_idname = "nebula.place_site"
    bl_label = "Place Landing Site"
    hint = "Click on the ground to put the site there"

    if TYPE_CHECKING:
        leg: int
    else:
        leg: IntProperty(
            name="Leg",
            description="The leg's place in the list, from 0. With -1 it is the last with a site",
            default=-1,
            min=-1,
            options={"HIDDEN", "SKIP_SAVE"},
        )

    @classmethod
    def subject_obstacle(cls, context: Context, subject: Object) -> str | None:
        return None if _site_legs(subject) else "Enable Flight, and add a Land leg"

    def finish(self, context: Context) -> Iterable[str]:
        ship, legs = self.subject, _site_legs(self.subject)
        if self.leg not in (-1, *legs):
            raise object_error(ship.name, f"leg {self.leg} takes no site", "choose a Land leg")
        index = legs[-1] if self.leg < 0 else self.leg
        place_site(context.scene, ship, index, self.stroke[-1])
        if is_baked(ship):
            yield f'"{ship.name}" is baked; bake it again to fly there'


CLASSES = (NEBULA_OT_draw_route, NEBULA_OT_place_character, NEBULA_OT_place_site)
