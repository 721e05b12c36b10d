"""Whether a crowd still fits the scene that it was scattered in.

It keeps a record of plain numbers, so that the answer survives saving and another Blender.
"""

import json
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.crowd.kinds import NUMBERS
from ...core.errors import Problem
from ...core.math.arrays import Matrices
from ...core.math.rotation_modes import from_channels, rotation_path
from ...core.math.transforms import Transforms, origin
from ..animation import paths
from ..bakes.authored import Authored
from ..patches import planet_frame
from ..properties import settings
from ..reader import SceneReader
from ..timing import animation_range
from .members import is_crowd, models_of
from .surroundings import ground_of, obstacles_of, read_geometry, worlds_at_start

_SHARED = ("kind", "count", "seed", "size", "size_variation")
# Each fact that a crowd was scattered with, and what a change in it means.
_CHANGES = {
    "planet_place": "its planet has moved",
    "planet_size": "its planet has another size",
    "planet_matrix": "its planet has been moved, turned or resized",
    "planet_shape": "its planet has another shape",
    "gravity_shape": "its planet's gravity has another shape",
    "ground_shape": "its ground has another shape",
    "obstacles": "its obstacles have changed",
    "tilt": "it has been tilted",
    "place": "it has been moved",
    "target": "its target has changed or moved",
    "timing": "time zero or the frame rate has changed",
}
_MODELS, _CURE = "crowd.models", "scatter the crowd again"

Facts = dict[str, Any]  # by a key of `_CHANGES`, or the path of a setting


def recorded_facts(crowd: Object) -> Facts:
    """Files of format 1 may have each fact under its message, so those are never reworded."""
    keys = {message: key for key, message in _CHANGES.items()}
    stored = json.loads(settings(crowd).crowd.record or "{}").get("facts", {})
    return {keys.get(key, key.removesuffix(" has changed")): fact for key, fact in stored.items()}


def keep_record(reader: SceneReader, crowd: Object, last: int, radii: tuple[float, ...]) -> None:
    facts = _plain_facts(reader, crowd) | _shape_facts(reader, crowd)
    settings(crowd).crowd.record = json.dumps({"last": last, "radii": radii, "facts": facts})


def radii_taken(reader: SceneReader, crowd: Object) -> list[list[float]]:
    """The inner and outer radius of each other fleet and ring round its planet."""
    others = [settings(obj).crowd for obj in reader.objects if is_crowd(obj) and obj != crowd]
    planet = settings(crowd).crowd.planet
    records = [json.loads(own.record) for own in others if own.record and own.planet == planet]
    return sorted(record["radii"] for record in records if record["radii"])


def misfit(scene: Scene, crowd: Object) -> Problem | None:
    """Why a crowd no longer fits. This reads no geometry, so a panel may ask while it draws."""
    return _misfit(SceneReader(scene), crowd, animation_range(scene)[1], with_shapes=False)


def crowd_notices(reader: SceneReader, last: int) -> list[Problem]:
    crowds = sorted(filter(is_crowd, reader.objects), key=lambda obj: obj.name_full)
    return [found for crowd in crowds if (found := _misfit(reader, crowd, last, with_shapes=True))]


def _misfit(reader: SceneReader, crowd: Object, last: int, with_shapes: bool) -> Problem | None:
    own = settings(crowd).crowd
    if not own.record:
        return None
    if own.planet not in reader.objects:
        return Problem(crowd.name, "its planet is gone", f"choose another, and {_CURE}")
    problem, planned = _first_change(crowd, _plain_facts(reader, crowd)), json.loads(own.record)
    if not problem and own.kind == "WALKERS" and last > planned["last"]:
        cause = f"its routes were planned up to frame {planned['last']}, not {last}"
        return Problem(crowd.name, cause, _CURE)
    return problem or (_first_change(crowd, _shape_facts(reader, crowd)) if with_shapes else None)


def _first_change(crowd: Object, now: Facts) -> Problem | None:
    then = recorded_facts(crowd)
    if _MODELS in now and _are_renamed(then[_MODELS].split("\n"), now[_MODELS].split("\n")):
        then[_MODELS] = now[_MODELS]
    key = next((key for key in now if key in then and not _same(then[key], now[key])), None)
    if key in _CHANGES:
        return Problem(crowd.name, _CHANGES[key], _CURE)
    return Problem(crowd.name, "has changed", _CURE, key) if key else None


def _are_renamed(then: list[str], now: list[str]) -> bool:
    """A model that was replaced by another is still there under its name."""
    return len(then) == len(now) and not any(
        old != new and old in bpy.data.objects for old, new in zip(then, now, strict=True)
    )


def _same(then: Any, now: Any) -> bool:
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return bool(np.allclose(then, now, rtol=0, atol=2e-6 * np.abs([*then, 1e-3]).max()))
    return bool(then == now)


def _plain_facts(reader: SceneReader, crowd: Object) -> Facts:
    own, start = settings(crowd).crowd, reader.start_frame
    names = *_SHARED, *NUMBERS[own.kind]
    facts = {f"crowd.{name}": getattr(own, name) for name in names}
    facts[_MODELS] = "\n".join(obj.name for obj in models_of(crowd))
    planet, itself = _own_world(own.planet, start), _own_world(crowd, start)
    if own.kind != "WALKERS":
        return facts | {
            "planet_place": origin(planet).tolist(),
            "planet_size": np.linalg.norm(planet[:3, :3], axis=0).tolist(),
            "tilt": itself[:3, 2].tolist(),
        }
    target = own.target and origin(_own_world(own.target, start)).tolist()
    return facts | {
        "timing": f"{start} {reader.fps:g}",
        "planet_matrix": planet.ravel().tolist(),
        "target": target,
        "place": origin(itself).tolist() if own.spread else None,
    }


def _shape_facts(reader: SceneReader, crowd: Object) -> Facts:
    own = settings(crowd).crowd
    frame = planet_frame(own.planet, worlds_at_start(reader, [own.planet])[0])

    def summary(objects: list[Object], instances: bool) -> list[float]:
        points = read_geometry(reader, objects, frame, instances=instances).vertices
        return [*points.mean(axis=0), *np.abs(points).mean(axis=0)] if len(points) else []

    if own.kind != "WALKERS":
        return {"planet_shape": summary([own.planet], False)}
    gravity = settings(own.planet).gravity
    return {
        "gravity_shape": f"{gravity.shape} {gravity.invert} {gravity.axis}".removesuffix(" Z"),
        "ground_shape": summary(ground_of(crowd), False),
        "obstacles": summary(obstacles_of(reader, crowd), True),
    }


def _own_world(obj: Object, frame: int) -> Matrices:
    """An object's world matrix by its keys and its parents' alone, with no evaluation."""
    authored = Authored(obj)

    def values(path: str) -> Any:
        is_known = authored.is_plain(path) or not authored.is_animated(path)
        return authored.values(path, np.array([frame], float))[0] if is_known else paths.REST[path]

    rotation = from_channels(values(rotation_path(obj.rotation_mode)), obj.rotation_mode)
    own = Transforms(values("location"), rotation, values("scale")).matrices()
    if obj.parent is None:
        return own
    return _own_world(obj.parent, frame) @ np.array(obj.matrix_parent_inverse) @ own
