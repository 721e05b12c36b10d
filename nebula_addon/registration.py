"""Everything that Nebula adds to Blender, and takes away again."""

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import PointerProperty

from . import cli
from .engine.events import listening
from .scene import properties
from .scene.changes import flags
from .scene.properties import NebulaObject, NebulaScene
from .scene.properties.motions.sway import NebulaBone
from .ui import menus, operators, overlay, panels, watch
from .workflows.environment import sky_preview
from .workflows.floating_origin import origin, patches
from .workflows.preview import live
from .workflows.setup import edits
from .workflows.tools import dragging
from .workflows.upkeep import applied

# Each step of `register` leaves its own undoing here.
_undo: list[ExitStack] = []


def register() -> None:
    if _undo:
        return
    with ExitStack() as undo:
        for kind in (*properties.CLASSES, *operators.CLASSES, *panels.CLASSES, *menus.CLASSES):
            bpy.utils.register_class(kind)
            undo.callback(bpy.utils.unregister_class, kind)
        for owner, group in (
            (bpy.types.Object, NebulaObject),
            (bpy.types.PoseBone, NebulaBone),
            (bpy.types.Scene, NebulaScene),
        ):
            pointer: Any = PointerProperty(
                name="Nebula", type=group, override={"LIBRARY_OVERRIDABLE"}
            )
            setattr(owner, "nebula", pointer)  # noqa: B010
            undo.callback(delattr, owner, "nebula")
        for menu, entry in menus.ENTRIES:
            menu.append(entry)
            undo.callback(menu.remove, entry)
        command = bpy.utils.register_cli_command("nebula", cli.run)
        undo.callback(bpy.utils.unregister_cli_command, command)
        undo.enter_context(live.running())
        undo.enter_context(listening(setting_edit=edits.on_edit))
        undo.enter_context(listening(setting_edit=origin.on_edit))
        undo.enter_context(patches.closing_holes())
        undo.enter_context(sky_preview.running())
        undo.enter_context(watch.running())
        undo.enter_context(applied.running())
        undo.enter_context(listening(first=True, **flags.start()))
        if not bpy.app.background:
            undo.enter_context(dragging.running())
            undo.enter_context(overlay.running())
        _undo.append(undo.pop_all())


def unregister() -> None:
    if _undo:
        _undo.pop().close()
