"""What a ragdoll is made from: a character's joints, its mesh, its slots and its clips."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ....base import quaternions
from ....base.arrays import Floats, Ints
from ....base.errors import HanibalError
from ....base.matrices import decompose
from ...analysis.sampled_rig import SampledRig, joint_positions
from ...retargeting.body import Body
from ...retargeting.slots import Slots

_SAMPLES_PER_CLIP = 16


class RagdollError(HanibalError):
    """No ragdoll can be made. The message gives the reason and the remedy, and begins with "it"."""


class Skin(NamedTuple):
    """Vertices of the visible meshes, and the joints that move them."""

    points: Floats
    pose: Floats  # in which they lie there
    pieces: Ints  # for each point, the rigid object that it belongs to; -1 where it is skinned
    # These three have an entry for each point and each joint that moves it. A point's weights add up to 1.
    rows: Ints
    joints: Ints
    weights: Floats
    objects: Ints  # for each point, the index of its mesh among the character's objects
    is_bare: bool = False  # it is a skeleton with no body, though it may carry props

    def owners(self) -> Ints:
        """Returns the joint that has the greatest weight in each point."""
        owners, order = np.zeros(len(self.points), np.int64), np.argsort(self.weights, kind="stable")
        owners[self.rows[order]] = self.joints[order]
        return owners

    def points_in(self, pose: Floats) -> Floats:
        """Returns where the points lie in another pose."""
        moves = (pose @ np.linalg.pinv(self.pose))[self.joints, :3]
        moved = np.einsum("nij,nj->ni", moves[..., :3], self.points[self.rows]) + moves[..., 3]
        points = np.zeros(self.points.shape)
        np.add.at(points, self.rows, moved * self.weights[:, None])
        return points

    def weights_by(self, groups: Ints, count: int) -> Floats:
        """Returns each point's weight in each of so many groups of joints. A joint's group may be -1."""
        table = np.zeros((len(self.points), count + 1))
        np.add.at(table, (self.rows, groups[self.joints]), self.weights)
        return table[:, :-1]


class BodyPlan(NamedTuple):
    """What the search for slots has found of a biped or a quadruped."""

    slots: Slots
    parents: Mapping[int, int]  # of each bone of the body, as in `BodyTree`
    standard_axes: Mapping[
        str, Floats
    ]  # by slot: the standard pose's axes, as a rotation in its joint's frame
    is_quadruped: bool


def plan_of(body: Body) -> BodyPlan:
    """Returns a body's plan. A quadruped's standard pose is its rest pose."""
    axes = quaternions.inverse(body.rest_rotations[list(body.slots.values())])
    if not body.is_quadruped:
        axes = quaternions.multiply(axes, body.alignment[[body.node_in[slot] for slot in body.slots]])
    return BodyPlan(
        body.slots, body.tree.parents, dict(zip(body.slots, axes, strict=True)), body.is_quadruped
    )


class SourceClip(NamedTuple):
    poses: Floats
    seconds: float
    is_ordinary: bool  # an idle or a gait, which the joints' limits must allow


@dataclass(frozen=True, eq=False)
class RagdollSource:
    """Poses are in metres, for an agent at the origin that faces +X. The first clip is the idle."""

    rig: SampledRig
    height: float
    skin: Skin
    plan: BodyPlan | None  # None if it is neither a biped nor a quadruped
    clips: Mapping[str, SourceClip]
    swinging: Collection[int] = ()  # the joints whose mesh moves by itself, and so is left out of the shapes
    # By its id, each group from which an agent draws one option: the objects of that, and its weight.
    prop_groups: Mapping[str, Sequence[tuple[Collection[int], float]]] = field(default_factory=dict)

    @functools.cached_property
    def poses(self) -> Floats:
        """Samples of the ordinary clips. The first is the reference pose."""
        first, *others = self.clips.values()
        clips = [first, *(clip for clip in others if clip.is_ordinary)]
        return np.concatenate([clip.poses[:: len(clip.poses) // _SAMPLES_PER_CLIP + 1] for clip in clips])

    @functools.cached_property
    def positions(self) -> Floats:
        """The joints' positions in `poses`."""
        return joint_positions(self.poses)

    @functools.cached_property
    def rotations(self) -> Floats:
        """The joints' rotations in the reference pose."""
        return decompose(self.poses[0]).rotation

    @functools.cached_property
    def points(self) -> Floats:
        """The skin's points in the reference pose."""
        return self.skin.points_in(self.poses[0])

    @functools.cached_property
    def owners(self) -> Ints:
        """The joint that has the most say over each of the skin's points."""
        return self.skin.owners()

    @functools.cached_property
    def options(self) -> Ints:
        """For each of the skin's points, the one option that has it, numbered through all groups; else -1."""
        options = (objects for group in self.prop_groups.values() for objects, _ in group)
        has = np.array([np.isin(self.skin.objects, list(objects)) for objects in options])
        return np.where(has.sum(axis=0) == 1, has.argmax(axis=0), -1) if len(has) else 0 * self.owners - 1

    def turns(self, poses: Floats, joints: list[int]) -> Floats:
        """Returns how these joints are rotated from the reference pose, as poses x joints x 4."""
        rotations = decompose(poses[:, joints]).rotation
        return quaternions.multiply(rotations, quaternions.inverse(self.rotations[joints]))
