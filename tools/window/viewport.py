"""The overlay and the mouse tools, with simulated events. tools/window_test.py runs this."""

import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parent))
from driver import (
    Steps,
    area,
    click,
    context,
    hover_view,
    move,
    perform,
    press,
    region,
    say,
    settle,
    until,
    window,
)
from stagehand import (
    OPS,
    assert_stands,
    button,
    drag,
    hero,
    install,
    is_one_undo_step,
    look_at_hero,
    middle,
    module,
    picture,
    pixel_of,
    pixels_from,
    planet,
    scene,
    select,
    start_tool,
    state,
    up_at,
    view,
    viewport_render,
    world_of,
)


def set_up() -> Steps:
    say("quiet from here")
    bpy.data.batch_remove(scene().objects[:])
    rig = module("assets.mannequin").add_mannequin(scene())
    with context.temp_override(window=window()):
        OPS.nebula.add_planet()
    module("api").walk_on_planet(rig, planet())
    for frame, turn in ((1, (0, 0, 0)), (250, (1, 0.5, 2))):
        planet().rotation_euler = turn
        planet().keyframe_insert("rotation_euler", frame=frame)
    area().spaces.active.overlay.show_floor = False
    yield from select(rig)


def overlay() -> Steps:
    camera: Any = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene().collection.objects.link(camera)
    camera.nebula.camera.target, camera.nebula.camera.enabled = hero(), True
    planet().nebula.gravity.range, show = 14, scene().nebula.overlay
    yield from look_at_hero(60, 20)
    switches = [name for name in dir(show) if name.startswith("show_")]
    for name in switches:
        setattr(show, name, False)
    bare, objects = (yield from picture()), bpy.data.objects.keys()
    for name in switches:
        setattr(show, name, True)
        changed = ((yield from picture()) != bare).any(axis=1).sum()
        assert changed > 50, f"{name} drew nothing"
        setattr(show, name, False)
    assert ((yield from picture()) == bare).all()
    assert bpy.data.objects.keys() == objects
    for name in switches:
        show.property_unset(name)


def never_renders() -> Steps:
    context.preferences.view.render_display_type = "NONE"
    renders = []
    for is_on in (False, True):
        scene().nebula.overlay.enabled = is_on
        yield from settle()
        renders.append(viewport_render())
    assert (renders[0] == renders[1]).all()


def setting() -> Steps:
    before = world_of(hero()).translation
    hero().nebula.walk.speed = 0.6
    yield from settle()
    assert (world_of(hero()).translation - before).length > 1
    hero().nebula.walk.speed = 0


def grab() -> Steps:
    for frame, held in ((1, "Mannequin"), (150, "Mannequin Body"), (240, "Mannequin")):
        yield from select(scene().objects[held])
        yield from look_at_hero(frame)
        before, (x, y) = state(), pixel_of(world_of(hero()).translation)
        for ending in ("ESC", "LEFTMOUSE"):
            yield from move(x, y)
            yield from press("G")
            for step in (1, 2, 3):
                yield from move(x + 60 * step, y - 30 * step)
                assert_stands()
                miss = pixels_from(hero(), (x + 60 * step, y - 30 * step))
                assert miss < 40, f"it is {miss:.0f} pixels from the mouse"
            yield from press(ending)
            assert (state() == before) == (ending == "ESC")
        yield from is_one_undo_step(before)


def hasty_grab() -> Steps:
    """The last move and the click arrive together."""
    yield from look_at_hero(240)
    before, (x, y) = state(), pixel_of(world_of(hero()).translation)
    yield from move(x, y)
    yield from press("G")
    yield from move(x - 40, y)
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x - 150, y=y)
    yield from button("PRESS", (x - 150, y))
    yield from button("RELEASE", (x - 150, y))
    assert pixels_from(hero(), (x - 150, y)) < 40
    yield from is_one_undo_step(before)


def rotate() -> Steps:
    yield from look_at_hero(240)
    before, world = state(), world_of(hero())
    x, y = pixel_of(world.translation)
    yield from move(x + 150, y)
    yield from press("R")
    yield from move(x + 100, y + 100)
    yield from press("LEFTMOUSE")
    assert pixels_from(hero(), (x, y)) < 25, "it did not turn on the spot"
    assert 0.3 < world_of(hero()).col[1].xyz.angle(world.col[1].xyz) < 0.9
    assert_stands()
    yield from is_one_undo_step(before)


