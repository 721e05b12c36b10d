import numpy as np
import pytest

from nebula_addon.core.character.blend import blend
from nebula_addon.core.character.ground_fit.batch import BatchGround, PoseBatch
from nebula_addon.core.character.ground_fit.fit import fit_to_ground
from nebula_addon.core.character.schedule import schedule
from nebula_addon.core.math import rotations
from nebula_addon.core.math.arrays import length, smoothstep
from nebula_addon.core.math.local_frame import UP
from nebula_addon.core.math.signals import runs
from nebula_addon.core.math.transforms import Transforms, rigid
from nebula_addon.core.motions.ballistic import Jumps, Takeoff
from nebula_addon.core.motions.walk.plan import Walk
from nebula_addon.core.motions.walk.solve import Walker, solve_walkers
from nebula_addon.core.path.route import Route
from nebula_addon.core.world.bodies import Body
from nebula_addon.core.world.gravity import Source
from support.biped import FPS, NAMES, STAND, Biped, Slope, gait_of, travel

COUNT = 200
HILL = Slope(0.2, -0.3)


@pytest.fixture(scope="module")
def gait():
    return gait_of(idle=STAND)


def fit(rig, pose, trajectory, slope, crouch=0.0):
    """The fit, and the soles as the armature then poses them."""
    ground = BatchGround([slope.ground], np.zeros(COUNT, int), np.ones(COUNT))
    batch = PoseBatch(1, range(COUNT), range(COUNT), FPS)
    fitted = fit_to_ground(rig, pose, trajectory, ground, batch, crouch)
    return fitted, Biped().soles(fitted.channels, fitted.body.matrices() @ fitted.holder)


def assert_planted(soles, down, slope):
    """In each contact some corner of the sole rests still on the ground. None is ever in it."""
    heights = slope.height_of(soles).min(axis=-1)
    assert heights.min() > -1e-3
    assert heights[down].max() < 1e-3
    for foot in range(2):
        for contact in runs(down[:, foot]):
            assert length(np.diff(soles[contact, foot], axis=0)).min(axis=1).sum() < 2e-3


def test_a_walk_on_a_level_floor_is_left_as_it_was_made(gait):
    trajectory, progress = travel(Slope(), gait.walk.pace)
    pose = blend(gait.rig, schedule(gait, trajectory, progress, FPS))
    fitted, _ = fit(gait.rig, pose, trajectory, Slope())
    assert np.abs(fitted.channels.rotation - pose.rotation)[30:-30].max() < 0.02
    assert np.abs(fitted.channels.location - pose.location)[30:-30].max() < 0.01


@pytest.mark.parametrize("share", [0.5, 1, 1.3])
def test_a_walk_on_a_hillside_neither_slides_nor_sinks(gait, share):
    trajectory, progress = travel(HILL, share * gait.walk.pace)
    pose = blend(gait.rig, schedule(gait, trajectory, progress, FPS))
    assert_planted(fit(gait.rig, pose, trajectory, HILL)[1], pose.contact > 0, HILL)


def test_the_feet_of_a_pose_that_is_no_cycle_are_planted(gait):
    """It sways at random, and takes three steps of uneven length at uneven times."""
    random, steps = np.random.default_rng(0), np.arange(COUNT)
    pose, ahead = gait.idle.at(np.zeros(COUNT)), np.zeros((COUNT, 2))
    for foot, lifts, lands, way in (0, 31, 43, 0.2), (1, 70, 91, 0.45), (0, 140, 149, 0.1):
        swing = smoothstep(steps, lifts, lands)
        ahead[:, foot] += way * swing
        pose.foot_location[:, foot, 2] += 0.4 * swing * (1 - swing)
        pose.contact[lifts + 1 : lands, foot] = -0.1
    trajectory, _ = travel(HILL, np.gradient(ahead.mean(axis=1)))
    pose.base[..., 1] -= ahead - ahead.mean(axis=1, keepdims=True)
    pose.location[:, 1] += 0.02 * np.sin(steps[:, None] * random.uniform(0.05, 0.2, 3))

    fitted, soles = fit(gait.rig, pose, trajectory, HILL)

    assert_planted(soles, pose.contact > 0, HILL)
    assert (np.transpose(fitted.is_down) == (pose.contact > 0)).all()
    assert HILL.height_of(soles)[pose.contact > 0].max() < 1e-3, "they lie flat on the slope"
    square_on = HILL.height_of(soles[80, 1]) * trajectory.normal[80, 2]
    assert square_on.min() == pytest.approx(0.1, abs=0.01)
    assert length(soles[-1] - soles[0]).mean(axis=1) == pytest.approx([0.3, 0.45], abs=0.01)


