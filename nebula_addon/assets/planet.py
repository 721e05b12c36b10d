"""Generated planets: a faceted one with hills and scenery, and a smooth globe of real size."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import NodeSocket

from ..core.errors import object_error
from ..core.math.arrays import Floats, Vectors, angle_between, spaced_apart, unit
from ..scene.evaluate import meshes
from .materials import Paint, Shader, new_material, node_tree_of, srgb
from .mesh_builder import MeshBuilder, Rings, blob, lathe, stand

CELLS_PER_SIDE = 44
# Much higher, and even a single planet-wide hill would be steeper than COMMON_SLOPE.
MAX_RELIEF = 0.15
STEEPEST_SLOPE = np.radians(26)
COMMON_SLOPE = np.radians(14)
WAVE_COUNT = 48

# From the valleys to the hilltops.
GROUND_COLORS = (0xD9B57C, 0xD8C486, 0x9DBE62, 0x6FB05C, 0x4C9C62, 0x37876C, 0x3C7878)
GROUND_SHADES = 16

_COLOR = "Color"
_OBJECT_SPACE = 3  # among the texture coordinates
_COLOR_WAVES = 160
# The grain of the ground, at a person's scale and at a landscape's: its width, and its contrast.
_GRAINS = ((1.2, 1.6), (400.0, 0.8))
_GRAIN_REACH = 400  # widths
_CRATER_SPACINGS = (0.2, 0.07, 0.025)  # of the radius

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
    """Make a unit sphere of triangles, so that ray casts and renders see one ground."""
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
    """Sum plane waves to heights from -1 to 1, stretched until no hill is too steep."""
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
    angles = angle_between(normals, corners.mean(axis=1))
    return np.minimum(angles, np.pi - angles)


def _ground_paints(heights: np.ndarray, random: np.random.Generator) -> list[Paint]:
    """Shade by height, dithered so that the eye has facets to hold a planted foot against."""
    stops = np.linspace(0, GROUND_SHADES - 1, len(GROUND_COLORS))
    channels = np.transpose([srgb(code) for code in GROUND_COLORS])
    colors = zip(*(np.interp(range(GROUND_SHADES), stops, row) for row in channels), strict=True)
    shades = [Paint(f"Ground {shade:02}", color) for shade, color in enumerate(colors)]
    levels = np.interp(heights, np.quantile(heights, (0.02, 0.98)), (0, GROUND_SHADES - 1))
    levels += random.normal(0, 0.55, len(levels))
    return [shades[level] for level in np.clip(levels.round(), 0, GROUND_SHADES - 1).astype(int)]


class PlanetPreset(NamedTuple):
    radius: float
    colors: tuple[int, ...]
    has_craters: bool


WORLDS = {
    "MOON": PlanetPreset(1_737_400.0, (0x66666A, 0x77777A, 0x9C9B99, 0xA9A8A4, 0xB8B6B0), True),
    "EARTH": PlanetPreset(6_371_000.0, GROUND_COLORS[1:6], False),
    "MARS": PlanetPreset(3_389_500.0, (0x74452F, 0x9A5A38, 0xB8734A, 0xC98B5B, 0xD6A273), True),
}


def add_globe(scene: bpy.types.Scene, preset: PlanetPreset, seed: int = 0) -> bpy.types.Object:
    random = np.random.default_rng(seed)
    directions, triangles = cubesphere(random)
    corners = directions[triangles]
    triangles = np.where((np.linalg.det(corners) > 0)[:, None], triangles, triangles[:, ::-1])
    mesh = bpy.data.meshes.new("Globe")
    mesh.from_pydata((directions * preset.radius).tolist(), [], triangles.tolist())
    mesh.shade_smooth()
    colors: Any = mesh.color_attributes.new(_COLOR, "BYTE_COLOR", "POINT")
    colors.data.foreach_set("color", _globe_colors(preset, directions, random).ravel())
    mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0
    globe = bpy.data.objects.new("Globe", mesh)
    mesh.materials.append(_globe_material(preset, globe))
    scene.collection.objects.link(globe)
    return globe


def _globe_colors(preset: PlanetPreset, directions: Vectors, random: np.random.Generator) -> Floats:
    frequencies = np.geomspace(2.0, 50.0, _COLOR_WAVES)
    headings = unit(random.normal(size=(_COLOR_WAVES, 3))) * frequencies[:, None]
    phases = random.uniform(0, 2 * np.pi, _COLOR_WAVES)
    levels = np.sin(directions @ headings.T + phases) @ frequencies**-0.7
    stops = np.quantile(levels, np.linspace(0.03, 0.97, len(preset.colors)))
    channels = np.transpose([(*srgb(code), 1.0) for code in preset.colors])
    return np.column_stack([np.interp(levels, stops, row) for row in channels]).astype(np.float32)


def _globe_material(preset: PlanetPreset, globe: bpy.types.Object) -> bpy.types.Material:
    """Make a material whose colours carry on into the patches that are cut from the globe."""
    material = new_material(Paint("Ground", srgb(preset.colors[len(preset.colors) // 2])))
    tree: Any = node_tree_of(material)
    shader = Shader(tree)
    near = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    # What is large is laid out in the globe's space, so that it runs on across a patch's rim.
    on_globe = shader.node("TexCoord", object=globe)[_OBJECT_SPACE]
    color = shader.node("VertexColor", layer_name=_COLOR)[0]
    color = _grained(shader, color, on_globe, preset.radius / 8, 1.2)
    # What is small fades with the distance from the object's origin, so only a patch shows it.
    place = shader.node("TexCoord")[_OBJECT_SPACE]
    away = shader.vector("LENGTH", place)
    for width, contrast in _GRAINS:
        reach = min(_GRAIN_REACH * width, preset.radius / 20)
        color = _grained(shader, color, place, width, shader.ramp(away, 0, reach, contrast, 0))
    tree.links.new(color, near.inputs["Base Color"])
    if preset.has_craters:
        # From afar, where a patch's own craters are too small to see, larger ones are shaded in.
        far = shader.node("BsdfDiffuse", color)[0]
        tree.links.new(_craters(shader, on_globe, preset.radius), far.node.inputs["Normal"])
        share = shader.ramp(shader.node("CameraData")[2], preset.radius / 100, preset.radius / 20)
        output = next(node for node in tree.nodes if node.type == "OUTPUT_MATERIAL")
        tree.links.new(shader.node("MixShader", share, near.outputs[0], far)[0], output.inputs[0])
    shader.arrange()
    return material


def _grained(
    shader: Shader, color: NodeSocket, place: NodeSocket, width: float, contrast: object
) -> NodeSocket:
    grain = shader.math("SUBTRACT", shader.node("TexNoise", place, 1 / width, 7, 0.75)[0], 0.5)
    return shader.vector("SCALE", color, shader.math("MULTIPLY_ADD", grain, contrast, 1))


def _craters(shader: Shader, on_globe: NodeSocket, radius: float) -> NodeSocket:
    """Return a normal that is bumped by craters of several sizes."""
    height: Any = 0.0
    for width in (radius * spacing for spacing in _CRATER_SPACINGS):
        out = shader.node("TexVoronoi", on_globe, 1 / width)[0]
        height = shader.math("ADD", height, shader.ease(out, 0.18, 0.36, -0.035 * width, 0))
    normal: Any = shader.node("Bump", 1, 1)[0]
    shader.tree.links.new(height, normal.node.inputs["Height"])
    return normal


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
    for index, site in enumerate(islice(spaced_apart(allowed, SPACING * size), PROP_COUNT)):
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
