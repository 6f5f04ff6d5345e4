"""Finds the fingers of a hand."""

import re

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats
from .body_tree import BodyTree
from .slots import FINGERS, Slots

_OTHER_FINGERS = {1: ["Middle"], 2: ["Index", "Ring"]}  # what so few are taken for
_THUMB_ANGLE = np.radians(25)  # from the forearm, for the only finger of a hand to be its thumb
_METACARPAL = 1.3  # the least length of one, against the finger's first bone


def find_fingers(tree: BodyTree, holder: int, wrist: Floats, along: Floats) -> Slots:
    """Returns the finger slots, without their side, among what hangs from `holder` beyond the wrist.

    `along` is the forearm, from the elbow to the wrist.
    """
    length = float(np.linalg.norm(along))
    chains = [chain for child in tree.children[holder] for chain in _chains_from(tree, child)]
    chains = [chain for chain in chains if (tree.positions[chain[-1]] - wrist) @ along > -0.1 * length**2]
    chains = [chain for chain in chains if len(chain) > 1 or _is_named(tree, chain, "thumb|finger|index")]
    chains = [chain for chain in chains if tree.reach(chain[0]) < 1.5 * length]
    if not chains:
        return {}
    bases = [tree.positions[_without_metacarpal(tree, chain, wrist)[0]] for chain in chains]
    ends = np.array([tree.positions[chain[-1]] for chain in chains]) - wrist
    angles = np.arccos((quaternions.normalized(ends) @ along / length).clip(-1, 1))

    def thumb_rank(index: int) -> float:
        nearness = 1 - np.linalg.norm(bases[index] - wrist) / max(quaternions.norm(ends).max(), 1e-30)
        return float(2 * _is_named(tree, chains[index], r"thumb(?!.*nub)") + nearness + angles[index] / 2)

    thumb = max(range(len(chains)), key=thumb_rank)
    is_thumb = len(chains) > 1 or angles[thumb] > _THUMB_ANGLE or _is_named(tree, chains[thumb], "thumb")
    others = [index for index in range(len(chains)) if not is_thumb or index != thumb]
    others.sort(key=lambda index: float(np.linalg.norm(np.cross(bases[index] - ends[thumb] - wrist, along))))
    slots = dict(zip(FINGERS["Thumb"], chains[thumb], strict=False)) if is_thumb else {}
    for finger, index in zip(_OTHER_FINGERS.get(len(others), list(FINGERS)[1:]), others, strict=False):
        slots |= zip(FINGERS[finger], _without_metacarpal(tree, chains[index], wrist), strict=False)
    return slots


def _chains_from(tree: BodyTree, top: int) -> list[list[int]]:
    """Returns the unbranched lines of joints that end under this one."""
    chain = [top]
    while len(children := tree.children[chain[-1]]) == 1:
        chain += children
    if children:
        return [each for child in children for each in _chains_from(tree, child)]
    return [] if tree.is_accessory(top) else [chain]


def _without_metacarpal(tree: BodyTree, chain: list[int], wrist: Floats) -> list[int]:
    """Returns a finger without a first bone that lies in the palm."""
    if len(chain) < 2:
        return chain
    first, from_wrist = tree.distance(*chain[:2]), np.linalg.norm(tree.positions[chain[0]] - wrist)
    is_long = len(chain) > 3 and first > _METACARPAL * tree.distance(*chain[1:3])
    return chain[1:] if from_wrist < (first if is_long else 0.1 * first) else chain


def _is_named(tree: BodyTree, chain: list[int], words: str) -> bool:
    return bool(re.search(words, tree.names[chain[0]], re.IGNORECASE))
