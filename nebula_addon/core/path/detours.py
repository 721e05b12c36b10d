"""Ways over ground that is no ball, where a straight line cannot just be laid on the surface."""

import numpy as np

from ..math.arrays import Floats, Vectors, cross, dot, length, perpendicular, tangent_part, unit
from ..world.ground import Ground

_MOST_HALVINGS = 12
_LONGEST_LAP = 5000  # steps
_LAP_STEP = 0.25  # leg lengths
_AROUND_CHORD = np.linspace(0, 2 * np.pi, 16, endpoint=False)[:, None]


def over_the_surface(
    ground: Ground, points: Vectors, marks: Floats, heading: Vectors, scale: float
) -> tuple[Vectors, Floats]:
    """Halve each chord between level points until none can cut through the body or a hole."""
    for _ in range(_MOST_HALVINGS):
        chords = np.flatnonzero(length(np.diff(points, axis=0)) > scale)
        if not len(chords):
            break
        middles = [_halfway(ground, points[i], points[i + 1], heading) for i in chords]
        points = np.insert(points, chords + 1, middles, axis=0)
        marks = np.insert(marks, chords + 1, (marks[chords] + marks[chords + 1]) / 2)
    return points, marks


def _halfway(ground: Ground, start: Vectors, end: Vectors, heading: Vectors) -> Vectors:
    middle, chord = (start + end) / 2, end - start

    def longer_half(points: Vectors) -> Floats:
        return np.maximum(length(points - start), length(points - end)) / length(chord)

    direct = ground.level_with(middle, start)
    if ground.up_at(middle).any() and longer_half(direct) < 0.6:
        return direct
    aside = perpendicular(chord)
    ring = aside * np.cos(_AROUND_CHORD) + cross(unit(chord), aside) * np.sin(_AROUND_CHORD)
    tried = middle + np.concatenate([ring * length(chord) * share for share in (0.25, 0.5, 2)])
    options = ground.level_with(tried[ground.up_at(tried).any(axis=-1)], start)
    # Where two ways are as short, go the way the walker faces.
    return options[np.argmin(longer_half(options) - 1e-3 * dot(unit(options - start), heading))]


def lap_from(ground: Ground, start: Vectors, heading: Vectors, scale: float) -> Vectors | None:
    """The way straight on until it is back at the start; None if it does not come back."""
    if ground.is_ball:
        quarter = heading * length(start)
        return np.array([start, quarter, -start, -quarter])
    points, onward = [start], heading
    for count in range(_LONGEST_LAP):
        onward = unit(tangent_part(onward, ground.up_at(points[-1])))
        points.append(ground.level_with(points[-1] + onward * _LAP_STEP * scale, start))
        if count * _LAP_STEP > 2 and length(points[-1] - start) < scale and onward @ heading > 0.9:
            return np.array(points)
    return None
