"""`obj.nebula.flight`"""

from typing import Annotated, Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
)
from bpy.types import Object, PropertyGroup

from ..declare import MotionSettings, choices, properties


@properties
class NebulaLeg(PropertyGroup):
    kind: Annotated[
        str,
        EnumProperty(
            name="Kind",
            description="What the ship does in this leg",
            items=choices(
                ("LAUNCH", "Launch", "Take off, and climb to a circular orbit"),
                ("HOHMANN", "Hohmann Transfer", "Wait for a window, then coast half an ellipse"),
                (
                    "LAMBERT",
                    "Lambert Transfer",
                    "Reach an orbit of the body exactly on the end frame",
                ),
                ("LAND", "Land", "Come down from orbit, and touch down on the end frame"),
            ),
        ),
    ]
    frame_start: Annotated[
        int, IntProperty(name="Start", description="The frame on which the leg begins", default=1)
    ]
    frame_end: Annotated[
        int, IntProperty(name="End", description="The frame by which the leg is flown", default=96)
    ]
    body: Annotated[
        Object | None,
        PointerProperty(
            name="Body",
            description="The source that it flies to. Empty is the one that it is at",
            type=Object,
        ),
    ]
    altitude: Annotated[
        float,
        FloatProperty(
            name="Altitude",
            description="Height of the orbit over the body's radius. Zero suits the body",
            min=0,
            subtype="DISTANCE",
            soft_max=1000,
        ),
    ]
    site: Annotated[
        Object | None,
        PointerProperty(
            name="Site",
            description="Marks the spot on the first frame. A mesh is a pad to stand on",
            type=Object,
        ),
    ]

    def takes_site(self, index: int) -> bool:
        """Any later launch is from where the ship landed."""
        return self.kind == "LAND" or (self.kind == "LAUNCH" and index == 0)

    def uses_site(self, index: int) -> bool:
        return self.site is not None and self.takes_site(index)


@properties
class NebulaFlight(MotionSettings, PropertyGroup):
    lands = True

    enabled: Annotated[
        bool, BoolProperty(name="Flight", description="Fly this ship through a list of legs")
    ]
    legs: Annotated[
        Any,
        CollectionProperty(
            name="Legs",
            description="In order of time. Between two legs it waits",
            type=NebulaLeg,
            override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"},
        ),
    ]
