"""Trees, rocks and crystals standing on a planet."""

from collections.abc import Callable, Iterator

import bpy
import numpy as np

from ..scene.evaluate import meshes
from .materials import Paint, srgb
from .mesh_builder import MeshBuilder, Rings, blob, lathe, stand

PROP_COUNT = 64
CANDIDATE_COUNT = 1000
# Props are modelled for a planet of this radius, and shrink to fit a smaller one.
FULL_SIZE_RADIUS = 6.0
SPACING = 1.2

BARK = Paint("Bark", srgb(0x7A5240))
NEEDLES = Paint("Needles", srgb(0x2A7F6B))
LEAVES = (Paint("Coral Leaves", srgb(0xE8788A)), Paint("Amber Leaves", srgb(0xF0B04E)))
STONE = Paint("Stone", srgb(0x8E92A6))
CRYSTAL = Paint("Crystal", srgb(0x8C7BF0), glow=0.3)

# Each prop reaches below z=0, so that it stays rooted on a slope.
Parts = Iterator[tuple[Rings, Paint]]


def scatter_scenery(
    scene: bpy.types.Scene,
    planet: bpy.types.Object,
    *,
    keep_clear: Callable[[np.ndarray], np.ndarray],
) -> bpy.types.Object:
    """Add one mesh of props, parented to `planet`.

    `keep_clear` takes planet-space points (N, 3) and returns True where nothing may stand.
    A prop is up to 1.8 tall and reaches up to 0.7 to the side of its point.
    """
    ground_planet = meshes.vertices(meshes.mesh_of(planet))
    size = min(1.0, float(np.linalg.norm(ground_planet, axis=1).mean()) / FULL_SIZE_RADIUS)

    random = np.random.default_rng(0)
    candidates = random.permutation(ground_planet)[:CANDIDATE_COUNT].astype(float)
    allowed = candidates[~np.asarray(keep_clear(candidates), dtype=bool)]

    builder = MeshBuilder()
    kinds = (_pine, _rocks, _leafy_tree, _crystals, _rocks)
    for index, site in enumerate(_spread_out(allowed, SPACING * size)):
        scale = size * random.uniform(0.65, 1.0)
        for rings, paint in kinds[index % len(kinds)](random):
            builder.add(stand(rings * scale, site, up=site), paint)
    scenery = builder.build(scene, f"{planet.name} Scenery", smooth=False)
    scenery.parent = planet
    return scenery


def scatter_stones(
    scene: bpy.types.Scene, patch: bpy.types.Object, spots: np.ndarray, paint: Paint
) -> bpy.types.Object:
    """Add one mesh of stones at these points of a patch, parented to it. Far ones are larger."""
    random, builder = np.random.default_rng(0), MeshBuilder()
    for spot in spots:
        size = random.uniform(0.3, 1.0) ** 3 * (0.6 + np.linalg.norm(spot) / 40)
        for rings, _ in _rocks(random):
            builder.add(rings * size + spot, paint)
    stones = builder.build(scene, f"{patch.name} Stones", smooth=False)
    stones.parent = patch
    return stones


def _spread_out(points: np.ndarray, spacing: float) -> Iterator[np.ndarray]:
    for _ in range(PROP_COUNT):
        if not len(points):
            return
        yield points[0]
        points = points[np.linalg.norm(points - points[0], axis=1) > spacing]


def _roughened(rings: Rings, amount: float, random: np.random.Generator) -> Rings:
    """Jitter all but the end rings, which are small enough to fold over."""
    jitter = random.uniform(-amount, amount, rings.shape)
    jitter[[0, -1]] = 0
    return rings + jitter


def _pine(random: np.random.Generator) -> Parts:
    yield lathe([(-0.15, 0.09), (0.45, 0.06)], sides=6), BARK
    tiers = [(0.4, 0.1), (0.35, 0.5), (0.85, 0.2), (0.8, 0.39), (1.25, 0.13), (1.2, 0.27)]
    yield _roughened(lathe([*tiers, (1.8, 0.005)], sides=7), 0.02, random), NEEDLES


def _leafy_tree(random: np.random.Generator) -> Parts:
    leaves = LEAVES[random.integers(len(LEAVES))]
    yield lathe([(-0.15, 0.11), (0.2, 0.06), (0.9, 0.045)], sides=6), BARK
    yield _roughened(blob((0, 0, 1.15), (0.46, 0.46, 0.42), sides=8), 0.04, random), leaves
    yield _roughened(blob((0.3, 0.15, 0.85), 0.25, sides=6), 0.03, random), leaves


def _rocks(random: np.random.Generator) -> Parts:
    for radius, reach in ((0.3, 0.0), (0.14, 0.38), (0.09, 0.42)):
        bearing = random.uniform(0, 2 * np.pi)
        center = (reach * np.cos(bearing), reach * np.sin(bearing), 0.2 * radius)
        rock = blob(center, radius * random.uniform(0.7, 1.1, 3), sides=6)
        yield _roughened(rock, 0.15 * radius, random), STONE


def _crystals(random: np.random.Generator) -> Parts:
    shard = lathe([(-0.2, 0.06), (0.6, 0.11), (0.8, 0.003)], sides=5)
    yield shard, CRYSTAL
    for bearing in np.arange(3) * 2.1 + random.uniform(0, 2):
        lean = np.array([np.cos(bearing), np.sin(bearing), 0.0])
        small = shard * random.uniform(0.45, 0.7)
        yield stand(small, 0.1 * lean, np.add(lean, (0, 0, 1.7))), CRYSTAL
