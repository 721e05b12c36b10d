"""Entries in Blender's menus, which also puts the operators in the search."""

from typing import Any

import bpy
from bpy.types import Context, Menu, UILayout


def _crowds(layout: UILayout) -> None:
    layout.operator("nebula.add_crowd", text="Crowd", icon="COMMUNITY").kind = "WALKERS"
    layout.operator("nebula.add_crowd", text="Fleet", icon="PARTICLES").kind = "FLEET"
    layout.operator("nebula.add_crowd", text="Debris Ring", icon="MESH_TORUS").kind = "RING"


class NEBULA_MT_add(Menu):
    bl_label = "Nebula"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator("nebula.add_real_planet", text="Real-Size Planet", icon="WORLD_DATA")
        layout.operator("nebula.add_mannequin", text="Mannequin", icon="OUTLINER_OB_ARMATURE")
        layout.operator("nebula.add_ship", text="Ship", icon="CONE")
        layout.operator("nebula.add_rover", text="Rover", icon="AUTO")
        layout.operator("nebula.add_camera", text="Follow Camera", icon="CAMERA_DATA")
        layout.separator()
        _crowds(layout)


class NEBULA_MT_more(Menu):
    """Add an orbit, a crowd, a sky or a real-size planet"""

    bl_label = "Add More"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator("nebula.add_orbit", text="Orbit", icon="ORIENTATION_GIMBAL")
        _crowds(layout)
        layout.separator()
        layout.operator("nebula.add_sky", text="Sky", icon="LIGHT_SUN")
        layout.operator("nebula.add_real_planet", text="Real-Size Planet", icon="WORLD_DATA")


class NEBULA_MT_selected(Menu):
    """Bake or clear only the selected objects, or mark their footfalls"""

    bl_label = "Selected"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator("nebula.bake", text="Bake Selected").only_selected = True
        layout.operator("nebula.clear_bake", text="Clear Selected").only_selected = True
        layout.separator()
        layout.operator("nebula.mark_footfalls", icon="MARKER_HLT")
        layout.operator("nebula.clear_footfalls")


class NEBULA_MT_scene(Menu):
    bl_label = "Scene"

    def draw(self, context: Context) -> None:
        for names in (
            ("add_sky", "remove_sky"),
            ("key_scene_gravity", "restore_scene_gravity"),
            ("add_force_fields", "remove_force_fields"),
            ("site_at_object", "follow_object", "update_origin", "add_patch", "remove_patch"),
            ("add_crowd_model", "scatter_crowd", "remove_crowd"),
        ):
            for name in names:
                self.layout.operator(f"nebula.{name}")
            self.layout.separator()


class NEBULA_MT_object(Menu):
    bl_label = "Nebula"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        layout.operator("nebula.walk_on_planet", icon="ARMATURE_DATA")
        layout.operator("nebula.put_on_planet", icon="ACTION")
        layout.operator("nebula.drive_on_planet", icon="AUTO")
        layout.operator("nebula.add_act", icon="NLA")
        layout.operator("nebula.add_orbit")
        layout.operator_menu_enum("nebula.align_preset", "kind", text="Align to Gravity")
        layout.operator_menu_enum("nebula.gravity_preset", "body", text="Gravity Source")
        layout.operator("nebula.copy_to_selected", icon="COPYDOWN")
        layout.separator()
        layout.operator("nebula.draw_route", icon="GREASEPENCIL")
        layout.operator("nebula.place_character")
        layout.operator("nebula.be_here", icon="KEYFRAME_HLT")
        layout.operator("nebula.move_footprint")
        layout.operator("nebula.place_site")
        layout.separator()
        layout.menu(NEBULA_MT_scene.__name__)
        layout.separator()
        layout.operator("nebula.bake", icon="KEYFRAME_HLT")
        layout.operator("nebula.clear_bake")
        layout.menu(NEBULA_MT_selected.__name__)
        layout.separator()
        layout.operator("nebula.import_clips", text="Import Clips…", icon="IMPORT")
        layout.operator("nebula.export", text="Export…", icon="EXPORT")


def _add_menu(menu: Menu, _context: Context) -> None:
    menu.layout.separator()
    menu.layout.operator("nebula.add_planet", text="Planet", icon="WORLD")
    menu.layout.menu(NEBULA_MT_add.__name__, icon="ORIENTATION_GIMBAL")


def _object_menu(menu: Menu, _context: Context) -> None:
    menu.layout.separator()
    menu.layout.menu(NEBULA_MT_object.__name__)


CLASSES = (NEBULA_MT_add, NEBULA_MT_more, NEBULA_MT_selected, NEBULA_MT_scene, NEBULA_MT_object)
ENTRIES: tuple[tuple[Any, Any], ...] = (
    (bpy.types.VIEW3D_MT_add, _add_menu),
    (bpy.types.VIEW3D_MT_object, _object_menu),
)
