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
        start.StartPanel,
        baking.BakePanel,
        *quality.PANELS,
        actor.ActorPanel,
        *_OBJECT_SECTIONS,
        *actor.SECTIONS,
        bone.SwayPanel,
        *scene.PANELS,
        overlay.OverlayPanel,
        *baking.SECTIONS,
    ),
    *in_properties(
        actor.ActorPanel,
        *_OBJECT_SECTIONS,
        *actor.SECTIONS,
        baking.BakePanel,
        *baking.SECTIONS,
        *quality.PANELS,
        *scene.PANELS,
        overlay.OverlayPanel,
    ),
    bone.NEBULA_PT_sway,
    overlay.NEBULA_PT_overlay_popover,
)
