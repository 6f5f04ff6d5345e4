"""Corners, drifts, pauses, and the side that people keep to."""

import dataclasses

import numpy as np
import pytest
from people import bends, layouts, lone_walkers, measures
from people.bends import Bend
from people.setups import Setup, box, document, hanibal, scene_of, tracks_of

from hanibal import sim_core
from hanibal.sim_core.motion.steering import move_functions


def assert_met(results):
    assert [result for result in results if not result.is_met] == []


def simulate(setup, edit=lambda scene: None, **properties):
    scene = document(setup, 1, **properties)
    edit(scene)
    return tracks_of(sim_core.simulate(scene_of(scene)))


def far_apart(count, seconds):
    starts = np.column_stack([np.zeros(count), 20.0 * np.arange(count)])
    return Setup([], [{"polygon": box(300, -20, 301, 20 * count)}], starts, seconds)


@pytest.mark.many_cases
@pytest.mark.parametrize("bend", [Bend(3, 90), Bend(3, -180)], ids=str)
def test_a_stream_sweeps_round_a_bend(bend):
    assert_met(bends.round_a_bend(hanibal, 2, bend))


@pytest.mark.long
@pytest.mark.parametrize("bend", [Bend(3, 90), Bend(4, -135)], ids=str)
def test_a_stream_sweeps_round_the_bend_of_a_pavement(bend):
    def between_kerbs(setup, seed):
        pavement = {"polygon": setup.walls[0][:-1], "cost": 0.2}
        return simulate(setup, lambda scene: scene.update(obstacle=[], area=[pavement]))

    assert_met(bends.round_a_bend(between_kerbs, 1, bend))


@pytest.mark.parametrize("bend", [Bend(4, -60), Bend(2.5, 135), Bend(3, 90, 3), Bend(5, 90)], ids=str)
def test_each_keeps_its_own_side_of_the_way(bend):
    gaps = np.linspace(0.6, bend.width - 0.6, 3)
    starts = np.column_stack([[-10, -8.5, -7], -gaps]) * bend.mirror
    setup = dataclasses.replace(bends.layout(bend, 1), starts=starts, entries=0.0, seconds=20)
    start, onwards, outwards = bend.exit_frame()
    paths = hanibal(setup, 1, line_drift=0, pause_rate=0).position * bend.mirror - start
    passing = ((paths @ onwards > 2) & (paths @ outwards > 0)).argmax(axis=0)
    assert paths[passing, np.arange(3)] @ outwards == pytest.approx(gaps, abs=0.12 * bend.width)


def test_a_lone_walker_goes_straight_through_any_door():
    random, rows = np.random.default_rng(1), 20.0 * np.arange(40)
    widths, aside = random.uniform(0.55, 1.6, 40), random.uniform(-2.5, 2.5, (2, 40))
    walls = [
        [[0, y + side * w / 2], [0, y + side * 10]]
        for y, w in zip(rows, widths, strict=True)
        for side in (1, -1)
    ]
    exits = [{"position": [6, y], "radius": 0.5} for y in rows + aside[1]]
    starts = np.column_stack([np.full(40, -6.0), rows + aside[0]])
    steps = np.diff(
        simulate(Setup(walls, exits, starts, 9, goals=np.arange(40)), pause_rate=0).position, axis=0
    )
    assert np.nanmax(np.abs(np.degrees(np.arctan2(steps[24:, :, 1], steps[24:, :, 0])))) < 40


def test_a_lone_walker_does_not_take_clutter_for_a_corridor(monkeypatch):
    random, rows = np.random.default_rng(3), 20.0 * np.arange(16)
    middles = random.uniform(-5, 5, (7, 16, 2)) + np.column_stack([0 * rows, rows])
    halves = random.uniform(-1.5, 1.5, middles.shape)
    walls = np.stack([middles - halves, middles + halves], axis=2).reshape(-1, 2, 2).tolist()
    exits = [{"position": [8, y], "radius": 0.5} for y in rows]
    setup = Setup(walls, exits, np.column_stack([0 * rows - 8, rows]), 20, goals=np.arange(16))

    def metres():
        return np.nansum(np.linalg.norm(np.diff(simulate(setup).position, axis=0), axis=2), axis=0)

    with_arcs = metres()
    monkeypatch.setattr(move_functions, "sweep_round_corners", lambda world, rows, legs, speeds: speeds)
    assert (with_arcs / metres()).max() < 1.06


