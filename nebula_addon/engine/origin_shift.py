"""An origin that moves: with the object that it follows, or with the site of a turning planet.

Everything is read and solved about an origin that stands still. Only what is shown is carried, in
float64, and by the same smooth move for camera and ground, so motion blur sees no change.
"""

import math
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ..core.errors import NebulaError, setting_error
from ..core.math.arrays import Floats, Matrices
from ..core.math.local_frame import FORWARD, UP, Axes, frames_of
from ..core.math.mounting import Channels, channels_of
from ..core.math.rotation_modes import rotation_path
from ..core.math.signals import sample
from ..core.math.transforms import origin, without_scale
from ..core.motion import Motion, Result, Timeline
from ..core.world.floating_origin.origin import into_scene, translation
from ..kinds import kinds_of
from ..scene import links
from ..scene.animation import paths
from ..scene.bakes.authored import Authored
from ..scene.bakes.record import is_baked
from ..scene.evaluate.sampling import Sampler
from ..scene.origin_records import is_in_space, is_top, placement_of, site_planet
from ..scene.properties import is_driven, scene_settings, uses_nebula
from ..scene.read.sky import is_sun_lamp
from ..scene.reader import SceneReader, once_per_look
from .cache import motions_behind
from .dependencies import inputs_behind
from .solve import last_covered

_AXES = Axes(UP, FORWARD)
_FRAMES_AT_ONCE = 16


def is_set_up(scene: Scene) -> bool:
    """Whether it is on, or a key on a planet could turn it on."""
    return _follows(scene) or site_planet(scene) is not None


def is_on(scene: Scene) -> bool:
    return _follows(scene) or _planet_moves(scene)


@once_per_look
def travels(reader: SceneReader) -> bool:
    return is_on(reader.scene)


def kept_paths(reader: SceneReader, actor: Object) -> tuple[str, ...]:
    """The transforms that neither a kind nor the origin changes, which play from its own curves."""
    if not reader.authored(actor).is_only_keyed:
        return ()
    is_shifted = travels(reader) and is_carried(reader.scene, actor)
    is_placed = is_shifted or any(kind.places for kind in kinds_of(reader, actor))
    return ("scale",) if is_placed else ("location", "scale")


def inputs(scene: Scene) -> Hashable:
    """What a bake that holds the origin's travel depends on, beside the actors' own inputs."""
    target = scene_settings(scene).origin.target if _follows(scene) else None
    return target and target.name_full


def check(scene: Scene) -> None:
    if uses_nebula(scene) and (problem := scene_settings(scene).origin.refusal()):
        raise NebulaError(problem)


def is_carried(scene: Scene, obj: Object) -> bool:
    return is_set_up(scene) and _is_carried(scene, obj, _follows(scene), _planet_moves(scene))


def scene_frames(reader: SceneReader, frames: Floats, in_space: bool = False) -> Matrices:
    """Where the shown origin is at each frame, among the motions of the ground or of space."""
    scene, still = reader.scene, np.broadcast_to(np.eye(4), (len(frames), 4, 4))
    site = _site_frames(reader, frames) if _planet_moves(scene) else still
    if not _follows(scene):
        return site if in_space else still
    if (target := scene_settings(scene).origin.target) not in reader.objects:
        raise setting_error(scene.name, "origin.target", "is empty or was deleted", "choose one")
    world = _worlds(reader, target, frames)
    ahead = translation(origin(into_scene(site, world) if _turns_past(scene, target) else world))
    return site @ ahead if in_space else ahead


def carried(reader: SceneReader, actor: Object, motion: Motion) -> Motion:
    """The motion with the channels that show it about the moving origin."""
    if not (is_driven(actor) and is_carried(reader.scene, actor)):
        return motion
    shown = _shown(reader, [actor], _covered(motion), {actor.name_full: motion})[actor]
    spare = (0, len(motion.world) - len(shown.world)), (0, 0)
    location, rotation, scale = (np.pad(rows, spare, "edge") for rows in shown.channels[:3])
    return replace(motion, channels=Channels(location, rotation, scale, actor.rotation_mode))


def shown_world(reader: SceneReader, actor: Object, motion: Motion) -> Matrices:
    """An actor's world matrices, as they are shown."""
    if not is_on(reader.scene):
        return motion.world
    frames = scene_frames(reader, _covered(motion).frames, _turns_past(reader.scene, actor))
    return into_scene(frames, motion.world[: len(frames)])


def _covered(motion: Motion) -> Timeline:
    """A timeline without its spare frames, which would have the target solved ever further."""
    return replace(motion.timeline, last=last_covered(motion))


def shifted_objects(reader: SceneReader, first: int, last: int) -> dict[Object, Motion]:
    """What Nebula moves only because the origin does, as it is shown."""
    if not is_on(reader.scene):
        return {}
    objects = [obj for obj in all_carried(reader) if not is_driven(obj)]
    timeline = Timeline(first, last, reader.start_frame, reader.fps)
    return _shown(reader, objects, timeline, motions_behind(reader, objects, first, last))


def origins_seen_by(
    reader: SceneReader, obj: Object, frames: Floats, is_live: bool
) -> Matrices | None:
    """The frames that an object is shown from, if the preview or a bake shifts it."""
    top = next((o for o in (obj, *links.ancestors(obj)) if is_carried(reader.scene, o)), None)
    if top is None or not (is_live or is_baked(top)):
        return None
    return scene_frames(reader, frames, is_in_space(reader.scene, top))


