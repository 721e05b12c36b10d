"""The panels. Each is written once, and shown in the object properties and in the sidebar."""

from ...scene.properties import MOTIONS
from . import actor, baking, crowd, drive, motion, overlay, quality, scene, start, walk
from .base import Page, Section, in_properties, in_sidebar
from .motion import NEBULA_PT_sway, SwayPanel

_WRITTEN: tuple[type[Section], ...] = (*walk.PANELS, *drive.PANELS, *motion.PANELS)


def _plain_section(name: str) -> type[Section]:
    """The panel of a kind of motion that has none written for it."""
    options = {"bl_label": name.title(), "under": actor.ActorPanel, "group_name": name}
    return type(f"{name.title()}Panel", (Section,), options)


_OBJECT_SECTIONS: tuple[type[Page], ...] = (
    *crowd.PANELS,
    *_WRITTEN,
    *(_plain_section(n) for n in MOTIONS if all(panel.group_name != n for panel in _WRITTEN)),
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
        SwayPanel,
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
    NEBULA_PT_sway,
    overlay.NEBULA_PT_overlay_popover,
)
