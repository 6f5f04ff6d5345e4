"""Queues and chats, measured on the recording alone."""

import numpy as np
import pytest

from hanibal import sim_core
from support.sets import floor, ramp
from support.shots import (
    assert_same,
    box,
    closest_approach,
    run,
    scene_of,
    speeds,
    target,
    walkers,
    wall_crossings,
)

OUT = target(0, 5, "out", remove=True)


def queue(curve, **keys):
    return {"name": "till", "kind": "queue", "curve": curve, "next": "out", **keys}


def chat(points, **keys):
    return {"name": "chat", "kind": "chat", "points": points, "next": "out", **keys}


def plan(recording):
    return np.where(recording.alive, recording.position[..., 0] + 1j * recording.position[..., 1], np.nan)


def playing(recording, *names):
    return np.isin(recording.clip, [recording.clip_names.index(name) for name in names]) & recording.alive


def test_people_join_at_the_end_and_are_served_at_the_head_in_turn():
    emitter = walkers("till", points=[[-3, 0.2]], count=5, rate=0.7)
    recording = run(frames=24 * 27, emitter=[emitter], target=[OUT], place=[queue([[0, 0], [12, 0]], stay=3)])
    at, is_served = plan(recording), np.abs(plan(recording)) < 1e-3
    assert (np.diff(is_served.argmax(axis=0)) > 3 * 24).all()
    assert is_served.sum(axis=1).max() == 1
    assert is_served.sum(axis=0)[:4] / 24 == pytest.approx(3.5, abs=0.6)
    # They come from beyond the head, and pass beside the line.
    assert closest_approach(recording) > 0.4
    assert np.cos(recording.heading[playing(recording, "Pay")]) == pytest.approx(-1, abs=1e-3)
    assert at[playing(recording, "Pay")] == pytest.approx(0, abs=1e-3)


def test_a_line_stands_unevenly_steps_up_with_a_ripple_and_lets_passers_by_through():
    waiting = walkers("till", polygon=box(0, 1, 9, 3), count=12, start_in_place=True)
    passing = walkers("out", polygon=box(2, -4, 6, -2), count=4)
    place, out = queue([[0, 0], [12, 0]], stay=20), target(4, 4, "out", remove=True)
    recording = run(frames=24 * 31, emitter=[waiting, passing], target=[out], place=[place])
    at, speed = plan(recording), speeds(recording)
    line = np.argsort(at[0, :12].real)
    gaps = np.diff(at[0, line].real)
    assert 0.6 < gaps.min() < gaps.max() - 0.08 < 0.82
    assert (np.cos(recording.heading[0, line]) < -0.95).all()
    set_off = (speed[:, line[1:8]] > 0.2).argmax(axis=0)
    assert (np.diff(set_off) > 6).all()
    assert (np.diff(set_off) < 72).all()
    is_busy = recording.clip[1:, :12] >= 0
    assert len(np.unique(recording.clip[24, line[1:]])) > 2
    assert np.nanmax(speed[:, :12][is_busy]) < 0.05
    assert not recording.alive[24 * 14, 12:].any()
    assert np.nanmax(at[:, 12:].real) < 7
    assert closest_approach(recording) > 0.28


def test_a_line_overflows_round_a_wall_and_feeds_two_counters():
    wall = [[3.5, -3], [3.5, 3]]
    emitter = walkers("till", polygon=box(-1, -6, 3, -3), count=12)
    place = queue([[0, 0], [2, 0]], points=[[-1.5, -0.6], [-1.5, 0.6]], stay=60)
    recording = run(frames=24 * 20, emitter=[emitter], target=[OUT], place=[place], obstacle=[{"wall": wall}])
    at = plan(recording)[-1]
    is_served = at.real < -1
    assert np.sort_complex(at[is_served]) == pytest.approx([-1.5 - 0.6j, -1.5 + 0.6j])
    assert np.nanmax(speeds(recording)[-1]) == 0
    assert not np.any(wall_crossings(recording, wall))
    # Each faces the back of the one ahead.
    line = np.flatnonzero(~is_served & (np.abs(at) > 0.2))
    ahead = at[line] + 0.75 * np.exp(1j * recording.heading[-1, line])
    assert len(line) == 9
    assert np.abs(ahead[:, None] - at).min(axis=1).max() < 0.55


