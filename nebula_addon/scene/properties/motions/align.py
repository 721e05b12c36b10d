"""`obj.nebula.align`"""

from collections.abc import Sequence
from typing import Annotated

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty
from bpy.types import PropertyGroup

from ..declare import KEYABLE, MotionSettings, choices, properties


@properties
class NebulaAlign(MotionSettings, PropertyGroup):
    enabled: Annotated[
        bool, BoolProperty(name="Align", description="Turn this object's up against gravity")
    ]
    speed: Annotated[
        float,
        FloatProperty(
            name="Speed",
            description="The most that it turns in a second. About 115° suits a large ship",
            default=8,
            min=0,
            soft_max=20,
            options=KEYABLE,
            subtype="ANGLE",
        ),
    ]
    start_aligned: Annotated[
        bool,
        BoolProperty(
            name="Start Aligned",
            description="Be upright on the first frame, instead of turning from its own rotation",
            default=True,
        ),
    ]
    heading: Annotated[
        str,
        EnumProperty(
            name="Heading",
            description="What turns it about its up",
            items=choices(
                ("FREE", "Free", "The object's own keys"),
                ("PATH", "Path", "Face the way it travels"),
            ),
        ),
    ]
    bank: Annotated[
        float,
        FloatProperty(
            name="Bank",
            description="How fully it rolls into its turns. At 1 it leans as an aircraft would",
            min=0,
            max=1,
            subtype="FACTOR",
            options=KEYABLE,
        ),
    ]
    keep_tilt: Annotated[
        bool,
        BoolProperty(
            name="Keep Tilt", description="Play its own pitch and roll on top of the alignment"
        ),
    ]
    override_active: Annotated[
        bool, BoolProperty(name="Override", description="Ignore gravity", options=KEYABLE)
    ]
    override_mode: Annotated[
        str,
        EnumProperty(
            name="Mode",
            description="What it does while it ignores gravity",
            items=choices(
                ("FREE", "Free", "Stop aligning, and let the object's own keys fly it"),
                ("UP", "Up", "Align to a given direction"),
            ),
        ),
    ]
    override_up: Annotated[
        Sequence[float],
        FloatVectorProperty(
            name="Up",
            description="The direction to align to, in world space",
            default=(0, 0, 1),
            subtype="XYZ",
            options=KEYABLE,
            soft_min=-1,
            soft_max=1,
        ),
    ]
