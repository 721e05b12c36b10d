"""Copy a curve as the user sees it."""

from typing import Any

from ..snapshots import floats

_SPLINE = ("use_cyclic_u", "use_endpoint_u", "use_bezier_u", "order_u", "resolution_u")


def copy_of(data: Any) -> Any:
    """In Edit Mode, Blender's own copy has the shape from before the editing began."""
    copy = data.copy()
    if data.is_editmode:
        copy.splines.clear()
        for spline in data.splines:
            _copy_spline(spline, copy.splines.new(spline.type))
    return copy


def _copy_spline(spline: Any, copy: Any) -> None:
    kind = "bezier_points" if spline.type == "BEZIER" else "points"
    points, new = getattr(spline, kind), getattr(copy, kind)
    new.add(len(points) - 1)
    # New handles are free, so they stay where they are put.
    for part in ("co", "handle_left", "handle_right") if spline.type == "BEZIER" else ("co",):
        new.foreach_set(part, floats(points, part, len(points[0].co)).ravel())
    for name in _SPLINE:
        setattr(copy, name, getattr(spline, name))
