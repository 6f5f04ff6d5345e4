"""Finds pairs of limbs in a body's tree, and the joints at which a limb bends."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats
from .body_tree import BodyTree

# Shares of the body's height.
_SHORTEST_LIMB, _NEAR_THE_FLOOR, _COINCIDENT = 0.07, 0.12, 2e-3
_LEVEL = 0.05  # by how much the tops of a pair may differ in height
_MAX_MISMATCH = 0.35  # between the two of a pair, as a share of their length
_TWINS, _HIGHEST_STEP = 0.05, 0.4  # a mismatch; a share of the height
_MAX_JOINTS = 12  # of a chain, among which its bends are sought
_NAMED = 0.4  # how much a fitting name takes off a cost
_TWIST = re.compile(r"twist|roll|\.\d{3}$", re.IGNORECASE)


class LimbKind(NamedTuple):
    """What the three joints of an arm or a leg are often called, and the costs of leaving out its ends."""

    names: tuple[str, str, str]
    above: float
    below: float


ARM_KIND = LimbKind(
    ("up.*arm|humerus|(left|right)arm", "(fore|low).*arm|elbow|radius", "hand$|hand[._ ]|wrist"), 1, 2
)
LEG_KIND = LimbKind(("thigh|up.*leg|femur", "shin|calf|knee|low.*leg|tibia", "foot$|foot[._ ]|ankle"), 3, 1.2)


class LimbPair(NamedTuple):
    chains: tuple[list[int], list[int]]  # from where they part to their ends
    mismatch: float


class Bends(NamedTuple):
    """The joints at which a limb starts, bends and ends. `end` is None if its second bone is its last."""

    cost: float
    start: int
    middle: int
    end: int | None


def limb_pairs(tree: BodyTree, *, downwards: bool) -> Iterator[LimbPair]:
    """Yields each two chains that hang from one joint and are about alike."""
    for parent, children in tree.children.items():
        tops = [child for child in children if tree.reach(child) > _SHORTEST_LIMB * tree.height]
        chains = [tree.chain_from(top, downwards=downwards) for top in tops] if len(tops) > 1 else []
        lengths = [[tree.distance(*ends) for ends in itertools.pairwise([parent, *each])] for each in chains]
        for first, second in itertools.combinations(range(len(chains)), 2):
            one, other = lengths[first], lengths[second]
            # One hand may hold a prop.
            apart = sum(abs(a - b) for a, b in zip(one, other, strict=False))
            mismatch = apart / max(sum(one), sum(other), 1e-30) + 0.05 * min(abs(len(one) - len(other)), 3)
            rise = np.ptp(tree.positions[[tops[first], tops[second]], 2]) / tree.height
            if mismatch < _MAX_MISMATCH and rise < _LEVEL and min(len(one), len(other)) > 1:
                yield LimbPair((chains[first], chains[second]), mismatch)


def leg_pairs(tree: BodyTree) -> list[LimbPair]:
    """Returns the pairs of limbs that stand on the floor, the likeliest legs first. None is in another."""
    costs = []
    for pair in limb_pairs(tree, downwards=True):
        tops = [chain[0] for chain in pair.chains]
        soles = np.array([tree.points_under(top)[:, 2].min() for top in tops])
        lift, drop = (soles - tree.floor) / tree.height, (tree.positions[tops, 2] - soles) / tree.height
        # A capture may rest in the middle of a stride.
        most = _NEAR_THE_FLOOR if tree.is_skinned and pair.mismatch > _TWINS else _HIGHEST_STEP
        if lift.min() < _NEAR_THE_FLOOR and lift.max() < most and drop.min() > _SHORTEST_LIMB:
            has_foot = np.linalg.norm(toe_direction(tree, pair.chains[0])) > 0.01 * tree.height
            is_named = any(re.search("leg|thigh|foot", tree.names[each], re.I) for each in pair.chains[0])
            cost = (
                3 * pair.mismatch + 10 * lift.min() + lift.max() + tree.is_accessory(tops[0]) - 0.3 * has_foot
            )
            costs.append((cost - _NAMED * is_named + 0.03 * len(pair.chains[0]), pair))
    found: list[LimbPair] = []
    for _, pair in sorted(costs, key=lambda each: each[0]):
        taken = {joint for other in found for chain in other.chains for joint in tree.under(chain[0])}
        if all(taken.isdisjoint(tree.under(chain[0])) for chain in pair.chains):
            found.append(pair)
    return found


def toe_direction(tree: BodyTree, leg: list[int]) -> Floats:
    """Returns the level offset from the first low joint of a leg to the middle of what hangs from it."""
    levels = tree.positions[leg, 2] - tree.points_under(leg[0])[:, 2].min()
    ankle = leg[min(int((levels > 0.33 * levels[0]).sum()), len(leg) - 1)]
    points = tree.points_under(ankle)
    return ((points.min(axis=0) + points.max(axis=0)) / 2 - tree.positions[ankle]) * [1, 1, 0]


def without_coincident(tree: BodyTree, chain: Sequence[int]) -> list[int]:
    """Returns a chain with only the first of any joints that lie in one place."""
    later = (b for a, b in itertools.pairwise(chain) if tree.distance(a, b) > _COINCIDENT * tree.height)
    return [*chain[:1], *later]


def find_bends(tree: BodyTree, chain: Sequence[int], kind: LimbKind, middle: Floats) -> list[Bends]:
    """Returns each way to read a chain as a limb. `middle` is a point on the body's upright axis.

    A limb has two long, straight parts of about one length. Twist bones divide those evenly.
    """
    joints = without_coincident(tree, chain)[:_MAX_JOINTS]
    points = tree.positions[joints]
    if tree.has_mesh[joints[-1]]:
        points = np.vstack([points, tree.tip_of(joints[-1])])
    along = np.cumsum([0, *quaternions.norm(np.diff(points, axis=0))])
    aside = quaternions.norm((points - middle)[:, :2])
    levels = (points[:, 2] - tree.floor) / max(points[0, 2] - tree.floor, 1e-30)
    spans = list(itertools.combinations(range(len(points)), 2))
    lengths = {(a, b): max(math.dist(points[a], points[b]), 1e-30) for a, b in spans}
    skips = {(a, b): _skipping_cost(tree, joints[a + 1 : b], points[a : b + 1]) for a, b in spans}
    named = [
        [bool(re.search(words, tree.names[each], re.I)) for each in joints] + [False] for words in kind.names
    ]
    forks = [sum(len(tree.under(child)) > 1 for child in tree.children[each]) > 1 for each in joints]
    found = []
    for start, bend, end in itertools.combinations(range(len(points)), 3):
        cost = (
            abs(math.log(lengths[start, bend] / lengths[bend, end])) + skips[start, bend] + skips[bend, end]
        )
        cost += (kind.above * along[start] + kind.below * (along[-1] - along[end])) / along[-1]
        cost -= _NAMED * (named[0][start] + named[1][bend] + named[2][end])
        cost += 8 * max(0.45 - (along[end] - along[start]) / along[-1], 0)
        cost += 0.6 * (end == len(joints)) + 0.4 * any(forks[start:end]) - 0.5 * any(forks[end : end + 1])
        if kind is ARM_KIND:
            # A collar bone starts near the spine, and an arm does not.
            cost += max(aside[0] / max(aside[start], 1e-30) - 0.5, 0) + 0.4 * (start - 1) if start else 0
            cost += 8 * max(0.25 - aside[start] / lengths[start, bend], 0)
        else:
            # A thigh points down, to a knee that is well off the floor. An ankle is not.
            cost += 3 * max(0.7 - (points[start, 2] - points[bend, 2]) / lengths[start, bend], 0)
            cost += 8 * max(0.25 - levels[bend], 0) + 5 * max(levels[end] - 0.2, 0)
        found.append(Bends(cost, joints[start], joints[bend], joints[end] if end < len(joints) else None))
    return found


def best_bends(tree: BodyTree, pair: LimbPair, kind: LimbKind, middle: Floats) -> tuple[Bends, Bends] | None:
    """Returns the best reading of both limbs of a pair, which is the same for both if they are alike."""
    first, second = (find_bends(tree, chain, kind, middle) for chain in pair.chains)
    if not (first and second):
        return None
    if len(first) == len(second):
        return min(zip(first, second, strict=True), key=lambda both: both[0].cost + both[1].cost)
    return min(first, key=lambda each: each.cost), min(second, key=lambda each: each.cost)


def _skipping_cost(tree: BodyTree, skipped: list[int], points: Floats) -> float:
    """Returns how unlike twist bones the joints between the first and last of these points are."""
    if not skipped:
        return 0.0
    span = points[-1] - points[0]
    length = max(float(np.linalg.norm(span)), 1e-30)
    offsets = (points[1:-1] - points[0]) / length
    shares = offsets @ span / length
    off_line = quaternions.norm(offsets - shares[:, None] * span / length)
    uneven = np.abs(shares - np.linspace(0, 1, len(points))[1:-1])
    is_plain = np.array([not _TWIST.search(tree.names[joint]) for joint in skipped])
    return float((8 * off_line + is_plain * (0.12 + 3 * uneven)).sum())
