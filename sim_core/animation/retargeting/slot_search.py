"""Finds which bone fills each slot, from a skeleton's shape and topology. Names only break ties."""

import itertools
import re
from collections.abc import Mapping

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats
from ...base.errors import suggest_name
from .body_tree import BodyTree, RestRig
from .finger_search import find_fingers
from .limb_search import (
    ARM_KIND,
    LEG_KIND,
    Bends,
    LimbPair,
    best_bends,
    leg_pairs,
    limb_pairs,
    toe_direction,
    without_coincident,
)
from .slots import ARM, LEG, REQUIRED_SLOTS, SIDES, SLOTS, SPINE, SlotError, Slots, filled_parent, slot_label

_LEFT = re.compile(r"(?i:left)|(?<![A-Za-z])[Ll](?![a-z])")
_HEAD = re.compile("(?<!fore)head(?!.*(end|top|nub|tip|leaf))", re.IGNORECASE)
# How far along the line from the base of the neck to the crown or the muzzle a head starts.
_HEAD_ON_TWO, _HEAD_ON_FOUR = 0.3, 0.55
_LONGEST_NECK = 0.1  # of a humanoid's height
# The heights of the joints of a quadruped's legs, as shares of the height at which they hang.
_FORELEG, _HIND_LEG = (0.82, 0.62, 0.32, 0.11), (0.92, 0.68, 0.38, 0.11)


def find_slots(rest: RestRig, chosen: Mapping[str, str | None] | None = None) -> tuple[Slots, BodyTree]:
    """Returns a skeleton's slots, and the tree in which they lie. Raises `SlotError` if too few are found.

    `chosen` names the bone for some slots, or has None for those that are to stay empty.
    """
    bones = {rest.rig.names[bone]: bone for bone in np.flatnonzero(rest.rig.is_bone).tolist()}
    if not bones:
        raise SlotError("it has no bones. Clips can only be carried between armatures.", [], {})
    chosen = chosen or {}
    kept = {slot: bones[name] for slot, name in chosen.items() if name in bones}
    tree = BodyTree(rest, kept.values())
    found = _search(tree)
    # Where controls were exported along with the bones that deform, both make up a skeleton.
    if rest.is_skinned and not all(slot in found and tree.has_mesh[found[slot]] for slot in REQUIRED_SLOTS):
        skinned_tree = BodyTree(rest, kept.values(), needs_mesh=True)
        found, tree = max(
            (found, tree), (_search(skinned_tree), skinned_tree), key=lambda each: _merit(*each)
        )
    found = {slot: bone for slot, bone in found.items() if slot not in chosen and bone not in kept.values()}
    slots = {slot: (found | kept)[slot] for slot in SLOTS if slot in found or slot in kept}
    for slot, name in chosen.items():
        if name and name not in bones:
            raise SlotError(
                f'{slot_label(slot)}: it has no bone "{name}". {suggest_name(name, bones)}', [slot], slots
            )
    _check(slots, tree)
    return slots, tree


def _merit(slots: Slots, tree: BodyTree) -> tuple[bool, int]:
    return slots.keys() >= {*REQUIRED_SLOTS}, int(tree.has_mesh[[*slots.values()]].sum())


def _check(slots: Slots, tree: BodyTree) -> None:
    def fail(fault: str, at_fault: list[str]) -> SlotError:
        return SlotError(
            f"{fault} Choose a bone for {', '.join(map(slot_label, at_fault))}.", at_fault, slots
        )

    if lacking := [slot for slot in REQUIRED_SLOTS if slot not in slots]:
        raise fail("its skeleton was not recognised as a humanoid's or a quadruped's.", lacking)
    for slot, joint in slots.items():
        if len(sharing := [other for other in slots if slots[other] == joint]) > 1:
            raise fail(f'the bone "{tree.names[joint]}" is in several slots.', sharing)
        above = filled_parent(slot, slots)
        while above and joint not in tree.path_to(slots[above]):
            above = filled_parent(above, slots)
        if above:
            raise fail(f'"{tree.names[slots[above]]}" hangs from "{tree.names[joint]}".', [above, slot])
    for side, (upper, lower, *_) in itertools.product(SIDES, (ARM, LEG)):
        if tree.distance(slots[side + upper], slots[side + lower]) < 1e-4 * tree.height:
            raise fail("two joints of a limb lie in one place.", [side + upper, side + lower])


