"""Objects as the scene shows them, whether they are baked, previewed or neither."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.errors import NebulaError
from ...core.math.arrays import Matrices
from ...core.motion import Result, Timeline
from ...core.world.floating_origin.origin import into_scene
from ...core.world.gravity import Source
from ...engine import origin_shift
from ...engine.cache import cache_of
from ...engine.dependencies import inputs_behind
from ...engine.solve import check_span
from ...scene import links
from ...scene.bakes.record import is_baked, playing_bake
from ...scene.evaluate.sampling import Sampler
from ...scene.properties import scene_settings
from ...scene.read.played import with_played
from ...scene.read.sources import read_sources_past_zero, source_settings
from ...scene.reader import SceneReader


class Shown(NamedTuple):
    worlds: dict[Object, Matrices]
    sources: list[Source]


def read_shown(
    reader: SceneReader,
    objects: list[Object],
    sources: list[Object],
    first: int,
    last: int,
    *,
    as_if_baked: bool = False,
) -> Shown:
    """Read objects as shown. With `as_if_baked`, actors move even with the preview off."""
    check_span(reader.scene, first, last)
    start, needs = reader.start_frame, links.upstream(dict.fromkeys([*objects, *sources], False))
    outcomes = cache_of(reader.scene).at(
        reader, _previewed(reader, needs, as_if_baked), first, last
    )
    for outcome in outcomes.values() if as_if_baked else ():
        if isinstance(outcome, NebulaError):
            raise NebulaError(outcome.problem)
    known: Result = {a.name_full: m for a, m in outcomes.items() if not isinstance(m, NebulaError)}
    timeline = Timeline(min(first, start), max(last, start), start, reader.fps)
    baked = {obj: with_pose for obj, with_pose in needs.items() if playing_bake(obj)}
    frames = np.arange(first, last + 1.0)
    # Time zero comes first, as a source's size and shape are those that it has then.
    sampler = Sampler(
        reader.scene,
        np.r_[start, frames],
        with_played(reader, baked, timeline, known),
        [*objects, *sources],
        source_settings(sources),
    )
    is_live = as_if_baked or scene_settings(reader.scene).live

    def carried(obj: Object, world: Matrices) -> Matrices:
        """Shift it with the origin, unless a bake has that in its keys."""
        line = (obj, *links.ancestors(obj))
        if any(is_baked(each) and origin_shift.is_carried(reader.scene, each) for each in line):
            return world
        origins = origin_shift.origins_seen_by(reader, obj, frames, is_live)
        return world if origins is None else into_scene(origins, world)

    read = zip(sources, read_sources_past_zero(reader, sources, sampler), strict=True)
    pulls = [replace(source, world=carried(obj, source.world)) for obj, source in read]
    return Shown({obj: carried(obj, sampler.world(obj)[1:]) for obj in objects}, pulls)


def shown_inputs(reader: SceneReader, objects: list[Object], sources: list[Object]) -> Hashable:
    """A value that changes whenever what `read_shown` gives might."""
    needs = dict.fromkeys(objects, False) | dict.fromkeys(sources, True)
    own = scene_settings(reader.scene).origin
    needs = dict.fromkeys(filter(None, (own.target, own.placed_on)), False) | needs
    baked = (reader.fingerprints.output(obj) for obj in links.upstream(needs) if is_baked(obj))
    return scene_settings(reader.scene).live, own.mode, inputs_behind(reader, needs), *baked


def _previewed(reader: SceneReader, among: links.Reads, always: bool) -> list[Object]:
    is_live = always or scene_settings(reader.scene).live
    return [obj for obj in reader.actors if is_live and obj in among and not is_baked(obj)]
