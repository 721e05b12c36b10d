"""`scene.nebula.sky`"""

from bpy.types import PropertyGroup

from .declare import properties


@properties
class NebulaSky(PropertyGroup):
    pass


CLASSES = (NebulaSky,)
