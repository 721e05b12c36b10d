"""Take what Blender's Move or Rotate does to a live walker as meant for it where it is seen.

They change its location and rotation, which say where the walk begins. A quarter of the way round
a planet, that would move the walker at right angles to the mouse. So each change that they make is
replaced by the start that gives it.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ...core.math import rotations
from ...core.math.arrays import Matrices, Vectors, dot, length, unit
from ...core.math.signals import sample
from ...core.math.transforms import decompose, invert, moved, origin, turned
from ...core.motion import Motion
from ...core.world.pointing import in_line_of_sight
from ...engine.cache import cache_of
from ...scene import links
from ...scene.properties import is_driven, is_walker, settings
from ...scene.reader import SceneReader
from ...write import proxies
from .carrying import Carry, Load, Placement, has_left_its_planet, pick_up, placement_of, put
from .picked_ground import footing_on, frame_of, mount_at
from .transform_constraint import has_grip


@dataclass
class Drag:
    """One walker, from the first move of the mouse until the button is let go."""

    carry: Carry
    handle: Load  # what the transform moves
    pinned: list[Load]  # pieces of its body that it moves, which are to stay where they are
    held_world: Matrices  # where the transform takes the object to be
    to_shown: Matrices  # from the world as it is solved, whose origin never travels
    asked: dict[str, tuple[float, ...]]  # by the transform
    answered: Placement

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
        for piece in self.pinned:
            put(piece.obj, piece.before)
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


def begin_drags(reader: SceneReader, before: dict[Object, Placement]) -> list[Drag]:
    """For objects that a transform has just begun to move, each with where it was."""
    drags, frame = [], reader.scene.frame_current_final
    for walker, handles in _handles(reader, before).items():
        walk, motion = settings(walker).walk, cache_of(reader.scene).latest(walker)
        scenery = [walk.planet, walk.curve if walk.route == "CURVE" else None]
        comes_along = any(obj in before for obj in links.upstream({o: False for o in scenery if o}))
        if (
            not comes_along
            and isinstance(motion, Motion)
            and not has_left_its_planet(walker, frame)
        ):
            loads = [Load.of(reader, obj, before[obj]) for obj in handles]
            drags.append(_begin(reader, walker, motion, loads))
    return drags


def _begin(reader: SceneReader, walker: Object, motion: Motion, handles: list[Load]) -> Drag:
    handle, frame = handles[0], reader.scene.frame_current_final
    footing = footing_on(reader, settings(walker).walk.planet, walker)
    pinned = handles if walker in links.ancestors(handle.obj) else []
    load = Load.of(reader, walker) if pinned else handle
    if has_grip(handle.obj):
        held = sample(motion.world, np.array([frame - motion.timeline.first]))[0]
    elif pinned:
        parent = np.array(handle.obj.parent.matrix_world @ handle.obj.matrix_parent_inverse)
        held = handle.world(handle.before, replace(handle.mount, parent_world=parent))
    else:
        held = handle.world(handle.before, mount_at(reader, handle.obj, frame))
    to_shown = frame_of(footing.planet) @ invert(footing.now_world)
    carry = pick_up(reader, walker, footing, motion, frame, load)
    return Drag(carry, handle, pinned, held, to_shown, dict(handle.before), handle.before)


def _handles(reader: SceneReader, moving: Collection[Object]) -> dict[Object, list[Object]]:
    """What each live walker is moved by: itself, a parent that holds no other, or its body."""
    walkers = [o for o in reader.actors if is_walker(o) and proxies.is_previewed(o)]
    above = {w: [obj for obj in (w, *links.ancestors(w)) if obj in moving] for w in walkers}
    holds = Counter(obj for line in above.values() for obj in line)
    found = {w: line[:1] for w, line in above.items() if line and holds[line[0]] == 1}
    for obj in moving:
        # A click on a character selects its skin or a limb. A hat can still be moved on its head.
        walker = next((each for each in links.ancestors(obj) if each in above), None)
        is_limb = proxies.is_previewed(obj) and not is_driven(obj)
        if walker and not above[walker] and (is_limb or obj.find_armature() == walker):
            found.setdefault(walker, []).append(obj)
    return found
