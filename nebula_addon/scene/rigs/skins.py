"""Some of a mesh's vertices, and how much each bone carries them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from bpy.types import Mesh, Object

from ...core.math.arrays import Floats, Indices, Vectors


class Weights(NamedTuple):
    """Skin weights, with one entry for each pair of a point and a node that carries it."""

    rows: Indices
    nodes: Indices
    values: Floats

    def owners(self, count: int, otherwise: int) -> Indices:
        """The node that carries each point most."""
        owners, rising = np.full(count, otherwise), np.argsort(self.values, kind="stable")
        owners[self.rows[rising]] = self.nodes[rising]
        return owners

    def of(self, rows: Indices) -> "Weights":
        """The weights of only these points, which are in rising order."""
        kept = np.isin(self.rows, rows)
        return Weights(np.searchsorted(rows, self.rows[kept]), self.nodes[kept], self.values[kept])

    def shares(self, node_count: int, owners: Indices) -> Floats:
        """Weights as (nodes, points) that add up to one. With none, the owner has it all."""
        shares = np.zeros((node_count, len(owners)))
        shares[self.nodes, self.rows] = self.values
        loose = np.flatnonzero(~shares.any(axis=0))
        shares[owners[loose], loose] = 1
        return shares / shares.sum(axis=0)


def distinct_vertices(points: Vectors, most: int) -> Indices:
    """One vertex for each place. A mesh with more than `most` is thinned."""
    order = np.lexsort(points.T)
    is_new = np.diff(points[order], axis=0, prepend=np.inf).any(axis=1)
    chosen = np.sort(order[is_new])
    if len(chosen) > most:
        return np.random.default_rng(0).choice(chosen, most, replace=False)
    return chosen


def read_weights(
    obj: Object, mesh: Mesh | None, chosen: Indices, nodes: Mapping[str, int]
) -> Weights:
    """The weights of the vertex groups that are named in `nodes`."""
    node_of = np.array([nodes.get(group.name, -1) for group in obj.vertex_groups] + [-1])
    found: list[float] = []
    if mesh and node_of.max() >= 0:
        vertices = mesh.vertices
        for row, index in enumerate(chosen.tolist()):
            for member in vertices[index].groups:
                found += row, member.group, member.weight
    rows, groups, values = np.array(found).reshape(-1, 3).T
    carriers = node_of.take(groups.astype(np.intp), mode="clip")
    known = carriers >= 0
    return Weights(rows[known].astype(np.intp), carriers[known], values[known])
