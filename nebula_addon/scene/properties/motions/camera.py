"""`obj.nebula.camera`"""

import math
from typing import Annotated, Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty
from bpy.types import Object, PropertyGroup

from ..declare import KEYABLE, MotionSettings, choices, properties

VIEWS = choices(
    ("FOLLOW", "Follow", "Stay behind the target as it turns"),
    ("ORBIT", "Orbit", "Circle the target, whichever way it faces"),
    ("FIRST_PERSON", "First Person", "See what the target sees"),
)


def _length(name: str, description: str, default: float, **limits: Any) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        subtype="DISTANCE",
        options=KEYABLE,
        **limits,
    )


def _angle(name: str, description: str, most: float) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        subtype="ANGLE",
        soft_min=-most,
        soft_max=most,
        options=KEYABLE,
    )


@properties
class NebulaCamera(MotionSettings, PropertyGroup):
    enabled: Annotated[
        bool,
        BoolProperty(name="Camera", description="Follow a target, and keep its horizon level"),
    ]
    target: Annotated[
        Object | None, PointerProperty(name="Target", description="Whom it follows", type=Object)
    ]
    view: Annotated[
        str, EnumProperty(name="View", description="How it follows the target", items=VIEWS)
    ]
    distance: Annotated[
        float, _length("Distance", "How far from the target, on the level", 4, min=0, soft_max=50)
    ]
    height: Annotated[
        float,
        _length(
            "Height", "How far above the target's feet or origin", 1.5, soft_min=-10, soft_max=20
        ),
    ]
    aim_height: Annotated[
        float,
        _length("Aim Height", "How far up the target it aims", 0, soft_min=-10, soft_max=10),
    ]
    ahead: Annotated[
        float,
        _length("Ahead", "How far in front of the target, to clear its face", 0, min=0, soft_max=2),
    ]
    yaw: Annotated[float, _angle("Yaw", "Round the target's local up, from behind", math.pi)]
    pitch: Annotated[float, _angle("Pitch", "Added to its aim; positive looks up", math.pi / 2)]
    orbit_speed: Annotated[
        float,
        FloatProperty(
            name="Orbit Speed",
            description="How far it circles in a second. At 0 it keeps its bearing",
            default=math.radians(20),
            subtype="ANGLE",
            soft_min=-math.pi,
            soft_max=math.pi,
        ),
    ]
    half_life: Annotated[
        float,
        FloatProperty(
            name="Lag",
            description="The time in which it catches up half way with a move or a turn",
            default=0.25,
            min=0,
            max=10,
            soft_max=2,
            subtype="TIME_ABSOLUTE",
        ),
    ]
    clearance: Annotated[
        float,
        FloatProperty(
            name="Clearance",
            description="How far it stays above the terrain. At 0 it ignores the terrain",
            default=0.3,
            min=0,
            soft_max=5,
            subtype="DISTANCE",
        ),
    ]
