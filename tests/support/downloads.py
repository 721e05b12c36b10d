"""The mannequin in files such as people download: a character in one, and each clip in another."""

from importlib import import_module
from pathlib import Path

import bpy
from mathutils import Matrix

from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.animation import curves

from .command_line import save, start_afresh


def save_download(path, clip=None, *, prefix="", scale=1.0, fps=24, edit=None, **options):
    """Without a clip it is the skinned character, and with one a bare skeleton that plays it.

    Its units are `scale` to the metre. A bare FBX has no rest pose but its first frame.
    """
    start_afresh()
    scene, path = bpy.context.scene, Path(path).absolute()
    scene.render.fps = fps
    rig = add_mannequin(scene, name="Armature")
    action = bpy.data.actions.get(clip or "")
    curves.assign(rig, action, action and curves.slots_of(action)[0])
    bpy.data.batch_remove([other for other in bpy.data.actions if other != action])
    for bone in rig.pose.bones:
        bone.matrix_basis, bone.name = Matrix(), prefix + bone.name
    for obj in (rig, *rig.children):
        obj.data.transform(Matrix.Scale(scale, 4))
    for (channel, _), curve in curves.active_curves(rig).items():
        for point in curve.keyframe_points if channel.endswith("location") else ():
            for place in (point.co, point.handle_left, point.handle_right):
                place.y *= scale
    if clip:
        bpy.data.batch_remove(rig.children)
        scene.frame_end = int(action.frame_end)
    if edit:
        edit(rig)
    scene.frame_set(1)
    return _write(path, rig, bool(clip), options)


def _write(path, rig, is_clip, options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".fbx":
        one_take = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}
        options |= {"bake_anim": is_clip, "bake_anim_simplify_factor": 0, **one_take}
        bpy.ops.export_scene.fbx(filepath=str(path), **options)
    elif path.suffix == ".glb":
        bpy.ops.export_scene.gltf(filepath=str(path), **options)
    elif path.suffix == ".bvh":
        bpy.context.view_layer.objects.active = rig
        bpy.ops.export_anim.bvh(
            filepath=str(path),
            root_transform_only=True,
            frame_start=1,
            frame_end=bpy.context.scene.frame_end,
        )
    else:
        save(path)
    return path


def paint(obj, image, through=None):
    """Give a mesh a material whose colour is this image, fed through a node of this kind."""
    material = bpy.data.materials.new(image.name)
    if not material.node_tree:
        material.use_nodes = True
    tree = material.node_tree
    texture, socket = tree.nodes.new("ShaderNodeTexImage"), tree.nodes["Principled BSDF"].inputs[0]
    texture.image = image
    if through:
        node = tree.nodes.new(through)
        is_shader = node.outputs[0].type == "SHADER"
        tree.links.new(
            node.outputs[0], tree.nodes["Material Output"].inputs[0] if is_shader else socket
        )
        socket = next(each for each in node.inputs if each.type == "RGBA")
    tree.links.new(texture.outputs[0], socket)
    obj.data.materials.clear()
    obj.data.materials.append(material)
    obj.data.uv_layers.new()


def as_ascii_fbx(path):
    """Rewrite a binary FBX in the text form, which Blender does not write."""

    def value(code, data):
        if code == "S":
            name, _, kind = data.decode().partition("\0\1")
            return f'"{kind}::{name}"' if kind else f'"{name}"'
        if code.islower():
            return f"*{len(data)} {{\na: {','.join(map(repr, data))}\n}}"
        return {"R": '""', "C": "T", "B": "T"}.get(code, repr(data))

    def text(element):
        values = ", ".join(map(value, element.props_type.decode(), element.props))
        body = " {\n" + "".join(map(text, element.elems)) + "}" if element.elems else ""
        return f"{element.id.decode()}: {values}{body}\n"

    root, _ = import_module("io_scene_fbx.parse_fbx").parse(str(path))
    path.write_text("; FBX 7.4.0 project file\n" + "".join(map(text, root.elems)))
