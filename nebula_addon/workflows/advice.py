"""Warnings about set-ups that work, but probably not as the user means them to."""

import numpy as np
from bpy.types import Object

from ..core.arrays import angle_between
from ..core.model import Motion, Notice
from ..scene import curves, links, paths
from ..scene.characters import clip_curves, stray_skins
from ..scene.dependencies import pulling_sources
from ..scene.properties import settings
from ..scene.reading import Reading


def advice_for(reading: Reading, actor: Object, motion: Motion) -> list[Notice]:
    own, texts = settings(actor), []
    if own.walk.enabled:
        texts += _walk_advice(reading, actor)
    elif (
        own.align.enabled
        and own.align.override_mode == "FREE"
        and not pulling_sources(reading, actor)
    ):
        texts.append("there is no gravity source to align to; enable gravity on a planet")
    axes = np.moveaxis(motion.world[:, :3, :3], -1, 0)
    skew = np.abs(angle_between(axes, np.roll(axes, 1, axis=0)) - np.pi / 2) * axes.any(
        axis=-1
    ).all(axis=0)
    if actor.parent and skew.max() > np.radians(1):
        texts.append(
            f'the uneven scale of its parent "{actor.parent.name}" shears it; apply that scale'
        )
    for obj in links.upstream({actor: False}):
        if obj.rigid_body and obj.rigid_body.type == "ACTIVE" and not obj.rigid_body.kinematic:
            texts.append(f'the rigid body motion of "{obj.name}" is not read; bake it to keyframes')
    return [Notice(actor.name, text) for text in texts]


def _walk_advice(reading: Reading, walker: Object) -> list[str]:
    texts = [
        f'the mesh "{mesh.name}" is not parented to it, and stays behind; parent it'
        for mesh in stray_skins(walker, reading.scene)
    ]
    action = settings(walker).walk.action
    for own in clip_curves(reading.character(walker), action).values() if action else ():
        for (path, _), curve in own.items():
            is_transform = paths.split_bone(path)[1] in paths.TRANSFORM_PATHS
            if not is_transform and len(set(curves.key_values(curve, "co")[1::2])) > 1:
                return [*texts, f"only transforms of the clip are played, so {path} is held"]
    return texts
