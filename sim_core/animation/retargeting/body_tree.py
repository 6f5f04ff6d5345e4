"""A rig's bones as the body hangs together, which is not always how they are parented.

Roots on the floor and controls are left out. A piece that hangs from those, such as a foot that was an IK
target, is joined to the bone that it touches.
"""

import functools
import math
import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats, Ints
from ..analysis.sampled_rig import SampledRig, joint_positions

_MIN_SKINNED_BONES = 4
# Shares of the body's height.
_LOW, _HIGH, _SAME_PLACE = 0.14, 0.3, 0.02
_ACCESSORY = re.compile(
    "skirt|dress|cape|cloak|cloth|coat|robe|sleeve|hair|(?<![a-z])(wing|ear|ik|pole|prop)|weapon|sword|shield|"
    "bust|breast",
    re.IGNORECASE,
)
# These may be longer than an arm, and higher than the head.
_CARRIED = re.compile("banner|flag|pennon|pennant|(?<![a-z])(reins?|staff|stick)(?![a-z])", re.IGNORECASE)
_FEWEST_BONES = 10


@dataclass(frozen=True, eq=False)
class RestRig:
    """A rig as it was modelled, standing with Z up. It may have any size, place and facing."""

    rig: SampledRig
    pose: Floats
    is_deforming: Bools  # False for the bones that are known to be mere controls
    weights: Floats | None = None  # mesh samples x joints; without them, each sample follows its owner alone

    @functools.cached_property
    def is_skinned(self) -> bool:
        """False for a bare skeleton, whose mesh samples are its joints."""
        owners = np.unique(self.rig.owners[quaternions.norm(self.rig.mesh_samples) > 1e-9])
        return bool(self.rig.is_bone[owners].sum() >= _MIN_SKINNED_BONES)


