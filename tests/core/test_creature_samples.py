"""The flock, the pools and the hunt run from their scene files alone, and show what they are meant to."""

import numpy as np
import pytest
import wildlife
from sample_shots import document, emitted_by, in_state, simulated
from wildlife import paths_of

from support import CHECKOUT
from support.creatures import block, creature, flock_sizes, polarisation, unit, velocities_of
from support.shots import run

POSED = 111  # the frame of the pools' picture, counted from 0


@pytest.fixture(scope="module")
def flock():
    return simulated(document("flock"))


@pytest.fixture(scope="module")
def pools():
    scene = document("steering") | {"frames": 216}
    # The trails are most of the time, and steer nobody.
    for brain, state in (("carp", "swim"), ("lure", "copy")):
        code = scene["brain"][brain]["state"][state]
        code["perform"] = code["perform"].replace("every(0.2)", "False")
    return simulated(scene)


@pytest.fixture(scope="module")
def hunt():
    return simulated(document("predator_prey") | {"frames": 192})


def lengths(vectors):
    return np.linalg.norm(vectors, axis=-1)


@pytest.mark.long
def test_two_thousand_birds_keep_behind_a_leader_that_circles(flock):
    birds, leader = paths_of(flock, "Starlings"), paths_of(flock, "Leader")
    assert birds.shape[1] >= 2000
    assert np.ptp(np.unwrap(np.arctan2(leader[:, 0, 1], leader[:, 0, 0]))) > np.pi
    ahead = ((birds - leader)[1:].mean(axis=1) * unit(np.diff(leader[:, 0], axis=0))).sum(axis=1)
    assert -30 < ahead.min() <= ahead.max() < -3


@pytest.mark.long
def test_outside_the_attack_the_flock_is_as_polarised_as_starlings(flock):
    order = wildlife.calm_polarisation(flock)
    assert len(order) > 250
    assert 0.84 < order.min() <= order.max() < 0.99


def test_the_flock_parts_round_the_tower_and_is_one_again_before_the_hawk_comes(flock):
    share, past = wildlife.passing(flock)
    birds, attack = paths_of(flock, "Starlings"), wildlife.attack_of(flock)
    assert 0.15 < share < 0.85
    assert wildlife.largest_flock(birds[min(past, attack.start)]) > 0.98
    assert (birds[attack.start, :, 1] > 5).mean() > 0.98
    assert wildlife.largest_flock(birds[-1]) > 0.98


def test_the_measures_tell_two_flocks_and_the_tower_s_inside():
    row = np.arange(10)[:, None] * [2.0, 0, 0]
    assert wildlife.largest_flock(np.vstack([row, np.add(row[:6], [0, 4, 0])])) == 10 / 16
    assert (wildlife.gaps_to_tower(np.array([[44, 3, 20], [44, 5, 20], [44, 0, 41]])) > 0).tolist() == [
        0,
        1,
        1,
    ]


def test_no_bird_is_ever_inside_the_tower_or_down_among_the_rocks(flock):
    assert flock.alive.all()
    assert 0.15 < wildlife.gaps_to_tower(flock.position).min() < 4
    assert flock.position[..., 2].min() > 3.5


@pytest.mark.long
def test_the_birds_scatter_from_the_hawk(flock):
    heedless = wildlife.met_by_hawk(wildlife.heedless_flock(320))
    assert heedless > 200
    assert wildlife.met_by_hawk(flock) < heedless / 3


def test_the_birds_flap_and_glide_and_nobody_is_in_step(flock):
    flapping, gliding = (
        flock.clip == flock.clip_names.index(f"Starling {name}") for name in ("Flap", "Glide")
    )
    assert flapping.mean() > 0.3 and gliding.mean() > 0.05
    together = np.abs((np.exp(2j * np.pi * flock.phase) * flapping).sum(axis=1)) / flapping.sum(axis=1)
    assert together.max() < 0.2


@pytest.mark.parametrize("tank", [[], [block([-6, -4, 0], [6, 4, 5])]], ids=["open water", "tank"])
def test_fish_from_all_directions_become_one_school(tank):
    water = {"box": [[-1.5, -1.5, 2], [1.5, 1.5, 3]]}
    shoals = [{"brain": "fish", "count": 25, "volume": water, "heading": turn} for turn in (0, 50, 100, 150)]
    recording = run(frames=300, emitter=shoals, obstacle=tank)
    velocity, last = velocities_of(recording), recording.position[-1]
    assert polarisation(velocity)[0] < 0.7 and np.median(polarisation(velocity)[120:]) > 0.85
    assert flock_sizes(last, 1.5) == [100]
    assert np.median(np.sort(lengths(last[:, None] - last), axis=1)[:, 1]) > 0.2
    assert lengths(velocity[-96:]).mean(axis=0).min() > 0.5
    assert np.abs(recording.position).max() < 16


