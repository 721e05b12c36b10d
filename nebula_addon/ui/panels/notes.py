"""A word or sign beside a number that would mislead without it."""

from typing import Any

from ...scene.bakes.authored import Authored

_AUTO, _ENDLESS = "Auto", "∞"
# By group and setting: values that stand for something else. The tooltip says for what.
_SPECIAL: dict[str, dict[str, tuple[float, str]]] = {
    "NebulaWalk": {"speed": (0, _AUTO)},
    "NebulaGravity": {"radius": (0, _AUTO), "range": (0, _ENDLESS)},
    "NebulaOrbit": {"repeat_count": (-1, _ENDLESS), "period": (0, _AUTO), "periapsis": (0, _AUTO)},
    "NebulaLeg": {"altitude": (0, _AUTO)},
    "NebulaSky": {"height": (0, _AUTO)},
    "NebulaCrowd": dict.fromkeys(
        ("speed", "spread", "inner_radius", "outer_radius", "period"), (0, _AUTO)
    ),
}
# Those that Blender cannot show.
_UNITS = {
    "NebulaAlign": {"speed": "/s"},
    "NebulaWalk": {"turn_rate": "/s"},
    "NebulaCamera": {"orbit_speed": "/s"},
    "NebulaOrigin": {"latitude": "°", "longitude": "°"},
}


def note_for(group: Any, name: str) -> str | None:
    kind = group.bl_rna.identifier
    if name not in _SPECIAL.get(kind, ()):
        return _UNITS.get(kind, {}).get(name)
    value, word = _SPECIAL[kind][name]
    return word if getattr(group, name) == value and not _is_keyed(group, name) else None


def _is_keyed(group: Any, name: str) -> bool:
    """A keyed speed of zero is a halt."""
    can_be = group.bl_rna.properties[name].is_animatable
    return bool(can_be and Authored(group.id_data).is_animated(group.path_from_id(name)))
