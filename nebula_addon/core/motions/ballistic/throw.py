"""A prop that is thrown or dropped, and then lies where it lands."""

from ...world.bodies import RigidPose, settled
from .arc import Jumps, Takeoff, flown, leap


def throw(jumps: Jumps, own_world: RigidPose, start_index: int) -> tuple[RigidPose, Takeoff | None]:
    """A prop's poses over the timeline, and the take-off from which it never lands, if any."""
    whole = RigidPose(own_world.position.copy(), own_world.frame.copy())
    poses = RigidPose(whole.position[start_index:], whole.frame[start_index:])
    free_from, lost = 0, None
    for takeoff in jumps.takeoffs:
        jumps.check_landed(takeoff, free_from)
        arc, rest = leap(jumps, takeoff, poses), None
        free_from = takeoff.step + len(arc.middle)
        if arc.landing:
            body, ground, step, spot = arc.landing
            riding = body.to_world(settled(ground, spot, jumps.hull), slice(step, None))
            poses.position[step:], poses.frame[step:] = riding
            rest = RigidPose(riding.position[0], riding.frame[0])
        else:
            lost = takeoff
        in_air = slice(takeoff.step, free_from)
        poses.position[in_air], poses.frame[in_air] = flown(jumps, arc, rest)
    return whole, lost
