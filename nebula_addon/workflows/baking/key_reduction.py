"""Thin an actor's keys to the scene's tolerance, and tell whether keys are still within it."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.errors import setting_error
from ...core.math.arrays import Floats, length
from ...core.math.curves import key_reduction
from ...core.motion import Motion, Result
from ...kinds import kinds_of
from ...scene import links
from ...scene.animation.curves import Keyed
from ...scene.properties import is_driven, lands, scene_settings
from ...scene.reader import SceneReader
from ...scene.worlds import ground_pieces
from .error_model import ErrorModel, Plan

# What another version of Blender and numpy may add when it solves the same scene.
_SAME_STEP = 3e-3  # of a walker's height
_SAME_TURN = 1e-4


class KeyReducer:
    """Thins keys, for one look at the scene."""

    def __init__(self, reader: SceneReader, frames: Floats) -> None:
        self._reader, self._frames = reader, frames
        self._own = own = scene_settings(reader.scene).thinning
        if own.enabled and not np.isfinite([own.tolerance, own.angle]).all():
            cause = "has a value that is not a number"
            raise setting_error(reader.scene.name, "thinning", cause, "correct it")
        self._grounds = _grounds(reader) if own.enabled else set()

    def thins(self, actor: Object) -> bool:
        return self._own.enabled and is_driven(actor) and actor not in self._grounds

    def thin(
        self, solved: Result, actor: Object, plan: Plan
    ) -> tuple[dict[Object, dict[str, Keyed]], Motion]:
        """What to key for each object of the plan, and the motion that this plays."""
        keyed: dict[Object, dict[str, Keyed]] = {obj: dict(values) for obj, values in plan.items()}
        rig = self._error_model(solved, actor, plan) if self.thins(actor) else None
        if rig is None or not rig.tracks:
            return keyed, solved[actor.name_full]
        thinned = key_reduction.thin(rig.body(), rig.tracks, self._frames)
        for (obj, path), each in zip(rig.channels, thinned, strict=True):
            keyed[obj][path] = each.curves
        return keyed, rig.changed(solved[actor.name_full], [each.values for each in thinned])

    def first_stray(self, solved: Result, actor: Object, plan: Plan, played: Plan) -> int | None:
        """The first frame on which what is played is out of tolerance."""
        rig = self._error_model(solved, actor, plan)
        if not rig.tracks:
            return None
        body, values = rig.body(), [played[obj][path] for obj, path in rig.channels]
        body = replace(body, limits=body.limits + _SAME_STEP * rig.height)
        exact = body.play([track.values for track in rig.tracks])
        is_over = body.strays(body.play(values), exact).max(axis=1) > 1
        for track, own in zip(rig.tracks, values, strict=True):
            is_over |= length(own - track.values) > track.most_error + _SAME_TURN
        return int(self._frames[np.argmax(is_over)]) if is_over.any() else None

    def _error_model(self, solved: Result, actor: Object, plan: Plan) -> ErrorModel:
        reader = replace(self._reader, solved=solved)
        family = [actor, *reader.character(actor).members]
        # Actors that hang from one another share the tolerance.
        sharers = sum(map(is_driven, links.ancestors(actor))) + any(map(is_driven, family[1:]))
        tolerance, angle = (limit / 2**sharers for limit in (self._own.tolerance, self._own.angle))
        return ErrorModel(reader, family, plan, self._frames, tolerance, angle)


def _grounds(reader: SceneReader) -> set[Object]:
    """What others stand on or travel over. An error there would pull it from under their feet."""
    read: list[Object | None] = []
    for actor in reader.actors:
        read += ground_pieces(reader, actor)
        read += [source for source in reader.sources if source != actor] if lands(actor) else []
        read += [actor.parent] if any(kind.places for kind in kinds_of(reader, actor)) else []
    return set(links.upstream(dict.fromkeys(filter(None, read), False)))
