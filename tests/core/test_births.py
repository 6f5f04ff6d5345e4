"""Nobody is born onto another, by any placement or timing, and arrangements stay as they were made."""

import numpy as np
import pytest

from support.shots import box, run, target, walkers

SQUARE = box(-2.5, -2.5, 2.5, 2.5)
STANDING = {"name": "standing", "brain": "idle", "polygon": SQUARE, "count": 40}
GRID = [[x, y] for x in range(-2, 3) for y in range(-1, 2)]
RANKS = {"formation": {"position": [1, 0], "columns": 5, "gap": 0.6}, "count": 15}
APART = 0.4 - 1e-3  # two default radii


def births(recording):
    """Yields the frame and the agent of every birth."""
    yield from np.argwhere(np.diff(recording.alive, axis=0, prepend=False) & recording.alive)


def room_at_births(recording):
    """Returns the distance from each newborn to the nearest other agent."""
    found = []
    for frame, agent in births(recording):
        others = recording.alive[frame] & (np.arange(recording.alive.shape[1]) != agent)
        ways = recording.position[frame, others] - recording.position[frame, agent]
        found.append(np.linalg.norm(ways, axis=1).min(initial=np.inf))
    return np.array(found)


def first_places(recording, emitter):
    agents = np.flatnonzero(recording.emitter == recording.emitter_names.index(emitter))
    return recording.position[recording.alive.argmax(axis=0)[agents], agents]


def late(start_frame=49, **placement):
    return {"name": "late", "brain": "idle", "start_frame": start_frame, **placement}


@pytest.mark.parametrize(
    "placement",
    [
        {"polygon": SQUARE, "count": 15},
        {"polygon": SQUARE, "count": 15, "rate": 30},
        {"curve": [[-2, 0], [2, 0]], "width": 2, "count": 15},
        {"points": GRID, "count": 15, "rate": 30},
    ],
    ids=["scattered", "at a rate", "on a band", "on points at a rate"],
)
def test_latecomers_all_find_room_among_those_who_stand(placement):
    recording = run(frames=120, emitter=[STANDING, late(**placement)])
    assert recording.alive[-1].sum() == 55 and room_at_births(recording).min() >= APART


@pytest.mark.parametrize("start_frame", [5, 145])
@pytest.mark.parametrize("brain", ["idle", "wanderer"])
@pytest.mark.parametrize(
    "placement",
    [{"points": GRID}, RANKS, {"curve": [[-2, 0], [2, 0]], "count": 8}],
    ids=["points", "formation", "curve"],
)
def test_a_crowd_leaves_room_for_an_arrangement_that_comes_later(placement, brain, start_frame):
    arranged = late(start_frame, **placement)
    recording = run(frames=start_frame + 1, emitter=[STANDING | {"brain": brain}, arranged])
    assert room_at_births(recording).min() >= APART
    alone = run(frames=start_frame + 1, emitter=[arranged])
    np.testing.assert_array_equal(first_places(recording, "late"), first_places(alone, "late"))


@pytest.mark.parametrize("start_frame", [1, 25])
def test_emitters_on_the_same_places_do_not_share_them(start_frame):
    first = {"name": "first", "brain": "idle", "points": GRID}
    recording = run(frames=26, emitter=[first, late(start_frame, points=[*GRID, [9, 9], [9, 9]])])
    assert recording.alive[-1].all() and room_at_births(recording).min() >= APART
    np.testing.assert_array_equal(recording.position[-1, :15, :2], GRID)


def test_seats_that_are_a_little_tight_are_kept():
    seats = [[0.33 * place, 0] for place in range(8)]
    recording = run(frames=1, emitter=[{"brain": "idle", "points": seats}])
    np.testing.assert_allclose(recording.position[0, :, :2], seats, atol=1e-6)


def test_the_spawned_are_born_beside_their_spawner_and_each_other():
    recording = run(
        frames=30,
        emitter=[
            {"name": "hens", "brain": "hen", "points": [[0, 0], [0.5, 0]]},
            {"name": "chicks", "brain": "idle", "count": 0},
        ],
        brain={"hen": {"state": {"lay": {"perform": 'if count("chicks") < 30: spawn("chicks", position)'}}}},
    )
    assert recording.alive[-1].sum() >= 32 and room_at_births(recording).min() >= APART


def test_one_who_respawns_comes_back_beside_whoever_has_taken_its_place():
    recording = run(
        frames=200,
        emitter=[walkers(points=[[0, 0]]), late(36, points=[[0, 0]])],
        target=[target(4, 0, respawn=True)],
    )
    assert sum(agent == 0 for _, agent in births(recording)) > 1
    assert room_at_births(recording).min() >= APART


@pytest.mark.parametrize("start_frame", [1, 5, 145])
def test_a_crowd_and_a_locked_one_keep_clear_of_each_other_at_birth(start_frame):
    frames, own = start_frame + 2, late(start_frame, polygon=SQUARE, count=15)
    lock = run(frames=frames, emitter=[own])
    recording = run(frames=frames, emitter=[STANDING, own | {"lock": lock}])
    assert room_at_births(recording).min() >= APART
    np.testing.assert_array_equal(first_places(recording, "late"), first_places(lock, "late"))


@pytest.mark.parametrize("placement", [{"polygon": SQUARE, "count": 40}, {"points": GRID}])
def test_nobody_is_born_in_a_vehicle_that_has_driven_over_its_place(placement):
    track = {"frames": [1, 40], "position": [[-10, 0], [0, 0]]}
    recording = run(
        frames=49,
        emitter=[late(**placement)],
        obstacle=[{"polygon": box(-11.5, -0.8, -8.5, 0.8), "track": track}],
    )
    places = recording.position[-1, :, :2]
    assert recording.alive[-1].all()
    assert np.linalg.norm(places - places.clip([-1.5, -0.8], [1.5, 0.8]), axis=1).min() >= 0.199


def test_birds_are_not_born_in_each_other():
    flock = {"brain": "hover", "volume": {"box": [[0, 0, 5], [2.5, 2.5, 7.5]]}, "count": 50}
    hover = {"body": "point_mass", "properties": {"starts_in_air": True}, "state": {"hang": {}}}
    recording = run(frames=3, emitter=[flock | {"name": "first"}, late(3) | flock], brain={"hover": hover})
    assert recording.alive[-1].all() and room_at_births(recording).min() >= APART


def test_an_emitter_that_finds_no_room_says_so():
    cell = {"wall": [*box(-0.3, -0.3, 0.3, 0.3), [-0.3, -0.3]]}
    first = {"name": "first", "brain": "idle", "points": [[0, 0]]}
    with pytest.warns(UserWarning, match='Emitter "late" found no room for 1 of its agents'):
        recording = run(frames=200, emitter=[first, late(2, points=[[0, 0]])], obstacle=[cell])
    assert recording.alive.sum(axis=1).max() == 1
