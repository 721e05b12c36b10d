"""`scene.nebula.physics`"""

from typing import Annotated, Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Collection, Object, ParticleSettings, PropertyGroup

from .declare import HIDDEN, properties


@properties
class NebulaField(PropertyGroup):
    """A force field, the solver that feels it, and what that solver's weights were before."""

    # Pointing to the field also makes Blender evaluate it, though it is hidden.
    field: Annotated[Object | None, PointerProperty(type=Object, options=HIDDEN)]
    effectors: Annotated[Collection | None, PointerProperty(type=Collection, options=HIDDEN)]
    particles: Annotated[
        ParticleSettings | None, PointerProperty(type=ParticleSettings, options=HIDDEN)
    ]
    is_for_rigid_bodies: Annotated[bool, BoolProperty(options=HIDDEN)]
    kept_effectors: Annotated[Collection | None, PointerProperty(type=Collection, options=HIDDEN)]
    kept_gravity: Annotated[float, FloatProperty(options=HIDDEN)]


@properties
class NebulaPhysics(PropertyGroup):
    actor: Annotated[
        Object | None,
        PointerProperty(
            name="Actor",
            description="Whose local down scene gravity follows. Empty takes the active object",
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
    fields: Annotated[Any, CollectionProperty(type=NebulaField, options=HIDDEN)]
    field_collection: Annotated[Collection | None, PointerProperty(type=Collection, options=HIDDEN)]

    @property
    def has_keyed_gravity(self) -> bool:
        return bool(self.gravity_record)

    @property
    def has_fields(self) -> bool:
        return bool(self.fields)
