import math
import re

import bpy
import pytest
from mathutils import Matrix

from nebula_addon import api
from support.cast import add_character
from support.scenes import (
    add_aligned,
    add_ball,
    add_curve,
    add_object,
    add_orbiter,
    add_source,
    configure,
    fly_circle,
    key,
    snapshot,
)
from support.worlds import add_camera_on


def walker(**settings):
    rig, _ = add_character("bird")
    rig.name = "Culprit"
    walk = api.walk_on_planet(rig, add_ball(subdivisions=2, name="Ground")).nebula.walk
    configure(walk, **settings)
    return walk


def orbiter(**settings):
    return add_orbiter("Culprit", **settings)


def cycle_of_centres():
    first = orbiter()
    first.nebula.orbit.center = add_orbiter("Other", center=first)


def centre_that_it_carries_round():
    first, other, carried = orbiter(), add_orbiter("Other"), add_object("Carried")
    carried.parent, first.nebula.orbit.center, other.nebula.orbit.center = other, carried, first


def own_centre():
    moon = orbiter()
    moon.nebula.orbit.center = moon


def unlinked(obj):
    bpy.context.scene.collection.objects.unlink(obj)


def foreign_action():
    obj = add_object("Other")
    key(obj, "location", {1: (0, 0, 0)})
    return obj.animation_data.action


CASES = {
    "orbit.axis is zero": lambda: orbiter(axis=(0, 0, 0)),
    "orbit.duration is 0": lambda: orbiter(duration=0),
    "orbit.duration is -2": lambda: orbiter(duration=-2),
    "orbit.delay is not a number": lambda: orbiter(delay=math.nan),
    "orbit.axis is not a number": lambda: orbiter(axis=(0, math.inf, 1)),
    "orbit.center forms a cycle": cycle_of_centres,
    "orbit.center forms a cycle (Culprit > Culprit)": own_centre,
    "form a cycle": centre_that_it_carries_round,
    'orbit.center "Sun" was deleted': lambda: bpy.data.objects.remove(
        orbiter(center=add_object("Sun")).nebula.orbit.center
    ),
    'orbit.center "Sun" is not in the scene': lambda: unlinked(
        orbiter(center=add_object("Sun")).nebula.orbit.center
    ),
    "align.speed is not a number": lambda: add_aligned("Culprit", speed=math.nan),
    "align.override_up is zero": lambda: add_aligned(
        "Culprit", override_active=True, override_mode="UP", override_up=(0, 0, 0)
    ),
    "location is not a number": lambda: add_aligned("Culprit", (0, math.nan, 0)),
    "forward_axis lies along up_axis": lambda: configure(
        add_aligned("Culprit").nebula, up_axis="Y"
    ),
    "gravity.surface_gravity is not a number": lambda: configure(
        add_source("Culprit").nebula.gravity, surface_gravity=math.nan
    ),
    "from a newer Nebula": lambda: configure(add_aligned("Culprit").nebula, format_version=99),
    "walk.planet is empty": lambda: bpy.data.objects.remove(walker().planet),
    'walk.planet "Ground" is not in the scene': lambda: unlinked(walker().planet),
    "has no faces": lambda: walker(planet=add_object("Nothing")),
    "walk.speed is not a number": lambda: walker(speed=math.nan),
    "walk.route is over": lambda: walker(speed=1e7),
    "walk.target is empty": lambda: walker(route="TARGET"),
    "walk.curve is empty": lambda: walker(route="CURVE"),
    "has no spline": lambda: walker(route="CURVE", curve=add_curve([(0, 0, 10)])),
    "no location keys": lambda: walker(route="KEYS"),
    "walk.loop needs": lambda: walker(route="STEER", loop=True),
    "walk.action": lambda: walker(action=foreign_action()),
    "walk.cycle_end": lambda: walker(detect_cycle=False, cycle_start=9, cycle_end=3),
    "must lie within the clip": lambda: walker(detect_cycle=False, cycle_start=100, cycle_end=120),
    "walk.target is the walker itself": lambda: configure(
        own := walker(route="TARGET"), target=own.id_data
    ),
    "lists one foot": lambda: configure(walker().feet.add(), name="foot0L"),
    "is its own child": lambda: configure(
        child := add_object("Child"), parent=orbiter(center=child)
    ),
    'walk.feet lists "Flipper"': lambda: configure(walker().feet.add(), name="Flipper"),
}