class BodyTree:
    def __init__(self, rest: RestRig, kept: Collection[int] = (), *, needs_mesh: bool = False) -> None:
        """`kept` are bones that must be in it. With `needs_mesh`, each piece starts at a skinned bone."""
        rig = rest.rig
        self.names, self.positions, self.is_skinned = rig.names, joint_positions(rest.pose), rest.is_skinned
        self.has_mesh = rig.has_mesh & rig.is_bone & self.is_skinned
        bones = np.flatnonzero(rig.is_bone)
        self.skin, self.weights = self.positions[bones], None
        self.owners: Ints = bones
        if self.is_skinned:
            on_bones = rig.is_bone[rig.owners]
            self.skin, self.owners = rig.mesh_samples_in(rest.pose[None])[0, on_bones], rig.owners[on_bones]
            self.weights = None if rest.weights is None else rest.weights[on_bones]
        self.floor, self.height = float(self.skin[:, 2].min()), float(np.ptp(self.skin[:, 2])) or 1.0
        self.parents: dict[int, int] = {}  # of each bone that is in the tree; -1 for its root
        self._take_bones(rest, kept, needs_mesh)
        self._join_pieces(kept)
        self.children: dict[int, list[int]] = {joint: [] for joint in self.parents}
        for joint, parent in self.parents.items():
            self.children.get(parent, []).append(joint)
        self._points: dict[int, Floats] = {}
        self.under = functools.cache(self._under)
        self.reach = functools.cache(self._reach)

    def path_to(self, joint: int) -> list[int]:
        """Returns the joints from the root down to this one."""
        return [] if joint < 0 else [*self.path_to(self.parents[joint]), joint]

    def common_ancestor(self, *joints: int) -> int:
        return [level[0] for level in zip(*map(self.path_to, joints), strict=False) if len(set(level)) == 1][
            -1
        ]

    def distance(self, first: int, second: int) -> float:
        return math.dist(self.positions[first], self.positions[second])

    def points_under(self, joint: int) -> Floats:
        """Returns the joints and the skin of all that hangs from a joint, and its own."""
        if joint not in self._points:
            self._points[joint] = self._points_of(self.under(joint))
        return self._points[joint]

    def tip_of(self, joint: int) -> Floats:
        """Returns where a bone ends, going by its own skin. With none, that is where it starts."""
        offsets = self.skin[self.owners == joint] - self.positions[joint]
        if not self.has_mesh[joint]:
            return self.positions[joint]
        along = quaternions.normalized(offsets.min(axis=0) + offsets.max(axis=0))
        return self.positions[joint] + along * (offsets @ along).max()

    def is_accessory(self, joint: int) -> bool:
        """Tells whether a bone's name, or its lack of any mesh, suggests that it is no part of the body."""
        is_empty = self.is_skinned and not self.has_mesh[self.under(joint)].any()
        return is_empty or bool(_ACCESSORY.search(self.names[joint]))

    def chain_from(self, top: int, *, downwards: bool = False) -> list[int]:
        """Returns the main line of joints from this one to an end, past any twist bones and accessories."""

        def rank(child: int) -> float:
            size = self.distance(top, child) + self.reach(child)
            bulk = 0.01 * min(len(self.under(child)), 15) - 0.5 * self.is_accessory(child)
            return size + bulk * self.height - (3 * self.points_under(child)[:, 2].min() if downwards else 0)

        children = self.children[top]
        if not children:
            return [top]
        main = max(children, key=rank) if len(children) > 1 else children[0]
        return [top, *self.chain_from(main, downwards=downwards)]

    def _under(self, joint: int) -> list[int]:
        return [joint, *(each for child in self.children[joint] for each in self.under(child))]

    def _reach(self, joint: int) -> float:
        """Returns the length of the longest line of bones from a joint."""
        lengths = (self.distance(joint, child) + self.reach(child) for child in self.children[joint])
        return max(lengths, default=0) or math.dist(self.tip_of(joint), self.positions[joint])

    def _points_of(self, joints: list[int]) -> Floats:
        is_chosen = np.zeros(len(self.names), bool)
        is_chosen[joints] = True
        return np.concatenate([self.positions[joints], self.skin[is_chosen[self.owners]]])

    def _take_bones(self, rest: RestRig, kept: Collection[int], needs_mesh: bool) -> None:
        """Fills `parents` with the bones of the body, as one or more pieces."""
        rig, levels = rest.rig, (self.positions[:, 2] - self.floor) / self.height
        is_candidate = rig.is_bone & (
            rest.is_deforming | self.has_mesh | ~rest.is_deforming[rig.is_bone].any()
        )
        is_carried = np.array([bool(_CARRIED.search(name)) for name in rig.names])
        # All the bones of a "Flag Man" may have that in their names.
        is_candidate &= ~is_carried | ((is_candidate & ~is_carried).sum() < _FEWEST_BONES)
        for joint in np.flatnonzero(rig.is_bone).tolist():
            parent = next((each for each in rig.path_to(joint)[-2::-1] if each in self.parents), -1)
            is_floor_root = (
                levels[joint] < _LOW and levels[rig.is_under[:, joint] & rig.is_bone].max() > _HIGH
            )
            may_start = self.has_mesh[joint] or not (needs_mesh or is_floor_root)
            if joint in kept or (is_candidate[joint] and (parent >= 0 or may_start)):
                self.parents[joint] = parent

    def _join_pieces(self, kept: Collection[int]) -> None:
        """Joins each loose piece that belongs to the body to the trunk's, and drops the others."""
        pieces: dict[int, list[int]] = {}
        for joint in self.parents:
            pieces.setdefault(self.path_to(joint)[0], []).append(joint)
        if len(pieces) < 2:
            return
        middle = self.positions[list(self.parents), :2].mean(axis=0)

        def trunk_rank(root: int) -> tuple[bool, float]:
            points = self._points_of(pieces[root])
            off_centre = math.dist(self.positions[pieces[root], :2].mean(axis=0), middle)
            size = float(np.linalg.norm(np.ptp(points, axis=0)))
            return bool(self.has_mesh[pieces[root]].any()), size - 4 * off_centre if self.is_skinned else size

        joined = pieces.pop(max(pieces, key=trunk_rank))
        wanted = [root for root, piece in pieces.items() if self.has_mesh[piece].any() or {*piece} & {*kept}]
        if not self.is_skinned:
            joined += (joint for foot in self._join_feet(joined, list(pieces)) for joint in pieces[foot])
        waiting = [root for root in wanted if root not in joined]
        gaps = self._gaps_to_bones(waiting)
        while waiting:
            row, column = np.unravel_index(
                gaps[np.ix_(waiting, joined)].argmin(), (len(waiting), len(joined))
            )
            root = waiting.pop(row)
            self.parents[root] = joined[column]
            joined += pieces[root]
        self.parents = {joint: self.parents[joint] for joint in sorted(joined)}

    def _join_feet(self, trunk: list[int], loose: list[int]) -> list[int]:
        """Gives each leg of a bare skeleton that ends in the air the loose bone below it. Returns those."""
        levels = (self.positions[:, 2] - self.floor) / self.height
        lowest, feet = levels[trunk].min(), []
        for shin in (joint for joint in trunk if lowest > _LOW / 2 and levels[joint] < lowest + _SAME_PLACE):
            below = [root for root in loose if levels[root] < lowest - _SAME_PLACE and root not in feet]
            if below:
                feet.append(min(below, key=functools.partial(self.distance, shin)))
                self.parents[feet[-1]] = shin
        return feet

    def _gaps_to_bones(self, roots: list[int]) -> Floats:
        """Returns a table by [root, joint] of how far these roots are from each bone, as a line."""
        gaps = np.full((len(self.names),) * 2, 1e6 * self.height)
        ends = [(parent, self.positions[joint]) for joint, parent in self.parents.items() if parent >= 0]
        for leaf in self.parents.keys() - self.parents.values():
            # A last bone ends where its skin does, or is like the one before it.
            before = self.positions[leaf if self.parents[leaf] < 0 else self.parents[leaf]]
            ends += [(leaf, self.tip_of(leaf)), (leaf, 2 * self.positions[leaf] - before)]
        joints: Ints = np.array([joint for joint, _ in ends])
        spans = np.array([end for _, end in ends]) - self.positions[joints]
        for root in roots:
            offsets = self.positions[root] - self.positions[joints]
            shares = (
                quaternions.dot(offsets, spans) / np.maximum(quaternions.dot(spans, spans), 1e-30)
            ).clip(0, 1)
            # A piece goes on from the end of a bone, and not from its twin, which starts at the same height.
            is_twin = (np.abs(offsets[:, 2]) < 1e-3 * self.height) & np.isin(joints, roots) & (shares < 0.5)
            lengths = quaternions.norm(offsets - shares[:, None] * spans) + is_twin * self.height
            is_empty = ~self.has_mesh[joints] & self.is_skinned
            np.minimum.at(gaps[root], joints, lengths + is_empty * _HIGH * self.height)
        return gaps
