"""Do one job in this Blender: set up, then bake and write, or check."""

from collections.abc import Mapping
from pathlib import Path

from bpy.types import Object, Scene

from ... import api
from ...assets.render import render_movie
from ...core.errors import NebulaError
from ...core.quality import Quality
from ...engine import events
from ...scene.crowds.members import with_members
from ...scene.properties import is_walker
from ...scene.reader import SceneReader
from ...scene.versions import check_readable
from ...workflows.baking.review import review
from .. import limits
from ..atomic_write import errors_naming
from ..jobs import FIGURES, Figures, Job, Outcome, Status
from ..plan import identity, overwrite_refusal
from . import files, walk
from .exports import export
from .files import file_warnings, files_read
from .overrides import deferred_names, find_object, override_objects, override_scene, scatter_crowds

NO_ACTORS = "nothing in it is moved by Nebula"


def execute(job: Job, temp_files: dict[Path, Path]) -> Outcome:
    with events.paused():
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
        read = files_read(job.inputs)
        _refuse_to_overwrite(job, read)
        report = api.bake(scene, objects, frame_start=first, frame_end=last)
        summary = f"baked {len(report.objects)} object(s), {report.keys:,} keys"
        quality = figures_of(report.quality)
        if walker:
            summary = walk.finish(scene, walker)
            quality.pop(scene.camera.name, None)  # the user did not ask for it
        warnings += [*report.warnings, *file_warnings()]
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
        if is_walker(actor):
            movers += len(actor.pose.bones if actor.pose else reader.character(actor).parts)
    if frames * movers > limits.POSES:
        cause = (
            f"{frames:,} frames of {movers:,} actors and bones are over the limit of "
            f"{limits.POSES:,} poses"
        )
        raise NebulaError(cause, "use fewer frames or objects")


def _refuse_to_overwrite(job: Job, read: list[Path]) -> None:
    """Refuse an output that the open file reads, such as a linked library."""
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


def check(scene: Scene, job: Job, first: int, last: int) -> Outcome:
    found = review(scene, first, last)
    errors, quality = found.errors, figures_of(found.quality)
    errors += [f'"{name}": its bake is out of date: {why}' for name, why in found.outdated.items()]
    for actor, figures in quality.items():
        for name, most in job.thresholds.items():
            if name in figures and figures[name]["value"] > most:
                value, frame = figures[name]["value"], figures[name]["frame"]
                errors.append(
                    f'"{actor}": {name} is {value:g} {FIGURES[name]}, over --max-{name} {most:g}; '
                    f"it is worst at frame {frame}"
                )
    warnings = [*found.warnings, *(f'"{name}": it is not baked' for name in found.unbaked)]
    if not (errors or quality):
        warnings.append(NO_ACTORS)
    warnings += file_warnings()
    status: Status = "failed" if errors else "done"
    return Outcome(status, errors=errors, warnings=warnings, quality=quality)


def figures_of(quality: Mapping[str, Quality]) -> dict[str, Figures]:
    return {
        actor: {
            name: {"value": round(measure.value, 4), "frame": measure.frame}
            for name in FIGURES
            if (measure := getattr(own, name))
        }
        for actor, own in quality.items()
    }
