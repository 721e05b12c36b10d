"""`obj.nebula.crowd`"""

from bpy.types import PropertyGroup

from .declare import properties


@properties
class NebulaCrowd(PropertyGroup):
    pass


CLASSES = (NebulaCrowd,)
