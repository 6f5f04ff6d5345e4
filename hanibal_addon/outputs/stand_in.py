"""What an agent with no character looks like: a pawn whose nose shows the way it faces."""

import math

import bmesh
import bpy
from bpy.types import ID, Scene
from mathutils import Matrix

from ..blender.bake_marks import mark_baked
from ..blender.units import metres_per_unit
from ..characters.agent_template import AgentTemplate
from ..characters.analysis import new_root


def make_stand_in(scene: Scene, created: list[ID], shared: list[ID]) -> AgentTemplate:
    """Builds the pawn's template. Its objects are added to `created`, and its mesh to `shared`."""
    shared.append(mesh := bpy.data.meshes.new("Stand-in"))
    created.append(body := bpy.data.objects.new("Stand-in", mesh))
    mark_baked(mesh)
    mark_baked(body)
    _model_pawn(mesh)
    mesh.transform(Matrix.Scale(1 / metres_per_unit(scene), 4))
    body.parent = root = new_root(created)
    return AgentTemplate([body], root, ["Stand-in"])


def _model_pawn(mesh: bpy.types.Mesh) -> None:
    """Fills the mesh with a pawn that is `STAND_IN_HEIGHT` metres tall."""
    slim, forwards = Matrix.Scale(0.65, 4, (1, 0, 0)), Matrix.Rotation(math.pi / 2, 4, "Y")
    shape = bmesh.new()
    for bottom, top, height, matrix in (
        (0.11, 0.21, 1.38, Matrix.Translation((0, 0, 0.69)) @ slim),
        (0.21, 0.05, 0.1, Matrix.Translation((0, 0, 1.43)) @ slim),
        (0.04, 0.0, 0.1, Matrix.Translation((0.15, 0, 1.6)) @ forwards),
    ):
        bmesh.ops.create_cone(
            shape, cap_ends=True, segments=12, radius1=bottom, radius2=top, depth=height, matrix=matrix
        )
    bmesh.ops.create_icosphere(shape, subdivisions=2, radius=0.13, matrix=Matrix.Translation((0, 0, 1.62)))
    shape.to_mesh(mesh)
    shape.free()
