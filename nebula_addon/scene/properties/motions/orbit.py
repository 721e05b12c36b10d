"""`obj.nebula.orbit`"""

from collections.abc import Sequence
from math import pi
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

from ..declare import HIDDEN, MotionSettings, choices, properties


@properties
class NebulaOrbit(MotionSettings, PropertyGroup):
    enabled: Annotated[
        bool,
        BoolProperty(name="Orbit", description="Circle a center, from where the object starts"),
    ]
    kind: Annotated[
        str,
        EnumProperty(
            name="Kind",
            description="The shape and timing of the orbit",
            items=choices(
                ("CIRCLE", "Circle", "A circle at an even speed"),
                ("KEPLER", "Kepler", "An ellipse, parabola or hyperbola in the center's gravity"),
            ),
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
            soft_min=-1,
            soft_max=1,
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
            soft_max=120,
        ),
    ]
    delay: Annotated[
        float,
        FloatProperty(
            name="Delay",
            description="Seconds before the first play",
            soft_min=0,
            unit="TIME_ABSOLUTE",
            soft_max=60,
        ),
    ]
    rotation_count: Annotated[
        float,
        FloatProperty(
            name="Turns",
            description="Turns in one play",
            default=1,
            soft_min=0,
            soft_max=20,
        ),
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
            name="Extra Plays",
            description="Plays after the first. -1 is for ever",
            min=-1,
            soft_max=100,
        ),
    ]
    attitude: Annotated[
        str,
        EnumProperty(
            name="Attitude",
            description="How it turns as it goes round",
            items=choices(
                ("FREE", "Free", "By its own keys, or along the path with Orient to Path"),
                ("LOCKED", "Tidally Locked", "Keep the same side toward the center"),
                (
                    "BELLY",
                    "Belly Down",
                    "Keep its underside toward the center, and its front ahead",
                ),
            ),
        ),
    ]
    day_length: Annotated[
        float,
        FloatProperty(
            name="Day Length",
            description="Seconds for one turn about its own up axis. "
            "Negative turns clockwise, and zero does not spin",
            unit="TIME_ABSOLUTE",
            soft_min=-120,
            soft_max=120,
        ),
    ]
    start_from: Annotated[
        str,
        EnumProperty(
            name="Start From",
            description="What defines a Kepler orbit",
            items=choices(
                ("VELOCITY", "Velocity", "The object's own place, and a velocity"),
                ("ELEMENTS", "Elements", "Orbital elements, against the plane across the axis"),
            ),
        ),
    ]
    velocity: Annotated[
        Sequence[float],
        FloatVectorProperty(
            name="Velocity",
            description="At the start, along world axes and relative to the center. "
            "Zero gives a circle about the axis",
            subtype="VELOCITY",
            soft_min=-100,
            soft_max=100,
        ),
    ]
    period: Annotated[
        float,
        FloatProperty(
            name="Period",
            description="Seconds for one lap. Zero leaves that to the center's gravity",
            min=0,
            unit="TIME_ABSOLUTE",
            soft_max=120,
        ),
    ]
    periapsis: Annotated[
        float,
        FloatProperty(
            name="Periapsis",
            description="The least distance from the center. "
            "Zero follows from the period, or else from the object's own distance",
            min=0,
            subtype="DISTANCE",
            soft_max=1000,
        ),
    ]
    eccentricity: Annotated[
        float,
        FloatProperty(
            name="Eccentricity",
            description="0 is a circle, under 1 an ellipse, 1 a parabola, and more a hyperbola",
            min=0,
            soft_max=3,
        ),
    ]
    inclination: Annotated[
        float,
        FloatProperty(
            name="Inclination",
            description="The tilt of the orbit's plane",
            subtype="ANGLE",
            soft_min=-pi,
            soft_max=pi,
        ),
    ]
    node: Annotated[
        float,
        FloatProperty(
            name="Node",
            description="From +X to where it rises through the plane",
            subtype="ANGLE",
            soft_min=-2 * pi,
            soft_max=2 * pi,
        ),
    ]
    argument: Annotated[
        float,
        FloatProperty(
            name="Argument",
            description="From the node to the periapsis",
            subtype="ANGLE",
            soft_min=-2 * pi,
            soft_max=2 * pi,
        ),
    ]
    anomaly: Annotated[
        float,
        FloatProperty(
            name="Anomaly",
            description="From the periapsis to where it starts",
            subtype="ANGLE",
            soft_min=-2 * pi,
            soft_max=2 * pi,
        ),
    ]
