"""A faceted planet with hills gentle enough to walk on."""

import bpy
import numpy as np

from ..core.errors import object_error
from .materials import Paint, srgb
from .mesh_builder import MeshBuilder

CELLS_PER_SIDE = 44
# Much higher, and even a single planet-wide hill would be steeper than COMMON_SLOPE.
MAX_RELIEF = 0.15
STEEPEST_SLOPE = np.radians(26)
COMMON_SLOPE = np.radians(14)
WAVE_COUNT = 48

# From the valleys to the hilltops.
GROUND_COLORS = (0xD9B57C, 0xD8C486, 0x9DBE62, 0x6FB05C, 0x4C9C62, 0x37876C, 0x3C7878)
GROUND_SHADES = 16


def add_planet(
    scene: bpy.types.Scene,
    *,
    radius: float = 10.0,
    relief: float = 0.04,
    seed: int = 0,
    name: str = "Planet",
) -> bpy.types.Object:
    """Add a planet at the origin whose ground stays within `relief * radius` of `radius`."""
    if not 0 < radius < np.inf:
        raise object_error(name, f"radius is {radius:g}", "make it greater than 0")
    if not 0 <= relief <= MAX_RELIEF:
        raise object_error(name, f"relief is {relief:g}", f"keep it between 0 and {MAX_RELIEF}")
    if seed < 0:
        raise object_error(name, f"seed is {seed}", "make it 0 or more")

    random = np.random.default_rng(seed)
    directions, triangles = cubesphere(random)
    heights = _walkable_heights(directions, triangles, relief, random)
    vertices = directions * (radius * (1 + relief * heights))[:, None]

    builder = MeshBuilder()
    builder.add_faces(vertices, triangles, _ground_paints(heights[triangles].mean(axis=1), random))
    return builder.build(scene, name, smooth=False)


def cubesphere(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Unit vertices and triangles. Triangles, so that ray casts and renders see one ground."""
    steps = np.arange(-CELLS_PER_SIDE, CELLS_PER_SIDE + 1, 2)
    across, along = np.meshgrid(steps, steps)
    top = np.stack([across, along, np.full_like(across, CELLS_PER_SIDE)], axis=-1)
    sides = np.array([np.roll(top * sign, turn, axis=-1) for sign in (1, -1) for turn in range(3)])
    lattice, welded = np.unique(sides.reshape(-1, 3), axis=0, return_inverse=True)

    # Equal angles keep the cells even; a little jitter hides the grid.
    points = np.tan(
        (lattice + random.uniform(-0.4, 0.4, lattice.shape)) / CELLS_PER_SIDE * np.pi / 4
    )
    points /= np.linalg.norm(points, axis=1, keepdims=True)

    grid = welded.reshape(sides.shape[:3])
    corners = [grid[:, :-1, :-1], grid[:, :-1, 1:], grid[:, 1:, 1:], grid[:, 1:, :-1]]
    quads = np.stack(corners, axis=-1).reshape(-1, 4)
    diagonals = np.linalg.norm(points[quads[:, :2]] - points[quads[:, 2:]], axis=-1)
    quads = np.where(diagonals[:, :1] <= diagonals[:, 1:], quads, np.roll(quads, 1, axis=1))
    return points, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _walkable_heights(
    directions: np.ndarray, triangles: np.ndarray, relief: float, random: np.random.Generator
) -> np.ndarray:
    """Heights from -1 to 1: a sum of plane waves, stretched until no hill is too steep."""
    frequencies = np.geomspace(3.0, 24.0, WAVE_COUNT)
    headings = random.normal(size=(3, WAVE_COUNT))
    travel = directions @ (headings / np.linalg.norm(headings, axis=0) * frequencies)
    phases = random.uniform(0, 2 * np.pi, WAVE_COUNT)
    while True:
        heights = np.sin(travel + phases) @ frequencies**-1.3
        heights = np.interp(heights, (heights.min(), heights.max()), (-1, 1))
        slopes = _slopes((directions * (1 + relief * heights)[:, None])[triangles])
        if slopes.max() < STEEPEST_SLOPE and np.quantile(slopes, 0.9) < COMMON_SLOPE:
            return heights
        travel *= 0.8


def _slopes(corners: np.ndarray) -> np.ndarray:
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    up = corners.mean(axis=1)
    return np.arctan2(
        np.linalg.norm(np.cross(normals, up), axis=1), np.abs(np.sum(normals * up, axis=1))
    )


def _ground_paints(heights: np.ndarray, random: np.random.Generator) -> list[Paint]:
    """Shades by height, dithered so that the eye has facets to hold a planted foot against."""
    stops = np.linspace(0, GROUND_SHADES - 1, len(GROUND_COLORS))
    channels = np.transpose([srgb(code) for code in GROUND_COLORS])
    colors = zip(*(np.interp(range(GROUND_SHADES), stops, row) for row in channels), strict=True)
    shades = [Paint(f"Ground {shade:02}", color) for shade, color in enumerate(colors)]
    levels = np.interp(heights, np.quantile(heights, (0.02, 0.98)), (0, GROUND_SHADES - 1))
    levels += random.normal(0, 0.55, len(levels))
    return [shades[level] for level in np.clip(levels.round(), 0, GROUND_SHADES - 1).astype(int)]
