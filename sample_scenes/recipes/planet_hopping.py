"""The mannequin leaps to a second planet, turns over, lands, and hops in its low gravity."""

from bpy.types import Scene

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.planet import add_planet

from ._dressing import add_fixed_camera, tint


def build(scene: Scene) -> None:
    scene.frame_end = 240
    home, other = add_planet(scene, radius=4), add_planet(scene, radius=2.6, seed=5, name="Other")
    other.location = (0, -9.6, 6.6)
    other.nebula.gravity.enabled, other.nebula.gravity.surface_gravity = True, 5
    tint(other, (0.75, 0.3, 0.16))
    mannequin = add_mannequin(scene)
    mannequin.location.z = 4
    own = api.walk_on_planet(mannequin, home).nebula
    own.jump.enabled, own.align.speed = True, 4
    for frame, speed in ((48, 5.8), (150, 2.2)):
        takeoff = own.jump.takeoffs.add()
        takeoff.frame, takeoff.velocity = frame, (0, 0, speed)
    add_fixed_camera(scene, (-25, -6, 7), (0, -5, 5.6))
