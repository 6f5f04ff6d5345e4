"""Fixes to single agents, and locked crowds."""

import numpy as np
import pytest

from hanibal import sim_core
from support.shots import assert_same, box, closest_approach, distance_to_wall, run, scene_of, target, walkers

CHANNELS = ("alive", "position", "heading", "state", "phase")


def character(stride):
    clips = {
        "Idle": {"duration": 2},
        "Wave": {"duration": 1},
        "Walk": {"duration": 1, "travel": [0, stride]},
        "Run": {"duration": 0.6, "travel": [0, 2]},
    }
    return {"idle": "Idle", "walk": "Walk", "run": "Run", "clip": clips}


SHOT = {
    "frames": 150,
    "character": {"man": character(1.4), "child": character(0.7)},
    "emitter": [walkers(name="west", polygon=box(-3, -2, 0, 2), count=6, character="man")],
    "target": [target(40, 0)],
}


@pytest.fixture(scope="module")
def plain():
    return run(**SHOT)


def clips(recording):
    return np.array([*recording.clip_names, ""])[recording.clip]


def fixed(plain, **fix):
    """The third agent is fixed, and nobody else may differ."""
    recording = run(**SHOT, fix=[{"agent": "west 0003", **fix}])
    others = [0, 1, 3, 4, 5]
    for name in CHANNELS:
        np.testing.assert_array_equal(
            getattr(recording, name)[:, others], getattr(plain, name)[:, others], name
        )
    np.testing.assert_array_equal(clips(recording)[:, others], clips(plain)[:, others])
    return recording


def strides(recording):
    """Metres to a cycle of the clip, late in the shot."""
    way = np.linalg.norm(np.diff(recording.position[100:, 2], axis=0), axis=1).sum()
    return way / (recording.phase[-1, 2] - recording.phase[100, 2])


def test_hide(plain):
    assert not fixed(plain, hide=True).alive[:, 2].any()
    assert np.flatnonzero(~fixed(plain, hide=True, frames=[10, 12]).alive[:, 2]).tolist() == [9, 10, 11]


def test_move_and_turn(plain):
    way = plain.position[:, 2] - plain.position[0, 2]
    recording = fixed(plain, move=[1, 2], turn=90)
    wanted = plain.position[0, 2] + [1, 2, 0] + way[:, [1, 0, 2]] * [-1, 1, 1]
    np.testing.assert_allclose(recording.position[:, 2], wanted, atol=1e-5)
    np.testing.assert_allclose(recording.heading[:, 2], plain.heading[:, 2] + np.pi / 2, atol=1e-5)


def test_retiming_keeps_its_steps(plain):
    late = fixed(plain, delay=30)
    np.testing.assert_allclose(late.position[30:, 2], plain.position[:-30, 2], atol=1e-5)
    assert not np.ptp(late.position[:30, 2], axis=0).any() and set(clips(late)[:25, 2]) == {"Idle"}
    slow = fixed(plain, pace=0.5)
    np.testing.assert_allclose(slow.position[::2, 2], plain.position[:75, 2], atol=1e-5)
    assert strides(slow) == pytest.approx(1.4, rel=0.01)
    assert clips(fixed(plain, pace=2))[50, 2] == "Run"


def test_a_new_path_is_followed_facing_along_it_with_true_steps(plain):
    path = [[0, 0], [3, 0], [3, 4]]
    recording = fixed(plain, path=path)
    assert distance_to_wall(recording.position[:, 2], path).max() < 1e-4
    np.testing.assert_allclose(recording.position[[0, -1], 2, :2], [[0, 0], [3, 4]], atol=1e-4)
    assert recording.heading[-1, 2] % (2 * np.pi) == pytest.approx(np.pi / 2, abs=0.1)
    assert strides(recording) == pytest.approx(1.4, rel=0.01)


def test_another_character_size_clip_or_gesture(plain):
    child = fixed(plain, character="child", size=1.2)
    assert child.character_names[child.character[2]] == "child"
    assert strides(child) == pytest.approx(0.7 * 1.2, rel=0.01)
    waving = fixed(plain, clip="Wave", frames=[50, 70])
    assert np.flatnonzero(clips(waving)[:, 2] == "Wave").tolist() == list(range(49, 70))
    assert np.count_nonzero(fixed(plain, gesture="Wave", frames=[50, 70]).gesture >= 0) == 21


def test_a_fix_finds_its_agent_among_more_and_outlasts_its_absence(plain, tmp_path):
    fix = [{"agent": "west 0005", "hide": True}]
    far = walkers(name="far", points=[[0, 90]])
    recording = run(**SHOT | {"emitter": [far, SHOT["emitter"][0] | {"count": 9}], "fix": fix})
    (hidden,) = np.flatnonzero(~recording.alive.any(axis=0))
    assert recording.entity_names[hidden] == "west 0005"
    fewer = scene_of(**SHOT | {"emitter": [SHOT["emitter"][0] | {"count": 2}], "fix": fix})
    with pytest.warns(UserWarning, match='The fix of "west 0005" has no agent in this take, and is kept'):
        assert sim_core.simulate(fewer).alive.all()
    sim_core.save_scene(fewer, tmp_path / "shot.toml")
    assert "west 0005" in (tmp_path / "shot.toml").read_text()
    with pytest.warns(UserWarning, match='lacks: "Wav". Did you mean "Wave"'):
        assert_same(run(**SHOT, fix=[{"agent": "west 0001", "clip": "Wav"}]), plain)


@pytest.mark.parametrize("fps", [24, 30])
def test_a_locked_crowd_is_replayed_exactly_and_others_go_round_it(fps, tmp_path):
    shot = SHOT | {
        "fps": fps,
        "frames": 8 * fps,
        "target": [target(5, 0, respawn=True), target(-40, 0, "back")],
    }
    first = run(**shot)
    sim_core.save_recording(first, tmp_path / "take.npz")
    locked = shot["emitter"][0] | {"lock": str(tmp_path / "take.npz"), "count": 3}
    against = walkers("back", name="east", polygon=box(7, -2, 10, 2), count=12)
    scene = scene_of(**shot | {"seed": 7, "emitter": [against, locked]})
    recording = sim_core.simulate(scene)
    own = np.flatnonzero(recording.emitter == 1)
    for name in ("alive", "position", "heading", "phase"):
        np.testing.assert_allclose(getattr(recording, name)[:, own], getattr(first, name), atol=1e-5)
    assert (clips(recording)[:, own] == clips(first)).all()
    assert closest_approach(recording) > 0.34
    assert recording.position[-1, recording.emitter == 0, 0].max() < 4
    sim_core.save_scene(scene, tmp_path / "shot.json")
    assert_same(sim_core.simulate(sim_core.load_scene(tmp_path / "shot.json")), recording)


def test_a_lock_that_does_not_fit_says_why(plain):
    locked = {"emitter": [SHOT["emitter"][0] | {"lock": plain}]}
    for changes, message in (({"frames": 200}, "frames 1 to 150"), ({"fps": 30}, "24 frames a second")):
        with pytest.raises(sim_core.HanibalError, match=f'"west" is locked.*{message}'):
            scene_of(**SHOT | locked | changes)
