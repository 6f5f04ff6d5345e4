"""Falls in a recording: resampling from ticks, the file, and choosing and splicing agents."""

import io
from dataclasses import replace

import numpy as np
import pytest

from hanibal.sim_core import HanibalError
from hanibal.sim_core.base import quaternions
from hanibal.sim_core.ragdolls.states import Pose
from hanibal.sim_core.recording.falls import FALL_KEYS
from hanibal.sim_core.recording.modes import Mode
from hanibal.sim_core.recording.npz_file import compress_recording, read_recording
from hanibal.sim_core.recording.recording import select_agents, slice_agents
from hanibal.sim_core.recording.splicing import as_lock, motion_of, with_agents_of, with_motion
from hanibal.sim_core.simulation.recorded_falls import recorded_falls, tick_poses
from support.shots import run

CROWD = [{"name": "crowd", "brain": "wanderer", "points": [[0, 0], [3, 0], [6, 0], [9, 0]]}]
# In ticks. Agent 1 falls in the pre-roll; agent 2 comes to rest, is woken, gets up and falls again.
MOVES = {1: range(-5, 9), 2: [*range(6, 13), *range(19, 25), *range(36, 60)]}
LIMP = {1: [(-5, 99)], 2: [(6, 30), (36, 99)]}


def pose_at(time, parts):
    turn = quaternions.from_axis_angle(np.eye(3)[1], np.full(parts, 0.3 * time))
    return Pose(np.tile([5e5 + 0.1 * time, 0, 1], (parts, 1)), turn, 0)


def fallen(fps):
    recording = run(fps=fps, frames=2 * fps, emitter=CROWD)
    motion, ticks = motion_of(recording), np.floor(np.arange(2 * fps) * 24 / fps + 1e-6)
    for agent, spans in LIMP.items():
        for first, stop in spans:
            motion.mode[(ticks >= first) & (ticks < stop), agent] = Mode.RAGDOLL
    recording, entities = with_motion(recording, np.arange(4), motion), recording.storage.legend.entities
    poses = {
        tick: {entities[agent]: pose_at(tick, 10 + agent) for agent in MOVES if tick in MOVES[agent]}
        for tick in range(-5, 49)
    }
    noted = tuple(tick_poses(tick, each) for tick, each in poses.items() if each)
    return recording.with_storage(falls=tuple(recorded_falls(recording, noted)))


def as_lists(falls):
    return [[np.asarray(part).tolist() for part in fall] for fall in falls]


@pytest.mark.parametrize("fps", [10, 24, 30, 60])
def test_every_frame_has_the_pose_of_its_time_and_rest_stores_nothing(fps):
    falls = fallen(fps).falls
    assert [fall.agent for fall in falls] == [1, 2, 2]
    assert falls[0].first == 0
    assert falls[0].stop == 2 * fps
    assert len(falls[0].frames) <= 8 / 24 * fps + 2
    for fall in falls:
        frames, moves = np.arange(fall.first, fall.stop), np.array(MOVES[fall.agent])
        ticks = np.arange(-5, 60)
        shown = np.interp(frames * 24 / fps, ticks, moves[np.searchsorted(moves, ticks, "right") - 1])
        pelvis, rotations = fall.poses_at(frames)
        expected = [pose_at(time, 10 + fall.agent) for time in shown]
        assert np.abs(pelvis - [pose.origins[0] for pose in expected]).max() < 1e-6
        assert (
            np.abs(quaternions.dot(rotations, np.array([each.rotations for each in expected]))).min()
            > 0.99999
        )


def test_falls_go_with_their_agents_through_files_selections_and_locks():
    recording = fallen(24)
    reread = read_recording(io.BytesIO(compress_recording(recording)), "It")
    assert as_lists(reread.falls) == as_lists(recording.falls)
    own = [fall._replace(agent=0) for fall in recording.falls[1:]]
    assert as_lists(select_agents(recording, np.array([2, 3])).falls) == as_lists(own)
    assert as_lists(slice_agents(recording, 2, 9).falls) == as_lists(own)

    later = replace(run(frames=20, emitter=CROWD), first_frame=recording.first_frame + 15)
    locked = with_agents_of(later, as_lock(recording, 0), [0])
    assert [fall[:3] for fall in locked.falls] == [(1, 0, 20), (2, 0, 15)]
    for new, old in zip(locked.falls, recording.falls, strict=False):
        frames = np.arange(new.stop)
        assert as_lists([new.poses_at(frames)]) == as_lists([old.poses_at(frames + 15)])


def test_a_file_whose_falls_do_not_fit_is_refused():
    arrays = dict(np.load(io.BytesIO(compress_recording(fallen(24)))))
    for key in FALL_KEYS:
        values = arrays[key]
        for damaged in (values[1:], values + (np.nan if values.dtype.kind == "f" else 1000)):
            np.savez(stream := io.BytesIO(), **arrays | {key: damaged})
            with pytest.raises(HanibalError, match='"falls/'):
                read_recording(io.BytesIO(stream.getvalue()), "It")
