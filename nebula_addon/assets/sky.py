"""The sky's world: one group of plain nodes, which turns an `SkyInputs` into a colour.

It is painted rather than simulated, so that it looks like a sky on a planet of any size.
"""

import math
from typing import Any

import bpy
from bpy.types import Node, NodeSocket, NodeTree, World

from .materials import Shader, node_tree_of

NODE = "Nebula Sky"
# The group's inputs. Saved files find the keyed ones by their place, so they stay first.
KEYED = ("Up", "Sun", "Sun Height", "Radius", "Altitude", "Air", "Horizon Clarity")
LOOK = {
    "zenith_color": "Zenith",
    "horizon_color": "Horizon",
    "sunset_color": "Sunset",
    "strength": "Strength",
    "stars": "Stars",
}

_NIGHT_ZENITH, _NIGHT_HORIZON = (0.002, 0.004, 0.016), (0.012, 0.022, 0.06)
_DUSK_TINT = (0.75, 0.36, 0.36)  # of the zenith's colour
_DUSK_HORIZON = (0.42, 0.27, 0.4)  # opposite the sun
_SUNLIGHT, _STARLIGHT = (1.0, 0.93, 0.8), (2.6, 2.8, 3.2)
_SUN_RADIUS = math.radians(0.9)
_WIDEST_LIMB = 0.6  # of the radius: a toy planet's deep air would swamp it from outside


def new_sky_world() -> World:
    world: Any = bpy.data.worlds.new(NODE)
    tree = node_tree_of(world)
    node: Any = tree.nodes.new("ShaderNodeGroup")
    node.name, node.node_tree = NODE, _new_group()
    background = next(each for each in tree.nodes if each.type == "BACKGROUND")
    tree.links.new(node.outputs[0], background.inputs[0])
    Shader(tree).arrange()
    if hasattr(world, "cycles"):
        # Its light is even, and a map of it would be made again on every frame.
        world.cycles.sampling_method = "NONE"
    return world


def sky_node(world: World) -> Node | None:
    """Return the world's sky node, or None if the user has taken it out."""
    node = world.node_tree.nodes.get(NODE) if world.node_tree else None
    names: list[str] = [socket.name for socket in node.inputs] if node else []
    return node if tuple(names[: len(KEYED)]) == KEYED else None


def _new_group() -> NodeTree:
    group: Any = bpy.data.node_groups.new(NODE, "ShaderNodeTree")
    kinds = dict.fromkeys(KEYED[:2], "Vector")
    kinds |= {name: "Color" for setting, name in LOOK.items() if setting.endswith("_color")}
    for name in (*KEYED, *LOOK.values()):
        group.interface.new_socket(name, socket_type=f"NodeSocket{kinds.get(name, 'Float')}")
    group.interface.new_socket("Color", in_out="OUTPUT", socket_type="NodeSocketColor")
    shader = Shader(group)
    color = _Painter(shader, group.nodes.new("NodeGroupInput").outputs).paint()
    group.links.new(color, group.nodes.new("NodeGroupOutput").inputs[0])
    shader.arrange()
    return group


