"""A character's bones and skin, as the search for chains and the measuring of their links see them."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats, Ints
from ..analysis.anatomy import Anatomy
from ..analysis.sampled_rig import SampledRig, joint_positions
from ..ragdolls.building.source import Skin
from ..retargeting.slots import FINGERS

_FAR_PART = 0.6  # Beyond this share of its reach, a bone's skin counts as its end.
_ALIGNED = 0.6  # the cosine up to which a bone's own axis is believed
_LEAST_SHARE = 0.05  # of a vertex, below which a weight is a stray one
_LIMBS_ONLY = ("tail", *FINGERS)


class RigidSkin(NamedTuple):
    """A skin whose points each follow one joint. A rigid part is the owner of its own."""

    points: Floats  # each in its owner's frame
    owners: Ints
    partners: Ints  # the joint that has the second most say over each, or -1
    rest: Floats  # the pose in which it was modelled


def rigid_skin(skin: Skin) -> RigidSkin:
    owners, partners = skin.owners(), np.full(len(skin.points), -1)
    order = np.argsort(skin.weights, kind="stable")
    rows, joints = skin.rows[order], skin.joints[order]
    is_partner = (joints != owners[rows]) & (skin.weights[order] > _LEAST_SHARE)
    partners[rows[is_partner]] = joints[is_partner]
    backs = np.linalg.pinv(skin.pose)[owners, :3, :3]
    points = np.einsum("nij,nj->ni", backs, skin.points - joint_positions(skin.pose)[owners])
    return RigidSkin(points, owners, partners, skin.pose)


@dataclass(frozen=True, eq=False)
class Figure:
    rig: SampledRig
    anatomy: Anatomy
    slots: Mapping[str, str]  # the bone in each
    skin: RigidSkin
    standing: Floats  # a pose in metres, at the origin and facing +X
    height: float

    def joint_named(self, name: str) -> int | None:
        """Returns the bone of this name, or else the object."""
        found = (joint for joint, each in enumerate(self.rig.names) if each == name)
        return max(found, key=lambda joint: self.rig.is_bone[joint], default=None)

    @functools.cached_property
    def is_body(self) -> Bools:
        """Which joints make up the trunk, the head and the limbs, without fingers and tail."""
        named = (bone for slot, bone in self.slots.items() if not any(part in slot for part in _LIMBS_ONLY))
        ends = [
            joint
            for joint in (*map(self.joint_named, named), *self.leg_joints, self.head)
            if joint is not None
        ]
        return np.asarray(self.rig.is_under[ends].any(axis=0))

    @property
    def leg_joints(self) -> list[int]:
        return [joint for leg in self.anatomy.legs for joint in leg if joint is not None]

    @functools.cached_property
    def head(self) -> int | None:
        return self.joint_named(self.slots["head"]) if "head" in self.slots else self.anatomy.head

    @functools.cached_property
    def has_skin(self) -> Bools:
        return np.isin(np.arange(len(self.rig.names)), [self.skin.owners, self.skin.partners])

    @functools.cached_property
    def carries_skin(self) -> Bools:
        return np.asarray(self.rig.is_under[self.has_skin].any(axis=0))

    def bones_below(self, joint: int) -> list[int]:
        """Returns the bones that hang directly from a joint, and move some of the mesh."""
        return np.flatnonzero((self.rig.parents == joint) & self.rig.is_bone & self.carries_skin).tolist()

    def strand_from(self, joint: int) -> list[int]:
        """Returns a joint and the bones below it, up to their end or their first fork."""
        strand = [joint]
        while len(below := self.bones_below(strand[-1])) == 1:
            strand += below
        return strand

    def modelled_pose(self, joint: int) -> Floats:
        """Returns the rest pose, moved so that this joint is where it is as the character stands."""
        if joint < 0:
            return self.standing
        return np.asarray(self.standing[joint] @ np.linalg.pinv(self.skin.rest[joint]) @ self.skin.rest)

    def skin_in(self, pose: Floats, chosen: Bools) -> Floats:
        """Returns where some of the samples are in a pose."""
        frames = pose[self.skin.owners[chosen]]
        return np.einsum("nij,nj->ni", frames[:, :3, :3], self.skin.points[chosen]) + frames[:, :3, 3]

    def own_skin(self, joint: int) -> Bools:
        """Returns which samples are a bone's or its props'. If none are, those that it has a share in."""
        is_prop = self.rig.is_under[:, joint] & ~self.rig.is_bone
        for bone in self.bones_below(joint):
            is_prop &= ~self.rig.is_under[:, bone]
        owned = (self.skin.owners == joint) | is_prop[self.skin.owners]
        return owned if owned.any() else self.skin.partners == joint

    def ends_of(self, joint: int, pose: Floats) -> tuple[Floats, Floats]:
        """Returns the point about which a joint would swing, and its far end. An object hangs by its top."""
        start, points = joint_positions(pose)[joint], self.skin_in(pose, self.own_skin(joint))
        if below := self.bones_below(joint):
            return start, joint_positions(pose)[below].mean(axis=0)
        if not len(points):
            return start, start
        if not self.rig.is_bone[joint]:
            heights = points[:, 2] - points[:, 2].min()
            top, hem = points[heights >= 0.9 * heights.max()], points[heights <= 0.15 * heights.max()]
            return _middle(top), _middle(hem)
        reach = quaternions.norm(points - start)
        along = quaternions.normalized(_middle(points[reach >= _FAR_PART * reach.max()]) - start)
        # An importer may have turned the bone any way.
        if (axis := quaternions.normalized(pose[joint, :3, 1])) @ along > _ALIGNED:
            along = axis
        return start, start + along * ((points - start) @ along).max()

    def sharer_of_end(self, last: int) -> int | None:
        """Returns the bone of the body that has a share in the skin of a strand's last bone, if any."""
        owners, partners = self.skin.owners, self.skin.partners
        sharers = np.concatenate([partners[owners == last], owners[partners == last]])
        sharers = sharers[(sharers >= 0) & self.is_body[sharers] & (sharers != self.body_joint_above(last))]
        return int(np.bincount(sharers).argmax()) if len(sharers) else None

    def body_joint_above(self, joint: int) -> int:
        """Returns the nearest joint of the body from which another hangs, or -1."""
        return int(np.flatnonzero(self.rig.is_under[joint] & self.is_body).max(initial=-1))


def principal_axes(points: Floats) -> tuple[Floats, Floats]:
    """Returns three directions as rows, and how far the points spread along each, the widest first."""
    offsets = points - points.mean(axis=0)
    axes = np.linalg.eigh(offsets.T @ offsets)[1].T
    extents = np.ptp(points @ axes.T, axis=0)
    return axes[np.argsort(-extents)], np.sort(extents)[::-1]


def _middle(points: Floats) -> Floats:
    return np.asarray(points.min(axis=0) + points.max(axis=0)) / 2