def _search(tree: BodyTree) -> Slots:
    pairs = leg_pairs(tree)
    if not pairs:
        return {}
    legs, middle = pairs[0], _middle_of(tree, pairs[0])
    across = _across(tree, legs)
    ahead = np.cross(across, quaternions.UP)
    span = middle[2] - tree.floor
    # A skirt hangs where the legs do, and long arms hang from far above them.
    offsets = [(pair, _middle_of(tree, pair) - middle) for pair in pairs[1:]]
    apart = [pair for pair, offset in offsets if abs(offset @ ahead) > max(0.5 * span, abs(offset[2]))]
    apart = [pair for pair in apart if not tree.is_accessory(pair.chains[0][0])]
    lifts = [
        min(tree.points_under(chain[0])[:, 2].min() for chain in pair.chains) - tree.floor for pair in apart
    ]
    apart = [
        pair
        for pair, lift in zip(apart, lifts, strict=True)
        if lift < 0.07 * tree.height or not tree.is_skinned
    ]
    if len(apart) > 1:
        return {}
    return _quadruped_slots(tree, legs, apart[0]) if apart else _humanoid_slots(tree, legs)


def _middle_of(tree: BodyTree, pair: LimbPair) -> Floats:
    return np.asarray(tree.positions[[chain[0] for chain in pair.chains]].mean(axis=0))


def _across(tree: BodyTree, pair: LimbPair) -> Floats:
    """Returns the level direction from a pair's second limb to its first."""
    offsets = (tree.positions[a] - tree.positions[b] for a, b in zip(*pair.chains, strict=False))
    apart = next(
        (each for each in offsets if np.linalg.norm(each) > 0.01 * tree.height), np.array([1.0, 0, 0])
    )
    return quaternions.normalized(apart * [1, 1, 0])


def _left_first(tree: BodyTree, pair: LimbPair, left: Floats) -> LimbPair:
    first, second = pair.chains
    return pair if _across(tree, pair) @ left > 0 else pair._replace(chains=(second, first))


def _humanoid_slots(tree: BodyTree, legs: LimbPair) -> Slots:
    left = _left_of_humanoid(tree, legs)
    legs, middle = _left_first(tree, legs, left), _middle_of(tree, legs)
    if not (leg_bends := best_bends(tree, legs, LEG_KIND, middle)):
        return {}
    slots: Slots = {}
    for side, chain, (_, hip, knee, ankle) in zip(SIDES, legs.chains, leg_bends, strict=True):
        foot = [] if ankle is None else without_coincident(tree, chain[chain.index(ankle) :])
        slots |= zip((side + part for part in (*LEG[:2], "Foot", "Toes")), (hip, knee, *foot), strict=False)
    middle = tree.positions[[bends.start for bends in leg_bends]].mean(axis=0)
    if not (found := _find_arms(tree, legs, middle, left)):
        return slots | {"hips": tree.parents[legs.chains[0][0]]}
    arms, arm_bends = found
    for side, chain, bends in zip(SIDES, arms.chains, arm_bends, strict=True):
        slots |= {side + part: joint for part, joint in _arm_slots(tree, chain, bends).items()}
    return slots | _trunk_slots(tree, legs, arms, slots, quaternions.UP)


def _left_of_humanoid(tree: BodyTree, legs: LimbPair) -> Floats:
    """Returns the direction of its left, by its toes, names and knees, and else by Blender's habit."""
    across = _across(tree, legs)
    ahead = np.cross(across, quaternions.UP)
    toes = sum(toe_direction(tree, chain) @ ahead for chain in legs.chains) / tree.height
    knees, toe_weight = 0.0, 1
    for bends in best_bends(tree, legs, LEG_KIND, _middle_of(tree, legs)) or ():
        if bends.end is not None:
            hip, knee, ankle = tree.positions[[bends.start, bends.middle, bends.end]]
            knees += (knee - (hip + ankle) / 2) @ ahead / tree.height
            toe_weight = 3 if tree.children[bends.end] else 1
    first, second = (any(_LEFT.search(tree.names[joint]) for joint in chain) for chain in legs.chains)
    vote = toe_weight * np.clip(toes / 0.02, -1, 1) + 0.9 * np.clip(knees / 0.04, -1, 1)
    vote += 1.2 * (first - second) - 0.3 * ahead[1] + 0.01 * ahead[0]
    return across if vote > 0 else -across


