"""The nearest few against brute force, in crowds large enough to share shortlists."""

import numpy as np
import pytest

from hanibal.sim_core.spatial.nearest_neighbours import k_nearest
from hanibal.sim_core.spatial.radius_search import RadiusSearch

COUNT = 900
RANDOM = np.random.default_rng(8)
CROWDS = {
    "cloud": RANDOM.uniform(0, 20, (COUNT, 3)),
    "far away": RANDOM.uniform(0, 2, (COUNT, 3)) + 1e4,
    "lattice": np.indices((10, 10, 9)).reshape(3, -1).T * 1.0,
    "nearly a lattice": np.indices((30, 30, 1)).reshape(3, -1).T + RANDOM.uniform(0, 1e-6, (COUNT, 3)),
    "line": RANDOM.uniform(0, 50, (COUNT, 1)) * [0, 1, 0],
    "heaps": RANDOM.integers(0, 3, (COUNT, 3)) * 1.0,
    "a knot in a haze": RANDOM.normal(size=(COUNT, 3)) * 10 ** RANDOM.uniform(-5, 2, (COUNT, 1)),
}


@pytest.mark.many_cases
@pytest.mark.parametrize("crowd", CROWDS)
@pytest.mark.parametrize(
    ("wanted", "radius"), [(1, np.inf), (7, np.inf), (32, np.inf), (7, 1.2), (0, np.inf)]
)
@pytest.mark.parametrize("is_mixed", [False, True])
def test_nobody_nearer_is_left_out(crowd, wanted, radius, is_mixed):
    """Mixed, some members do not ask, and some askers are no members or ask twice."""
    places, everyone = CROWDS[crowd], np.arange(COUNT)
    members, askers = (everyone[:800], np.r_[100:COUNT, 100:150]) if is_mixed else (everyone, everyone)
    slots = k_nearest(
        RadiusSearch(members, places[members]), askers, places[askers], wanted, radius, places
    ).slots
    distances = np.linalg.norm(places[askers, None] - places, axis=2)
    distances[(distances > radius) | (askers[:, None] == everyone) | ~np.isin(everyone, members)] = np.inf
    found = np.where(slots < 0, np.inf, np.take_along_axis(distances, slots, axis=1))
    np.testing.assert_allclose(np.sort(found)[:, :wanted], np.sort(distances)[:, :wanted], rtol=1e-12)
    assert (slots[:, wanted:] < 0).all()
    assert ((np.diff(np.sort(slots)) > 0) | (np.sort(slots)[:, 1:] < 0)).all()
