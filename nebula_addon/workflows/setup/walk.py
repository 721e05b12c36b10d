"""Set a character walking: choose its clip, and find which way it stands."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Action, Object, Scene
from mathutils import Matrix

from ...core.character.clips.clip import Gait
from ...core.errors import NebulaError
from ...core.math.arrays import Matrices, Vectors, unit
from ...core.math.local_frame import AXES, FORWARD, UP, nearest_axis
from ...core.math.transforms import invert, origin, turned
from ...engine import events
from ...engine.cache import cache_of
from ...engine.solve import without_gc
from ...kinds import switch_on
from ...kinds.walk import WALK, check_can_walk, stray_skins_by_rig
from ...scene import checks
from ...scene.animation import curves, paths
from ...scene.bakes.record import BAKE_TAG, is_baked
from ...scene.evaluate import meshes
from ...scene.evaluate.sampling import worlds_at
from ...scene.properties import is_source, is_walker, settings
from ...scene.properties.motions.jump import JUMP_CLIPS
from ...scene.properties.motions.walk import NebulaWalk, clip_slots
from ...scene.read.bodies import no_faces
from ...scene.read.character.analyses import Analyser, analyser
from ...scene.read.character.gait import request_of
from ...scene.read.character.requests import Clips, Request
from ...scene.reader import SceneReader, once_per_look
from ...scene.rigs.characters import (
    clip_curves,
    clips_of,
    find_holder,
    path_constraints,
    poses_any,
)
from ...scene.rigs.clip_properties import release_shares
from ..baking import bake
from ..upkeep import follow_edits
from ..upkeep.clips import keep
from ..upkeep.tracks import mute_clip_tracks
from .other_clips import OtherClips

_MANY_LEGS_LEAN = 0.9
_MOST_CLIPS_TRIED = 40
_UPRIGHT = 0.9  # a cosine
_LITTLE_DOUBT = 1.5  # see `readings`


class _Choice(NamedTuple):
    """What was found of a character before anything is changed."""

    world: Matrices
    clips: list[Action]
    action: Action | None
    gait: Gait
    is_new: bool


def walk_on_planet(
    scene: Scene, character: Object, planet: Object, action: Action | None
) -> Object:
    holder = find_holder(character, scene, planet)
    set_walking(scene, {holder: planet}, action)
    return holder


def set_walking(
    scene: Scene,
    planets: Mapping[Object, Object],
    action: Action | None = None,
    *,
    skip_refused: bool = False,
) -> dict[Object, NebulaError]:
    """Set each holder walking on its planet. Copies share what is found of the first.

    One that is refused stops them all, or with `skip_refused` is returned with its error.
    """
    chosen, refused = dict[Object, _Choice](), dict[Object, NebulaError]()
    with events.paused(), without_gc(), analyser() as analyses:
        follow_edits()
        reader = cache_of(scene).look_at(scene)
        for holder, planet in planets.items():
            try:
                chosen[holder] = _choose(analyses, reader, holder, planet, action)
            except NebulaError as error:
                if not skip_refused:
                    raise
                refused[holder] = error
        if baked := list(filter(is_baked, chosen)):
            bake.clear(scene, baked)
        for rig in chosen:
            adopt_skins(reader, rig)
        for holder, choice in chosen.items():
            _make_walker(reader, holder, planets[holder], choice.action, choice.gait)
        # As they now stand, so that the last analysis is the one that they walk with.
        others = OtherClips(analyses, cache_of(scene).look_at(scene))
        found = {
            holder: others.find(holder, request_of(holder, world), gait, clips)
            for holder, (world, clips, walk, gait, is_new) in chosen.items()
            if is_new and walk and gait.rig.legs
        }
        for holder, clips in found.items():
            _fill_slots(holder, clips)
    events.wake()
    return refused


def _choose(
    analyses: Analyser, reader: SceneReader, holder: Object, planet: Object, action: Action | None
) -> _Choice:
    check_set_up(reader, holder, planet)
    worlds, clips = [_first_world(reader, obj) for obj in (holder, planet)], _clips(reader, holder)
    action, gait = _best_clip(analyses, reader, holder, action, clips, *worlds)
    return _Choice(worlds[0], clips, action, gait, not is_walker(holder))


@once_per_look
def _first_world(reader: SceneReader, obj: Object) -> Matrices:
    return worlds_at(reader.scene, reader.start_frame, {}, [obj])[0]


def _clips(reader: SceneReader, holder: Object) -> list[Action]:
    character = reader.character(holder)
    if holder.type != "ARMATURE":
        return clips_of(character, bpy.data.actions)
    if character.parts:
        return clips_of(character, _bone_actions(reader))
    return _clips_posing(reader, frozenset(holder.pose.bones.keys()))


@once_per_look
def _clips_posing(reader: SceneReader, bones: frozenset[str]) -> list[Action]:
    """Rigs with the same bones have the same clips."""
    return [action for action in _bone_actions(reader) if poses_any(action, bones)]


@once_per_look
def _bone_actions(_reader: SceneReader) -> list[Action]:
    """Each walker has an action for its route, which is no clip for the next."""

    def poses_bones(action: Action) -> bool:
        return any(curve.data_path.startswith("pose.") for curve in curves.all_curves(action))

    return [a for a in bpy.data.actions if not a.get(BAKE_TAG) and poses_bones(a)]


def _make_walker(
    reader: SceneReader, holder: Object, planet: Object, action: Action | None, gait: Gait
) -> None:
    own, is_new = settings(holder), not is_walker(holder)
    if not is_source(planet):
        settings(planet).gravity.enabled = True
    up, forward = nearest_axis(gait.rig.axes.up), nearest_axis(gait.rig.axes.forward)
    # A character that stands askew in its own space is found afresh from how it stands.
    if up[-1] != forward[-1] and (AXES[up] @ gait.rig.axes.up > 0.999 or not gait.rig.roots):
        own.up_axis, own.forward_axis = up, forward
    own.walk.planet, own.walk.action = planet, action
    if own.walk.route == "ANIMATED":
        own.walk.property_unset("route")
    _set_defaults(own.walk, gait)
    for constraint in path_constraints(holder):
        constraint.mute = True
        if constraint.target and not own.walk.is_property_set("route"):
            own.walk.route, own.walk.curve = "CURVE", constraint.target
    if is_new:
        # Setting the walk clip has released that, but it may be playing another.
        if action and any(path.startswith("pose.") for path, _ in curves.active_curves(holder)):
            _stop_playing(reader, holder)
        mute_clip_tracks(holder)
    switch_on(holder, WALK)
    holder.update_tag(refresh={"OBJECT", "TIME"})


def _set_defaults(walk: NebulaWalk, gait: Gait) -> None:
    """Give the settings that the user has left alone the values that suit a new walker."""
    values = {"gravity_effect": 1.0, "weight": 1.0}
    wheelbase = np.ptp([float(leg.home @ FORWARD) for leg in gait.rig.legs] or [0.0])
    if len(gait.rig.legs) > 2 and wheelbase > 0.4 * gait.rig.leg_length:
        values["lean"] = _MANY_LEGS_LEAN
    for name, value in values.items():
        if not walk.is_property_set(name):
            setattr(walk, name, value)


def _fill_slots(holder: Object, clips: dict[str, Action]) -> None:
    """Fill the slots that are empty. The parts of a jump go together."""
    own = settings(holder)
    has_jump = any(getattr(own.jump, name) for name in JUMP_CLIPS)
    for group, name in clip_slots(own):
        if name in clips and not (has_jump if name in JUMP_CLIPS else getattr(group, name)):
            setattr(group, name, clips[name])
            keep(clips[name])
    mute_clip_tracks(holder)


def release_clip(reader: SceneReader, holder: Object, clip: Action) -> None:
    """Stop the holder playing a clip, or keying one of its settings would write into that clip."""
    character = reader.character(holder)
    release_shares(character, clip)
    own = clip_curves(character, clip).get(holder, {})
    if not set(curves.active_curves(holder).values()).isdisjoint(own.values()):
        _stop_playing(reader, holder)
    # Switches such as IK/FK must stand as the clip has them.
    for (path, index), curve in own.items():
        if paths.split_bone(path)[1] in paths.REST or path.startswith("nebula."):
            continue
        if (values := paths.read(holder, path)) is not None:
            values[index] = curve.evaluate(curve.range()[0])
            paths.write(holder, path, values)


def _stop_playing(reader: SceneReader, holder: Object) -> None:
    """Give the holder an action with only its keyed settings, and put its bones at rest."""
    playing = curves.active_curves(holder)
    keep(holder.animation_data.action)
    action, slot = curves.own_copy(None, None, f"{holder.name}Action", holder.name)
    writer = curves.CurveWriter(action, slot)
    for path in {path for path, _ in playing}:
        bone, name = paths.split_bone(path)
        if name in paths.REST and (posed := bone and holder.pose and holder.pose.bones.get(bone)):
            setattr(posed, name, paths.REST[name].tolist())
    for (path, index), curve in playing.items():
        bone, name = paths.split_bone(path)
        if path.startswith("nebula."):
            writer.copy(curve)
        elif name in paths.REST and not bone:
            # Back to its first frame, keeping any move that the user has not keyed.
            now = curve.evaluate(reader.scene.frame_current_final)
            getattr(holder, name)[index] += curve.evaluate(reader.start_frame) - now
    curves.assign(holder, action, slot)


def check_set_up(reader: SceneReader, holder: Object, planet: Object) -> None:
    checks.check_editable(holder)
    if not is_source(planet):
        checks.check_editable(planet)
    check_can_walk(reader, holder, planet)
    if planet.type not in meshes.HAS_SURFACE:
        raise no_faces(holder, planet)


def _best_clip(
    analyses: Analyser,
    reader: SceneReader,
    holder: Object,
    chosen: Action | None,
    clips: list[Action],
    world: Matrices,
    planet_world: Matrices,
) -> tuple[Action | None, Gait]:
    """The clip that walks, with a name that says so if there is one."""
    chosen, request = chosen or settings(holder).walk.action, request_of(holder, world)
    options = [chosen] if chosen else _likeliest_first(holder, clips)
    outward = unit(turned(invert(world), origin(world) - origin(planet_world)))
    ups, axis = _with_planet_up(holder, request.ups, outward), AXES[nearest_axis(outward)]

    def walk_of(action: Action | None) -> Gait:
        own = replace(request, clips=Clips(action), ups=ups)
        # Copies that stand all round a planet have only this hint in common.
        if len(ups) > 1 and axis @ outward > _UPRIGHT:
            gait = analyses.walk(reader, holder, replace(own, ups=[axis]))
            if gait.rig.legs and gait.rig.doubt < _LITTLE_DOUBT:
                return gait
        return analyses.walk(reader, holder, own)

    found: list[tuple[float, Action | None, Gait]] = []
    for action in options[:_MOST_CLIPS_TRIED] or [None]:
        gait = walk_of(action)
        # A name is only a hint: "WalkJump" must not win over a walk with a longer name.
        score = _walk_likeness(gait) * (2 if action and "walk" in action.name.lower() else 1)
        if score > 1:
            return action, gait
        found.append((score, action, gait))
    _, action, gait = max(found, key=lambda option: option[0])
    if gait.rig.legs or settings(holder).is_property_set("up_axis"):
        return action, gait
    up, forward = _as_it_stands(request.forward, world, outward)
    return action, analyses.walk(
        reader, holder, Request(Clips(action), request.shape, [up], forward)
    )


def _as_it_stands(forward: Vectors, world: Matrices, outward: Vectors) -> tuple[Vectors, Vectors]:
    """The up and forward of what has no walk to tell them: as it was stood or imported."""
    to_own = invert(world)
    up = UP if UP @ outward > _UPRIGHT else AXES[nearest_axis(turned(to_own, UP))]
    return up, forward if abs(up @ forward) < 0.5 else AXES[nearest_axis(turned(to_own, FORWARD))]


def _likeliest_first(holder: Object, options: list[Action]) -> list[Action]:
    data = holder.animation_data
    own = {data.action, *(s.action for s in curves.strips_of(data.nla_tracks))} if data else set()
    return sorted(
        options, key=lambda a: ("walk" not in a.name.lower(), a not in own, len(a.name), a.name)
    )


def _walk_likeness(gait: Gait) -> float:
    """Score a clip from 0 to 1. In a walk each foot is down half the time, and really steps."""
    if not gait.rig.legs:
        return 0.0
    down = float(gait.walk.contact_shares.min())
    steps = min(gait.walk.stride / (0.6 * gait.rig.leg_length), 1.0)
    return min(down / 0.5, 1.0) * steps / (1 + 0.15 * gait.rig.doubt)


def _with_planet_up(holder: Object, ups: list[Vectors], outward: Vectors) -> list[Vectors]:
    """The user may already have stood the character on the planet's side."""
    # If not, an own top that lies on its side is an importer's doing.
    ups = ups if ups[0] @ outward > _UPRIGHT else [*ups[1:2], ups[0], *ups[2:]]
    axis = AXES[nearest_axis(outward)]
    is_new = axis @ outward > _UPRIGHT and all(axis @ up < 0.999 for up in ups)
    return [*ups, axis] if is_new and not settings(holder).is_property_set("up_axis") else ups


def adopt_skins(reader: SceneReader, holder: Object) -> None:
    """Parent to a rig the meshes that it deforms, which would otherwise stay behind."""
    for mesh in stray_skins_by_rig(reader).get(holder, ()):
        holder_world, mesh_world = worlds_at(reader.scene, reader.start_frame, {}, [holder, mesh])
        basis = np.array(mesh.matrix_basis)
        mesh.parent, mesh.parent_type = holder, "OBJECT"
        mesh.matrix_parent_inverse = Matrix(
            (invert(holder_world) @ mesh_world @ invert(basis)).tolist()
        )
