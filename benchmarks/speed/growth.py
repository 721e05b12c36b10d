"""How a bake's time and memory grow."""

from collections.abc import Callable

import bmesh
import bpy
from mathutils.bvhtree import BVHTree

from nebula_addon import api
from support.scenes import add_mesh, add_object, evaluated, key

from .measuring import Stopwatch, duration, megabytes_at_peak, megabytes_now
from .scenes import Cast, Objects, Walkers

HEADING = ("from", "change", "before", "after", "ratio")
MEMORY_HEADING = ("case", "keys", "their size", "peak memory beyond that")
_KEY_BYTES = 72


def _row(cast: Cast, change: str, before: float, after: float) -> tuple[str, ...]:
    return str(cast), change, duration(before), duration(after), f"{after / before:.1f}"


def tenfold(small: Cast, large: Cast, watch: Stopwatch) -> tuple[str, ...]:
    change = f"ten times the {'frames' if large.count == small.count else 'actors'}"
    return _row(small, change, *watch.medians(watch.baking(small), watch.baking(large)))


def dressed(
    cast: Cast, change: str, dress: Callable[[], object], watch: Stopwatch
) -> tuple[str, ...]:
    return _row(cast, change, *watch.medians(watch.baking(cast), watch.baking(cast, dress)))


def add_sea() -> None:
    """A million faces that deform on every frame."""

    def build(mesh: bmesh.types.BMesh) -> None:
        bmesh.ops.create_grid(mesh, x_segments=1000, y_segments=1000, size=50)

    add_mesh("Sea", build, (0, 0, -99)).modifiers.new("Waves", "WAVE")
    bpy.context.scene.frame_set(1)


def add_props() -> None:
    for number in range(1000):
        key(add_object(f"Prop {number}"), "location", {1: (number, 0, 0), 250: (number, 9, 0)})
    bpy.context.scene.frame_set(1)


def show_preview() -> None:
    bpy.context.scene.nebula.live = True
    bpy.context.scene.frame_set(1)


def evaluation(cast: Cast, watch: Stopwatch) -> tuple[str, ...]:
    updating = watch.baking(cast, work=lambda: (api.bake(), bpy.context.view_layer.update()))
    times = watch.medians(watch.baking(cast), updating)
    return _row(cast, "with the next update of the scene", *times)


def million_faces(cast: Walkers, watch: Stopwatch) -> tuple[str, ...]:
    """Beside the time that Blender takes to build a tree of that planet."""

    def refine() -> None:
        planet = cast.planet
        planet.modifiers.new("Detail", "SUBSURF").levels = 3
        planet.modifiers.move(1, 0)
        planet.data = bpy.data.meshes.new_from_object(evaluated(planet))
        planet.modifiers.clear()
        bpy.context.scene.frame_set(1)

    before, after = watch.medians(watch.baking(cast), watch.baking(cast, refine))
    depsgraph, faces = bpy.context.evaluated_depsgraph_get(), len(cast.planet.data.polygons)
    tree = watch.once(lambda: BVHTree.FromObject(cast.planet, depsgraph))
    return _row(cast, f"a planet of {faces:,} faces (its tree: {duration(tree)})", before, after)


def memory(cast: Objects, _watch: Stopwatch) -> tuple[str, ...]:
    cast.build()
    before = megabytes_now()
    keys = api.bake().keys
    peak = megabytes_at_peak() - before
    cast.check()
    size = keys * _KEY_BYTES / 1e6
    return str(cast), f"{keys:,}", f"{size:,.0f} MB", f"{peak - size:,.0f} MB"
