"""Load a walk's character and its clips, from one file or from several."""

from pathlib import Path

import bpy
from bpy.types import Action, Object, Scene

from ... import api
from ...core.errors import NebulaError
from ...scene.animation.retime import change_frame_rate
from ...scene.properties import settings
from ...scene.rigs.characters import character_of, clip_curves, clips_of, find_holder
from ...workflows.importing.clips import ClipFile, clip_file, likeliest, play_alone
from ...workflows.importing.files import check_rigs_are_whole, import_objects
from ...workflows.importing.formats import SUFFIXES
from ..jobs import CLIPS, Job
from ..values import BadValueError
from . import files
from .overrides import find_clip
from .references import References


def load_character(job: Job, references: References) -> tuple[Scene, Object]:
    """Return a scene with the character, and the object that is to hold its settings."""
    path = Path(job.source)
    if path.suffix.lower() == ".blend":
        scene = files.open_blend(path, job.allow_scripts)
    else:
        scene = files.new_scene()
        with references.importing():
            import_objects(path)
    rigs = [obj for obj in scene.objects if obj.type == "ARMATURE"]
    check_rigs_are_whole(path, rigs)
    bodies = rigs or [obj for obj in scene.objects if obj.type == "MESH" and obj.visible_get()]
    if not bodies:
        raise NebulaError(f'"{path}" has no armature and no mesh', "choose a file with a character")

    def importance(holder: Object) -> tuple[bool, int, int]:
        character = character_of(holder, scene)
        bones = len(holder.pose.bones) if holder.pose else 0
        return bool(clips_of(character, bpy.data.actions)), len(character.meshes), bones

    holder = max(dict.fromkeys(find_holder(obj, scene) for obj in bodies), key=importance)
    if job.fps:
        _set_frame_rate(scene, holder, job.fps)
    return scene, holder


def _set_frame_rate(scene: Scene, holder: Object, fps: float) -> None:
    api.clear(scene)
    # A glTF's clips start on frame 0, and most others on 1.
    start = int(all(action.frame_range[0] >= 1 for action in bpy.data.actions))
    moved, walk = change_frame_rate(scene, fps, start), settings(holder).walk
    scene.frame_start, scene.frame_end = (
        round(moved(scene.frame_start)),
        round(moved(scene.frame_end)),
    )
    if not walk.detect_cycle:
        walk.cycle_start, walk.cycle_end = moved(walk.cycle_start), moved(walk.cycle_end)


def load_clips(
    scene: Scene, holder: Object, job: Job, references: References
) -> tuple[dict[str, Action], list[str]]:
    """Return the clips that the job names, by its field for each, and warnings."""
    clips, warnings = {}, []
    for role, word in CLIPS.items():
        name = getattr(job, role)
        if path := job.clip_files.get(role):
            with clip_file(scene, holder, Path(path)) as source:
                if path.lower().endswith(".blend"):
                    references.add_open_file()
                clips[role] = source.take(_chosen(source, path, name, word))
            warnings += source.warnings
        elif name is not None:
            clips[role] = _own_clip(scene, holder, job, name)
    return clips, list(dict.fromkeys(warnings))


def play_as_animated(
    scene: Scene, holder: Object, clip: Action | None, job: Job
) -> tuple[int, int]:
    """Have the character play this clip, or else what it plays in its file. Returns the frames."""
    character = character_of(holder, scene)
    family = holder, *character.parts
    if clip is None and Path(job.source).suffix.lower() == ".blend":
        return scene.frame_start, scene.frame_end
    playing = (data.action for obj in family if (data := obj.animation_data) and data.action)
    clip = clip or next(playing, None)
    if not (found := clip_curves(character, clip) if clip else None):
        raise NebulaError(f'"{job.source}" plays no clip', "name one with --action")
    api.clear(scene, [holder])
    first, last = play_alone(family, found)
    return max(round(first), 0), max(round(last), 0)


def _own_clip(scene: Scene, holder: Object, job: Job, name: str) -> Action:
    try:
        return find_clip(scene, holder, name)
    except BadValueError as error:
        if any(suffix in name.lower() for suffix in SUFFIXES):
            raise NebulaError(f'"{name}" does not exist', "check the path") from error
        raise NebulaError(f'"{job.source}" {error}') from error


def _chosen(source: ClipFile, path: str, name: str | None, word: str) -> str:
    if name is None:
        found = source.names[0] if len(source.names) == 1 else likeliest(source.names, word)
    else:
        pairs = [*zip(source.own_names, source.names, strict=True)]
        exact = (listed for own, listed in pairs if name in {own, listed})
        found = next(exact, next((n for own, n in pairs if own.lower() == name.lower()), None))
    if found is None:
        cause = f'"{path}" has no clip "{name or word}"; it has: {", ".join(source.own_names)}'
        raise NebulaError(cause, f'name one, as in "{Path(path).name}:{source.own_names[0]}"')
    return found
