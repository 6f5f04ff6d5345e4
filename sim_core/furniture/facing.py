"""Scores how much speaks for each edge as a seat's front: a backrest, a long side, a table, a wall behind."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..base.arrays import Array, Bools, Floats
from .edges import COMPASS, HIGHEST_WIDE, Edges, along, first_set
from .samples import Columns
from .surfaces import Surfaces

# What each finding adds to a score.
_BACKREST, _TABLE, _WALL_BEHIND, _OUTWARDS, _MODELLED_FRONT = 6, 2.5, 0.7, 0.3, 0.25
_WALL_AHEAD, _SHORT_SIDE = -2, -4
_AHEAD = np.arange(1, 13) * 0.09
_FAN = _AHEAD + np.array([[-0.18j], [0], [0.18j]])
_ROUND_THE_SEAT = np.outer([0.45, 0.6, 0.75], COMPASS).ravel()
_ROUND_THE_BODY = np.outer(COMPASS, np.arange(0.12, 0.7, 0.025))
_AT_ONCE = 10_000


def facing_scores(edges: Edges, surfaces: Surfaces, around: Sequence[Columns], fronts: Array) -> Floats:
    """Returns a score for each edge. `fronts` has the direction that each takes if nothing else decides."""
    matter = (surfaces.matter, *around)
    batches = (edges.take(slice(start, start + _AT_ONCE)) for start in range(0, len(edges.spot), _AT_ONCE))
    scores = np.concatenate([_score_of_surroundings(batch, matter) for batch in batches])
    # On a ring, people face outwards.
    outwards = edges.pelvis - surfaces.part_centres[surfaces.part[edges.face]]
    scores += _OUTWARDS * (2 * outwards * edges.facing.conj()).real.clip(-1, 1)
    scores += _MODELLED_FRONT * (fronts * edges.facing.conj()).real
    return scores + _BACKREST * edges.is_backed + _SHORT_SIDE * (edges.depth > edges.width + 0.14)


def are_at_tables(edges: Edges, matter: Sequence[Columns]) -> Bools:
    """Tells which edges face a table or a bar."""
    return _what_lies_ahead(edges, matter)[0]


def _highest(matter: Sequence[Columns], spots: Array, tops: Floats, reach: float) -> Floats:
    """Returns how far above each seat the highest thing is at its spots, up to `reach`."""
    level = tops.reshape(-1, *[1] * (spots.ndim - 1))
    return np.max([each.below(spots, level + reach) for each in matter], axis=0).clip(0) - level


def _what_lies_ahead(edges: Edges, matter: Sequence[Columns]) -> tuple[Bools, Floats]:
    """Returns which edges face a table, and how near anything is that bars their way, from 0 to 1."""
    fan = along(edges.spot, edges.facing, _FAN)
    ahead, at_knees = (
        _highest(matter, fan, edges.top, 0.9),
        _highest(matter, fan[:, 1], edges.top, 0.05) > -0.1,
    )
    is_table = _is_table_high(ahead)
    start = first_set(is_table[:, 1])
    # A bar is closed down to the floor, and so is a hedge: only a high seat is drawn up to such a thing.
    is_open = (first_set(at_knees) > start + 1) | (edges.top - edges.floor > HIGHEST_WIDE - 0.04)
    has_table = is_open & (start < 7) & (is_table.sum(axis=2).max(axis=1) > 4)
    return has_table, 1 - first_set((ahead[:, 1] > 0.14) | at_knees) / len(_AHEAD)


def _score_of_surroundings(edges: Edges, matter: Sequence[Columns]) -> Floats:
    highest = partial(_highest, matter)
    has_table, nearness = _what_lies_ahead(edges, matter)
    scores = np.where(has_table, _TABLE, _WALL_AHEAD * nearness)
    behind = along(edges.spot - edges.depth * edges.facing, edges.facing, -_AHEAD[:5])
    scores += _WALL_BEHIND * (highest(behind, edges.top, 0.9) > 0.5).any(axis=1)

    rows = np.flatnonzero(has_table & ~edges.is_backed)
    tables = _is_table_high(highest(edges.pelvis[rows, None] + _ROUND_THE_SEAT, edges.top[rows], 0.9))
    scores[rows] -= 2 * _angle_between(tables @ _ROUND_THE_SEAT, edges.facing[rows]).clip(max=1)

    # On a round seat, many directions have some of the backrest behind them. Its middle is best.
    rows = np.flatnonzero(edges.is_round & edges.is_backed)
    rays = highest(edges.pelvis[rows, None, None] + _ROUND_THE_BODY, edges.top[rows], 0.8)
    is_back = ((rays[..., :-10] > 0.11) & (abs(rays[..., :-10] - rays[..., 10:]) > 0.1)).any(axis=2)
    is_back &= (rays > 0.11).sum(axis=2) < 10
    scores[rows] -= 3 * _angle_between(is_back @ -COMPASS, edges.facing[rows])
    return scores


def _is_table_high(above: Floats) -> Bools:
    return (above > 0.14) & (above < 0.47)


def _angle_between(one: Array, other: Array) -> Floats:
    return abs(np.angle(one * other.conj()))
