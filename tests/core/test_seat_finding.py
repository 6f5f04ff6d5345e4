"""Seats are found in furniture of random measures, wherever it stands and however it is turned."""

import math

import numpy as np
import pytest

from hanibal.sim_core.base.errors import HanibalError
from hanibal.sim_core.furniture.seats import find_seats
from support.furniture import FRONT, KINDS, box, faults, legs, mesh_of, moved


def faults_of(kind, seed):
    rng = np.random.default_rng(seed)
    piece, turn = KINDS[kind](rng), rng.uniform(0, math.tau) * (seed % 4 > 0)
    shift = rng.uniform(-500, 500, 3) * [1, 1, 0.02]
    mesh = mesh_of(moved(piece.parts, *shift, turn))
    around = np.concatenate(moved(piece.around, *shift, turn)) if piece.around else None
    seats = find_seats(mesh, around, fronts=np.full(len(mesh.triangles), FRONT + turn))
    (points,) = moved([seats.points - shift], turn=-turn)
    return faults(
        piece, points, seats.headings - turn, seats.heights, 25 if "stools" in kind or kind == "bar" else 10
    )


@pytest.mark.parametrize("kind", KINDS)
def test_seats_are_where_a_person_would_sit(kind):
    assert [(seed, found) for seed in range(2) if (found := faults_of(kind, seed))] == []


def test_spacing_shares_out_a_bench():
    bench = mesh_of([box((0, 3), (0, 0.4), (0, 0.45))])
    assert len(find_seats(bench).points) == 5
    assert np.sort(find_seats(bench, spacing=1).points[:, 0]) == pytest.approx([0.5, 1.5, 2.5], abs=0.04)


def test_a_floor_that_is_joined_to_the_furniture_is_no_seat():
    parts = [
        box((-4, 4), (-4, 4), (-0.1, 0)),
        box((0, 0.4), (0, 0.4), (0.4, 0.45)),
        *legs((0, 0.4), (0, 0.4), 0.4),
    ]
    seats = find_seats(mesh_of(parts))
    assert seats.points == pytest.approx(np.array([[0.2, 0.2, 0]]), abs=0.03)
    assert seats.heights == pytest.approx([0.45], abs=0.002)


def test_furniture_past_the_limit_is_refused():
    with pytest.raises(HanibalError, match="Check its scale"):
        find_seats(mesh_of([box((0, 300), (0, 300), (0, 45))]))
