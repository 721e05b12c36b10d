"""`scene.nebula.overlay`"""

from bpy.types import PropertyGroup

from .declare import properties


@properties
class NebulaOverlay(PropertyGroup):
    pass


CLASSES = (NebulaOverlay,)
