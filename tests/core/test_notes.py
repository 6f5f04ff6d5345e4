"""A supervisor's notes: stop and play, face, look at, and go to the nearest."""

import numpy as np
import pytest

from hanibal import sim_core
from support.alarms import BRAINS, angles_to, clips, crowd
from support.shots import assert_same, box, run, scene_of, speeds, target, walkers

FRAME, UNTIL = 30, 100


def shot(brain="pedestrian", *notes, **changes):
    people = crowd(brain, polygon=box(-6, -6, 6, 6), count=16)
    directions = [{"name": f"{number}", "frame": FRAME, **note} for number, note in enumerate(notes)]
    document = {"frames": 170, "emitter": [people], "target": [target(80, 0)], "brain": BRAINS}
    return document | {"direction": directions} | changes


@pytest.mark.parametrize("brain", ["pedestrian", "goals", "fuzzy"])
def test_they_stop_and_play_one_by_one_and_go_on(brain):
    plain = run(**shot(brain, frames=FRAME + 3))
    noted = run(**shot(brain, {"level": "play", "clip": "Wave", "until": UNTIL}))
    np.testing.assert_array_equal(noted.position[: FRAME + 3], plain.position)
    playing = clips(noted) == "Wave"
    first, last = playing.argmax(axis=0), len(playing) - playing[::-1].argmax(axis=0)
    assert first.min() > FRAME
    assert min(len(set(first)), len(set(last))) > 8
    assert playing[FRAME + 60 : UNTIL - 1].all()
    assert not playing[UNTIL + 26 :].any()
    assert speeds(noted)[playing[:-1]].max() < 0.3
    assert speeds(noted)[-1].min() > 0.7


def test_a_clip_is_played_once_and_whole():
    character = {"idle": "Idle", "clip": {"Idle": {"duration": 1}, "Bow": {"duration": 1.5, "once": True}}}
    document = shot("pedestrian", {"level": "play", "clip": "Bow"}, character={"man": character})
    document["emitter"][0]["character"] = "man"
    recording = run(**document)
    playing = clips(recording) == "Bow"
    assert (np.diff(playing.astype(int), axis=0) == 1).sum(axis=0).tolist() == [1] * 16
    assert np.abs(playing.sum(axis=0) - 36).max() <= 5
    assert speeds(recording)[-1].min() > 0.7


def test_those_behind_a_stopped_agent_do_not_think_that_they_have_arrived():
    file = walkers(name="crowd", points=[[-x, 0] for x in range(5)])
    walls = [{"wall": [[-8, y], [1, y]]} for y in (-0.3, 0.3)]
    note = {"level": "play", "clip": "Wave", "frame": 1, "until": 60, "agents": ["crowd 0001"]}
    recording = run(frames=330, emitter=[file], target=[target(7, 0)], obstacle=walls, direction=[note])
    assert recording.position[-1, :, 0].min() > 5


def test_they_face_a_moving_point_and_turn_back_afterwards():
    toward = {"frames": [1, 170], "position": [[-30, 10, 2], [-30, -10, 2]]}
    recording = run(**shot("idle", {"level": "face", "toward": toward, "until": 130}, frames=210))
    assert np.abs(angles_to(recording, 125, [-30, 10 - 20 * 125 / 169])).max() < 4
    assert np.abs(np.diff(recording.heading, axis=0)).max() < np.radians(8)
    np.testing.assert_allclose(np.cos(recording.heading[-1] - recording.heading[0]), 1, atol=0.005)


def test_looking_keeps_them_walking():
    towards = "goal", [3, 40, 2], "crowd 0004"
    notes = [
        {"level": "look", "toward": toward, "until": 70, "agents": [f"crowd 000{number}"]}
        for number, toward in enumerate(towards, start=1)
    ]
    plain, noted = run(**shot(frames=100)), run(**shot("pedestrian", *notes, frames=100))
    np.testing.assert_array_equal(noted.position, plain.position)
    points = [80, 0, 0], [3, 40, 2], noted.position[65, 3] + [0, 0, 1.61]
    np.testing.assert_allclose((noted.position + noted.gaze)[65, :3], points, atol=0.15)
    assert not noted.gaze[:FRAME].any()
    assert not noted.gaze[-1].any()


