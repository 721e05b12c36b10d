"""`obj.nebula.orbit`"""

from collections.abc import Sequence
from typing import Annotated

from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Object, PropertyGroup

from .declare import HIDDEN, choices, properties


@properties
class NebulaOrbit(PropertyGroup):
    enabled: Annotated[
        bool,
        BoolProperty(name="Orbit", description="Circle a center, from where the object starts"),
    ]
    kind: Annotated[
        str,
        EnumProperty(
            name="Kind",
            description="The shape and timing of the orbit",
            items=choices(("CIRCLE", "Circle", "A circle at an even speed")),
        ),
    ]
    center: Annotated[
        Object | None,
        PointerProperty(
            name="Center", description="What it circles. Empty is the world origin", type=Object
        ),
    ]
    # Tells a deleted center from none.
    center_name: Annotated[str, StringProperty(options=HIDDEN)]
    axis: Annotated[
        Sequence[float],
        FloatVectorProperty(
            name="Axis",
            description="The direction that it turns about, in world space",
            default=(0, 0, 1),
            subtype="XYZ",
        ),
    ]
    duration: Annotated[
        float,
        FloatProperty(
            name="Duration",
            description="Seconds for one play",
            default=4,
            soft_min=0.1,
            unit="TIME_ABSOLUTE",
        ),
    ]
    delay: Annotated[
        float,
        FloatProperty(
            name="Delay",
            description="Seconds before the first play",
            soft_min=0,
            unit="TIME_ABSOLUTE",
        ),
    ]
    rotation_count: Annotated[
        float, FloatProperty(name="Turns", description="Turns in one play", default=1, soft_min=0)
    ]
    spin_clockwise: Annotated[
        bool,
        BoolProperty(name="Clockwise", description="Go clockwise, seen from the tip of the axis"),
    ]
    orient_to_path: Annotated[
        bool, BoolProperty(name="Orient to Path", description="Face the way it travels")
    ]
    repeat_mode: Annotated[
        str,
        EnumProperty(
            name="Repeat",
            description="How the next play begins",
            items=choices(
                ("RESTART", "Restart", "From the start again"),
                ("REVERSE", "Reverse", "Back the way it came"),
            ),
        ),
    ]
    repeat_count: Annotated[
        int,
        IntProperty(
            name="Extra Plays", description="Plays after the first. -1 is for ever", min=-1
        ),
    ]
