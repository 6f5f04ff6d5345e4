"""The station and the herd run from their scene files alone, and show what they are meant to."""

import numpy as np
import pytest

from hanibal import sim_core
from support import CHECKOUT

DOORS_OPEN = 150


def run(name):
    simulation = sim_core.Simulation(
        sim_core.load_scene(CHECKOUT / "sample_blends" / "scenes" / f"{name}.toml")
    )
    assert not simulation.warnings
    while not simulation.finished:
        simulation.step()
    return simulation.recording()


@pytest.fixture(scope="module")
def station():
    return run("station")


@pytest.fixture(scope="module")
def herd():
    return run("herd")


def in_state(recording, name):
    return recording.state == recording.state_names.index(name)


def emitted_by(recording, name):
    return recording.emitter == recording.emitter_names.index(name)


def speeds(recording):
    return np.linalg.norm(np.diff(recording.position, axis=0), axis=2) * recording.fps


def test_people_are_on_the_footbridge_and_under_it_at_once(station):
    x, y, z = np.moveaxis(station.position, 2, 0)
    within = station.alive & (abs(x + 5.5) < 1.7) & (y > 5) & (y < 9.9)
    assert ((within & (z > 3.8)).any(axis=1) & (within & (z < 0.1)).any(axis=1)).mean() > 0.25


def test_people_go_up_to_the_bridge_and_come_down(station):
    climbed = np.diff(station.position[..., 2], axis=0).sum(
        axis=0, where=station.alive[1:] & station.alive[:-1]
    )
    assert (climbed > 1.5).sum() >= 6
    assert (climbed < -1.5).sum() >= 6


def test_the_train_comes_in_and_people_get_off_and_on_once_its_doors_are_open(station):
    arrivals, boarders = (station.position[:, emitted_by(station, name)] for name in ("Arrivals", "Boarders"))
    shut = slice(DOORS_OPEN - station.first_frame)
    assert (arrivals[0, :, 0] - arrivals[shut][-1, :, 0]).mean() > 10
    assert (arrivals[shut, :, 1] > 10).all() and (boarders[shut, :, 1] < 10).all()
    assert (arrivals[-1, :, 1] > 10).mean() < 0.25 and (boarders[-1, :, 1] > 10).mean() > 0.7


def test_the_escalator_is_never_empty(station):
    riders = (
        station.support == [each.entity for each in station.supports].index("Escalator")
    ) & station.alive
    assert riders.sum(axis=1).min() >= 3


def test_each_ticket_machine_serves_one_person_at_a_time(station):
    paying = in_state(station, "pay").sum(axis=1)
    assert 3 <= paying.max() <= 4
    assert in_state(station, "leave").any()


def test_both_exits_are_used(station):
    x, y, _ = np.moveaxis(station.position, 2, 0)
    leaving = (x[:-1] > -13.5) & (x[1:] <= -13.5) & station.alive[:-1] & station.alive[1:]
    assert set((y[1:][leaving] > 3).tolist()) == {False, True}


def test_the_herd_grazes_then_walks_then_gallops(herd):
    assert in_state(herd, "calm/graze")[0].mean() > 0.4
    assert in_state(herd, "follow")[96].mean() > 0.7
    assert in_state(herd, "gallop")[-1].all()
    assert (speeds(herd)[200:] > 4).mean() > 0.75


def test_the_herd_goes_over_the_hills(herd):
    assert np.median(np.ptp(herd.position[..., 2], axis=0)) > 2
