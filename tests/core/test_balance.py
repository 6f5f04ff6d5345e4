"""The lean that a path calls for, and the gaps that the simulation records for shoulders."""

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.animation.posture.balance import ACTING, STRIDING, Paths, balance_along
from hanibal.sim_core.animation.posture.turning import shoulder_turn, turn_ahead
from support.shots import box, run, scene_of, target

WALKER = {"p": {"fit_steps": True}}


def paths_of(position, heading, fps, activity=STRIDING):
    """Takes arrays of frames x agents."""
    frames, agents = heading.shape
    doing = np.broadcast_to(np.reshape(activity, (-1, 1)), heading.shape).T.ravel()
    rows = position.swapaxes(0, 1).reshape(-1, 3), heading.T.ravel(), doing
    return Paths(*rows, np.arange(agents + 1) * frames, np.arange(agents, dtype=np.uint64), fps)


def circle(speed, turning, fps):
    heading = turning * np.arange(6 * fps)[:, None] / fps
    return speed / turning * np.stack([np.sin(heading), -np.cos(heading), 0 * heading], axis=2), heading


@pytest.mark.parametrize("fps", [8, 24, 120])
@pytest.mark.parametrize(("speed", "turning"), [(1.3, 0.3), (1, -1.5), (4, 0.566), (7, -0.7)])
def test_in_a_bend_the_lean_is_the_force_s_angle_at_any_frame_rate(speed, turning, fps):
    paths, steady = paths_of(*circle(speed, turning, fps), fps), slice(fps, -fps)
    balance = balance_along(paths, 0.5)
    np.testing.assert_allclose(balance.left[steady], np.arctan(speed * turning / 9.81), rtol=0.1)
    assert np.abs(balance.ahead[steady]).max() < 0.003
    np.testing.assert_allclose(turn_ahead(paths, 0.2)[steady], 0.2 * turning, rtol=0.01)


def test_a_clip_with_its_own_balance_and_a_leap_of_position_cause_no_lean():
    position, heading = circle(4, 0.566, 24)
    left = balance_along(paths_of(position, heading, 24, np.repeat([STRIDING, ACTING], 72)), 0.5).left
    assert left[48] > 0.2 and not left[72:].any() and np.abs(np.diff(left)).max() < 0.07
    straight = np.arange(144)[:, None, None] * [0.05, 0, 0]
    straight[70:] += [30, 40, 0]
    assert np.abs(balance_along(paths_of(straight, 0 * heading, 24), 0.5)[:2]).max() < 0.02


def test_jostling_in_a_dense_crowd_makes_nobody_wobble():
    walls = [{"wall": [[0, side * 0.5], [0, side * 9]]} for side in (-1, 1)]
    crowd = {"brain": "pedestrian", "polygon": box(-5, -2, -0.5, 2), "count": 50, "goal": "goal"}
    recording = run(frames=240, emitter=[crowd], target=[target(40, 0)], obstacle=walls)
    fps, position = recording.fps, recording.position
    leans = np.reshape(balance_along(paths_of(position, recording.heading, fps), 0.5)[:2], (2, 50, -1))
    force = np.diff(position[..., :2], 2, axis=0).T * fps**2 / 9.81

    def quick_part(angles):
        """For each agent, the degrees (RMS) that change more than 1.5 times a second."""
        angles = angles[..., 24:] * np.hanning(angles.shape[2] - 24) / np.sqrt(3 / 8)
        spectrum = np.fft.rfft(angles) * (np.fft.rfftfreq(angles.shape[2], 1 / fps) > 1.5)
        return np.degrees(np.sqrt((np.fft.irfft(spectrum) ** 2).sum(axis=0).mean(axis=1)))

    # Half a degree moves a head by 15 mm.
    assert quick_part(leans).max() < 0.5 and quick_part(force).max() > 1.5


def squeeze_between(apart, walks_along=False, **shot):
    """The squeeze of one who is led between two others, who stand or go along with it."""
    going = {"state": {"go": {"perform": "seek(position + vector(9, 0, 0), 1)"}}}
    others = [[0 if walks_along else 2, side * apart / 2] for side in (-1, 1)]
    emitters = [
        {"brain": "go", "points": [[0, 0]], "heading": 0, "character": "p"},
        {"brain": "go" if walks_along else "idle", "points": others, "heading": 0},
    ]
    return scene_of(frames=110, emitter=emitters, brain={"go": going}, character=WALKER, **shot)


def test_a_gap_is_recorded_only_while_it_is_narrow_and_being_passed(tmp_path):
    recording = sim_core.simulate(squeeze_between(1))
    is_between = np.abs(recording.position[:, 0, 0] - 2) < 0.7
    assert np.abs(recording.squeeze[is_between, 0]).max() > 50 and not recording.squeeze[~is_between].any()
    turn = shoulder_turn(
        recording.squeeze[:, 0] / 100, paths_of(recording.position[:, :1], recording.heading[:, :1], 24)
    )
    assert np.abs(turn.sum()) == pytest.approx(np.abs(turn).sum()), "the shoulders keep to one way"
    sim_core.save_recording(recording, tmp_path / "shot.npz")
    np.testing.assert_array_equal(sim_core.load_recording(tmp_path / "shot.npz").squeeze, recording.squeeze)
    for scene in (squeeze_between(1.6), squeeze_between(1, walks_along=True)):
        assert not sim_core.simulate(scene).squeeze.any()
