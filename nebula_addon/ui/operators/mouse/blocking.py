"""Direct a walker with the mouse: set its marks, and move its footprints."""

from collections.abc import Iterable

from bpy.types import Context, Event, Object

from ....core.errors import object_error
from ....core.math.arrays import Vectors, angle_about, length, tangent_part
from ....core.math.local_frame import FORWARD
from ....core.math.transforms import invert, moved, origin, turned
from ....scene.bakes.record import is_baked
from ....scene.properties import is_walker
from ....workflows.tools import footprints, marks
from ....workflows.tools.footprints import Contact
from ....workflows.tools.picked_ground import frame_of
from ...overlay import pens
from ...overlay.sketch import Sketch
from .pointing import Pointing

_NEAR = 0.5  # leg lengths from a footprint, within which a press takes hold of it
_A_SECOND_AWAY = 0.02  # counts as this many leg lengths, where footprints lie on one another


class NEBULA_OT_be_here(Pointing):
    """Click where this character is to be on the current frame. Click its last mark to wait"""

    bl_idname = "nebula.be_here"
    bl_label = "Be Here"
    hint = "Click on the ground where it is to be on this frame"

    @classmethod
    def subject_obstacle(cls, context: Context, subject: Object) -> str | None:
        if subject.type in {"CAMERA", "LIGHT", "CURVE"}:
            return "Select the character that is to walk there"
        problem = marks.why_no_mark(subject)
        return problem.sentence() if problem else None

    def finish(self, context: Context) -> Iterable[str]:
        return marks.be_here(context.scene, self.subject, self.stroke[-1])


class NEBULA_OT_move_footprint(Pointing):
    """Drag one of this walker's footprints to another place. With Ctrl held, aim its toes"""

    bl_idname = "nebula.move_footprint"
    bl_label = "Move Footprint"
    hint = "Drag a footprint to move it    Let go with Ctrl held: point its toes there"

    turns = False

    @classmethod
    def subject_obstacle(cls, context: Context, subject: Object) -> str | None:
        return None if is_walker(subject) else "Select a character that walks"

    def is_complete(self, event: Event) -> bool:
        self.turns = event.ctrl
        if not self.has_dragged:
            self.stroke = ()  # a stray click
        return self.has_dragged

    def sketch(self, sketch: Sketch) -> None:
        world = frame_of(self.stroke[0].picked.planet)
        start, end = (moved(world, self.stroke[index].place_planet[None]) for index in (0, -1))
        sketch.arrows(pens.TOOL, start, end - start)

    def finish(self, context: Context) -> Iterable[str]:
        walker, (picked, start, _), end = self.subject, self.stroke[0], self.stroke[-1].place_planet
        contact = self._taken(context, start)
        place, turn = origin(contact.planet), footprints.turn_of(walker, contact)
        if self.turns:
            up = picked.ground.up_at(place)
            toes, wanted = (
                tangent_part(v, up) for v in (turned(contact.planet, FORWARD), end - place)
            )
            turn += float(angle_about(toes, wanted, up))
        else:
            place = place + end - start
        own, place_world = contact.footprint, moved(contact.world @ invert(contact.planet), place)
        frame = min(max(context.scene.frame_current, own.frame_down), own.frame_up - 1)
        footprints.move_footprint(context.scene, walker, own.foot, frame, place_world, turn)
        if is_baked(walker):
            yield f'"{walker.name}" is baked; bake it again to step there'

    def _taken(self, context: Context, place_planet: Vectors) -> Contact:
        scene, planet = context.scene, self.stroke[0].picked.planet
        motion, contacts = footprints.contacts_of(scene, self.subject)
        leg = motion.gait.rig.leg_length * motion.size if motion.gait else 1.0

        def gap(contact: Contact) -> float:
            return float(length(origin(contact.planet) - place_planet)) / leg

        def cost(contact: Contact) -> float:
            away = abs(contact.footprint.frame_down - scene.frame_current) / motion.timeline.fps
            return gap(contact) + _A_SECOND_AWAY * away

        near = [c for c in contacts if c.falls.planet == planet.name_full and gap(c) < _NEAR]
        if not near:
            raise object_error(self.subject.name, "it has no footprint there", "drag from one")
        return min(near, key=cost)


CLASSES = (NEBULA_OT_be_here, NEBULA_OT_move_footprint)
