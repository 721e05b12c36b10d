import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.rover import add_rover
from support.command_line import load, save, write_shots
from support.scenes import places, worlds
from support.vehicles import add_floor


@pytest.mark.slow
def test_a_shot_file_sets_a_vehicle_by_any_of_its_parts(nebula):
    bpy.context.scene.frame_end = 25
    api.drive_on_planet(add_rover(bpy.context.scene), add_floor())
    save("rover.blend")
    write_shots(fast='file = "rover.blend"\nset."Rover Wheel FL".drive.speed = 5')
    assert nebula("run", "shots.toml", "-o", "out").status == 0
    assert nebula("check", "out/fast.blend", "--max-slide", 1).status == 0
    load("out/fast.blend")
    path = places(worlds(bpy.data.objects["Rover"], [1, 25]))
    assert np.linalg.norm(path[1] - path[0]) == pytest.approx(5, abs=0.01)
