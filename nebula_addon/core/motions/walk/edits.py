"""Hand a walker's moved footprints to the ground fit, and tell which the walk has left behind."""

from collections.abc import Iterator, Sequence

from ...character.foot_events import FootprintEdit
from ...character.ground_fit.fit import FittedPose
from ...character.ground_fit.footprints import REACH, MovedFootprint
from ...character.rig.character_rig import CharacterRig
from ...math.arrays import length

_SAME_PLACE = 0.03  # leg lengths


def moves_of(
    edits: Sequence[FootprintEdit], rig: CharacterRig, steps: range, size: float
) -> list[MovedFootprint | None]:
    """Each edit in a lone walker's rows and units; None if it has no such foot or step."""
    return [
        MovedFootprint(
            rig.feet.index(foot),
            step - steps.start,
            None if origin is None else origin / size,
            offset / size,
            turn,
        )
        if foot in rig.feet and 0 <= step < steps.stop
        else None
        for foot, step, origin, offset, turn in edits
    ]


def stale_edits(
    edits: Sequence[FootprintEdit],
    moves: Sequence[MovedFootprint | None],
    rig: CharacterRig,
    fitted: FittedPose,
) -> Iterator[tuple[str, int]]:
    """What has become of each edit under which the walk has changed, with its step."""
    for edit, move in zip(edits, moves, strict=True):
        changed = f'the walk has changed under the moved footprint of "{edit.foot}"'
        if move is None or not fitted.is_down[move.leg][move.row]:
            yield f"{changed}, which is ignored, as that foot is not down", edit.step
            continue
        laid, leg = fitted.laid[move.leg], rig.legs[move.leg].limb.length
        origin = laid.location[move.row] if move.origin_planet is None else move.origin_planet
        has_changed = length(origin - laid.location[move.row]) > _SAME_PLACE * leg
        if length(move.shift(laid)) > REACH * leg:
            cause = f"{changed}, which" if has_changed else f'the moved footprint of "{edit.foot}"'
            yield f"{cause} is ignored, as it is out of reach", edit.step
        elif has_changed:
            yield f"{changed}, which stays where it was put", edit.step
