"""Builds a character's `Skeleton` from its rig and its processed clips."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats, Ints, equal_runs
from ...base.matrices import compose, decompose, with_matching_signs
from ...base.vectors import as_complex
from ..playback.own_footwork import is_on_the_spot
from ..posing.seating import Seating
from ..posing.skeleton import ROTATION, FootCurves, LegChains, NeckChain, Skeleton, Steps
from .anatomy import Anatomy, JointPoint
from .sampled_rig import SampledRig, joint_positions
from .steady_steps import footwork_curves, step_curves

_SOLE_DIRECTIONS = np.array([(ahead, aside, -1) for ahead in (-2, -0.3, 0.3, 2) for aside in (-0.5, 0.5)])
_SHORTEST_FOOT = 0.07  # of the leg's length, from the ankle to the toe's joint


class ClipPoses(NamedTuple):
    poses: Floats  # in metres
    is_down: Bools  # samples x legs
    travel: Floats | None  # of a gait, as `Clip.travel`
    direction: float = 0.0  # as `Clip.direction`
    path: Floats | None = None  # of a character's own start, stop or turn, as `Clip.path`
    pivot_radius: float = 0.0  # as in `BodyTrack`


class SkeletonOptions(NamedTuple):
    locks_feet: bool
    heads: list[int]
    look_limits: tuple[float, float]
    gesture_masks: Mapping[str, Bools]
    location_frames: Floats  # joints x 3 x 3: the world axes, in metres, of each one's location in `pose`
    pose: Floats
    seating: Seating | None = None


def leg_lengths(anatomy: Anatomy, poses: Floats) -> Floats:
    thighs, shins = _thighs_and_shins(anatomy, poses[:1])
    return (quaternions.norm(thighs) + quaternions.norm(shins))[0]


def build_skeleton(
    rig: SampledRig, anatomy: Anatomy, clips: Mapping[str, ClipPoses], options: SkeletonOptions
) -> Skeleton:
    """Returns a rig's skeleton, whose joints keep their indices. The idle must be the first of the clips."""
    points = [JointPoint(joint, np.zeros(3)) for joint in range(len(rig.names))]
    names, parents, ankles, toes = list(rig.names), rig.parents.tolist(), [], []
    legs = anatomy.legs if options.locks_feet or options.seating else []
    for leg, (ankle, _) in zip_longest(legs, anatomy.feet if options.locks_feet or legs else []):
        ankles.append(leg.ankle if leg and leg.ankle is not None else len(points))
        toes.append(leg.toe if leg and leg.toe is not None else ankles[-1])
        if ankles[-1] == len(points):
            points.append(ankle)
            parents.append(ankle.joint)
            names.append(f"{names[ankle.joint]} tip")
    local = [_local_poses(points, parents, clip.poses) for clip in clips.values()]
    signed = with_matching_signs([poses[..., ROTATION] for poses in local])
    for poses, rotations in zip(local, signed, strict=True):
        poses[..., ROTATION] = rotations
    bounds = np.cumsum([0, *map(len, local)]).tolist()
    standing, leg_chains, tips = next(iter(clips.values())).poses, None, (0, len(points) - len(rig.names))
    soles = _soles(rig, anatomy, standing[0])
    if legs:
        gaits = (clip.poses for clip in clips.values() if clip.travel is not None)
        leg_chains = LegChains(
            hip=np.array([leg.hip for leg in legs]),
            knee=np.array([leg.knee for leg in legs]),
            ankle=np.array(ankles),
            toe=np.array(toes),
            hinge=_knee_axes(anatomy, np.concatenate([standing, *gaits])),
            length=leg_lengths(anatomy, standing),
            soles=soles,
            outlines=_outlines(anatomy, standing[:1], soles),
        )
    parent_frames = decompose(np.concatenate([options.pose, np.eye(4)[None]])[rig.parents])
    parent_axes = compose(parent_frames._replace(scale=np.ones(3)))[:, :3, :3]
    feet = np.column_stack([ankles, toes])
    return Skeleton(
        names=names,
        parents=np.array(parents),
        spans={name: (bounds[index], bounds[index + 1] - 1) for index, name in enumerate(clips)},
        poses=np.concatenate(local),
        gesture_masks={name: np.pad(mask, tips) for name, mask in options.gesture_masks.items()},
        location_axes=np.linalg.pinv(options.location_frames) @ parent_axes,
        foot_curves=np.concatenate([_foot_curves(anatomy, clip, soles) for clip in clips.values()]),
        legs=leg_chains if options.locks_feet else None,
        neck=_neck_chain(rig, options, standing) if options.heads else None,
        steps=_steps(rig, anatomy, clips, feet) if ankles and options.locks_feet else None,
        seating=options.seating,
        sitting_legs=leg_chains if options.seating else None,
    )


