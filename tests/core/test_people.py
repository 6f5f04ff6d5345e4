"""A few of the experiments of `make validate`, on one seed, and the sliders."""

import dataclasses
import functools
import os

import numpy as np
import pytest
from people import experiments, layouts, measures, recorded
from people.setups import Setup, hanibal


def assert_met(results):
    assert [result for result in results if not result.is_met] == []


def test_the_gate_passes_people_as_measured_and_its_queue_is_calm():
    if not recorded.FOLDER.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared/data/pedestrians is not there")
    assert_met(experiments.gate(hanibal, 1))


@pytest.mark.parametrize("run", recorded.CORRIDOR_RUNS, ids=lambda run: f"{run.density}")
def test_speed_falls_with_density_as_measured(run):
    assert_met(experiments.filled_corridor(hanibal, 1, run))


@pytest.mark.many_cases
@pytest.mark.parametrize("width", [0.8, 3.0])
def test_a_door_passes_people_in_line_with_its_width(width):
    assert_met(experiments.door(hanibal, 1, width))


def test_people_in_single_file_keep_the_measured_distance():
    assert_met(experiments.single_file(hanibal, 1, 0.7))


def test_crossing_streams_keep_moving():
    assert_met(experiments.crossing(hanibal, 1, 100))


def test_rimea_6_people_round_a_corner():
    assert_met(experiments.rimea_6(hanibal, 1))


def test_dense_counterflow_forms_lanes_and_does_not_lock():
    tracks = hanibal(dataclasses.replace(layouts.counterflow(2, 1, length=6), seconds=40), 1)
    assert measures.last_arrival(tracks) < 40
    assert np.nanmin(measures.nearest_neighbours(tracks)) > experiments.TIGHTEST
    order = functools.partial(measures.lane_order, tracks, (-4, 0, 4, 4), slice(8 * 24, 14 * 24))
    assert order() > order(shuffled=True) + 0.25


def test_two_who_reach_a_narrow_door_exactly_abreast_do_not_wedge():
    setup = dataclasses.replace(layouts.door(0.5), starts=np.array([[-0.3, -0.6], [-0.3, 0.6]]), seconds=10)
    assert measures.last_arrival(hanibal(setup, 1, speed=1.34)) < 10


def test_the_frame_rate_changes_nothing():
    setup = dataclasses.replace(layouts.rimea_6(), seconds=6)
    at_24, *others = (hanibal(setup, 1, fps).position[:: fps // 6] for fps in (24, 30, 60))
    for position in others:
        np.testing.assert_allclose(position, at_24, atol=1e-3)


def test_haste_speeds_a_throng():
    setup = dataclasses.replace(layouts.filled_corridor(2, 1.8, length=12), seconds=5)
    walked = [
        np.diff(hanibal(setup, 1, haste=haste).position[[0, -1], :, 0], axis=0).mean()
        for haste in (0.5, 1, 2)
    ]
    assert (np.diff(walked) > 0.3).all()


def test_personal_space_widens_the_berth():
    exits = [{"position": [x, 0], "radius": 0.3} for x in (10, 0)]
    swap = Setup([], exits, np.array([[0.0, 0], [10, 0]]), seconds=6, goals=np.arange(2))
    berths = [
        np.nanmin(measures.nearest_neighbours(hanibal(swap, 1, personal_space=space)))
        for space in (0, 1, 2, 4)
    ]
    assert berths[0] > 0.399
    assert (np.diff(berths) > 0.05).all()
