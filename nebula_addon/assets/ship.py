"""A small lander, nose toward -Y, with its landing pads on z=0."""

from collections.abc import Iterator, Sequence

import bpy
import numpy as np

from .materials import Color, Paint, srgb
from .mesh_builder import MeshBuilder, Rings, blob, lathe, mirrored, rod, rounded, stand, tube

HULL = Paint("Hull", srgb(0xDDE2EC), gloss=0.4, glow=0.2)
METAL = Paint("Ship Metal", srgb(0x525A72), gloss=0.4)
GLASS = Paint("Canopy", srgb(0x1B3A66), gloss=1.0)
EXHAUST = Paint("Exhaust", srgb(0x6FDCFF), glow=1.5)
DEFAULT_COLOR = srgb(0xE8503A)
AFT = (0, 1, 0)

Parts = Iterator[tuple[Rings, Paint | Sequence[Paint]]]


def add_ship(
    scene: bpy.types.Scene, *, name: str = "Ship", color: Color = DEFAULT_COLOR
) -> bpy.types.Object:
    """Add a ship 2.2 long whose nose, wings and fin are in the linear RGB `color`."""
    livery = Paint(f"{name} Livery", color, gloss=0.4, glow=0.2)
    builder = MeshBuilder()
    for rings, paint in _centerline(livery):
        builder.add(rings, paint)
    for rings, paint in _left_side(livery):
        builder.add(rings, paint)
        builder.add(mirrored(rings), paint)
    return builder.build(scene, name, smooth=True)


def _centerline(livery: Paint) -> Parts:
    fuselage = [
        (0, -1.10, 0.55, 0.03, 0.02),
        (0, -1.07, 0.55, 0.13, 0.09),
        (0, -0.80, 0.58, 0.29, 0.20),
        (0, -0.30, 0.63, 0.41, 0.29),
        (0, 0.25, 0.65, 0.42, 0.31),
        (0, 0.45, 0.65, 0.40, 0.30),
        (0, 0.80, 0.66, 0.30, 0.24),
        (0, 0.90, 0.66, 0.22, 0.19),
    ]
    bands = [livery] * 4 + [HULL] * 5 + [livery] + [HULL] * 3 + [METAL] * 2
    yield rounded(tube(fuselage, along="Y", sides=24, boxiness=0.15)), bands
    yield blob((0, -0.36, 0.79), (0.26, 0.43, 0.23), sides=24), GLASS

    fin = [(0, 0.52, 0.85, 0.04, 0.32), (0, 0.84, 1.3, 0.02, 0.14), (0, 0.89, 1.33, 0.01, 0.08)]
    yield tube(fin, sides=12), livery
    nozzle = lathe([(0, 0.13), (0.12, 0.18), (0.22, 0.2), (0.22, 0.17), (0.17, 0.15)], sides=20)
    yield stand(nozzle, (0, 0.88, 0.66), AFT), [METAL, METAL, METAL, EXHAUST]
    yield from _leg(hip=(0, -0.5, 0.45), pad=(0, -0.72, 0))


def _left_side(livery: Paint) -> Parts:
    # Built upright like the fin, then laid over by swapping X and Z.
    wing = tube([(0.58, 0.22, 0.3, 0.06, 0.48), (0.52, 0.5, 0.78, 0.03, 0.24)], sides=12)
    yield wing[..., ::-1], livery

    pod = [(0, 0.07), (0.03, 0.105), (0.16, 0.135), (0.5, 0.135), (0.62, 0.12), (0.76, 0.1)]
    pod += [(0.76, 0.08), (0.73, 0.07)]
    bands = [METAL, HULL, HULL, livery, METAL, METAL, EXHAUST]
    yield stand(lathe(pod, sides=16), (0.8, 0.1, 0.52), AFT), bands
    yield from _leg(hip=(0.36, 0.4, 0.52), pad=(0.62, 0.58, 0))


def _leg(hip: tuple[float, float, float], pad: tuple[float, float, float]) -> Parts:
    ankle = np.add(pad, (0, 0, 0.05))
    yield rod(hip, ankle, 0.022), HULL
    yield rod(hip, 0.4 * np.array(hip) + 0.6 * ankle, 0.04), METAL
    yield lathe([(0, 0.12), (0.025, 0.12), (0.075, 0.035)], sides=14) + pad, METAL
