"""The motions that lie behind where some objects are."""

import math

from bpy.types import Object

from ..core.errors import NebulaError
from ..core.motion import Result
from ..scene import links
from ..scene.reader import SceneReader
from .motions import motions_of


def motions_behind(reader: SceneReader, objects: list[Object], first: float, last: float) -> Result:
    """Their own, and those of all that moves them."""
    read = links.upstream(dict.fromkeys(objects, False))
    actors, result = [actor for actor in reader.actors if actor in read], {}
    outcomes = motions_of(reader.scene).at(reader, actors, math.floor(first), math.ceil(last))
    for actor, outcome in outcomes.items():
        if isinstance(outcome, NebulaError):
            raise NebulaError(outcome.problem)
        result[actor.name_full] = outcome
    return result
