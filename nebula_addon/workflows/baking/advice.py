"""Warnings about set-ups that work, but probably not as the user means them to."""

import numpy as np
from bpy.types import Object

from ...core.errors import Problem
from ...core.math.arrays import dot, length, unit
from ...core.motion import Motion
from ...core.path.ground_path import WALL
from ...kinds import kinds_of
from ...scene.checks import is_simulated_body
from ...scene.evaluate import meshes
from ...scene.patches import is_patch
from ...scene.properties import settings
from ...scene.read.character.clip_values import unlooped
from ...scene.read.scenery import scenery_met
from ...scene.reader import SceneReader
from ..floating_origin.jitter import jitter_advice
from ..upkeep.tracks import migration_advice

_MOST_WALLS = 10


def advice_for(reader: SceneReader, actor: Object, motion: Motion) -> list[Problem]:
    found = [
        each for kind in kinds_of(reader, actor) for each in kind.advise(reader, actor, motion)
    ]
    found += [Problem(actor.name, *text) for text in unlooped(reader, actor, motion)]
    found += migration_advice(actor)
    for frame, name in scenery_met(reader, actor, motion)[:_MOST_WALLS]:
        cure = f'lead it round "{name}", which is scenery'
        found.append(Problem(actor.name, WALL, cure, frame=frame))
    if jitter := jitter_advice(reader, actor, motion):
        found.append(jitter)
    if actor.parent and _is_sheared(motion):
        cause = f'the uneven scale of its parent "{actor.parent.name}" shears it'
        found.append(Problem(actor.name, cause, "apply that scale"))
    if actor.rigid_body and is_simulated_body(reader, actor):
        cause = "the rigid body solver moves it, so Nebula gives it only the pose to start in"
        found.append(Problem(actor.name, cause))
    return found


def source_advice(reader: SceneReader) -> list[Problem]:
    text = "it pulls toward its origin, which is far from its middle", "move the origin"
    odd = filter(_is_off_center, reader.sources)
    return [Problem(source.name, *text, mentions=("gravity.shape",)) for source in odd]


def _is_sheared(motion: Motion) -> bool:
    axes = unit(np.moveaxis(motion.world[:, :3, :3], -1, 0))
    return bool(np.abs(dot(axes, np.roll(axes, 1, axis=0))).max() > np.sin(np.radians(1)))


def _is_off_center(source: Object) -> bool:
    if source.type != "MESH" or settings(source).gravity.shape != "SPHERE" or is_patch(source):
        return False
    if not len(points := meshes.vertices(meshes.mesh_of(source))):
        return False
    return bool(length(points.min(0) + points.max(0)) > length(np.ptp(points, 0)) / 2)
