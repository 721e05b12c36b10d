"""A new user's first session. tools/window_test.py runs this inside Blender."""

import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))
from driver import (
    Steps,
    area,
    click,
    click_button,
    context,
    find_button,
    hover_view,
    perform,
    press,
    region,
    say,
    search,
    settle,
    undo,
    until,
    window,
)
from stagehand import SCRATCH, hero, install, module, pixel_of, scene


def state() -> str | None:
    """The mannequin's, as the list shows it."""
    entry = module("ui.watch").statuses_of(scene()).entries.get("Mannequin")
    return entry and entry.state.value


def shows(wanted: str) -> Steps:
    yield from until(lambda: state() == wanted, f"the list says {wanted}")


def is_baking() -> bool:
    return module("ui.bake_job").BakeJob.running is not None


def joints(frame: int | None = None) -> Any:
    if frame is not None:
        scene().frame_set(frame)
    posed = hero().evaluated_get(window().view_layer.depsgraph)
    return np.array([posed.matrix_world @ bone.tail for bone in posed.pose.bones])


def assert_same(a: Any, b: Any) -> None:
    assert np.abs(a - b).max() < 2e-4, f"the joints differ by {np.abs(a - b).max()}"


def contents() -> object:
    playing = [o.animation_data and o.animation_data.action for o in scene().objects]
    return bpy.data.actions.keys(), bpy.data.scenes.keys(), [a and a.name for a in playing]


def open_the_sidebar() -> Steps:
    yield from hover_view()
    yield from press("DEL")  # the cube
    say("quiet from here")
    yield from press("N")
    yield from until(lambda: region("UI").width > 1, "the sidebar is open")
    yield 0.5
    bar = region("UI")
    for y in range(bar.y + bar.height - 20, bar.y, -30):
        yield from click(bar.x + bar.width - 10, y)
        if bar.active_panel_category == "Nebula":
            return
    raise AssertionError("the sidebar has no Nebula tab")


def three_clicks() -> Steps:
    yield from click_button("add_mannequin", across=0.3)
    yield from click_button("add_planet")
    assert window().view_layer.objects.active.name == "Planet"
    yield from click(*pixel_of((0, 0, 1.3)))  # its chest
    yield from click_button("walk_on_planet")
    yield from shows("Live")


def playback() -> Steps:
    start = joints()
    yield from hover_view()
    yield from press("SPACE")
    yield from until(lambda: scene().frame_current > 30, "it has played a second")
    yield from press("SPACE")
    assert np.linalg.norm((joints() - start).mean(axis=0)) > 0.5, "it did not walk"


def undo_and_redo_while_it_plays() -> Steps:
    live = joints(20)
    yield from press("SPACE")
    for _ in range(3):
        yield from undo()
        assert not hero().nebula.walk.enabled
        yield from undo()
        yield from undo()
        assert "Planet" not in scene().objects
        for _ in range(3):
            yield from undo(redo=True)
        assert hero().nebula.walk.enabled
    yield from press("SPACE")
    assert_same(joints(20), live)


def bake_undo_and_redo() -> Steps:
    live, before = joints(40), contents()
    yield from click_button("nebula.bake(", across=0.25)
    yield from shows("Baked")
    assert_same(joints(40), live)
    baked = contents()
    yield from undo()
    yield from shows("Live")
    assert contents() == before
    assert_same(joints(40), live)
    yield from undo(redo=True)
    yield from shows("Baked")
    assert contents() == baked
    assert_same(joints(40), live)


def worst_frame() -> Steps:
    worst = scene().nebula.report.actors["Mannequin"].measures["slide"].frame
    scene().frame_set(worst + 5)
    yield from click_button("show_worst_frame", across=0.75)
    assert scene().frame_current == worst


def out_of_date_and_clear() -> Steps:
    scene().objects["Planet"].location.x += 0.5
    yield from shows("Out of Date")
    scene().objects["Planet"].location.x = 0
    yield from search("clear bake")
    yield from shows("Live")


def look_around() -> Steps:
    """Neither a look at the skin's panel nor Edit Mode outdates a bake, or stops the list."""
    for name in ("Mannequin Body", "Planet"):
        module("scene.selection").select_only(scene().objects[name], window().view_layer)
        yield from hover_view()
        for _ in range(2):
            yield from press("TAB")
            yield from [0.2] * 3
            assert state() == "Baked"
    module("scene.selection").select_only(hero(), window().view_layer)
    yield from settle()


def cancelled_render() -> Steps:
    live, render = joints(12), scene().render
    render.use_lock_interface = False
    yield from until(lambda: render.use_lock_interface, "Lock Interface is back on")
    context.preferences.view.render_display_type = "NONE"
    render.engine, render.resolution_percentage = "BLENDER_WORKBENCH", 10
    render.filepath = f"{SCRATCH}/render/"
    # With nothing worked out yet, the render's own thread has to solve the walk.
    module("engine.cache").forget_all()
    rendered: list[int] = []
    bpy.app.handlers.render_post.append(lambda *_: rendered.append(0))
    say("quiet until here")  # Blender names each frame that it saves
    # A render does not hear a simulated Esc, but it also stops when its window is closed.
    with context.temp_override(window=window(), area=area()):
        bpy.ops.wm.window_new()
    yield from settle()
    with context.temp_override(window=context.window_manager.windows[1]):
        bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
    yield from until(lambda: len(rendered) > 2, "three frames are rendered")
    with context.temp_override(window=context.window_manager.windows[1]):
        bpy.ops.wm.window_close()
    yield from until(lambda: not bpy.app.is_job_running("RENDER"), "the render has stopped")
    assert len(rendered) < scene().frame_end, "the render was not cancelled"
    assert np.abs(joints(60) - live).max() > 0.5
    assert_same(joints(12), live)


def cancelled_bake() -> Steps:
    scene().frame_end = 2500
    for number in range(1, 6):
        twin = hero().copy()
        twin.location.x += 2 * number
        scene().collection.objects.link(twin)
    yield from settle()
    before, view = contents(), area().spaces.active.region_3d
    distance = view.view_distance
    x, y = yield from find_button("nebula.bake(", across=0.25)
    for value in ("PRESS", "RELEASE"):
        window().event_simulate("LEFTMOUSE", value, x=x, y=y)
    yield from until(is_baking, "the bake has begun")
    window().event_simulate("MOUSEMOVE", "NOTHING", x=region().x + 200, y=region().y + 200)
    for key, ctrl in (("WHEELDOWNMOUSE", False), ("Z", True), ("ESC", False)):
        window().event_simulate(key, "PRESS", ctrl=ctrl, x=region().x + 200, y=region().y + 200)
    yield from until(lambda: not is_baking(), "the bake has stopped")
    assert view.view_distance > distance, "the view did not zoom during the bake"
    assert contents() == before


if __name__ == "__main__":
    perform(
        install,
        open_the_sidebar,
        three_clicks,
        playback,
        undo_and_redo_while_it_plays,
        bake_undo_and_redo,
        worst_frame,
        look_around,
        out_of_date_and_clear,
        cancelled_bake,
        cancelled_render,
    )
