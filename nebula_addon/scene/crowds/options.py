"""Set a crowd's settings from a script, refusing what Blender would clamp without a word."""

from collections.abc import Mapping
from difflib import get_close_matches
from numbers import Real
from typing import Any

from ...core.crowd.kinds import unused_by
from ...core.errors import setting_error
from ..properties.crowd import NebulaCrowd


def set_checked(crowd: NebulaCrowd, values: Mapping[str, Any]) -> None:
    known = {
        prop.identifier: prop
        for prop in crowd.bl_rna.properties
        if prop.is_runtime and not prop.is_hidden and prop.type in {"INT", "FLOAT", "POINTER"}
    }
    for name, value in values.items():
        if name not in known:
            choices = get_close_matches(name, known, 2, 0.7) or known
            cause, cure = "is no setting", f"use {' or '.join(choices)}"
        elif name in unused_by(crowd.kind) and value is not None:
            cause = f'is of no use to the kind "{crowd.kind}"'
            cure = "leave it out, or change the kind"
        elif wanted := _wanted_instead(known[name], value):
            cause, cure = f"is {value!r}", f"give {wanted}"
        else:
            setattr(crowd, name, int(value) if known[name].type == "INT" else value)
            continue
        raise setting_error(crowd.id_data.name, f"crowd.{name}", cause, cure)


def _wanted_instead(prop: Any, value: Any) -> str:
    if prop.type == "POINTER":
        kind = prop.fixed_type.identifier
        fits = value is None or type(value).__name__ == kind
        return "" if fits else f"a bpy.types.{kind}"
    low, high = prop.hard_min, prop.hard_max
    is_number = isinstance(value, Real) and low <= float(value) * (1 + 1e-7) <= high * (1 + 3e-7)
    if is_number and (prop.type == "FLOAT" or value % 1 == 0):
        return ""
    what = "a whole number" if prop.type == "INT" else "a number"
    what += " of radians" * (prop.unit == "ROTATION")
    top = f"to {high:,}" if prop.type == "INT" else f"to {high:g}" if high < 1e9 else "up"
    return f"{what} from {low:g} {top}"