def gizmo() -> Steps:
    area().spaces.active.show_gizmo_object_translate = True
    yield from look_at_hero(200)
    before, place, up = state(), world_of(hero()).translation, up_at(hero())
    axis = min(map(Vector, np.eye(3).tolist()), key=lambda each: abs(each.dot(up)))
    center = np.array(pixel_of(place))
    way = np.subtract(pixel_of(place + axis), center)
    # The arrow is 75 pixels long where it lies flat in the view.
    flat = np.linalg.norm(pixel_of(place + view().view_rotation @ Vector((1, 0, 0))) - center)
    handle = center + way / flat * 70
    yield from move(*handle.astype(int).tolist())
    yield from drag([tuple((handle + way * n).astype(int).tolist()) for n in (0, 0.5, 1, 1.5)])
    done = context.window_manager.operators[-1].properties
    assert any(done.constraint_axis), "the mouse missed the gizmo"
    for _ in range(2):
        level = done.value - done.value.project(up)
        assert (world_of(hero()).translation - place - level).length < 0.25 * level.length
        assert_stands()
        done.value *= 2  # as in Adjust Last Operation
        with context.temp_override(window=window(), area=area(), region=region()):
            OPS.ed.undo_redo("EXEC_DEFAULT", True)
        yield from settle()
    assert_stands()
    yield from is_one_undo_step(before)
    area().spaces.active.show_gizmo_object_translate = False


def place_character() -> Steps:
    yield from look_at_hero(120)
    before, pixel = state(), middle(-170, 60)
    yield from start_tool("place_character")
    yield from drag([pixel, middle(0, 0)], let_go=False)
    yield from press("ESC")
    yield from button("RELEASE", pixel)
    assert state() == before
    assert not window().modal_operators
    yield from start_tool("place_character")
    yield from click(*pixel)
    assert pixels_from(hero(), pixel) < 5
    assert_stands()
    yield from is_one_undo_step(before)


def draw_route() -> Steps:
    yield from look_at_hero(50)
    before = state()
    stroke = [middle(x, round(70 * np.sin(x / 70))) for x in range(-240, 241, 20)]
    yield from start_tool("draw_route")
    yield from drag(stroke[:4], let_go=False)
    yield from press("RIGHTMOUSE")
    yield from button("RELEASE", stroke[3])
    assert state() == before
    yield from start_tool("draw_route")
    yield from drag(stroke[:15], shift=True)
    yield from drag(stroke[15:])
    curve = hero().nebula.walk.curve
    points = curve.data.splines[0].bezier_points
    for point, pixel in ((points[0], stroke[0]), (points[-1], stroke[-1])):
        assert np.abs(np.subtract(pixel_of(world_of(curve) @ point.co), pixel)).max() < 3
    assert min(pixels_from(hero(), pixel) for pixel in stroke) < 15, "it is not on the route"
    assert_stands()
    yield from is_one_undo_step(before)


def edit_route() -> Steps:
    yield from select(hero().nebula.walk.curve)
    before = world_of(hero()).translation
    yield from hover_view()
    yield from press("TAB")
    yield from press("A")
    yield from move(*middle(0, 0))
    yield from press("G")
    yield from move(*middle(0, -90))
    during = world_of(hero()).translation
    assert (during - before).length > 0.5, "the walker did not follow the edit"
    yield from press("LEFTMOUSE")
    yield from press("TAB")
    assert (world_of(hero()).translation - during).length < 1e-3
    assert_stands()


def place_site() -> Steps:
    ship = module("assets.ship").add_ship(scene())
    ship.location, ship.nebula.flight.enabled = (18, 0, -10), True
    leg = ship.nebula.flight.legs.add()
    leg.kind, leg.frame_end = "LAND", 110
    yield from select(ship)
    yield from look_at_hero(120)
    before, pixel = state(), middle(150, -100)
    yield from start_tool("place_site")
    yield from click(*pixel)
    assert pixels_from(scene().objects["Ship"], pixel) < 15
    yield from is_one_undo_step(before)


def drag_under_a_crowd() -> Steps:
    """The crowd waits for the mouse to rest, and then catches up before the drag has ended."""
    backlog, api = module("workflows.preview.backlog"), module("api")
    model = module("assets.mannequin").add_mannequin(scene())
    crowd = api.add_crowd(model, planet(), 14)
    yield from select(planet())
    yield from look_at_hero(20, 40)
    member, (x, y) = crowd.members[-1], middle(0, 0)
    before = world_of(member).translation
    yield from move(x, y)
    yield from press("G")
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x + 40, y=y)
    yield from until(backlog.is_waiting, "the crowd is left behind")
    yield from until(lambda: (world_of(member).translation - before).length > 0.01, "it follows")
    yield from press("ESC")
    yield from until(lambda: (world_of(member).translation - before).length < 1e-4, "it is back")


def lose_the_planet() -> Steps:
    """As another window might delete it. The tool must end, and take its drawing with it."""
    scene().nebula.live = False
    yield from select(hero())
    yield from start_tool("draw_route")
    yield from move(*middle(0, -50))
    say("quiet until here")  # the tool says why it has stopped
    bpy.data.objects.remove(planet())
    yield from move(*middle(10, -50))
    yield from settle()
    assert not window().modal_operators


if __name__ == "__main__":
    perform(
        install,
        set_up,
        overlay,
        never_renders,
        setting,
        grab,
        hasty_grab,
        rotate,
        gizmo,
        place_character,
        draw_route,
        edit_route,
        place_site,
        drag_under_a_crowd,
        lose_the_planet,
    )
