"""Install, use, disable and enable the extension, and write down what Blender looks like.

Run by test_extension.py in a process of its own: python extension_life.py ZIP REPORT.json
"""

import json
import os
import sys
import traceback
from pathlib import Path

import bpy

MODULE = "bl_ext.user_default.nebula"


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith(MODULE)


def subclasses(kind):
    for subclass in kind.__subclasses__():
        yield subclass
        yield from subclasses(subclass)


def traces():
    """Everything of Nebula's in Blender, other than settings and bakes."""
    types, handlers = bpy.types, bpy.app.handlers
    bases = types.Operator, types.Panel, types.Menu, types.PropertyGroup
    ours = {kind for base in bases for kind in subclasses(base) if is_ours(kind)}
    bones = [bone for obj in bpy.data.objects if obj.pose for bone in obj.pose.bones]
    worn = {obj.data for obj in bpy.context.scene.objects}
    return {
        "properties": [
            kind.__name__
            for kind in (types.Object, types.Scene)
            if "nebula" in kind.bl_rna.properties
        ],
        "classes": sorted(kind.__name__ for kind in ours if kind.is_registered),
        "handlers": [
            event
            for event in dir(handlers)
            if isinstance(getattr(handlers, event), list)
            for handler in getattr(handlers, event)
            if is_ours(handler)
        ],
        "menu entries": sorted(
            menu.__name__
            for menu in subclasses(types.Menu)
            for entry in getattr(getattr(menu, "draw", None), "_draw_funcs", ())
            if is_ours(entry)
        ),
        "constraints": [obj.name for obj in bpy.data.objects if obj.constraints],
        "bone constraints": [bone.name for bone in bones if bone.constraints],
        "proxies": [obj.name for obj in bpy.data.objects if not obj.users_scene],
        "proxy armatures": [data.name for data in bpy.data.armatures if data not in worn],
    }


def add_object(name, location):
    obj = bpy.data.objects.new(name, None)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_aligned(name, location):
    obj = add_object(name, location)
    obj.nebula.align.enabled, obj.nebula.align.speed = True, 3.5
    return obj


def up_of(obj, frame):
    bpy.context.scene.frame_set(frame)
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world.col[2][:3]


def said_when_offline():
    """What the extension's command says to --scheduler, which it must not try to reach."""
    from bl_ext.user_default.nebula import api
    from bl_ext.user_default.nebula.cli.batch.cluster import run_on_cluster

    try:
        next(run_on_cluster([], "", False, None, print))
    except api.NebulaError as error:
        return str(error)


def live_through(archive):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.extensions.package_install_files(
        filepath=archive, repo="user_default", enable_on_install=True
    )
    from bl_ext.user_default.nebula import api
    from bl_ext.user_default.nebula.assets.mannequin import add_mannequin

    scene = bpy.context.scene
    scene.frame_end = 12
    bpy.ops.nebula.add_planet(radius=10)
    planet = bpy.context.view_layer.objects.active
    planet.location = (0, 0, 0)
    baked, previewed = add_aligned("Baked", (12, 0, 0)), add_aligned("Previewed", (0, -12, 0))
    walker = add_mannequin(scene)
    walker.location = (0, 0, 11)
    api.walk_on_planet(walker, planet)
    api.bake(objects=[baked])

    def look():
        ups = {"baked up": up_of(baked, 5), "previewed up": up_of(previewed, 6)}
        return ups | {"traces": traces()}

    seen = {"file": api.__file__, "installed": look(), "offline": said_when_offline()}
    bpy.ops.preferences.addon_disable(module=MODULE)
    seen["disabled"] = look()
    bpy.ops.preferences.addon_enable(module=MODULE)
    seen["enabled again"] = look()
    seen["speed"] = previewed.nebula.align.speed
    seen["imported the checkout"] = "nebula_addon" in sys.modules
    bpy.ops.preferences.addon_disable(module=MODULE)
    return seen


if __name__ == "__main__":
    status = 1
    try:
        Path(sys.argv[2]).write_text(json.dumps(live_through(sys.argv[1])))
        status = 0
    except Exception:  # noqa: BLE001
        traceback.print_exc()
    sys.stdout.flush()
    sys.stderr.flush()
    # The 4.x wheels can hang or crash while Python shuts down.
    os._exit(status)
