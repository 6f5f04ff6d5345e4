"""Finds the chains that a character could swing, from how its bones hang together and what they move.

A name can confirm or rule out a chain, and tell its kind, but most are found without one.
"""

import re
from collections.abc import Iterator

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats
from ..analysis.limbs import hands_of
from ..analysis.sampled_rig import joint_positions
from .chains import Chain, chain_of_kind
from .figure import Figure, principal_axes

_WORDS = {
    "rein": "reins?|leash|rope",
    "banner": "banner|flag|pennon|pennant|streamer",
    "cape": "cape|cloak|mantle|skirt|dress|coat(tail)?|robe|cloth|scarf|tabard|sash|apron",
    "hair": "hair|pony(tail)?|pigtail|braid|plait|mane|beard",
    "tail": "tail|ears?|plume|antenna|tassel",
}
_NEVER = (
    "finger|thumb|index|pinky|palm|toes?|jaw|tongue|eye(lid|brow)?|lid|brow|lips?|cheek|nose|mouth|teeth|"
    "twist|roll|ik|wing|horn|antler|tusk|breast|bust|weapon|sword|shield|bow"
)
_STAFF = "staff|pole|stick|lance|spear|mast"
# Shares of the character's height.
_SHORTEST_NAMED, _SHORTEST_ON_HEAD, _SHORTEST, _SHORTEST_STAFF, _SHORTEST_PROP = 0.03, 0.05, 0.12, 0.2, 0.2
_CLEAR_OF_BONES = 0.04
_FLAT = 0.35  # its thickness over its width
_STEEP, _RISING = 0.7, 0.5  # cosines


def find_chains(figure: Figure) -> list[Chain]:
    """Returns the chains that look like capes, tails, hair, reins or banners, with their kinds' settings."""
    rig, is_free = figure.rig, figure.carries_skin & ~figure.is_body
    is_below_bone = (rig.parents >= 0) & rig.is_bone[rig.parents]
    tops = np.flatnonzero(is_free & rig.is_bone & ~(is_below_bone & is_free[rig.parents]))
    found = [chain for top in tops.tolist() for chain in _chains_from(figure, top)]
    is_in_hand = hands_of(rig, figure.anatomy, figure.standing) >= 0
    is_prop = figure.has_skin & ~rig.is_bone & is_below_bone & figure.is_body[rig.parents] & ~is_in_hand
    props = ((prop, _kind_of_prop(figure, prop)) for prop in np.flatnonzero(is_prop).tolist())
    return found + [chain_of_kind(rig.names[prop], kind) for prop, kind in props if kind]


def likely_kind(figure: Figure, first: int) -> str:
    """Returns the kind that the chain from this joint is most like."""
    strand, anchor = figure.strand_from(first), figure.body_joint_above(first)
    if named := _kind_by_name(*(figure.rig.names[joint] for joint in strand)):
        return named
    if not figure.rig.is_bone[first]:
        return "cape"
    if len(strand) > 2 and figure.sharer_of_end(strand[-1]) is not None and not _hangs(figure, strand):
        return "rein"
    points = figure.skin_in(figure.modelled_pose(anchor), figure.rig.is_under[figure.skin.owners, first])
    _, width, thickness = principal_axes(points)[1] if len(points) else np.ones(3)
    if anchor == figure.head:
        return "hair" if _hangs(figure, strand) else "tail"
    is_flat, is_on_hips = thickness <= _FLAT * width, figure.rig.is_under[figure.leg_joints, anchor].any()
    if _hangs(figure, strand):
        return "cape" if is_flat or not is_on_hips else "tail"
    return "banner" if is_flat else "tail"


def _chains_from(figure: Figure, top: int) -> Iterator[Chain]:
    strand, names = figure.strand_from(top), figure.rig.names
    if _has_word(names[top], _NEVER) and not _kind_by_name(names[top]):
        return
    below = [chain for bone in figure.bones_below(strand[-1]) for chain in _chains_from(figure, bone)]
    yield from below
    while strand and not below and (not figure.has_skin[strand[0]] or _is_staff(figure, strand)):
        strand = strand[1:]
    if strand and not below and _swings(figure, strand):
        yield chain_of_kind(names[strand[0]], likely_kind(figure, strand[0]))