def test_those_served_in_a_dead_end_squeeze_back_past_the_line():
    emitter = walkers("till", polygon=box(3, -1, 5, 1), count=4)
    lane = {"wall": [[2.5, 0.45], [-0.4, 0.45], [-0.4, -0.45], [2.5, -0.45]]}
    place, out = queue([[0, 0], [2.5, 0]], stay=1), target(3.5, 2, "out", remove=True)
    assert (
        not run(frames=24 * 28, emitter=[emitter], target=[out], place=[place], obstacle=[lane])
        .alive[-1]
        .any()
    )


def test_a_queue_and_a_chat_keep_to_a_slope_and_go_on_alike_from_a_snapshot():
    emitters = [walkers(goal, polygon=box(5, -2, 8, 2), count=4) for goal in ("till", "chat")]
    places = [queue([[1, -2], [2, -2]], stay=9), chat([[2, 1]])]
    ground = [floor(-4, -3, 0, 6), ramp(0, 10, 0, 1, half_width=3)]
    simulation = sim_core.Simulation(
        scene_of(frames=240, emitter=emitters, target=[target(-2, 4, "out")], place=places, ground=ground)
    )
    for _ in range(150):
        simulation.step()
    snapshot, recordings = simulation.snapshot(), []
    for _ in range(2):
        simulation.restore(snapshot)
        while not simulation.finished:
            simulation.step()
        recordings.append(simulation.recording())
    assert_same(*recordings)
    x, _, z = recordings[0].position[-1].T
    assert z == pytest.approx(x / 10, abs=0.02)


def test_a_circle_faces_inwards_takes_turns_and_opens_and_closes():
    emitters = [
        walkers("chat", points=[[-3, 0], [3, 1]]),
        walkers("chat", points=[[0, -4], [3, -3]], start_frame=24 * 8),
    ]
    recording = run(frames=24 * 42, emitter=emitters, target=[OUT], place=[chat([[0, 0]], stay=20)])
    at, talks, listens = plan(recording), playing(recording, "Talk"), playing(recording, "Listen", "Laugh")
    assert talks.sum(axis=1).max() == 1
    # A stay holds three or four turns, so one of them may not get a word in.
    assert talks.any(axis=0).sum() >= 3
    assert np.cos(recording.heading - np.angle(-at))[talks | listens].min() > 0.95
    radii = [np.abs(at[24 * second])[np.abs(at[24 * second]) < 1] for second in (7, 18, 30)]
    assert list(map(len, radii)) == [2, 4, 2]
    assert max(radii[0].mean(), radii[2].mean()) < radii[1].mean() - 0.08
    frames, listeners = np.nonzero(listens & talks.any(axis=1, keepdims=True))
    looked_at = recording.position[frames, listeners] + recording.gaze[frames, listeners]
    assert looked_at[:, :2] == pytest.approx(
        recording.position[frames, talks[frames].argmax(axis=1), :2], abs=0.03
    )
    assert closest_approach(recording) > 0.4
    assert not recording.alive[-1].any()


def test_one_who_is_alone_never_talks_and_gives_up():
    emitters, places = [walkers("chat", points=[[-2, 0]])], [chat([[0, 0]])]
    recording = run(frames=24 * 23, emitter=emitters, target=[OUT], place=places)
    assert not playing(recording, "Talk").any()
    assert not recording.alive[-1, 0]


def test_circles_hold_two_to_six_clear_of_walls_and_round_a_table():
    emitter = walkers("chat", polygon=box(-4, -6, 4, -3), count=13, start_in_place=True)
    obstacles = [{"wall": [[-2, 0.3], [2, 0.3]]}, {"polygon": box(4.6, -0.4, 5.4, 0.4)}]
    at = plan(
        run(frames=2, emitter=[emitter], target=[OUT], place=[chat([[0, 0], [5, 0]])], obstacle=obstacles)
    )[0]
    by_wall, at_table = at[np.abs(at) < 2], at[np.abs(at - 5) < 2]
    assert len(by_wall) == len(at_table) == 6
    assert by_wall.imag.max() < 0.1
    assert np.abs(at_table - 5).min() > 0.75


def test_a_circle_widens_for_broad_bodies():
    points = [[-3, 0], [3, 0], [0, 3], [0, -3]]
    recording = run(
        frames=200,
        emitter=[walkers("chat", points=points, character="broad")],
        place=[chat([[0, 0]], stay=60)],
        target=[OUT],
        character={"broad": {"height": 2.4, "width": 1.4}},
    )
    ends = plan(recording)[-1]
    assert closest_approach(recording) > 1.4 and (np.abs(ends) < 1.6).all()
    assert (np.cos(recording.heading[-1] - np.angle(-ends)) > 0.99).all()
