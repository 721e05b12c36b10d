"""Do one job in this Blender."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from bpy.types import Object, Scene

from ... import api
from ...assets.render import render_movie
from ...core.quality import Quality
from ...scene.crowds import with_members
from ...scene.properties import is_driven, settings
from ...scene.reading import Reading
from ...workflows.checking.review import review
from ...workflows.preview import live
from .. import limits
from ..drafts import standing_for
from ..jobs import FIGURES, Job, Outcome
from ..plan import identity, overwrite_refusal
from . import files, references, walk
from .crowds import scatter_crowds
from .exports import export
from .overrides import apply_overrides, find_object


def perform(job: Job, drafts: dict[Path, Path]) -> Outcome:
    with live.paused():
        if job.kind == "walk":
            scene, walker = walk.set_up(job)
        else:
            scene = files.open_blend(Path(job.source), job.allow_scripts)
        warnings = apply_overrides(scene, job)
        first, last = job.frames or (scene.frame_start, scene.frame_end)
        crowds = scatter_crowds(scene, job, walker if job.kind == "walk" else None, last)
        warnings += [warning for crowd in crowds for warning in crowd.warnings]
        objects = None
        if job.objects:
            named = [find_object(scene, name) for name in job.objects]
            objects = with_members([*named, *(crowd.object for crowd in crowds)])
        _check_size(scene, objects, first, last)
        if job.kind == "check":
            return _check(scene, job, first, last)
        read = references.files_read(job.inputs)
        _refuse_to_overwrite(job, read)
        report = api.bake(scene, objects, frame_start=first, frame_end=last)
        summary = f"baked {len(report.objects)} object(s), {report.keys:,} keys"
        quality = dict(report.quality)
        if job.kind == "walk":
            summary = walk.finish(scene, walker)
            quality.pop(scene.camera.name, None)  # it came with the stage, as the light did
        warnings += [*report.warnings, *references.warnings()]
        if not report.objects:
            warnings.append("nothing in it is moved by Nebula")
        _write(scene, job, drafts, first, last)
    return Outcome(
        warnings=warnings, quality=_figures(quality), summary=summary, read=[*map(str, read)]
    )


def _check_size(scene: Scene, objects: list[Object] | None, first: int, last: int) -> None:
    reading = Reading(scene)
    frames = max(last, reading.start_frame) - min(first, reading.start_frame) + 1
    movers = 0
    for actor in objects or reading.actors:
        movers += 1
        if is_driven(actor) and settings(actor).walk.enabled:
            movers += len(actor.pose.bones if actor.pose else reading.character(actor).parts)
    if frames * movers > limits.POSES:
        raise api.NebulaError(
            f"{frames:,} frames of {movers:,} actors and bones are over the limit of "
            f"{limits.POSES:,} poses; use fewer frames or objects"
        )


def _refuse_to_overwrite(job: Job, read: list[Path]) -> None:
    """A linked library is an input too, though only the open file can tell."""
    inputs = set() if job.overwrite_input else set(map(identity, read))
    for output in job.outputs:
        if identity(output) in inputs:
            raise api.NebulaError(overwrite_refusal(output))


def _write(scene: Scene, job: Job, drafts: dict[Path, Path], first: int, last: int) -> None:
    for output, draft in drafts.items():
        with standing_for(output, draft):
            if output == job.outputs[0]:
                files.save_blend(draft)
                # The file keeps its own range, but exports and movies cover what was baked.
                scene.frame_end, scene.frame_start, scene.frame_end = last, first, last
            elif draft.suffix == ".mp4":
                render_movie(scene, draft)
            else:
                export(scene, draft)


def _check(scene: Scene, job: Job, first: int, last: int) -> Outcome:
    found = review(scene, first, last)
    errors, quality = found.errors, _figures(found.quality)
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
        warnings.append("nothing in it is moved by Nebula")
    warnings += references.warnings()
    return Outcome(
        "failed" if errors else "done", errors=errors, warnings=warnings, quality=quality
    )


def _figures(quality: Mapping[str, Quality]) -> dict[str, dict[str, dict[str, float]]]:
    return {
        actor: {
            name: {"value": round(figure["value"], 4), "frame": figure["frame"]}
            for name in FIGURES
            if (figure := asdict(own)[name])
        }
        for actor, own in quality.items()
    }
