"""Import Clips and Export, which each ask for files."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Object, OperatorFileListElement

from ... import api
from ...scene.properties.declare import choices
from ...scene.rigs.characters import find_holder
from ...workflows.exporting.contents import actors_without_planets
from ...workflows.exporting.export import export
from ...workflows.exporting.writers import SUFFIXES
from ...workflows.importing import formats
from ...workflows.importing.clips import import_clips
from ..bake_job import BakeJob
from .base import Reporting, mode_obstacle

_HIDDEN: set[Any] = {"HIDDEN", "SKIP_SAVE"}


def _filter(suffixes: Iterable[str]) -> Any:
    default = ";".join(f"*{suffix}" for suffix in suffixes)
    return StringProperty(description="The files to list", default=default, options={"HIDDEN"})


class NEBULA_OT_import_clips(Reporting):
    """Give the active character the clips of other files that have the same bone names"""

    bl_idname = "nebula.import_clips"
    bl_label = "Import Clips"
    bl_options = {"UNDO"}  # noqa: RUF012

    if TYPE_CHECKING:
        filepath: str
        files: Any
    else:
        filepath: StringProperty(
            description="A file of clips", subtype="FILE_PATH", options=_HIDDEN
        )
        files: CollectionProperty(
            description="Several, in its folder", type=OperatorFileListElement, options=_HIDDEN
        )
        filter_glob: _filter(formats.ANIMATED)

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        obj = context.active_object
        if not obj or find_holder(obj, context.scene).type != "ARMATURE":
            return "Select a character that has an armature"
        return mode_obstacle(context)

    def invoke(self, context: Context, _event: Event) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> Iterable[str]:
        path = Path(bpy.path.abspath(self.filepath))
        chosen = [path.with_name(file.name) for file in self.files if file.name] or [path]
        rig = find_holder(context.active_object, context.scene)
        actions, warnings = import_clips(context.scene, rig, chosen)
        self.report({"INFO"}, f"Imported {', '.join(action.name for action in actions)}")
        return warnings


class NEBULA_OT_export(Reporting):
    """Export the scene's range as one clip, for a game engine or another program"""

    bl_idname = "nebula.export"
    bl_label = "Export"
    bl_options = {"UNDO"}  # noqa: RUF012

    if TYPE_CHECKING:
        filepath: str
        file_format: str
        only: str
    else:
        filepath: StringProperty(
            description="The file to write", subtype="FILE_PATH", options=_HIDDEN
        )
        file_format: EnumProperty(
            name="Format",
            description="The kind of file",
            items=choices(
                ("GLB", "glTF Binary", "A .glb file, with locomotion channels and footfalls"),
                ("FBX", "FBX", "An .fbx file"),
                ("USD", "USD", "A .usd file"),
                ("ABC", "Alembic", "An .abc file, which has deformed meshes and no bones"),
            ),
        )
        only: EnumProperty(
            name="Include",
            description="What to export. What does not render is always left out",
            items=choices(
                ("SCENE", "Scene", "All that renders"),
                ("ACTORS", "Actors", "All that Nebula moves, without the planets"),
                ("SELECTED", "Selected", "The selected objects, with what they carry"),
            ),
        )
        filter_glob: _filter(SUFFIXES)
        check_existing: BoolProperty(
            description="Warn before a file is replaced", default=True, options=_HIDDEN
        )

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return "Wait for the bake" if BakeJob.running else mode_obstacle(context)

    def invoke(self, context: Context, _event: Event) -> set[Any]:
        self.filepath = str(Path(bpy.data.filepath or "Untitled").with_suffix(self._suffix))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, _context: Context) -> bool:
        """In the file browser, the name follows the format."""
        stem, dot, ending = (before := self.filepath).rpartition(".")
        if bpy.path.basename(before):
            self.filepath = (stem if dot + ending.lower() in SUFFIXES else before) + self._suffix
        return self.filepath != before

    def run(self, context: Context) -> Iterable[str]:
        path = Path(bpy.path.abspath(self.filepath))
        if not self.filepath or path.is_dir():
            raise api.NebulaError("No file is named", "type a name for the export")
        if path.suffix.lower() not in SUFFIXES:
            path = path.with_name(path.name + self._suffix)
        warnings = export(context.scene, path, self._objects(context))
        self.report({"INFO"}, f'Exported "{path}"')
        return warnings

    @property
    def _suffix(self) -> str:
        return f".{self.file_format.lower()}"

    def _objects(self, context: Context) -> list[Object] | None:
        if self.only == "ACTORS":
            return actors_without_planets(context.scene)
        if self.only == "SELECTED" and not context.selected_objects:
            raise api.NebulaError("Nothing is selected", "select what is to be exported")
        return list(context.selected_objects) if self.only == "SELECTED" else None


CLASSES = (NEBULA_OT_import_clips, NEBULA_OT_export)