class _Painter:
    """Builds the nodes that work out the sky's colour along one ray."""

    def __init__(self, shader: Shader, inputs: Any) -> None:
        self._shader, self._inputs = shader, inputs
        self._ray = shader.vector("NORMALIZE", shader.node("TexCoord")[0])
        self._up = shader.vector("NORMALIZE", inputs["Up"])
        self._sun = shader.vector("NORMALIZE", inputs["Sun"])
        self._rise = shader.vector("DOT_PRODUCT", self._ray, self._up)
        # Near the sun this is the angle, and it is finer than a cosine.
        self._from_sun = shader.vector("DISTANCE", self._ray, self._sun)
        self._from_centre = shader.math("ADD", inputs["Radius"], inputs["Altitude"])

    def paint(self) -> NodeSocket:
        s, given = self._shader, self._inputs
        air, lift, sun_height = self._air_crossed(), self._lift(), self._sun_height()
        day = s.math("POWER", s.ease(sun_height, -0.34, 0.22, 0.0, 1.0), 1.6)
        dusk = s.ease(sun_height, 0.0, 0.42, 1.0, 0.0)
        # Thin air is never hazy: from above, a white limb shades through blue into black.
        low = s.product(air, air, given["Horizon Clarity"])
        haze = s.product(s.decay(lift, 0.16), low)
        sunward = s.math("POWER", s.ease(self._from_sun, 0.0, 2.1, 1.0, 0.0), 2.0)

        zenith = s.vector("MULTIPLY", given["Zenith"], s.mix(dusk, 1.0, _DUSK_TINT))
        horizon = s.mix(dusk, given["Horizon"], _DUSK_HORIZON)
        night = s.mix(haze, _NIGHT_ZENITH, _NIGHT_HORIZON)
        color = s.mix(day, night, s.mix(haze, zenith, horizon))
        afterglow = s.product(s.ease(sun_height, -0.4, 0.0, 0.0, 1.0), dusk, sunward, low)
        color = s.mix(s.product(s.decay(lift, 0.17), afterglow), color, given["Sunset"])
        gold = s.vector("MULTIPLY_ADD", given["Sunset"], 0.5, (0.0, 0.2, 0.08))
        color = s.vector("MULTIPLY_ADD", gold, s.product(s.decay(lift, 0.045), afterglow), color)

        sunlight = s.mix(s.product(dusk, air, 0.75), _SUNLIGHT, given["Sunset"])
        aureole = s.product(s.decay(self._from_sun, 0.16), day, 0.5)
        color = s.vector("MULTIPLY_ADD", sunlight, aureole, color)
        thickness = s.product(air, given["Strength"])
        color = s.vector("SCALE", color, thickness)
        beyond = self._sun_and_stars(sunlight, thickness, day, haze)
        # Only the camera sees those: the lamp gives the light, with no speckles.
        return s.vector("MULTIPLY_ADD", beyond, s.node("LightPath")[0], color)

    def _air_crossed(self) -> NodeSocket:
        """The air's density where the ray is lowest. Under the horizon it is the horizon's own."""
        s, given = self._shader, self._inputs
        across = s.vector("LENGTH", s.vector("CROSS_PRODUCT", self._ray, self._up))
        nearest = s.math("MAXIMUM", across, s.math("GREATER_THAN", self._rise, 0.0))
        lowest = s.math("SUBTRACT", s.product(nearest, self._from_centre), given["Radius"])
        # The limb is the air that lies under the eye.
        widest = s.math("MINIMUM", s.product(given["Radius"], _WIDEST_LIMB), 1.0)
        share = s.ramp(lowest, 0.0, s.math("MINIMUM", given["Altitude"], widest), 0.0, 1.0)
        falling = s.math("POWER", s.math("SUBTRACT", 1.0, share), 4.0)
        limb = s.product(falling, s.math("MULTIPLY_ADD", share, 4.0, 1.0), given["Horizon Clarity"])
        return s.ramp(limb, 0.0, 1.0, given["Air"], 1.0)

    def _lift(self) -> NodeSocket:
        """The ray's elevation, from 0 at the visible horizon and below it to 1 overhead."""
        s = self._shader
        dip = s.math("ARCCOSINE", s.math("DIVIDE", self._inputs["Radius"], self._from_centre))
        elevation = s.math("ARCSINE", self._rise)
        return s.ramp(elevation, s.product(dip, -1.0), math.pi / 2, 0.0, 1.0)

    def _sun_height(self) -> NodeSocket:
        """The sun's height for this ray. From space each part of the limb has its own time."""
        s, given = self._shader, self._inputs
        falling = s.product(s.math("MINIMUM", self._rise, 0.0), -1.0)
        limb_up = s.vector("NORMALIZE", s.vector("MULTIPLY_ADD", self._ray, falling, self._up))
        change = s.vector("DOT_PRODUCT", s.vector("SUBTRACT", limb_up, self._up), self._sun)
        outside = s.product(s.ease(given["Air"], 0.0, 0.7, 1.0, 0.0), given["Horizon Clarity"])
        return s.math("MULTIPLY_ADD", change, outside, given["Sun Height"])

    def _sun_and_stars(
        self, sunlight: NodeSocket, thickness: NodeSocket, day: NodeSocket, haze: NodeSocket
    ) -> NodeSocket:
        s = self._shader
        disc = s.ease(self._from_sun, 0.75 * _SUN_RADIUS, 1.25 * _SUN_RADIUS, 12.0, 0.0)
        sun = s.math("MULTIPLY_ADD", s.decay(self._from_sun, 1.3 * _SUN_RADIUS), 1.6, disc)
        stars = s.math(
            "MULTIPLY_ADD", s.stars(self._ray, 110.0, 0.2), 0.12, s.stars(self._ray, 50.0, 0.13)
        )
        veil = s.product(s.math("MULTIPLY_ADD", haze, 0.2, day), thickness)
        shown = s.product(stars, s.ease(veil, 0.0, 0.25, 1.0, 0.0), self._inputs["Stars"])
        return s.vector("MULTIPLY_ADD", sunlight, sun, s.vector("SCALE", _STARLIGHT, shown))
