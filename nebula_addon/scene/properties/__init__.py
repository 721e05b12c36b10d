"""Nebula's settings, `obj.nebula` and `scene.nebula`, with typed access.

Blender does not save a value that is left at its default, and saves an enum by number. So a
default or a number, once released, never changes.
"""

from collections.abc import Iterable
from typing import Annotated, Any

from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, Object, PropertyGroup, Scene

from ...core.math.local_frame import AXES, Axes
from .crowd import NebulaCrowd
from .declare import AXIS_ITEMS, HIDDEN, MotionSettings, choices, properties
from .gravity import NebulaGravity
from .motions.align import NebulaAlign
from .motions.camera import NebulaCamera
from .motions.drive import NebulaDrive
from .motions.flight import NebulaFlight
from .motions.jump import NebulaJump
from .motions.orbit import NebulaOrbit
from .motions.sway import NebulaBone, sway_roots
from .motions.walk import NebulaWalk
from .origin import NebulaOrigin
from .overlay import NebulaOverlay
from .physics import NebulaPhysics
from .report import NebulaReport
from .sky import NebulaSky
from .thinning import NebulaThinning


@properties
class NebulaBake(PropertyGroup):
    """What Clear needs. It is Nebula's own, and no part of the public interface."""

    action: Annotated[Action | None, PointerProperty(type=Action, options=HIDDEN)]
    source: Annotated[Action | None, PointerProperty(type=Action, options=HIDDEN)]
    record: Annotated[str, StringProperty(options=HIDDEN)]
    stamp: Annotated[str, StringProperty(options=HIDDEN)]  # see workflows/baking/status


def _group(kind: type[PropertyGroup]) -> Any:
    return PointerProperty(type=kind, options=HIDDEN)


@properties
class NebulaObject(PropertyGroup):
    format_version: Annotated[int, IntProperty(options=HIDDEN)]
    bones: Annotated[str, StringProperty(options=HIDDEN)]  # see workflows/upkeep/clips
    up_axis: Annotated[
        str,
        EnumProperty(
            name="Up Axis", description="The object's own top", items=AXIS_ITEMS, default="Z"
        ),
    ]
    forward_axis: Annotated[
        str,
        EnumProperty(
            name="Forward Axis",
            description="The object's own front",
            items=AXIS_ITEMS,
            default="NEG_Y",
        ),
    ]
    channels: Annotated[
        bool,
        BoolProperty(
            name="Locomotion Channels",
            description="Also bake ground_speed, vertical_speed, direction, slope and grounded as "
            "custom properties, for drivers and game engines",
        ),
    ]
    settle: Annotated[
        bool,
        BoolProperty(
            name="Settle",
            description="After a landing, rest on all its feet instead of upright along gravity",
        ),
    ]
    gravity: Annotated[NebulaGravity, _group(NebulaGravity)]
    align: Annotated[NebulaAlign, _group(NebulaAlign)]
    orbit: Annotated[NebulaOrbit, _group(NebulaOrbit)]
    walk: Annotated[NebulaWalk, _group(NebulaWalk)]
    drive: Annotated[NebulaDrive, _group(NebulaDrive)]
    flight: Annotated[NebulaFlight, _group(NebulaFlight)]
    jump: Annotated[NebulaJump, _group(NebulaJump)]
    camera: Annotated[NebulaCamera, _group(NebulaCamera)]
    crowd: Annotated[NebulaCrowd, _group(NebulaCrowd)]
    baked: Annotated[NebulaBake, _group(NebulaBake)]


@properties
class NebulaScene(PropertyGroup):
    format_version: Annotated[int, IntProperty(options=HIDDEN)]
    live: Annotated[
        bool,
        BoolProperty(
            name="Live Preview", description="Show the motion without a bake", default=True
        ),
    ]
    combine: Annotated[
        str,
        EnumProperty(
            name="Combine",
            description="How the sources of the highest priority in range add up",
            items=choices(
                ("STRONGEST", "Strongest", "Only the strongest pulls"),
                ("SUM", "Sum", "All of them pull"),
            ),
        ),
    ]
    start_frame: Annotated[
        int,
        IntProperty(
            name="Start Frame",
            description="Time zero: where walks, orbits and alignment begin",
            default=1,
        ),
    ]
    origin: Annotated[NebulaOrigin, _group(NebulaOrigin)]
    sky: Annotated[NebulaSky, _group(NebulaSky)]
    physics: Annotated[NebulaPhysics, _group(NebulaPhysics)]
    overlay: Annotated[NebulaOverlay, _group(NebulaOverlay)]
    thinning: Annotated[NebulaThinning, _group(NebulaThinning)]
    report: Annotated[NebulaReport, _group(NebulaReport)]


def _groups_in(group: Any) -> dict[str, Any]:
    """The types of the groups that this one holds, by the name of their property."""
    types = {name: prop.keywords.get("type") for name, prop in group.__annotations__.items()}
    return {name: kind for name, kind in types.items() if kind and issubclass(kind, PropertyGroup)}


def _inner_first(*groups: Any) -> list[Any]:
    return [each for g in groups for each in (*_inner_first(*_groups_in(g).values()), g)]


CLASSES = _inner_first(NebulaBone, NebulaObject, NebulaScene)
MOTIONS = tuple(
    n for n, kind in _groups_in(NebulaObject).items() if issubclass(kind, MotionSettings)
)


def settings(obj: Object) -> NebulaObject:
    return obj.nebula  # type: ignore[attr-defined]


def scene_settings(scene: Scene) -> NebulaScene:
    return scene.nebula  # type: ignore[attr-defined]


def uses_nebula(owner: Object | Scene) -> bool:
    """Ask this first: merely reading `owner.nebula` stores an empty group in the file."""
    return owner.is_property_set("nebula")


def is_source(obj: Object) -> bool:
    return uses_nebula(obj) and settings(obj).gravity.enabled


def enabled_groups(obj: Object, among: Iterable[str] = MOTIONS) -> dict[str, Any]:
    own = settings(obj) if uses_nebula(obj) else None
    return {name: group for name in among if own and (group := getattr(own, name)).enabled}


def is_driven(obj: Object) -> bool:
    if not uses_nebula(obj):
        return False
    own = settings(obj)
    return (
        any(getattr(own, name).enabled for name in MOTIONS) or own.channels or bool(sway_roots(obj))
    )


def is_walker(obj: Object) -> bool:
    return uses_nebula(obj) and (walk := settings(obj).walk).enabled and walk.route != "ANIMATED"


def is_performer(obj: Object) -> bool:
    """Whether its own animation is played on a planet."""
    return uses_nebula(obj) and (walk := settings(obj).walk).enabled and walk.route == "ANIMATED"


def is_vehicle(obj: Object) -> bool:
    return uses_nebula(obj) and settings(obj).drive.enabled


def has_route(obj: Object) -> bool:
    return is_walker(obj) or is_vehicle(obj)


def ground_settings(obj: Object) -> NebulaWalk | NebulaDrive | None:
    """The settings that keep an actor to the ground of one planet, if it has such."""
    return next((group for group in enabled_groups(obj).values() if group.keeps_to_ground), None)


def lands(obj: Object) -> bool:
    """Whether it can come down on any source."""
    return any(group.lands for group in enabled_groups(obj).values())


def axes_of(obj: Object) -> Axes:
    return Axes(AXES[settings(obj).up_axis], AXES[settings(obj).forward_axis])
