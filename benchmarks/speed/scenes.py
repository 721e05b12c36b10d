"""The scenes that are timed, each with its peer's set-up and a check of the result."""

from collections import defaultdict
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object, Scene
from bpy_extras.anim_utils import BakeOptions
from mathutils import Matrix, Quaternion

from nebula_addon import api
from nebula_addon.engine.cache import forget_all
from nebula_addon.scene.animation import curves
from nebula_addon.scene.read.character import analyses
from support import cast, performances
from support.scenes import (
    add_aligned,
    add_ball,
    add_rough_planet,
    add_source,
    degrees_between,
    evaluated,
    places,
    play,
    ups,
)
from support.scoring import score

_LOCATION_KEYS = 10
_CHECKED_FRAMES = 250
_CHECKED_ACTORS = 20


def new_scene(frames: int) -> Scene:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    analyses.forget_all()
    scene = bpy.context.scene
    scene.frame_end, scene.nebula.live = frames, False
    return scene


def _options(**wanted: bool) -> BakeOptions:
    return BakeOptions(**dict.fromkeys(BakeOptions.__dataclass_fields__, False) | wanted)


def _some(items: list, count: int) -> list:
    return [items[i] for i in np.unique(np.linspace(0, len(items) - 1, count).astype(int))]


def _pose_options() -> BakeOptions:
    transforms = dict.fromkeys(("do_location", "do_rotation", "do_scale"), True)
    return _options(do_pose=True, do_object=True, do_visual_keying=True, **transforms)


class Cast:
    """A scene as the user has it before Nebula, and the set-up that they then ask for."""

    count: int
    frames: int
    actors: list[Object]

    def stand(self) -> list[Object]:
        raise NotImplementedError

    def set_up(self) -> None:
        """Nothing, where a few settings do it."""

    def build(self) -> list[Object]:
        """The scene ready to bake, with nothing kept from its set-up."""
        self.stand()
        self.set_up()
        forget_all()
        analyses.forget_all()
        bpy.context.scene.frame_set(1)
        return self.actors

    def job(self) -> None:
        self.set_up()
        api.bake()

    def check(self) -> None:
        raise NotImplementedError

    def set_up_peer(self) -> BakeOptions:
        raise NotImplementedError


@dataclass
class Objects(Cast):
    """Empties that wander round a planet on ten Bézier location keys, and align to it."""

    count: int
    frames: int

    def __str__(self) -> str:
        return f"{self.count:,} object{'s' * (self.count > 1)} × {self.frames:,}"  # noqa: RUF001

    def stand(self) -> list[Object]:
        scene, random = new_scene(self.frames), np.random.default_rng(1)
        self.planet = add_source()
        self.actors = [add_aligned(f"Ship {number:04}") for number in range(self.count)]
        for ship in self.actors:
            way = random.normal(size=3)
            for frame in np.linspace(1, self.frames, _LOCATION_KEYS).round():
                way = way / np.linalg.norm(way) + random.uniform(-0.5, 0.5, 3)
                ship.location = way / np.linalg.norm(way) * random.uniform(11, 14)
                ship.keyframe_insert("location", frame=frame)
        self._paths = [curves.active_curves(ship) for ship in _some(self.actors, _CHECKED_ACTORS)]
        scene.frame_set(1)
        return self.actors

    def check(self) -> None:
        ships = _some(self.actors, _CHECKED_ACTORS)
        frames = _some(range(1, self.frames + 1), _CHECKED_ACTORS)
        worlds = play(lambda: [evaluated(ship).matrix_world for ship in ships], frames)
        keyed = [
            [[path["location", axis].evaluate(frame) for axis in range(3)] for path in self._paths]
            for frame in frames
        ]
        assert np.abs(places(worlds) - keyed).max() < 1e-4, "an object left its path"
        assert degrees_between(ups(worlds), keyed).max() < 0.01, "an object is not upright"

    def set_up_peer(self) -> BakeOptions:
        for ship in self.actors:
            track = ship.constraints.new("DAMPED_TRACK")
            track.target, track.track_axis = self.planet, "TRACK_NEGATIVE_Z"
        return _options(do_object=True, do_visual_keying=True, do_rotation=True)