def in_pool(pools, pattern):
    """Its fish and, if it has one, its lure, from the pool's middle."""
    fish, lures = paths_of(pools, pattern)[..., :2], paths_of(pools, "Lures")[..., :2]
    middle = np.array([7 * round(fish[0, 0, 0] / 7), 6 * (fish[0, 0, 1] // 6) + 3])
    return fish - middle, lures[:, [lengths(lures[0] - middle).argmin()]] - middle


def test_every_pattern_of_the_reference_has_a_pool_that_its_fish_stay_in(pools):
    page = (CHECKOUT / "docs" / "functions.md").read_text("utf-8")
    rows = page[page.index("## Steering") : page.index("## Flight")].splitlines()
    patterns = {row.split("`")[1].partition("(")[0] for row in rows if "| vector |" in row} - {"by_priority"}
    assert patterns == set(pools.emitter_names) - {"Lures", "Bubbles", "Sparks"}
    for pattern in patterns:
        fish, _ = in_pool(pools, pattern)
        assert (np.abs(fish) < [3.15, 2.3]).all(), pattern
        assert lengths(np.diff(fish, axis=0)).sum(axis=0).min() > 1, pattern


def test_the_pools_with_a_lure_show_their_patterns(pools):
    def gaps(pattern):
        return lengths(np.subtract(*in_pool(pools, pattern)))

    assert (gaps("pursuit") < 0.3).argmax() < (gaps("seeking") < 0.3).argmax() - 6
    # The lure rests from frame 85 to 144.
    assert gaps("arrival")[140] < 0.15 and gaps("seeking")[110:140].max() > 0.5
    assert min(gaps("fleeing")[POSED].min(), gaps("evasion")[POSED].min()) > 1.5
    np.testing.assert_allclose(gaps("offset_pursuit")[140], np.hypot(0.2, 0.7), atol=0.15)
    fish, lure = in_pool(pools, "leader_following")
    assert (((fish - lure)[POSED] @ unit(lure[70, 0] - lure[69, 0])) < -0.5).all()


def test_the_other_pools_show_their_patterns(pools):
    def spread(pattern):
        return in_pool(pools, pattern)[0].std(axis=1).sum(axis=1)

    assert spread("separation")[POSED] > 3 * spread("separation")[0]
    assert spread("cohesion")[POSED] < spread("cohesion")[0] / 3
    order = polarisation(np.diff(in_pool(pools, "alignment")[0], axis=0))
    assert order[0] < 0.85 and order[90] > 0.99
    assert lengths(in_pool(pools, "containment")[0]).max() < 2
    assert lengths(np.diff(in_pool(pools, "collision_avoidance")[0], axis=1)).min() > 0.4
    for sphere in document("steering")["entity"]:
        assert lengths(paths_of(pools, "sphere_avoidance")[..., :2] - sphere["position"][:2]).min() > 0.55


def test_the_fox_is_faster_and_the_rabbits_turn_more_sharply(hunt):
    speeds, turns = lengths(velocities_of(hunt)), np.abs(np.diff(np.unwrap(hunt.heading, axis=0), axis=0))
    is_fox = emitted_by(hunt, "Foxes")
    assert speeds[:, is_fox].max() > 1.2 * speeds[:, ~is_fox].max()
    assert turns[:, ~is_fox].max() > 2 * turns[:, is_fox].max()


def test_rabbits_that_hide_have_a_haycock_between_themselves_and_the_fox(hunt):
    frames, rabbits = np.nonzero(in_state(hunt, "hide"))
    assert len(set(rabbits.tolist())) >= 15
    starts, ends = hunt.position[frames, rabbits, :2], paths_of(hunt, "Foxes")[frames, 0, :2]
    line = starts + np.linspace(0, 1, 60)[:, None, None] * (ends - starts)
    posts = document("predator_prey")["obstacle"]
    is_blocked = np.any(
        [lengths(line - post["center"]).min(axis=0) < post["radius"] for post in posts], axis=0
    )
    # One that has lost track of the fox may be wrong.
    assert is_blocked[lengths(ends - starts) < 10].mean() > 0.95


@pytest.mark.long
def test_hiding_saves_rabbits():
    hiding, seen_through, running = wildlife.caught_in_duels(120).values()
    assert 0 < hiding < seen_through / 3
    assert hiding < 0.8 * running


def test_ranks_make_a_food_chain_that_leaves_others_alone_and_the_caught_stay_down():
    def at(x, brain, **properties):
        return {"brain": brain, "points": [[x, 0]], "heading": 0, "properties": properties}

    slow = {"sprint": 1}
    emitters = [
        at(0, "predator", rank=3),
        at(3, "bystander"),
        at(4, "prey", rank=3),
        at(7, "prey", rank=2, **slow),
    ]
    recording = run(frames=200, emitter=emitters, brain={"bystander": creature(body="walker", rank=0)})
    is_caught = in_state(recording, "caught")
    assert is_caught[150].tolist() == [False, False, False, True]
    assert np.ptp(recording.position[170:, 3], axis=0).max() < 0.01
    assert not in_state(recording, "bolt")[:, 2].any()
