"""Put on Planet: play characters and props on the ground as they were animated on the flat."""

from bpy.types import Object, Scene

from ...core.errors import NebulaError
from ...engine import events
from ...engine.cache import cache_of
from ...scene import links
from ...scene.animation import curves, paths
from ...scene.bakes.record import is_baked
from ...scene.properties import enabled_groups, is_source, is_walker, settings
from ...scene.reader import SceneReader
from ...scene.rigs.characters import clip_curves, find_holder
from ..baking import bake
from ..upkeep import follow_edits
from ..upkeep.clips import keep
from .walk import adopt_skins, check_set_up


def put_on_planet(scene: Scene, objects: list[Object], planet: Object) -> list[Object]:
    with events.paused():
        follow_edits()
        reader = cache_of(scene).look_at(scene)
        holders = _holders(reader, [obj for obj in objects if obj != planet], planet)
        if not holders:
            raise NebulaError("there is nothing to put on the planet", "give a character or a prop")
        for holder in holders:
            check_set_up(reader, holder, planet)
    if baked := list(filter(is_baked, holders)):
        bake.clear(scene, baked)
    with events.paused():
        if not is_source(planet):
            settings(planet).gravity.enabled = True
        leader = next((obj for obj in holders if obj.type == "ARMATURE"), holders[0])
        for holder in holders:
            adopt_skins(reader, holder)
            if is_walker(holder):
                _give_clip_back(reader, holder)
            for group in enabled_groups(holder).values():
                group.enabled = False
            walk = settings(holder).walk
            walk.planet, walk.route = planet, "ANIMATED"
            walk.stays_with = None if holder == leader else leader
            walk.enabled = True
            holder.update_tag(refresh={"OBJECT", "TIME"})
    return holders


def _give_clip_back(reader: SceneReader, walker: Object) -> None:
    """Walk on Planet took its clip away, so with no keys of its own it would stand frozen."""
    clip, data = settings(walker).walk.action, walker.animation_data
    own = curves.active_curves(walker)
    played = {*own, *curves.strip_channels(curves.playing_tracks(data) if data else [])}
    if not clip or any(paths.split_bone(path)[1] in paths.REST for path, _ in played):
        return
    share = set(clip_curves(reader.character(walker), clip).get(walker, {}).values())
    for slot in curves.slots_of(clip):
        if share.intersection(curves.curves_of(clip, slot).values()):
            if own:
                keep(data.action)
            curves.assign(walker, clip, slot)


def _holders(reader: SceneReader, objects: list[Object], planet: Object) -> list[Object]:
    """One for each body, and for each loose object that a rig's constraints reach for."""
    holders = dict.fromkeys(_holder(reader, obj, planet) for obj in objects)
    for rig in [holder for holder in holders if holder.pose]:
        constraints = (c for bone in rig.pose.bones for c in links.own_constraints(bone))
        targets = (
            getattr(c, name, None) for c in constraints for name in ("target", "pole_target")
        )
        for target in targets:
            if target in reader.objects and target != planet and not is_source(target):
                holders[_holder(reader, target, planet)] = None
    return [obj for obj in holders if holders.keys().isdisjoint(links.ancestors(obj))]


def _holder(reader: SceneReader, obj: Object, planet: Object) -> Object:
    """A prop that only shares a parent with a character is no part of it."""
    holder = find_holder(obj, reader.scene, planet)
    is_related = holder in (obj, obj.find_armature(), *links.ancestors(obj))
    if is_related or obj in links.ancestors(holder):
        return holder
    line = [obj, *links.ancestors(obj)]
    return [each for each in line if each not in links.ancestors(holder)][-1]
