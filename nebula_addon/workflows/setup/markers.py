"""Timeline markers where a walker's feet come down, for sound and dust."""

from bpy.types import Object, Scene

from ...engine import events
from ...engine.cache import cache_of
from ...engine.solve import solve
from ...scene.timing import animation_range

# Markers hold no custom properties, so Nebula's are known by their names.
_SIGN = "▼ "
_LONGEST_NAME = 63  # bytes


def mark_footfalls(scene: Scene, walkers: list[Object]) -> int:
    """Replace these walkers' markers over the scene's range, and return how many there are."""
    first, last = animation_range(scene)
    with events.paused():
        result = solve(cache_of(scene).look_at(scene), walkers, first, last)
    marks = []
    for walker in walkers:
        motion = result[walker.name_full]
        for falls in motion.footfalls:
            frames = (falls.lands[falls.lands >= 0] + motion.timeline.start).tolist()
            name = _prefix(walker) + falls.foot
            marks += [(frame, name) for frame in frames if first <= frame <= last]
    # Any that name no other object are these walkers' own, or are left from an earlier name.
    _clear(scene, tuple(_prefix(obj) for obj in set(scene.objects) - set(walkers)))
    for frame, name in sorted(marks):
        scene.timeline_markers.new(name, frame=frame).select = False
    return len(marks)


def clear_footfalls(scene: Scene) -> None:
    _clear(scene, ())


def _clear(scene: Scene, spared: tuple[str, ...]) -> None:
    for marker in list(scene.timeline_markers):
        if marker.name.startswith(_SIGN) and not (marker.name.startswith(spared) or marker.camera):
            scene.timeline_markers.remove(marker)


def has_footfalls(scene: Scene) -> bool:
    return any(marker.name.startswith(_SIGN) for marker in scene.timeline_markers)


def _prefix(walker: Object) -> str:
    return f"{_SIGN}{walker.name}: ".encode()[:_LONGEST_NAME].decode(errors="ignore")
