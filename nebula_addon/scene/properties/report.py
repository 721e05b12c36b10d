"""`scene.nebula.report`"""

from bpy.types import PropertyGroup

from .declare import properties


@properties
class NebulaReport(PropertyGroup):
    pass


CLASSES = (NebulaReport,)
