import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.rover import add_rover
from nebula_addon.scene import properties
from nebula_addon.ui import operators, panels
from support.cast import add_character, on_rough_planet
from support.drawing import Sheet, draw, draw_menus
from support.scenes import (
    add_aligned,
    add_box,
    add_object,
    add_orbiter,
    add_source,
    configure,
    fly_circle,
    places,
    worlds,
)
from support.worlds import add_world

SETTINGS = [
    (kind.__name__, name)
    for kind in properties.CLASSES
    for name, declared in vars(kind).get("__annotations__", {}).items()
    if "HIDDEN" not in declared.keywords.get("options", ())
]


def declared(kind, name):
    return next(k for k in properties.CLASSES if k.__name__ == kind).bl_rna.properties[name]


def draw_each_choice(sheet, obj, group):
    """Every enum at every value, one after the other, and every switch both ways."""
    for _ in range(2):
        for prop in group.bl_rna.properties:
            if prop.type in {"ENUM", "BOOLEAN"} and prop.identifier != "enabled":
                choices = prop.enum_items.keys() if prop.type == "ENUM" else (True, False)
                for choice in choices if not prop.is_hidden else ():
                    setattr(group, prop.identifier, choice)
                    draw(obj, sheet=sheet)


def draw_everything(scene):
    sheet, (walker, _) = Sheet(), add_character("mannequin")
    planet = on_rough_planet(walker, seconds=1)
    scene.nebula.live = False
    ship, moon = add_aligned(), add_orbiter(repeat_count=1)
    camera = add_object("Camera", data=bpy.data.cameras.new("Camera"))
    rover = api.drive_on_planet(add_rover(scene), planet)
    api.bake(objects=[ship])
    draw(walker.children[0], sheet=sheet)
    walker.nebula.walk.feet.add()
    walker.nebula.jump.takeoffs.add()
    walker.nebula.walk.footprints.add()
    walker.select_set(True)
    bpy.ops.nebula.add_crowd(count=1)
    crowd = bpy.context.active_object
    crowd.nebula.crowd.target = ship
    for obj, group in (
        (planet, planet.nebula.gravity),
        (walker, walker.nebula.walk),
        (rover, rover.nebula.drive),
        (moon, moon.nebula.orbit),
        (ship, ship.nebula.align),
        (ship, ship.nebula.flight.legs.add()),
        (camera, camera.nebula.camera),
        (crowd, crowd.nebula.crowd),
    ):
        draw_each_choice(sheet, obj, group)
    scene.camera = camera
    bpy.ops.nebula.add_sky()
    draw_each_choice(sheet, planet, scene.nebula.origin)
    bpy.context.view_layer.objects.active = walker
    bpy.ops.object.mode_set(mode="POSE")
    walker.data.bones.active = walker.data.bones[0]
    return draw(walker, sheet=sheet)


def test_every_setting_and_operator_can_be_reached_without_python(scene):
    sheet = draw_everything(scene)
    single = {each for each in SETTINGS if declared(*each).type != "COLLECTION"}
    assert single - sheet.settings == set()
    in_menus = {name for name, _ in draw_menus().buttons}
    in_panels = {name for name, _ in sheet.buttons}
    # The search finds only what is in a menu.
    public = {k.bl_idname for k in operators.CLASSES if "INTERNAL" not in k.bl_options}
    assert public - in_menus == set()
    assert {kind.bl_idname for kind in operators.CLASSES} - in_menus - in_panels == set()


def test_every_setting_and_operator_has_a_tooltip():
    bare = [each for each in SETTINGS if not declared(*each).description]
    for kind in operators.CLASSES:
        rna = getattr(bpy.ops.nebula, kind.bl_idname.split(".")[1]).get_rna_type()
        bare += [kind.bl_idname] * (not kind.__doc__)
        bare += [(kind.bl_idname, p.identifier) for p in rna.properties if not p.description]
    assert bare == []


def test_every_number_but_a_frame_has_a_range_to_drag_in():
    numbers = [each for each in SETTINGS if declared(*each).type in {"FLOAT", "INT"}]
    endless = [
        each for each in numbers if declared(*each).soft_max - declared(*each).soft_min > 1e8
    ]
    assert [name for _, name in endless if "frame" not in name and "cycle" not in name] == []


