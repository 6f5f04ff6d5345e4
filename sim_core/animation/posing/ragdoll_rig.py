"""How a skeleton follows the parts of its ragdoll."""

from dataclasses import dataclass
from typing import NamedTuple

from ...base.arrays import Bools, Floats, Ints
from ...base.matrices import TransformParts


class SharedBend(NamedTuple):
    """A joint before a part's own, such as a neck or a clavicle, which takes a share of that part's turn."""

    joint: int
    part: int
    to_pivot: Floats  # from the joint to the part's origin, in the reference pose
    radius: float  # of the flesh round that line


@dataclass(frozen=True, eq=False)
class RagdollRig:
    """A tree of *nodes*, which are the skeleton's joints and then the ragdoll's parts.

    Unlike the skeleton, it is anatomical: a foot hangs from its shin, even if its bone's parent is the root.
    """

    parents: Ints  # by node; -1 for the agent itself
    levels: tuple[Ints, ...]  # the nodes, grouped by their depth
    reference: TransformParts  # by node, in the agent's frame
    part_joints: Ints  # by part: the joint that shows how it is posed
    part_parents: Ints
    centres: Floats  # by part: that of its mass, from its origin
    samples: Floats  # the mesh's outermost points, each in the frame of its joint
    sample_joints: Ints
    shared_bends: tuple[SharedBend, ...]
    followed_parts: Ints  # by joint; -1 for one that stays with the agent's root
    is_turned: Bools  # by joint: a fall may change its rotation, whatever the clips do
    is_moved: Bools  # the same of its location
    turns_with: Ints  # by joint: the one whose rotation it inherits
    own_channels: Floats  # joints x 10: the values of each one's keyed channels in the reference pose
    is_quadruped: bool

    @property
    def joint_count(self) -> int:
        return len(self.followed_parts)

    @property
    def sample_parts(self) -> Ints:
        return self.followed_parts[self.sample_joints]
