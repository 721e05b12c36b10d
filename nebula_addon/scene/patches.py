"""Tell the floating origin's own objects from others, and find the true centre under a patch."""

from bpy.types import Object

from ..core.arrays import Matrices, Vectors
from ..core.frame import UP
from ..core.transforms import affine, moved

PATCH = "nebula_patch"
ANCHOR = "nebula_anchor"


def is_patch(obj: Object) -> bool:
    return PATCH in obj


def is_anchor(obj: Object) -> bool:
    """Whether it is the empty that holds animated objects which were made round another origin."""
    return ANCHOR in obj


def center_of(obj: Object) -> Vectors:
    """In its own space: its origin, or for a patch the centre of the planet far below."""
    return -UP * (obj[PATCH]["depth"] if is_patch(obj) else 0.0)


def about_center(obj: Object, world: Matrices) -> Matrices:
    """An object's world matrices, moved to its centre. For a patch that needs float64."""
    return affine(world[..., :3, :3], moved(world, center_of(obj))) if is_patch(obj) else world
