"""`scene.nebula.thinning`"""

from bpy.types import PropertyGroup

from .declare import properties


@properties
class NebulaThinning(PropertyGroup):
    pass


CLASSES = (NebulaThinning,)
