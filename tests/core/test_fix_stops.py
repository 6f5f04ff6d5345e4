"""A fix that plays a clip which does not travel brings its agent to a stop."""

import numpy as np
import pytest

from support.shots import STEADY, run, target, walkers

CLIPS = {
    "Idle": {"duration": 2},
    "Die": {"duration": 1, "once": True},
    "Stagger": {"duration": 1, "once": True, "path": [[0, 0, 0], [-0.5, 0, 0], [-1, 0, 90]]},
    "Walk": {"duration": 1, "travel": [0, 1.4]},
    "Limp": {"duration": 1, "travel": [0, 0.7]},
}


def fixed(*fixes, brain="pedestrian", goal=40, fps=24):
    return run(
        frames=150,
        fps=fps,
        character={"man": {"idle": "Idle", "walk": "Walk", "clip": CLIPS}},
        emitter=[walkers(name="west", points=[[0, 0]], character="man", brain=brain, properties=STEADY)],
        target=[target(goal, 0, remove=True)],
        fix=[{"agent": "west 0001", **fix} for fix in fixes],
    )


def clips(recording):
    return np.array(recording.clip_names)[recording.clip[:, 0]]


def speeds(recording):
    return np.linalg.norm(np.diff(recording.position[:, 0], axis=0), axis=1) * recording.fps


@pytest.mark.parametrize("fps", [24, 60])
def test_a_corpse_stays_where_it_fell_and_never_reaches_its_exit(fps):
    plain, dead = (fixed(*each, goal=3, fps=fps) for each in ([], [{"clip": "Die", "frames": [30, 150]}]))
    assert not plain.alive[-1, 0] and dead.alive.all()
    np.testing.assert_allclose(dead.position[:30], plain.position[:30], atol=1e-6)
    assert np.linalg.norm(dead.position[-1, 0] - dead.position[29, 0]) < 0.15
    assert speeds(dead)[29 + fps // 4 :].max() < 1e-5


def test_it_walks_on_from_there_with_true_steps_and_each_fix_keeps_its_frames():
    recording = fixed({"clip": "Idle", "frames": [80, 100]}, {"clip": "Die", "frames": [30, 50]})
    played = clips(recording)[[28, 29, 49, 50, 78, 79, 99, 100]]
    assert " ".join(played) == "Walk Die Die Walk Walk Idle Idle Walk"
    speed = speeds(recording)
    assert speed[36:49].max() < 1e-5 and speed[86:99].max() < 1e-5 and speed[120:].min() > 1.1
    assert np.abs(np.diff(speed)).max() < 0.35
    stride = (recording.position[-1, 0, 0] - recording.position[100, 0, 0]) / np.ptp(recording.phase[100:, 0])
    assert stride == pytest.approx(1.4, rel=0.01)


def test_a_clip_for_the_whole_shot_holds_it_at_its_start():
    assert np.abs(fixed({"clip": "Idle"}).position).max() < 1e-5


def test_a_clip_that_moves_its_agent_does_so_in_place_of_the_walk():
    recording = fixed({"clip": "Stagger", "frames": [50, 90]})
    moved = recording.position[89, 0] - recording.position[49, 0]
    np.testing.assert_allclose(moved, [-0.9, 0, 0], atol=0.05)
    assert recording.heading[[89, 149], 0] == pytest.approx([np.pi / 2, 0], abs=0.01)
    assert speeds(recording).max() < 2


@pytest.mark.parametrize(
    ("fix", "brain"),
    [({"clip": "Limp"}, "pedestrian"), ({"gesture": "Die"}, "pedestrian"), ({"clip": "Idle"}, "boid")],
)
def test_a_gait_a_gesture_and_a_flier_s_clip_stop_nobody(fix, brain):
    recording = fixed(fix | {"frames": [30, 60]}, brain=brain)
    np.testing.assert_allclose(recording.position, fixed(brain=brain).position, atol=1e-5)


def test_time_is_not_lost_while_it_stands_anyway():
    delayed = {"delay": 60}
    recording = fixed(delayed, {"clip": "Die", "frames": [10, 40]})
    np.testing.assert_allclose(recording.position, fixed(delayed).position, atol=1e-5)