def test_every_operator_is_one_undo_step():
    assert [kind.bl_idname for kind in operators.CLASSES if "UNDO" not in kind.bl_options] == []


def test_the_properties_editor_has_what_the_sidebar_has():
    def pages(space):
        placed = (k for k in panels.CLASSES if getattr(k, "bl_space_type", None) == space)
        return {kind.__bases__[0].__name__ for kind in placed}

    assert pages("VIEW_3D") - pages("PROPERTIES") == {"StartPanel"}


def test_a_new_user_is_told_each_next_step():
    assert "add the Mannequin" in draw().text
    bpy.ops.nebula.add_mannequin()
    rig = bpy.context.active_object
    assert "Press Add Planet" in draw(rig).text
    bpy.ops.nebula.add_planet()
    assert "press Walk on Planet" in draw(rig).text
    bpy.ops.nebula.walk_on_planet()
    assert "Press Space" in draw(rig).text
    bpy.ops.nebula.add_camera()
    assert "Press Space" in draw(rig).text
    api.bake(frame_end=2)
    assert "Ready to render" in draw(rig).text
    rig.nebula.walk.speed = 1
    assert "Bake again to see" in draw(rig).text
    api.clear()
    rig.nebula.walk.route = "TARGET"
    assert "Click a row marked Problem" in draw(rig).text
    rig.nebula.walk.route = "AROUND"
    bpy.data.objects.remove(bpy.data.objects["Planet"])
    assert "Press Add Planet, and then" in draw(rig).text


def test_a_user_who_adds_the_planet_first_is_told_to_add_a_character():
    bpy.ops.nebula.add_planet()
    assert "add the Mannequin. Then press Walk on Planet" in draw().text


def test_a_number_that_stands_for_something_else_says_so():
    walker, _ = add_character("mannequin")
    planet = on_rough_planet(walker, seconds=1)
    assert "<range>  ∞" in draw(planet).text
    for speed, is_auto in ((1, False), (0, True)):
        walker.nebula.walk.speed = speed
        assert ("<speed> Auto: " in draw(walker).text) == is_auto
    walker.keyframe_insert("nebula.walk.speed")
    assert "<speed> Auto: " not in draw(walker).text


def test_a_crowd_offers_no_motions_of_its_own():
    walker, _ = add_character("mannequin")
    on_rough_planet(walker, seconds=1)
    walker.select_set(True)
    bpy.ops.nebula.add_crowd(count=1)
    groups = {group for group, _ in draw(bpy.context.active_object).settings}
    assert "NebulaCrowd" in groups
    assert groups.isdisjoint({"NebulaAlign", "NebulaFlight", "NebulaGravity", "NebulaOrbit"})


def test_a_leg_that_outlasts_the_scene_says_so(scene):
    ship = add_object("Ship")
    leg = ship.nebula.flight.legs.add()
    for leg.frame_end in (scene.frame_end, scene.frame_end + 1):
        assert ("The scene ends first" in draw(ship).text) == (leg.frame_end > scene.frame_end)


def test_an_error_in_the_scenes_settings_shows_under_that_setting(scene):
    add_source()
    scene.nebula.origin.mode = "SITE"
    assert "<planet> Planet is empty" in draw(prefix="NEBULA_PT_sidebar_origin").text


def test_stale_scene_gravity_and_force_fields_are_marked_until_the_next_bake():
    planet, ship, crate = add_source(), add_aligned(), add_box("Crate", (0, 0, 20), (1, 1, 1))
    fly_circle(ship)
    for obj, add in (
        (crate, bpy.ops.rigidbody.object_add),
        (ship, bpy.ops.nebula.key_scene_gravity),
        (planet, bpy.ops.nebula.add_force_fields),
    ):
        bpy.context.view_layer.objects.active = obj
        add()
    assert "Out of" not in draw().text
    planet.nebula.gravity.surface_gravity = 2
    text = draw().text
    assert "Scene Gravity Out of Date Force Fields Out of Date" in text
    assert "<actor> Out of date: it differs" in text
    api.bake()
    assert "Out of" not in draw().text


