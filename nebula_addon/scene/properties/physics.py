"""`scene.nebula.physics`"""

from typing import Annotated

from bpy.props import PointerProperty, StringProperty
from bpy.types import Action, Collection, Object, PropertyGroup

from .declare import HIDDEN, properties


@properties
class NebulaPhysics(PropertyGroup):
    actor: Annotated[
        Object | None,
        PointerProperty(
            name="Actor",
            description="Whose local down the scene's gravity follows. Empty takes the active object",
            type=Object,
        ),
    ]
    planet: Annotated[
        Object | None,
        PointerProperty(
            name="Planet",
            description="What the force fields pull toward. Empty takes the active gravity source, "
            "or else the one that rules the simulated objects",
            type=Object,
        ),
    ]
    # What removal needs. These are Nebula's own, and no part of the public interface.
    gravity_record: Annotated[str, StringProperty(options=HIDDEN)]
    kept_action: Annotated[Action | None, PointerProperty(type=Action, options=HIDDEN)]
    fields: Annotated[Collection | None, PointerProperty(type=Collection, options=HIDDEN)]

    @property
    def has_keyed_gravity(self) -> bool:
        return bool(self.gravity_record)

    @property
    def has_fields(self) -> bool:
        return self.fields is not None


CLASSES = (NebulaPhysics,)
