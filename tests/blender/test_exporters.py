"""A rig bake goes out through Blender's own exporters, and comes in again. So does the add-on's USD."""

import bpy
import numpy as np
from mathutils.kdtree import KDTree

from hanibal.hanibal_addon import api
from support import run_python
from support.blender import add_cube, append_human
from support.exporters import FRAMES, vertices_by_frame

# After these round trips bpy 4.5 hangs at exit, so they get a process that skips it.
ROUND_TRIPS = """
    import os, sys, traceback
    from support.exporters import round_trips
    try:
        round_trips(sys.argv[1])
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
"""


def farthest(points, others):
    """Exporters split and reorder vertices."""
    tree = KDTree(len(others))
    for index, point in enumerate(others.tolist()):
        tree.insert(point, index)
    tree.balance()
    return max(tree.find(point)[2] for point in points.tolist())


def test_the_crowd_comes_back_with_every_vertex_in_its_place(scene, tmp_path):
    scene.frame_end = FRAMES[-1]
    man, hat = append_human(), add_cube((0, 0, 0), scale=(0.1,) * 3)
    hat.parent, hat.parent_type, hat.parent_bone = man, "BONE", "head"
    api.add_character(man, height=1.7, size={"min": 0.8, "max": 1.2})
    api.add_emitter([(0, 0), (0, 2)], character=man, goal=api.add_target((5, 5, 0)), heading=0)
    api.bake(output="RIGS")
    bpy.data.batch_remove([man, *man.children])
    for obj in scene.objects:
        obj.select_set(obj.name in bpy.data.collections["Hanibal Bake"].all_objects)
    before = vertices_by_frame()
    assert farthest(before[0], before[-1]) > 0.2, "they walk"
    api.export_usd(tmp_path / "crowd.usdc")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "crowd.blend"))
    run_python(ROUND_TRIPS, tmp_path)
    for suffix in ("abc", "glb", "fbx", "usdc"):
        for own, back in zip(before, np.load(tmp_path / f"{suffix}.npy"), strict=True):
            assert max(farthest(own, back), farthest(back, own)) < 0.002, suffix
