"""Three figures walk round the inside of a ring, which is an inverted cylinder."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.materials import Paint, srgb
from nebula_addon.assets.mesh_builder import MeshBuilder

from ._dressing import add_fixed_camera


def build(scene: Scene) -> None:
    scene.frame_end = 240
    ring = _add_ring(scene, radius=7, half_width=2.5)
    gravity = ring.nebula.gravity
    gravity.enabled, gravity.shape, gravity.invert = True, "CYLINDER", True
    for angle, aside in ((0.0, -1.0), (2.3, 0.0), (4.4, -0.5)):
        mannequin = add_mannequin(scene)
        mannequin.location = (aside, 6 * np.sin(angle), -6 * np.cos(angle))
        mannequin.rotation_euler.x = angle
        api.walk_on_planet(mannequin, ring, action=bpy.data.actions["Walk"])
    add_fixed_camera(scene, (-31, -13, 3), (0, 0, 0))


def _add_ring(scene: Scene, radius: float, half_width: float) -> Object:
    """A band about its own Z, stood on its rim."""
    count, strips = 96, 5
    section = [(radius, z) for z in np.linspace(-half_width, half_width, strips + 1)]
    section += [(radius + 0.4, half_width), (radius + 0.4, -half_width)]
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    vertices = np.array([(r * np.cos(a), r * np.sin(a), z) for r, z in section for a in angles])
    grid = np.arange(len(vertices)).reshape(-1, count)
    corners = [np.roll(grid, shift, (0, 1)) for shift in ((0, 0), (0, -1), (-1, -1), (-1, 0))]
    fields = [Paint("Field", srgb(code)) for code in (0x6FB05C, 0x9DBE62, 0x4C9C62, 0xD8C486)]
    chosen = np.random.default_rng(0).integers(len(fields), size=strips * count // 3).repeat(3)
    paints = [fields[index] for index in chosen] + [Paint("Rim", srgb(0x8A93AD))] * (3 * count)
    builder = MeshBuilder()
    builder.add_faces(vertices, np.stack(corners, axis=-1).reshape(-1, 4), paints)
    ring = builder.build(scene, "Ring", smooth=False)
    ring.rotation_euler.y = np.pi / 2
    return ring
