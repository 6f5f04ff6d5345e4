"""Writes instances as a PointInstancer for each piece, with its poses as prototypes.

Its arrays have an entry for each life on every frame, so that readers can interpolate them for motion blur.
"""

from collections.abc import Generator

import numpy as np
from bpy.types import Mesh, Object, Scene
from pxr import Sdf, Usd, UsdGeom, Vt

from ....sim_core.base.arrays import Array, Floats, Ints
from ....sim_core.base.errors import HanibalError
from ....sim_core.base.matrices import TransformParts, decompose
from ....sim_core.base.quaternions import from_axis_angle, multiply, rotate
from ...blender.hidden_data import get_column
from ...blender.progress import Progress, with_label
from ...blender.stubs import mesh_data
from ...blender.units import metres_per_unit
from ...evaluation.scratch_scene import open_scratch_scene
from ..instances import instance_cache
from ..instances.instance_cache import AGENT, FIRST, HEADING, LAST, PITCH, POSE, ROLL, SCALE, SIZE
from ..instances.pose_storage import placements_of
from .instance_colours import InstanceColours, PieceCache
from .materials.preview_surface import UsdMaterials
from .materials.shader_formulas import attributes_of
from .prototypes import Prototypes, write_poses
from .stage.time_samples import TimeSamples, transform_samples

_MOST_TURN, _MOST_SAMPLES = 2.5, 16  # radians from one sample to the next; samples in a frame


def write_instances(materials: UsdMaterials, scene: Scene, obj: Object) -> Generator[Progress, None, None]:
    """Writes the crowd that an object plays as instances, yielding its progress."""
    document, crowd = materials.document, instance_cache.crowd_of(obj)
    if not mesh_data(crowd.cache).vertices:
        raise HanibalError(f'The cache of "{obj.name}" is missing. Put its file back, or bake again.')
    rows, lives = _read_columns(mesh_data(crowd.cache)), _read_columns(mesh_data(obj))
    parent = document.define(document.root, obj.name, "Xform")
    with open_scratch_scene(scene, [obj]) as scratch:
        scratch.go_to(document.frames.start)
        transform_samples(parent).add([0], np.array(scratch.evaluated(obj).matrix_world))
    for number, piece in enumerate(crowd.pieces, start=1):
        piece_lives = {name: values[lives[piece.column]] for name, values in lives.items()}
        prim = document.define(parent, f"Piece {number}", "PointInstancer")
        scales = (np.linalg.norm(placement.matrix[:3, 0]) for placement in placements_of(piece.poses))
        metres = metres_per_unit(scene) * max(scales)
        shared = attributes_of(instance_cache.player_of(obj, piece))
        cache = PieceCache(piece_lives, rows, crowd.frames, piece.double)
        colours = InstanceColours(materials, shared, cache)
        poses = write_poses(materials, piece.poses, metres, colours.attributes_of(0))
        shapes = yield from with_label("Writing poses", poses)
        prototypes = Prototypes(materials, prim, piece.poses, shapes)
        yield from with_label("Writing colours", colours.write(prim, shapes))
        prototypes.colour_sets = colours.choose_colour_sets(document.frames, prototypes)
        motion = _write_motion(prim, cache, document.frames, prototypes, colours)
        yield from with_label("Writing instances", motion)
        prototypes.finish()


def _read_columns(table: Mesh) -> dict[str, Array]:
    names = (attribute.name for attribute in table.attributes)
    return {name: get_column(table, name) for name in names if not name.startswith(".")}


def _write_motion(
    prim: Usd.Prim, cache: PieceCache, frames: range, prototypes: Prototypes, colours: InstanceColours
) -> Generator[float, None, None]:
    """Writes each life's transform, prototype and visibility on every frame of the shot."""
    lives, rows, baked_frames, double = cache
    instancer, ids = UsdGeom.PointInstancer(prim), lives["id"].astype(np.int64)
    instancer.CreateIdsAttr(Vt.Int64Array.FromNumpy(ids))
    TimeSamples(prim.CreateAttribute("hanibal:agent", Sdf.ValueTypeNames.IntArray)).add([0], lives[AGENT])
    positions = TimeSamples(instancer.CreatePositionsAttr())
    scales = TimeSamples(instancer.CreateScalesAttr())
    rotations = TimeSamples(instancer.CreateOrientationsAttr())
    poses = TimeSamples(instancer.CreateProtoIndicesAttr())
    hidden = TimeSamples(instancer.CreateInvisibleIdsAttr())
    for frame in frames:
        shown = min(max(frame, baked_frames.start), baked_frames[-1])
        now = cache.rows_on(shown)
        pose = rows[POSE][now]
        is_drawn = pose >= 0 if double is None else pose == -1 - double
        is_drawn &= (lives[FIRST] <= shown) & (shown <= lives[LAST])
        pose = pose.clip(0) if double is None else np.zeros_like(pose)
        later = cache.rows_on(min(max(frame + 1, baked_frames.start), baked_frames[-1]))
        for share in _sample_shares(rows, now, later):
            position, rotation, scale = _transforms(cache, (now, later, share), prototypes.matrices, pose)
            positions.add([frame + share], position)
            scales.add([frame + share], scale)
            # In memory, USD keeps a quaternion's real part last.
            rotations.add([frame + share], np.roll(rotation, -1, axis=1).astype(np.float16))
        indices = np.zeros(len(ids), np.int32)
        indices[is_drawn] = prototypes.indices(pose[is_drawn], colours.colour_sets_on(shown)[is_drawn])
        # These two are not interpolated: they switch between frames, outside a centred shutter.
        poses.add([frame - 0.5], indices)
        hidden.add([frame - 0.5], ids[~is_drawn])
        yield (frame - frames.start) / len(frames)


def _sample_shares(rows: dict[str, Array], now: Ints, later: Ints) -> list[float]:
    """Returns when in a frame to write samples. A wheel needs several, as USD turns the shorter way round."""
    turn = np.abs(rows[ROLL][later] - rows[ROLL][now]).max(initial=0) if ROLL in rows else 0
    count = min(int(turn / _MOST_TURN) + 1, _MOST_SAMPLES)
    return [step / count for step in range(count)]


def _transforms(
    cache: PieceCache, when: tuple[Ints, Ints, float], matrices: Floats | None, pose: Ints
) -> TransformParts:
    """Returns each life's position, quaternion and scales, at a share of the way between two rows.

    `matrices` has the piece's transform in each pose.
    """
    lives, rows, (now, later, share) = cache.lives, cache.rows, when

    def column(name: str, default: float = 0) -> Floats:
        values = rows[name][now] if name in rows else np.full(len(now), default, np.float32)
        return values + share * (rows[name][later] - values) if share and name in rows else values

    size = (lives[SIZE] * column(SCALE, 1))[:, None]
    angles = np.array([-column(ROLL), -column(PITCH), column(HEADING)], float)
    x, y, z = map(from_axis_angle, np.eye(3), angles)
    position, rotation = column("position"), multiply(multiply(z, y), x)
    if matrices is None:
        return TransformParts(position, rotation, np.repeat(size, 3, axis=1))
    local = decompose(matrices)
    position = position + rotate(rotation, local.location[pose] * size)
    return TransformParts(position, multiply(rotation, local.rotation[pose]), local.scale[pose] * size)
