"""`scene.nebula.thinning`"""

from math import radians
from typing import Annotated

from bpy.props import BoolProperty, FloatProperty
from bpy.types import PropertyGroup

from .declare import properties


@properties
class NebulaThinning(PropertyGroup):
    enabled: Annotated[
        bool,
        BoolProperty(
            name="Thin Keys",
            description="Bake smooth curves with few keys, which are easier to edit, "
            "in place of a key on every frame",
        ),
    ]
    tolerance: Annotated[
        float,
        FloatProperty(
            name="Tolerance",
            description="How far any point may stray from the full bake, in world space. "
            "A walker's feet are held closer, so that they stay planted",
            default=0.01,
            min=0,
            soft_min=0.0001,
            soft_max=0.1,
            step=0.1,
            precision=4,
            subtype="DISTANCE",
        ),
    ]
    angle: Annotated[
        float,
        FloatProperty(
            name="Angle",
            description="How far an object may turn from the full bake",
            default=radians(0.25),
            min=0,
            max=radians(30),
            soft_max=radians(5),
            precision=2,
            subtype="ANGLE",
        ),
    ]
