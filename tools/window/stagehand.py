"""What the window scripts do and see: the add-on, its scene, the mouse, and the screen."""

import importlib
import sys
from collections.abc import Generator
from typing import Any

import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from driver import (
    Point,
    Steps,
    area,
    context,
    move,
    press,
    region,
    settle,
    undo,
    window,
)
from mathutils import Vector

ZIP, SCRATCH = sys.argv[sys.argv.index("--") + 1 :]
PACKAGE = "bl_ext.user_default.nebula"
OPS: Any = bpy.ops


def install() -> Steps:
    with context.temp_override(window=window()):
        bpy.ops.extensions.package_install_files(
            filepath=ZIP, repo="user_default", enable_on_install=True
        )
    assert PACKAGE in context.preferences.addons
    yield from settle()


def module(name: str) -> Any:
    return importlib.import_module(f"{PACKAGE}.{name}")


def scene() -> Any:
    return window().scene


def hero() -> Any:
    return scene().objects["Mannequin"]


def planet() -> Any:
    return scene().objects["Planet"]


def view() -> Any:
    return area().spaces.active.region_3d


def world_of(obj: Any) -> Any:
    return obj.evaluated_get(window().view_layer.depsgraph).matrix_world.copy()


def pixel_of(place: Any) -> Point:
    x, y = np.array(location_3d_to_region_2d(region(), view(), place)).tolist()
    return region().x + round(x), region().y + round(y)


def pixels_from(obj: Any, pixel: Point) -> float:
    return float(np.linalg.norm(np.subtract(pixel_of(world_of(obj).translation), pixel)))


def middle(x: int, y: int) -> Point:
    return region().x + region().width // 2 + x, region().y + region().height // 2 + y


def up_at(obj: Any) -> Any:
    return (world_of(obj).translation - world_of(planet()).translation).normalized()


def select(obj: Any) -> Steps:
    for other in scene().objects:
        other.select_set(other == obj)
    window().view_layer.objects.active = obj
    yield from checkpoint()


def checkpoint() -> Steps:
    """What a script changes is no undo step until it says so."""
    yield from settle()
    with context.temp_override(window=window()):
        bpy.ops.ed.undo_push()


def look_at_hero(frame: int, distance: float = 12) -> Steps:
    scene().frame_set(frame)
    world = world_of(hero())
    view().view_location, view().view_distance = world.translation, distance
    view().view_rotation = world.to_quaternion() @ Vector((1, -0.6, 1.2)).to_track_quat("Z", "Y")
    yield from checkpoint()


def start_tool(name: str) -> Steps:
    """From the Properties editor, as its button would."""
    editor = {"area": area("PROPERTIES"), "region": region("WINDOW", "PROPERTIES")}
    with context.temp_override(window=window(), **editor):
        assert getattr(OPS.nebula, name)("INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}
    yield from settle()


def button(value: str, pixel: Point, **modifiers: bool) -> Steps:
    window().event_simulate("LEFTMOUSE", value, x=pixel[0], y=pixel[1], **modifiers)
    yield from settle()


def drag(pixels: list[Point], let_go: bool = True, **modifiers: bool) -> Steps:
    yield from move(*pixels[0])
    yield from button("PRESS", pixels[0])
    for pixel in pixels[1:]:
        yield from move(*pixel)
    if let_go:
        yield from button("RELEASE", pixels[-1], **modifiers)


def state() -> Any:
    found = {obj.name: np.array(world_of(obj)).round(3).tolist() for obj in scene().objects}
    return found, hero().nebula.walk.route


def is_one_undo_step(before: Any) -> Steps:
    after = state()
    assert after != before
    yield from undo()
    assert state() == before, "one undo did not take it back"
    yield from undo(redo=True)
    assert state() == after, "redo did not bring it back"
    yield from press("ESC")  # Simulated modifiers stay down until another key is pressed.


def assert_stands() -> None:
    world = world_of(hero())
    assert world.col[2].xyz.angle(up_at(hero())) < 0.02, "it is not upright"
    to_planet = world_of(planet()).inverted()
    nearest = planet().closest_point_on_mesh(to_planet @ world.translation)[1]
    assert (nearest - to_planet @ world.translation).length < 0.08, "it is off the ground"


def picture() -> Generator[float, None, Any]:
    """What is drawn over the 3D view's objects."""
    seen = []

    def read() -> None:
        size = region().width, region().height
        pixels = gpu.state.active_framebuffer_get().read_color(0, 0, *size, 4, 0, "UBYTE")
        pixels.dimensions = 4 * size[0] * size[1]
        seen.append(np.array(pixels).reshape(-1, 4))

    handle = bpy.types.SpaceView3D.draw_handler_add(read, (), "WINDOW", "POST_PIXEL")
    area().tag_redraw()
    yield from settle(5)
    bpy.types.SpaceView3D.draw_handler_remove(handle, "WINDOW")
    return seen[-1]


def viewport_render() -> Any:
    scene().render.resolution_percentage, scene().render.filepath = 25, f"{SCRATCH}/view.png"
    with context.temp_override(window=window(), area=area(), region=region()):
        bpy.ops.render.opengl()
    bpy.data.images["Render Result"].save_render(scene().render.filepath)
    image = bpy.data.images.load(scene().render.filepath)
    return np.array(image.pixels)