def test_the_quality_panel_shows_the_selected_actor(scene):
    moons = [add_orbiter(name) for name in "ABC"]
    (hat := add_object("Hat")).parent = moons[2]
    api.bake()
    for obj, name in ((moons[1], "B"), (hat, "C")):
        assert f"{name} Fastest Turn" in draw(obj, "NEBULA_PT_sidebar_quality").text
    scene.nebula.report.actor_index = 0
    assert bpy.context.active_object == moons[0]


def test_only_what_applies_is_shown():
    moon = add_orbiter()
    assert "<duration>" in draw(moon).lines
    moon.nebula.orbit.kind = "KEPLER"
    assert {"<duration>", "<periapsis>", "<plant_feet>", "<yaw>"}.isdisjoint(draw(moon).lines)


@pytest.mark.parametrize("live", [True, False])
@pytest.mark.parametrize(
    ("edit", "shown"),
    [
        ({"duration": 0}, "<duration> Duration is 0; make it more than 0 <delay>"),
        ({"axis": (0, 0, 0)}, "<axis> Axis is zero; give it a direction <duration>"),
    ],
)
def test_an_error_shows_under_the_setting_that_causes_it(scene, live, edit, shown):
    scene.nebula.live = live
    moon = add_orbiter(**edit)
    text = draw(moon).text
    assert shown in text
    assert "Moon Problem" in text
    configure(moon.nebula.orbit, duration=1, axis=(0, 0, 1))
    assert "Problem" not in draw(moon).text


def test_a_warning_about_a_setting_that_is_not_on_show_is_not_lost():
    moon = add_orbiter(location=(0, 20, 0), kind="KEPLER", center=add_source(), eccentricity=0.5)
    assert "Eccentricity has no effect until Start From is Elements" in draw(moon).text


def test_a_fault_in_a_planet_shows_on_the_planet_and_on_whatever_it_stops():
    planet, ship = add_source(), add_aligned()
    planet.nebula.gravity.shape = "CURVE"
    assert "<shape> Shape " in draw(planet).text
    assert '"Planet": Shape ' in draw(ship).text


def test_the_quality_panel_shows_the_report_that_bake_returns(scene):
    add_source()
    ship = add_aligned(speed=1)
    fly_circle(ship)
    quality = api.bake().quality["Ship"]
    sheet = draw(prefix="NEBULA_PT_sidebar_quality")
    assert f"Fastest Turn 57°/s Time Lagging {quality.lag.value:.2f} s" in sheet.text
    for (_, button), measure in zip(sheet.buttons, (quality.turn, quality.lag), strict=True):
        bpy.ops.nebula.show_worst_frame(**vars(button))
        assert (scene.frame_current, bpy.context.active_object) == (measure.frame, ship)
    api.clear()
    assert draw(prefix="NEBULA_PT_sidebar_quality").lines == []


def test_a_click_in_the_list_selects_that_actor(scene):
    ship, moon = add_aligned(), add_orbiter()
    for obj in (ship, moon):
        scene.nebula.report.object_index = scene.objects.find(obj.name)
        assert bpy.context.selected_objects == [obj] == [bpy.context.active_object]


def test_flight_is_switched_on_with_a_first_leg_and_off_with_the_last():
    add_world()
    ship = add_object("Ship", (0, 0, 10))
    assert "<enabled>" not in draw(ship, "NEBULA_PT_sidebar_flight").lines
    bpy.ops.nebula.leg_add()
    assert "Ship Live" in draw(ship).text
    bpy.ops.nebula.leg_remove(index=0)
    assert not ship.nebula.flight.enabled
    assert "Problem" not in draw(ship).text


def test_the_real_speed_stands_beside_auto(walker, scene):
    for gravity, about in (9.81, 1.25), (1.62, 0.51):
        walker.nebula.walk.planet.nebula.gravity.surface_gravity = gravity
        walked = np.linalg.norm(np.diff(places(worlds(walker, range(1, 26))), axis=0), axis=1).sum()
        api.inspect_walk(walker)
        shown = float(draw(walker).text.partition("Auto: ")[2].partition(" m/s")[0])
        assert shown == pytest.approx(walked, abs=0.005)
        assert shown == pytest.approx(about, rel=0.02)
