"""Each rule of the preset `dog`, with the preset `ball`; and the twenty dogs of the sample."""

import dataclasses

import numpy as np
import pytest

from hanibal import sim_core
from support import CHECKOUT
from support.creatures import block
from support.shots import run

HAS_IT = ("catch", "fetch", "halt")


def ball(name, x, y, height=0, rolls=0, heading=90, **keys):
    """It keeps its height and its speed."""
    own = {"throw_speed": rolls, "throw_rise": 0, "throw_scatter": 0, "bounciness": 1, "rolling_drag": 0}
    properties = own | keys.pop("properties", {})
    return {
        "name": name,
        "brain": "ball",
        "points": [[x, y, height]],
        "heading": heading,
        "properties": properties,
        **keys,
    }


def dog(name, x, y, heading=0, **keys):
    return {"name": name, "brain": "dog", "points": [[x, y]], "heading": heading, **keys}


def played(*emitters, frames, **more):
    return run(frames=frames, record=["ball"], emitter=list(emitters), **more)


def wanted(recording, agent=0):
    """The emitters of the balls that it is after, in turn; None while it has none."""
    balls = recording.properties["ball"][recording.alive[:, agent], agent]
    changes = balls[np.diff(balls, prepend=-2) != 0]
    return [recording.emitter_names[recording.emitter[each]] if each >= 0 else None for each in changes]


def chosen(recording, agent=0):
    return [name for name in wanted(recording, agent) if name]


def in_states(recording, *names):
    return np.isin(recording.state, [recording.state_names.index(name) for name in names]) & recording.alive


# The better a ball, the farther away it is.
BALLS = [ball("high", 12, 3, 3), ball("low", 9, -3, 1), ball("rolling", 6, 0, rolls=1), ball("still", 3, 1)]


@pytest.mark.parametrize("best", range(3))
def test_the_highest_bounce_comes_first_then_a_lower_one_then_a_rolling_ball(best):
    recording = played(dog("dog", 0, 0), *BALLS[best:][::-1], frames=110)
    assert chosen(recording)[0] == BALLS[best]["name"]
    first_catch = np.flatnonzero(in_states(recording, "catch")[:, 0])[0]
    assert recording.properties["ball"][first_catch, 0] == len(BALLS) - best


def test_the_top_of_the_bounce_counts_and_not_where_the_ball_is_now():
    rising = ball("high", 12, 3, properties={"throw_rise": 8})
    assert chosen(played(dog("dog", 0, 0), ball("low", 9, -3, 1.5), rising, frames=6)) == ["high"]


def test_a_higher_bounce_draws_it_off_its_own_chase():
    late = ball("high", 12, -4, 3, start_frame=12)
    assert chosen(played(dog("dog", 0, 0), ball("low", 12, 4, 1), late, frames=24)) == ["low", "high"]


def test_a_still_ball_is_ignored():
    assert chosen(played(dog("dog", 0, 0), ball("still", 3, 0), frames=60)) == []


def test_it_gives_up_on_a_ball_that_comes_to_rest():
    slowing = ball("slowing", 15, 0, rolls=1, properties={"rolling_drag": 1})
    recording = played(dog("dog", 0, 0), slowing, frames=60)
    assert wanted(recording)[-2:] == ["slowing", None]
    assert not in_states(recording, "lunge").any()


@pytest.mark.parametrize(
    ("place", "obstacles"),
    [((-8, 0), []), ((20, 0), []), ((8, 0), [block((4, -2, 0), (5, 2, 3))])],
    ids=["behind it", "too far", "behind a wall"],
)
def test_it_goes_only_for_what_it_sees(place, obstacles):
    balls = ball("unseen", *place, 2), ball("seen", 5, 8, rolls=1)
    assert chosen(played(dog("dog", 0, 0), *balls, frames=6, obstacle=obstacles)) == ["seen"]


def test_it_looks_round_and_so_finds_a_ball_behind_it():
    dogs = {"name": "dogs", "brain": "dog", "points": [[0, 50 * lane] for lane in range(10)], "heading": 0}
    balls = ball("balls", 0, 0) | {"points": [[-6, 50 * lane, 2] for lane in range(10)]}
    has_one = played(dogs, balls, frames=200).properties["ball"][:, :10] >= 0
    assert not has_one[:6].any()
    assert has_one.any(axis=0).all()


