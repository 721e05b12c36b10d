"""Choose each member's model and size, and refuse settings that a crowd cannot be made with."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.errors import ITSELF, setting_error
from ...core.math.arrays import Floats, Indices
from ...core.math.transforms import size_and_shape
from ...scene import checks, links
from ...scene.crowds import members
from ...scene.crowds.surroundings import worlds_at_start
from ...scene.evaluate import meshes
from ...scene.properties import settings
from ...scene.properties.crowd import MOST_WALKERS
from ...scene.reader import SceneReader
from ...scene.rigs.characters import find_holder
from ...scene.versions import check_readable


class Spawns(NamedTuple):
    """The slot, model and size of each member to be made."""

    slot: Indices
    model: Indices
    size: Floats
    random: np.random.Generator  # for all else

    def without(self, slots: Iterable[int]) -> "Spawns":
        left = ~np.isin(self.slot, list(slots))
        return Spawns(self.slot[left], self.model[left], self.size[left], self.random)


class ScatterPlan(NamedTuple):
    """How to set up each member. Once there is a plan, nothing can fail."""

    apply: Callable[[Object, int], None]  # gives the copy with this index its place and motion
    warnings: list[str]
    radii: tuple[float, ...] = ()  # between which a fleet or a ring stays


def random_spawns(crowd: Object, shares: list[int]) -> Spawns:
    """Choose models and sizes. `shares` has a model's index for each time that it is listed."""
    own = settings(crowd).crowd
    random = np.random.default_rng(own.seed)
    size = own.size * varied(random, own.count, own.size_variation)
    return Spawns(np.arange(own.count), np.resize(shares, own.count), size, random)


def varied(random: np.random.Generator, count: int, share: float) -> Floats:
    return random.uniform(1 - share, 1 + share, count)


def checked_models(reader: SceneReader, crowd: Object) -> list[Object]:
    """Check the crowd, and return each model's top object, as often as it is listed."""
    own, given = settings(crowd).crowd, members.models_of(crowd)
    check_readable(crowd)
    checks.check_editable(crowd)
    for name in (p.identifier for p in own.bl_rna.properties if p.type == "FLOAT"):
        # Blender clamps an infinity to the largest float32.
        if not abs(getattr(own, name)) < 1e38:
            raise setting_error(crowd.name, f"crowd.{name}", "is not a number", "correct it")
    if own.kind == "WALKERS" and own.count > MOST_WALKERS:
        cause = f"is {own.count:,}, and a crowd holds at most {MOST_WALKERS:,} walkers"
        raise setting_error(crowd.name, "crowd.count", cause, "lower it")
    checks.check_present(reader, crowd, "crowd.planet", own.planet)
    if not given:
        raise setting_error(crowd.name, "crowd.models", "is empty", "choose something to copy")
    used = [("planet", own.planet), *(("models", model) for model in given)]
    used += [("target", own.target)] if own.target and own.kind == "WALKERS" else []
    for setting, obj in used:
        checks.check_present(reader, crowd, f"crowd.{setting}", obj)
        if members.crowd_of(obj) == crowd and (obj != crowd or setting != "target"):
            cause = f'"{obj.name}" is part of this crowd'
            raise setting_error(crowd.name, f"crowd.{setting}", cause, "choose another object")
    if own.kind == "WALKERS":
        _check_ground(crowd)
        given = [find_holder(model, reader.scene, own.planet) for model in given]
    tops = [obj for obj in given if not set(links.ancestors(obj)).intersection(given)]
    for model, world in zip(tops, worlds_at_start(reader, tops), strict=True):
        _check_model(crowd, model, size_and_shape(world)[0])
    return tops


def _check_ground(crowd: Object) -> None:
    own = settings(crowd).crowd
    if own.planet.type not in meshes.HAS_SURFACE:
        cause = f'"{own.planet.name}" has no faces to walk on'
        raise setting_error(crowd.name, "crowd.planet", cause, "choose a mesh")
    if own.target == own.planet:
        raise setting_error(crowd.name, "crowd.target", "is the planet", "choose an object on it")
    if own.ground and crowd.name in own.ground.all_objects:
        raise setting_error(crowd.name, "crowd.ground", "holds the crowd itself", "choose another")


def _check_model(crowd: Object, model: Object, size: float) -> None:
    planet = settings(crowd).crowd.planet
    check_readable(model)
    if model in (planet, *links.ancestors(planet)):
        cause = f'"{model.name}" is the planet, or carries it'
        raise setting_error(crowd.name, "crowd.models", cause, "choose another object")
    if model.mode == "EDIT":
        cause = "is in Edit Mode and cannot be copied"
        raise setting_error(model.name, ITSELF, cause, "leave Edit Mode")
    if size < 1e-9:
        cause = "is zero on the first frame"
        raise setting_error(model.name, "scale", cause, "a model needs a size")
    if model.animation_data and model.animation_data.use_tweak_mode:
        checks.check_editable(model)
