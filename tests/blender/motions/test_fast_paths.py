"""Each fast path gives what the general one does."""

import zlib

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.core.math import rotations
from nebula_addon.core.math.arrays import length, unit
from nebula_addon.core.math.rotation_modes import to_channels
from nebula_addon.core.motions.align import correction
from nebula_addon.core.motions.align.parallel_transport import aligned_frames
from nebula_addon.engine import solve
from nebula_addon.kinds import align, align_step
from nebula_addon.scene.animation import curves, keys
from nebula_addon.scene.bakes.record import record_of
from nebula_addon.scene.reader import SceneReader
from support.cast import add_character, on_rough_planet
from support.scenes import (
    add_aligned,
    add_object,
    add_orbiter,
    add_source,
    assert_same,
    configure,
    evaluated,
    key,
    keys_of,
    worlds,
)
from support.worlds import add_shaped

EDITS = {
    "automatic": lambda curve, point, random: None,
    "linear and constant": lambda curve, point, random: configure(
        point, interpolation=random.choice(["LINEAR", "CONSTANT", "BEZIER"])
    ),
    "free handles": lambda curve, point, random: configure(
        point,
        handle_left_type="FREE",
        handle_right_type="FREE",
        handle_left=np.array(point.co) - random.uniform(1.3, 5, 2),
        handle_right=np.array(point.co) + random.uniform(1.3, 5, 2),
    ),
    "overlong handles": lambda curve, point, random: configure(
        point, handle_right_type="FREE", handle_right=np.array(point.co) + random.uniform(0, 40, 2)
    ),
    "easing": lambda curve, point, random: configure(point, interpolation="ELASTIC"),
    "out of order": lambda curve, point, random: configure(point, co=(random.uniform(0, 40), 1)),
    "extrapolated": lambda curve, point, random: configure(curve, extrapolation="LINEAR"),
    "modifier": lambda curve, point, random: curve.modifiers.new("NOISE"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_curves_evaluated_together_play_as_in_blender(edit):
    random, found = np.random.default_rng(1), []
    for count in (1, 2, 7, 7):
        obj, frames = add_object(), np.cumsum(random.uniform(9, 12, count)).round(count % 2)
        key(obj, "location", {frame: random.normal(size=3) * 9 for frame in frames}, "BEZIER")
        found += curves.active_curves(obj).values()
    for curve in found[::2]:
        for point in curve.keyframe_points:
            EDITS[edit](curve, point, random)
    frames = np.arange(-5, 100, 0.25)
    together = keys.evaluate_all([keys.read(curve) for curve in found], frames)
    alone = np.column_stack([keys.evaluate(curve, frames) for curve in found])
    assert np.abs(together - alone).max() < 5e-5  # Blender works in float32


def random_steps(kind, count=600, actors=12):
    random = np.random.default_rng(2)

    def wander(width, pace):
        drift = np.cumsum(random.normal(size=(count, actors, width)) * pace, axis=0)
        return unit(np.sin(drift + random.uniform(0, 9, (actors, width))))

    up, own = wander(3, 0.1), wander(4, 0.02 * (kind == "tumbling"))
    limit = np.tile(np.geomspace(0.003, 4, actors), (count, 1))
    limit[0, ::2], limit[100:120] = 2 * np.pi, 0
    up[200:230, ::3] = up[:9, 1] = 0
    if kind == "overturned":
        up[300:] = -up[299]
    if kind == "spinning":
        own = rotations.multiply(own, rotations.from_vector(wander(3, 0.1) * [0, 0, 3]))
    forward = correction.target_forward(wander(3, 0.2), up) * (kind in {"steered", "tumbling"})
    forward[400:420] = 0
    return correction.Steps(own, up, forward, limit)


def radians_apart(a, b):
    return length(rotations.to_vector(rotations.multiply(a, rotations.inverse(b)))).max()


@pytest.mark.parametrize("kind", ["still", "steered", "spinning", "tumbling", "overturned"])
def test_all_frames_at_once_align_as_one_after_another(kind):
    steps, stepped = random_steps(kind), []

    def stepper(some):
        stepped.append(some)
        return correction.step_together(some)

    expected = rotations.multiply(correction.step_together(steps), steps.own_frame)
    assert radians_apart(aligned_frames(steps, stepper), expected) < 1e-9
    assert bool(stepped) == (kind in {"tumbling", "overturned"})


def test_mathutils_steps_stay_with_numpy_over_ten_thousand_frames():
    steps = random_steps("tumbling", 10_000, 2)
    steps = steps._replace(target_forward=0 * steps.target_forward)
    apart = radians_apart(align_step.step_each(steps), correction.step_together(steps))
    assert np.degrees(apart) < 0.01


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "YXZ", "QUATERNION", "AXIS_ANGLE"])
@pytest.mark.parametrize("locked", [False, True])
def test_channels_of_many_are_those_of_each(mode, locked):
    turns = random_steps("tumbling").own_frame
    if locked:
        turns[50:60, 3] = rotations.from_vector(np.eye(3)["XYZ".find(mode[1])] * np.pi / 2)
    each = [to_channels(turns[:, index], mode) for index in range(turns.shape[1])]
    assert np.allclose(to_channels(turns, mode), np.stack(each, axis=1), rtol=0, atol=1e-9)