def test_to_face_an_agent_that_there_is_not_turns_nobody():
    recording = run(**shot("idle", {"level": "face", "toward": "agents 0001", "frame": 1}, frames=40))
    assert not np.ptp(recording.heading, axis=0).any()


def test_one_who_sits_turns_only_the_head_but_gets_up_to_play_and_then_sits_again():
    bench = {"name": "bench", "kind": "seat", "points": [[0, 0]], "heading": 0, "stay": 100}
    notes = [
        {"level": "face", "toward": [0, 9, 1], "frame": 10, "until": 60, "spread": 0},
        {"level": "play", "clip": "Cheer", "frame": 70, "spread": 0},
    ]
    sitter = walkers("bench", points=[[2, 0]], start_in_place=True)
    recording = run(frames=330, emitter=[sitter], place=[bench], direction=notes)
    assert not recording.position[:70].any()
    assert not recording.heading[:70].any()
    assert recording.gaze[40, 0].tolist() == [0, 9, 1]
    assert recording.position[(clips(recording) == "Cheer")[:, 0], 0, 0].min() > 0.25
    assert clips(recording)[-1, 0].startswith("Seated")


def test_one_who_is_sent_to_a_seat_has_its_stay_and_goes_on():
    bench = {"name": "bench", "kind": "seat", "points": [[1, 1]], "heading": -90, "stay": 1}
    note = {"level": "go", "goal": "bench", "frame": 1, "spread": 0}
    recording = run(**shot(frames=220, emitter=[walkers(points=[[0, 0]])], place=[bench], direction=[note]))
    assert sum(clip.startswith("Seated") for clip in clips(recording)[:, 0]) >= 24
    assert recording.position[-1, 0, 0] > 2


@pytest.mark.parametrize("brain", ["goals", "fuzzy"])
def test_each_goes_to_the_goal_that_is_nearest_by_route(brain):
    exits = [target(0, 4, "behind", remove=True), target(0, -7, "open", remove=True), target(80, 0)]
    people = crowd(brain, points=[[0, 0], [1, 1], [-1, 0.5], [2, 5], [-2, 5]])
    note = {"level": "go", "goal": ["behind", "open"], "frame": 2}
    wall = {"wall": [[-12, 2], [12, 2]]}
    recording = run(
        frames=220, emitter=[people], target=exits, obstacle=[wall], direction=[note], brain=BRAINS
    )
    assert not recording.alive[-1].any()
    ends = recording.position[recording.alive.sum(axis=0) - 1, np.arange(5), 1]
    assert (ends < 0).tolist() == [True, True, True, False, False]


def test_a_snapshot_and_a_saved_scene_play_the_same(tmp_path):
    toward = {"frames": [1, 170], "position": [[-30, 10, 2], [-30, -10, 2]]}
    notes = (
        {"level": "play", "clip": "Wave", "toward": toward, "spread": 2},
        {"level": "go", "goal": ["goal"]},
    )
    scene = scene_of(**shot("pedestrian", notes[0], notes[1] | {"frame": 70}, frames=100))
    simulation = sim_core.Simulation(scene)
    for _ in range(60):
        simulation.step()
    snapshot, resumed = simulation.snapshot(), sim_core.Simulation(scene)
    resumed.restore(snapshot)
    while not resumed.finished:
        resumed.step()
    sim_core.save_scene(scene, tmp_path / "shot.toml")
    assert_same(resumed.recording(), sim_core.simulate(sim_core.load_scene(tmp_path / "shot.toml")))


@pytest.mark.parametrize(
    ("note", "message"),
    [
        ({"level": "play"}, "asks for nothing. Give it clip"),
        ({"level": "face", "toward": "nothing"}, 'names no target, entity or agent: "nothing"'),
        ({"level": "look", "toward": {"frames": [1, 2], "position": [[0, 0]]}}, "as many"),
        ({"level": "task", "goal": "goal", "spread": 1}, "this is for the level"),
        ({"level": "task", "goal": ["goal"]}, 'use the level "go"'),
        ({"level": "go", "goal": "goal", "spread": -1}, '"spread"'),
    ],
)
def test_a_faulty_note_is_refused(note, message):
    with pytest.raises(sim_core.HanibalError, match=message):
        scene_of(**shot("pedestrian", note))
