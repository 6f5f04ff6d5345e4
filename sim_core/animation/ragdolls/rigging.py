"""Works out how a skeleton follows its ragdoll, however its bones are parented."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE
from ...base.matrices import TransformParts
from ...scene.ragdoll import Ragdoll
from ..analysis.sampled_rig import SampledRig
from ..corrections.joint_poses import roots_at_origin
from ..posing.ragdoll_rig import RagdollRig, SharedBend
from ..posing.skeleton import Skeleton

_AT_PIVOT = 2e-4  # of the character's height


class JointFacts(NamedTuple):
    """What only the maker of a skeleton knows of its joints. The tips that end the skeleton have none."""

    rig: SampledRig
    can_move: Bools  # its location can be keyed
    turns_with: Ints  # its parent, unless it does not inherit that one's rotation
    own_channels: Floats  # joints x 10, in the first pose of the idle
    skins: Mapping[int, int]  # the object of each skinned mesh, with that of its armature


def rig_ragdoll(skeleton: Skeleton, ragdoll: Ragdoll, facts: JointFacts) -> RagdollRig:
    """Returns the tree by which a skeleton is posed from its ragdoll."""
    count, parts = len(skeleton.parents), ragdoll.parts
    joints = TransformParts(
        *(each[0] for each in skeleton.world_poses(skeleton.poses[:1], roots_at_origin(1)))
    )
    origins, part_parents = (
        np.array([part.origin for part in parts]),
        np.array([part.parent for part in parts]),
    )
    part_joints = np.array([part.joint for part in parts])
    followed, is_moved = _followed_parts(skeleton, ragdoll, facts, joints.location)
    is_turned = followed != np.append(followed, NONE)[skeleton.parents]

    above = skeleton.parents[part_joints]
    # A part hangs from the bone before its joint where that belongs to its parent, as a clavicle does.
    is_chained = (part_parents != NONE) & (np.append(followed, NONE)[above] == part_parents)
    of_parts = np.where(is_chained, above, np.where(part_parents == NONE, NONE, count + part_parents))
    parents = np.concatenate([np.where(is_turned, count + followed, skeleton.parents), of_parts])
    outlines = tuple(np.concatenate(part.hulls) for part in parts)
    reference = TransformParts(
        np.concatenate([joints.location, origins]),
        np.concatenate([joints.rotation, np.tile([1.0, 0, 0, 0], (len(parts), 1))]),
        np.concatenate([joints.scale, np.ones((len(parts), 3))]),
    )
    bends = tuple(_shared_bends(parents, reference.location, part_parents, outlines, is_turned))
    is_turned[[bend.joint for bend in bends]] = True
    known, is_limp = len(facts.turns_with), followed[facts.rig.owners] != NONE
    is_turned[:known] |= (facts.turns_with != skeleton.parents[:known]) & (followed[:known] != NONE)
    return RagdollRig(
        parents=parents,
        levels=_levels(parents),
        reference=reference,
        part_joints=part_joints,
        part_parents=part_parents,
        centres=np.array([part.centre for part in parts]),
        samples=facts.rig.mesh_samples[is_limp],
        sample_joints=facts.rig.owners[is_limp],
        shared_bends=bends,
        followed_parts=followed,
        is_turned=is_turned,
        is_moved=is_moved,
        turns_with=np.append(facts.turns_with, skeleton.parents[known:]),
        own_channels=np.concatenate([facts.own_channels, skeleton.poses[0, known:]]),
        is_quadruped=ragdoll.is_quadruped,
    )


def _followed_parts(
    skeleton: Skeleton, ragdoll: Ragdoll, facts: JointFacts, positions: Floats
) -> tuple[Ints, Bools]:
    """Returns the part that each joint follows, and which joints have to be moved as well as turned.

    A joint that shows nothing, such as a control, simply goes with its parent and needs no keys.
    """
    parts, parents = ragdoll.parts, skeleton.parents.tolist()
    shown = np.setdiff1d(np.flatnonzero(facts.rig.has_mesh), [*facts.skins, *facts.skins.values()]).tolist()
    wanted = {joint: int(ragdoll.followed_parts[joint]) for joint in shown}
    wanted |= {part.joint: index for index, part in enumerate(parts)}
    while True:
        followed, is_moved, stuck = np.full(len(parents) + 1, NONE), np.zeros(len(parents), bool), {}
        for joint, parent in enumerate(parents):
            followed[joint] = own = wanted.get(joint, followed[parent])
            if own == (other := followed[parent]):
                continue
            lower = parts[max(own, other)]
            is_at_pivot = np.abs(positions[joint] - lower.origin).max() < _AT_PIVOT * ragdoll.height
            if is_at_pivot and lower.parent == min(own, other) != NONE:
                continue
            is_moved[joint] = facts.can_move[joint]
            if not (is_moved[joint] or parent in wanted):
                stuck[parent] = int(own)
        # A skin must not move against its armature.
        stuck |= {
            skin: int(followed[rig])
            for skin, rig in facts.skins.items()
            if followed[skin] == NONE != followed[rig]
        }
        if not stuck:
            return followed[:-1], is_moved
        # A bone that is connected to its parent is carried by that one.
        wanted |= stuck


def _shared_bends(
    parents: Ints, positions: Floats, part_parents: Ints, outlines: tuple[Floats, ...], is_turned: Bools
) -> Iterator[SharedBend]:
    """Yields the joints that lie between two parts' own, and bear no other part."""
    count = len(is_turned)
    is_bearing = np.zeros((len(parents), len(part_parents)), bool)
    for part in range(1, len(part_parents)):
        node = parents[count + part]
        while node < count:
            is_bearing[node, part], node = True, parents[node]
    for part in range(1, len(part_parents)):
        joint = int(parents[count + part])
        if joint < count and not is_turned[joint] and is_bearing[joint].sum() == 1:
            to_pivot = positions[count + part] - positions[joint]
            flesh = outlines[part_parents[part]] + positions[count + part_parents[part]] - positions[joint]
            radius = quaternions.norm(quaternions.cross(flesh, quaternions.normalized(to_pivot))).max()
            if radius > 0:
                yield SharedBend(joint, part, to_pivot, float(radius))


def _levels(parents: Ints) -> tuple[Ints, ...]:
    levels, nodes = [], np.flatnonzero(parents == NONE)
    while len(nodes):
        levels.append(nodes)
        nodes = np.flatnonzero(np.isin(parents, nodes))
    return tuple(levels)
