"""Measure how a vehicle's wheels meet the ground, as its keys will play them."""

from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.math import rotations
from ...core.math.arrays import Floats, Matrices
from ...core.math.rigid import Rigid
from ...core.math.transforms import invert
from ...core.motions.drive.measure import slip_and_sink
from ...core.quality import Measure
from ...core.world.pieces import as_it_moves, own_travel
from ...scene.evaluate.scratch import scratch_scene
from ...scene.read.bodies import Planet
from ...scene.read.vehicle import vehicle_objects
from ...scene.reader import SceneReader

_UNDEFORMING = 2  # tries at where ground that deforms had each hub at time zero


def measure_traction(
    reader: SceneReader, vehicle: Object, planet: Planet, frames: Floats
) -> tuple[Measure, Measure]:
    """Its slide and its sink. `planet` has a row for time zero, and then one for each frame."""
    motion, to_planet = reader.solved[vehicle.name_full], invert(planet.world[1:])
    rig, worlds = motion.vehicle, _wheel_worlds(reader, vehicle, frames)
    wheels = []
    for column, wheel in enumerate(rig.wheels):
        hub = rig.placement @ Rigid(rotations.inverse(wheel.straighten), wheel.hub)
        to_hub = invert(rig.parts[wheel.spinning[0]].rest) @ hub.matrices()
        wheels.append(Rigid.of(to_planet @ worlds[:, column] @ to_hub))
    hubs = np.stack([wheel.location for wheel in wheels], axis=1)
    steps = frames - motion.timeline.start
    ground = as_it_moves(planet.ground, steps)
    now = hubs
    for _ in range(_UNDEFORMING):
        shift = reader.with_deformation(partial(ground.surface.displacement, hubs, steps))
        hubs = now if shift is None else now - shift
    wheels = [wheel._replace(location=hubs[:, column]) for column, wheel in enumerate(wheels)]
    return slip_and_sink(rig, ground, wheels, own_travel(ground, hubs, steps), int(frames[0]))


def _wheel_worlds(reader: SceneReader, vehicle: Object, frames: Floats) -> Matrices:
    rig = reader.solved[vehicle.name_full].vehicle
    by_name = {obj.name_full: obj for obj in vehicle_objects(reader, vehicle)}
    parts = [rig.parts[wheel.spinning[0]] for wheel in rig.wheels]
    owners = [vehicle if part.is_bone else by_name[part.name] for part in parts]
    worlds: Any = np.empty((len(frames), len(parts), 4, 4))
    with scratch_scene(reader.scene, {o: bool(o.pose) for o in owners}, reader.solved) as scratch:
        for row, frame in enumerate(frames.tolist()):
            scratch.go_to(frame)
            for column, (part, owner) in enumerate(zip(parts, owners, strict=True)):
                posed = scratch.evaluated(scratch.copies[owner])
                world = posed.matrix_world
                worlds[row, column] = (
                    world @ posed.pose.bones[part.name].matrix if part.is_bone else world
                )
    return worlds
