"""`obj.nebula.gravity`"""

from typing import Annotated

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty
from bpy.types import PropertyGroup

from .declare import AXIS_ITEMS, KEYABLE, choices, properties


@properties
class NebulaGravity(PropertyGroup):
    enabled: Annotated[
        bool, BoolProperty(name="Gravity Source", description="Pull on aligned objects")
    ]
    shape: Annotated[
        str,
        EnumProperty(
            name="Shape",
            description="What the gravity points toward",
            items=choices(
                ("SPHERE", "Sphere", "Pull toward the object's origin"),
                ("PLANE", "Plane", "Pull straight down its axis"),
                ("BOX", "Box", "Pull toward the faces of its bounds, and smoothly round the edges"),
                ("CYLINDER", "Cylinder", "Pull toward a cylinder about its axis"),
                ("TORUS", "Torus", "Pull toward a ring about its axis"),
                ("CURVE", "Curve", "Pull toward the nearest point of a curve"),
                ("MESH", "Mesh", "Pull toward the nearest surface, smoothed"),
            ),
        ),
    ]
    axis: Annotated[
        str,
        EnumProperty(
            name="Axis",
            description="Which of the object's own axes the shape stands on",
            items=AXIS_ITEMS,
            default="Z",
        ),
    ]
    surface_gravity: Annotated[
        float,
        FloatProperty(
            name="Strength",
            description="Gravity at the surface, which is at the radius",
            default=9.81,
            soft_min=0,
            soft_max=30,
            unit="ACCELERATION",
            options=KEYABLE,
        ),
    ]
    radius: Annotated[
        float,
        FloatProperty(
            name="Radius",
            description="Distance of the surface, whatever the object's scale. "
            "Zero takes the mean distance of its vertices",
            min=0,
            subtype="DISTANCE",
            soft_max=1000,
        ),
    ]
    falloff: Annotated[
        str,
        EnumProperty(
            name="Falloff",
            description="How the strength drops with distance",
            items=choices(
                ("INVERSE_SQUARE", "Inverse Square", "As real gravity does"),
                ("INVERSE", "Inverse", "Half as strong at twice the distance"),
                ("CONSTANT", "Constant", "The same everywhere"),
            ),
        ),
    ]
    range: Annotated[
        float,
        FloatProperty(
            name="Range",
            description="No pull beyond this distance from a sphere's center, "
            "or from any other shape. Zero is unlimited",
            min=0,
            subtype="DISTANCE",
            soft_max=1000,
        ),
    ]
    priority: Annotated[
        int,
        IntProperty(
            name="Priority",
            description="Of the sources in range, only the highest count",
            soft_min=-10,
            soft_max=10,
        ),
    ]
    invert: Annotated[
        bool, BoolProperty(name="Invert", description="Push outward, as inside a hollow world")
    ]
