"""Quick renders with Cycles on the CPU, which needs neither a GPU nor a screen."""

from contextlib import ExitStack
from functools import reduce
from pathlib import Path
from typing import Any

import bpy

from ..core.errors import ITSELF, NebulaError, setting_error
from ..scene.temporary import override, restore_later

Settings = dict[str, object]  # values by their path from the scene, applied in order

STILL_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
EDGE_THRESHOLD = 0.2

DIRECT_LIGHT: Settings = {
    "render.engine": "CYCLES",
    "render.resolution_percentage": 100,
    "render.use_border": False,
    "render.use_sequencer": False,
    "render.use_motion_blur": False,
    "render.use_file_extension": False,
    "render.film_transparent": False,
    "render.dither_intensity": 0.0,
    "cycles.device": "CPU",
    "cycles.max_bounces": 0,
    "cycles.use_adaptive_sampling": False,
    "cycles.use_denoising": False,
    "cycles.use_animated_seed": False,
    "cycles.use_light_tree": True,
}
STILL: Settings = {
    "render.resolution_x": 1280,
    "render.resolution_y": 720,
    "render.use_compositing": False,
    "render.image_settings.color_mode": "RGB",
    "render.image_settings.color_depth": "8",
    "render.image_settings.quality": 92,
    "cycles.samples": 8,
    "cycles.filter_width": 1.2,
}
# Lit by `light_scene`, one sample through each pixel's centre has no noise, only jagged edges.
# Smoothing those in the compositor looks better than a second sample and costs less.
MOVIE: Settings = {
    "render.resolution_x": 640,
    "render.resolution_y": 360,
    "render.use_persistent_data": True,
    "render.use_compositing": True,
    "render.compositor_device": "CPU",
    "render.image_settings.color_mode": "RGB",
    "render.ffmpeg.format": "MPEG4",
    "render.ffmpeg.codec": "H264",
    "render.ffmpeg.constant_rate_factor": "PERC_LOSSLESS",
    "render.ffmpeg.ffmpeg_preset": "REALTIME",
    "render.ffmpeg.audio_codec": "NONE",
    "cycles.samples": 1,
    "cycles.filter_width": 0.01,
    "frame_step": 1,
}


def render_movie(scene: bpy.types.Scene, path: Path) -> None:
    """Render the scene's frame range to an H.264 .mp4 of 640 by 360."""
    ffmpeg: Any = bpy.app.ffmpeg
    if not ffmpeg.supported:
        raise NebulaError(f'"{path}": this Blender has no FFmpeg', "use a build from blender.org")
    with ExitStack() as undo:
        _set_up(undo, scene, path, "FFMPEG", MOVIE)
        _smooth_edges(undo, scene)
        _render(scene, path, animation=True)


def render_still(scene: bpy.types.Scene, path: Path, frame: int) -> None:
    """Render one frame to a PNG or JPEG of 1280 by 720."""
    with ExitStack() as undo:
        _set_up(undo, scene, path, STILL_FORMATS[path.suffix.lower()], STILL)
        scene.frame_set(frame)
        _render(scene, path, write_still=True)


def _set_up(
    undo: ExitStack, scene: bpy.types.Scene, path: Path, file_format: str, settings: Settings
) -> None:
    if scene.camera is None:
        cause = "has no camera"
        raise setting_error(scene.name, ITSELF, cause, "add one and make it the scene camera")
    if not hasattr(scene, "cycles"):
        raise NebulaError(f'"{path}": previews need Cycles', "enable it in Preferences > Add-ons")
    undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)

    # A change of format also resets encoder and colour settings, so those go back after it.
    for option in scene.render.ffmpeg.bl_rna.properties:
        # Setting `use_lossless_output` has side effects of its own.
        if not option.is_readonly and option.identifier != "use_lossless_output":
            restore_later(undo, scene.render.ffmpeg, option.identifier)
    image: Any = scene.render.image_settings
    for name in ("color_depth", "color_mode", "file_format"):
        restore_later(undo, image, name)
    if hasattr(image, "media_type"):
        override(undo, image, "media_type", "VIDEO" if file_format == "FFMPEG" else "IMAGE")
    image.file_format = file_format

    override(undo, scene.render, "filepath", _as_text(path))
    for setting, value in (DIRECT_LIGHT | settings).items():
        *owners, name = setting.split(".")
        override(undo, reduce(getattr, owners, scene), name, value)


def _as_text(path: Path) -> str:
    """From 4.5 Blender reads braces in an output path as a template, unless they are doubled."""
    text = str(path.absolute())
    return text.replace("{", "{{").replace("}", "}}") if bpy.app.version >= (4, 5) else text


def _smooth_edges(undo: ExitStack, scene: Any) -> None:
    """Put anti-aliasing in place of the scene's own compositing."""

    def add(kind: str) -> Any:
        node = tree.nodes.new(kind)
        undo.callback(tree.nodes.remove, node)
        return node

    if hasattr(scene, "compositing_node_group"):
        tree: Any = bpy.data.node_groups.new("Smooth Edges", "CompositorNodeTree")
        undo.callback(bpy.data.node_groups.remove, tree)
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        override(undo, scene, "compositing_node_group", tree)
        output = add("NodeGroupOutput")
    else:
        override(undo, scene, "use_nodes", True)
        tree = scene.node_tree
        for node in tree.nodes:
            override(undo, node, "mute", True)
        restore_later(undo, tree.nodes, "active")
        output = tree.nodes.active = add("CompositorNodeComposite")

    layers, smooth = add("CompositorNodeRLayers"), add("CompositorNodeAntiAliasing")
    layers.scene = scene
    if "Threshold" in smooth.inputs:
        smooth.inputs["Threshold"].default_value = EDGE_THRESHOLD
    else:
        smooth.threshold = EDGE_THRESHOLD
    tree.links.new(layers.outputs["Image"], smooth.inputs["Image"])
    tree.links.new(smooth.outputs["Image"], output.inputs[0])


def _render(scene: bpy.types.Scene, path: Path, **options: Any) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # The operator's own `scene` option would take the frame from the active scene.
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            bpy.ops.render.render(**options)
    except (OSError, RuntimeError) as error:
        reason = " ".join(str(error).split())
        raise NebulaError(f'"{path}" was not rendered ({reason})', "try another folder") from error
