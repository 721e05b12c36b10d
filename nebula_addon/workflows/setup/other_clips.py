"""Find a new walker's idle, run and jump clips. A name proposes one, and its motion must agree."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from bpy.types import Action

from ...core.character.analysis import AnalysisInput, analyse
from ...core.character.clips.clip import Clip, Gait
from ...core.character.jump_clips import JumpActions, analyse_jump
from ...core.character.posture import hips_and_ankles
from ...core.character.rig.skeleton import HOLDER
from ...core.errors import NebulaError
from ...core.math.arrays import unit
from ...scene.rigs.characters import Character, clip_name
from ...scene.rigs.evaluator import ScratchRigEvaluator

_JUMP = {"jump", "jumping"}
_START, _AIR = (
    {"start", "begin", "takeoff", "up"},
    {"air", "idle", "loop", "mid", "fall", "falling"},
)
_LAND = {"land", "landing", "end"}
# For each setting, a name needs one word of each set.
_WORDS = {
    "idle_action": [{"idle", "idling", "stand", "standing"}],
    "run_action": [{"run", "running", "jog", "jogging", "gallop", "sprint"}],
    "start_action": [_JUMP],
    "air_action": [_JUMP, _AIR],
    "land_action": [_JUMP, _LAND],
}
_PLAIN = {"loop", "cycle", "fwd", "forward", "full", "normal", "neutral", "action", "anim"}
_OTHER_MOVES = {"back", "backward", "backwards", "left", "right", "strafe", "turn", "stop", "to"}
_OTHER_MOVES |= {"attack", "hit", "death", "shoot", "swim", "fly", "sit", "up", "walk"}
_OTHER_MOVES |= _JUMP | _START | _LAND | {word for own in _WORDS.values() for word in own[0]}
_MOST_TRIES = 3
_FASTER = 1.25  # than the walk
_SAME_HEIGHT, _STILL = 0.2, 0.25  # leg lengths
_SAME_FACING = np.cos(np.radians(30) / 2)


def find_other_clips(
    evaluator: ScratchRigEvaluator,
    character: Character,
    given: AnalysisInput,
    gait: Gait,
    walk: Action,
    clips: Iterable[Action],
) -> dict[str, Action]:
    """The clips that plainly fit beside this walk, by the name of their setting."""
    if not (gait.rig.legs and given.walk):
        return {}
    words = {clip: _words(clip_name(character, clip)) for clip in {*clips, walk}}
    options = {name: _named(name, words, walk) for name in _WORDS}
    found: dict[str, Action] = {}
    for name, fits in (("idle_action", _stands), ("run_action", _runs)):
        for action in options[name][:_MOST_TRIES]:
            clip = evaluator.clip(action)
            tried = replace(given, idle=clip) if fits is _stands else replace(given, run=clip)
            try:
                both = analyse(evaluator, tried)
            except NebulaError:
                continue
            if both.rig.roots == gait.rig.roots and not both.problem and fits(both):
                found[name] = action
                break
    jump = {name: own[0] for name, own in options.items() if own and _WORDS[name][0] is _JUMP}
    actions = JumpActions(*(evaluator.clip(jump.get(f"{f}_action")) for f in JumpActions._fields))
    if any(own and own.animates[HOLDER] > given.walk.animates[HOLDER] for own in actions):
        return found
    parts = analyse_jump(evaluator, gait, given.walk, actions, given.shape)
    return found | jump if parts.start and parts.land else found


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def _named(setting: str, words: dict[Action, set[str]], walk: Action) -> list[Action]:
    """The clips whose names suit a setting, the plainest first. They may share the walk's style."""
    needed, style = _WORDS[setting], words[walk] - _PLAIN - {"walk", "walking"}
    own_words = set().union(*needed, _START if setting == "start_action" else ())
    barred = (_OTHER_MOVES | (_AIR if setting == "start_action" else set())) - own_words - style

    def rank(clip: Action) -> tuple[object, ...]:
        own = words[clip]
        extra = own - own_words - _PLAIN - style
        # A second copy of a character has copies of its clips, all with the same number.
        is_foreign = _copy_number(clip) != _copy_number(walk)
        plainness = len(style - own), len(extra), not own & _START, "sprint" in own
        return *plainness, is_foreign, len(clip.name), clip.name_full

    fitting = (c for c, own in words.items() if all(own & n for n in needed) and not own & barred)
    ranked = sorted(set(fitting) - {walk}, key=rank)
    # If "Run" will not do, "Run_Gun" is no plain choice.
    return [clip for clip in ranked if rank(clip)[:2] == rank(ranked[0])[:2]]


def _copy_number(clip: Action) -> list[str]:
    return re.findall(r"\.\d{3,}$", clip.name)


def _stands(gait: Gait) -> bool:
    """Whether the idle keeps its feet still, and its hips as high as the walk does."""
    (hips, ankles), walking = (hips_and_ankles(gait.rig, c.poses) for c in (gait.idle, gait.walk))
    lower = abs(hips[:, 2].mean() - walking[0][:, 2].mean()) / gait.rig.leg_length
    moves = np.ptp([hips, *ankles], axis=1).max() / gait.rig.leg_length
    return bool(lower < _SAME_HEIGHT and moves < _STILL)


def _runs(gait: Gait) -> bool:
    """Whether the run is faster than the walk, and goes the same way."""
    walk, run = gait.cycles
    return run.pace > _FASTER * walk.pace and _faces_as(run, walk)


def _faces_as(clip: Clip, other: Clip) -> bool:
    first, second = (unit(each.poses.rotation[:, HOLDER].mean(axis=0)) for each in (clip, other))
    return bool(abs(first @ second) > _SAME_FACING)
