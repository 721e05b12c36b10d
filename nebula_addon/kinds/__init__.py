"""The kinds of motion. Each module says what one needs, excludes, checks, reads and solves."""

from functools import cache
from itertools import permutations
from typing import Any

from bpy.types import Object

from ..core.errors import setting_error
from ..scene import checks
from ..scene.properties import MOTIONS, enabled_groups, settings
from ..scene.reader import SceneReader, once_per_look
from ..scene.versions import check_readable
from . import align, camera, channels, drive, drivers, flight, jump, orbit, performance, sway, walk
from .base import MotionKind

# In the order in which they act: each is given what those before it have made.
KINDS: tuple[MotionKind[Any], ...] = (
    walk.WALK,
    performance.PERFORMANCE,
    drive.DRIVE,
    flight.FLIGHT,
    orbit.ORBIT,
    align.ALIGN,
    jump.JUMP,
    camera.CAMERA,
    channels.CHANNELS,
    drivers.DRIVERS,
    sway.SWAY,
)
_WITHOUT_GROUP = [kind for kind in KINDS if kind.name not in MOTIONS]


@once_per_look
def kinds_of(reader: SceneReader, obj: Object) -> list[MotionKind[Any]]:
    """The kinds that act on an object."""
    groups = enabled_groups(obj)  # in one go, as there may be thousands of actors
    return _acting((*groups, *(kind.name for kind in _WITHOUT_GROUP if kind.is_on(obj))))


@cache
def _acting(names: tuple[str, ...]) -> list[MotionKind[Any]]:
    on = [kind for kind in KINDS if kind.name in names]
    return [kind for kind in on if not any(kind.name in other.overrides for other in on)]


def cost_of(reader: SceneReader, obj: Object) -> int:
    """The work of solving an actor, against that of a plain aligned object."""
    return max(kind.cost for kind in kinds_of(reader, obj))


def rivals_of(name: str) -> list[MotionKind[Any]]:
    """The kinds that cannot be on together with the one of this name."""
    own = next((kind.excludes for kind in KINDS if kind.name == name), frozenset())
    return [kind for kind in KINDS if kind.name in own or name in kind.excludes]


def switch_on(obj: Object, kind: MotionKind[Any]) -> None:
    """Enable a kind, and disable its rivals."""
    for rival in (rival for rival in rivals_of(kind.name) if rival.is_on(obj)):
        getattr(settings(obj), rival.name).enabled = False
    getattr(settings(obj), kind.name).enabled = True


def check_actor(reader: SceneReader, obj: Object) -> None:
    """Refuse settings that cannot work, before anything is read or changed."""
    check_readable(obj)
    checks.check_axes(obj)
    kinds = kinds_of(reader, obj)
    for kind, rival in permutations(kinds, 2):
        if rival.name in kind.excludes:
            cause = f"cannot be on while it {kind.verb}"
            raise setting_error(obj.name, f"{rival.name}.enabled", cause, "turn one off")
    for kind in kinds:
        kind.check(reader, obj)
    checks.check_not_simulated(reader, obj, obj)