def all_carried(reader: SceneReader) -> list[Object]:
    scene, follows, turns = reader.scene, _follows(reader.scene), _planet_moves(reader.scene)
    found = [obj for obj in reader.objects if _is_carried(scene, obj, follows, turns)]
    return sorted(found, key=lambda obj: obj.name_full)


def _is_carried(scene: Scene, obj: Object, follows: bool, turns: bool) -> bool:
    is_shifted = follows and not _is_placeless(obj)
    return is_top(obj) and (is_shifted or (turns and is_in_space(scene, obj)))


def shown_now(
    reader: SceneReader, objects: list[Object], frame: float
) -> dict[Object, dict[str, Floats]]:
    """The channels that show these objects now. Between frames they are linear, as keys are."""
    first = math.floor(frame / _FRAMES_AT_ONCE) * _FRAMES_AT_ONCE
    timeline = Timeline(first, first + _FRAMES_AT_ONCE, reader.start_frame, reader.fps)
    now = np.array([frame - first])
    shown: dict[Object, dict[str, Floats]] = {}
    if not _planet_moves(reader.scene):
        # Most of a scene stands still, and only has to be shifted.
        shift = sample(origin(scene_frames(reader, timeline.frames)), now)[0]
        for obj in [obj for obj in objects if not (obj.parent or _may_move(obj))]:
            names = ("location", rotation_path(obj.rotation_mode), "scale", *paths.DELTA_PATHS)
            shown[obj] = {path: np.array(getattr(obj, path)[:]) for path in names}
            shown[obj]["location"] -= shift
    others = [obj for obj in objects if obj not in shown]
    for obj, motion in zip(others, _remembered(reader, others, timeline), strict=True):
        rows = {**motion.channels.by_path(), **motion.deltas}
        shown[obj] = {path: sample(values, now)[0] for path, values in rows.items()}
    return shown


def _remembered(reader: SceneReader, objects: list[Object], timeline: Timeline) -> list[Motion]:
    """Sampling a constraint counts as an edit, so without this Blender would never rest."""

    def work_out() -> list[Motion]:
        solved = motions_behind(reader, objects, timeline.first, timeline.last)
        return list(_shown(reader, objects, timeline, solved).values())

    scene, own = reader.scene, scene_settings(reader.scene).origin
    leaders = [obj for obj in (own.target, site_planet(scene)) if obj in reader.objects]
    reads = dict.fromkeys([*objects, *leaders], False)
    kinds = tuple((obj.name_full, _turns_past(scene, obj)) for obj in objects)
    key = timeline, inputs(scene), own.placement, kinds, inputs_behind(reader, reads)
    return reader.cache.fetch("carried", key, work_out)


def _shown(
    reader: SceneReader, objects: list[Object], timeline: Timeline, solved: Result
) -> dict[Object, Motion]:
    scene, frames = reader.scene, timeline.frames
    sampler = Sampler(scene, frames, solved, objects)
    in_space = {obj: _turns_past(scene, obj) for obj in objects}
    origins = {kind: scene_frames(reader, frames, kind) for kind in set(in_space.values())}
    return {
        obj: _motion(sampler, obj, into_scene(origins[kind], sampler.world(obj)), timeline)
        for obj, kind in in_space.items()
    }


def _motion(sampler: Sampler, obj: Object, world: Matrices, timeline: Timeline) -> Motion:
    mount, position, frame = sampler.mount(obj), origin(world), frames_of(world, _AXES)
    channels = channels_of(
        mount.fit(position, frame, _AXES, mount.scale_of(world)), mount.rotation_mode
    )
    return Motion(timeline, world, position, frame, channels, mount.delta_values())


def _site_frames(reader: SceneReader, frames: Floats) -> Matrices:
    """Where the planet takes its site."""
    planet = without_scale(_worlds(reader, site_planet(reader.scene), frames))
    return planet @ placement_of(reader.scene).in_planet


def _worlds(reader: SceneReader, obj: Object, frames: Floats) -> Matrices:
    def work_out() -> Matrices:
        solved = motions_behind(reader, [obj], float(frames.min()), float(frames.max()))
        return Sampler(reader.scene, frames, solved, [obj]).world(obj)

    key = frames.tobytes(), inputs_behind(reader, {obj: False})
    return reader.cache.fetch(("leader", obj.name_full, len(frames) == 1), key, work_out)


def _follows(scene: Scene) -> bool:
    return uses_nebula(scene) and scene_settings(scene).origin.mode == "FOLLOW"


def _planet_moves(scene: Scene) -> bool:
    planet = site_planet(scene)
    return planet is not None and any(map(_moves, links.upstream({planet: False})))


def _moves(obj: Object) -> bool:
    is_keyed = any(map(Authored(obj).is_animated, paths.TRANSFORM_PATHS + paths.DELTA_PATHS))
    return is_keyed or is_driven(obj) or bool(links.own_constraints(obj))


def _may_move(obj: Object) -> bool:
    return bool(obj.animation_data or is_driven(obj) or links.own_constraints(obj))


def _turns_past(scene: Scene, obj: Object) -> bool:
    return _planet_moves(scene) and is_in_space(scene, obj)


def _is_placeless(obj: Object) -> bool:
    return is_sun_lamp(obj) and not obj.children