def _find_arms(
    tree: BodyTree, legs: LimbPair, hips: Floats, left: Floats
) -> tuple[LimbPair, tuple[Bends, Bends]] | None:
    """Returns the pair of limbs that is most like arms, and not wings, ears, plaits or a cape."""
    in_legs = {joint for chain in legs.chains for joint in tree.under(chain[0])}
    ahead, candidates = np.cross(left, quaternions.UP), []
    for pair in limb_pairs(tree, downwards=False):
        pair = _left_first(tree, pair, left)
        top, centre = pair.chains[0][0], _middle_of(tree, pair)
        is_high = centre[2] - hips[2] > 0.08 * tree.height
        if (
            in_legs & {top, pair.chains[1][0]}
            or not is_high
            or not (bends := best_bends(tree, pair, ARM_KIND, centre))
        ):
            continue
        elbows = (tree.positions[[each.middle for each in bends]] - centre) / tree.height
        if elbows[0] @ left > 0.02 and elbows[1] @ left < -0.02:
            behind = (
                -(tree.positions[bends[0].middle] - tree.positions[tree.parents[top]]) @ ahead / tree.height
            )
            cost = (
                0.5 * bends[0].cost + pair.mismatch + 2 * tree.is_accessory(top) + 5 * max(behind - 0.04, 0)
            )
            candidates.append((cost + 8 * max(0.2 - tree.reach(top) / tree.height, 0), pair, bends))
    # What hangs from the head has the arms' joint above it in the tree.
    forks = [tree.parents[pair.chains[0][0]] for _, pair, _ in candidates]
    costs = [
        cost + any(other in tree.path_to(fork)[:-1] for other in forks)
        for (cost, _, _), fork in zip(candidates, forks, strict=True)
    ]
    return candidates[int(np.argmin(costs))][1:] if candidates else None


def _arm_slots(tree: BodyTree, chain: list[int], bends: Bends) -> Slots:
    _, upper, lower, hand = bends
    slots = {"UpperArm": upper, "LowerArm": lower} | ({"Shoulder": chain[0]} if chain[0] != upper else {})
    if hand is None:
        return slots
    wrist = tree.positions[hand]
    forearm = wrist - tree.positions[lower]
    fingers, beside = (find_fingers(tree, holder, wrist, forearm) for holder in (hand, tree.parents[hand]))
    # Some rigs have no bone for the hand, and hang the fingers from the forearm.
    return slots | (
        beside if len(fingers) <= 3 and len(beside) > len(fingers) + 3 else fingers | {"Hand": hand}
    )


