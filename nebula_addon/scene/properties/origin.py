"""`scene.nebula.origin`"""

import json
from typing import Annotated

from bpy.props import EnumProperty, PointerProperty, StringProperty
from bpy.types import Object, PropertyGroup

from ...core.errors import Problem
from .declare import HIDDEN, choices, properties


@properties
class NebulaOrigin(PropertyGroup):
    mode: Annotated[
        str,
        EnumProperty(
            name="Floating Origin",
            description="What sits at the world origin, where positions are finest",
            items=choices(
                ("OFF", "Off", "The scene stays where it was made"),
                ("SITE", "Site", "A place on a planet, with its up as Z, east as X and north as Y"),
                ("FOLLOW", "Follow", "An object, as it travels. The axes are those of any site"),
            ),
        ),
    ]
    planet: Annotated[
        Object | None,
        PointerProperty(type=Object, name="Planet", description="The globe that the site is on"),
    ]
    # Text, as a float property would move a site on the Earth by up to a metre.
    latitude: Annotated[
        str,
        StringProperty(
            name="Latitude",
            description="Degrees toward the planet's own Z, such as 0.67408 or 33.9 S",
            default="0",
        ),
    ]
    longitude: Annotated[
        str,
        StringProperty(
            name="Longitude",
            description="Degrees east of the planet's own X, such as 23.47297 or 70.7 W",
            default="0",
        ),
    ]
    target: Annotated[
        Object | None,
        PointerProperty(type=Object, name="Target", description="What the origin travels with"),
    ]
    # Nebula's own: the site that the scene now stands round, and why that is not the one asked for.
    placed_on: Annotated[Object | None, PointerProperty(type=Object, options=HIDDEN)]
    placement: Annotated[str, StringProperty(options=HIDDEN)]
    problem: Annotated[str, StringProperty(options=HIDDEN)]

    def refusal(self) -> Problem | None:
        """Why its settings could not be applied. Files of format 1 may hold a plain sentence."""
        if not self.problem.startswith("{"):
            return Problem("", self.problem) if self.problem else None
        stored = json.loads(self.problem)
        return Problem(**stored | {"mentions": tuple(stored["mentions"])})
