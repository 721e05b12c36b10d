"""The settings of a route that walkers and vehicles have in common."""

from typing import Any

from bpy.props import EnumProperty, FloatProperty, PointerProperty
from bpy.types import Object, PropertyGroup

from ..declare import KEYABLE, choices


def route_property(*more: tuple[str, str, str]) -> Any:
    return EnumProperty(
        name="Route",
        description="Where it goes",
        items=choices(
            ("AROUND", "Around", "On round the planet, the way it faces"),
            ("TARGET", "Target", "To an object, and then stop"),
            ("CURVE", "Curve", "Along a curve, laid on the ground"),
            ("KEYS", "Keys", "Through its own location keys, laid on the ground"),
            ("STEER", "Steer", "The way it faces, turning at a rate that can be keyed"),
            *more,
        ),
    )


def target_property() -> Any:
    return PointerProperty(
        name="Target", description="Go to where this is on the first frame", type=Object
    )


def curve_property() -> Any:
    return PointerProperty(
        name="Curve", description="Go along its first spline", type=Object, poll=_is_curve
    )


def turn_rate_property() -> Any:
    return FloatProperty(
        name="Turn Rate",
        description="Turn in one second. Positive is to the left",
        soft_min=-3.14,
        soft_max=3.14,
        subtype="ANGLE",
        options=KEYABLE,
    )


def _is_curve(_group: PropertyGroup, obj: Object) -> bool:
    return obj.type == "CURVE"
