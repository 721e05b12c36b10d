"""Put a sketch on the screen with the `gpu` module."""

from collections import Counter
from typing import Any

import blf
import gpu
import numpy as np
from bpy.types import Context
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from .sketch import Label, Sketch, View

# Lines are brought this much nearer, so that the ground that they lie on does not hide them.
_LIFT_PIXELS = 24.0
_FONT, _TEXT_PIXELS = 0, 12.0


def view_of(context: Context) -> View:
    data, scale = context.region_data, context.preferences.system.ui_scale
    return View(
        np.array(data.view_matrix), np.array(data.window_matrix), context.region.width / scale
    )


def paint_lines(context: Context, sketch: Sketch) -> None:
    """Draw a sketch's lines in a `POST_VIEW` callback, faintly where an object hides them."""
    if not (segments := sketch.segments()):
        return
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_mask_set(False)
    for pen, ends in segments.items():
        points = ends.reshape(-1, 3)
        lift = sketch.view.toward_eye(points) * (_LIFT_PIXELS * sketch.view.pixel(points))[:, None]
        corners: Any = (points + lift).astype(np.float32)
        batch = batch_for_shader(shader, "LINES", {"pos": corners})
        shader.uniform_float("lineWidth", pen.width * context.preferences.system.ui_scale)
        passes: tuple[Any, ...] = ("GREATER", pen.hidden_alpha), ("LESS_EQUAL", 1.0)
        for test, alpha in passes:
            gpu.state.depth_test_set(test)
            shader.uniform_float("color", (*pen.color[:3], pen.color[3] * alpha))
            batch.draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def paint_labels(context: Context, labels: list[Label]) -> None:
    """Draw labels in a `POST_PIXEL` callback. Those at one place go one under the other."""
    size, taken = _TEXT_PIXELS * context.preferences.system.ui_scale, Counter[bytes]()
    blf.size(_FONT, size)
    blf.enable(_FONT, blf.SHADOW)
    blf.shadow(_FONT, 6, 0, 0, 0, 0.8)
    blf.shadow_offset(_FONT, 0, 0)
    for place, text, pen in labels:
        if spot := location_3d_to_region_2d(context.region, context.region_data, place.tolist()):
            taken[place.tobytes()] += 1
            blf.position(_FONT, spot.x + size / 2, spot.y - 1.25 * size * taken[place.tobytes()], 0)
            blf.color(_FONT, *pen.color[:3], 1)
            blf.draw(_FONT, text)
    blf.disable(_FONT, blf.SHADOW)
