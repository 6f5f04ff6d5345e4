"""Wraps each part's share of the mesh in a few small convex hulls."""

import itertools
from typing import NamedTuple

import numpy as np

from ....base import quaternions
from ....base.arrays import Bools, Floats, Ints
from ...retargeting.body_shape import spread_directions
from .segments import Segment
from .source import RagdollSource

DIRECTIONS = spread_directions(150)
_FINE_DIRECTIONS = spread_directions(500)
_BALL = spread_directions(14)
_MOST_POINTS, _MOST_HULLS = 96, 3  # of a hull; of a part
_SHARED = 0.3  # the weight from which a vertex belongs to a part, besides the one that has most
_SWINGING = 0.3  # the weight on swinging bones from which a vertex belongs to none
_FEWEST_VERTICES = 6
_FAR_OUT = 3  # times as far from a part's middle as its vertices mostly are
_LOOSEST = 0.01  # metres
# Shares of the height.
_TOLERANCE, _THINNEST = 0.006, 0.016
_STICKS_OUT, _STANDS_OUT = (
    0.1,
    0.02,
)  # from which a prop has a hull of its own; one that only some agents have


class PartShape(NamedTuple):
    hulls: list[Floats]  # the body's, and then those of large props
    options: list[int]  # as `RagdollPart.hull_options`
    flesh: Floats  # the hull of what has weight, without any staff or blade that is skinned to it


def find_shapes(source: RagdollSource, segments: list[Segment], followed: Ints) -> list[PartShape]:
    """Returns each part's shape in the reference pose."""
    count, groups = len(segments), followed.copy()
    groups[list(source.swinging)] = count
    weights = source.skin.weights_by(groups, count + 1)
    weights, is_kept = weights[:, :count], weights[:, count] < _SWINGING
    belongs = (weights >= np.minimum(weights.max(axis=1), _SHARED)[:, None]) & is_kept[:, None]
    found = []
    for index, owned in enumerate(belongs.T):
        optional = _optional_props(source, owned)
        is_common = owned & ~np.isin(source.options, list(optional))
        points, pieces = source.points[is_common], source.skin.pieces[is_common]
        lumps = [points[pieces == piece] for piece in np.unique(pieces)]
        bones = _bone_ends(source, segments, followed, index)
        if source.skin.is_bare or len(points) < _FEWEST_VERTICES:
            body = (bones[:, None] + _BALL * segments[index].kind.radius * source.height).reshape(-1, 3)
            body[:, 2] = body[:, 2].clip(min(0, bones[:, 2].min()))
        else:
            # The skin comes first. Among rigid pieces, the body is the one that lies nearest to its bones.
            offsets = [np.linalg.norm(_middle(lump) - _middle(bones)) for lump in lumps]
            body = lumps.pop(0 if (pieces < 0).sum() >= _FEWEST_VERTICES else int(np.argmin(offsets)))
            if segments[index].side < 0 or segments[index].slot.startswith("left"):
                # A coarse limb may have no vertices of its own at one end.
                body = np.vstack([body, source.positions[0, _pivots(segments, index)]])
        lumps = _grouped(body, lumps, source.height)
        hulls = [_simplified(lump, source.height) for lump in (*lumps, *optional.values())]
        gaps = quaternions.norm(body - np.median(body, axis=0))
        is_flesh = gaps <= max(_FAR_OUT * np.median(gaps), np.linalg.norm(np.ptp(bones, axis=0)))
        flesh = hulls[0] if is_flesh.all() else _simplified(body[is_flesh], source.height)
        found.append(PartShape(hulls, [-1] * len(lumps) + list(optional), flesh))
    return found


def principal_box(points: Floats) -> tuple[Floats, Floats, Floats]:
    """Returns the centre, the axes (as rows) and the edges' lengths of a box that lies along the points."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T
    within = points @ axes.T
    return _middle(within) @ axes, axes, np.ptp(within, axis=0)


def _optional_props(source: RagdollSource, owned: Bools) -> dict[int, Floats]:
    """Returns by option a part's points that only some agents have, where they stand out from the others."""
    common = source.points[owned & (source.options < 0)]
    if len(common) < _FEWEST_VERTICES and not source.skin.is_bare:
        return {}
    options = np.unique(source.options[owned & (source.options >= 0)]).tolist()
    props = {option: source.points[owned & (source.options == option)] for option in options}
    reach = _support(common) + _STANDS_OUT * source.height if len(common) else -np.inf
    return {option: points for option, points in props.items() if (_support(points) > reach).any()}


