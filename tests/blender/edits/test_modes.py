"""Changing mode and looking at panels changes nothing, and stops nothing."""

import bmesh
import bpy
import numpy as np
import pytest

from nebula_addon import api
from support.cast import add_character, on_rough_planet
from support.drawing import draw
from support.scenes import add_aligned, add_object, worlds


def enter(obj, mode):
    bpy.context.view_layer.objects.active = obj
    bpy.ops.object.mode_set(mode=mode)


@pytest.fixture
def cast():
    walker, _ = add_character("mannequin")
    planet = on_rough_planet(walker, seconds=1)
    return {"rig": walker, "skin": walker.children[0], "planet": planet, "ship": add_aligned()}


@pytest.mark.parametrize("is_baked", [False, True])
@pytest.mark.parametrize(
    ("name", "mode"),
    [("planet", "EDIT"), ("planet", "SCULPT"), ("skin", "EDIT"), ("skin", "WEIGHT_PAINT")],
)
def test_a_change_of_mode_alone_changes_nothing(cast, name, mode, is_baked, caplog, capfd):
    if is_baked:
        api.bake()
    listed = "Mannequin Baked Ship Baked" if is_baked else "Mannequin Live Ship Live"
    before = worlds(cast["rig"], [12])
    assert listed in draw(cast[name]).text
    for each in (mode, "OBJECT"):
        enter(cast[name], each)
        assert np.allclose(worlds(cast["rig"], [12]), before, atol=1e-5)
        assert listed in draw(cast[name]).text
    assert "Traceback" not in caplog.text + "".join(capfd.readouterr())


def test_settings_work_while_the_planet_is_in_edit_mode(cast):
    enter(cast["planet"], "EDIT")
    cast["rig"].nebula.walk.speed = 0.5
    cast["planet"].nebula.gravity.surface_gravity = 3
    edited = worlds(cast["rig"], [20])
    api.bake()
    enter(cast["planet"], "OBJECT")
    assert np.allclose(worlds(cast["rig"], [20]), edited, atol=1e-4)
    assert "Mannequin Baked" in draw().text


def test_looking_at_a_bones_sway_does_not_outdate_the_bake(cast):
    rig = cast["rig"]
    api.bake()
    assert "Mannequin Baked" in draw(rig).text
    enter(rig, "POSE")
    rig.data.bones.active = rig.data.bones["head"]
    assert "<stiffness>" in draw(rig).text
    rig.update_tag()
    assert "Mannequin Baked" in draw(rig).text
    rig.pose.bones["head"].nebula.sway.enabled = True
    assert "Mannequin Out of Date" in draw(rig).text


def test_clicking_on_an_input_does_not_outdate_the_bake(cast):
    rig = cast["rig"]
    rig.parent, rig.nebula.walk.target = add_object("Root"), add_object("Goal", (0, -3, 0))
    rig.nebula.walk.route = "TARGET"
    api.bake()
    for obj in (rig, cast["skin"], rig.parent, rig.nebula.walk.target, rig):
        rig.update_tag()
        assert "Mannequin Baked" in draw(obj).text


def test_a_bake_in_edit_mode_walks_on_the_edited_mesh(cast):
    before = worlds(cast["rig"], [12])
    enter(cast["planet"], "EDIT")
    for vertex in bmesh.from_edit_mesh(cast["planet"].data).verts:
        vertex.co *= 1.05
    api.bake()
    enter(cast["planet"], "OBJECT")
    assert "Mannequin Baked" in draw().text
    assert worlds(cast["rig"], [12])[0, 2, 3] > before[0, 2, 3] + 0.2
