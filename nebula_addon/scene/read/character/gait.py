"""Analyse a walker's clips, with what the user has corrected."""

from collections.abc import Hashable, MutableMapping
from dataclasses import replace
from itertools import compress
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from bpy.types import Action, Object

from ....core.character.analysis import AnalysisInput, analyse
from ....core.character.anatomy import find_anatomy
from ....core.character.clips.clip import Gait
from ....core.character.clips.lope import lope_from
from ....core.character.gravity_effect import suited, tempo_under
from ....core.character.jump_clips import JumpActions, analyse_jump
from ....core.character.rig.skeleton import Skeleton, SourceClip
from ....core.character.rig.skinning import foot_skin_of, soft_soles_of
from ....core.errors import setting_error
from ....core.math.arrays import Floats, Matrices, Vectors, unit
from ....core.math.local_frame import AXES, UP, nearest_axis
from ....core.math.transforms import Transforms, invert, size_and_shape, turned
from ...animation import curves, paths
from ...bakes.authored import Authored
from ...evaluate.sampling import Sampler
from ...properties import is_source, settings
from ...properties.motions.jump import JUMP_CLIPS
from ...properties.motions.walk import CLIPS
from ...reader import SceneReader, once_per_look
from ...rigs.characters import Character
from ...rigs.evaluator import ScratchRigEvaluator, rig_evaluator
from ..sources import source_settings
from .clip_values import shares_print

_Gaits = MutableMapping[Hashable, Gait]


def read_gait(reader: SceneReader, holder: Object, own_world: Matrices) -> Gait:
    """Copies of a character, such as a crowd's, share one analysis."""
    character = reader.character(holder)
    shape, ups = proportions(holder, own_world), up_hints(holder, own_world)
    inputs = _inputs(reader, character), tuple(shape), tuple(tuple(up.round(4)) for up in ups)

    def read() -> Gait:
        # An analysis is kept for as long as some walker uses it.
        shared: _Gaits = reader.cache.fetch("gaits", None, WeakValueDictionary)
        if (found := shared.get(inputs)) is None:
            shared[inputs] = found = _analysed(reader, character, shape, ups)
        return found

    gait = reader.cache.fetch(("gait", holder.name_full), inputs, read)
    gait = _with_rig(gait, skeleton=replace(gait.rig.skeleton, names=_names(character, gait)))
    walk, now = settings(holder).walk, np.array([float(reader.start_frame)])
    if walk.gravity_effect and walk.planet and is_source(walk.planet):
        gravity = surface_gravity(reader, walk.planet, now)
        gait = suited(gait, float(tempo_under(gravity, walk.gravity_effect)[0]))
    # Bones that the user keys are the user's. An action that keys legs is just another clip.
    own = keyed_bones(holder, gait)
    if own and not own & gait.rig.bearing_nodes:
        return _with_rig(gait, keyed=tuple(node for node in gait.rig.keyed if node not in own))
    return gait


def surface_gravity(reader: SceneReader, source: Object, frames: Floats) -> Floats:
    (setting,) = source_settings([source])
    return Sampler(reader.scene, frames, reader.solved, (), [setting]).values(*setting)[:, 0]


def _with_rig(gait: Gait, **changes: Any) -> Gait:
    return replace(gait, rig=replace(gait.rig, **changes))


def proportions(holder: Object, own_world: Matrices) -> Vectors:
    """The holder's scale, divided by its size."""
    size, shape = size_and_shape(own_world)
    if size < 1e-9:
        cause = "is zero on the first frame"
        raise setting_error(holder.name, "scale", cause, "a walker needs a size")
    return shape.round(4)


def _analysed(
    reader: SceneReader, character: Character, shape: Vectors, ups: list[Vectors]
) -> Gait:
    with rig_evaluator(character, reader.scene) as evaluator:
        given = analysis_input(character.holder, evaluator, shape, ups, reader.fps)
        actions = jump_actions(character.holder, evaluator)
        animated = [given.also_animated, *(action.animates for action in actions if action)]
        gait = analyse(evaluator, replace(given, also_animated=np.any(animated, axis=0)))
        if gait.rig.legs and given.walk and any(actions):
            gait = replace(gait, jump=analyse_jump(evaluator, gait, given.walk, actions, shape))
        if gait.rig.legs:
            gait = replace(
                gait,
                anatomy=find_anatomy(evaluator, gait.rig, gait.idle.at(np.zeros(1))),
                lope=None if given.run else lope_from(gait.rig, gait.walk, gait.idle),
            )
        if not (gait.rig.legs and evaluator.verified):
            return gait
        still = Transforms(*(values[0] for values in evaluator.play(None, np.zeros(1))))
        soles, foot_of = [leg.limb.sole.rows for leg in gait.rig.legs], gait.rig.foot_of
        return _with_rig(
            gait,
            foot_skin=foot_skin_of(evaluator.verified, gait.rig.part_of, still),
            soft_soles=soft_soles_of(evaluator.verified, soles, foot_of, still),
        )


def _names(character: Character, gait: Gait) -> tuple[str, ...]:
    """The nodes' names, with the objects' as this copy of the character has them."""
    skeleton = gait.rig.skeleton
    bones = compress(skeleton.names, ~skeleton.is_object)
    return (character.holder.name, *bones, *(part.name_full for part in character.parts))