def _swings(figure: Figure, strand: list[int]) -> bool:
    """Tells whether some bones are long enough, and stand clear of the body's own."""
    names, anchor = [figure.rig.names[joint] for joint in strand], figure.body_joint_above(strand[0])
    points = _line_of(figure, strand)
    length = quaternions.norm(np.diff(points, axis=0)).sum() / figure.height
    if _kind_by_name(*names):
        return bool(length > _SHORTEST_NAMED)
    is_on_head = anchor == figure.head
    if anchor < 0 or figure.has_skin[strand].sum() < 2 or any(_has_word(name, _NEVER) for name in names):
        return False
    # A jaw, a snout or a tongue ends in front of the head's joint, and does not stand up as an ear does.
    is_in_front = points[-1, 0] > figure.standing[anchor, 0, 3] + _CLEAR_OF_BONES * figure.height
    if is_on_head and is_in_front and quaternions.normalized(points[-1] - points[0])[2] < _RISING:
        return False
    is_clear = _distance_from_bones(figure, points[-1], figure.modelled_pose(anchor)) > _CLEAR_OF_BONES
    is_limb_end = not (figure.is_body & (figure.rig.parents == anchor)).any() and not is_on_head
    shortest = _SHORTEST_ON_HEAD if is_on_head else _SHORTEST_STAFF if is_limb_end else _SHORTEST
    return bool(is_clear and length > shortest)


def _is_staff(figure: Figure, strand: list[int]) -> bool:
    """Tells whether the first of some bones is a stiff staff, from which the others fly."""
    if _has_word(figure.rig.names[strand[0]], _STAFF):
        return True
    steps = np.diff(_line_of(figure, strand), axis=0)
    is_long = len(steps) > 1 and quaternions.norm(steps[0]) > _SHORTEST_STAFF * figure.height
    return bool(is_long and abs(quaternions.dot(*quaternions.normalized(steps[:2]))) < _FLAT)


def _kind_of_prop(figure: Figure, prop: int) -> str:
    """Returns the kind of a rigid part that hangs like cloth, or "" for any other."""
    if named := _kind_by_name(figure.rig.names[prop]):
        return named if named in ("cape", "hair", "tail") and _hangs(figure, [prop]) else ""
    anchor, hips = int(figure.rig.parents[prop]), figure.joint_named(figure.slots.get("hips", ""))
    if hips is None or anchor == figure.head or figure.head is None:
        return ""
    points, places = (
        figure.skin_in(figure.standing, figure.skin.owners == prop),
        joint_positions(figure.standing),
    )
    (top, hem), (_, width, thickness) = figure.ends_of(prop, figure.standing), principal_axes(points)[1]
    is_on_back = figure.rig.is_under[figure.head, anchor] and hem[0] < min(top[0], places[hips, 0])
    is_long = hem[2] < places[hips, 2] and top[2] - hem[2] > _SHORTEST_PROP * figure.height
    return "cape" if is_on_back and is_long and thickness < _FLAT * width else ""


def _line_of(figure: Figure, strand: list[int]) -> Floats:
    """Returns the start of each of these joints and the end of the last, as they were modelled."""
    pose = figure.modelled_pose(figure.body_joint_above(strand[0]))
    ends = [figure.ends_of(joint, pose) for joint in strand]
    return np.array([*(start for start, _ in ends), ends[-1][1]])


def _hangs(figure: Figure, strand: list[int]) -> bool:
    points = _line_of(figure, strand)
    return bool(quaternions.normalized(points[0] - points[-1])[2] > _STEEP)


def _distance_from_bones(figure: Figure, point: Floats, pose: Floats) -> float:
    """Returns how far a point is from the nearest bone of the body, as a share of the height."""
    bones = np.flatnonzero(figure.is_body & figure.rig.is_bone)
    parents = np.where(np.isin(figure.rig.parents[bones], bones), figure.rig.parents[bones], bones)
    starts = joint_positions(pose)[parents]
    along = joint_positions(pose)[bones] - starts
    shares = (quaternions.dot(point - starts, along) / np.maximum(quaternions.dot(along, along), 1e-12)).clip(
        0, 1
    )
    return (
        float(quaternions.norm(point - starts - along * shares[:, None]).min(initial=np.inf)) / figure.height
    )


def _kind_by_name(*names: str) -> str:
    return next((kind for name in names for kind, words in _WORDS.items() if _has_word(name, words)), "")


def _has_word(name: str, words: str) -> bool:
    return any(re.fullmatch(words, word.lower()) for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))
