import bpy
import pytest

from nebula_addon import api
from nebula_addon.scene.animation import curves
from nebula_addon.ui import watch
from nebula_addon.workflows.checking import StatusCache
from support.cast import add_character, on_rough_planet
from support.drawing import states
from support.scenes import add_aligned, add_object, add_orbiter, add_source, fly_circle, key, reopen


def test_the_list_follows_an_actor_through_bake_edit_and_clear(scene):
    add_source()
    ship, _ = add_aligned(speed=3), add_orbiter()
    assert states() == {"Ship": "Live", "Moon": "Live"}
    api.bake()
    assert states() == {"Ship": "Baked", "Moon": "Baked"}
    ship.nebula.align.speed = 2
    assert states() == {"Ship": "Out of Date", "Moon": "Baked"}
    ship.nebula.align.speed = 3
    assert states()["Ship"] == "Baked"
    api.clear(objects=[ship])
    scene.nebula.live = False
    assert states() == {"Ship": "Not Baked", "Moon": "Baked"}


def move_key(action_curves, path):
    action_curves[path, 0].keyframe_points[0].co.y += 0.01


def source_curves(obj):
    source = obj.nebula.baked.source
    return curves.curves_of(source, curves.slots_of(source)[0])


EDITS = {
    "planet": lambda _, planet, __: setattr(planet, "location", (0.1, 0, 0)),
    "gravity": lambda _, planet, __: setattr(planet.nebula.gravity, "surface_gravity", 2),
    "new source": lambda *_: add_source("Moon", (40, 0, 0)),
    "own keys": lambda _, __, ship: move_key(source_curves(ship), "location"),
    "keyed setting": lambda _, __, ship: key(ship, "nebula.align.speed", {1: 3, 20: 1}),
    "parent": lambda _, planet, ship: setattr(ship, "parent", planet),
    "disabled": lambda _, __, ship: setattr(ship.nebula.align, "enabled", False),
    "unassigned": lambda _, __, ship: setattr(ship.animation_data, "action", None),
    "range": lambda scene, *_: setattr(scene, "frame_end", 60),
    "frame rate": lambda scene, *_: setattr(scene.render, "fps", 30),
    "thinning": lambda scene, *_: setattr(scene.nebula.thinning, "enabled", True),
}


@pytest.mark.parametrize("edit", EDITS)
def test_any_change_of_an_input_outdates_a_bake_and_nothing_else_does(scene, edit):
    planet, ship = add_source(), add_aligned(speed=3)
    fly_circle(ship)
    api.bake()
    assert states() == {"Ship": "Baked"}
    add_object("Bystander")
    move_key(curves.active_curves(ship), "rotation_euler")
    scene.frame_start = 10
    scene.frame_set(30)
    assert states() == {"Ship": "Baked"}
    EDITS[edit](scene, planet, ship)
    assert states() == {"Ship": "Out of Date"}


def test_the_state_of_a_walk_survives_saving(tmp_path):
    walker, _ = add_character("mannequin")
    on_rough_planet(walker, seconds=1)
    api.bake()
    assert states() == {"Mannequin": "Baked"}
    scene = reopen(tmp_path / "baked.blend")
    scene.frame_set(17)
    assert states() == {"Mannequin": "Baked"}
    scene.objects["Planet"].data.vertices[0].co.x += 0.1
    reopen(tmp_path / "edited.blend")
    assert states() == {"Mannequin": "Out of Date"}
    api.bake()
    assert states() == {"Mannequin": "Baked"}


def test_an_actor_that_rides_another_is_outdated_with_it_and_not_before(scene):
    moon = add_orbiter()
    add_orbiter("Probe", (3, 0, 0), center=moon)
    api.bake()
    statuses = StatusCache()
    while not statuses.is_done:
        statuses.advance(scene, seconds=0)
    assert {entry.state.value for entry in statuses.entries.values()} == {"Baked"}
    moon.nebula.orbit.duration = 1
    assert states() == {"Moon": "Out of Date", "Probe": "Out of Date"}


def test_a_long_list_is_worked_out_in_parts_that_outlive_a_deleted_actor(scene):
    moons, statuses = [add_orbiter(f"Moon {n}") for n in range(4)], StatusCache()
    statuses.advance(scene, seconds=0)
    assert len(statuses.entries) == 1
    bpy.data.objects.remove(moons[2])
    while not statuses.is_done:
        statuses.advance(scene, seconds=0)
    assert list(statuses.entries) == ["Moon 0", "Moon 1", "Moon 3"]


def test_the_list_recovers_from_a_fault(scene, monkeypatch, caplog):
    moon, statuses = add_orbiter(), watch.statuses_of(scene)
    with monkeypatch.context() as patch:
        patch.setattr(StatusCache, "advance", lambda *_: 1 / 0)
        assert all(watch._tick() is not None for _ in range(5))
    assert caplog.text.count("could not bring its list") == 1
    moon.nebula.orbit.duration = 2
    for _ in range(3):
        watch._tick()
    assert list(statuses.entries) == ["Moon"]


@pytest.mark.parametrize("flag", ["use_deform", "use_inherit_rotation", "use_local_location"])
def test_a_bones_switches_are_inputs(flag):
    walker, _ = add_character("mannequin")
    on_rough_planet(walker, seconds=1)
    api.bake()
    assert states() == {"Mannequin": "Baked"}
    setattr(walker.data.bones["toe.R"], flag, False)
    assert states() == {"Mannequin": "Out of Date"}


def flip_the_ground(walker):
    walker.nebula.walk.planet.data.flip_normals()


def repaint_a_foot(walker):
    skin = walker.children[0]
    toes = [vertex.index for vertex in skin.data.vertices if vertex.co.z < 0.05]
    skin.vertex_groups["shin.L"].add(toes, 0.5, "REPLACE")
    skin.data.update()


@pytest.mark.parametrize("edit", [flip_the_ground, repaint_a_foot])
def test_a_mesh_edit_that_moves_no_vertex_is_a_change_of_input(edit):
    walker, _ = add_character("mannequin")
    on_rough_planet(walker, seconds=1)
    api.bake()
    assert states() == {"Mannequin": "Baked"}
    edit(walker)
    assert states() == {"Mannequin": "Out of Date"}
