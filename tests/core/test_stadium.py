"""The stadium shows what it is meant to. To be quick, all but the first test simulate only some stands."""

import fans
import numpy as np
import pytest

from hanibal import sim_core

WEDGE, WAVE = ["North-north-east"], ["Call for a wave", "Start the wave"]


@pytest.fixture(scope="module")
def north():
    return sim_core.simulate(fans.stadium(["North stand"]))


def test_twenty_thousand_fans_of_two_teams_face_the_pitch():
    assert not sim_core.Simulation(fans.stadium()).warnings
    recording = sim_core.simulate(fans.stadium(frames=1, preroll=0, event=[]))
    is_fan = fans.fans_of(recording)
    assert is_fan.sum() >= 20_000
    places, heading = recording.position[0, is_fan, :2], recording.heading[0, is_fan]
    to_pitch = places.clip([-52.5, -34], [52.5, 34]) - places
    assert np.cos(heading - np.arctan2(to_pitch[:, 1], to_pitch[:, 0])).min() > np.cos(np.radians(55))
    is_red = np.char.startswith(recording.character_names, "Red")[recording.character[is_fan]]
    assert 0.4 < is_red.mean() < 0.6


def test_the_ball_bounces_in_its_box_and_the_fans_keep_their_seats(north):
    ball = north.position[:, ~fans.fans_of(north)][:, 0]
    assert (np.abs(ball - [0, 0, 10.3]) <= np.array([52.5, 34, 10]) + 1e-3).all()
    assert np.diff(np.sign(np.diff(ball, axis=0)), axis=0).any(axis=0).all()
    assert not np.ptp(north.position[:, fans.fans_of(north)], axis=0).any()


@pytest.mark.long
def test_every_fan_s_excitement_and_stamina_oscillate_with_a_lag():
    recording = sim_core.simulate(fans.undirected(WEDGE, 60))
    for values in fans.feelings(recording):
        assert fans.swings(values).min() >= 4
    lags = fans.lags(recording)
    assert 0.25 <= lags.min() <= lags.max() <= 3


def test_the_ball_and_the_neighbours_feed_excitement():
    def excitement(*, ball, others):
        """A second after the start, of fans beside the ball or far from it, among calm or excited others."""
        scene = fans.document()
        match_ball, stand = scene["emitter"][:2]
        stand |= {"count": 40, "properties": {"excitement": 0.1}}
        stand["formation"] |= {"columns": 40, "aisles": 0}
        behind = {"name": "behind", "properties": {"excitement": others}}
        behind["formation"] = stand["formation"] | {"position": [0, 40.85, 1.2]}
        emitters = [match_ball | {"points": [[0, ball, 1]]}, stand, stand | behind]
        recording = sim_core.simulate(fans.stadium(emitter=emitters, event=[], preroll=0, frames=24))
        return recording.properties["excitement"][-1, recording.emitter == 1]

    alone = excitement(ball=-33, others=0)
    assert (excitement(ball=30, others=0) > alone).all()
    assert (excitement(ball=-33, others=1) > alone).mean() > 0.95


def test_the_boost_raises_the_share_standing_until_the_unboost():
    late = {"first_frame": 241, "frames": 240, "preroll": 0}
    boosted, calm = (
        fans.share_standing(sim_core.simulate(fans.stadium(WEDGE, [*without, *WAVE], **late)))
        for without in ([], ["Boost"])
    )
    boost, unboost = fans.frame_of("Boost") - 240, fans.frame_of("Unboost") - 240
    np.testing.assert_array_equal(boosted[:boost], calm[:boost])
    assert boosted[unboost] > calm[unboost] + 0.3
    assert boosted[-1] < boosted[unboost] - 0.2


def test_no_clip_is_cut_and_every_clip_is_played(north):
    scene = fans.stadium(["North stand"])
    assert fans.frames_cut(north, scene).max() < 0.01
    played = {north.clip_names[clip] for clip in np.unique(north.clip[:, fans.fans_of(north)])}
    assert played == set(scene.characters["Red Man"].clips)


def test_a_brain_that_does_not_wait_for_its_clip_is_found_out():
    brains = fans.document()["brain"]
    brains["clap"]["state"]["loop"]["transition"][0]["when"].remove("clip_ends()")
    scene = fans.stadium(WEDGE, brain=brains, event=[], preroll=0, frames=120)
    assert fans.frames_cut(sim_core.simulate(scene), scene).max() > 3


def test_cheering_has_a_lead_in_a_loop_and_a_lead_out(north):
    before, after = north.state[:-1], north.state[1:]
    changes = np.unique(before[before != after] * 1000 + after[before != after])
    names = [name.split("/")[-1] for name in north.state_names]
    steps = {(names[change // 1000], names[change % 1000]) for change in changes}
    assert {step for step in steps if "loop" in step} == {("lead_in", "loop"), ("loop", "lead_out")}


def test_the_wave_runs_at_about_12_metres_a_second(north):
    wave = fans.wave_in(north)
    assert wave.speed == pytest.approx(12, abs=1)
    assert wave.scatter < 0.4
    assert wave.joined > 0.75


def test_those_who_clap_are_not_in_step(north):
    clapping = north.clip[-100] == north.clip_names.index("Clap Loop")
    assert clapping.sum() > 200
    assert abs(np.exp(2j * np.pi * north.phase[-100, clapping]).mean()) < 0.2
