"""`obj.nebula` and `scene.nebula`, and typed access to them."""

from typing import Annotated, Any, cast

from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, Object, PropertyGroup, Scene

from ...core.math.local_frame import AXES
from .crowd import NebulaCrowd, NebulaModel
from .declare import HIDDEN, choices, properties
from .gravity import NebulaGravity
from .motions.align import NebulaAlign
from .motions.camera import NebulaCamera
from .motions.flight import NebulaFlight, NebulaLeg
from .motions.jump import NebulaJump, NebulaTakeoff
from .motions.orbit import NebulaOrbit
from .motions.sway import NebulaBone, NebulaSway, sway_roots
from .motions.walk import NebulaFoot, NebulaWalk
from .origin import NebulaOrigin
from .overlay import NebulaOverlay
from .physics import NebulaField, NebulaPhysics
from .report import NebulaActorQuality, NebulaMeasure, NebulaReport
from .sky import NebulaSky
from .thinning import NebulaThinning

# The groups of `obj.nebula` that move their object.
MOTIONS = ("align", "orbit", "walk", "flight", "jump", "camera")

_AXIS_ITEMS = choices(*((axis, axis.replace("NEG_", "-"), "") for axis in AXES))


@properties
class NebulaBake(PropertyGroup):
    """What Clear needs. It is Nebula's own, and no part of the public interface."""

    action: Annotated[Action | None, PointerProperty(type=Action, options=HIDDEN)]
    source: Annotated[Action | None, PointerProperty(type=Action, options=HIDDEN)]
    record: Annotated[str, StringProperty(options=HIDDEN)]
    stamp: Annotated[str, StringProperty(options=HIDDEN)]  # see workflows/checking/status


def _group(kind: type[PropertyGroup]) -> Any:
    return PointerProperty(type=kind, options=HIDDEN)


@properties
class NebulaObject(PropertyGroup):
    format_version: Annotated[int, IntProperty(options=HIDDEN)]
    bones: Annotated[str, StringProperty(options=HIDDEN)]  # see workflows/upkeep/bone_names
    up_axis: Annotated[
        str,
        EnumProperty(
            name="Up Axis", description="The object's own top", items=_AXIS_ITEMS, default="Z"
        ),
    ]
    forward_axis: Annotated[
        str,
        EnumProperty(
            name="Forward Axis",
            description="The object's own front",
            items=_AXIS_ITEMS,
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
    gravity: Annotated[NebulaGravity, _group(NebulaGravity)]
    align: Annotated[NebulaAlign, _group(NebulaAlign)]
    orbit: Annotated[NebulaOrbit, _group(NebulaOrbit)]
    walk: Annotated[NebulaWalk, _group(NebulaWalk)]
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


# Each comes after those that it points to.
CLASSES = (
    NebulaModel,
    NebulaCrowd,
    NebulaOrigin,
    NebulaOverlay,
    NebulaField,
    NebulaPhysics,
    NebulaMeasure,
    NebulaActorQuality,
    NebulaReport,
    NebulaSky,
    NebulaThinning,
    NebulaGravity,
    NebulaAlign,
    NebulaOrbit,
    NebulaFoot,
    NebulaWalk,
    NebulaLeg,
    NebulaFlight,
    NebulaTakeoff,
    NebulaJump,
    NebulaCamera,
    NebulaSway,
    NebulaBone,
    NebulaBake,
    NebulaObject,
    NebulaScene,
)


def settings(obj: Object) -> NebulaObject:
    return cast(NebulaObject, cast(Any, obj).nebula)


def scene_settings(scene: Scene) -> NebulaScene:
    return cast(NebulaScene, cast(Any, scene).nebula)


def uses_nebula(owner: Object | Scene) -> bool:
    """Ask this first: merely reading `owner.nebula` stores an empty group in the file."""
    return owner.is_property_set("nebula")


def is_source(obj: Object) -> bool:
    return uses_nebula(obj) and settings(obj).gravity.enabled


def is_driven(obj: Object) -> bool:
    if not uses_nebula(obj):
        return False
    own = settings(obj)
    groups = own.align, own.orbit, own.walk, own.flight, own.jump, own.camera
    return any(group.enabled for group in groups) or own.channels or bool(sway_roots(obj))
