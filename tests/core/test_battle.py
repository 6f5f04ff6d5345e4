"""The battle's scene file and the knight's brain. Every measure is over all agents."""

import armies
import numpy as np
import pytest
from armies import beginnings, named_with
from sample_shots import in_state

from hanibal import sim_core
from support import CHECKOUT
from support.shots import run

KNIGHT = str(CHECKOUT / "sample_blends" / "brains" / "knight.toml")


@pytest.fixture(scope="module")
def battle():
    """The whole shot, with a quarter of each wing."""
    simulation = sim_core.Simulation(armies.battle(files=10))
    assert not simulation.warnings
    while not simulation.finished:
        simulation.step()
    return simulation.recording()


def test_two_armies_of_over_a_thousand_hold_their_formations_on_the_march():
    march = sim_core.simulate(armies.battle(frames=120))
    for army, way in armies.ARMIES.items():
        own = named_with(march, army)
        assert own.sum() > 1000
        assert (way * (march.position[-1, own, 0] - march.position[0, own, 0])).min() > 6.5
    assert armies.strays(march).max() < 0.3
    assert abs(np.exp(2j * np.pi * march.phase[-1]).mean()) < 0.3, "they march in step"


def test_each_blow_is_blocked_or_has_its_reaction_on_the_frame_of_its_contact(battle):
    frame, struck, striker, answer = armies.blows(battle)
    assert len(frame) > 100 and (answer == "Block").sum() > 20
    assert (named_with(battle, "Red")[struck] != named_with(battle, "Red")[striker]).all()
    landed = np.zeros_like(battle.alive)
    landed[frame, struck] = answer != "Block"
    np.testing.assert_array_equal(landed[:-1], armies.reactions(battle)[:-1])
    # Only those wound.
    np.testing.assert_array_equal(np.diff(battle.properties["health"], axis=0)[:-1] < 0, landed[1:-1])


def test_the_two_stand_at_a_sword_s_length_as_the_blow_lands(battle):
    apart = armies.distances(battle)
    assert apart.min() > 1.4 and apart.max() < 2.1


def test_the_dead_fall_away_from_the_blow_and_come_to_rest(battle):
    frame, struck, striker, answer = armies.blows(battle)
    has_settled = (answer == "Fall") & (frame < battle.frames - 6 * 24)
    frame, struck, striker = frame[has_settled], struck[has_settled], striker[has_settled]
    assert len(frame) > 5 and in_state(battle, "dead")[-1, struck].all()
    np.testing.assert_array_equal(np.maximum.accumulate(armies.is_limp(battle)), armies.is_limp(battle))
    away = battle.position[frame, struck] - battle.position[frame, striker]
    assert ((battle.position[frame + 24, struck] - battle.position[frame, struck]) * away).sum(
        axis=1
    ).min() > 0
    assert np.median(np.abs(battle.position[-1, struck] - battle.position[-2, struck]).max(axis=1)) < 1e-6


def test_guards_keep_to_their_king_even_as_they_fight(battle):
    guards, kings = named_with(battle, "guard"), named_with(battle, "king")
    assert np.ptp(battle.position[:, kings, 0], axis=0).min() > 20
    assert beginnings(battle, "Attack")[:, guards].sum() > 5
    assert armies.strays(battle)[:, guards].max() < 4.5
    assert armies.strays(battle)[:, named_with(battle, "wing")].max() > 10


def test_the_weak_escape_and_only_they(battle):
    health, is_escaping = battle.properties["health"], in_state(battle, "escape")
    is_weak = (health > 0) & (health < battle.properties["caution"])
    # He first reels from the blow, for up to 16 frames.
    assert is_escaping[18:][is_weak[:-18]].all()
    assert is_weak[1:][is_escaping[1:] & ~is_escaping[:-1]].all()
    retreats = armies.retreats(battle)
    assert len(retreats) > 5
    assert np.median(retreats) > 4


def test_with_no_king_a_knight_holds_his_ground_fights_and_goes_back_to_it():
    def knight(x, **properties):
        return {"brain": KNIGHT, "points": [[x, 0]], "properties": {"skill": 0, "caution": 0, **properties}}

    recording = run(frames=200, emitter=[knight(0, strength=1), knight(6, side=2, strength=0), knight(-30)])
    assert [recording.state_names[each] for each in recording.state[-1]] == [
        "guard/watch",
        "dead",
        "guard/watch",
    ]
    assert recording.position[:, 0, 0].max() > 1
    assert np.linalg.norm(recording.position[-1, 0]) < 0.5
    assert not np.ptp(recording.position[:, 2], axis=0).any()
