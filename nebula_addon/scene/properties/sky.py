"""`scene.nebula.sky`"""

from typing import Annotated, Any

from bpy.props import FloatProperty, FloatVectorProperty, PointerProperty
from bpy.types import Object, PropertyGroup, World

from .declare import HIDDEN, properties


def _color(name: str, description: str, default: tuple[float, float, float]) -> Any:
    return FloatVectorProperty(
        name=name, description=description, default=default, subtype="COLOR", min=0, soft_max=1
    )


@properties
class NebulaSky(PropertyGroup):
    sun: Annotated[
        Object | None,
        PointerProperty(
            name="Sun",
            description="A sun lamp, or any object to shine from where it is. "
            "Empty takes the scene's strongest sun lamp",
            type=Object,
        ),
    ]
    height: Annotated[
        float,
        FloatProperty(
            name="Air Height",
            description="Altitude at which the sky has faded to space. Zero suits it to the planet",
            min=0,
            soft_max=200_000,
            subtype="DISTANCE",
        ),
    ]
    zenith_color: Annotated[Any, _color("Zenith", "The sky overhead by day", (0.045, 0.2, 0.68))]
    horizon_color: Annotated[Any, _color("Horizon", "The horizon by day", (0.62, 0.8, 0.95))]
    sunset_color: Annotated[Any, _color("Sunset", "The horizon under a low sun", (1.0, 0.36, 0.09))]
    strength: Annotated[
        float,
        FloatProperty(
            name="Strength",
            description="Brightness of the air. Zero gives the black sky of an airless world",
            default=1,
            min=0,
            soft_max=4,
        ),
    ]
    stars: Annotated[
        float,
        FloatProperty(
            name="Stars",
            description="Brightness of the stars, at night and in space",
            default=1,
            min=0,
            soft_max=4,
        ),
    ]
    # What removing the sky needs. These are Nebula's own, and no part of the public interface.
    world: Annotated[World | None, PointerProperty(type=World, options=HIDDEN)]
    kept_world: Annotated[World | None, PointerProperty(type=World, options=HIDDEN)]
    added_sun: Annotated[Object | None, PointerProperty(type=Object, options=HIDDEN)]

    @property
    def is_added(self) -> bool:
        return self.world is not None
