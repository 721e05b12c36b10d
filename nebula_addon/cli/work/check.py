"""`nebula check` on the open file, and the figures that every job reports."""

from collections.abc import Mapping

from bpy.types import Scene

from ...core.quality import Quality
from ...workflows.baking.review import review
from ..jobs import FIGURES, Figures, Job, Outcome
from . import references

NO_ACTORS = "nothing in it is moved by Nebula"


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
    warnings += references.warnings()
    return Outcome(
        "failed" if errors else "done", errors=errors, warnings=warnings, quality=quality
    )


def figures_of(quality: Mapping[str, Quality]) -> dict[str, Figures]:
    return {
        actor: {
            name: {"value": round(measure.value, 4), "frame": measure.frame}
            for name in FIGURES
            if (measure := getattr(own, name))
        }
        for actor, own in quality.items()
    }
