"""Play exports with readers that are not Blender's: three.js for glb and FBX, and Pixar's USD."""

import json
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
import pytest
from mathutils.kdtree import KDTree

from nebula_addon.core.math.transforms import moved_cloud
from nebula_addon.scene.evaluate.meshes import vertices


class Played(NamedTuple):
    clips: dict  # each one's seconds
    extras: dict  # of every node, by name
    points: list  # at each time, all skinned vertices in Blender's world
    textures: dict  # an FBX's embedded colour textures as base64, by material


def play_export(path, *seconds):
    if Path(path).suffix == ".usd":
        if not any(metadata.distributions(name="usd-core")):
            pytest.skip("usd-core is not installed")
        command = sys.executable, Path(__file__).with_name("read_with_usd.py")
    else:
        if "NODE_PATH" not in os.environ:
            pytest.skip("NODE_PATH does not give three.js")
        command = "node", Path(__file__).with_name("read_with_three.mjs")
    done = subprocess.run([*command, path, *map(str, seconds)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return Played(**json.loads(done.stdout))


def shown_points(objects, frame):
    """The vertices of these objects and of what they instance."""
    bpy.context.scene.frame_set(frame)
    return np.vstack(
        [
            moved_cloud(np.array(each.matrix_world), vertices(each.object.data))
            for each in bpy.context.evaluated_depsgraph_get().object_instances
            if each.object.type == "MESH" and (each.parent or each.object).original in objects
        ]
    )


def gap_between(some, others):
    """The farthest that a point of either cloud is from the other cloud."""
    gaps = []
    for points, among in ((some, others), (others, some)):
        tree = KDTree(len(among))
        for index, point in enumerate(among):
            tree.insert(point, index)
        tree.balance()
        gaps += [tree.find(point)[2] for point in points]
    return max(gaps)


def assert_plays(path, objects, frames):
    """The export holds these objects of the open scene and no others, to a millimetre."""
    render = bpy.context.scene.render
    zero = frames[0] if Path(path).suffix == ".glb" else 0
    played = play_export(path, *((f - zero) * render.fps_base / render.fps for f in frames))
    for frame, points in zip(frames, played.points, strict=True):
        assert gap_between(points, shown_points(objects, frame)) < 1e-3, (path, frame)
    return played