def _local_poses(points: list[JointPoint], parents: list[int], poses: Floats) -> Floats:
    """Returns each joint's location, rotation and scale in its parent's frame, as samples x joints x 10."""
    identity = np.broadcast_to(np.eye(4), (len(poses), 4, 4))
    frames = np.stack([*(point.frames(poses) for point in points), identity], axis=1)
    position, rotation, scale = decompose(frames)
    back, outer = quaternions.inverse(rotation[:, parents]), scale[:, parents]
    outer[outer == 0] = 1  # A clip may hide a prop by scaling its bone to nothing.
    offsets = quaternions.rotate(back, position[:, :-1] - position[:, parents]) / outer
    return np.concatenate(
        [offsets, quaternions.multiply(back, rotation[:, :-1]), scale[:, :-1] / outer], axis=2
    )


def _soles(rig: SampledRig, anatomy: Anatomy, pose: Floats) -> Floats:
    """Returns `LegChains.soles`. A joint with no mesh has its own position for each point."""
    soles, points = (
        np.zeros((len(anatomy.legs), 2, len(_SOLE_DIRECTIONS), 3)),
        rig.mesh_samples_in(pose[None])[0],
    )
    for sole, leg in zip(soles, anatomy.legs, strict=True):
        is_on_toe = rig.is_under[rig.owners, leg.toe] if leg.toe is not None else False
        for offsets, joint in zip(sole, (leg.ankle, leg.toe), strict=True):
            if joint is not None:
                owned = points[rig.is_under[rig.owners, joint] & (is_on_toe == (joint == leg.toe))]
                if len(owned):
                    outermost = owned[(owned @ _SOLE_DIRECTIONS.T).argmax(axis=0)]
                    offsets[:] = (outermost - pose[joint, :3, 3]) @ np.linalg.pinv(pose[joint, :3, :3]).T
    return soles


def _outlines(anatomy: Anatomy, standing: Floats, soles: Floats) -> Floats:
    """Returns `LegChains.outlines`. Where a foot has little mesh or none, it gets a person's proportions."""
    outlines = []
    for foot, sole, leg_length in zip(anatomy.feet, soles, leg_lengths(anatomy, standing), strict=False):
        frames = np.concatenate([point.frames(standing) for point in foot])
        points = as_complex(
            sole @ frames[:, :3, :3].transpose(0, 2, 1) + frames[:, None, :3, 3] - frames[0, :3, 3]
        )
        toe = complex(as_complex(frames[1, :3, 3] - frames[0, :3, 3]))
        points = points.ravel() * np.exp(-1j * np.angle(toe + 0.01 * leg_length))
        least = max(abs(toe), _SHORTEST_FOOT * leg_length)
        heel, tip = min(points.real.min(), -0.25 * least), max(points.real.max(), 1.3 * least)
        outlines.append((max(heel, -tip), abs(toe), tip, max(0.4 * np.ptp(points.imag), 0.2 * least)))
    return np.array(outlines)


