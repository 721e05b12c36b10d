"""`obj.nebula.drive`"""

from math import radians
from typing import Annotated, Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Collection, Object, PropertyGroup

from ..declare import HIDDEN, KEYABLE, MotionSettings, properties
from .routes import curve_property, route_property, target_property, turn_rate_property


@properties
class NebulaWheel(PropertyGroup):
    """A wheel, by the `name` of an object or a bone."""

    # The name that Nebula wrote. Such a wheel is found again after a rename, or in a duplicate.
    found_as: Annotated[str, StringProperty(options=HIDDEN)]


@properties
class NebulaDrive(MotionSettings, PropertyGroup):
    keeps_to_ground = True

    enabled: Annotated[
        bool, BoolProperty(name="Drive", description="Drive this vehicle over a planet")
    ]
    planet: Annotated[
        Object | None, PointerProperty(name="Planet", description="The ground", type=Object)
    ]
    ground: Annotated[
        Collection | None,
        PointerProperty(
            name="Props", description="More objects to drive on, beside the planet", type=Collection
        ),
    ]
    route: Annotated[str, route_property()]
    target: Annotated[Object | None, target_property()]
    curve: Annotated[Object | None, curve_property()]
    turn_rate: Annotated[float, turn_rate_property()]
    speed: Annotated[
        float,
        FloatProperty(
            name="Speed",
            description="Speed over the ground. Zero with no keys suits its size and the gravity",
            min=0,
            soft_max=30,
            unit="VELOCITY",
            options=KEYABLE,
        ),
    ]
    loop: Annotated[
        bool,
        BoolProperty(
            name="Loop",
            description="Fit whole frames and whole turns of its wheels into a lap, so it repeats",
        ),
    ]
    max_steer: Annotated[
        float,
        FloatProperty(
            name="Max Steer",
            description="How far its front wheels can turn. On a tighter route they skid",
            default=radians(40),
            min=radians(1),
            max=radians(75),
            subtype="ANGLE",
        ),
    ]
    wheels: Annotated[
        Any,
        CollectionProperty(
            name="Wheels",
            description="Objects or bones. With none listed they are found from its shape",
            type=NebulaWheel,
            override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"},
        ),
    ]
