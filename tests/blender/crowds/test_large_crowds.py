"""A large crowd keeps its helpers and emptied actions for reuse, and none of them is saved."""

import bpy
import pytest

import nebula_addon
from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.bakes import spares
from nebula_addon.write import proxies
from support.crowds import all_data
from support.scenes import add_box, assert_same, reopen, worlds
from support.worlds import add_world

pytestmark = pytest.mark.every_version

FRAMES, COUNT = [30, 4], 6


@pytest.fixture
def ring(monkeypatch):
    for module in (spares, proxies):
        monkeypatch.setattr(module, "MOST_REMOVED", COUNT - 1)
    rock = add_box("Rock", (40, 0, 0), (0.5, 0.3, 0.2))
    return api.add_crowd(rock, add_world(), COUNT, kind="RING")


def helpers():
    return {obj.session_uid for obj in bpy.data.objects if proxies.is_proxy(obj)}


def test_baking_and_clearing_again_and_again_makes_nothing_new(ring):
    piece = ring.members[2]
    live, made = worlds(piece, FRAMES), helpers()
    for _ in range(3):
        api.bake()
        api.bake()
        assert piece.animation_data.action.name == f"{piece.name} Nebula"
        assert_same(worlds(piece, FRAMES), live)
        api.clear()
        assert_same(worlds(piece, FRAMES), live)
        assert helpers() == made
        assert len(bpy.data.actions) == 2 * COUNT


def test_a_note_on_one_baked_action_passes_to_no_other(ring):
    api.bake()
    first, second = (piece.animation_data.action for piece in ring.members[:2])
    first["note"], second.use_cyclic = 1, True
    api.clear()
    api.bake()
    actions = [piece.animation_data.action for piece in ring.members]
    assert not [action for action in actions if "note" in action or action.use_cyclic]


@pytest.mark.parametrize("is_baked", [False, True])
def test_a_saved_file_holds_none_of_them(ring, tmp_path, is_baked):
    name, live = ring.members[0].name, worlds(ring.members[0], FRAMES)
    api.bake()
    api.bake() if is_baked else api.clear()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "ring.blend"), copy=True)
    with bpy.data.libraries.load(str(tmp_path / "ring.blend")) as (saved, _):
        assert not [name for name in saved.objects if "Preview" in name]
        assert len(saved.actions) == COUNT * is_baked
    assert_same(worlds(reopen(tmp_path / "again.blend").objects[name], FRAMES), live)


def test_the_helpers_go_with_their_crowd_or_with_the_add_on(ring):
    worlds(ring.members[0], FRAMES)
    api.bake()
    ring = api.scatter_crowd(ring)
    worlds(ring.members[0], FRAMES)
    assert len(helpers()) == COUNT
    api.bake()
    nebula_addon.unregister()
    assert not helpers()


def test_more_walkers_than_can_be_held_are_refused_before_any_is_made(scene, planet):
    model = add_mannequin(scene)
    before = all_data()
    with pytest.raises(api.NebulaError, match=r"crowd\.count is 1,001.* 1,000 walkers"):
        api.add_crowd(model, planet, 1001)
    assert all_data() == before
