import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hanibal.sim_core.animation.analysis.stride import measure_stride
from hanibal.sim_core.animation.playback.key_reduction import smooth_keys
from hanibal.sim_core.base.arrays import equal_runs
from support.shots import box, run, speeds

CLIPS = {
    "Idle": {"duration": 2},
    "Walk": {"duration": 1, "travel": [0, 1.4]},
    "Run": {"duration": 0.7, "travel": [0, 2.5]},
}
PERSON = {"idle": "Idle", "walk": "Walk", "run": "Run", "clip": CLIPS | {"Wave": {"duration": 1.5}}}


def perform(states, frames, count=1):
    emitter = {
        "brain": "b",
        "character": "p",
        "polygon": box(0, 0, 1, 10 * count),
        "count": count,
        "heading": 0,
    }
    return run(frames=frames, emitter=[emitter], brain={"b": {"state": states}}, character={"p": PERSON})


def at_speed(speed):
    return {"s": {"perform": f"seek(position + vector(9, 0, 0), {speed})"}}


def clips_played(recording):
    return [recording.clip_names[recording.clip[first, 0]] for first, _ in equal_runs(recording.clip[:, 0])]


def test_the_gait_follows_speed_and_the_phase_follows_distance():
    recording = perform(at_speed("3.5 * sin(time / 4)"), frames=400)
    assert clips_played(recording) == ["Idle", "Walk", "Run", "Walk", "Idle"]
    for name, per_frame in (
        ("Walk", speeds(recording) / 24 / 1.4),
        ("Run", speeds(recording) / 24 / 2.5),
        ("Idle", 1 / 48),
    ):
        playing = recording.clip[:-1] == recording.clip_names.index(name)
        playing &= recording.clip[1:] == recording.clip[:-1]
        assert np.abs(np.diff(recording.phase, axis=0) - per_frame)[playing].max() < 1e-5


def test_a_speed_that_hovers_at_a_threshold_does_not_flicker():
    assert clips_played(perform(at_speed("2.2 + 0.2 * sin(4 * time)"), frames=300)) == ["Idle", "Walk", "Run"]


def test_agents_are_out_of_step():
    phases = perform(at_speed(1.3), frames=60, count=60).phase[-1] % 1
    assert len(set((phases * 10).astype(int))) >= 9


def test_a_state_s_own_clip_starts_at_its_beginning():
    states = {"wait": {"transition": [{"to": "wave", "when": "time > 1"}]}, "wave": {"clip": "Wave"}}
    recording = perform(states, frames=60)
    assert clips_played(recording) == ["Idle", "Wave"]
    assert recording.phase[equal_runs(recording.clip[:, 0])[1][0], 0] % 1 == 0


@given(st.integers(0, 2**32), st.integers(1, 300))
def test_reduced_keys_stay_within_their_tolerance(seed, frames):
    values = np.random.default_rng(seed).normal(0, 0.001, frames).cumsum().cumsum()
    keys = smooth_keys(values, [(0, frames)], 0.002)
    assert (keys.frames[0], keys.frames[-1]) == (0, frames - 1)
    for (start, before, leaving), (end, after, arriving) in itertools.pairwise(
        zip(keys.frames, keys.values, keys.slopes, strict=True)
    ):
        t, third = np.linspace(0, 1, int(end - start) + 1), (end - start) / 3
        controls = [before, before + leaving * third, after - arriving * third, after]
        curve = sum(
            weight * control * t**n * (1 - t) ** (3 - n)
            for n, (weight, control) in enumerate(zip((1, 3, 3, 1), controls, strict=True))
        )
        assert np.abs(curve - values[int(start) : int(end) + 1]).max() <= 0.002 + 1e-9
    assert len(keys.frames) <= 2 + frames / 4


def _gait(facing, travels=0.0):
    """Two feet, each down for 60% of a stride of 1.2 m, and a head."""
    time = np.linspace(0, 1, 49)
    joints = [np.column_stack([0 * time, 0 * time, 1.7 + 0 * time])]
    for side, lead in ((0.1, 0.75), (-0.1, 0.25)):
        own = (time + lead) % 1
        ahead = np.interp(own, [0, 0.6, 1], [0.36, -0.36, 0.36])
        joints.append(np.column_stack([ahead, side + 0 * time, np.interp(own, [0.6, 0.8, 1], [0, 0.2, 0])]))
    x, y, z = np.stack(joints, axis=1).transpose(2, 0, 1)
    turned = (x + travels * time[:, None] + 1j * y) * np.exp(1j * facing)
    return np.stack([turned.real, turned.imag, z], axis=2)


@pytest.mark.parametrize("facing", [0.3, -np.pi / 2, 2.5])
def test_a_stride_is_measured_from_the_planted_feet(facing):
    stride = measure_stride(_gait(facing), 1.8, 0)
    np.testing.assert_allclose(stride.travel, np.linspace(0, 1.2, 49), atol=0.01)
    assert stride.facing == pytest.approx(facing, abs=0.02)


def test_a_clip_that_travels_or_stands_has_no_stride():
    assert measure_stride(_gait(0, travels=1.2), 1.8, 0) is None
    assert measure_stride(np.zeros((49, 3, 3)), 1.8, 0) is None