def keyed_bones(holder: Object, gait: Gait) -> set[int]:
    """The nodes that the walker's own action poses."""
    targets = (paths.split_bone(path) for path, _ in Authored(holder).curves)
    names = {bone for bone, rest in targets if rest in paths.TRANSFORM_PATHS}
    return {node for node, name in enumerate(gait.rig.skeleton.names) if node and name in names}


def up_hints(holder: Object, own_world: Matrices) -> list[Vectors]:
    """Until `up_axis` is set, a character may also be standing as it was imported."""
    own = settings(holder)
    hints = [AXES[own.up_axis]]
    if not own.is_property_set("up_axis"):
        standing = unit(turned(invert(own_world), UP))
        for hint in (AXES[nearest_axis(standing)], standing):
            hints += [hint] if all(hint @ other < 0.999 for other in hints) else []
    return hints


def analysis_input(
    holder: Object, evaluator: ScratchRigEvaluator, shape: Vectors, ups: list[Vectors], fps: float
) -> AnalysisInput:
    own, skeleton = settings(holder), evaluator.skeleton
    walk = own.walk
    clip, run, idle = (clip_of(holder, evaluator, name, getattr(walk, name)) for name in CLIPS)
    cycle = None if walk.detect_cycle else (walk.cycle_start, walk.cycle_end)
    if clip and cycle and not clip.first - 1 <= cycle[0] < cycle[1] <= clip.last + 1:
        problem = f"and cycle_end must lie within the clip's frames {clip.first:g} to {clip.last:g}"
        raise setting_error(holder.name, "walk.cycle_start", problem)
    return AnalysisInput(
        clip,
        shape,
        ups,
        AXES[own.forward_axis],
        fps,
        also_animated=np.array(evaluator.layered),
        run=run,
        idle=idle,
        trust_up=own.is_property_set("up_axis"),
        trust_forward=not walk.detect_facing,
        feet=chosen_feet(holder, skeleton),
        cycle=cycle,
    )


def chosen_feet(holder: Object, skeleton: Skeleton) -> list[int]:
    feet = [foot.name for foot in settings(holder).walk.feet if foot.name]
    if missing := [name for name in feet if name not in skeleton.names[1:]]:
        cause = f'lists "{missing[0]}", which is no part of the character'
        raise setting_error(holder.name, "walk.feet", cause, "correct it")
    if len(feet) == 1:
        raise setting_error(holder.name, "walk.feet", "lists one foot", "list them all, or none")
    return [skeleton.names.index(name, 1) for name in feet]


def jump_actions(holder: Object, evaluator: ScratchRigEvaluator) -> JumpActions:
    clips = zip(JUMP_CLIPS, _jump_clips(holder), strict=True)
    return JumpActions(*(clip_of(holder, evaluator, name, clip) for name, clip in clips))


def _jump_clips(holder: Object) -> list[Action | None]:
    jump = settings(holder).jump
    return [getattr(jump, name) if jump.enabled else None for name in JUMP_CLIPS]


def clip_of(
    holder: Object, evaluator: ScratchRigEvaluator, setting: str, action: Action | None
) -> SourceClip | None:
    clip = evaluator.clip(action)
    if action and clip is None:
        cause = f'"{action.name}" animates no part of this character'
        group = "jump" if setting in JUMP_CLIPS else "walk"
        raise setting_error(holder.name, f"{group}.{setting}", cause, "choose another clip")
    return clip


def _inputs(reader: SceneReader, character: Character) -> Hashable:
    """All that the analysis reads. The holder's place, size and route are no part of it."""
    prints, holder, own = reader.fingerprints, character.holder, settings(character.holder)
    walk, family = own.walk, (holder, *character.members)
    clips = [getattr(walk, name) for name in CLIPS] + _jump_clips(holder)
    pieces = [obj for obj in (*character.parts, *character.meshes) if obj != holder]
    body = prints.shape(holder), *((prints.motion(obj), prints.shape(obj)) for obj in pieces)
    return (
        _anonymous(body, character),
        tuple(obj.data and obj.data.name_full for obj in family),
        # The parts of a clip for several objects are found by those objects' names.
        holder.type != "ARMATURE" and holder.name_full,
        any(_moves_holder(reader, clip) for clip in clips if clip) and holder.scale[:],
        tuple(map(prints.block, clips)),
        shares_print(reader, holder),
        prints.layers(holder),
        tuple(foot.name for foot in walk.feet),
        own.is_property_set("up_axis"),
        (own.forward_axis, walk.detect_facing, walk.detect_cycle, walk.cycle_start, walk.cycle_end),
        reader.fps,
    )


def _anonymous(fingerprint: tuple[Hashable, ...], character: Character) -> Hashable:
    """The fingerprint with each of the character's objects known by its place, not its name."""
    family = character.holder, *character.members
    places: dict[Hashable, Hashable] = {obj.name_full: (i,) for i, obj in enumerate(family)}

    def renamed(part: tuple[Hashable, ...]) -> Hashable:
        return tuple([renamed(p) if type(p) is tuple else places.get(p, p) for p in part])

    return renamed(fingerprint)


@once_per_look
def _moves_holder(_reader: SceneReader, clip: Action) -> bool:
    """Whether a clip keys location, as its travel is then measured by the holder's scale."""
    slots = curves.slots_of(clip)
    return any(path == "location" for slot in slots for path, _ in curves.curves_of(clip, slot))
