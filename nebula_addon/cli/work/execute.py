"""Do one job in this Blender."""

from pathlib import Path

from bpy.types import Object, Scene

from ... import api
from ...assets.render import render_movie
from ...core.errors import NebulaError
from ...scene.crowds.members import with_members
from ...scene.properties import is_driven, settings
from ...scene.reader import SceneReader
from ...scene.versions import check_readable
from ...workflows.preview import live
from .. import limits
from ..atomic_write import errors_naming
from ..jobs import Job, Outcome
from ..plan import identity, overwrite_refusal
from . import files, references, walk
from .check import NO_ACTORS, check, figures_of
from .crowds import deferred_names, scatter_crowds
from .exports import export
from .lookup import find_object
from .overrides import override_objects, override_scene


def execute(job: Job, temp_files: dict[Path, Path]) -> Outcome:
    with live.paused():
        if job.kind == "walk":
            scene, walker = walk.set_up(job)
        else:
            scene, walker = files.open_blend(Path(job.source), job.allow_scripts), None
        check_readable(scene)
        later = deferred_names(scene, job)
        warnings = override_objects(scene, job, [name for name in job.set if name not in later])
        override_scene(scene, job)
        first, last = job.frames or (scene.frame_start, scene.frame_end)
        crowds = scatter_crowds(scene, job, walker, last)
        warnings += [warning for crowd in crowds for warning in crowd.warnings]
        warnings += override_objects(scene, job, later)
        objects = None
        if job.objects:
            named = [find_object(scene, name) for name in job.objects]
            objects = with_members([*named, *(crowd.object for crowd in crowds)])
        _check_size(scene, objects, first, last)
        if job.kind == "check":
            return check(scene, job, first, last)
        read = references.files_read(job.inputs)
        _refuse_to_overwrite(job, read)
        report = api.bake(scene, objects, frame_start=first, frame_end=last)
        summary = f"baked {len(report.objects)} object(s), {report.keys:,} keys"
        quality = figures_of(report.quality)
        if walker:
            summary = walk.finish(scene, walker)
            quality.pop(scene.camera.name, None)  # the user did not ask for it
        warnings += [*report.warnings, *references.warnings()]
        if not report.objects:
            warnings.append(NO_ACTORS)
        _write(scene, job, temp_files, first, last)
    return Outcome(warnings=warnings, quality=quality, summary=summary, read=[*map(str, read)])


def _check_size(scene: Scene, objects: list[Object] | None, first: int, last: int) -> None:
    reader = SceneReader(scene)
    frames = max(last, reader.start_frame) - min(first, reader.start_frame) + 1
    movers = 0
    for actor in objects or reader.actors:
        movers += 1
        if is_driven(actor) and settings(actor).walk.enabled:
            movers += len(actor.pose.bones if actor.pose else reader.character(actor).parts)
    if frames * movers > limits.POSES:
        cause = (
            f"{frames:,} frames of {movers:,} actors and bones are over the limit of "
            f"{limits.POSES:,} poses"
        )
        raise NebulaError(cause, "use fewer frames or objects")


def _refuse_to_overwrite(job: Job, read: list[Path]) -> None:
    """A linked library is an input too, though only the open file can tell."""
    inputs = set() if job.overwrite_input else set(map(identity, read))
    for output in job.outputs:
        if identity(output) in inputs:
            raise NebulaError(overwrite_refusal(output))


def _write(scene: Scene, job: Job, temp_files: dict[Path, Path], first: int, last: int) -> None:
    for output, temp_file in temp_files.items():
        with errors_naming(output, temp_file):
            if output == job.outputs[0]:
                files.save_blend(temp_file)
                # The file keeps its own range, but exports and movies cover what was baked.
                scene.frame_end, scene.frame_start, scene.frame_end = last, first, last
            elif temp_file.suffix == ".mp4":
                render_movie(scene, temp_file)
            else:
                export(scene, temp_file)
