"""What the overlay costs, in CPU time, with every part on: for one walker and for a crowd."""

import time

import bpy
import numpy as np

import nebula_addon
from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.cli.console import leave_after
from nebula_addon.scene.properties import scene_settings
from nebula_addon.ui.overlay.picture import SceneOverlay
from nebula_addon.ui.overlay.sketch import View
from nebula_addon.workflows.setup.placing import add_planet

_CROWD = 200
_REDRAWS = 20
_VIEW = View(np.eye(4), np.diag([0.02, 0.02, -0.001, 1]), 1000)


def survey(picture: SceneOverlay) -> float:
    began, context = time.process_time(), bpy.context
    picture.survey.begin(context.scene, context.view_layer)
    while picture.survey.waiting:
        picture.survey.advance(context.scene, 2)
    return time.process_time() - began


def measure() -> None:
    picture, scene = SceneOverlay(), bpy.context.scene
    scene.frame_set(10)
    first, again, began = survey(picture), survey(picture), time.process_time()
    for _ in range(_REDRAWS):
        picture.sketch(scene, _VIEW).segments()
    seconds = (time.process_time() - began) / _REDRAWS, first, again
    figures = " | ".join(f"{1000 * each:,.0f} ms" for each in seconds)
    print(f"| {len(picture.survey.courses)} | {figures} |")


def main() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    nebula_addon.register()
    scene = bpy.context.scene
    model, show = add_mannequin(scene), scene_settings(scene).overlay
    planet = add_planet(scene, bpy.context.view_layer, radius=30)
    api.walk_on_planet(model, planet)
    show.actors = "ALL"
    show.show_target_up = show.show_velocity = show.show_source = show.show_field = True
    print("| walkers | lines for one redraw | first survey | survey after an edit |")
    measure()
    api.add_crowd(model, planet, _CROWD - 1)
    measure()


if __name__ == "__main__":
    leave_after(main)
