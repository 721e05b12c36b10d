"""Take what Blender's Move or Rotate does to a live walker as meant for it where it is seen.

They change its location and rotation, which say where the walk begins. A quarter of the way round
a planet, that would move the walker at right angles to the mouse. So each change that they make is
replaced by the start that gives it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ..core import rotations
from ..core.arrays import Matrices, Vectors, dot, length, unit
from ..core.model import Motion
from ..core.pointing import in_line_of_sight
from ..core.signals import sample
from ..core.transforms import decompose, invert, moved, origin, turned
from ..scene import links
from ..scene.properties import settings
from ..scene.reading import Reading
from ..write import proxies
from .carrying import Carry, Load, Placement, has_left_its_planet, pick_up, placement_of
from .footing import footing_on, frame_of, mount_at
from .grips import has_grip
from .motions import motions_of


@dataclass
class Drag:
    """One walker, from the first move of the mouse until the button is let go."""

    carry: Carry
    held_world: Matrices  # where the transform takes the object to be
    to_shown: Matrices  # from the world as it is solved, whose origin never travels
    asked: dict[str, tuple[float, ...]]  # by the transform
    answered: Placement

    @property
    def handle(self) -> Load:
        return self.carry.loads[0]

    def follow(self, views: list[Matrices]) -> bool:
        """Answer whatever the transform has changed. `views` project the world, one a 3D view."""
        now = placement_of(self.handle.obj)
        if now == self.answered:
            return False
        self.asked |= {path: now[path] for path in now if now[path] != self.answered[path]}
        if self.asked == self.handle.before:
            self.carry.put_back()
        else:
            asked, views = self._meant(self.asked), [view @ self.to_shown for view in views]
            self.carry.to(self._aim(origin(asked - self.held_world), views), self._turn(asked))
        self.answered = placement_of(self.handle.obj)
        return True

    def distance_asked(self) -> float:
        return float(length(origin(self._meant(placement_of(self.handle.obj)) - self.held_world)))

    def _meant(self, placement: Placement) -> Matrices:
        handle = self.handle
        return self.held_world @ invert(handle.world(handle.before)) @ handle.world(placement)

    def _aim(self, shift: Vectors, views: list[Matrices]) -> Vectors:
        """The spot that the walker is being dragged to, in the planet's frame."""
        footing, spot = self.carry.footing, self.carry.spot_planet
        to_planet, seen = invert(footing.now_world), moved(footing.now_world, spot)
        # A drag that is held to no axis lies flat in its view.
        view = next((v for v in views if abs(dot(unit(shift), unit(v[2, :3]))) < 1e-3), None)
        if view is None or length(shift) < 1e-9:
            return moved(to_planet, seen + shift)
        # Blender measures the mouse at the depth of what it holds, which may be a parent.
        depth, held_depth = (
            abs(view[3] @ (*point, 1)) for point in (seen, origin(self.held_world))
        )
        end = seen + shift * depth / max(held_depth, 1e-6)
        clip = view @ (*end, 1)
        behind = invert(view) @ (clip + np.array([0, 0, 1e-3 * clip[3], 0]))
        sight = turned(to_planet, unit(behind[:3] - end * behind[3]))
        return in_line_of_sight(footing.ground, spot, moved(to_planet, end), sight)

    def _turn(self, asked: Matrices) -> float:
        """The part of a rotation that is about the walker's up."""
        footing = self.carry.footing
        up = turned(footing.now_world, footing.ground.up_at(self.carry.spot_planet))
        turn = rotations.multiply(
            decompose(asked).rotation, rotations.inverse(decompose(self.held_world).rotation)
        )
        return float(2 * np.arctan2(dot(turn[1:], up), turn[0]))


def begin_drags(reading: Reading, before: dict[Object, Placement]) -> list[Drag]:
    """For objects that a transform has just begun to move, each with where it was."""
    drags, frame = [], reading.scene.frame_current_final
    for handle, walker in _handles(reading, set(before)):
        walk, motion = settings(walker).walk, motions_of(reading.scene).latest(walker)
        scenery = [walk.planet, walk.curve if walk.route == "CURVE" else None]
        comes_along = any(obj in before for obj in links.upstream({o: False for o in scenery if o}))
        if comes_along or not isinstance(motion, Motion) or has_left_its_planet(walker, frame):
            continue
        footing = footing_on(reading, walk.planet, walker)
        load = Load.of(reading, handle, before[handle])
        carry = pick_up(reading, walker, footing, motion, frame, load)
        if has_grip(handle):
            held = sample(motion.world, np.array([frame - motion.timeline.first]))[0]
        else:
            held = load.world(load.before, mount_at(reading, handle, frame))
        to_shown = frame_of(walk.planet) @ invert(footing.now_world)
        drags.append(Drag(carry, held, to_shown, dict(load.before), load.before))
    return drags


def _handles(reading: Reading, moving: set[Object]) -> Iterator[tuple[Object, Object]]:
    """Each moving object that holds exactly one live walker, with that walker."""
    held: dict[Object, list[Object]] = {}
    for walker in reading.actors:
        if settings(walker).walk.enabled and proxies.is_previewed(walker):
            for obj in moving.intersection([walker, *links.ancestors(walker)]):
                held.setdefault(obj, []).append(walker)
    return ((obj, walkers[0]) for obj, walkers in held.items() if len(walkers) == 1)