def test_nobody_on_a_path_of_their_own_circles_the_end_of_a_wall():
    crowd = {"brain": "idle", "polygon": box(3.5, -5, 6.5, 5), "count": 30}
    cup, ground = [[3, 6], [7, 6], [7, -6], [3, -6]], [{"polygon": box(-20, -20, 20, 20)}]
    shot = {"frames": 240, "alarm": [{"frame": 2}], "ground": ground, "obstacle": [{"wall": cup}]}
    headings = sim_core.simulate(scene_of({**shot, "emitter": [crowd]})).heading
    assert np.ptp(headings[48:], axis=0).max() < 1.7 * np.pi


@pytest.mark.parametrize("experiment", ["start_and_stop", "right_angle", "drift"])
def test_a_lone_walker_moves_as_measured(experiment):
    assert_met(getattr(lone_walkers, experiment)(hanibal, 1))


def test_nobody_walks_a_straight_line_unless_asked_to():
    def strays(**properties):
        return np.ptp(simulate(far_apart(8, 15), **properties).position[..., 1], axis=0)

    assert ((strays() > 0.03) & (strays() < 1.5)).all()
    assert strays(line_drift=0).max() < 1e-4


def test_a_drift_of_pace_never_changes_a_gait():
    clips = {"Walk": {"duration": 1, "travel": [0, 1.2]}, "Run": {"duration": 0.6, "travel": [0, 2]}}
    scene = document(far_apart(12, 20), 1, speed=1.4)
    scene["character"] = {"man": {"walk": "Walk", "run": "Run", "run_speed": 1.48, "clip": clips}}
    scene["emitter"] = [emitter | {"character": "man"} for emitter in scene["emitter"]]
    recording = sim_core.simulate(scene_of(scene))
    assert np.linalg.norm(np.diff(recording.position, axis=0), axis=2).max() * recording.fps > 1.52
    assert {recording.clip_names[clip] for clip in recording.clip.ravel()} == {"Walk"}


def test_people_pause_about_as_often_as_asked_but_not_among_others():
    def pauses(setup):
        stands = np.linalg.norm(measures.velocities(simulate(setup, pause_rate=2)), axis=2)[48:] < 0.15
        return np.count_nonzero(np.diff(stands.astype(int), axis=0) > 0)

    assert 20 <= pauses(far_apart(30, 35)) <= 40
    assert pauses(dataclasses.replace(layouts.filled_corridor(1, 1.8, length=15), seconds=15)) == 0


def test_those_who_wait_in_a_jam_stand_still_rather_than_creep():
    room = [[0, 0.28], [0, 4], [-8, 4], [-8, -4], [0, -4], [0, -0.28]]
    starts = np.stack(np.meshgrid(np.linspace(-6, -2, 7), np.linspace(-3, 3, 9)), axis=2).reshape(-1, 2)
    tracks = simulate(Setup([room], [{"polygon": box(2, -1, 3, 1)}], starts, seconds=20))
    speeds = np.linalg.norm(np.diff(tracks.position[240:], axis=0), axis=2) * tracks.fps
    assert np.count_nonzero(speeds < 0.002) > 3 * np.count_nonzero((speeds > 0.002) & (speeds < 0.04))
    assert np.isnan(tracks.position[-1, :, 0]).sum() >= 15


@pytest.mark.parametrize(("side", "sign"), [("right", -1), ("left", 1)])
def test_people_keep_to_the_scene_s_side(side, sign):
    setup = dataclasses.replace(layouts.counterflow(0.6, 1, length=12), seconds=9)
    y = simulate(setup, lambda scene: scene.update(keep_to=side)).position[-1, :, 1]
    assert sign * (np.nanmean(y[setup.goals == 0]) - np.nanmean(y[setup.goals == 1])) > 0.8


def test_two_who_meet_head_on_pass_with_no_side_to_keep_to():
    exits = [{"position": [x, 0], "radius": 0.3} for x in (8, 0)]
    swap = Setup([], exits, np.array([[0.0, 0], [8, 0]]), seconds=9, goals=np.arange(2))
    tracks = simulate(swap, lambda scene: scene.update(keep_to="either"), line_drift=0)
    assert measures.last_arrival(tracks) < 9


def test_a_crowd_that_waits_at_a_target_all_goes_on_to_the_next():
    first = {"name": "first", "position": [3, 0], "next": "out", "wait": {"min": 1, "max": 4}}
    crowd = {"brain": "pedestrian", "goal": "first", "polygon": box(-4, -3, 0, 3), "count": 24}
    targets = [first, {"name": "out", "position": [3, 9], "radius": 2, "remove": True}]
    assert (
        not sim_core.simulate(scene_of({"frames": 800, "emitter": [crowd], "target": targets}))
        .alive[-1]
        .any()
    )
