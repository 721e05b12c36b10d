import bmesh
import bpy
import numpy as np
import pytest

from nebula_addon.assets.lighting import light_scene
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.planet import add_planet, scatter_scenery
from nebula_addon.assets.render import render_movie, render_still
from nebula_addon.assets.ship import add_ship
from nebula_addon.core.errors import NebulaError


def points(mesh_object):
    evaluated = mesh_object.evaluated_get(bpy.context.evaluated_depsgraph_get())
    found = np.empty((len(evaluated.data.vertices), 3), dtype=np.float32)
    evaluated.data.vertices.foreach_get("co", found.ravel())
    return found


def play(scene, rig, clip):
    """The body's vertices on each frame of a clip, shaped (frames, vertices, 3)."""
    rig.animation_data.action = action = bpy.data.actions[clip]
    first, last = map(int, action.frame_range)
    frames = []
    for frame in range(first, last + 1):
        scene.frame_set(frame)
        frames.append(points(rig.children[0]))
    return np.array(frames)


def add_camera(scene, location, rotation=(0, 0, 0)):
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.location, scene.camera.rotation_euler = location, rotation
    scene.collection.objects.link(scene.camera)


def render_settings(scene):
    render = scene.render
    return [
        (setting.identifier, str(getattr(owner, setting.identifier)))
        for owner in (scene, render, render.image_settings, render.ffmpeg, scene.cycles)
        for setting in owner.bl_rna.properties
        if setting.type not in {"POINTER", "COLLECTION"} and setting.identifier != "use_nodes"
    ]


def pixels(path):
    image = bpy.data.images.load(str(path))
    width, height = image.size
    return np.array(image.pixels[:]).reshape(height, width, -1)[..., :3]


@pytest.mark.parametrize(("seed", "relief"), [(0, 0.04), (1, 0.04), (2, 0.15), (3, 0.0)])
def test_planet_is_closed_and_walkable(scene, seed, relief):
    planet = add_planet(scene, radius=6, relief=relief, seed=seed)
    ground = bmesh.new()
    ground.from_mesh(planet.data)
    assert all(edge.is_contiguous for edge in ground.edges)
    slopes = np.degrees([face.normal.angle(face.calc_center_median()) for face in ground.faces])
    assert slopes.max() < 30
    assert np.quantile(slopes, 0.9) < 15
    radii = np.linalg.norm(points(planet), axis=1)
    assert (radii.min(), radii.max()) == pytest.approx((6 - 6 * relief, 6 + 6 * relief), abs=1e-4)


def test_a_seed_always_gives_the_same_planet(scene):
    first, again, other = (points(add_planet(scene, seed=seed)) for seed in (4, 4, 5))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize("setting", ["radius", "relief", "seed"])
def test_impossible_planet_names_the_setting(scene, setting):
    with pytest.raises(NebulaError, match=setting):
        add_planet(scene, **{setting: -1})


def test_scenery_keeps_off_the_route(scene):
    planet = add_planet(scene, radius=6)
    scenery = scatter_scenery(scene, planet, keep_clear=lambda at: np.abs(at[:, 0]) < 2)
    assert scenery.parent == planet
    assert np.abs(points(scenery)[:, 0]).min() > 1.2
    bare = scatter_scenery(scene, planet, keep_clear=lambda at: np.ones(len(at), dtype=bool))
    assert not bare.data.vertices


def test_ship_stands_on_its_origin(scene):
    hull = points(add_ship(scene))
    assert hull[:, 2].min() == pytest.approx(0, abs=1e-6)
    assert np.ptp(hull[:, 1]) == pytest.approx(2.2, abs=0.05)


def test_mannequin_stands_1_8_tall(scene):
    rig = add_mannequin(scene)
    assert rig.animation_data.action.name == "Walk"
    rig.data.pose_position = "REST"
    heights = points(rig.children[0])[:, 2]
    assert (heights.min(), heights.max()) == pytest.approx((0, 1.8), abs=1e-3)


def test_mannequin_leaves_mode_selection_and_frame_alone(scene):
    bpy.ops.object.armature_add(enter_editmode=True)
    users_rig = bpy.context.object
    scene.frame_set(40)
    assert add_mannequin(scene).mode == "OBJECT"
    assert (bpy.context.object, users_rig.mode, scene.frame_current) == (users_rig, "EDIT", 40)
    assert bpy.context.selected_objects == [users_rig]
    assert list(bpy.data.scenes) == [scene]


