"""Tells which of the objects in one hand are alternatives, and which are pieces of one thing.

Game characters come with every weapon in the hand at once. Alternatives all pass through the grip, and so
through each other. The pieces of one thing lie end to end, or are small, or are named as pieces.
"""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats

# Shares of the rig's height.
LARGE_PROP = 0.17  # anything shorter may be a hilt, a glove or the hand itself
_GRIP, _TOUCHING = 0.1, 0.02

_PARALLEL = 0.9  # a cosine
_END_TO_END = 0.3  # the most by which two pieces overlap, as a share of the shorter
_SAME_SIZE = 0.75

_PIECES = {"blade", "hilt", "handle", "grip", "guard", "crossguard", "pommel", "shaft", "head", "tip"}
_ADDITIONS = {"string", "arrow", "flame", "fire", "rim", "boss", "strap", "scope", "magazine", "lid"}
_WORN = {"glove", "gauntlet", "bracer", "cuff", "sleeve", "ring", "finger", "thumb"}
_SIDES = {"l", "r", "left", "right"}


class HandProp(NamedTuple):
    name: str
    points: Floats
    grip: Floats  # where the bone that it hangs from starts


class _Item:
    """One or more props, and the box that lies along them."""

    def __init__(self, members: list[int], props: Sequence[HandProp]) -> None:
        self.members, self.points = members, np.concatenate([props[index].points for index in members])
        centred = self.points - self.points.mean(axis=0)
        axes = np.linalg.eigh(centred.T @ centred)[1].T
        self.axes = axes[np.argsort(-np.ptp(centred @ axes.T, axis=0))]
        self.low, self.high = (self.points @ self.axes.T).min(axis=0), (self.points @ self.axes.T).max(axis=0)
        self.length = float(self.high[0] - self.low[0])
        self.center = (self.low + self.high) / 2 @ self.axes
        self.from_grip = min(self.distance_to(props[index].grip[None]) for index in members)

    def distance_to(self, points: Floats) -> float:
        within = points @ self.axes.T
        return float(np.linalg.norm(within - within.clip(self.low, self.high), axis=1).min())

    def continues(self, other: "_Item", height: float) -> bool:
        """Returns whether the two lie end to end."""
        along = other.points @ self.axes[0]
        overlap = min(self.high[0], along.max()) - max(self.low[0], along.min())
        return bool(
            abs(self.axes[0] @ other.axes[0]) > _PARALLEL
            and overlap < _END_TO_END * min(self.length, other.length)
            and min(self.distance_to(other.points), other.distance_to(self.points)) < _TOUCHING * height
        )


def alternatives_among(props: Sequence[HandProp], height: float) -> list[list[int]]:
    """Returns the things of which a hand holds one, each as the indices of its props. There may be none."""
    items = [_Item(members, props) for members in _grouped_by_name(props)]
    while pair := next(((a, b) for a, b in itertools.combinations(items, 2) if a.continues(b, height)), ()):
        items = [item for item in items if item not in pair]
        items.append(_Item(pair[0].members + pair[1].members, props))

    def is_addition(item: _Item) -> bool:
        return all(
            _ADDITIONS.intersection(_words_without_side(props[index].name)[-1:]) for index in item.members
        )

    gripped = [item for item in items if item.from_grip < _GRIP * height and not is_addition(item)]
    rivals = [item for item in gripped if item.length > LARGE_PROP * height] or _overlapping_items(gripped)
    if len(rivals) < 2:
        return []
    # By size, so that a name has no say in which agent gets which.
    by_size = sorted(rivals, key=lambda item: round(item.length / height, 4))
    found = {item: list(item.members) for item in by_size}
    for piece in (item for item in items if item not in gripped):
        nearest = min(rivals, key=lambda item: np.linalg.norm(item.points - piece.center, axis=1).min())
        if nearest.distance_to(piece.center[None]) < piece.length:
            found[nearest] += piece.members
    return list(found.values())


def _overlapping_items(items: list[_Item]) -> list[_Item]:
    """Returns the small things that take up the same room as the largest of them."""
    first = max(items, key=lambda item: item.length, default=None)
    same_size = (item for item in items if first and item.length > _SAME_SIZE * first.length)
    return [item for item in same_size if first and not first.distance_to(item.center[None])]


def _grouped_by_name(props: Sequence[HandProp]) -> list[list[int]]:
    """Puts "Sword", "Sword blade" and "Sword_Hilt" together, and leaves out what a hand wears or is."""
    names = [_words_without_side(prop.name) for prop in props]
    stems = {name[:-1] for name in names if (_PIECES | _ADDITIONS).intersection(name[-1:])}
    groups: dict[tuple[str, ...] | int, list[int]] = {}
    for index, name in enumerate(names):
        if _WORN.intersection(name[-1:]) or name == ("hand",):
            continue
        is_piece = bool(_PIECES.intersection(name[-1:]) or (name[1:] and name[-1] in _ADDITIONS))
        groups.setdefault(name[:-1] if is_piece else name if name in stems else index, []).append(index)
    return list(groups.values())


def _words_without_side(name: str) -> tuple[str, ...]:
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name))
    found = [word for word in words if word not in _SIDES]
    # Blender numbers a name that is taken.
    return tuple(found[:-1] if re.search(r"\.\d{3}$", name) else found)
