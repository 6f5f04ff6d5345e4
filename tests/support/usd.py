"""Reading an exported crowd as another package would, and holding it to what Blender evaluates."""

from collections import defaultdict

import bpy
import numpy as np

from .blender import go_to, world_vertices

bpy.utils.expose_bundled_modules()

from pxr import Sdf, Usd, UsdGeom, UsdShade, UsdSkel  # noqa: E402


def opened(path):
    """Never a stale copy of an earlier file of that name."""
    layer = Sdf.Layer.FindOrOpen(str(path))
    layer.Reload(force=True)
    stage = Usd.Stage.Open(layer)
    assert not stage.GetCompositionErrors()
    return stage


def name_of(prim):
    return prim.GetMetadata("displayName") or prim.GetName()


def agent_prims(stage):
    prims = (prim for prim in stage.Traverse() if not prim.IsA(UsdGeom.PointInstancer))
    found = {prim.GetAttribute("hanibal:agent").Get(): prim for prim in prims}
    return [found[index] for index in sorted(found.keys() - {None})]


def meshes_of(agent):
    return {name_of(prim): prim for prim in Usd.PrimRange(agent) if prim.IsA(UsdGeom.Mesh)}


def skinned(path):
    """The stage with its skinning and blend shapes worked out by UsdSkel itself."""
    stage = opened(path)
    stage.GetSessionLayer().timeCodesPerSecond = stage.GetTimeCodesPerSecond()
    stage.SetEditTarget(stage.GetSessionLayer())
    assert UsdSkel.BakeSkinning(stage.Traverse())
    return stage


def world_points(prim, frame):
    mesh = UsdGeom.Mesh(prim)
    matrix = np.array(mesh.ComputeLocalToWorldTransform(frame))
    return np.array(mesh.GetPointsAttr().Get(frame)) @ matrix[:3, :3] + matrix[3, :3]


def is_visible(prim, frame):
    return UsdGeom.Imageable(prim).ComputeVisibility(frame) != "invisible"


def assert_same_crowd(path, tops, frames, metres=1e-4):
    """Every vertex of every agent, and what is visible. Gives how many meshes it compared."""
    stage, compared = skinned(path), 0
    parts = [[part for part in top.children_recursive if part.type == "MESH"] for top in tops]
    for frame in frames:
        go_to(frame)
        for top, own, agent in zip(tops, parts, agent_prims(stage), strict=True):
            assert name_of(agent) == top.name
            shown = {part.name.removeprefix(f"{top.name} "): part for part in own if not part.hide_render}
            meshes = {name: prim for name, prim in meshes_of(agent).items() if is_visible(prim, frame)}
            assert sorted(meshes) == sorted(shown), f"{top.name} on {frame}"
            for name, prim in meshes.items():
                error = np.abs(world_points(prim, frame) - world_vertices(shown[name])).max()
                error *= UsdGeom.GetStageMetersPerUnit(stage)
                assert error < metres, f"{top.name} {name} is {error} m off on {frame}"
                compared += 1
    return compared


def colour_source(prim):
    """The shader that feeds the colour of its material; or else that colour."""
    material = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]
    colour = material.ComputeSurfaceSource()[0].GetInput("diffuseColor")
    sources = colour.GetConnectedSources()[0]
    return UsdShade.Shader(sources[0].source.GetPrim()) if sources else colour.Get()


def colour_of(prim, frame=1):
    """Of a mesh, or a subset of one, whose material reads a primvar."""
    mesh = prim if prim.IsA(UsdGeom.Mesh) else prim.GetParent()
    name = colour_source(prim).GetInput("varname").Get()
    return np.array(UsdGeom.PrimvarsAPI(mesh).GetPrimvar(name).Get(frame)[0])


def instancers(stage):
    return [UsdGeom.PointInstancer(prim) for prim in stage.Traverse() if prim.IsA(UsdGeom.PointInstancer)]


def bodies_in(stage, frame):
    found = defaultdict(list)
    for instancer in instancers(stage):
        matrices = instancer.ComputeInstanceTransformsAtTime(
            frame, frame, UsdGeom.PointInstancer.IncludeProtoXform, UsdGeom.PointInstancer.IgnoreMask
        )
        mask = instancer.ComputeMaskAtTime(frame) or [True] * len(matrices)
        poses, agents = (
            instancer.GetPrototypesRel().GetTargets(),
            instancer.GetPrim().GetAttribute("hanibal:agent"),
        )
        indices = instancer.GetProtoIndicesAttr().Get(frame)
        for agent, matrix, index, is_shown in zip(agents.Get(), matrices, indices, mask, strict=True):
            if is_shown:
                world = np.array(matrix * instancer.ComputeLocalToWorldTransform(frame))
                prototype = stage.GetPrimAtPath(poses[index])
                for shape in (prim for prim in Usd.PrimRange(prototype) if prim.IsA(UsdGeom.Mesh)):
                    placed = (
                        np.array(UsdGeom.XformCache().ComputeRelativeTransform(shape, prototype)[0]) @ world
                    )
                    points = np.array(UsdGeom.Mesh(shape).GetPointsAttr().Get())
                    found[agent].append(points @ placed[:3, :3] + placed[3, :3])
    return {agent: np.concatenate(pieces) for agent, pieces in found.items()}