WORLDS = {
    "none": lambda: None,
    "one": add_source,
    "a moon in orbit": lambda: (
        add_source(),
        configure(add_orbiter(location=(15, 0, 0)).nebula.gravity, enabled=True, radius=4),
    ),
    "a turning box": lambda: key(
        add_shaped("BOX", range=9), "rotation_euler", {1: (0, 0, 0), 48: (1, 2, 0)}
    ),
}


@pytest.mark.parametrize("world", WORLDS)
def test_swarm_moves_as_its_members_do_alone(scene, monkeypatch, world):
    random = np.random.default_rng(3)
    configure(scene.nebula, live=False)
    WORLDS[world]()
    for number in range(24):
        ship = add_aligned(f"Ship {number}", speed=random.choice([0, 1, 8, 99]))
        configure(ship.nebula.align, heading=random.choice(["FREE", "PATH"]))
        configure(ship.nebula.align, start_aligned=number % 5 > 0)
        configure(ship.nebula, up_axis=random.choice(["Z", "NEG_X"]))
        configure(ship, rotation_euler=random.normal(size=3), scale=random.uniform(0.5, 2, 3))
        ship.rotation_mode = random.choice(["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
        if number % 6:
            key(ship, "location", {f: random.normal(size=3) * 9 for f in (9, 20, 44)}, "BEZIER")
        if number % 4 == 0:
            key(ship, "rotation_euler", {f: random.normal(size=3) for f in (1, 48)}, "BEZIER")
    scene.nebula.start_frame = 5

    def motions():
        reader = SceneReader(scene)
        return solve.solve(reader, reader.actors, 1, 48)

    # Both get the same curves: a heading that eases to a stop magnifies Blender's float32.
    monkeypatch.setattr(
        curves, "evaluate", lambda curve, at: keys.evaluate_all([keys.read(curve)], at)[:, 0]
    )
    with monkeypatch.context() as patch:
        patch.setattr(align, "_member", lambda *_: None)
        general = motions()
    fast = motions()
    for name in (name for name in fast if name.startswith("Ship")):
        a, b = fast[name], general[name]
        assert a.felt.overridden is None and b.felt.overridden is not None  # each took its path
        assert_same(a.world[:48], b.world[:48], degrees=1e-3, distance=1e-9)
        for path, values in a.channels.by_path().items():
            assert np.allclose(values[:48], b.channels.by_path()[path][:48], atol=1e-4), name
        assert np.array_equal(a.felt.ruler[:48], b.felt.ruler[:48])


def test_only_what_nebula_changes_is_keyed_and_the_preview_agrees_between_frames():
    add_source()
    ship = add_aligned()
    key(ship, "location", {1: (0, 0, 12), 4: (9, 0, 9), 48: (12, 0, 0)}, "BEZIER")
    key(ship, "scale", {1: (1, 1, 1), 4: (3, 3, 3)}, "BEZIER")
    own, previewed = keys_of(ship), worlds(ship, [1.5, 3.25])
    assert api.bake().keys == 48 + 2
    assert {c: points for c, points in keys_of(ship).items() if c in own} == own
    assert np.allclose(worlds(ship, [1.5, 3.25]), previewed, atol=1e-5)


def test_bones_at_rest_get_no_keys_and_checksums_are_those_of_the_curves():
    rig, _ = add_character("mannequin")
    on_rough_planet(rig, seconds=1)
    rig.pose.bones["head"].scale.x = 2
    api.bake()
    baked = curves.active_curves(rig)
    assert ('pose.bones["shin.L"].scale', 0) not in baked
    for path, index, checksum in record_of(rig).keyed:
        curve = baked[path, index]
        parts = [curves.key_values(curve, name).tobytes() for name in ("co", "interpolation")]
        assert checksum == curves.checksum(curve)
        assert checksum == zlib.crc32(b"".join([*parts, b"[True, 'CONSTANT']"]))


def test_bake_shows_without_a_change_of_frame_and_leaves_the_rest_unevaluated(scene):
    scene.nebula.live = False
    add_source()
    ship, bystander = add_aligned(location=(12, 0, 0)), add_object("Bystander")
    evaluations = []
    bpy.app.driver_namespace["counted"] = lambda frame: evaluations.append(frame) or 0
    bystander.driver_add("location", 0).driver.expression = "counted(frame)"
    scene.frame_set(2)
    assert evaluations
    evaluations.clear()
    api.bake()
    assert not evaluations
    assert evaluated(ship).matrix_world.col[2].x == pytest.approx(1)
