"""Entries in Blender's menus, which also puts the operators in the search."""

from typing import Any

import bpy
from bpy.types import Context, Menu


class NEBULA_MT_object(Menu):
    bl_label = "Nebula"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator("nebula.walk_on_planet")
        layout.operator("nebula.add_orbit")
        layout.separator()
        layout.operator("nebula.bake")
        layout.operator("nebula.clear_bake")


def _add_planet(menu: Menu, _context: Context) -> None:
    menu.layout.operator("nebula.add_planet", text="Planet", icon="WORLD")


def _object_menu(menu: Menu, _context: Context) -> None:
    menu.layout.menu(NEBULA_MT_object.__name__)


CLASSES = (NEBULA_MT_object,)
ENTRIES: tuple[tuple[Any, Any], ...] = (
    (bpy.types.VIEW3D_MT_add, _add_planet),
    (bpy.types.VIEW3D_MT_object, _object_menu),
)
