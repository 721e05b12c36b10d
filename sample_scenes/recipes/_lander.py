"""A crewed lander with a ramp, which opens toward -Y."""

import numpy as np
from bpy.types import Object, Scene

from nebula_addon.assets.materials import Paint, srgb
from nebula_addon.assets.mesh_builder import MeshBuilder, blob, lathe, mirrored, rod, stand, tube
from nebula_addon.assets.rover import FOIL
from nebula_addon.assets.ship import GLASS, METAL

DECK, RAMP_LENGTH = 0.75, 2.1
_PANELS = Paint("Panels", srgb(0xD5D8DE), gloss=0.3)


def _box(low: tuple[float, ...], high: tuple[float, ...]) -> np.ndarray:
    (x, y, _), (half_x, half_y, _) = np.add(high, low) / 2, np.subtract(high, low) / 2
    return tube([(x, y, z, half_x, half_y) for z in (low[2], high[2])], sides=4, boxiness=1)


def add_lander(scene: Scene) -> tuple[Object, Object]:
    """The lander, with its feet on z=0, and its ramp, which is level until it is turned about X."""
    hull, roof = MeshBuilder(), DECK + 2.15
    hull.add(_box((-1.3, -1.1, DECK - 0.3), (1.3, 1.3, DECK)), FOIL)
    hull.add(_box((-0.7, 0.5, DECK), (0.7, 1.3, roof)), FOIL)
    cabin = [(0, 1.5), (0.5, 1.55), (1.2, 1.15), (1.55, 0.55), (1.8, 0.45)]
    hull.add(lathe(cabin, sides=8) + np.array([0, 0.3, roof]), _PANELS)
    hull.add(lathe([(0.2, 0.45), (DECK - 0.3, 0.25)]), METAL)
    hull.add(rod((0.6, 0.7, roof + 1.2), (0.9, 0.9, roof + 2.2), 0.025), METAL)
    dish = lathe([(0, 0.03), (0.06, 0.25), (0.18, 0.42)], sides=16)
    hull.add(stand(dish, (0.9, 0.9, roof + 2.2), (-1, -0.3, 0.5)), _PANELS)
    side = [
        (_box((0.7, -0.4, DECK), (1.3, 1.3, roof)), FOIL),
        (blob((0.5, -1.02, roof + 0.65), (0.3, 0.08, 0.2), boxiness=0.6), GLASS),
        (blob((1.62, 0.3, roof + 0.65), (0.08, 0.35, 0.2), boxiness=0.6), GLASS),
    ]
    for y, foot_y in ((-0.35, -1.9), (1.2, 2.4)):
        foot = np.array([2.3, foot_y, 0])
        side.append((lathe([(0, 0.3), (0.08, 0.34), (0.16, 0.08)], sides=14) + foot, FOIL))
        for height, radius in ((roof - 0.3, 0.06), (DECK, 0.04)):
            side.append((rod((1.25, y, height), np.add(foot, (0, 0, 0.12)), radius), _PANELS))
    for rings, paint in side:
        hull.add(rings, paint)
        hull.add(mirrored(rings), paint)
    lander, plank = hull.build(scene, "Lander", smooth=False), MeshBuilder()
    plank.add(_box((-0.65, -RAMP_LENGTH, -0.05), (0.65, 0, 0)), _PANELS)
    ramp = plank.build(scene, "Ramp", smooth=False)
    ramp.parent, ramp.location = lander, (0, -1.1, DECK)
    return lander, ramp
