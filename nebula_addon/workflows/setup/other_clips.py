"""Find a new walker's idle, run and jump clips. A name proposes one, and its motion must agree."""

import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from bpy.types import Action, Object

from ...core.character.clips.clip import Clip, Gait
from ...core.character.posture import hips_and_ankles
from ...core.character.rig.skeleton import HOLDER
from ...core.errors import NebulaError
from ...core.math.arrays import unit
from ...scene.properties import settings
from ...scene.properties.motions.jump import JUMP_CLIPS
from ...scene.read.character.analyses import Analyser
from ...scene.read.character.requests import Request
from ...scene.reader import SceneReader
from ...scene.rigs.characters import clip_name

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


class OtherClips:
    """Finds them once for all copies of a character."""

    def __init__(self, analyses: Analyser, reader: SceneReader) -> None:
        self._analyses, self._reader = analyses, reader
        self._found: dict[Hashable, dict[str, Action]] = {}

    def find(
        self, holder: Object, request: Request, alone: Gait, clips: list[Action]
    ) -> dict[str, Action]:
        """The clips that plainly fit beside a walker's walk, by the name of their setting.

        `alone` is its gait without any.
        """
        walk, character = settings(holder).walk.action, self._reader.character(holder)
        names = {clip: clip_name(character, clip) for clip in (*clips, walk)}
        key = id(alone), request.clips, *names.items()
        if key not in self._found:
            words = {clip: _words(name) for clip, name in names.items()}
            options = {name: _named(name, words, walk)[:_MOST_TRIES] for name in _WORDS}
            self._found[key] = self._fitting(holder, request, alone, options)
        return self._found[key]

    def _fitting(
        self, holder: Object, request: Request, alone: Gait, options: dict[str, list[Action]]
    ) -> dict[str, Action]:
        analyses, reader = self._analyses, self._reader

        def fit(tried: dict[str, Action]) -> bool:
            with suppress(NebulaError):
                gait = analyses.gait(reader, holder, _with(request, tried))
                is_alike = gait.rig.legs and gait.rig.roots == alone.rig.roots and not gait.problem
                return bool(is_alike) and all(_TESTS[name](gait) for name in tried)
            return False

        wanted = [name for name in _TESTS if options[name] and not getattr(request.clips, name)]
        found = {name: options[name][0] for name in wanted}
        if not (found and fit(found)):
            firsts = {n: next((c for c in options[n] if fit({n: c})), None) for n in wanted}
            found = {name: clip for name, clip in firsts.items() if clip}
            fit(found)  # the gait that it will walk with, while the walk's samples are at hand
        if jump := {name: options[name][0] for name in JUMP_CLIPS if options[name]}:
            with suppress(NebulaError):
                parts = analyses.jump(reader, holder, _with(request, found | jump)).jump
                found |= jump if parts.start and parts.land else {}
        return found


def _with(request: Request, clips: dict[str, Action]) -> Request:
    return replace(request, clips=request.clips._replace(**clips))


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


_TESTS = {"idle_action": _stands, "run_action": _runs}
