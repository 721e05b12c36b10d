"""Add planets, figures, ships and cameras, and set them walking, orbiting or following."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from bpy.props import EnumProperty, FloatProperty, IntProperty
from bpy.types import Context, Object

from ...assets.mannequin import add_mannequin
from ...assets.ship import add_ship
from ...engine import events
from ...scene import checks
from ...scene.bakes.record import is_baked
from ...scene.evaluate import meshes
from ...scene.properties import is_source
from ...scene.properties.motions.camera import VIEWS
from ...scene.read.sources import nearest_source
from ...scene.reader import SceneReader
from ...scene.rigs.characters import find_holder
from ...scene.selection import select_only, select_too
from ...workflows.findings import problems_of
from ...workflows.setup import placing
from ...workflows.setup.camera import add_camera
from ...workflows.setup.walk import set_walking
from .base import Reporting, mode_obstacle, planet_obstacle


def _selection_obstacle(context: Context, chosen: list[Object]) -> str | None:
    return planet_obstacle(context) or (
        None if chosen else "Select an object other than the planet"
    )


def _introduce(context: Context, obj: Object) -> None:
    obj.location = context.scene.cursor.location
    select_only(obj, context.view_layer)


class NEBULA_OT_add_planet(Reporting):
    """Add a planet with gravity, under what is in the scene"""

    bl_idname = "nebula.add_planet"
    bl_label = "Add Planet"

    if TYPE_CHECKING:
        radius: float
        relief: float
        seed: int
    else:
        radius: FloatProperty(
            name="Radius",
            description="Zero suits what is in the scene",
            min=0,
            soft_max=1000,
            subtype="DISTANCE",
        )
        relief: FloatProperty(
            name="Relief",
            description="Height of the hills, as a share of the radius",
            default=0.04,
            min=0,
            max=0.149,
            subtype="FACTOR",
        )
        seed: IntProperty(name="Seed", description="Which hills it has", min=0, soft_max=100)

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return mode_obstacle(context)

    def run(self, context: Context) -> Iterable[str]:
        layer = context.view_layer
        planet = placing.add_planet(context.scene, layer, self.radius, self.relief, self.seed)
        select_too(planet, layer)  # so that Walk on Planet can come next
        return ()


class NEBULA_OT_add_mannequin(Reporting):
    """Add a rigged figure at the 3D cursor, with clips to walk, run, stand, jump and act"""

    bl_idname = "nebula.add_mannequin"
    bl_label = "Add Mannequin"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return mode_obstacle(context)

    def run(self, context: Context) -> Iterable[str]:
        _introduce(context, add_mannequin(context.scene))
        return ()


class NEBULA_OT_add_ship(Reporting):
    """Add a small spaceship at the 3D cursor"""

    bl_idname = "nebula.add_ship"
    bl_label = "Add Ship"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return mode_obstacle(context)

    def run(self, context: Context) -> Iterable[str]:
        _introduce(context, add_ship(context.scene))
        return ()


class NEBULA_OT_walk_on_planet(Reporting):
    """Set the selected characters walking on the nearest planet"""

    bl_idname = "nebula.walk_on_planet"
    bl_label = "Walk on Planet"

    @staticmethod
    def chosen(context: Context) -> list[Object]:
        selected = context.selected_objects
        return [
            obj for obj in selected if not is_source(obj) and obj.type not in {"CAMERA", "LIGHT"}
        ]

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return _selection_obstacle(context, cls.chosen(context))

    def run(self, context: Context) -> Iterable[str]:
        reader = SceneReader(context.scene)
        grounds = [source for source in reader.sources if source.type in meshes.HAS_SURFACE]
        holders = dict.fromkeys(find_holder(obj, context.scene) for obj in self.chosen(context))
        # An import leaves its helpers selected too, such as the target of a camera.
        characters = list(filter(_has_body, holders)) or list(holders)
        with events.paused():
            planets = {holder: nearest_source(reader, holder, grounds) for holder in characters}
        baked = list(filter(is_baked, characters))
        refused = set_walking(context.scene, planets, skip_refused=True)
        # Once any walks, the operator must finish, or that could not be undone.
        if not (walkers := [holder for holder in characters if holder not in refused]):
            raise refused[characters[0]]
        for walker, problem in problems_of(context.scene, walkers).items():
            _hand_over(context, walker, planets[walker])
            if walker in baked:
                yield f'"{walker.name}": its bake was cleared; Undo brings it back'
            if problem:
                yield problem
        yield from map(str, refused.values())


def _has_body(holder: Object) -> bool:
    family = (holder, *holder.children_recursive)
    return any(obj.type in {"ARMATURE", *meshes.HAS_SURFACE} or obj.is_instancer for obj in family)


def _hand_over(context: Context, walker: Object, planet: Object) -> None:
    """A drag of the walker must not take its ground along."""
    if planet.name in context.view_layer.objects:
        planet.select_set(False)
    select_too(walker, context.view_layer)


class NEBULA_OT_add_orbit(Reporting):
    """Set the selected objects orbiting the nearest source"""

    bl_idname = "nebula.add_orbit"
    bl_label = "Add Orbit"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return _selection_obstacle(context, context.selected_objects)

    def run(self, context: Context) -> Iterable[str]:
        reader, selected = SceneReader(context.scene), context.selected_objects
        # A planet that is selected along with a ship is its center; selected alone, it is a moon.
        orbiters = [obj for obj in selected if not is_source(obj)] or selected
        centers = [source for source in reader.sources if source not in orbiters]
        with events.paused():
            pairs = [(obj, nearest_source(reader, obj, centers)) for obj in orbiters]
        for obj in orbiters:  # all first, as a cancelled operator cannot be undone
            checks.check_editable(obj)
        for obj, center in pairs:
            placing.add_orbit(obj, center)
        context.view_layer.objects.active = orbiters[-1]
        return ()


class NEBULA_OT_add_camera(Reporting):
    """Add a camera that follows the active object and keeps its horizon level"""

    bl_idname = "nebula.add_camera"
    bl_label = "Add Follow Camera"

    if TYPE_CHECKING:
        view: str
    else:
        view: EnumProperty(name="View", description="How it follows the target", items=VIEWS)

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        target = context.active_object
        if target is None or target.type == "CAMERA":
            return "Select the character or the ship to follow"
        return mode_obstacle(context)

    def run(self, context: Context) -> Iterable[str]:
        camera = add_camera(context.scene, context.active_object, self.view)
        select_only(camera, context.view_layer)
        if any(marker.camera for marker in context.scene.timeline_markers):
            return [f'"{camera.name}": markers choose the scene\'s camera; bind it to one of them']
        return ()


CLASSES = (
    NEBULA_OT_add_planet,
    NEBULA_OT_add_mannequin,
    NEBULA_OT_add_ship,
    NEBULA_OT_walk_on_planet,
    NEBULA_OT_add_orbit,
    NEBULA_OT_add_camera,
)
