"""Agents pick up, carry, hand over and put down items."""

import numpy as np
import pytest

from hanibal import sim_core
from support.shots import assert_same, box, run, scene_of, speeds, target, walkers

CHARACTERS = {"crate": {"height": 0.3, "width": 0.4}, "cup": {"height": 0.1, "width": 0.08}}
TABLE = {
    "vertices": [[x, y, z] for z in (0, 0.8) for x, y in box(-0.5, -0.6, 0.5, 0.6)],
    "faces": [[3, 2, 1, 0], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]],
}


def items(points, character="crate", **keys):
    return {"name": "items", "brain": "item", "points": points, "character": character, **keys}


def porters(points, **keys):
    return {"name": "porters", "brain": "porter", "points": points, "goal": "goal", **keys}


def shot(*emitters, goal=(8, 0), frames=500, **keys):
    document = {"frames": frames, "character": CHARACTERS, "emitter": list(emitters)}
    return {"target": [target(*goal)], **document, **keys}


def doing(code, points):
    brain = {"b": {"state": {"s": {"perform": code}}}}
    return {"emitter": {"name": "people", "brain": "b", "points": points}, "brain": brain}


def carriers(recording):
    """frames x agents: the index of the agent that carries each, or -1."""
    names = [recording.entity_names.index(support.entity) for support in recording.supports]
    return np.array([*names, -1])[recording.support]


def assert_sound(recording, count):
    """The first `count` agents are items. They move only in someone's hands, and never jump."""
    held_by, position = carriers(recording)[:, :count], recording.position
    steps = np.linalg.norm(np.diff(position[:, :count], axis=0), axis=2)
    assert steps[(held_by[1:] < 0) & (held_by[:-1] < 0)].max() < 1e-4
    assert steps.max() * recording.fps < 3
    frame, item = np.nonzero(held_by >= 0)
    assert (
        np.linalg.norm((position[frame, item] - position[frame, held_by[frame, item]])[:, :2], axis=1).max()
        < 1.2
    )
    for row in held_by:
        assert len(set(row[row >= 0])) == (row >= 0).sum()


@pytest.mark.long
def test_porters_bring_every_item_to_their_goal_and_lay_them_side_by_side():
    random = np.random.default_rng(1)
    spots = np.array([[x, y] for x in (-1.5, 0, 1.5) for y in (-1.5, 1.5)]) + random.uniform(
        -0.4, 0.4, (6, 2)
    )
    crowd = porters([[4, y] for y in (-2, 0, 2)])
    wall = [{"wall": [[3, -1], [3, 1]]}]
    recording = run(**shot(items(spots.tolist()), crowd, frames=1150, obstacle=wall))
    assert_sound(recording, 6)
    ends = recording.position[-1, :6]
    assert (carriers(recording)[-1] < 0).all() and np.abs(ends[:, 2]).max() < 1e-3
    assert np.linalg.norm(ends[:, :2] - [8, 0], axis=1).max() < 1.6
    assert (np.linalg.norm(ends[:, None] - ends, axis=2) + np.eye(6)).min() > 0.4
    assert not speeds(recording)[-1].any()


def test_a_cup_goes_from_one_table_to_another_with_no_stooping():
    far = TABLE | {"vertices": [[x + 6, y, z] for x, y, z in TABLE["vertices"]]}
    tables = [{"mesh": TABLE}, {"mesh": far}]
    recording = run(**shot(items([[0.3, 0, 0.8]], "cup"), porters([[3, 1]]), goal=(5.8, 0), obstacle=tables))
    assert_sound(recording, 1)
    assert recording.position[-1, 0] == pytest.approx([5.8, 0, 0.8], abs=0.15)
    assert recording.position[:, 0, 2].min() > 0.6 and carriers(recording)[-1, 0] < 0
    assert not {"Pick Up", "Put Down"} & {
        recording.clip_names[clip] for clip in recording.clip[:, 1] if clip >= 0
    }


