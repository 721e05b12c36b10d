"""Which objects are an actor's ground, its sources of gravity and its hull."""

from bpy.types import Object

from . import links
from .evaluate import meshes
from .properties import ground_settings, is_driven, is_source, lands
from .reader import SceneReader


def ground_pieces(reader: SceneReader, actor: Object) -> list[Object]:
    """The planet that an actor keeps to, then the props on it."""
    if (own := ground_settings(actor)) is None:
        return []
    apart = {own.planet, actor, *reader.character(actor).members}
    props = [obj for obj in own.ground.all_objects if obj not in apart] if own.ground else []
    planet = [own.planet] if own.planet and own.planet.type in meshes.HAS_SURFACE else []
    return planet + list(filter(has_surface, props))


def has_surface(obj: Object) -> bool:
    """Whether it may have faces, of its own or in what it instances."""
    return obj.type in meshes.HAS_SURFACE or bool(obj.instance_collection)


def planet_of(actor: Object) -> Object | None:
    """The planet that an actor keeps to, or sets off from."""
    return own.planet if (own := ground_settings(actor)) else None


def pulling_sources(reader: SceneReader, obj: Object) -> list[Object]:
    carried = reader.sources_carried_by(obj)
    return [source for source in reader.sources if source not in carried]


def stays_on_planet(obj: Object) -> bool:
    return bool(ground_settings(obj)) and not lands(obj)


def sources_felt(reader: SceneReader, obj: Object) -> list[Object]:
    """What stays on a planet feels that alone, whatever else pulls."""
    planet = planet_of(obj) if stays_on_planet(obj) else None
    return [planet] if planet and is_source(planet) else pulling_sources(reader, obj)


def worlds_round(reader: SceneReader, obj: Object) -> list[Object]:
    """The worlds that can be an object's ground."""
    others = [] if stays_on_planet(obj) else pulling_sources(reader, obj)
    return list(dict.fromkeys(filter(None, [planet_of(obj), *others])))


def hull_pieces(reader: SceneReader, obj: Object) -> list[Object]:
    """An object and its children, but for passengers that Nebula moves."""
    family = [obj, *reader.character(obj).members]
    riders = {member for member in family[1:] if is_driven(member)}
    return [
        member
        for member in family
        if has_surface(member) and riders.isdisjoint([member, *links.ancestors(member)])
    ]
