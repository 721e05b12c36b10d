"""The panels. Each is written once, and shown in the object properties and in the sidebar."""

from . import actor, baking, bone, crowd, motion, overlay, quality, scene, start, walk
from .base import in_properties, in_sidebar

_OBJECT_SECTIONS = (
    *crowd.PANELS,
    *walk.PANELS,
    *motion.PANELS,
)

CLASSES: tuple[type, ...] = (
    *baking.LISTS,
    *quality.LISTS,
    *in_sidebar(
        start.Start,
        baking.Bake,
        *quality.PANELS,
        actor.Actor,
        *_OBJECT_SECTIONS,
        *actor.SECTIONS,
        bone.Sway,
        *scene.PANELS,
        overlay.Overlay,
        *baking.SECTIONS,
    ),
    *in_properties(
        actor.Actor,
        *_OBJECT_SECTIONS,
        *actor.SECTIONS,
        baking.Bake,
        *baking.SECTIONS,
        *quality.PANELS,
        *scene.PANELS,
        overlay.Overlay,
    ),
    bone.NEBULA_PT_sway,
    overlay.NEBULA_PT_overlay_popover,
)