def test_an_item_is_handed_over_between_two_who_face_each_other():
    code = 'if time < 1: pick_up(nearest("items"))\nif time < 6: hand_over(nearest("people"))'
    people = doing(code, [[-2, 0], [5, 3]])
    recording = run(**shot(items([[0, 0]]), people["emitter"], brain=people["brain"], frames=330))
    assert_sound(recording, 1)
    held_by = carriers(recording)[:, 0]
    assert held_by[np.diff(held_by, prepend=0) != 0].tolist() == [-1, 1, 2]
    frame = (held_by == 2).argmax()
    assert np.cos(np.subtract(*recording.heading[frame, 1:])) < -0.9


@pytest.mark.long
def test_porters_who_hand_over_still_bring_everything():
    crowd = porters([[1, 2], [9, 1]], properties={"hands_over": True})
    recording = run(**shot(items([[0, 0], [-1, 0]]), crowd, goal=(12, 0), frames=1000))
    held_by = carriers(recording)[:, :2]
    assert ((held_by[1:] >= 0) & (held_by[:-1] >= 0) & (held_by[1:] != held_by[:-1])).any()
    assert np.linalg.norm(recording.position[-1, :2, :2] - [12, 0], axis=1).max() < 1.2


def test_some_are_born_with_an_item_and_leave_with_it_on_the_same_paths():
    people = walkers(name="people", polygon=box(-3, -3, 0, 3), count=12)
    bags = {
        "name": "bags",
        "brain": "item",
        "character": "cup",
        "rides": "people",
        "properties": {"chance": 0.5},
    }
    keys = {"frames": 220, "target": [target(4, 0, remove=True)]}
    plain, recording = run(**shot(people, **keys)), run(**shot(people, bags, **keys))
    np.testing.assert_array_equal(recording.position[:, :12], plain.position)
    held_by = carriers(recording)[0, 12:]
    assert 3 <= len(held_by) <= 9 and held_by.min() >= 0
    np.testing.assert_array_equal(recording.alive[:, 12:], recording.alive[:, held_by])


def test_a_released_item_falls_to_the_floor_and_people_walk_round_it():
    people = doing('if time < 0.1: grab(nearest("items"))\nif time > 1: release(nearest("items"))', [[0, 0]])
    passer = walkers(points=[[0.3, -4]], start_frame=50, properties={"line_drift": 0})
    document = shot(
        items([[0.5, 0]]), people["emitter"], passer, brain=people["brain"], goal=(0.3, 5), frames=200
    )
    recording = run(**document)
    heights = recording.position[:, 0, 2]
    assert heights[20] > 0.7 and heights[-1] == 0 and np.diff(heights).min() > -0.2
    assert np.linalg.norm(recording.position[50:, 2] - recording.position[50:, 0], axis=1).min() > 0.35


def test_an_item_that_cannot_be_reached_is_given_up_for_the_next():
    cage = [{"wall": [*box(-2, -2, 2, 2), [-2, -2]]}]
    with pytest.warns(UserWarning, match="inside an obstacle"):
        recording = run(**shot(items([[0, 0], [9, 5]]), porters([[3, 0]]), obstacle=cage, frames=440))
    assert np.linalg.norm(recording.position[-1, 1, :2] - [8, 0]) < 1 and not recording.position[:, 0].any()


def test_a_snapshot_in_the_middle_of_a_lift_gives_the_same_shot(tmp_path):
    simulation = sim_core.Simulation(scene_of(**shot(items([[0, 0]]), porters([[1, 0]]), frames=120)))
    for _ in range(70):
        simulation.step()
    saved, recordings = simulation.snapshot(), []
    for _ in range(2):
        while not simulation.finished:
            simulation.step()
        recordings.append(simulation.recording())
        simulation.restore(saved)
    sim_core.save_recording(recordings[1], tmp_path / "take.npz")
    assert_same(recordings[0], loaded := sim_core.load_recording(tmp_path / "take.npz"))
    assert loaded.reach.any() and (loaded.reach == recordings[0].reach).all()
