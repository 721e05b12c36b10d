"""Copy an object without touching the caches and bakes of Blender's solvers."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import bpy
from bpy.types import ID, Collection, Object

Block = TypeVar("Block", bound=ID)

# These step through time, so a copy that jumps between frames could only give nonsense.
_STEPPED = {"CLOTH", "SOFT_BODY", "DYNAMIC_PAINT", "FLUID"}


def is_simulated(obj: Object) -> bool:
    """Whether evaluating it can write to a cache."""
    return any(m.type in _STEPPED or m.type == "PARTICLE_SYSTEM" for m in obj.modifiers)


def local_copy(block: Block) -> Block:
    """Blender's copy of a library override is an override too, and cannot be changed freely."""
    copy: Any = block.copy()
    return copy.make_local(clear_liboverride=True) if copy.override_library else copy


def independent_copy(obj: Object) -> Object:
    """A copy that simulates in memory. Sharing a disk cache's name, it would delete that."""
    copy = local_copy(obj)
    for cache in _point_caches(copy):
        # In bulk, as assigning one of these moves or deletes the files.
        for switch in ("use_disk_cache", "use_external"):
            cache.point_caches.foreach_set(switch, [False] * len(cache.point_caches))
    modifiers: Any = copy.modifiers
    for domain in (m.domain_settings for m in modifiers if m.type == "FLUID"):
        if domain:  # a fluid can only be cached on disk
            domain.cache_directory = str(Path(bpy.app.tempdir, f"fluid_{copy.session_uid}"))
    return copy


def inert_copy(obj: Object) -> Object:
    """A copy that takes part in no simulation, though it keeps its particles as instances."""
    with ExitStack() as stack:
        for collection in _rigid_body_collections(obj):
            stack.enter_context(_left_out(obj, collection))
        copy = independent_copy(obj)
    for modifier in [m for m in copy.modifiers if m.type in _STEPPED]:
        copy.modifiers.remove(modifier)
    return copy


def _point_caches(obj: Object) -> Iterator[Any]:
    for modifier in obj.modifiers:
        canvas = getattr(modifier, "canvas_settings", None)
        for owner in (modifier, *(canvas.canvas_surfaces if canvas else ())):
            if cache := getattr(owner, "point_cache", None):
                yield cache
    yield from (system.point_cache for system in obj.particle_systems)


def _rigid_body_collections(obj: Object) -> set[Collection]:
    if not (obj.rigid_body or obj.rigid_body_constraint):
        return set()
    worlds = filter(None, (scene.rigidbody_world for scene in bpy.data.scenes))
    found = {each for world in worlds for each in (world.collection, world.constraints) if each}
    return {c for c in found if c.is_editable and not c.override_library and obj in c.objects[:]}


@contextmanager
def _left_out(obj: Object, collection: Collection) -> Iterator[None]:
    """The copy of a body would join its world, which outdates that world's cache."""
    members = collection.objects[:]
    # The cache knows bodies by their order, so all that follow it are linked again too.
    tail = members[members.index(obj) :]
    for member in tail:
        collection.objects.unlink(member)
    try:
        yield
    finally:
        for member in tail:
            collection.objects.link(member)
