"""Clear is exact, whatever was done to a baked object since."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.animation import curves
from support.scenes import (
    add_ball,
    add_box,
    add_object,
    add_source,
    configure,
    key,
    play,
    push_down,
    select,
    worlds,
)
from support.scoring import world_points
from support.worlds import as_source

FRAMES = [1, 7, 12]
ALL = "location", "rotation", "scale"


def add_ship():
    add_source()
    ship = add_box("Ship", (12, 3, 2), (1, 2, 0.5))
    ship.rotation_euler, ship.nebula.align.enabled = (0.3, 0.2, 0.9), True
    add_box("Cargo", (0, 0, 1), (0.3,) * 3).parent = ship
    return ship


def add_keyed_ship():
    ship = add_ship()
    key(ship, "location", {1: (12, 3, 2), 12: (3, 12, -2)})
    return ship


def add_constrained_ship():
    ship = add_ship()
    for name, x in ("First", 14), ("Off", 20), ("Last", 11):
        constraint = ship.constraints.new("COPY_LOCATION")
        configure(constraint, target=add_object(name, (x, 0, x / 3)), influence=0.5)
        constraint.mute = name == "Off"
    return ship


def add_layered_ship():
    ship = add_ship()
    for index, x in enumerate((12, 30, 1)):
        key(ship, "location", {1: (x, 0, 1), 12: (x, 3, 0)})
        track = push_down(ship)
        track.mute, track.strips[0].blend_type = index == 1, "ADD" if index else "REPLACE"
    return ship


def add_walker():
    planet = as_source(add_ball(4, subdivisions=3))
    hero = add_mannequin(bpy.context.scene)
    hero.location, hero.rotation_euler.z, hero.scale = (2, 0, 3.5), 0.5, (0.8,) * 3
    return api.walk_on_planet(hero, planet)


def add_walker_at_rest():
    return api.walk_on_planet(add_mannequin(bpy.context.scene), add_ball(4, (0, 0, -4), 3))


def rotation_mode(mode):
    def change(obj):
        for owner in (obj, *(obj.pose.bones if obj.pose else ())):
            owner.rotation_mode = mode

    return change


def apply(*parts, with_children=False):
    def change(obj):
        select(obj, *(obj.children if with_children else ()))
        options = {part: part in parts for part in ALL}
        bpy.ops.object.transform_apply(**options)

    return change


def set_origin(obj):
    select(obj)
    obj.data.transform(obj.matrix_basis.Translation((0, 1, 0)))
    bpy.context.view_layer.update()
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")


def rename_and_reorder(obj):
    obj.constraints[0].name = "Mine"
    obj.constraints.move(0, 2)


def replace_a_constraint(obj):
    obj.constraints.remove(obj.constraints[0])
    configure(obj.constraints.new("LIMIT_LOCATION"), mute=True, use_max_x=True)


def insert_a_track(obj):
    tracks = obj.animation_data.nla_tracks
    tracks.new(prev=tracks[0]).mute = True


def delete_a_track(obj):
    tracks = obj.animation_data.nla_tracks
    tracks.remove(tracks[0])


CASES = {
    "quaternion": (add_ship, rotation_mode("QUATERNION")),
    "axis angle": (add_keyed_ship, rotation_mode("AXIS_ANGLE")),
    "apply rotation": (add_ship, apply("rotation")),
    "apply scale": (add_keyed_ship, apply("scale")),
    "apply all": (add_ship, apply(*ALL)),
    "apply with a child": (add_keyed_ship, apply("rotation", "scale", with_children=True)),
    "apply to a rig": (add_walker, apply("rotation", "scale")),
    "apply to rig and skin": (add_walker, apply("rotation", "scale", with_children=True)),
    "apply all to rig and skin": (add_walker, apply(*ALL, with_children=True)),
    "apply nothing to rig and skin": (add_walker_at_rest, apply(*ALL, with_children=True)),
    "set origin": (add_ship, set_origin),
    "deleted constraint": (add_constrained_ship, lambda o: o.constraints.remove(o.constraints[0])),
    "reordered constraints": (add_constrained_ship, rename_and_reorder),
    "replaced constraint": (add_constrained_ship, replace_a_constraint),
    "inserted track": (add_layered_ship, insert_a_track),
    "deleted track": (add_layered_ship, delete_a_track),
    "walker's rotation mode": (add_walker, rotation_mode("AXIS_ANGLE")),
}


def outcome(add, change, state):
    """What is left without Nebula, if the change is made in this state."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end, scene.nebula.live = 12, state != "plain"
    for _ in range(40 * (add is add_walker_at_rest)):  # among many, it is watched by itself
        add_object("Prop")
    obj = add()
    if state == "baked":
        api.bake()
    scene.frame_set(7)
    change(obj)
    bpy.context.view_layer.update()
    api.clear()
    scene.nebula.live, data = False, obj.animation_data
    meshes = [each for each in (obj, *obj.children) if each.type == "MESH"]
    points = play(lambda: np.vstack([world_points(each) for each in meshes]), FRAMES)
    muted = [each.mute for each in (*obj.constraints, *(data.nla_tracks if data else ()))]
    stored = np.array([vertex.co[:] for each in meshes for vertex in each.data.vertices])
    return points, worlds(obj, FRAMES), muted, stored


@pytest.mark.parametrize("case", CASES)
def test_a_change_under_a_bake_clears_to_what_it_would_have_been_without(case):
    expected, found = (outcome(*CASES[case], state) for state in ("plain", "baked"))
    assert found[2] == expected[2]
    assert found[1] == pytest.approx(expected[1], abs=1e-4)
    assert found[0] == pytest.approx(expected[0], abs=1e-4)
    assert found[3] == pytest.approx(expected[3], abs=1e-4)


@pytest.mark.parametrize("case", [name for name in CASES if name.startswith(("apply", "set"))])
def test_a_transform_that_is_applied_under_the_preview_is_the_users_own(case):
    expected, found = (outcome(*CASES[case], state) for state in ("plain", "previewed"))
    assert found[1] == pytest.approx(expected[1], abs=1e-4)
    assert found[0] == pytest.approx(expected[0], abs=1e-4)
    assert found[3] == pytest.approx(expected[3], abs=1e-4)


def tag_a_key(action, keyed):
    keyed["location", 0].keyframe_points[0].type = "BREAKDOWN"


def add_a_marker(action, _keyed):
    action.pose_markers.new("Touchdown")


@pytest.mark.parametrize("label", [tag_a_key, add_a_marker])
def test_labels_on_a_bake_are_kept_aside_but_those_of_its_source_are_no_edit(label):
    ship = add_keyed_ship()
    api.bake()
    label(ship.animation_data.action, curves.active_curves(ship))
    (warning,) = api.clear().warnings
    assert "Ship Edited Bake" in warning and bpy.data.actions["Ship Edited Bake"].use_fake_user
    label(ship.animation_data.action, curves.active_curves(ship))
    api.bake()
    assert api.clear().warnings == ()
