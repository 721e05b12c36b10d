"""Set a character walking: choose its clip, and find which way it stands."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Action, Object, Scene
from mathutils import Matrix

from ...core.character.analysis import analyse
from ...core.character.clips.clip import Gait
from ...core.math.arrays import Matrices, Vectors, unit
from ...core.math.local_frame import AXES, FORWARD, UP, nearest_axis
from ...core.math.transforms import invert, origin, turned
from ...engine import events
from ...engine.cache import cache_of
from ...kinds import switch_on
from ...kinds.walk import WALK, check_can_walk
from ...scene import checks
from ...scene.animation import curves, paths
from ...scene.bakes.record import is_baked
from ...scene.evaluate import meshes
from ...scene.evaluate.sampling import worlds_at
from ...scene.properties import is_source, is_walker, settings
from ...scene.properties.motions.jump import JUMP_CLIPS
from ...scene.properties.motions.walk import NebulaWalk, clip_slots
from ...scene.read.bodies import no_faces
from ...scene.read.character.gait import analysis_input, clip_of, proportions, up_hints
from ...scene.reader import SceneReader
from ...scene.rigs.characters import (
    clip_curves,
    clips_of,
    find_holder,
    path_constraints,
    stray_skins,
)
from ...scene.rigs.clip_properties import release_shares
from ...scene.rigs.evaluator import rig_evaluator
from ..baking import bake
from ..upkeep import follow_edits
from ..upkeep.clips import keep
from ..upkeep.tracks import mute_clip_tracks
from .other_clips import find_other_clips

_MANY_LEGS_LEAN = 0.9
_MOST_CLIPS_TRIED = 40


def walk_on_planet(
    scene: Scene, character: Object, planet: Object, action: Action | None
) -> Object:
    holder = find_holder(character, scene, planet)
    with events.paused():
        follow_edits()
        reader = cache_of(scene).look_at(scene)
        check_set_up(reader, holder, planet)
        worlds = worlds_at(scene, reader.start_frame, {}, [holder, planet])
        action, gait = _best_clip(reader, holder, action, *worlds)
        is_new = not is_walker(holder)
        others = _other_clips(reader, holder, action, gait, worlds[0]) if action and is_new else {}
    if is_baked(holder):
        bake.clear(scene, [holder])
    with events.paused():
        if not is_source(planet):
            settings(planet).gravity.enabled = True
        for mesh in stray_skins(holder, scene):
            adopt_skin(holder, mesh, *worlds_at(scene, reader.start_frame, {}, [holder, mesh]))
        own = settings(holder)
        up, forward = nearest_axis(gait.rig.axes.up), nearest_axis(gait.rig.axes.forward)
        # A character that stands askew in its own space is found afresh from how it stands.
        if up[-1] != forward[-1] and (AXES[up] @ gait.rig.axes.up > 0.999 or not gait.rig.roots):
            own.up_axis, own.forward_axis = up, forward
        own.walk.planet, own.walk.action = planet, action
        if own.walk.route == "ANIMATED":
            own.walk.property_unset("route")
        _set_defaults(own.walk, gait)
        _fill_slots(holder, others)
        for constraint in path_constraints(holder):
            constraint.mute = True
            if constraint.target and not own.walk.is_property_set("route"):
                own.walk.route, own.walk.curve = "CURVE", constraint.target
        if action:
            release_clip(reader, holder, action, any_clip=is_new)
        if is_new:
            mute_clip_tracks(holder)
        switch_on(holder, WALK)
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return holder


def _set_defaults(walk: NebulaWalk, gait: Gait) -> None:
    """Give the settings that the user has left alone the values that suit a new walker."""
    values = {"gravity_effect": 1.0, "weight": 1.0}
    wheelbase = np.ptp([float(leg.home @ FORWARD) for leg in gait.rig.legs] or [0.0])
    if len(gait.rig.legs) > 2 and wheelbase > 0.4 * gait.rig.leg_length:
        values["lean"] = _MANY_LEGS_LEAN
    for name, value in values.items():
        if not walk.is_property_set(name):
            setattr(walk, name, value)


def _other_clips(
    reader: SceneReader, holder: Object, walk: Action, gait: Gait, world: Matrices
) -> dict[str, Action]:
    character = reader.character(holder)
    if len(clips := clips_of(character, bpy.data.actions)) < 2:
        return {}
    with rig_evaluator(character, reader.scene) as evaluator:
        shape, ups = proportions(holder, world), [gait.rig.axes.up]
        given = analysis_input(holder, evaluator, shape, ups, reader.fps)
        given = replace(given, walk=evaluator.clip(walk), run=None, idle=None, trust_up=True)
        return find_other_clips(evaluator, character, given, gait, walk, clips)


def _fill_slots(holder: Object, clips: dict[str, Action]) -> None:
    """Fill the slots that are empty. The parts of a jump go together."""
    own = settings(holder)
    has_jump = any(getattr(own.jump, name) for name in JUMP_CLIPS)
    for group, name in clip_slots(own):
        if name in clips and not (has_jump if name in JUMP_CLIPS else getattr(group, name)):
            setattr(group, name, clips[name])
            keep(clips[name])


def release_clip(reader: SceneReader, holder: Object, clip: Action, any_clip: bool = False) -> None:
    """Stop the holder playing a clip, or keying one of its settings would write into that clip."""
    data, character = holder.animation_data, reader.character(holder)
    release_shares(character, clip)
    own = clip_curves(character, clip).get(holder, {})
    playing = curves.active_curves(holder)
    is_clip = set(own.values()) & set(playing.values())
    poses_bones = any(path.startswith("pose.") for path, _ in playing)
    if is_clip or (any_clip and poses_bones):
        keep(data.action)
        action, slot = curves.own_copy(None, None, f"{holder.name}Action", holder.name)
        writer = curves.CurveWriter(action, slot)
        for (path, index), curve in playing.items():
            bone, name = paths.split_bone(path)
            if path.startswith("nebula."):
                writer.copy(curve)
            elif bone and name in paths.REST:
                paths.write(holder, path, paths.REST[name])
            elif name in paths.REST:
                # Back to its first frame, keeping any move that the user has not keyed.
                now = curve.evaluate(reader.scene.frame_current_final)
                getattr(holder, name)[index] += curve.evaluate(reader.start_frame) - now
        curves.assign(holder, action, slot)
    # Switches such as IK/FK must stand as the clip has them.
    for (path, index), curve in own.items():
        values = paths.read(holder, path)
        if (
            values is not None
            and paths.split_bone(path)[1] not in paths.REST
            and not path.startswith("nebula.")
        ):
            values[index] = curve.evaluate(curve.range()[0])
            paths.write(holder, path, values)


def check_set_up(reader: SceneReader, holder: Object, planet: Object) -> None:
    checks.check_editable(holder)
    if not is_source(planet):
        checks.check_editable(planet)
    check_can_walk(reader, holder, planet)
    if planet.type not in meshes.HAS_SURFACE:
        raise no_faces(holder, planet)


def _best_clip(
    reader: SceneReader,
    holder: Object,
    chosen: Action | None,
    world: Matrices,
    planet_world: Matrices,
) -> tuple[Action | None, Gait]:
    """The clip that walks, with a name that says so if there is one."""
    character = reader.character(holder)
    chosen = chosen or settings(holder).walk.action
    options = (
        [chosen] if chosen else _likeliest_first(holder, clips_of(character, bpy.data.actions))
    )
    shape = proportions(holder, world)
    ups = _with_planet_up(holder, up_hints(holder, world), world, planet_world)
    found: list[tuple[float, Action | None, Gait]] = []
    with rig_evaluator(character, reader.scene) as evaluator:
        given = analysis_input(holder, evaluator, shape, ups, reader.fps)
        for action in options[:_MOST_CLIPS_TRIED] or [None]:
            clip = clip_of(holder, evaluator, "action", action)
            gait = analyse(evaluator, replace(given, walk=clip, run=None, idle=None))
            # A name is only a hint: "WalkJump" must not win over a walk with a longer name.
            score = _walk_likeness(gait) * (2 if action and "walk" in action.name.lower() else 1)
            if score > 1:
                return action, gait
            found.append((score, action, gait))
        _, action, gait = max(found, key=lambda option: option[0])
        if gait.rig.legs or given.trust_up:
            return action, gait
        up, forward = _as_it_stands(given.forward, world, planet_world)
        clip = clip_of(holder, evaluator, "action", action)
        standing = replace(given, walk=clip, run=None, idle=None, ups=[up], forward=forward)
        return action, analyse(evaluator, standing)


def _as_it_stands(
    forward: Vectors, world: Matrices, planet_world: Matrices
) -> tuple[Vectors, Vectors]:
    """The up and forward of what has no walk to tell them: as it was stood or imported."""
    to_own = invert(world)
    outward = unit(turned(to_own, origin(world) - origin(planet_world)))
    up = UP if UP @ outward > 0.9 else AXES[nearest_axis(turned(to_own, UP))]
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


def _with_planet_up(
    holder: Object, ups: list[Vectors], world: Matrices, planet_world: Matrices
) -> list[Vectors]:
    """The user may already have stood the character on the planet's side."""
    outward = unit(turned(invert(world), origin(world) - origin(planet_world)))
    # If not, an own top that lies on its side is an importer's doing.
    ups = ups if ups[0] @ outward > 0.9 else [*ups[1:2], ups[0], *ups[2:]]
    axis = AXES[nearest_axis(outward)]
    is_new = axis @ outward > 0.9 and all(axis @ up < 0.999 for up in ups)
    return [*ups, axis] if is_new and not settings(holder).is_property_set("up_axis") else ups


def adopt_skin(holder: Object, mesh: Object, holder_world: Matrices, mesh_world: Matrices) -> None:
    basis = np.array(mesh.matrix_basis)
    mesh.parent, mesh.parent_type = holder, "OBJECT"
    mesh.matrix_parent_inverse = Matrix(
        (invert(holder_world) @ mesh_world @ invert(basis)).tolist()
    )
