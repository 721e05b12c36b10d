"""Warnings about set-ups that work, but probably not as the user means them to."""

from collections import defaultdict

import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.character.clips.clip import Gait
from ...core.math.arrays import dot, length, unit
from ...core.math.transforms import axis_lengths
from ...core.motion import Motion, Notice
from ...core.motions.orbit.conics import Elements
from ...scene import links
from ...scene.animation import curves, paths
from ...scene.bakes.authored import Authored
from ...scene.checks import is_simulated_body
from ...scene.dependencies import flight_sites, ground_pieces, pulling_sources
from ...scene.evaluate import meshes
from ...scene.patches import is_patch
from ...scene.properties import is_driven, is_source, settings
from ...scene.read.gait import keyed_bones
from ...scene.read.swarm import is_free
from ...scene.reader import SceneReader
from ...scene.rigs.characters import clip_curves, is_stray_skin
from ..floating_origin.jitter import jitter_advice
from ..setup.placing import nearest_source

_MOST_UNEVEN = 1.4


def advice_for(reader: SceneReader, actor: Object, motion: Motion) -> list[Notice]:
    if is_free(reader, actor) and reader.sources and not actor.rigid_body:
        return [Notice(actor.name, text) for text in jitter_advice(reader, actor, motion)]
    own, texts = settings(actor), []
    needs_gravity = own.align.enabled and own.align.override_mode == "FREE"
    if motion.gait:
        texts += [*_body_advice(reader, actor, motion), *_clip_advice(reader, actor, motion.gait)]
        texts += _ground_advice(reader, actor)
    elif needs_gravity and not pulling_sources(reader, actor):
        texts.append("there is no gravity source to align to; enable gravity on a planet")
    texts += _orbit_advice(actor, motion) if own.orbit.enabled else []
    texts += _pad_advice(reader, actor)
    texts += jitter_advice(reader, actor, motion)
    if actor.parent and _is_sheared(motion):
        texts.append(
            f'the uneven scale of its parent "{actor.parent.name}" shears it; apply that scale'
        )
    if is_simulated_body(reader, actor):
        texts.append("the rigid body solver moves it, so Nebula gives it only the pose to start in")
    return [Notice(actor.name, text) for text in texts]


def source_advice(reader: SceneReader) -> list[Notice]:
    text = "it pulls toward its origin, which is far from its middle; move the origin"
    return [Notice(source.name, text) for source in reader.sources if _is_off_center(source)]


def _is_sheared(motion: Motion) -> bool:
    axes = unit(np.moveaxis(motion.world[:, :3, :3], -1, 0))
    return bool(np.abs(dot(axes, np.roll(axes, 1, axis=0))).max() > np.sin(np.radians(1)))


def _orbit_advice(actor: Object, motion: Motion) -> list[str]:
    orbit = settings(actor).orbit
    if orbit.kind == "KEPLER":
        ignored = [name for name in Elements._fields if getattr(orbit, name)]
        if ignored and orbit.start_from != "ELEMENTS":
            return [f"orbit.{ignored[0]} has no effect until orbit.start_from is Elements"]
        return []
    moves = np.ptp(motion.position_world, axis=0).max() > 1e-6
    if moves or not orbit.rotation_count or motion.timeline.times[-1] <= orbit.delay:
        return []
    return ["it starts on orbit.axis, so it has no circle to follow; move it, or change the axis"]


def _pad_advice(reader: SceneReader, ship: Object) -> list[str]:
    texts = []
    for pad in flight_sites(ship):
        if pad.type in meshes.HAS_SURFACE and not any(map(is_source, [pad, *links.ancestors(pad)])):
            body = nearest_source(reader, pad)
            if is_driven(body) or any(map(Authored(body).is_animated, paths.TRANSFORM_PATHS)):
                texts.append(f'the pad "{pad.name}" does not move with "{body.name}"; parent it')
    return texts


def _body_advice(reader: SceneReader, walker: Object, motion: Motion) -> list[str]:
    texts = [
        f'the mesh "{mesh.name}" is not parented to it, and stays behind; parent it'
        for mesh in reader.once(_stray_skins).get(walker, ())
    ]
    sizes = axis_lengths(motion.world)
    first = sizes[motion.timeline.start_index]
    if np.abs(sizes / first - 1).max() > 0.02:
        texts.append(
            "its scale changes, and its feet are planted only at the size that it starts with"
        )
    elif first.max() > _MOST_UNEVEN * first.min():
        texts.append("its scale is so uneven that its feet may slip; apply the scale")
    if walker.type == "ARMATURE" and walker.data.pose_position == "REST":
        texts.append(
            "its armature is in Rest Position, so its legs do not move; choose Pose Position"
        )
    return texts


def _is_off_center(source: Object) -> bool:
    if source.type != "MESH" or settings(source).gravity.shape != "SPHERE" or is_patch(source):
        return False
    if not len(points := meshes.vertices(meshes.mesh_of(source))):
        return False
    return bool(length(points.min(0) + points.max(0)) > length(np.ptp(points, 0)) / 2)


def _stray_skins(reader: SceneReader) -> dict[Object, list[Object]]:
    """By armature, so that a crowd looks through the scene once."""
    found = defaultdict(list)
    for obj in filter(is_stray_skin, reader.scene.objects):
        found[obj.find_armature()].append(obj)
    return found


def _ground_advice(reader: SceneReader, walker: Object) -> list[str]:
    return [
        f'it walks on "{piece.name}" as the viewport shows it, but the modifier "{modifier.name}" '
        "renders differently; make the two agree"
        for piece in ground_pieces(reader, walker)
        for modifier in piece.modifiers
        if modifier.show_viewport != modifier.show_render
    ]


def _clip_advice(reader: SceneReader, walker: Object, gait: Gait) -> list[str]:
    texts = []
    if needed := keyed_bones(walker, gait) & gait.rig.bearing_nodes:
        name = gait.rig.skeleton.names[min(needed)]
        texts.append(
            f'its own action keys "{name}", which the walk needs, so its bone keys are ignored'
        )
    action = settings(walker).walk.action
    # Without an armature, a clip may be many actions.
    if action and (walker.type != "ARMATURE" or reader.once(_has_held_curves, action)):
        for own in clip_curves(reader.character(walker), action).values():
            if path := next((p for (p, _), curve in own.items() if _is_held(p, curve)), None):
                return [*texts, f"only transforms of the clip are played, so {path} is held"]
    return texts


def _has_held_curves(_reader: SceneReader, clip: Action) -> bool:
    slots = (curves.curves_of(clip, slot) for slot in curves.slots_of(clip))
    return any(_is_held(path, curve) for own in slots for (path, _), curve in own.items())


def _is_held(path: str, curve: FCurve) -> bool:
    is_transform = paths.split_bone(path)[1] in paths.TRANSFORM_PATHS
    return not is_transform and len(set(curves.key_values(curve, "co")[1::2])) > 1
