"""`scene.nebula.physics`"""

from bpy.types import PropertyGroup

from .declare import properties


@properties
class NebulaPhysics(PropertyGroup):
    pass


CLASSES = (NebulaPhysics,)
