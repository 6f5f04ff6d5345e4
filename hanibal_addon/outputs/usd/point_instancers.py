"""Writes instances as a PointInstancer for each piece, with its poses as prototypes.

Its arrays have an entry for each life on every frame, so that readers can interpolate them for motion blur.
"""

from collections.abc import Generator

import numpy as np
from bpy.types import Mesh, Object, Scene
from pxr import Sdf, Usd, UsdGeom, Vt

from ....sim_core.base.arrays import Array, Floats, Ints
from ....sim_core.base.errors import HanibalError
from ....sim_core.base.matrices import decomposed
from ....sim_core.base.quaternions import about, multiply, rotate
from ...blender.hidden_data import column_of
from ...blender.progress import Progress, labelled
from ...blender.stubs import mesh_data
from ...blender.units import metres_per_unit
from ...evaluation.scratch_scene import workbench
from ..instances.player_nodes import (
    AGENT,
    FIRST,
    HEADING,
    LAST,
    PITCH,
    POSE,
    ROLL,
    SCALE,
    SIZE,
    Piece,
    crowd_of,
    player_of,
)
from ..instances.pose_storage import placements_of
from .instance_colours import InstanceColours, cache_rows_on
from .materials.preview_surface import UsdMaterials
from .materials.shader_formulas import attributes_of
from .prototypes import Prototypes, write_poses
from .stage.document import UsdDocument
from .stage.time_samples import TimeSamples, transform_samples, usd_vectors


def write_instances(
    document: UsdDocument, materials: UsdMaterials, scene: Scene, obj: Object
) -> Generator[Progress, None, None]:
    """Writes the crowd that an object plays as instances, yielding its progress."""
    crowd = crowd_of(obj)
    if not mesh_data(crowd.cache).vertices:
        raise HanibalError(f'The cache of "{obj.name}" is missing. Put its file back, or bake again.')
    rows, lives = _read_columns(mesh_data(crowd.cache)), _read_columns(mesh_data(obj))
    parent = document.define(document.root, obj.name, "Xform")
    with workbench(scene, [obj]) as scratch:
        scratch.go_to(document.frames.start)
        transform_samples(parent).add([0], np.array(scratch.evaluated(obj).matrix_world))
    for number, piece in enumerate(crowd.pieces, start=1):
        piece_lives = {name: values[lives[piece.column]] for name, values in lives.items()}
        prim = document.define(parent, f"Piece {number}", "PointInstancer")
        scales = (np.linalg.norm(placement.matrix[:3, 0]) for placement in placements_of(piece.poses))
        metres = metres_per_unit(scene) * max(scales)
        colours = InstanceColours(materials, attributes_of(player_of(obj, piece)), piece_lives, rows)
        poses = write_poses(document, materials, piece.poses, metres, colours.attributes_of(0))
        shapes = yield from labelled("Writing poses", poses)
        prototypes = Prototypes(document, materials, prim, piece.poses, shapes)
        yield from labelled("Writing colours", colours.write(document, prim, shapes))
        prototypes.colour_sets = colours.choose_colour_sets(document.frames, prototypes)
        motion = _write_motion(document, prim, piece, piece_lives, rows, crowd.frames, prototypes, colours)
        yield from labelled("Writing instances", motion)
        prototypes.finish()


def _read_columns(table: Mesh) -> dict[str, Array]:
    names = (attribute.name for attribute in table.attributes)
    return {name: column_of(table, name) for name in names if not name.startswith(".")}


def _write_motion(
    document: UsdDocument,
    prim: Usd.Prim,
    piece: Piece,
    lives: dict[str, Array],
    rows: dict[str, Array],
    baked_frames: range,
    prototypes: Prototypes,
    colours: InstanceColours,
) -> Generator[float, None, None]:
    """Writes each life's transform, prototype and visibility on every frame of the shot."""
    instancer, ids = UsdGeom.PointInstancer(prim), lives["id"].astype(np.int64)
    instancer.CreateIdsAttr(Vt.Int64Array.FromNumpy(ids))
    prim.CreateAttribute("hanibal:agent", Sdf.ValueTypeNames.IntArray).Set(
        Vt.IntArray.FromNumpy(lives[AGENT])
    )
    positions = TimeSamples(instancer.CreatePositionsAttr(), usd_vectors)
    scales = TimeSamples(instancer.CreateScalesAttr(), usd_vectors)
    rotations = TimeSamples(instancer.CreateOrientationsAttr(), Vt.QuathArray.FromNumpy)
    poses = TimeSamples(instancer.CreateProtoIndicesAttr(), Vt.IntArray.FromNumpy)
    hidden = TimeSamples(instancer.CreateInvisibleIdsAttr(), Vt.Int64Array.FromNumpy)
    for frame in document.frames:
        shown = min(max(frame, baked_frames.start), baked_frames[-1])
        current_rows = cache_rows_on(shown, lives)
        pose = rows[POSE][current_rows]
        is_drawn = pose >= 0 if piece.double is None else pose == -1 - piece.double
        is_drawn &= (lives[FIRST] <= shown) & (shown <= lives[LAST])
        pose = pose.clip(0) if piece.double is None else np.zeros_like(pose)
        position, rotation, scale = _transforms(lives, rows, current_rows, prototypes.matrices, pose)
        positions.add([frame], position)
        scales.add([frame], scale)
        # In memory, USD keeps a quaternion's real part last.
        rotations.add([frame], np.roll(rotation, -1, axis=1).astype(np.float16, order="C"))
        indices = np.zeros(len(ids), np.int32)
        indices[is_drawn] = prototypes.indices(pose[is_drawn], colours.colour_sets_on(shown)[is_drawn])
        # These two are not interpolated: they switch between frames, outside a centred shutter.
        poses.add([frame - 0.5], indices)
        hidden.add([frame - 0.5], ids[~is_drawn])
        yield (frame - document.frames.start) / len(document.frames)


def _transforms(
    lives: dict[str, Array], rows: dict[str, Array], current_rows: Ints, matrices: Floats | None, pose: Ints
) -> tuple[Floats, Floats, Floats]:
    """Returns each life's position, quaternion and scales. `matrices` has the piece's in each pose."""
    size = (lives[SIZE] * (rows[SCALE][current_rows] if SCALE in rows else 1))[:, None]
    pitch, roll = (
        rows[name][current_rows] if name in rows else np.zeros(len(current_rows)) for name in (PITCH, ROLL)
    )
    x, y, z = (
        about(axis, angles.astype(float))
        for axis, angles in zip(np.eye(3), (-roll, -pitch, rows[HEADING][current_rows]), strict=True)
    )
    position, rotation = rows["position"][current_rows], multiply(multiply(z, y), x)
    if matrices is None:
        return position, rotation, np.repeat(size, 3, axis=1)
    local = decomposed(matrices)
    return (
        position + rotate(rotation, local.location[pose] * size),
        multiply(rotation, local.rotation[pose]),
        local.scale[pose] * size,
    )