def _foot_curves(anatomy: Anatomy, clip: ClipPoses, soles: Floats) -> Floats:
    """Returns a clip's part of `Skeleton.foot_curves`."""
    feet = anatomy.feet_in(clip.poses)[:, : len(anatomy.legs)]
    floors = np.broadcast_to(feet[..., 2].min(axis=0), feet.shape[:3])
    sunk = np.zeros((*feet.shape[:2], 1))
    for leg, (foot, sole) in enumerate(zip(anatomy.feet, soles, strict=False)):
        for point, offsets in zip(foot, sole, strict=True):
            ups = point.frames(clip.poses)[:, 2]
            sunk[:, leg, 0] = np.minimum(sunk[:, leg, 0], (ups[:, :3] @ offsets.T).min(axis=1) + ups[:, 3])
    curves = np.zeros((*feet.shape[:2], FootCurves.COLUMNS))
    curves[..., FootCurves.CONTACT], curves[..., FootCurves.FLOORS] = clip.is_down, np.dstack([floors, sunk])
    if anatomy.legs and (clip.travel is not None or _goes_somewhere(anatomy, clip)):
        ankles, way = as_complex(feet[:, :, 0]), np.exp(1j * clip.direction)
        middle = ankles.mean(axis=0)
        curves[..., FootCurves.SWING] = swing = ((ankles - middle) / way).real
        curves[..., FootCurves.STRIDES], curves[..., FootCurves.DIRECTION] = 1, (way.real, way.imag)
        curves[..., FootCurves.REACH] = np.ptp(swing, axis=0) / 2 * way.real**2
        curves[..., FootCurves.TRACK] = (middle - middle.mean()).imag
        curves[..., FootCurves.ARC] = np.column_stack([*map(_arcs, clip.is_down.T)])
    if clip.pivot_radius:
        ankles = feet[:, :, 0, :2]
        middle = ankles.mean(axis=0)
        round_the_agent = middle[:, ::-1] * [-1, 1] / clip.pivot_radius
        curves[..., FootCurves.PIVOT] = (ankles - middle)[..., 1:] * round_the_agent - (ankles - middle)
    return curves


def _goes_somewhere(anatomy: Anatomy, clip: ClipPoses) -> bool:
    """Returns whether a clip is a start, a stop, or a turn that is not one on the spot."""
    return clip.path is not None and not is_on_the_spot(
        clip.path, float(leg_lengths(anatomy, clip.poses).mean())
    )


def _arcs(is_down: Bools) -> Floats:
    """Returns `FootCurves.ARC` for one foot in a loop, whose last sample is its first again."""
    count, contacts = len(is_down) - 1, np.tile(is_down[:-1], 3)
    arcs = np.zeros(len(contacts))
    for first, stop in equal_runs(contacts):
        if not contacts[first]:
            arcs[first:stop] = np.sin(np.linspace(0, np.pi, stop - first + 2))[1:-1]
    return arcs[count : 2 * count + 1]


def _steps(rig: SampledRig, anatomy: Anatomy, clips: Mapping[str, ClipPoses], joints: Ints) -> Steps:
    standing = next(iter(clips.values())).poses
    height = np.ptp(rig.mesh_samples_in(standing[:1])[..., 2])
    lengths = leg_lengths(anatomy, standing) if anatomy.legs else np.full(len(joints), height / 2)
    curves = [
        step_curves(anatomy.feet_in(clip.poses), clip.is_down, clip.travel, lengths, clip.direction)
        if clip.path is None
        else footwork_curves(
            anatomy.feet_in(clip.poses), clip.is_down, travels=_goes_somewhere(anatomy, clip)
        )
        for clip in clips.values()
    ]
    return Steps(joints, np.concatenate(curves))


def _thighs_and_shins(anatomy: Anatomy, poses: Floats) -> tuple[Floats, Floats]:
    hips = joint_positions(poses)[:, [leg.hip for leg in anatomy.legs]]
    knees = joint_positions(poses)[:, [leg.knee for leg in anatomy.legs]]
    return knees - hips, anatomy.feet_in(poses)[:, : len(anatomy.legs), 0] - knees


def _knee_axes(anatomy: Anatomy, poses: Floats) -> Floats:
    # A leg that never bends gets a person's knee.
    thighs, shins = map(quaternions.normalized, _thighs_and_shins(anatomy, poses))
    axes = quaternions.cross(thighs, shins) + np.array([0, 1e-3, 0])
    hips = decompose(poses[:, [leg.hip for leg in anatomy.legs]]).rotation
    return quaternions.normalized(quaternions.rotate(quaternions.inverse(hips), axes).sum(axis=0))


def _neck_chain(rig: SampledRig, options: SkeletonOptions, standing: Floats) -> NeckChain:
    head = options.heads[0]
    parent = int(rig.parents[head])
    is_neck = len(options.heads) == 1 and parent >= 0 and rig.is_bone[parent]
    # One that bears arms too is a chest.
    is_neck = is_neck and (rig.carries_mesh & (rig.parents == parent)).sum() <= 1
    to_head_frame = quaternions.inverse(decompose(standing[:, head]).rotation)
    ahead = quaternions.rotate(to_head_frame, np.array([1.0, 0, 0]))
    return NeckChain(
        heads=np.array(options.heads),
        neck=parent if is_neck else None,
        ahead=quaternions.normalized(ahead.mean(axis=0)),
        limits=options.look_limits,
    )
