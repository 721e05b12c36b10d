"""Blender saves no action that has no user, so a clip would go as soon as another was tried."""

from collections.abc import Iterable

from bpy.types import Action, Object

from ...scene.crowds.edits import given_to_copies
from ...scene.crowds.members import COPY
from ...scene.properties import is_walker, settings
from ...scene.properties.motions.walk import CLIPS


def keep_clips(objects: Iterable[Object]) -> None:
    of_models = given_to_copies()
    for obj in filter(is_walker, objects):
        clips = (getattr(settings(obj).walk, name) for name in CLIPS)
        # A crowd's copy has its model's clips, and a model is never changed.
        keep(*(clip for clip in clips if not (obj.get(COPY) and clip in of_models)))


def keep(*actions: Action | None) -> None:
    for action in actions:
        if action and action.is_editable and not (action.use_fake_user or action.get(COPY)):
            action.use_fake_user = True
