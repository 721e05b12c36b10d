"""`obj.nebula.walk`"""

import math
from collections.abc import Sequence
from typing import Annotated, Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Collection, Object, PropertyGroup

from ..declare import HIDDEN, KEYABLE, MotionSettings, properties
from .jump import JUMP_CLIPS
from .routes import curve_property, route_property, target_property, turn_rate_property

CLIPS = ("action", "run_action", "idle_action")


def clip_slots(own: Any) -> list[tuple[Any, str]]:
    """Each setting of `obj.nebula` that can hold a clip: its group, and its name there."""
    return [(own.walk, name) for name in CLIPS] + [(own.jump, name) for name in JUMP_CLIPS]


def clips_in(own: Any) -> list[Action]:
    return [clip for group, name in clip_slots(own) if (clip := getattr(group, name))]


class NebulaFoot(PropertyGroup):
    """A foot, by the `name` of a bone, or of an object in a character without an armature."""


@properties
class NebulaFootprint(PropertyGroup):
    """A footprint that has been moved or turned."""

    foot: Annotated[str, StringProperty(name="Foot", options=HIDDEN)]
    frame: Annotated[int, IntProperty(name="Frame", options=HIDDEN)]  # on which it stands there
    offset: Annotated[
        Sequence[float],
        FloatVectorProperty(
            name="Offset",
            description="From where the walk put it: to its left, backward and up",
            soft_min=-1,
            soft_max=1,
            subtype="TRANSLATION",
        ),
    ]
    turn: Annotated[
        float,
        FloatProperty(
            name="Turn",
            description="About up. Positive is to the left",
            min=-math.pi,
            max=math.pi,
            subtype="ANGLE",
        ),
    ]
    # Where the walk put it, in the planet's frame. As JSON, since float32 is too coarse there.
    origin: Annotated[str, StringProperty(options=HIDDEN)]


@properties
class NebulaWalk(MotionSettings, PropertyGroup):
    keeps_to_ground = True

    enabled: Annotated[
        bool, BoolProperty(name="Walk", description="Walk this character over a planet")
    ]
    planet: Annotated[
        Object | None, PointerProperty(name="Planet", description="The ground", type=Object)
    ]
    ground: Annotated[
        Collection | None,
        PointerProperty(
            name="Props", description="More objects to walk on, beside the planet", type=Collection
        ),
    ]
    action: Annotated[
        Action | None,
        PointerProperty(
            name="Walk Clip", description="The walk cycle. Its keys are never changed", type=Action
        ),
    ]
    idle_action: Annotated[
        Action | None,
        PointerProperty(name="Idle Clip", description="Played while it stands", type=Action),
    ]
    run_action: Annotated[
        Action | None,
        PointerProperty(name="Run Clip", description="Played at high speed", type=Action),
    ]
    route: Annotated[
        str, route_property(("ANIMATED", "Animated", "As its own animation goes on a level floor"))
    ]
    stays_with: Annotated[
        Object | None,
        PointerProperty(
            name="Stays With",
            description="Another that was animated on the same floor, and is put on this planet",
            type=Object,
        ),
    ]
    target: Annotated[Object | None, target_property()]
    curve: Annotated[Object | None, curve_property()]
    turn_rate: Annotated[float, turn_rate_property()]
    speed: Annotated[
        float,
        FloatProperty(
            name="Speed",
            description="Speed over the ground. Zero with no keys is the clip's own pace",
            min=0,
            soft_max=10,
            unit="VELOCITY",
            options=KEYABLE,
        ),
    ]
    phase: Annotated[
        float,
        FloatProperty(
            name="Phase",
            description="How far through its cycle the walk starts, to put walkers out of step",
            min=0,
            max=1,
            subtype="FACTOR",
        ),
    ]
    loop: Annotated[
        bool,
        BoolProperty(
            name="Loop",
            description="Fit a whole number of strides and frames into a lap, so that it repeats",
        ),
    ]
    plant_feet: Annotated[
        bool,
        BoolProperty(
            name="Plant Feet", description="Lock the feet and fit them to the ground", default=True
        ),
    ]
    lean: Annotated[
        float,
        FloatProperty(
            name="Lean",
            description="0 stands along gravity, 1 along the ground's normal",
            min=0,
            max=1,
            subtype="FACTOR",
        ),
    ]
    gravity_effect: Annotated[
        float,
        FloatProperty(
            name="Gravity Effect",
            description="0 plays the clips as they are, 1 suits them to the planet's gravity",
            min=0,
            max=1,
            subtype="FACTOR",
        ),
    ]
    weight: Annotated[
        float,
        FloatProperty(
            name="Weight",
            description="How fully the body leans into starts, stops, turns and slopes",
            min=0,
            max=1,
            subtype="FACTOR",
        ),
    ]
    feet: Annotated[
        Any,
        CollectionProperty(
            name="Feet",
            description="The ankles. With none listed they are found from the clip",
            type=NebulaFoot,
            override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"},
        ),
    ]
    footprints: Annotated[
        Any,
        CollectionProperty(
            name="Moved Footprints",
            description="The footprints that have been moved or turned",
            type=NebulaFootprint,
            override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"},
        ),
    ]
    detect_facing: Annotated[
        bool,
        BoolProperty(
            name="Detect Facing",
            description="Find the way it faces from the clip, instead of from Forward Axis",
            default=True,
        ),
    ]
    detect_cycle: Annotated[
        bool,
        BoolProperty(
            name="Detect Cycle",
            description="Find the part of the walk clip that loops",
            default=True,
        ),
    ]
    cycle_start: Annotated[
        float,
        FloatProperty(name="Cycle Start", description="The clip's frame that begins the loop"),
    ]
    cycle_end: Annotated[
        float,
        FloatProperty(name="End", description="The clip's frame that shows the same pose again"),
    ]
