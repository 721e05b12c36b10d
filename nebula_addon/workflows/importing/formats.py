"""The kinds of file that can be imported. Planning a batch needs these, so no `bpy` here."""

GLTF = {".glb", ".gltf", ".vrm"}
USD = {".usd", ".usda", ".usdc", ".usdz"}
# By suffix, an operator and its options.
IMPORTERS: dict[str, tuple[str, dict[str, object]]] = {
    **dict.fromkeys(sorted(GLTF), ("import_scene.gltf", {})),
    ".fbx": ("import_scene.fbx", {}),
    ".bvh": ("import_anim.bvh", {"use_fps_scale": True}),
    ".obj": ("wm.obj_import", {}),
    ".ply": ("wm.ply_import", {}),
    ".stl": ("wm.stl_import", {}),
    **dict.fromkeys(sorted(USD), ("wm.usd_import", {})),
}
SUFFIXES = (".blend", *IMPORTERS)
ANIMATED = tuple(suffix for suffix in SUFFIXES if suffix not in {".obj", ".ply", ".stl"})