def _trunk_slots(tree: BodyTree, legs: LimbPair, arms: LimbPair, limbs: Slots, towards_head: Floats) -> Slots:
    """Returns the slots from the hips to the head."""
    fork = tree.parents[arms.chains[0][0]]
    hips = tree.common_ancestor(fork, legs.chains[0][0])
    between = tree.positions[[limbs[side + "UpperLeg"] for side in SIDES]].mean(axis=0)
    # A 3ds Max Biped hangs its legs from the spine, and its arms from the neck.
    gaps = quaternions.norm(tree.positions - between)
    while tree.parents[hips] >= 0 and gaps[tree.parents[hips]] < 0.7 * gaps[hips]:
        hips = tree.parents[hips]
    spine = tree.path_to(fork)[len(tree.path_to(hips)) :]
    in_limbs = [chain[0] for chain in (*arms.chains, *legs.chains)]
    # A horse's forelegs may hang from its neck too.
    along = towards_head if towards_head[2] == 1 else towards_head * [1, 1, 0]
    shoulders = tree.positions[[arms.chains[0][0], *([limbs["leftUpperArm"]] if along[2] else [])]] @ along
    neck = _line_to_head(tree, fork, in_limbs, towards_head)
    if neck and len(spine) > 1 and tree.positions[fork] @ along > shoulders.max():
        neck.insert(0, spine.pop())
    neck = neck and neck[: neck.index(_head_in(tree, neck, fork, is_upright=towards_head[2] == 1)) + 1]
    chosen = spine if len(spine) <= len(SPINE) else [spine[0], spine[len(spine) // 2], spine[-1]]
    slots = {"hips": hips, **dict(zip(SPINE, chosen, strict=False))}
    return slots | ({"head": neck[-1]} if neck else {}) | ({"neck": neck[0]} if len(neck) > 1 else {})


def _line_to_head(tree: BodyTree, fork: int, limbs: list[int], towards_head: Floats) -> list[int]:
    """Returns the main line of joints that goes on from `fork`, where the arms part."""

    def extent(joint: int) -> float:
        farthest = ((tree.points_under(joint) - tree.positions[fork]) @ towards_head).max()
        return float(farthest) / (1 + 2 * tree.is_accessory(joint))

    tops = [top for top in tree.children[fork] if extent(top) > 0 and not {*tree.under(top)} & {*limbs}]
    return tree.chain_from(max(tops, key=extent)) if tops else []


def _head_in(tree: BodyTree, line: list[int], fork: int, *, is_upright: bool) -> int:
    """Returns the head, among the joints from the base of the neck to the crown, an ear or the muzzle."""
    joints = without_coincident(tree, line)
    points = np.vstack([tree.positions[joints], tree.tip_of(line[-1])])
    along = np.cumsum([0, *quaternions.norm(np.diff(points, axis=0))])
    if is_upright:
        along = np.append(points[:-1, 2], tree.points_under(line[0])[:, 2].max()) - points[0, 2]
    shares = along[:-1] / max(along[-1], 1e-30)
    costs = 2 * np.abs(shares - (_HEAD_ON_TWO if is_upright else _HEAD_ON_FOUR))
    if not tree.is_skinned:
        # The last joint is the crown if it ends a long bone or a long line, and otherwise the head.
        has_crown = len(joints) > 3 or (len(joints) == 3 and shares[1] < 0.42)
        has_crown |= is_upright and len(joints) == 2 and along[-1] > _LONGEST_NECK * tree.height
        costs = np.full(len(joints), 0.5)
        costs[-1 - has_crown] = 0
    for index, joint in enumerate(joints):
        costs[index] += tree.is_accessory(joint) - bool(_HEAD.search(tree.names[joint]))
    forks = [joint for joint in line if len(tree.children[joint]) > 1 and joint != fork]
    if forks:  # The face and the hair hang from the head.
        costs[sum(joint in line[: line.index(forks[0]) + 1] for joint in joints) - 1] -= 0.7
    return joints[int(costs.argmin())]


def _quadruped_slots(tree: BodyTree, first: LimbPair, second: LimbPair) -> Slots:
    hind, fore = (first, second) if _is_in_front(tree, second, first) else (second, first)
    ahead = quaternions.normalized((_middle_of(tree, fore) - _middle_of(tree, hind)) * [1, 1, 0])
    hind, fore = (_left_first(tree, pair, np.cross(quaternions.UP, ahead)) for pair in (hind, fore))
    slots: Slots = {}
    for pair, parts, usual in ((hind, LEG, _HIND_LEG), (fore, ARM, _FORELEG)):
        for side, chain in zip(SIDES, pair.chains, strict=True):
            joints = without_coincident(tree, chain)
            levels = tree.positions[:, 2] - tree.floor
            levels = levels / max(levels[chain[0]], levels[tree.parents[chain[0]]])
            kept = {2: [0, 1], 3: [0, 1, 3]}.get(len(joints), [0, 1, 2, 3])
            options = list(itertools.combinations(joints, len(kept)))
            if options:
                errors = ((levels[np.array(options)] - np.array(usual)[kept]) ** 2).sum(axis=1)
                slots |= zip((side + parts[index] for index in kept), options[errors.argmin()], strict=True)
            if parts is ARM and slots.get(side + "UpperArm", chain[0]) != chain[0]:
                slots[side + "Shoulder"] = chain[0]
    if not slots.keys() >= {*REQUIRED_SLOTS[1:]}:
        return slots
    slots |= _trunk_slots(tree, hind, fore, slots, quaternions.normalized(ahead + 0.5 * quaternions.UP))
    rump = tree.parents[hind.chains[0][0]]
    tails = [top for top in tree.children[rump] if not {*tree.under(top)} & {*slots.values()}]
    behind = {top: ((tree.positions[rump] - tree.points_under(top)) @ ahead).max() for top in tails}
    tail = max(tails, key=behind.__getitem__, default=None)
    return slots | ({"tail": tail} if tail is not None and behind[tail] > 0 else {})


def _is_in_front(tree: BodyTree, pair: LimbPair, other: LimbPair) -> bool:
    """Tells whether a pair of legs is at the end that has the head: the higher end, far from the root."""
    ahead = _middle_of(tree, pair) - _middle_of(tree, other)
    is_beyond = (tree.skin - (_middle_of(tree, pair) - ahead / 2)) @ ahead > 0
    is_higher = is_beyond[tree.skin[:, 2].argmax()]
    depths = [len(tree.path_to(each.chains[0][0])) for each in (pair, other)]
    heads = [joint for joint in tree.parents if _HEAD.search(tree.names[joint])]
    named = np.sign((tree.positions[heads[0]] - _middle_of(tree, pair) + ahead / 2) @ ahead) if heads else 0
    return bool(2 * named + 0.8 * (2 * is_higher - 1) + np.clip(depths[0] - depths[1], -2, 2) / 2 > 0)
