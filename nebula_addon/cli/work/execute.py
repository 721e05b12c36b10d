"""Do one job in this Blender: set up, then bake and write, or check."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from bpy.types import Object, Scene

from ... import api
from ...assets.render import render_movie
from ...core.errors import NebulaError
from ...core.quality import Quality
from ...engine import events
from ...scene.crowds.members import with_members
from ...scene.properties import is_performer, is_walker
from ...scene.reader import SceneReader
from ...scene.versions import check_readable
from ...workflows.atomic_write import errors_naming
from ...workflows.baking.review import review
from ...workflows.exporting.contents import Span, actors_without_planets, exported_objects, span_of
from ...workflows.exporting.writers import write
from .. import limits
from ..jobs import FIGURES, Figures, Job, Outcome, Status
from ..paths import relative_to
from ..plan import identity, overwrite_refusal
from . import files, walk
from .overrides import deferred_names, find_object, override_objects, override_scene, scatter_crowds
from .references import References, file_warnings

NO_ACTORS = "nothing in it is moved by Nebula"
_OF_FEET = ("slide", "sink")


def execute(job: Job, temp_files: dict[Path, Path]) -> Outcome:
    references = References(Path(job.output or job.source).parent)
    with events.paused():
        scene, walker, warnings = _open(job, references)
        check_readable(scene)
        later = deferred_names(scene, job)
        warnings += override_objects(scene, job, [name for name in job.set if name not in later])
        override_scene(scene, job)
        if walker:
            warnings += walk.fit_range(scene, walker, job)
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
        _gather(references, job)
        only, span = _to_export(scene, job, walker, (first, last))
        # A loop's export ends one frame past its lap, which the range need not hold.
        _check_size(scene, objects, first, end := max(last, span.last))
        report = api.bake(scene, objects, frame_start=first, frame_end=end)
        summary = f"baked {len(report.objects)} object(s), {report.keys:,} keys"
        quality = figures_of(report.quality)
        if walker:
            summary = walk.finish(scene, walker)
            quality.pop(scene.camera.name, None)  # the user did not ask for it
        warnings += [*report.warnings, *file_warnings()]
        if not report.objects:
            warnings.append(NO_ACTORS)
        written = _write(scene, job, temp_files, references, (first, last), only, span)
    return Outcome(
        warnings=warnings,
        quality=quality,
        summary=summary,
        read=sorted(references.single),
        sequences=sorted(references.sequences),
        written=[relative_to(job.outputs[0].parent, path) for path in written],
    )


def _open(job: Job, references: References) -> tuple[Scene, Object | None, list[str]]:
    if job.kind == "walk":
        return walk.set_up(job, references)
    return files.open_blend(Path(job.source), job.allow_scripts), None, []


def _write(
    scene: Scene,
    job: Job,
    temp_files: dict[Path, Path],
    references: References,
    frames: tuple[int, int],
    only: list[Object] | None,
    span: Span,
) -> list[Path]:
    """Write each output to its temporary file, and return the side files of the exports."""
    side_files = []
    for output, temp_file in temp_files.items():
        with errors_naming(output, temp_file):
            if output == job.outputs[0]:
                files.save_blend(temp_file, references.images)
            elif temp_file.suffix == ".mp4":
                # The file keeps its own range, but a movie covers what was asked for.
                scene.frame_start, scene.frame_end = frames
                render_movie(scene, temp_file)
            else:
                objects = exported_objects(scene, only)
                side_files += write(scene, objects, span, temp_file, output.stem)
    return side_files


def _to_export(
    scene: Scene, job: Job, walker: Object | None, frames: tuple[int, int]
) -> tuple[list[Object] | None, Span]:
    """The objects that --export-only names, if any, and the frames to export."""
    if not job.export:
        return None, Span(*frames)
    only: list[Object] | None = [] if job.export_only else None
    for name in job.export_only or ():
        if name.casefold() == "actors" and name not in scene.objects:
            # The user did not ask for a walk's camera.
            only += [o for o in actors_without_planets(scene) if not (walker and o == scene.camera)]
        else:
            only.append(find_object(scene, name))
    is_given = job.frames or job.seconds
    return only, span_of(scene, exported_objects(scene, only), frames if is_given else None)


def _check_size(scene: Scene, objects: list[Object] | None, first: int, last: int) -> None:
    reader = SceneReader(scene)
    frames = max(last, reader.start_frame) - min(first, reader.start_frame) + 1
    movers = 0
    for actor in objects or reader.actors:
        movers += 1
        if is_walker(actor) or is_performer(actor):
            movers += len(actor.pose.bones if actor.pose else reader.character(actor).parts)
    if frames * movers > limits.POSES:
        cause = (
            f"{frames:,} frames of {movers:,} actors and bones are over the limit of "
            f"{limits.POSES:,} poses"
        )
        raise NebulaError(cause, "use fewer frames or objects")


def _gather(references: References, job: Job) -> None:
    """Note what the shot reads, and refuse an output among that, such as a linked library."""
    references.add_open_file()
    for path in job.inputs:
        references.add_side_files(path)
    read = {identity(job.outputs[0].parent / name) for name in references.single}
    for output in () if job.overwrite_input else job.outputs:
        if identity(output) in read:
            raise NebulaError(overwrite_refusal(output))


def check(scene: Scene, job: Job, first: int, last: int) -> Outcome:
    found = review(scene, first, last)
    errors, quality = found.errors, figures_of(found.quality)
    errors += [f'"{name}": its bake is out of date: {why}' for name, why in found.outdated.items()]
    for actor, figures in quality.items():
        errors += _over_limits(scene.objects[actor], figures, job.thresholds)
    warnings = found.warnings
    unbaked = errors if job.thresholds else warnings
    unbaked += [f'"{name}": it is not baked' for name in found.unbaked]
    if not (errors or quality):
        warnings.append(NO_ACTORS)
    warnings += file_warnings()
    status: Status = "failed" if errors else "done"
    return Outcome(status, errors=errors, warnings=warnings, quality=quality)


def _over_limits(actor: Object, figures: Figures, thresholds: dict[str, float]) -> Iterator[str]:
    for name, most in thresholds.items():
        if name in figures and figures[name]["value"] > most:
            value, frame = figures[name]["value"], figures[name]["frame"]
            yield (
                f'"{actor.name}": {name} is {value:g} {FIGURES[name]}, over --max-{name} {most:g}; '
                f"it is worst at frame {frame}"
            )
        elif name not in figures and name in _OF_FEET and _has_legs(actor):
            yield (
                f'"{actor.name}": {name} cannot be measured for --max-{name}, as no foot of it is '
                "found on its planet; check its clip and its feet"
            )


def _has_legs(actor: Object) -> bool:
    """Whether it should have. A performer without an armature may be a prop."""
    return is_walker(actor) or (is_performer(actor) and actor.type == "ARMATURE")


def figures_of(quality: Mapping[str, Quality]) -> dict[str, Figures]:
    return {
        actor: {
            name: {"value": round(measure.value, 4), "frame": measure.frame}
            for name in FIGURES
            if (measure := getattr(own, name))
        }
        for actor, own in quality.items()
    }
