"""Limp bodies among things that move."""

import numpy as np
import pytest

from hanibal.sim_core.base.clock import DT
from hanibal.sim_core.environment.geometry.tracks import track_transforms
from hanibal.sim_core.ragdolls.states import Movers
from support.decks import voyage
from support.escalators import storeys
from support.ragdolls import falls_of, physics_in, play, standing
from support.sets import block, floor
from support.shots import box, run, scene_of


def car(x, y=0.0, speed=0.0, half_sizes=(2.2, 0.9, 0.75)):
    def at(time):
        centre, velocity = [[x + speed * time, y, half_sizes[2]]], [[speed, 0.0, 0.0]]
        return Movers(
            np.array([5]),
            np.array(centre),
            np.zeros(1),
            np.array([half_sizes]),
            np.array(velocity),
            np.zeros(1),
        )

    return at


def lying(physics, at=(0, 0, 0)):
    (fall,) = falls_of(physics, [standing(at, (0, 1.5, 0))], 4)
    assert physics.is_resting(0)
    return fall


def glide(there, first=97, last=145):
    return {"frames": [first, last], "position": [[0, 0, 0], there]}


def test_a_car_wakes_and_shoves_a_body_but_not_one_that_it_misses():
    physics = physics_in()
    fall = lying(physics)
    beside = fall.points()[:, 1].max() + 1.05
    assert not any(map(any, play(physics, range(96, 120), car(-45, beside, 10))))
    steps = play(physics, range(120, 144), car(-55, fall.pelvis[1], 10))
    assert [step.woken for step in steps if step.woken] == [[0]]
    assert physics.pose(0).origins[:, 0].min() > 5 + 2
    assert physics.pose(0).origins[:, 2].min() > 0


def test_a_body_bounces_off_a_standing_car():
    (fall,) = falls_of(physics_in(), [standing([-4, 0, 0], (7, 0, 0))], movers=car(0, half_sizes=(2, 3, 2)))
    assert fall.points()[:, 0].max() < -1.97


def test_a_body_that_starts_inside_a_mover_drops_out_of_it():
    (fall,) = falls_of(physics_in(), [standing([0, 0, 0.6])], movers=car(0, speed=2))
    assert fall.strides().max() < 0.3
    assert abs(fall.pelvis[0]) < 1
    assert fall.seconds < 6


def test_a_body_on_a_roof_drops_when_the_car_is_gone():
    physics = physics_in()
    (fall,) = falls_of(physics, [standing([0, 0, 1.5])], 5, movers=car(0, half_sizes=(3, 3, 0.75)))
    assert fall.pelvis[2] > 1.5
    play(physics, range(120, 144))
    assert physics.pose(0).origins[0, 2] < 0.5


@pytest.mark.parametrize(
    "obstacle",
    [
        {"wall": [[-3, -5], [-3, 5]], "track": glide([6, 0, 0])},
        {"mesh": block((-5, -3), (-5, 5), (0, 2)), "track": glide([6, 0, 0])},
        {
            "polygon": box(-5, -5, -3, 5),
            "change": [{"frame": frame, "polygon": box(-5, -5, x, 5)} for frame, x in ((97, -3), (145, 3))],
        },
    ],
)
def test_a_moving_obstacle_sweeps_a_body_along(obstacle):
    physics = physics_in(obstacle=[obstacle])
    lying(physics)
    play(physics, range(96, 260))
    assert physics.is_resting(0)
    assert 2.97 < physics.pose(0).origins[:, 0].min() < 5


def test_a_body_drops_through_a_trapdoor_that_opens():
    physics = physics_in(obstacle=[{"mesh": block((-3, 3), (-3, 3), (1.9, 2)), "opens": 110}])
    assert lying(physics, (0, 0, 2)).pelvis[2] > 2
    play(physics, range(96, 140))
    assert physics.pose(0).origins[0, 2] < 0.5


@pytest.mark.parametrize(
    "track",
    [
        voyage(12, 6, 4, 5),
        {"frames": [-47, 481], "position": [[0, 0, 0], [550, 0, 0]]},
        {"frames": [-47, 481], "position": [[0, 0, 0], [0, 0, 44]]},
    ],
    ids=["ship", "train", "lift"],
)
def test_a_body_comes_to_rest_on_moving_ground_and_goes_along(track):
    grounds = [floor(-6, -4, 6, 4, 1) | {"track": track}, floor(-20, -20, 20, 20, -5)]
    physics = physics_in(ground=grounds)
    written = scene_of(ground=grounds, emitter=[{"brain": "idle", "points": [[0, 0]]}]).grounds[0].track
    matrices = track_transforms(written, 1 + np.arange(241))
    start = standing([0, 0, 1], (-1.5, 0, 0))
    now, then = (start.origins @ each[:3, :3].T + each[:3, 3] for each in matrices[:2])
    physics.add(0, start._replace(origins=now, velocities=start.velocities + (then - now) / DT), 0)
    steps = play(physics, range(240))
    (rested,) = [tick for tick, step in enumerate(steps) if step.rested]
    aboard = [
        (step.moved[0].origins - each[:3, 3]) @ each[:3, :3]
        for step, each in zip(steps, matrices[1:], strict=True)
    ]
    assert rested < 6 / DT
    assert {step.moved[0].deck for step in steps} == {1}
    assert np.ptp(aboard[rested:], axis=0).max() < 1e-3
    assert np.abs(aboard[-1][:, :2]).max() < 3
    assert 1 < aboard[-1][:, 2].min() < aboard[-1][:, 2].max() < 1.6


def test_an_escalator_carries_a_body_to_its_end():
    shot = storeys(1, 1, speed=0.9, width=1.4)
    physics = physics_in(ground=[floor(-9, -6, 0.3, 6), shot["ground"][1]], escalator=shot["escalator"])
    (fall,) = falls_of(physics, [standing([3.5, 0, 1.05], (1, 0, 0))], 11)
    assert fall.seconds < 11
    assert fall.pelvis[0] > 5.3
    assert fall.points()[:, 2].min() > 1.8


def test_a_fast_obstacle_throws_a_row_of_people_without_an_explosion():
    people = {"brain": "idle", "points": [[1.37 * row, 0.3 * row - 0.6] for row in range(5)]}
    bus = {"mesh": block((-14, -10), (-1, 1), (0.3, 1.6)), "track": glide([20, 0, 0], 1, 35)}
    recording = run(frames=48, emitter=[people], obstacle=[bus | {"knocks_down": True}])
    assert len(recording.falls) == 5
    assert np.linalg.norm(np.diff(recording.position[..., :2], axis=0), axis=2).max() / DT < 22
    assert recording.position[..., 2].max() < 3
