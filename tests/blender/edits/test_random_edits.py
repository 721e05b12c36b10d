"""Random sequences of ordinary edits, played once under bakes and once with no bake or preview."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.scene.animation import curves
from support.drawing import states
from support.edits import BAKING, EDITS, LAST, actors, bake_all, build_shot, one_of
from support.inputs import poses
from support.scenes import files_in, play

SEQUENCES = 1, 3, 8  # the number of edits in each


def shown(objects=None):
    everything = (obj for obj in bpy.context.scene.objects if not obj.name.startswith("~"))
    ordered = sorted(everything if objects is None else objects, key=lambda obj: obj.name)
    return play(lambda: poses(ordered), [4, 1, LAST, bpy.context.scene.frame_current])


def own_work():
    """All that is the user's, and how it plays without Nebula."""

    def keys(action, slot):
        found = curves.curves_of(action, slot).items()
        return {channel: curves.checksum(curve) for channel, curve in found}

    def describe(obj):
        data = obj.animation_data
        return {
            "constraints": [(each.name, each.mute) for each in obj.constraints],
            "keys": keys(data.action, curves.slot_of(data)) if data else {},
            "tracks": [(t.name, t.mute, len(t.strips)) for t in data.nla_tracks] if data else [],
            "clip": (clip := obj.nebula.walk.action) and keys(clip, curves.slots_of(clip)[0]),
        }

    scene = bpy.context.scene
    was_live, scene.nebula.live = scene.nebula.live, False
    played = shown()
    described = {obj.name: describe(obj) for obj in scene.objects}
    scene.nebula.live = was_live
    return described, played


def perform(seed, folder, with_bakes):
    """Yields after each few edits."""
    folder.mkdir()
    build_shot(folder / "shot.blend")
    bpy.context.scene.nebula.live = with_bakes
    files, random = files_in(folder), np.random.default_rng(seed)
    assert files
    for count in SEQUENCES:
        for step in range(count):
            baking, edit = one_of(BAKING, random) if step else bake_all, one_of(EDITS, random)
            index, *seeds = random.integers(1000, size=3)
            for act, own_seed in zip((baking, edit), seeds, strict=True):
                if with_bakes or act is edit:
                    obj = actors()[index % len(actors())]
                    print(act.__name__, obj.name)  # the steps, for a failure
                    act(obj, np.random.default_rng(own_seed))
                    bpy.context.view_layer.update()
                    assert files_in(folder) == files
        yield
        assert files_in(folder) == files


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_nothing_is_lost_or_stale(seed, tmp_path):
    plain = [own_work() for _ in perform(seed, tmp_path / "plain", with_bakes=False)]
    steps = perform(seed, tmp_path / "baked", with_bakes=True)
    for _, (expected, expected_play) in zip(steps, plain, strict=True):
        trusted = [obj for obj in actors() if states()[obj.name] != "Out of Date"]
        before = shown(trusted)
        api.bake()
        assert shown(trusted) == pytest.approx(before, abs=2e-4)
        first = shown()
        api.bake()
        assert shown() == pytest.approx(first, abs=1e-5)
        api.clear()
        assert shown() == pytest.approx(first, abs=2e-4)
        found, found_play = own_work()
        assert found == expected
        assert found_play == pytest.approx(expected_play, abs=1e-4)
