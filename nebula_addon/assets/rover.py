"""A four-wheeled rover, nose toward -Y, with its wheels on z=0."""

from collections.abc import Iterator

import bpy
import numpy as np

from .materials import Paint, srgb
from .mesh_builder import MeshBuilder, Rings, blob, lathe, mirrored, rod, stand, tube
from .ship import DEFAULT_COLOR, GLASS, HULL, METAL, Parts

TYRE = Paint("Tyre", srgb(0x2B2D35))
FOIL = Paint("Foil", srgb(0xE0A534), gloss=0.8)
LAMP = Paint("Lamp", srgb(0xFFF4D6), glow=1.5)
LIVERY = Paint("Rover Livery", DEFAULT_COLOR, gloss=0.4, glow=0.2)
_RADIUS, _HALF_TRACK, _HALF_BASE = 0.38, 0.82, 0.9
_CLEATS = 14


def add_rover(scene: bpy.types.Scene, *, name: str = "Rover") -> bpy.types.Object:
    """Add a rover 2.6 long. Its wheels are its children."""
    builder = MeshBuilder()
    for rings, paint in _centerline():
        builder.add(rings, paint)
    for rings, paint in _left_side():
        builder.add(rings, paint)
        builder.add(mirrored(rings), paint)
    rover, builder = builder.build(scene, name, smooth=True), MeshBuilder()
    for rings, paint in _wheel():
        builder.add(rings, paint)
    first = builder.build(scene, f"{name} Wheel", smooth=True)
    wheels = [first, *(first.copy() for _ in range(3))]
    for wheel, place in zip(wheels, ("FL", "FR", "BL", "BR"), strict=True):
        wheel.name, wheel.parent = f"{name} Wheel {place}", rover
        x, y = (1 if place[1] == "L" else -1), (1 if place[0] == "B" else -1)
        wheel.location = x * _HALF_TRACK, y * _HALF_BASE, _RADIUS
        if wheel != first:
            scene.collection.objects.link(wheel)
    return rover


def _centerline() -> Parts:
    hull = [
        (0, -1.25, 0.66, 0.34, 0.05),
        (0, -1.10, 0.66, 0.48, 0.13),
        (0, -0.80, 0.66, 0.52, 0.17),
        (0, 1.10, 0.66, 0.52, 0.17),
        (0, 1.30, 0.70, 0.46, 0.11),
    ]
    yield tube(hull, along="Y", sides=24, boxiness=0.65), [LIVERY, LIVERY, HULL, METAL]
    yield blob((0, -0.28, 0.88), (0.43, 0.58, 0.42), sides=24, boxiness=0.25), GLASS
    yield blob((0, 0.78, 0.98), (0.42, 0.38, 0.2), boxiness=0.8), FOIL
    yield rod((0.25, 0.95, 1.1), (0.25, 0.95, 1.7), 0.018), METAL
    dish = lathe([(0, 0.02), (0.04, 0.17), (0.12, 0.3), (0.125, 0.29), (0.05, 0.15)], sides=20)
    yield stand(dish, (0.25, 0.95, 1.7), (-0.3, -0.5, 0.8)), HULL


def _left_side() -> Parts:
    yield blob((0.24, -1.22, 0.68), (0.08, 0.04, 0.045)), LAMP
    for y in (-_HALF_BASE, _HALF_BASE):
        for reach in (-0.2, 0.2):
            yield rod((0.35, y + reach, 0.54), (_HALF_TRACK, y, _RADIUS), 0.035), METAL


def _wheel() -> Iterator[tuple[Rings, Paint | list[Paint]]]:
    half = [(0.1, 0.08), (0.07, 0.22), (0.13, 0.25), (0.14, 0.32), (0.09, _RADIUS - 0.012)]
    profile = [*((-height, radius) for height, radius in half), *half[::-1]]
    bands = [METAL, HULL, TYRE, TYRE]
    yield lathe(profile, sides=28)[..., ::-1], [*bands, TYRE, *bands[::-1]]
    # Cleats and spokes show that it turns.
    for number, angle in enumerate(np.arange(_CLEATS) * 2 * np.pi / _CLEATS):
        way, across = np.array([0, np.sin(angle), np.cos(angle)]), np.array([0.1, 0, 0])
        tread = way * (_RADIUS - 0.02)
        yield rod(tread - across, tread + across, 0.02, sides=6), METAL
        for side in (-across, across) * (number % (_CLEATS // 2) == 0):
            yield rod(side + 0.06 * way, side + 0.24 * way, 0.03, sides=6), LIVERY