@pytest.mark.parametrize("clip", ["Walk", "Run", "Idle"])
def test_clip_loops_above_the_ground(scene, clip):
    rig = add_mannequin(scene)
    body = play(scene, rig, clip)
    assert body[..., 2].min() > -1e-4
    assert np.abs(body[0] - body[-1]).max() < 1e-5
    scene.frame_set(scene.frame_current + 5)
    assert np.abs(points(rig.children[0]) - body[5]).max() < 1e-5


@pytest.mark.parametrize(
    ("clip", "speed", "stance"), [("Walk", 1.25, 0.6), ("Run", 3.2, 0.35), ("Idle", 0.0, 1.0)]
)
@pytest.mark.parametrize("rate", [(24, 1), (25, 1), (30, 1.001), (60, 1)])
def test_whatever_touches_the_ground_moves_with_it(scene, clip, speed, stance, rate):
    scene.render.fps, scene.render.fps_base = rate
    body = play(scene, add_mannequin(scene), clip)
    touching = body[..., 2] < 1e-5
    planted = touching[:-1] & touching[1:]
    assert np.abs(np.diff(body, axis=0)[planted] - (0, speed * rate[1] / rate[0], 0)).max() < 1e-4
    left_foot_down = (touching & (body[..., 0] > 0)).any(axis=1)
    assert left_foot_down[:-1].mean() == pytest.approx(stance, abs=0.05)


@pytest.mark.parametrize("fps", [24, 25, 30, 60])
def test_walking_knee_neither_locks_nor_crouches(scene, fps):
    scene.render.fps = fps
    bones = add_mannequin(scene).pose.bones
    bends = []
    for frame in range(1, 26 * fps // 24 + 1):
        scene.frame_set(frame)
        bends.append(np.degrees(bones["thigh.L"].vector.angle(bones["shin.L"].vector)))
    assert min(bends) > 4
    assert max(bends[: len(bends) // 2]) < 20
    assert 55 < max(bends) < 68


@pytest.mark.slow
def test_still_shows_a_plain_mesh_on_the_night_side(scene, tmp_path):
    bpy.ops.mesh.primitive_cube_add()
    light_scene(scene, sun_direction=(0, 0, -1))
    add_camera(scene, (0, 0, 12))
    scene.render.image_settings.color_depth = "16"
    before = render_settings(scene)
    render_still(scene, tmp_path / "still.jpg", frame=7)
    assert render_settings(scene) == before
    picture = pixels(tmp_path / "still.jpg")
    assert picture.shape == (720, 1280, 3)
    assert picture[360, 640].min() > 0.4 > np.median(picture)


@pytest.mark.slow
def test_movie_is_h264_and_leaves_no_trace(scene, tmp_path):
    add_ship(scene)
    light_scene(scene, sun_direction=(1, -1, 1))
    add_camera(scene, (0, 0, 6))
    scene.frame_end = 2
    scene.render.image_settings.file_format = "OPEN_EXR"
    before = render_settings(scene)
    render_movie(scene, tmp_path / "new" / "shot.mp4")
    assert render_settings(scene) == before
    assert not bpy.data.node_groups
    assert b"avc1" in (tmp_path / "new" / "shot.mp4").read_bytes()
    movie = bpy.data.movieclips.load(str(tmp_path / "new" / "shot.mp4"))
    assert (tuple(movie.size), movie.frame_duration) == ((640, 360), 2)


@pytest.mark.slow
def test_still_of_another_scene_shows_the_frame_asked_for(tmp_path):
    other = bpy.data.scenes.new("Other")
    add_camera(other, (0, 0, 6))
    ship = add_ship(other)
    for frame, x in ((1, 50), (9, 0)):
        ship.location.x = x
        ship.keyframe_insert("location", frame=frame)
    render_still(other, tmp_path / "still.png", frame=9)
    assert pixels(tmp_path / "still.png")[360, 640].max() > 0.1


@pytest.mark.slow
def test_render_without_a_camera_says_so(scene, tmp_path):
    with pytest.raises(NebulaError, match="no camera"):
        render_still(scene, tmp_path / "still.png", frame=1)
