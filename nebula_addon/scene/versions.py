"""The format version of saved settings, and a scene's first use of Nebula."""

from bpy.types import Object, Scene

from ..core.errors import object_error
from .properties import is_driven, is_source, scene_settings, settings, uses_nebula
from .timing import animation_range

# Raise this with any change to what a saved value means, migrate older files in
# `workflows/upkeep`, and add a file of the new version to tests/fixtures.
FORMAT_VERSION = 2
STRIPS_PLAY = 2  # the first in which NLA strips pose a walker


def stamp(obj: Object) -> None:
    """Objects carry the version too, as they can be appended to another file."""
    if obj.is_editable and not settings(obj).format_version:
        settings(obj).format_version = FORMAT_VERSION


def adopt(scene: Scene) -> None:
    """Fix time zero, so that trimming the frame range later restarts nothing."""
    own = scene_settings(scene)
    if scene.is_editable and not own.format_version:
        own.format_version = FORMAT_VERSION
        own.start_frame = start_frame(scene)
        # Blender runs the preview on the render thread, which is only safe while it is locked.
        scene.render.use_lock_interface = True


def adopt_scenes_of(obj: Object) -> None:
    if is_driven(obj) or is_source(obj):
        for scene in obj.users_scene:
            adopt(scene)


def start_frame(scene: Scene) -> int:
    own = scene_settings(scene)
    return own.start_frame if own.is_property_set("start_frame") else animation_range(scene)[0]


def check_readable(owner: Object | Scene) -> None:
    if not uses_nebula(owner):
        return
    own = settings(owner) if isinstance(owner, Object) else scene_settings(owner)
    if own.format_version > FORMAT_VERSION:
        cause = (
            f"its settings have format {own.format_version}, from a newer Nebula than this "
            f"one (format {FORMAT_VERSION})"
        )
        raise object_error(owner.name, cause, "update the add-on")
