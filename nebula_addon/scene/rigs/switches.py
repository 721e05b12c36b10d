"""What the animator keys or drives on a rig beside its pose: switches, and sliders on its bones."""

from bpy.types import DriverVariable, Object

from ..animation import curves, paths
from ..animation.curves import Channel
from ..bakes.authored import Authored


def keyed_switches(obj: Object, authored: Authored) -> list[str]:
    """The custom properties and the settings of bones that its action or its strips key."""
    keyed = authored.paths | {path for path, _ in curves.strip_channels(authored.tracks)}
    own = (path for path in keyed if path.startswith(("pose.", '["')))
    others = (path for path in own if paths.split_bone(path)[1] not in paths.REST)
    return sorted(path for path in others if paths.read(obj, path) is not None)


def driven_channels(rig: Object, authored: Authored) -> list[Channel]:
    """The channels of bones that drivers set, whatever the rig's pose is."""
    found = []
    for curve in authored.drivers:
        bone, name = paths.split_bone(curve.data_path)
        is_channel = bone and name in paths.REST and rig.pose and bone in rig.pose.bones
        if is_channel and not any(_reads_pose(each, rig) for each in curve.driver.variables):
            found.append((curve.data_path, curve.array_index))
    return found


def _reads_pose(variable: DriverVariable, rig: Object) -> bool:
    own = (target.data_path for target in variable.targets if target.id == rig)
    return any(variable.type != "SINGLE_PROP" or not paths.is_custom(path) for path in own)
