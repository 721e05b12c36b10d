"""python read_with_usd.py FILE SECONDS... prints, as JSON, what Pixar's USD shows of a file.

It runs in a process of its own, as Blender brings another build of the same library.
"""

import json
import sys

from pxr import Usd, UsdGeom, UsdSkel

if __name__ == "__main__":
    stage = Usd.Stage.Open(sys.argv[1])
    UsdSkel.BakeSkinning(stage.Traverse())
    prims, rate = list(stage.Traverse(Usd.TraverseInstanceProxies())), stage.GetTimeCodesPerSecond()
    meshes = [UsdGeom.Mesh(prim) for prim in prims if prim.IsA(UsdGeom.Mesh)]
    points = [
        [
            list(world.Transform(point))
            for mesh in meshes
            for world in [mesh.ComputeLocalToWorldTransform(time)]
            for point in mesh.GetPointsAttr().Get(time)
        ]
        for time in (float(seconds) * rate for seconds in sys.argv[2:])
    ]
    clips = {"": (stage.GetEndTimeCode() - stage.GetStartTimeCode()) / rate}
    extras = {prim.GetName(): {} for prim in prims}
    json.dump({"clips": clips, "extras": extras, "points": points, "textures": {}}, sys.stdout)