@pytest.mark.parametrize("message", CASES)
def test_bad_input_is_named_and_the_scene_is_left_as_it_was(scene, message):
    add_source()
    fly_circle(add_aligned("Baked Before"))
    api.bake()
    add_aligned("Not Yet Baked")
    CASES[message]()
    before = snapshot()
    with pytest.raises(api.NebulaError, match=re.escape(message)) as raised:
        api.bake()
    assert "Culprit" in str(raised.value)
    assert "\n" not in str(raised.value)
    assert snapshot() == before


def test_reversed_range_is_refused():
    ship = add_aligned()
    with pytest.raises(api.NebulaError, match="frame_end 5 is before frame_start 9"):
        api.bake(frame_start=9, frame_end=5)
    assert ship.animation_data is None


def test_linked_object_is_refused_until_it_is_overridden(scene, tmp_path):
    library = str(tmp_path / "library.blend")
    bpy.data.libraries.write(library, {add_aligned("Culprit", (12, 0, 0))})
    bpy.ops.wm.read_factory_settings(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.objects = ["Culprit"]
    bpy.context.scene.collection.objects.link(linked := wanted.objects[0])
    add_source()
    before = snapshot()
    with pytest.raises(api.NebulaError, match='"Culprit" is linked from another file'):
        api.bake()
    assert snapshot() == before
    own = linked.override_create(remap_local_usages=True)
    own.override_library.is_system_override = False
    api.bake()
    bpy.context.view_layer.update()
    assert own.matrix_world.col[2].x == pytest.approx(1)


def test_wrong_arguments_are_named():
    planet, gone = add_ball(subdivisions=2), add_object("Gone")
    bpy.data.objects.remove(gone)
    with pytest.raises(api.NebulaError, match="planet has been deleted"):
        api.walk_on_planet(add_object(), gone)
    with pytest.raises(api.NebulaError, match="give an Action"):
        api.walk_on_planet(add_object(), planet, action="Walk")
    with pytest.raises(api.NebulaError, match="is part of the character"):
        api.walk_on_planet(planet, planet)
    with pytest.raises(api.NebulaError, match='"Planet" has nothing to bake'):
        api.bake(objects=[planet])
    assert not planet.nebula.gravity.enabled


def test_operator_reports_the_error():
    orbiter(duration=0)
    with pytest.raises(RuntimeError, match=r'"Culprit": orbit\.duration'):
        bpy.ops.nebula.bake()


def off_centre_planet():
    planet = add_ball(subdivisions=1)
    planet.data.transform(Matrix.Translation((0, 0, -12)))
    planet.nebula.gravity.enabled = True


DOUBTS = {
    "no gravity source": add_aligned,
    "starts on orbit.axis": lambda: orbiter(location=(0, 0, 3)),
    "orbit.eccentricity has no effect": lambda: orbiter(kind="KEPLER", period=3, eccentricity=0.5),
    "far from its middle": off_centre_planet,
    "Rest Position": lambda: configure(walker().id_data.data, pose_position="REST"),
    "scale is so uneven": lambda: configure(walker().id_data, scale=(1.3, 1.3, 0.7)),
    "scale changes": lambda: key(walker().id_data, "scale", {1: (1, 1, 1), 30: (2, 2, 2)}),
    'keys "body"': lambda: key(walker().id_data, 'pose.bones["body"].location', {1: (0, 0, 1)}),
}


@pytest.mark.parametrize("message", DOUBTS)
def test_doubtful_set_up_gets_a_warning(message):
    DOUBTS[message]()
    (warning,) = api.bake().warnings
    assert message in warning


@pytest.mark.parametrize("name", ["half_life", "orbit_speed", "yaw"])
def test_a_camera_setting_that_is_no_number_is_named(ship, name):
    setattr(add_camera_on(ship).nebula.camera, name, float("nan"))
    with pytest.raises(api.NebulaError, match=rf"camera\.{name} is not a number"):
        api.bake()


def test_a_cycle_names_all_that_are_in_it(walker, planet):
    configure(planet.nebula.orbit, enabled=True, center=walker)
    with pytest.raises(api.NebulaError, match=r'"Mannequin", "Planet": .* form a cycle'):
        api.bake()


def test_a_later_kind_keeps_the_warnings_of_an_earlier_one():
    planet = add_source(radius=3)
    moon = add_orbiter(location=(4, 0, 0), kind="KEPLER", center=planet, velocity=(0, 1, 0))
    moon.nebula.align.enabled = moon.nebula.channels = True
    (warning,) = api.bake().warnings
    assert 'its orbit passes through "Planet"' in warning
