"""Array types and small vector helpers. All broadcast over leading axes.

Results are in Fortran order: each component is one run of memory, which numpy works through
several times faster than many short rows.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Vectors = Floats  # (..., 3)
Quaternions = Floats  # (..., 4), wxyz
Matrices = Floats  # (..., 3, 3) or (..., 4, 4)

TINY = 1e-12

_FEW_VECTORS = 1000
_Formula = Callable[[Floats, Floats], list[Floats]]


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def bilinear(width: int) -> Callable[[_Formula], Callable[[Floats, Floats], Floats]]:
    """Apply a formula to arrays of vectors of this width. It takes and gives their components.

    Each of its terms must be one component of the first times one of the second. Then for a few
    vectors, where the cost is in the number of calls into numpy, a table does it all in two.
    """

    def decorate(formula: _Formula) -> Callable[[Floats, Floats], Floats]:
        axes = np.eye(width)
        table = np.reshape(formula(axes[:, :, None], axes[:, None]), (-1, width * width))

        @wraps(formula)
        def apply(a: Floats, b: Floats) -> Floats:
            if spare := a.ndim - b.ndim:
                a, b = a[(None,) * -spare], b[(None,) * spare]
            if max(a.size, b.size) > _FEW_VECTORS * width:
                return np.array(formula(a.T, b.T)).T
            products = np.multiply(a.T[:, None], b.T, order="C")
            sums = table @ products.reshape(width * width, -1)
            return sums.reshape(len(table), *products.shape[2:]).T

        return apply

    return decorate


@bilinear(3)
def cross(a: Floats, b: Floats) -> list[Floats]:
    (x, y, z), (u, v, w) = a, b
    return [y * w - z * v, z * u - x * w, x * v - y * u]


def length(vector: Floats) -> Floats:
    return np.sqrt(dot(vector, vector))


def unit(vector: Floats) -> Floats:
    """Scale each vector to length one; a zero vector stays zero."""
    return vector / np.maximum(length(vector), TINY)[..., None]


def unit_or(vector: Floats, fallback: Floats, shortest: float = 1e-9) -> Floats:
    """Scale each vector to length one, or give `fallback` where it is too short for that."""
    size = length(vector)[..., None]
    return np.where(size > shortest, vector / np.maximum(size, TINY), fallback)


def tangent_part(vector: Vectors, up: Vectors) -> Vectors:
    """Project each vector onto the plane whose unit normal is `up`."""
    return vector - dot(vector, up)[..., None] * up


def perpendicular(vector: Vectors) -> Vectors:
    """Some unit vector at right angles to each one."""
    return unit(cross(vector, np.eye(3)[np.argmin(np.abs(vector), axis=-1)]))


def angle_between(a: Vectors, b: Vectors) -> Floats:
    return np.arctan2(length(cross(a, b)), dot(a, b))


def angle_about(a: Vectors, b: Vectors, axis: Vectors) -> Floats:
    """The signed turn about the unit `axis` from `a` to `b`."""
    return np.arctan2(dot(cross(a, b), axis), dot(a, b) - dot(a, axis) * dot(b, axis))


def share_along(offset: Vectors, span: Vectors) -> Floats:
    """Find the share of each span, from 0 to 1, that is nearest to `offset` from its start."""
    return np.clip(dot(offset, span) / np.maximum(dot(span, span), TINY), 0, 1)


def mix(a: Floats, b: Floats, share: Floats) -> Floats:
    """Interpolate from `a` to `b`, with one share for each entry along the first axis."""
    return a + (b - a) * along_first_axis(share, max(a.ndim, b.ndim))


def along_first_axis(values: Floats, dimensions: int) -> Floats:
    return values.reshape(values.shape + (1,) * (dimensions - values.ndim))


def smoothstep(value: ArrayLike, low: float = 0.0, high: float = 1.0) -> Floats:
    share = np.minimum(np.maximum((np.asarray(value) - low) / (high - low), 0.0), 1.0)
    return share * share * (3 - 2 * share)


def fibonacci_sphere(count: int) -> Vectors:
    """Spread unit vectors evenly over the sphere."""
    height, angle = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    across = np.sqrt(1 - height**2)
    return np.stack([across * np.cos(angle), across * np.sin(angle), height], axis=1)


def spaced_apart(points: Vectors, spacing: float) -> Iterator[Vectors]:
    """Yield each point that is further than `spacing` from all those yielded before it."""
    while len(points):
        yield points[0]
        points = points[length(points - points[0]) > spacing]


def first_in_each_cell(points: Vectors) -> Indices:
    """The first of (points, 3) in each cell of the unit grid. They must span under 100,000."""
    cells = np.floor(points) - np.floor(points[:1])
    return np.unique(cells @ [1, 2**17, 2**34], return_index=True)[1]


def side_by_side(columns: Sequence[Floats]) -> Floats:
    """`np.stack(columns, axis=1)`, in Fortran order."""
    stacked = np.empty((len(columns[0]), len(columns), *columns[0].shape[1:]), order="F")
    for index, column in enumerate(columns):
        stacked[:, index] = column
    return stacked


def columns_of(values: Vectors, columns: Indices | Sequence[int]) -> Vectors:
    """`values[:, columns]`, in Fortran order."""
    return values.T.take(columns, axis=-2).T


def end_to_end(parts: Sequence[Floats]) -> Floats:
    """`np.concatenate`, in Fortran order."""
    joined = np.empty((sum(map(len, parts)), *parts[0].shape[1:]), order="F")
    return np.concatenate(parts, out=joined)
