"""Let the user move a keyed, previewed object to set its next key.

Its motion comes from its curves, so until that key is set the preview would not show the move.
"""

import numpy as np
from bpy.types import Object

from ...core.math import rotations
from ...core.math.rotation_modes import from_channels, rotation_path, to_channels
from ...scene.bakes.authored import Authored
from ...write.proxies import ProxyPose


def with_unkeyed_edit(obj: Object, pose: ProxyPose, frame: float) -> ProxyPose:
    """The pose, plus whatever the object's channels now differ from their curves by."""
    authored, own, mode = Authored(obj), dict(pose.own), obj.rotation_mode
    for path in ("location", rotation_path(mode), "scale"):
        if not (authored.is_plain(path) and path in authored.paths):
            continue
        keyed, current = authored.values(path, np.array([frame]))[0], authored.still_value(path)
        if (np.abs(keyed - current) <= 1e-7 + 1e-6 * np.abs(current)).all():
            continue
        if path.startswith("rotation"):
            shown, keyed, current = (from_channels(v, mode) for v in (own[path], keyed, current))
            turn = rotations.multiply(rotations.inverse(keyed), current)
            own[path] = to_channels(rotations.multiply(shown, turn)[None], mode)[0]
        else:
            own[path] = own[path] + current - keyed
    return pose._replace(own=own)
