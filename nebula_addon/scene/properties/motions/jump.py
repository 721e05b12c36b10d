"""`obj.nebula.jump`"""

from collections.abc import Sequence
from typing import Annotated, Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
)
from bpy.types import Action, PropertyGroup

from ..declare import MotionSettings, properties

JUMP_CLIPS = ("start_action", "air_action", "land_action")


@properties
class NebulaTakeoff(PropertyGroup):
    frame: Annotated[
        int, IntProperty(name="Frame", description="When it jumps, or is let go", default=1)
    ]
    velocity: Annotated[
        Sequence[float],
        FloatVectorProperty(
            name="Velocity",
            description="To its right, forward and up, on top of the way it already moves. "
            "Zero lets it fall",
            default=(0, 0, 4),
            subtype="VELOCITY",
            soft_min=-30,
            soft_max=30,
        ),
    ]


@properties
class NebulaJump(MotionSettings, PropertyGroup):
    lands = True

    enabled: Annotated[
        bool, BoolProperty(name="Jump", description="Let this object jump, be thrown or fall")
    ]
    takeoffs: Annotated[
        Any,
        CollectionProperty(
            name="Take-offs",
            description="Each begins an arc that lasts until it lands",
            type=NebulaTakeoff,
            override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"},
        ),
    ]
    start_action: Annotated[
        Action | None,
        PointerProperty(
            name="Take-off Clip",
            description="A walker's clip for leaving the ground, or its one clip of a whole jump",
            type=Action,
        ),
    ]
    air_action: Annotated[
        Action | None,
        PointerProperty(name="Air Clip", description="Played while a walker flies", type=Action),
    ]
    land_action: Annotated[
        Action | None,
        PointerProperty(name="Landing Clip", description="Played as a walker lands", type=Action),
    ]
