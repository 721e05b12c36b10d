"""Analyse a character's clips once, for its set-up, preview and bake and for all its copies.

An analysis is known by a fingerprint of all that it reads, so it holds in any scene or file.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, MutableMapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from bpy.types import Action, Object

from ....core.character.analysis import AnalysisInput, analyse
from ....core.character.anatomy import find_anatomy
from ....core.character.clips.clip import Gait
from ....core.character.clips.lope import lope_from
from ....core.character.jump_clips import JumpActions, analyse_jump
from ....core.character.rig.skeleton import HOLDER, Skeleton, SourceClip
from ....core.character.rig.skinning import foot_skin_of, skin_of, soft_soles_of
from ....core.errors import setting_error
from ....core.math.transforms import Transforms
from ...animation import curves
from ...properties import settings
from ...properties.motions.jump import JUMP_CLIPS
from ...properties.motions.walk import CLIPS
from ...reader import SceneReader
from ...rigs.characters import Character
from ...rigs.evaluator import ScratchRigEvaluator, rig_evaluator
from .requests import Clips, Request, body_print, clip_print, reads_others, request_print

# A gait is kept while some walker has it, and the latest for a while longer.
_gaits: MutableMapping[Hashable, Gait] = WeakValueDictionary()
_latest: deque[Gait] = deque(maxlen=64)


def forget_all() -> None:
    _gaits.clear()
    _latest.clear()


@contextmanager
def analyser() -> Iterator["Analyser"]:
    with ExitStack() as stack:
        yield Analyser(stack)


class Analyser:
    """Makes the analyses that are not known yet. Those of one body share their samples.

    No clip may be edited while it is open.
    """

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._clips: dict[Action | None, Hashable] = {}
        self._evaluators: dict[Hashable, ScratchRigEvaluator] = {}
        self._samples: dict[Hashable, dict[Hashable, Any]] = {}

    def gait(self, reader: SceneReader, holder: Object, request: Request) -> Gait:
        return self._fetch(reader, holder, request, _whole_gait)

    def walk(self, reader: SceneReader, holder: Object, request: Request) -> Gait:
        """Only as much of a gait as tells how well its clip walks."""
        return self._fetch(reader, holder, request, _only_walk)

    def jump(self, reader: SceneReader, holder: Object, request: Request) -> Gait:
        """Only as much of a gait as tells whether its jump's clips will do."""
        gait = self.gait(reader, holder, replace(request, clips=Clips(*request.clips[:3])))

        def with_jump(
            evaluator: ScratchRigEvaluator, given: AnalysisInput, own: JumpActions
        ) -> Gait:
            assert given.walk is not None
            if any(each and each.animates[HOLDER] > given.walk.animates[HOLDER] for each in own):
                return gait
            return replace(gait, jump=analyse_jump(evaluator, gait, given.walk, own, given.shape))

        return self._fetch(reader, holder, request, with_jump)

    def _fetch(
        self,
        reader: SceneReader,
        holder: Object,
        request: Request,
        make: Callable[[ScratchRigEvaluator, AnalysisInput, JumpActions], Gait],
    ) -> Gait:
        character, body = reader.character(holder), body_print(reader, holder)
        for clip in set(request.clips) - self._clips.keys():
            self._clips[clip] = clip_print(reader, clip)
        clips = map(self._clips.get, request.clips)
        key: Hashable = make.__name__, body, request_print(reader, character, request), *clips
        if found := _gaits.get(key) or _gaits.get((key, reader.cache)):
            return found
        # An evaluator finds a clip's other properties on the very data that it was made from.
        body = body, *(obj.data for obj in (holder, *character.members))
        evaluator = self._evaluator(reader, character, body)
        # Samples are large, so only one walk's are kept.
        walk = body, request.clips.action
        self._samples = {walk: self._samples.get(walk, {})}
        given = _analysis_input(reader, holder, evaluator, request, self._samples[walk])
        jump = (_clip(holder, evaluator, name, getattr(request.clips, name)) for name in JUMP_CLIPS)
        _latest.append(gait := make(evaluator, given, JumpActions(*jump)))
        # What else a rig reads has no fingerprint here, so a bake must read that afresh.
        _gaits[(key, reader.cache) if reads_others(character) else key] = gait
        return gait

    def _evaluator(
        self, reader: SceneReader, character: Character, body: Hashable
    ) -> ScratchRigEvaluator:
        if body not in self._evaluators:
            evaluator = rig_evaluator(character, reader.scene)
            self._evaluators[body] = self._stack.enter_context(evaluator)
        return self._evaluators[body]


