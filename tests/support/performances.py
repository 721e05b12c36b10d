"""Animate on a level floor, and score what Put on Planet makes of it.

docs/performances.md defines the figures.
"""

import re
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Quaternion

from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.animation import paths

from .scenes import bone_worlds, key, play, turn_degrees
from .scoring import Terrain, body_of, foot_rows, world_points

PACE = 1.25 / 24  # the mannequin's, in a frame


def unanimated_mannequin():
    rig = add_mannequin(bpy.context.scene)
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    return rig


def strips_in_turn(rig, names, blend=4):
    """Play these actions one after the other, each on a track. Returns the last frame."""
    rig.animation_data_clear()
    data, frame = rig.animation_data_create(), 1
    for name in names:
        action = bpy.data.actions.get(name) or bpy.data.actions[f"{name}_{rig.name}"]
        strip = data.nla_tracks.new().strips.new(name, frame, action)
        strip.extrapolation, strip.blend_in = "HOLD_FORWARD", blend * (frame > 1)
        frame = int(strip.frame_end) - blend
    return frame + blend


def stride_along(rig, headings, start=(0, 0, 0)):
    """Loop the walk, and move the object at its pace: one heading a frame, in radians from -Y."""
    rig.animation_data_clear()
    strip = (
        rig.animation_data_create().nla_tracks.new().strips.new("Walk", 1, bpy.data.actions["Walk"])
    )
    strip.repeat = len(headings) / (strip.frame_end - strip.frame_start)
    steps = PACE * np.column_stack([np.sin(headings), -np.cos(headings), 0 * headings])
    frames = range(1, len(headings) + 1)
    key(
        rig,
        "location",
        dict(zip(frames, (start + steps.cumsum(axis=0) - steps[0]).tolist(), strict=True)),
    )
    key(rig, "rotation_euler", {f: (0, 0, turn) for f, turn in zip(frames, headings, strict=True)})


def bend(rig, frames, **degrees):
    """Key bones from rest to these turns about their X. A name without a side means both."""
    for name, angle in degrees.items():
        for bone in (b for b in rig.pose.bones if name.replace("__", ".") in (b.name, b.name[:-2])):
            turns = Quaternion(), Quaternion((1, 0, 0), np.radians(angle))
            path = f"{paths.bone_path(bone.name)}.rotation_quaternion"
            key(rig, path, dict(zip(frames, turns, strict=True)), "BEZIER")


def keep_on_floor(rig):
    """Key the object's height so that its lowest point is on the floor on every frame."""
    lows = play(lambda: world_points(rig.children[0])[:, 2].min())
    first = bpy.context.scene.frame_start
    key(rig, "delta_location", {first + row: (0, 0, -low) for row, low in enumerate(lows)})


class Take(NamedTuple):
    body: np.ndarray  # (frames, points, 3)
    feet: list
    joints: np.ndarray  # each bone against its parent
    is_leg: np.ndarray


def take(rig, feet, terrain=None, frames=None):
    pieces = body_of(rig)
    starts = np.cumsum([0, *(len(world_points(piece)) for piece in pieces)])
    own = [
        np.concatenate([s + foot_rows(rig, p, f) for s, p in zip(starts, pieces, strict=False)])
        for f in feet
    ]
    is_body = (
        [b.bone.use_deform for b in rig.pose.bones] if pieces == [rig] else np.ones(starts[-1])
    )
    rows = [np.flatnonzero(is_body), *own]
    rows = [
        each[:: len(each) // most + 1]
        for each, most in zip(rows, [250] + [40] * len(feet), strict=True)
    ]

    def read():
        points = np.vstack([world_points(piece) for piece in pieces])[np.concatenate(rows)]
        return terrain.local(points) if terrain else points

    body, *soles = np.split(play(read, frames), np.cumsum(list(map(len, rows)))[:-1], axis=1)
    bones, posed = rig.pose.bones, bone_worlds(rig, frames)
    kept = [i for i, bone in enumerate(bones) if bone.parent and bone.bone.use_deform]
    joints = (
        np.linalg.inv(posed[:, [bones.find(bones[i].parent.name) for i in kept]]) @ posed[:, kept]
    )
    ankles = [bones[foot] for foot in feet]
    legs = {b for a in ankles for b in (a, *a.parent_recursive, *a.children_recursive)}
    # A foot may be parented to no leg.
    legs |= {b for b in bones if re.search("thigh|shin|leg", b.name, re.IGNORECASE)}
    return Take(body, soles, joints, np.array([bones[i] in legs for i in kept]))


class Figures(NamedTuple):
    slide: float
    sink: float
    hover: float
    pose: float
    joint: float

    def assert_good(self):
        assert self.slide <= 1.5, self
        assert self.sink <= 1.5, self
        assert self.hover <= 1, self
        assert self.pose <= 3, self
        assert self.joint <= 2, self


def figures(flat, rig, feet, planet, frames=None):
    terrain, fps = Terrain(planet), bpy.context.scene.render.fps
    laid, height = take(rig, feet, terrain, frames), np.ptp(flat.body[..., 2], axis=1).max()
    floor = np.percentile(np.min([foot[..., 2].min(axis=1) for foot in flat.feet], axis=0), 20)
    slips, gaps = [], []
    for before, after in zip(flat.feet, laid.feet, strict=True):
        was, now = (
            np.linalg.norm(np.diff(p, axis=0), axis=2) * fps / height for p in (before, after)
        )
        level = before[..., 2] - floor
        is_down = (np.maximum(level[1:], level[:-1]) < 0.02 * height) & (was < 0.25)
        rows = is_down.any(axis=1)
        slips += np.where(is_down, now - was, np.inf).min(axis=1)[rows].clip(0).tolist()
        higher = (terrain.clearance(after)[0] - level)[1:]
        gaps += np.where(is_down, higher, np.inf).min(axis=1)[rows].tolist()
    sunk = np.minimum(flat.body[..., 2] - floor, 0) - terrain.clearance(laid.body)[0]
    changed = turn_degrees(flat.joints, laid.joints)[:, ~flat.is_leg].max(axis=1)
    fastest = [turn_degrees(each.joints[1:], each.joints[:-1]).max() for each in (laid, flat)]
    return Figures(
        100 * np.mean(slips),
        100 * sunk.max() / height,
        100 * np.percentile(gaps, 95) / height,
        np.percentile(changed, 95),
        fastest[0] / max(fastest[1], 1),
    )
