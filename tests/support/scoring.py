"""Score a walk from what Blender evaluates alone.

docs/walking.md defines the figures.
"""

from dataclasses import dataclass

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from nebula_addon import api
from nebula_addon.scene.animation import curves

from .scenes import evaluated, play, turn_degrees, unit

TOUCHING, BEARING = 0.02, 0.01  # of the body's height


@dataclass(frozen=True)
class Score:
    slide: float
    sink: float
    hover: float
    planted: float

    def assert_planted(self, least_planted=25):
        assert self.slide <= 2, self
        assert self.sink <= 1, self
        assert self.hover <= 1, self
        assert self.planted >= least_planted, self


def world_points(obj):
    obj = evaluated(obj)
    if obj.type == "ARMATURE":
        local = np.array([bone.head for bone in obj.pose.bones])
    else:
        local = np.empty((len(obj.data.vertices), 3), np.float32)
        obj.data.vertices.foreach_get("co", local.ravel())
    return _apply(np.array(obj.matrix_world), local)


def _apply(matrix, points):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def body_of(holder):
    family = [holder, *holder.children_recursive]
    return [obj for obj in family if obj.type == "MESH" and obj.users_scene] or [holder]


def foot_rows(holder, piece, foot):
    """Which of a piece's points belong to a foot: a bone with all below it, or an object."""
    if holder.type != "ARMATURE":
        return np.arange(len(piece.data.vertices) * (piece.name == foot))
    bone = holder.data.bones[foot]
    names = {foot, *(child.name for child in bone.children_recursive)}
    if piece is holder:
        bones = holder.pose.bones
        return np.flatnonzero([b.name in names and b.bone.use_deform for b in bones])
    if piece.parent_type == "BONE":
        return np.arange(len(piece.data.vertices) * (piece.parent_bone in names))
    is_foot = [group.name in names for group in piece.vertex_groups]
    votes = [
        sum(g.weight * (is_foot[g.group] - 0.5) for g in v.groups) for v in piece.data.vertices
    ]
    return np.flatnonzero(np.array(votes) > 0)


class Terrain:
    """The ground in the planet's own frame, as it is on the current frame."""

    def __init__(self, planet, props=()):
        self.planet, vertices, faces = planet, [], []
        for piece in (planet, *props):
            triangles = evaluated(piece).data.loop_triangles
            corners = np.empty((len(triangles), 3), np.int32)
            triangles.foreach_get("vertices", corners.ravel())
            faces += (corners + len(vertices)).tolist()
            vertices += self.local(world_points(piece)).tolist()
        self.tree = BVHTree.FromPolygons(vertices, faces)

    def local(self, points):
        return _apply(np.array(evaluated(self.planet).matrix_world.normalized().inverted()), points)

    def clearance(self, points):
        """Each point's signed distance from the ground, and the ground's normal there."""
        hits = map(self.tree.find_nearest, points.reshape(-1, 3).tolist())
        found = np.array([(place[:], normal[:]) for place, normal, *_ in hits])
        away, normal = points - found[:, 0].reshape(points.shape), found[:, 1].reshape(points.shape)
        return np.linalg.norm(away, axis=-1) * np.sign(np.sum(away * normal, axis=-1)), normal


def foot_tracks(holder, feet, to_local=lambda points: points, frames=None):
    """For each foot, its points shaped (frames, points, 3)."""
    pieces = body_of(holder)
    rows = [[foot_rows(holder, piece, foot) for piece in pieces] for foot in feet]
    ends = np.cumsum([sum(map(len, own)) for own in rows])

    def read():
        clouds = [world_points(piece) for piece in pieces]
        return to_local(np.vstack([c[r] for own in rows for c, r in zip(clouds, own, strict=True)]))

    tracks = np.split(play(read, frames), ends[:-1], axis=1)
    return [track[:, np.unique(track[0], axis=0, return_index=True)[1]] for track in tracks]


