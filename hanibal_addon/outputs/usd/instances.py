"""Instances as a PointInstancer for each piece, with its poses as prototypes.

Its arrays have an entry for each life on every frame, so that readers can interpolate them for motion blur.
"""

from collections.abc import Generator
from typing import Any

import numpy as np
from pxr import Sdf, UsdGeom, Vt

from ....sim_core.base.arrays import Array, Floats, Ints
from ....sim_core.base.errors import HanibalError
from ....sim_core.base.matrices import decomposed
from ....sim_core.base.quaternions import about, multiply, rotate
from ...blender.hidden_data import column_of
from ...blender.progress import Progress, labelled
from ...blender.units import metres_per_unit
from ...evaluation.scratch_scene import workbench
from ..instances import player_nodes
from ..instances.pose_storage import placements_of
from .colours import Colours, rows_on
from .materials.preview_surface import Materials
from .materials.shader_colours import attributes_of
from .prototypes import Prototypes, write_poses
from .stage.document import Document
from .stage.time_samples import Track, transform_track, vectors


def write_instances(
    document: Document, materials: Materials, scene: Any, obj: Any
) -> Generator[Progress, None, None]:
    crowd = player_nodes.crowd_of(obj)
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
        metres = metres_per_unit(scene) * max(
            np.linalg.norm(each.matrix[:3, 0]) for each in placements_of(piece.poses)
        )
        colours = Colours(materials, attributes_of(player_nodes.player_of(obj, piece)), own, rows)
        poses = write_poses(document, materials, piece.poses, metres, colours.attributes_of(0))
        shapes = yield from labelled("Writing poses", poses)
        prototypes = Prototypes(document, materials, prim, piece.poses, shapes)
        yield from labelled("Writing colours", colours.write(document, prim, shapes))
        prototypes.wear(colours.choose_outfits(document.frames, prototypes))
        motion = _write_motion(document, prim, piece, own, rows, crowd.frames, prototypes, colours)
        yield from labelled("Writing instances", motion)
        prototypes.finish()


def _columns(table: Any) -> dict[str, Array]:
    return {
        each.name: column_of(table, each.name) for each in table.attributes if not each.name.startswith(".")
    }


def _write_motion(
    document: Document,
    prim: Any,
    piece: player_nodes.Piece,
    lives: dict[str, Array],
    rows: dict[str, Array],
    baked: range,
    prototypes: Prototypes,
    colours: Colours,
) -> Generator[float, None, None]:
    instancer, ids = UsdGeom.PointInstancer(prim), lives["id"].astype(np.int64)
    instancer.CreateIdsAttr(Vt.Int64Array.FromNumpy(ids))
    prim.CreateAttribute("hanibal:agent", Sdf.ValueTypeNames.IntArray).Set(
        Vt.IntArray.FromNumpy(lives[player_nodes.AGENT])
    )
    places, sizes = (
        Track(each, vectors) for each in (instancer.CreatePositionsAttr(), instancer.CreateScalesAttr())
    )
    turns = Track(instancer.CreateOrientationsAttr(), Vt.QuathArray.FromNumpy)
    poses = Track(instancer.CreateProtoIndicesAttr(), Vt.IntArray.FromNumpy)
    hidden = Track(instancer.CreateInvisibleIdsAttr(), Vt.Int64Array.FromNumpy)
    for frame in document.frames:
        shown = min(max(frame, baked.start), baked[-1])
        now = rows_on(shown, lives)
        pose = rows[player_nodes.POSE][now]
        is_due = pose >= 0 if piece.double is None else pose == -1 - piece.double
        is_due &= (lives[player_nodes.FIRST] <= shown) & (shown <= lives[player_nodes.LAST])
        pose = pose.clip(0) if piece.double is None else np.zeros_like(pose)
        place, turn, size = _placed(lives, rows, now, prototypes.matrices, pose)
        places.add([frame], place)
        sizes.add([frame], size)
        # In memory, USD keeps a quaternion's real part last.
        turns.add([frame], np.roll(turn, -1, axis=1).astype(np.float16, order="C"))
        indices = np.zeros(len(ids), np.int32)
        indices[is_due] = prototypes.indices(pose[is_due], colours.outfits_on(shown)[is_due])
        # These two are not interpolated: they switch between frames, outside a centred shutter.
        poses.add([frame - 0.5], indices)
        hidden.add([frame - 0.5], ids[~is_due])
        yield (frame - document.frames.start) / len(document.frames)


def _placed(
    lives: dict[str, Array], rows: dict[str, Array], now: Ints, matrices: Floats | None, pose: Ints
) -> tuple[Floats, Floats, Floats]:
    """Returns each life's position, quaternion and scales. `matrices` has the piece's place in each pose."""
    size = (lives[player_nodes.SIZE] * (rows[player_nodes.SCALE][now] if player_nodes.SCALE in rows else 1))[
        :, None
    ]
    pitch, roll = (
        rows[name][now] if name in rows else np.zeros(len(now))
        for name in (player_nodes.PITCH, player_nodes.ROLL)
    )
    x, y, z = (
        about(axis, angles.astype(float))
        for axis, angles in zip(np.eye(3), (-roll, -pitch, rows[player_nodes.HEADING][now]), strict=True)
    )
    place, turn = rows["position"][now], multiply(multiply(z, y), x)
    if matrices is None:
        return place, turn, np.repeat(size, 3, axis=1)
    own = decomposed(matrices)
    return (
        place + rotate(turn, own.location[pose] * size),
        multiply(turn, own.rotation[pose]),
        own.scale[pose] * size,
    )
