"""The `Skeleton` that corrections are solved on, from a figure's finished clips."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats
from ...base.matrices import agreeing, decomposed
from ..corrections.skeleton import Legs, Neck, Skeleton
from .anatomy import Anatomy, Spot
from .figure import Figure, places


class Finished(NamedTuple):
    poses: Floats  # in metres
    is_down: Bools  # samples x legs
    is_gait: bool


class Wishes(NamedTuple):
    locks_feet: bool
    is_upper: Bools
    heads: list[int]
    look_limits: tuple[float, float]


def leg_lengths(anatomy: Anatomy, poses: Floats) -> Floats:
    thighs, shins = _segments(anatomy, poses[:1])
    return (quaternions.norm(thighs) + quaternions.norm(shins))[0]


def skeleton_of(
    figure: Figure, anatomy: Anatomy, clips: Mapping[str, Finished], wishes: Wishes
) -> tuple[Skeleton, list[int | None]]:
    """And the figure's joint for each of its own; None for a shin's tip. The idle comes first."""
    legs = anatomy.legs if wishes.locks_feet else []
    ends = [*(joint for leg in legs for joint in leg if joint is not None), *wishes.heads]
    joints = np.flatnonzero(figure.is_under[ends].any(axis=0)).tolist()
    index_of = {-1: -1} | {joint: index for index, joint in enumerate(joints)}
    spots, parents = (
        [Spot(joint, np.zeros(3)) for joint in joints],
        [index_of[figure.parents[each]] for each in joints],
    )
    ankles = []
    for leg, (ankle, _) in zip(legs, anatomy.feet, strict=False):
        ankles.append(len(spots) if leg.ankle is None else index_of[leg.ankle])
        if leg.ankle is None:
            spots, parents = [*spots, ankle], [*parents, index_of[leg.knee]]
    local = [_local(spots, parents, clip.poses) for clip in clips.values()]
    for each, rotations in zip(local, agreeing([each[..., 3:] for each in local]), strict=True):
        each[..., 3:] = rotations
    stops, standing = np.cumsum([len(each) for each in local]).tolist(), next(iter(clips.values())).poses
    skeleton = Skeleton(
        parents=np.array(parents),
        is_upper=wishes.is_upper[[spot.joint for spot in spots]],
        spans={
            name: (stop - len(clip.poses), stop - 1)
            for (name, clip), stop in zip(clips.items(), stops, strict=True)
        },
        poses=np.concatenate(local),
        footing=np.concatenate([_footing(anatomy, clip) for clip in clips.values()]),
        legs=Legs(
            hip=np.array([index_of[leg.hip] for leg in legs]),
            knee=np.array([index_of[leg.knee] for leg in legs]),
            ankle=np.array(ankles),
            toe=np.array(
                [
                    ankle if leg.toe is None else index_of[leg.toe]
                    for leg, ankle in zip(legs, ankles, strict=True)
                ]
            ),
            hinge=_hinges(anatomy, np.concatenate([clip.poses for clip in clips.values()])),
            length=leg_lengths(anatomy, standing),
        )
        if legs
        else None,
        neck=_neck(figure, wishes, standing, index_of) if wishes.heads else None,
    )
    return skeleton, [*joints, *[None] * (len(spots) - len(joints))]


def _local(spots: list[Spot], parents: list[int], poses: Floats) -> Floats:
    """Scale is left out: it has gone into the places."""
    frames = np.stack(
        [*(spot.frames(poses) for spot in spots), np.broadcast_to(np.eye(4), (len(poses), 4, 4))], axis=1
    )
    place, rotation, _ = decomposed(frames)
    back = quaternions.inverse(rotation[:, parents])
    offsets = quaternions.rotate(back, place[:, :-1] - place[:, parents])
    return np.concatenate([offsets, quaternions.multiply(back, rotation[:, :-1])], axis=2)


def _footing(anatomy: Anatomy, clip: Finished) -> Floats:
    feet = anatomy.feet_in(clip.poses)[:, : len(anatomy.legs)]
    swing = (feet[:, :, 0, 0] - feet[:, :, 0, 0].mean(axis=0)) * clip.is_gait
    floors = np.broadcast_to(feet[..., 2].min(axis=0), feet.shape[:3])
    return np.concatenate([clip.is_down[..., None], swing[..., None], floors], axis=2)


def _segments(anatomy: Anatomy, poses: Floats) -> tuple[Floats, Floats]:
    hips, knees = (places(poses)[:, [getattr(leg, name) for leg in anatomy.legs]] for name in ("hip", "knee"))
    return knees - hips, anatomy.feet_in(poses)[:, : len(anatomy.legs), 0] - knees


def _hinges(anatomy: Anatomy, poses: Floats) -> Floats:
    # A leg that never bends gets a person's knee.
    axes = quaternions.cross(*map(quaternions.normalized, _segments(anatomy, poses))) + np.array([0, 1e-3, 0])
    hips = decomposed(poses[:, [leg.hip for leg in anatomy.legs]]).rotation
    return quaternions.normalized(quaternions.rotate(quaternions.inverse(hips), axes).sum(axis=0))


def _neck(figure: Figure, wishes: Wishes, standing: Floats, index_of: Mapping[int, int]) -> Neck:
    head = wishes.heads[0]
    parent = int(figure.parents[head])
    is_neck = len(wishes.heads) == 1 and parent >= 0 and figure.is_bone[parent]
    # One that bears arms too is a chest.
    is_neck = is_neck and (figure.carries_flesh & (figure.parents == parent)).sum() <= 1
    ahead = quaternions.rotate(
        quaternions.inverse(decomposed(standing[:, head]).rotation), np.array([1.0, 0, 0])
    )
    return Neck(
        heads=np.array([index_of[each] for each in wishes.heads]),
        neck=index_of[parent] if is_neck else None,
        ahead=quaternions.normalized(ahead.mean(axis=0)),
        limits=wishes.look_limits,
    )