def score(holder, planet, feet, props=(), frames=None):
    scene = bpy.context.scene
    frames = frames or range(scene.frame_start, scene.frame_end + 1)
    scene.frame_set(frames[0])
    terrain = Terrain(planet, props)

    def extent():
        points = np.vstack([world_points(piece) for piece in body_of(holder)])
        return np.ptp(terrain.clearance(terrain.local(points[:: len(points) // 400 + 1]))[0])

    height = np.median(play(extent, frames[:: len(frames) // 6]))
    tracks = foot_tracks(holder, feet, terrain.local, frames)
    clearances = [terrain.clearance(track) for track in tracks]
    if body_of(holder) == [holder]:
        clearances = [(c - np.percentile(c, 10, axis=0), normal) for c, normal in clearances]
    return _figures(tracks, clearances, height, round(scene.render.fps / 2))


def _figures(tracks, clearances, height, margin):
    middle = np.mean([track.mean(axis=1) for track in tracks], axis=0)
    window = 2 * margin + 1
    travel = (middle[window:] - middle[:-window]) / window
    pace, ahead = np.linalg.norm(travel, axis=1), unit(travel)
    slides, paces, hovers, shares = [], [], [], []
    for track, (clearance, normal) in zip(tracks, clearances, strict=True):
        now, before = slice(margin + 1, -margin), slice(margin, -margin - 1)
        moved = track[now] - track[before]
        moved -= normal[now] * np.sum(moved * normal[now], axis=-1, keepdims=True)
        gap = np.maximum(clearance[now], clearance[before]) / height
        least = gap.min(axis=1)
        lifted = gap > least[:, None] + BEARING
        onward = np.ma.array(np.sum(moved * ahead[:, None], axis=-1), mask=lifted).min(axis=1)
        down = (least < TOUCHING) & (onward.data < pace / 2)
        steady = np.convolve(down, np.ones(3), "same") == 3
        slides += [*np.ma.array(np.linalg.norm(moved, axis=-1), mask=lifted).min(axis=1)[steady]]
        paces += [*pace[steady]]
        hovers += [*least[steady]]
        shares.append(down.mean())
    return Score(
        slide=100 * sum(slides) / sum(paces) if paces else np.inf,
        sink=100 * max(0.0, -min(clearance.min() for clearance, _ in clearances) / height),
        hover=100 * max(0.0, np.percentile(hovers, 95)) if hovers else np.inf,
        planted=100 * min(shares),
    )


def airborne_share(holder, planet, feet, frames=None):
    """The share of frames on which every foot is over 5 mm above the ground."""
    terrain = Terrain(planet)
    tracks = foot_tracks(holder, feet, terrain.local, frames)
    return np.mean(terrain.clearance(np.hstack(tracks))[0].min(axis=1) > 0.005)


def joint_turns(rig, frames=None):
    """The most that each bone turns against its parent in one frame, in degrees."""

    def read():
        bones = evaluated(rig).pose.bones
        return [b.parent.matrix.inverted_safe() @ b.matrix if b.parent else b.matrix for b in bones]

    local = play(read, frames)
    return dict(
        zip(rig.pose.bones.keys(), turn_degrees(local[1:], local[:-1]).max(axis=0), strict=True)
    )


def legs_of(rig, feet):
    """Each foot with the bones above it, up to where the legs meet."""
    lines = [[foot, *(b.name for b in rig.data.bones[foot].parent_recursive)] for foot in feet]
    legs = {name for line in lines for name in line if sum(name in other for other in lines) == 1}
    solved = [b for b in rig.pose.bones if any(c.type == "IK" for c in b.constraints)]
    return legs | {b.name for bone in solved for b in (bone, bone.parent) if b.bone.use_deform}


def fastest_in_clip(rig, bones):
    scene, own, clip = bpy.context.scene, rig.animation_data.action, rig.nebula.walk.action
    first, last = api.inspect_walk(rig).cycle
    scene.nebula.live = False
    curves.assign(rig, clip, curves.slots_of(clip)[0])
    turns = joint_turns(rig, np.arange(first, last + 0.01))
    rig.animation_data.action = own
    return max(turns[name] for name in bones)
