"""Instances as a PointInstancer for each piece, with its poses as prototypes.

Its arrays have an entry for each life on every frame, so that readers can interpolate them for motion blur.
"""

from collections.abc import Generator
from contextlib import closing
from typing import Any

import numpy as np
from pxr import Sdf, UsdGeom, Vt

from ...sim_core.arrays import Array, Floats, Ints
from ...sim_core.errors import HanibalError
from ...sim_core.quaternions import about, multiply
from ..characters.variety import RANDOM_ATTRIBUTE
from ..instancing import player
from ..instancing.backstage import column_of
from ..instancing.poses import count_of, meshes_of
from ..progress import Progress, labelled
from ..workbench import workbench
from .document import Document
from .materials import Materials
from .meshes import write_mesh
from .tracks import Track, transform_track

_LIVES_AT_A_TIME = 1024


def write_instances(
    document: Document, materials: Materials, scene: Any, obj: Any
) -> Generator[Progress, None, None]:
    crowd = player.crowd_of(obj)
    if not crowd.cache.data.vertices:
        raise HanibalError(f'The cache of "{obj.name}" is missing. Put its file back, or bake again.')
    rows, lives = _columns(crowd.cache.data), _columns(obj.data)
    parent = document.define(document.root, obj.name, "Xform")
    with workbench(scene, [obj]) as bench:
        bench.go_to(document.frames.start)
        transform_track(parent).add([0], np.array(bench.evaluated(obj).matrix_world))
    for number, piece in enumerate(crowd.pieces, start=1):
        own = {name: values[lives[piece.column]] for name, values in lives.items()}
        prim = document.define(parent, f"Piece {number}", "PointInstancer")
        slots = yield from labelled("Writing poses", _write_poses(document, materials, prim, piece))
        yield from labelled("Writing colours", _write_colours(document, materials, prim, slots, own, rows))
        yield from labelled(
            "Writing instances", _write_motion(document, prim, piece, own, rows, crowd.frames)
        )


def _columns(table: Any) -> dict[str, Array]:
    return {
        each.name: column_of(table, each.name) for each in table.attributes if not each.name.startswith(".")
    }


def _rows_on(frame: int, lives: dict[str, Array]) -> Ints:
    """Before its birth and after its end, a life keeps its nearest row."""
    return lives[player.START] + np.clip(frame, lives[player.FIRST], lives[player.LAST]) - lives[player.FIRST]


def _write_poses(
    document: Document, materials: Materials, prim: Any, piece: player.Piece
) -> Generator[float, None, set[Any]]:
    """Gives their materials."""
    scope, paths = document.define(prim, "Poses", "Scope"), []
    with closing(meshes_of(piece.poses)) as meshes:
        for number, mesh in enumerate(meshes):
            prototype = document.define(scope, f"Pose {number:03}", "Mesh")
            write_mesh(document, prototype, mesh, mesh.materials[:], materials)
            paths.append(prototype.GetPath())
            yield number / count_of(piece.poses)
    UsdGeom.PointInstancer(prim).CreatePrototypesRel().SetTargets(paths)
    return {material for pose in piece.poses.objects for material in pose.data.materials}


def _write_colours(
    document: Document,
    materials: Materials,
    prim: Any,
    slots: set[Any],
    lives: dict[str, Array],
    rows: dict[str, Array],
) -> Generator[float, None, None]:
    """A colour that a material works out from a driven one keeps its first value."""
    driven = {name: values[:, :3] for name, values in rows.items() if values.shape[1:] == (4,)}
    drawn = {name: values[:, :3] for name, values in lives.items() if values.shape[1:] == (4,)}
    drawn |= {name: values[lives[player.START]] for name, values in driven.items()}
    drawn |= {name: lives[name] for name in lives.keys() & {RANDOM_ATTRIBUTE}}
    count, found = len(lives[player.START]), []
    for life in range(count):
        found.append(materials.primvars(slots, {name: values[life] for name, values in drawn.items()}))
        if life % _LIVES_AT_A_TIME == 0:
            yield life / count
    attributes = {}
    for name in found[0]:
        values = np.array([each[name] for each in found], np.float32)
        kind = Sdf.ValueTypeNames.Color3fArray if values.ndim > 1 else Sdf.ValueTypeNames.FloatArray
        attributes[name] = (
            UsdGeom.PrimvarsAPI(prim).CreatePrimvar(name, kind, UsdGeom.Tokens.vertex).GetAttr()
        )
        attributes[name].Set(_vectors(values) if values.ndim > 1 else Vt.FloatArray.FromNumpy(values))
    for name, values in driven.items():
        track = Track(attributes[materials.primvar_of(name)], _vectors)
        for frame in document.frames:
            track.add([frame], values[_rows_on(frame, lives)])


def _write_motion(
    document: Document,
    prim: Any,
    piece: player.Piece,
    lives: dict[str, Array],
    rows: dict[str, Array],
    baked: range,
) -> Generator[float, None, None]:
    instancer, ids = UsdGeom.PointInstancer(prim), lives["id"].astype(np.int64)
    instancer.CreateIdsAttr(Vt.Int64Array.FromNumpy(ids))
    prim.CreateAttribute("hanibal:agent", Sdf.ValueTypeNames.IntArray).Set(
        Vt.IntArray.FromNumpy(lives[player.AGENT])
    )
    places, sizes = (
        Track(each, _vectors) for each in (instancer.CreatePositionsAttr(), instancer.CreateScalesAttr())
    )
    turns = Track(instancer.CreateOrientationsAttr(), Vt.QuathArray.FromNumpy)
    poses = Track(instancer.CreateProtoIndicesAttr(), Vt.IntArray.FromNumpy)
    hidden = Track(instancer.CreateInvisibleIdsAttr(), Vt.Int64Array.FromNumpy)
    for frame in document.frames:
        shown = min(max(frame, baked.start), baked[-1])
        now = _rows_on(shown, lives)
        places.add([frame], rows["position"][now])
        size = lives[player.SIZE] * (rows[player.SCALE][now] if player.SCALE in rows else 1)
        sizes.add([frame], np.repeat(size[:, None], 3, axis=1))
        tilts = (
            rows[name][now] if name in rows else np.zeros(len(now)) for name in (player.PITCH, player.ROLL)
        )
        turns.add([frame], _orientations(rows[player.HEADING][now], *tilts))
        pose = rows[player.POSE][now]
        is_due = pose >= 0 if piece.double is None else pose == -1 - piece.double
        is_due &= (lives[player.FIRST] <= shown) & (shown <= lives[player.LAST])
        # These two are not interpolated: they switch between frames, outside a centred shutter.
        poses.add([frame - 0.5], np.where(is_due, pose, 0).clip(0).astype(np.int32))
        hidden.add([frame - 0.5], ids[~is_due])
        yield (frame - document.frames.start) / len(document.frames)


def _vectors(values: Floats) -> Any:
    return Vt.Vec3fArray.FromNumpy(np.ascontiguousarray(values, np.float32))


def _orientations(heading: Floats, pitch: Floats, roll: Floats) -> Floats:
    """As USD lays them out in memory: x, y, z, w."""
    x, y, z = (
        about(axis, angles.astype(float))
        for axis, angles in zip(np.eye(3), (-roll, -pitch, heading), strict=True)
    )
    return np.roll(multiply(multiply(z, y), x), -1, axis=1).astype(np.float16, order="C")
