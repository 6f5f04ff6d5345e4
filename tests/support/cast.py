"""The third-party characters in ../shared/data, imported as an artist would."""

import os

import bpy
import pytest

from . import CHECKOUT

CHARACTERS = CHECKOUT.parent / "shared" / "data" / "characters"
# The ankles and toes, named here so that no test trusts what the add-on has found.
FEET = {
    "Knight.glb": ["foot.l", "toes.l", "foot.r", "toes.r"],
    "RobotExpressive.glb": ["Foot.L", "Foot.R"],
    "Fox.glb": ["b_RightHand_08", "b_LeftHand_011", "b_LeftFoot02_018", "b_RightFoot02_022"],
    "mocap/walk.fbx": ["LeftFoot", "LeftFootThumb1", "RightFoot", "RightFootThumb1"],
    "mocap/run.fbx": ["LeftFoot", "LeftFootThumb1", "RightFoot", "RightFootThumb1"],
    "mocap/07_01_cmu.fbx": ["LeftFoot", "LeftToeBase", "RightFoot", "RightToeBase"],
    "mocap/131_01.bvh": ["LeftAnkle", "LeftToe", "RightAnkle", "RightToe"],
    "human": ["foot.L", "toe.L", "foot.R", "toe.R"],
}


def path_of(name):
    path = CHARACTERS / name
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not in ../shared/data/characters")
    return path


def imported(name):
    """Its armature; without one, an object with no parent."""
    path, before = path_of(name), set(bpy.data.objects)
    if path.suffix == ".glb":
        bpy.ops.import_scene.gltf(filepath=str(path), loglevel=50)
    else:
        (bpy.ops.import_scene.fbx if path.suffix == ".fbx" else bpy.ops.import_anim.bvh)(filepath=str(path))
    new = set(bpy.data.objects) - before
    return max(new, key=lambda obj: (obj.type == "ARMATURE", len(obj.children_recursive)))
