"""The shot of docs/blocking.md, with simulated events. tools/window_test.py runs this."""

import math
import sys
from pathlib import Path
from typing import Any

from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parent))
from driver import (
    Steps,
    area,
    click,
    click_button,
    context,
    enter,
    find_button,
    hover_view,
    move,
    perform,
    press,
    region,
    settle,
    undo,
    window,
)
from session import assert_same, joints, open_the_sidebar, shows, three_clicks
from stagehand import (
    OPS,
    checkpoint,
    drag,
    hero,
    install,
    look_at_hero,
    module,
    pixel_of,
    planet,
    scene,
    select,
    start_tool,
    view,
    world_of,
)

# Frames, and degrees round the planet: ahead of the start, and then to the left.
_MARKS = {32: (0, 0), 94: (17, 0), 194: (17, 0), 218: (17, 8), 324: (17, 88), 350: (17, 96)}
_GRIP = 150


def ground_at(ahead: float, left: float) -> Any:
    ahead, left = math.radians(ahead), math.radians(left)
    up = math.cos(left) * Vector((0, -math.sin(ahead), math.cos(ahead)))
    up.x = math.sin(left)
    return world_of(planet()) @ planet().ray_cast(100 * up, -up)[1]


def look_down_on(place: Any, frame: int) -> Steps:
    scene().frame_set(frame)
    view().view_location, view().view_distance = place, 8
    view().view_rotation = (place - world_of(planet()).translation).to_track_quat("Z", "Y")
    yield from checkpoint()


def hand() -> Any:
    posed = hero().evaluated_get(window().view_layer.depsgraph)
    return posed.matrix_world @ posed.pose.bones["hand.R"].tail


def marks() -> Steps:
    scene().frame_end = 372
    for frame, degrees in _MARKS.items():
        yield from look_down_on(place := ground_at(*degrees), frame)
        yield from click_button("be_here", across=0.25)
        yield from click(*pixel_of(place))
    for frame, degrees in _MARKS.items():
        scene().frame_set(frame)
        miss = (world_of(hero()).translation - ground_at(*degrees)).length
        assert miss < 0.1, f"it is {miss:.2f} from its mark on frame {frame}"


def turn() -> Steps:
    yield from look_at_hero(96)
    came = world_of(hero())
    yield from hover_view()
    yield from press("I")
    yield from look_down_on(came.translation, 120)
    x, y = pixel_of(came.translation)
    yield from move(x + 150, y)
    yield from press("R")
    for dx, dy in ((100, 100), (0, 150)):
        yield from move(x + dx, y + dy)
    yield from press("LEFTMOUSE")
    yield from press("I")
    scene().frame_set(128)
    turned = math.degrees(world_of(hero()).col[1].xyz.angle(-came.col[0].xyz))
    assert turned < 3, f"it faces {turned:.0f}° from its left"
    assert (world_of(hero()).translation - came.translation).length < 0.01, "it left its mark"


def acts() -> Steps:
    for frame, clip in ((126, "Pick Up"), (218, "Wave")):
        yield from look_at_hero(frame)
        x, y = yield from find_button("add_act")
        yield from click(x, y)
        yield from click(x - 60, y + 10)  # the dialog's Clip field
        yield from enter(clip)
        yield from move(x - 60, y + 40)  # or Return would open the field again
        yield from press("RET")
        strip = hero().animation_data.nla_tracks[-1].strips[0]
        assert (strip.action.name, strip.frame_start) == (clip, frame)


def footprint() -> Steps:
    before = module("api").footprints(hero())
    index = next(index for index, step in enumerate(before) if step.frame_down > 55)
    step = before[index]
    yield from look_down_on(step.location, step.frame_down)
    yield from click_button("move_footprint", across=0.75)
    goal = step.location + Vector((0.1, 0, 0))
    yield from drag([pixel_of(step.location.lerp(goal, share)) for share in (0, 0.5, 1)])
    assert (module("api").footprints(hero())[index].location - goal).length < 0.03
    yield from undo()
    assert not hero().nebula.walk.footprints
    yield from press("ESC")  # Simulated modifiers stay down until another key is pressed.


def carry() -> Steps:
    yield from look_at_hero(_GRIP)
    yield from look_down_on(grip := hand(), _GRIP)
    with context.temp_override(window=window(), area=area()):
        OPS.mesh.primitive_cone_add(vertices=5, radius1=0.06, depth=0.3)
    prop = window().view_layer.objects.active
    yield from checkpoint()
    yield from start_tool("place_character")
    yield from click(*pixel_of(grip))
    lying = world_of(prop)
    holds = prop.constraints.new("CHILD_OF")
    holds.target, holds.subtarget = hero(), "hand.R"
    yield from settle()
    with context.temp_override(window=window(), area=area("PROPERTIES")):
        OPS.constraint.childof_set_inverse(constraint=holds.name, owner="OBJECT")
    yield from settle()
    for frame in (_GRIP - 1, _GRIP):
        holds.influence = frame == _GRIP
        holds.keyframe_insert("influence", frame=frame)
    for frame in (1, _GRIP, 260):
        scene().frame_set(frame)
        place = world_of(prop).translation
        assert ((place - lying.translation).length < 1e-3) == (frame <= _GRIP)
        assert ((place - hand()).length < 0.15) == (frame >= _GRIP), (place - hand()).length
    yield from select(hero())


def jump() -> Steps:
    scene().frame_set(290)
    height = (hand() - world_of(planet()).translation).length
    yield from look_at_hero(280)
    with context.temp_override(window=window(), area=area(), region=region()):
        OPS.nebula.takeoff_add()
    scene().frame_set(290)
    assert (hand() - world_of(planet()).translation).length > height + 0.5


def film() -> Steps:
    yield from click_button("add_camera")
    frames = 100, _GRIP, 240, 290
    live = [joints(frame) for frame in frames]
    yield from click_button("nebula.bake(", across=0.25)
    yield from shows("Baked")
    for frame, previewed in zip(frames, live, strict=True):
        assert_same(joints(frame), previewed)


if __name__ == "__main__":
    perform(
        install, open_the_sidebar, three_clicks, marks, turn, acts, footprint, carry, jump, film
    )