def _only_walk(evaluator: ScratchRigEvaluator, given: AnalysisInput, _jump: JumpActions) -> Gait:
    return analyse(evaluator, given)


def _whole_gait(evaluator: ScratchRigEvaluator, given: AnalysisInput, jump: JumpActions) -> Gait:
    animated = [given.also_animated, *(action.animates for action in jump if action)]
    gait = analyse(evaluator, replace(given, also_animated=np.any(animated, axis=0)))
    if not gait.rig.legs:
        return gait
    if given.walk and any(jump):
        gait = replace(gait, jump=analyse_jump(evaluator, gait, given.walk, jump, given.shape))
    rig, anatomy = gait.rig, find_anatomy(evaluator, gait.rig, gait.idle.at(np.zeros(1)))
    lope = None if given.run else lope_from(rig, gait.walk, gait.idle)
    still = Transforms(*(values[0] for values in evaluator.play(None, np.zeros(1))))
    if rig.appendages and (plain := evaluator.partly_verified):
        skinned = (a._replace(skin=skin_of(plain, a.low_nodes, still)) for a in rig.appendages)
        rig = replace(rig, appendages=tuple(skinned))
    if evaluator.verified:
        soles = [leg.limb.sole.rows for leg in rig.legs]
        rig = replace(
            rig,
            foot_skin=foot_skin_of(evaluator.verified, rig.part_of, still),
            soft_soles=soft_soles_of(evaluator.verified, soles, rig.foot_of, still),
        )
    return replace(gait, rig=rig, anatomy=anatomy, lope=lope)


def _analysis_input(
    reader: SceneReader,
    holder: Object,
    evaluator: ScratchRigEvaluator,
    request: Request,
    samples: dict[Hashable, Any],
) -> AnalysisInput:
    own, walk = settings(holder), settings(holder).walk
    clip, run, idle = (_clip(holder, evaluator, n, getattr(request.clips, n)) for n in CLIPS)
    cycle = None if walk.detect_cycle else (walk.cycle_start, walk.cycle_end)
    if clip and cycle and not clip.first - 1 <= cycle[0] < cycle[1] <= clip.last + 1:
        problem = f"and cycle_end must lie within the clip's frames {clip.first:g} to {clip.last:g}"
        raise setting_error(holder.name, "walk.cycle_start", problem)
    layered = curves.strip_channels(reader.authored(holder).tracks)
    return AnalysisInput(
        clip,
        request.shape,
        request.ups,
        request.forward,
        reader.fps,
        also_animated=evaluator.bones_moved(layered),
        run=run,
        idle=idle,
        trust_up=own.is_property_set("up_axis"),
        trust_forward=not walk.detect_facing,
        feet=chosen_feet(holder, evaluator.skeleton),
        cycle=cycle,
        known=samples,
    )


def chosen_feet(holder: Object, skeleton: Skeleton) -> list[int]:
    feet = [foot.name for foot in settings(holder).walk.feet if foot.name]
    if missing := [name for name in feet if name not in skeleton.names[1:]]:
        cause = f'lists "{missing[0]}", which is no part of the character'
        raise setting_error(holder.name, "walk.feet", cause, "correct it")
    if len(feet) == 1:
        raise setting_error(holder.name, "walk.feet", "lists one foot", "list them all, or none")
    return [skeleton.names.index(name, 1) for name in feet]


def _clip(
    holder: Object, evaluator: ScratchRigEvaluator, setting: str, action: Action | None
) -> SourceClip | None:
    clip = evaluator.clip(action)
    if action and clip is None:
        cause = f'"{action.name}" animates no part of this character'
        group = "jump" if setting in JUMP_CLIPS else "walk"
        raise setting_error(holder.name, f"{group}.{setting}", cause, "choose another clip")
    return clip
