"""Set up and move the floating origin."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Object, SpaceView3D

from ...assets.planet import WORLDS
from ...core.world.floating_origin.patch import Landscape
from ...core.world.gravity import SURFACE_GRAVITY
from ...engine import events
from ...scene.origin_records import site_planet
from ...scene.patches import is_patch
from ...scene.properties import is_source, scene_settings
from ...scene.read.sources import nearest_source
from ...scene.reader import SceneReader
from ...scene.rigs.characters import actor_of
from ...scene.selection import select_too
from ...workflows.floating_origin import origin, patches
from .base import Reporting, mode_obstacle

_REACH = 20.0
_HORIZON = 20_000.0


def _globes(context: Context) -> list[Object]:
    others = [obj for obj in context.scene.objects if obj != context.object]
    return [obj for obj in others if is_source(obj) and not is_patch(obj)]


def _show_patch(context: Context, obj: Object) -> None:
    """The selection stays, so that Walk on Planet can come next."""
    select_too(obj, context.view_layer)
    if isinstance(view := context.space_data, SpaceView3D):
        view.clip_end = max(view.clip_end, _HORIZON)


class NEBULA_OT_add_real_planet(Reporting):
    """Add a planet of real size under the scene, with a site and fine ground at the origin"""

    bl_idname = "nebula.add_real_planet"
    bl_label = "Add Real-Size Planet"

    if TYPE_CHECKING:
        body: str
        radius: float
        latitude: str
        longitude: str
        seed: int
    else:
        body: EnumProperty(
            name="Body",
            description="The world whose size, gravity and colours it takes",
            items=[(n, n.title(), f"{w.radius / 1000:,g} km in radius") for n, w in WORLDS.items()],
        )
        radius: FloatProperty(
            name="Radius", description="Zero is the body's own", min=0, subtype="DISTANCE"
        )
        latitude: StringProperty(
            name="Latitude", description="Of the site, in degrees", default="0"
        )
        longitude: StringProperty(
            name="Longitude", description="Of the site, in degrees", default="0"
        )
        seed: IntProperty(name="Seed", description="Which colours and hills it has", min=0)

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if site_planet(context.scene):
            return "The scene already stands on a planet; turn the floating origin off first"
        return mode_obstacle(context)

    def run(self, context: Context) -> Iterable[str]:
        scene, world = context.scene, WORLDS[self.body]
        world = world._replace(radius=self.radius or world.radius)
        site = self.latitude, self.longitude
        patches.add_real_planet(scene, world, *site, SURFACE_GRAVITY[self.body], self.seed)
        landscape = Landscape(craters=world.has_craters, seed=self.seed)
        _show_patch(context, patches.add_patch(scene, _REACH, landscape))
        patches.see_far(scene.camera, world.radius)
        return ()


class NEBULA_OT_site_at_object(Reporting):
    """Put the origin on the ground under the active object, with up there as Z"""

    bl_idname = "nebula.site_at_object"
    bl_label = "Site at Object"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if not context.object:
            return "Select the object that the site is to be under"
        return mode_obstacle(context) if _globes(context) else "Add a planet first"

    def run(self, context: Context) -> Iterable[str]:
        with events.paused():
            globe = nearest_source(SceneReader(context.scene), context.object, _globes(context))
        origin.move_site_under(context.scene, globe, context.object)
        return ()


class NEBULA_OT_follow_object(Reporting):
    """Have the origin travel with the active object"""

    bl_idname = "nebula.follow_object"
    bl_label = "Follow Object"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return mode_obstacle(context) if context.object else "Select the object to follow"

    def run(self, context: Context) -> Iterable[str]:
        scene = context.scene
        target = actor_of(scene, context.object)
        origin.change(scene, mode="FOLLOW", target=target, planet=site_planet(scene))
        return ()


class NEBULA_OT_update_origin(Reporting):
    """Stand the scene round its site again, after the planet was moved or reshaped"""

    bl_idname = "nebula.update_origin"
    bl_label = "Update Origin"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if scene_settings(context.scene).origin.mode == "OFF":
            return "Turn the floating origin on first"
        return mode_obstacle(context)

    def run(self, context: Context) -> Iterable[str]:
        origin.settle(context.scene)
        return ()


class NEBULA_OT_add_patch(Reporting):
    """Lay fine, curved ground at the site. A patch that is already near it is moved there"""

    bl_idname = "nebula.add_patch"
    bl_label = "Add Ground Patch"

    if TYPE_CHECKING:
        reach: float
        roughness: float
        craters: bool
        seed: int
    else:
        reach: FloatProperty(
            name="Reach",
            description="How far from the site the ground is at its finest",
            default=_REACH,
            min=0.01,
            soft_max=1000,
            subtype="DISTANCE",
        )
        roughness: FloatProperty(
            name="Roughness",
            description="Height of the hills that are added. Zero keeps the globe's own shape",
            default=1.0,
            min=0,
            soft_max=2,
            max=5,
        )
        craters: BoolProperty(name="Craters", description="Add craters, beyond the reach")
        seed: IntProperty(name="Seed", description="Which hills it has", min=0)

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return mode_obstacle(context) if site_planet(context.scene) else "Choose a site first"

    def run(self, context: Context) -> Iterable[str]:
        landscape = Landscape(self.roughness, self.craters, self.seed)
        warnings: list[str] = []
        patch = patches.add_patch(context.scene, self.reach, landscape, warn=warnings.append)
        _show_patch(context, patch)
        return warnings


class NEBULA_OT_remove_patch(Reporting):
    """Remove the active patch, and close its hole in the globe"""

    bl_idname = "nebula.remove_patch"
    bl_label = "Remove Ground Patch"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        is_chosen = context.object and is_patch(context.object)
        return mode_obstacle(context) if is_chosen else "Select a ground patch"

    def run(self, context: Context) -> Iterable[str]:
        patches.remove_patch(context.scene, context.object)
        return ()


CLASSES = (
    NEBULA_OT_add_real_planet,
    NEBULA_OT_site_at_object,
    NEBULA_OT_follow_object,
    NEBULA_OT_update_origin,
    NEBULA_OT_add_patch,
    NEBULA_OT_remove_patch,
)
