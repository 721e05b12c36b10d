"""`pose_bone.nebula.sway`"""

from typing import Annotated, Any, cast

from bpy.props import BoolProperty, FloatProperty, IntProperty, PointerProperty
from bpy.types import Object, PoseBone, PropertyGroup

from ..declare import HIDDEN, properties


@properties
class NebulaSway(PropertyGroup):
    enabled: Annotated[
        bool,
        BoolProperty(
            name="Sway",
            description="Let this bone and those below it hang and swing under local gravity",
        ),
    ]
    stiffness: Annotated[
        float,
        FloatProperty(
            name="Stiffness",
            description="At 0 it hangs freely, and at 1 it holds its pose",
            default=0.2,
            min=0,
            max=1,
            subtype="FACTOR",
        ),
    ]
    damping: Annotated[
        float,
        FloatProperty(
            name="Damping",
            description="How soon a swing dies down. At 1 it comes to rest without overshooting",
            default=0.5,
            min=0,
            max=10,
            soft_max=1,
            subtype="FACTOR",
        ),
    ]
    radius: Annotated[
        float,
        FloatProperty(
            name="Radius",
            description="How far the bones stay above the ground: half the thickness of a tail",
            min=0,
            soft_max=0.5,
            subtype="DISTANCE",
        ),
    ]
    loop_frames: Annotated[
        int,
        IntProperty(
            name="Loop",
            description="Repeat without a pop after this many frames. At 0 it loops only with a "
            "looping walk",
            min=0,
            soft_max=1000,
        ),
    ]


@properties
class NebulaBone(PropertyGroup):
    sway: Annotated[NebulaSway, PointerProperty(type=NebulaSway, options=HIDDEN)]


def sway_settings(bone: PoseBone) -> NebulaSway:
    return cast(NebulaSway, cast(Any, bone).nebula.sway)


def sway_roots(obj: Object) -> list[PoseBone]:
    """The bones at which a swaying chain starts."""
    bones = obj.pose.bones if obj.pose else ()
    return [b for b in bones if b.is_property_set("nebula") and sway_settings(b).enabled]


def sway_values(obj: Object) -> tuple[tuple[object, ...], ...]:
    """All sway settings of a rig, as a value to compare."""
    return tuple(
        (root.name, *(getattr(sway_settings(root), name) for name in NebulaSway.__annotations__))
        for root in sway_roots(obj)
    )
