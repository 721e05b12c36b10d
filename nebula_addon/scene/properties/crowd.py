"""`obj.nebula.crowd`, on the empty that stands for a crowd, a fleet or a ring."""

from math import radians
from typing import Annotated, Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Collection, Object, PropertyGroup

from .declare import HIDDEN, choices, properties

KINDS = choices(
    ("WALKERS", "Walkers", "Characters that walk on the planet"),
    ("FLEET", "Fleet", "Ships that circle the planet, and never meet"),
    ("RING", "Debris Ring", "Pieces that tumble round the planet, the inner ones faster"),
)
MOST_MEMBERS = 10_000
MOST_WALKERS = 1000  # each takes some megabytes


def _distance(name: str, description: str) -> Any:
    return FloatProperty(
        name=name, description=description, min=0, soft_max=100, subtype="DISTANCE"
    )


def _variation(name: str, description: str, default: float) -> Any:
    return FloatProperty(
        name=name, description=description, default=default, min=0, max=0.9, subtype="FACTOR"
    )


def _seconds(name: str, description: str, default: float) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        min=0,
        soft_max=120,
        unit="TIME_ABSOLUTE",
    )


@properties
class NebulaModel(PropertyGroup):
    object: Annotated[
        Object | None,
        PointerProperty(name="Model", description="An object to make copies of", type=Object),
    ]


@properties
class NebulaCrowd(PropertyGroup):
    enabled: Annotated[bool, BoolProperty(options=HIDDEN)]
    # What the copies were scattered for, as JSON.
    record: Annotated[str, StringProperty(options=HIDDEN)]
    kind: Annotated[str, EnumProperty(name="Kind", description="What the copies do", items=KINDS)]
    models: Annotated[
        Any,
        CollectionProperty(
            name="Models",
            description="What is copied, in equal shares. The models are never changed",
            type=NebulaModel,
            override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"},
        ),
    ]
    planet: Annotated[
        Object | None,
        PointerProperty(name="Planet", description="What they walk on or circle", type=Object),
    ]
    count: Annotated[
        int,
        IntProperty(
            name="Count",
            description="How many copies there are",
            default=20,
            min=1,
            max=MOST_MEMBERS,
            soft_max=1000,
        ),
    ]
    seed: Annotated[
        int, IntProperty(name="Seed", description="Which arrangement it has", min=0, soft_max=100)
    ]
    size: Annotated[
        float,
        FloatProperty(
            name="Size",
            description="The usual size of a copy, as a multiple of its model's",
            default=1,
            min=1e-6,
            soft_min=0.1,
            soft_max=10,
        ),
    ]
    size_variation: Annotated[
        float,
        _variation("Size Variation", "The share by which a copy may be larger or smaller", 0.1),
    ]
    spacing: Annotated[
        float, _distance("Spacing", "Extra room that walkers and ships leave between them")
    ]

    spread: Annotated[
        float,
        _distance("Spread", "How far from this object they start and roam. Zero is all the planet"),
    ]
    target: Annotated[
        Object | None,
        PointerProperty(
            name="Target",
            description="They gather round where this is on the first frame. With none they wander",
            type=Object,
        ),
    ]
    target_distance: Annotated[
        float, _distance("Keep Back", "How far from the target the front row stops")
    ]
    speed: Annotated[
        float,
        FloatProperty(
            name="Speed",
            description="The usual speed over the ground. Zero is each character's own pace",
            min=0,
            soft_max=10,
            unit="VELOCITY",
        ),
    ]
    speed_variation: Annotated[
        float,
        _variation("Speed Variation", "The share by which a walker may be faster or slower", 0.15),
    ]
    max_slope: Annotated[
        float,
        FloatProperty(
            name="Max Slope",
            description="They keep off ground that is steeper than this",
            default=radians(30),
            min=radians(1),
            max=radians(65),
            subtype="ANGLE",
        ),
    ]
    ground: Annotated[
        Collection | None,
        PointerProperty(
            name="Props", description="More objects to walk on, beside the planet", type=Collection
        ),
    ]
    obstacles: Annotated[
        Collection | None,
        PointerProperty(
            name="Obstacles",
            description="Objects to walk round, beside those that are parented to the planet",
            type=Collection,
        ),
    ]

    inner_radius: Annotated[
        float,
        _distance("Inner Radius", "The lowest orbit, from the center. Zero clears the planet"),
    ]
    outer_radius: Annotated[
        float, _distance("Outer Radius", "The highest orbit. Zero leaves room for all")
    ]
    inclination: Annotated[
        float,
        FloatProperty(
            name="Inclination",
            description="The most that an orbit tilts from this object's XY plane",
            default=radians(25),
            min=0,
            max=radians(180),
            subtype="ANGLE",
        ),
    ]
    period: Annotated[
        float,
        _seconds("Period", "Seconds for a lap of the middle orbit. Zero leaves it to gravity", 0),
    ]
    tumble: Annotated[
        float, _seconds("Tumble", "The usual seconds for a piece to turn over. Zero does not", 6)
    ]
