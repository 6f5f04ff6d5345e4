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


def test_each_answer_meets_an_attack_on_that_agent_and_each_attack_is_answered(battle):
    frame, struck, striker = armies.blows(battle)
    attacks = beginnings(battle, "Attack")
    assert len(frame) > 150
    assert attacks[frame - 1, striker].all()
    assert (battle.properties["foe"][frame - 1, striker] == struck).all()
    assert (named_with(battle, "Red")[struck] != named_with(battle, "Red")[striker]).all()
    assert attacks[:-1].sum() == len(frame)


def test_the_two_stand_at_a_sword_s_length_and_face_each_other_as_the_blow_lands(battle):
    apart, askew = armies.stances(battle)
    assert apart.min() > 1.1 and apart.max() < 1.7
    assert askew.max() < 12


def test_only_a_blow_that_is_not_blocked_wounds(battle):
    is_wounded = np.diff(battle.properties["health"], axis=0) < 0
    np.testing.assert_array_equal(is_wounded, beginnings(battle, "Hit", "Die")[1:])
    assert beginnings(battle, "Block").sum() > 20


def test_the_dead_neither_move_nor_rise(battle):
    has_fallen = np.maximum.accumulate(beginnings(battle, "Die"), axis=0)
    assert has_fallen[-1].sum() > 15
    assert battle.alive[has_fallen].all()
    assert (battle.clip[has_fallen] == battle.clip_names.index("Die")).all()
    # The clip holds its end, and never begins again.
    assert (np.diff(battle.phase % 1, axis=0)[has_fallen[:-1]] >= 0).all()
    # A recording rounds each chunk's places anew.
    assert np.abs(np.diff(battle.position, axis=0)[has_fallen[:-1]]).max() < 1e-6
    assert np.abs(np.diff(battle.heading, axis=0)[in_state(battle, "dead")[:-1]]).max() < 1e-6


def test_guards_keep_to_their_king_even_as_they_fight(battle):
    guards, kings = named_with(battle, "guard"), named_with(battle, "king")
    assert np.ptp(battle.position[:, kings, 0], axis=0).min() > 20
    assert beginnings(battle, "Attack")[:, guards].sum() > 5
    assert armies.strays(battle)[:, guards].max() < 4.5
    assert armies.strays(battle)[:, named_with(battle, "wing")].max() > 10


def test_the_weak_escape_and_only_they(battle):
    health, is_escaping = battle.properties["health"], in_state(battle, "escape")
    is_weak = (health > 0) & (health < battle.properties["caution"])
    # He first reels from the blow, for 26 frames.
    assert is_escaping[28:][is_weak[:-28]].all()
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