@dataclass
class Walkers(Cast):
    """Copies of one character, which share its meshes and clip, all over a rough planet."""

    count: int
    frames: int
    character: str = "mannequin"

    def __str__(self) -> str:
        walkers = f"{self.count:,} planted walker{'s' * (self.count > 1)}"
        return f"{walkers} × {self.frames:,}, {self.character}"  # noqa: RUF001

    def stand(self) -> list[Object]:
        scene, random = new_scene(self.frames), np.random.default_rng(1)
        first, self._feet = cast.add_character(self.character)
        self.planet = add_rough_planet(cast.height_of(first) / 1.8)
        scene.frame_end = self.frames
        scene.frame_set(1)
        self.actors = [first, *(_copy_of(first) for _ in range(self.count - 1))]
        to_center = Matrix.Translation(self.planet.location)
        for walker in self.actors[1:]:
            turn = Quaternion(random.normal(size=4)).normalized().to_matrix().to_4x4()
            walker.matrix_world = to_center @ turn @ to_center.inverted() @ first.matrix_world
        scene.frame_set(1)
        return self.actors

    def set_up(self) -> None:
        api.walk_all_on_planet(self.actors, self.planet)

    def check(self) -> None:
        """On the last walker, alone in the scene so that playing it is quick."""
        walker = self.actors[-1]
        needed = {self.planet, walker, *walker.children_recursive}
        for obj in set(bpy.context.scene.objects) - needed:
            obj.hide_viewport = True
        frames = range(1, self.frames + 1)[-_CHECKED_FRAMES:]
        score(walker, self.planet, self._feet, frames=frames).assert_planted()

    def set_up_peer(self) -> BakeOptions:
        clip = min(bpy.data.actions, key=lambda a: ("walk" not in a.name.lower(), len(a.name)))
        slot = curves.slots_of(clip)[0]
        for curve in curves.curves_of(clip, slot).values():
            if not curve.modifiers:
                curve.modifiers.new("CYCLES")
        for walker in self.actors:
            curves.assign(walker, clip, slot)
        return _pose_options()


class OneByOne(Walkers):
    """Walkers that a script sets up with a call each."""

    def set_up(self) -> None:
        for walker in self.actors:
            api.walk_on_planet(walker, self.planet)


class Scattered(Walkers):
    """A crowd of mannequins, on a planet that has as much room for each however many they are."""

    def stand(self) -> list[Object]:
        scene = new_scene(self.frames)
        self._model, self._feet = cast.add_character(self.character)
        self.planet = add_rough_planet((self.count / 40) ** 0.5)
        scene.frame_end, scene.nebula.live = self.frames, True
        scene.frame_set(1)
        return []

    def set_up(self) -> None:
        self.actors = list(api.add_crowd(self._model, self.planet, self.count).members)


@dataclass
class Capture(Cast):
    """A motion capture that is put on a rough planet as it was performed."""

    frames: int
    count: int = 1

    def __str__(self) -> str:
        return f"1 capture × {self.frames:,}"  # noqa: RUF001

    def stand(self) -> list[Object]:
        scene = new_scene(self.frames)
        scene.render.fps = 120  # its own rate
        self.actors = [self._imported()]
        self.planet = add_rough_planet(15)
        scene.frame_set(1)
        return self.actors

    def _imported(self) -> Object:
        """Cut to the frames that are baked, as Nebula reads all of a capture."""
        bpy.ops.import_anim.bvh(filepath=cast.data_file("captures/cmu_01_01.bvh"))
        rig = bpy.context.object
        keyed = curves.active_curves(rig)
        values = defaultdict(list)
        for (path, _), curve in sorted(keyed.items()):
            values[path].append(curves.key_values(curve, "co")[1::2][: self.frames])
        writer = curves.CurveWriter(rig.animation_data.action, curves.slot_of(rig.animation_data))
        frames = np.arange(1.0, self.frames + 1)
        writer.key_all(frames, {path: np.array(rows, float).T for path, rows in values.items()})
        return rig

    def set_up(self) -> None:
        api.put_on_planet(self.actors, self.planet)

    def check(self) -> None:
        """Against the same capture on its level floor."""
        feet, frames = ["LeftFoot", "RightFoot"], range(1, self.frames + 1, 5)
        flat = performances.take(self._imported(), feet, frames=frames)
        performances.figures(flat, self.actors[0], feet, self.planet, frames).assert_good()

    def set_up_peer(self) -> BakeOptions:
        return _pose_options()


@dataclass
class Ring(Cast):
    """Pieces of debris that orbit a planet."""

    count: int
    frames: int = 50

    def stand(self) -> list[Object]:
        new_scene(self.frames).nebula.live = True
        self.planet, self._rock = add_ball(subdivisions=3), add_ball(0.1, (0, 0, 30), 1, "Rock")
        bpy.context.scene.frame_set(1)
        return []

    def set_up(self) -> None:
        self.actors = list(api.add_crowd(self._rock, self.planet, self.count, kind="RING").members)

    def check(self) -> None:
        pieces = _some(self.actors, _CHECKED_ACTORS)
        ends = places(play(lambda: [evaluated(p).matrix_world for p in pieces], [1, self.frames]))
        assert np.ptp(np.linalg.norm(ends, axis=2), axis=0).max() < 1e-4, "a piece left its orbit"
        assert np.linalg.norm(ends[1] - ends[0], axis=1).min() > 1, "a piece stands still"


def _copy_of(rig: Object) -> Object:
    copies = {obj: obj.copy() for obj in (rig, *rig.children_recursive)}
    for original, copy in copies.items():
        bpy.context.scene.collection.objects.link(copy)
        if original.parent in copies:
            copy.parent = copies[original.parent]
            copy.matrix_parent_inverse = original.matrix_parent_inverse
        for modifier in copy.modifiers:
            if modifier.type == "ARMATURE":
                modifier.object = copies[rig]
    return copies[rig]
