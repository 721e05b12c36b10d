"""Forms of numpy's functions that keep arrays in Fortran order, as `core.arrays` has them."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Indices, Vectors


def side_by_side(columns: Sequence[Floats]) -> Floats:
    """`np.stack(columns, axis=1)`"""
    stacked = np.empty((len(columns[0]), len(columns), *columns[0].shape[1:]), order="F")
    for index, column in enumerate(columns):
        stacked[:, index] = column
    return stacked


def columns_of(values: Vectors, columns: Indices | Sequence[int]) -> Vectors:
    """`values[:, columns]`, for three axes."""
    return values.T.take(columns, axis=1).T