@pytest.mark.parametrize(("sees_the_first", "expected"), [(True, "the first's"), (False, "high")])
def test_a_dog_that_sees_another_chasing_goes_for_that_dog_s_ball(sees_the_first, expected):
    """The first one's ball only rolls, and lies beyond the second's sight."""
    screen = [] if sees_the_first else [block((1, 1.9, 0), (12, 2, 3))]
    recording = played(
        dog("first", 6, 5, heading=90),
        ball("the first's", 6, 21, rolls=1),
        ball("high", 8, -3, 3),
        dog("second", 0, 0, start_frame=6),
        frames=16,
        obstacle=screen,
    )
    assert chosen(recording, 0) == ["the first's"]
    assert chosen(recording, 3) == [expected]


def test_two_who_see_each_other_settle_on_one_ball():
    near_sighted = {"properties": {"sight_range": 12}}
    dogs = dog("west", -5, 0, **near_sighted), dog("east", 5, 0, heading=180, **near_sighted)
    recording = played(*dogs, ball("west's", 6, 4, 2), ball("east's", -6, -4, 2), frames=16)
    west, east = chosen(recording, 0), chosen(recording, 1)
    assert (west[0], east[0]) == ("west's", "east's")
    assert west[-1] == east[-1]
    assert len(west) + len(east) == 3


@pytest.mark.parametrize("count", [2, 20])
def test_only_one_gets_it(count):
    """All are as far from it, and as fast."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    ring = (8 * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()
    dogs = {"name": "dogs", "brain": "dog", "points": ring, "face": [0, 0], "properties": {"sprint": 6}}
    recording = played(dogs, ball("ball", 0, 0, 0.4), frames=110)
    assert in_states(recording, "run_to_ball")[5].sum() == count
    assert in_states(recording, *HAS_IT).any(axis=0).sum() == 1
    assert in_states(recording, "look")[-1].sum() == count - 1


def test_it_carries_the_ball_home_and_leaves_it_lying():
    recording = played(dog("dog", 0, 0), ball("ball", 6, 0, 1), frames=240)
    assert wanted(recording)[-2:] == ["ball", None] and chosen(recording) == ["ball"]
    assert np.linalg.norm(recording.position[-1, 1]) < 1.5
    assert np.ptp(recording.position[-24:, 1], axis=0).max() < 1e-3


def test_a_ball_that_vanishes_ends_the_chase():
    pit = {"name": "pit", "effect": "remove", "position": [12, 2, 0]}
    recording = played(dog("dog", 0, 0), ball("ball", 12, 0, rolls=2), frames=40, zone=[pit])
    assert wanted(recording)[-2:] == ["ball", None]
    assert np.isfinite(recording.position).all()


@pytest.fixture(scope="module")
def park():
    scene = sim_core.load_scene(CHECKOUT / "sample_blends" / "scenes" / "dogs.toml")
    simulation = sim_core.Simulation(dataclasses.replace(scene, frames=300))
    assert not simulation.warnings
    while not simulation.finished:
        simulation.step()
    return simulation.recording()


def test_in_the_park_all_twenty_run_and_no_ball_has_two_holders(park):
    assert in_states(park, "run_to_ball").any(axis=0).sum() == 20
    frames, dogs = np.nonzero(in_states(park, *HAS_IT))
    balls = park.properties["ball"][frames, dogs]
    assert len(set(dogs)) >= 4
    assert len(set(zip(frames, balls, strict=True))) == len(frames)


def test_in_the_park_a_caught_ball_is_at_its_dog_s_muzzle(park):
    is_fetching = in_states(park, "fetch")
    frames, dogs = np.nonzero(is_fetching[12:] & is_fetching[:-12])
    frames += 12
    off = park.position[frames, park.properties["ball"][frames, dogs]] - park.position[frames, dogs]
    seen = (off[:, :2] @ [1, 1j]) * np.exp(-1j * park.heading[frames, dogs])
    assert np.abs(seen - 0.58).max() < 0.15
    assert np.abs(off[:, 2] - 0.53).max() < 0.05