def _middle(points: Floats) -> Floats:
    return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)


def _pivots(segments: list[Segment], index: int) -> list[int]:
    """Returns the joints at which a part meets its parent and its children."""
    return [segments[index].joint, *(child.joint for child in segments if child.parent == index)]


def _bone_ends(source: RagdollSource, segments: list[Segment], followed: Ints, index: int) -> Floats:
    """Returns the positions of the body's joints in a part, with those at which it meets other parts."""
    rig, segment = source.rig, segments[index]
    in_body = source.plan.parents if source.plan else np.flatnonzero(rig.is_under[:, segment.joint]).tolist()
    own = [joint for joint in in_body if followed[joint] == index]
    ends = source.positions[0, [*_pivots(segments, index), *own]]
    if np.ptp(ends, axis=0).max() > segment.kind.radius * source.height or not index:
        return ends
    # A last bone goes on as the one before it.
    return np.vstack([ends, ends[0] + 0.5 * (ends[0] - source.positions[0, segments[segment.parent].joint])])


def _support(points: Floats) -> Floats:
    return np.asarray((points @ DIRECTIONS.T).max(axis=0))


def _grouped(body: Floats, pieces: list[Floats], height: float) -> list[Floats]:
    """Returns the body with the pieces that hug it, and then the others. Of those, alike ones are joined."""
    reach = _support(body)
    is_apart = [(_support(piece) - reach).max() > _STICKS_OUT * height for piece in pieces]
    props = list(itertools.compress(pieces, is_apart))
    body = np.vstack([body, *(piece for piece, apart in zip(pieces, is_apart, strict=True) if not apart)])
    supports = list(map(_support, props))
    while len(props) >= _MOST_HULLS:
        pairs = itertools.combinations(range(len(props)), 2)
        first, second = min(pairs, key=lambda pair: np.abs(supports[pair[0]] - supports[pair[1]]).mean())
        props[first] = np.vstack([props[first], props.pop(second)])
        supports[first] = np.maximum(supports[first], supports.pop(second))
    return [body, *props]


def _simplified(points: Floats, height: float) -> Floats:
    """Returns a few points whose hull is within a tolerance of these points' own, and is never flat."""
    _, axes, lengths = principal_box(points)
    for axis, length in zip(axes, lengths, strict=True):
        if (lack := _THINNEST * height - length) > 0:
            points = np.vstack([points + axis * lack / 2, points - axis * lack / 2])
    # Evenly spread directions would miss a bulge on the side of something long.
    across = quaternions.normalized((DIRECTIONS / lengths.clip(_THINNEST * height)) @ axes)
    directions = np.vstack([_FINE_DIRECTIONS, across])
    outermost = points[(points @ directions.T).argmax(axis=0)]
    reaches = outermost @ directions.T
    whole, tolerance = reaches.diagonal(), min(_TOLERANCE * height, max(_LOOSEST, _TOLERANCE * height / 3))
    # The extremes along its own axes keep it solid.
    chosen = list(range(len(directions) - 6, len(directions)))
    gaps = whole - reaches[chosen].max(axis=0)
    while len(chosen) < _MOST_POINTS and (gaps.max() > tolerance or _is_flat(outermost[chosen], height)):
        if gaps.max() <= 0:
            break
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, whole - reaches[chosen[-1]])
    hull = np.unique(outermost[chosen], axis=0)
    # Where so few points cannot follow a large curve, they stand out as far as it does between them.
    return hull + quaternions.normalized(hull - _middle(hull)) * max(gaps.max() - tolerance, 0)


def _is_flat(points: Floats, height: float) -> bool:
    return bool(principal_box(points)[2].min() < _THINNEST * height / 2)
