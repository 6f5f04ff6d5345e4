"""Escalators and moving walkways, judged from the recording alone."""

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.base.errors import HanibalError
from support.escalators import along_and_left, random_storeys, slab, storeys
from support.shots import assert_same, run, run_until_all_have_left, scene_of

STAIRS = {"stairs": {"bottom": [2.5, 2.5, 0], "top": [7, 2.5, 2], "width": 2, "steps": 12}}


def riders(recording):
    return (recording.support >= 0).any(axis=0)


@pytest.mark.parametrize("seed", [2])
def test_all_get_on_at_the_entry_keep_their_sides_and_arrive(seed):
    shot = random_storeys(seed)
    recording, [table] = run_until_all_have_left(**shot), shot["escalator"]
    ends = [table["start"], table["end"]][:: -1 if table.get("reversed") else 1]
    along, left = along_and_left(recording, *ends)
    length, fps = np.hypot(*np.subtract(*ends)[:2]), recording.fps
    is_on = (along > 0) & (along < length)
    assert riders(recording).all()
    assert (np.abs(left[is_on]) < table["width"] / 2).all()
    speeds = np.diff(along, axis=0) * fps
    assert speeds[is_on[1:]].min() > -1e-3
    assert np.abs(np.diff(speeds, axis=0))[is_on[2:] & is_on[:-2]].max() < 0.3, "no speed jumps"
    apart = np.hypot(along[:, None] - along[..., None], left[:, None] - left[..., None]) + np.eye(
        along.shape[1]
    )
    assert np.nanmin(apart[along > 0.7]) > 0.35
    # A stander stays on one step, and so goes as the steps do.
    is_midway = np.abs(along[1:] - length / 2) < 0.5
    midway = [speeds[is_midway[:, agent], agent] for agent in range(along.shape[1])]
    stands = np.array([each.max() < table["speed"] + 1e-3 for each in midway])
    sides = np.array([left[1:][is_midway[:, agent], agent].mean() for agent in range(len(stands))])
    sides *= 1 if shot["keep_to"] == "left" else -1
    if table["width"] >= 1 and length > 6:
        assert (sides[stands] > 0.2).all() and (sides[~stands] < -0.2).all()
        assert all(np.ptp(each) < 1e-3 for each, is_still in zip(midway, stands, strict=True) if is_still)


def test_a_stander_takes_its_true_time_and_a_walker_passes():
    recording = run(frames=560, **storeys(3, 1, standing=0.5))
    seconds = (recording.support >= 0).sum(axis=0) / recording.fps
    # The steps run between two plates of 0.6 m, and rise at 30 degrees. The first and last are walked.
    assert seconds.max() == pytest.approx((7 - 1.2 - 2 / np.tan(np.radians(30)) + 4) / 0.5, abs=2)
    assert seconds.min() < 0.5 * seconds.max()


def test_a_queue_forms_at_its_capacity_and_overflows_to_the_stairs():
    shot = storeys(50, 5)
    shot["ground"].append(STAIRS)
    recording = run(frames=600, **shot)
    along, _ = along_and_left(recording, [0, 0], [7, 0])
    flow = (riders(recording) & (recording.support[:240] < 0).all(axis=0)).sum() / 15
    is_queuing = (np.abs(np.diff(along, axis=0)) * recording.fps < 0.3) & (along[1:] > -5) & (along[1:] < 0)
    by_stairs = ~riders(recording) & (recording.position[..., 2].max(axis=0) > 1)
    print(
        f"{flow:.2f} a second, {is_queuing.sum(axis=1).max()} in the queue, {by_stairs.sum()} by the stairs"
    )
    assert 0.8 < flow < 1.5 and is_queuing.sum(axis=1).max() >= 8 and by_stairs.sum() >= 5


def test_nobody_goes_against_it():
    shot = storeys(2, 5, reversed=True)
    assert "cannot be reached" in sim_core.Simulation(scene_of(**shot)).warnings[0]
    shot["ground"].append(STAIRS)
    recording = run(frames=330, **shot)
    assert not riders(recording).any() and (recording.position[..., 2].max(axis=0) > 1).all()


def test_a_walkway_on_the_open_floor_is_taken_one_way_and_walked_round_the_other():
    walkway = {"name": "belt", "start": [0, 0], "end": [10, 0], "speed": 0.75, "standing": 0}
    ways = {"east": ([-3, 1], [13, 0]), "west": ([13, 0], [-3, 0]), "across": ([6, -3], [6, 3])}
    recording = run(
        frames=400,
        escalator=[walkway],
        emitter=[
            {"brain": "pedestrian", "points": [start], "goal": name} for name, (start, _) in ways.items()
        ],
        target=[{"name": name, "position": end, "remove": True} for name, (_, end) in ways.items()],
    )
    along, left = along_and_left(recording, [0, 0], [10, 0])
    is_inside = ((along > 0) & (along < 10) & (np.abs(left) < 0.8)).any(axis=0)
    assert riders(recording).tolist() == is_inside.tolist() == [True, False, False]
    assert not recording.alive[-1].any() and np.nanmax(np.diff(along[:, 0])) * recording.fps > 1.9


@pytest.mark.parametrize("goal", ["top", "spot"])
def test_a_route_to_a_target_or_a_place_takes_one_after_another(goal):
    shot = storeys(1, 5, standing=0, speed=1.5)
    shot["ground"].append(slab(-3, 3, 0, 6, 4))
    shot["escalator"].append(
        {"name": "on", "start": [7, 4.5, 2], "end": [0, 4.5, 4], "standing": 0, "speed": 1.5}
    )
    shot["target"] = [{"name": "top", "position": [-2, 4.5, 4]}]
    shot["place"] = [{"name": "spot", "kind": "spot", "points": [[-2, 4.5, 4]], "stay": 99}] * (
        goal == "spot"
    )
    shot["emitter"] = [{"brain": "pedestrian", "points": [[-2, 1]], "goal": goal}]
    recording = run(frames=480, **shot)
    assert [support.entity for support in recording.supports] == ["up", "on"]
    assert recording.position[-1, 0] == pytest.approx((-2, 4.5, 4), abs=0.3)


def test_a_snapshot_holds_its_riders():
    simulation = sim_core.Simulation(scene_of(frames=170, **storeys(8, 8)))
    while simulation.progress < 0.8:
        simulation.step()
    saved, takes = simulation.snapshot(), []
    for _ in range(2):
        while not simulation.finished:
            simulation.step()
        takes.append(simulation.recording())
        simulation.restore(saved)
    assert riders(takes[0]).any()
    assert_same(*takes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"end": [0, 0, 2]}, "0 m apart"),
        ({"end": [7, 0, 6]}, "too steep"),
        ({"end": [7, 0, 3]}, "is 1 m above the ground"),
        ({"start": [0, 8, 0]}, "has no ground in front of it"),
        ({"landings": [4, 4]}, "take up all"),
        ({"landings": [1]}, '"landings" must be'),
        ({"speed": 0}, '"speed"'),
    ],
)
def test_a_bad_one_is_named(changes, message):
    shot = storeys(1, 1)
    shot["escalator"][0] |= changes
    with pytest.raises(HanibalError, match=f'(?i)escalator "up".*{message}'):
        sim_core.Simulation(scene_of(**shot))
