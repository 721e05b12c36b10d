"""The settings that only some kinds of crowd have a use for."""

_ORBITS = ("inner_radius", "outer_radius", "inclination", "period")
_GOING = ("spread", "target_distance", "speed", "speed_variation", "max_slope")

NUMBERS = {
    "WALKERS": ("spacing", *_GOING),
    "FLEET": (*_ORBITS, "spacing"),
    "RING": (*_ORBITS, "tumble"),
}
POINTERS = {"WALKERS": ("target", "ground", "obstacles"), "FLEET": (), "RING": ()}


def unused_by(kind: str) -> set[str]:
    own = {each: {*NUMBERS[each], *POINTERS[each]} for each in NUMBERS}
    return set().union(*own.values()) - own[kind]
