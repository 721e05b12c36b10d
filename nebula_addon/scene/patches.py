"""Tell the floating origin's own objects from others, and find the true centre under a patch."""

from collections.abc import Collection, Iterable
from typing import Any

from bpy.types import Object

from ..core.math.arrays import Matrices, Vectors
from ..core.math.local_frame import UP
from ..core.math.transforms import without_scale
from ..core.world.floating_origin.origin import translation

PATCH = "nebula_patch"
HOLE = "nebula_hole"
ANCHOR = "nebula_anchor"


def is_patch(obj: Object) -> bool:
    return obj.get(PATCH) is not None


def is_anchor(obj: Object) -> bool:
    """Whether it is the empty that holds animated objects which were made round another origin."""
    return obj.get(ANCHOR) is not None


def center_of(obj: Object) -> Vectors:
    """A planet's centre in its own space: its origin, or for a patch a point far below."""
    return -UP * (obj[PATCH]["depth"] if is_patch(obj) else 0.0)


def fine_reach(obj: Object) -> float:
    """How far from a patch's origin its ground is at its finest. Zero for any other object."""
    return obj[PATCH]["reach"] if is_patch(obj) else 0.0


def spans(patch: Object) -> float:
    """About how far from its origin it covers the globe."""
    return patch[PATCH]["radius"]


def about_center(obj: Object, world: Matrices) -> Matrices:
    """An object's world matrices; for a patch, those of the planet's centre."""
    return without_scale(world) @ translation(center_of(obj)) if is_patch(obj) else world


def planet_frame(planet: Object, world: Matrices) -> Matrices:
    """The space of its ground: about its true centre, and without its scale."""
    return without_scale(about_center(planet, world))


def holes_of(globe: Object) -> list[Any]:
    """The modifiers that take out of a globe the faces which its patches replace."""
    modifiers: Any = globe.modifiers
    return [m for m in modifiers if m.type == "NODES" and m.node_group and HOLE in m.node_group]


def globe_of(patch: Object, among: Iterable[Object]) -> Object | None:
    hole = patch[PATCH].get(HOLE)
    return next((obj for obj in among if any(m.node_group == hole for m in holes_of(obj))), None)


def patches_of(globe: Object, among: Iterable[Object]) -> list[Object]:
    holes = {modifier.node_group for modifier in holes_of(globe)}
    return [obj for obj in among if holes and is_patch(obj) and obj[PATCH].get(HOLE) in holes]


def rest_of_planet(obj: Object, among: Collection[Object]) -> list[Object]:
    """The globe and the patches with which this one makes up a whole surface."""
    globe = globe_of(obj, among) if is_patch(obj) else obj
    whole = [globe, *patches_of(globe, among)] if globe else []
    return [other for other in whole if other != obj]
