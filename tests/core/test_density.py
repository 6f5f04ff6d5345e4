"""Painted density, the scene's density and the brush change who is there, and nobody else."""

import itertools

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.shots import box, closest_approach, run, scene_of, target, walkers

SIDE = 9
GRID = {
    "vertices": [[x * 2.5, y * 2.5, 0] for y in range(SIDE) for x in range(SIDE)],
    "faces": [[n, n + 1, n + SIDE + 1, n + SIDE] for n in range(SIDE * (SIDE - 1)) if n % SIDE < SIDE - 1],
}
SPEED = {"speed": {"min": 1, "max": 2}}
SHAPES = {
    "polygon": {"polygon": box(0, 0, 12, 12), "count": 60, "friends": 0.5},
    "band": {"curve": [[0, 0], [30, 0]], "width": 4, "count": 60},
    "file": {"curve": [[0, 0], [120, 0]], "count": 60},
    "grid": {"formation": {"columns": 7, "jitter": 0.2}, "count": 60},
    "wedge": {"formation": {"shape": "wedge"}, "count": 60},
    "ring": {"formation": {"shape": "ring"}, "count": 60},
    "seats": {"formation": {"rise": 0.4}, "count": 150, "density": 0.4},
    "points": {"points": [[x, y] for x in range(10) for y in range(6)]},
    "stream": {"polygon": box(0, 0, 40, 40), "count": 60, "rate": 150, "friends": 0.3},
}


def people(recording):
    """By name: where each starts, its looks and its speed."""
    first, agents = recording.alive.argmax(axis=0), np.flatnonzero(recording.alive.any(axis=0))
    return {
        recording.entity_names[agent]: (
            *recording.position[first[agent], agent].round(4).tolist(),
            recording.random_keys[agent],
            recording.properties["speed"][first[agent], agent],
        )
        for agent in agents
    }


def standing(*emitters, frames=1, **scene):
    tables = [
        {"name": f"crowd{n}", "brain": "idle", "properties": SPEED, **each} for n, each in enumerate(emitters)
    ]
    return run(frames=frames, record=["speed"], emitter=tables, **scene)


def painted(black, **keys):
    weights = [float(not black(x, y)) for x, y, _ in GRID["vertices"]]
    return {"mesh": GRID, "count": 60, "density": {"weights": weights, **keys}}


@pytest.mark.parametrize("seed", range(3))
def test_paint_only_removes_whoever_is_under_it(seed):
    other = {"polygon": box(0, 0, 20, 20), "count": 80}
    plain = people(standing({"mesh": GRID, "count": 60, "friends": 0.5}, other, seed=seed))
    before = plain
    for edge in (-1, 5, 10, 30):
        emitter = painted(lambda x, y, edge=edge: x <= edge, keep_count=False) | {"friends": 0.5}
        after = people(standing(emitter, other, seed=seed))
        assert after.items() <= before.items()
        for name, (x, *_) in plain.items():
            assert name in after if x > edge + 2.5 or "crowd1" in name else x > edge or name not in after
        before = after


@pytest.mark.parametrize("seed", range(3))
def test_paint_that_keeps_the_count_moves_only_whoever_is_under_it(seed):
    before = people(standing({"mesh": GRID, "count": 60}, seed=seed))
    for edge in (0, 5, 7.5):
        recording = standing(painted(lambda x, y, edge=edge: x <= edge), seed=seed)
        after = people(recording)
        assert len(after) == 60 and min(x for x, *_ in after.values()) > edge
        assert closest_approach(recording) > 0.4
        assert sum(after[name] != was for name, was in before.items() if was[0] > edge + 2.5) <= (edge > 0)
        before = after


def test_a_polygon_takes_weights_at_its_corners():
    square = {"polygon": box(0, 0, 20, 20), "count": 400}
    thinned = people(standing(square | {"density": {"weights": [0, 1, 1, 0], "keep_count": False}}))
    assert thinned.items() < people(standing(square)).items()
    assert np.mean([x < 10 for x, *_ in thinned.values()]) == pytest.approx(0.25, abs=0.08)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_scene_s_density_only_removes_or_adds(shape):
    others = [{"points": [[-30, -30]]}, {"polygon": box(0, 0, 12, 12), "count": 20}][
        : 2 - (shape == "stream")
    ]
    frames, densities = 14 if shape == "stream" else 1, (0.1, 0.5, 1, 1.3, 2)
    takes = [standing(SHAPES[shape], *others, density=each, frames=frames) for each in densities]
    crowds = list(map(people, takes))
    for fewer, more in itertools.pairwise(crowds):
        assert fewer.items() < more.items() and "crowd1 0001" in fewer
    counts = np.array([np.count_nonzero(take.emitter == 0) for take in takes])
    expected = np.minimum(densities, 1 if shape == "points" else 2) * counts[2]
    np.testing.assert_allclose(counts, expected, rtol=0.17, atol=2)
    assert closest_approach(takes[-1]) > 0.39


def test_a_lower_density_thins_seats_evenly_and_a_full_emitter_takes_no_more():
    hall = {"points": [[x, y] for x in range(32) for y in range(32)]}
    blocks = standing(hall, density=0.25).position[0, :, :2] // 4
    assert np.ptp(np.unique(blocks, axis=0, return_counts=True)[1]) <= 2
    assert len(standing(hall | {"follow_density": False}, density=0.25).emitter) == 1024
    packed = standing({"polygon": box(0, 0, 3, 3), "count": 25}, density=4)
    assert 25 < len(packed.emitter) < 60 and closest_approach(packed) > 0.41


def test_fixes_and_directions_of_absent_agents_are_kept():
    shot = {
        "frames": 5,
        "density": 0.2,
        "emitter": [walkers(name="west", polygon=box(0, 0, 9, 9), count=20)],
        "target": [target(40, 0)],
        "direction": [{"level": "task", "frame": 2, "agents": ["west 0020"], "goal": "goal"}],
        "fix": [{"agent": "west 0019", "delay": 3}],
    }
    with pytest.warns(UserWarning, match="is kept"):
        assert len(run(**shot).emitter) == 4


@pytest.mark.parametrize("seed", range(2))
def test_added_agents_do_the_avoiding_and_leave_the_others_their_paths(seed):
    west = walkers("east", name="west", polygon=box(-7, -4, -2, 4), count=12)
    east = walkers("west", name="east", polygon=box(2, -4, 7, 4), count=12)
    shot = {"seed": seed, "frames": 165, "target": [target(30, 0, "east"), target(-30, 0, "west")]}
    added = [{"number": 1001 + n, "position": [-1, 2 * n - 2]} for n in range(3)]
    plain = run(**shot, emitter=[east, west])
    scene = scene_of(**shot, emitter=[east, west | {"paint": {"added": added}}])
    painted = sim_core.simulate(scene)
    assert painted.entity_names[24] == "west 1001" and (painted.position[-1, 24:, 0] > 3).all()
    np.testing.assert_array_equal(painted.position[:, :24], plain.position)
    assert closest_approach(painted) > 0.33
    assert scene_of(**scene_document(scene)).emitters[1].paint == scene.emitters[1].paint
