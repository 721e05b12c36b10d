"""A bake goes a chunk at a time, and can be dropped at any step."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.workflows.baking import bake
from support.scenes import (
    add_aligned,
    assert_same,
    key,
    snapshot,
    worlds,
)


@pytest.fixture
def fleet(ship, monkeypatch):
    """Each ship is a chunk of its own, and the first carries the last."""
    monkeypatch.setattr(bake, "_CHUNK_FRAMES", 1)
    ships = [ship, *(add_aligned(f"Ship {n}", (n, 3, 12), speed=0.5) for n in range(1, 4))]
    ships[-1].parent = ship
    return ships


def test_bake_in_chunks_gives_the_keys_of_a_bake_in_one(fleet, monkeypatch):
    report, in_chunks = api.bake(), [worlds(ship) for ship in fleet]
    monkeypatch.undo()
    assert api.bake().keys == report.keys
    assert_same(np.array(in_chunks), np.array([worlds(ship) for ship in fleet]), 1e-4, 1e-5)


@pytest.mark.parametrize("baked", [False, True])
def test_bake_that_is_cancelled_or_fails_late_changes_nothing(fleet, scene, baked):
    if baked:
        api.bake()
        key(fleet[0], "color", {1: (1, 0, 0, 1)})
    before, shown = snapshot(), worlds(fleet[1])
    scene.frame_set(before[1])
    wanted = [done for done in range(len(fleet)) for _scratch in range(4)]
    for count in range(1, len(wanted) + 1):
        steps = bake.baking(scene)
        assert [next(steps).done for _ in range(count)] == wanted[:count]
        assert len(bpy.data.scenes) == 1
        assert_same(worlds(fleet[1], [9, before[1]])[0], shown[8])
        steps.close()
        assert snapshot() == before
    fleet[-1].nebula.forward_axis = "Z"
    before = snapshot()
    with pytest.raises(api.NebulaError, match="forward_axis"):
        api.bake()
    assert snapshot() == before
