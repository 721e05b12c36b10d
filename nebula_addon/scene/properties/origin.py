"""`scene.nebula.origin`"""

from bpy.types import PropertyGroup

from .declare import properties


@properties
class NebulaOrigin(PropertyGroup):
    pass


CLASSES = (NebulaOrigin,)