def test_a_foot_that_is_never_down_stays_up_while_the_other_is_planted(gait):
    pose = gait.idle.at(np.zeros(COUNT))
    pose.foot_location[:, 0, 2] += 0.2
    pose.contact[:, 0] = -0.5
    fitted, soles = fit(gait.rig, pose, travel(Slope(), 0.0)[0], Slope())
    assert not fitted.is_down[0].any()
    assert soles[:, 0, :, 2] == pytest.approx(0.2, abs=1e-6)
    assert soles[:, 1, :, 2] == pytest.approx(0, abs=1e-6)


def test_a_crouch_lowers_the_hips_and_leaves_the_feet(gait):
    pose, trajectory = gait.idle.at(np.zeros(COUNT)), travel(HILL, 0.0)[0]
    (upright, soles), (low, same) = (fit(gait.rig, pose, trajectory, HILL, c) for c in (0, 0.2))
    drop = (upright.channels.location - low.channels.location)[:, 1, 2]
    assert drop == pytest.approx(0.2 * gait.rig.leg_length)
    assert same == pytest.approx(soles, abs=1e-6)


def test_in_the_air_the_feet_go_with_the_body_whatever_the_pose_says_of_contacts(gait):
    trajectory, steps = travel(HILL, 0.0)[0], np.arange(COUNT)
    rise = np.maximum((steps - 50) * (70 - steps), 0) / 100
    trajectory = trajectory._replace(
        position=trajectory.position + np.outer(rise, UP),
        normal=np.where(rise[:, None] > 0, UP, trajectory.normal),
        airborne=rise > 0,
    )
    fitted, soles = fit(gait.rig, gait.idle.at(np.zeros(COUNT)), trajectory, HILL)
    assert (np.array(fitted.is_down) == (rise == 0)).all()
    assert np.abs(HILL.height_of(soles) - rise[:, None, None]).max() < 1e-3


def test_a_jumper_keeps_to_its_arc_and_is_planted_before_and_after(gait):
    floor, world, turn_rate = Slope(), np.tile(np.eye(4), (COUNT, 1, 1)), np.zeros(2 * COUNT)
    source = Source("Floor", world, np.full(COUNT, 8.0), 1, "CONSTANT", shape=floor.ground.shape)
    bodies = (Body("Floor", world, source, floor.ground, 1e3),)
    takeoffs = (Takeoff(0, 40, 4.1 * UP),)
    jumps = Jumps("Biped", takeoffs, bodies, np.zeros((1, 3)), np.ones(COUNT), "STRONGEST", FPS)
    walk = Walk("Floor", world, floor.ground, gait, Route(), turn_rate)
    start = rigid(rotations.IDENTITY, np.zeros(3))

    (motion,) = solve_walkers([Walker(walk, start, jumps)], 0, range(COUNT), FPS)

    seconds = np.arange(1, 25) / FPS
    assert np.flatnonzero(~motion.grounded).tolist() == list(range(41, 65))
    assert motion.position_world[41:65, 2] == pytest.approx(4.1 * seconds - 4 * seconds**2)
    nodes = [motion.bones[name][:3] for name in (NAMES[1], *NAMES[1:])]
    channels = Transforms(*(np.stack(values, axis=1) for values in zip(*nodes, strict=True)))
    soles, down = Biped().soles(channels, motion.world), np.zeros((COUNT, 2), bool)
    for falls in motion.footfalls:
        for lands, lifts in zip(falls.lands, falls.lifts, strict=True):
            down[max(lands, 0) : lifts, gait.rig.feet.index(falls.foot)] = True
    assert (down.any(axis=1) == motion.grounded).all()
    assert_planted(soles, down, floor)
    relative = soles - motion.position_world[:, None, None]
    assert length(np.diff(relative, axis=0)).max() < 0.15
