"""`scene.nebula.overlay`"""

from typing import Annotated, Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty
from bpy.types import PropertyGroup

from .declare import choices, properties


def _switch(name: str, description: str, default: bool = False) -> Any:
    return BoolProperty(name=name, description=description, default=default)


@properties
class NebulaOverlay(PropertyGroup):
    enabled: Annotated[
        bool, _switch("Overlay", "Draw gravity and motion in the 3D view. It never renders", True)
    ]
    actors: Annotated[
        str,
        EnumProperty(
            name="Show For",
            description="Whose motion is drawn",
            items=choices(
                ("SELECTED", "Selected", "Selected objects, and those that use a selected route"),
                ("ALL", "All", "Every visible object that Nebula drives"),
            ),
        ),
    ]
    show_axes: Annotated[
        bool, _switch("Local Axes", "Local up in blue, forward in green and right in red", True)
    ]
    show_target_up: Annotated[
        bool, _switch("Target Up", "The up that it is turning toward, and the angle still to go")
    ]
    show_camera: Annotated[
        bool,
        _switch("Control Frame", "A follow camera's level forward and right, at its target", True),
    ]
    show_velocity: Annotated[
        bool, _switch("Velocity", "Its velocity, split into a ground part and a vertical part")
    ]
    show_source: Annotated[
        bool, _switch("Ruling Source", "A line to the source whose gravity rules it")
    ]
    show_field: Annotated[
        bool, _switch("Field Arrows", "The direction and strength of gravity round each source")
    ]
    show_ranges: Annotated[
        bool, _switch("Ranges", "Where the pull of a source with a limited range ends", True)
    ]
    show_path: Annotated[bool, _switch("Path Ahead", "The route, orbit or flight to come", True)]
    show_footprints: Annotated[bool, _switch("Footprints", "Where each foot is planted", True)]
    seconds: Annotated[
        float,
        FloatProperty(
            name="Look Ahead",
            description="How far ahead the path and the footprints reach",
            default=4,
            min=0,
            soft_max=30,
            max=600,
            unit="TIME_ABSOLUTE",
        ),
    ]
    size: Annotated[
        float,
        FloatProperty(
            name="Size",
            description="Scales the arrows, which keep their size on the screen at any zoom",
            default=1,
            min=0.1,
            soft_max=4,
        ),
    ]
