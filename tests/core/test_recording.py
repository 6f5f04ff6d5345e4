import json

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.recording.recording import agent_batches
from support.shots import assert_same, box, busy_shot, run, scene_of, target, walkers


@pytest.fixture(scope="module")
def recording():
    return run(**busy_shot())


def test_a_saved_recording_loads_the_same(recording, tmp_path):
    sim_core.save_recording(recording, tmp_path / "take 1.npz")
    loaded = sim_core.load_recording(tmp_path / "take 1.npz")
    assert_same(loaded, recording)
    assert loaded.emitter_names == ("west", "east", "late", "bystander")
    assert [path.name for path in tmp_path.iterdir()] == ["take 1.npz"]


def test_batches_hold_the_same_agents_in_order(recording):
    joined = np.concatenate([batch.position for batch in agent_batches(recording, 4)], axis=1)
    np.testing.assert_array_equal(joined, recording.position)


def test_storage_follows_lifetimes_not_frames_times_agents(tmp_path):
    waves = [walkers(polygon=box(0, 0, 2, 20), count=30, start_frame=1 + 100 * wave) for wave in range(20)]
    exit_ = {"name": "goal", "polygon": box(3, 0, 4, 20), "remove": True}
    recording = run(frames=2000, emitter=waves, target=[exit_])
    sim_core.save_recording(recording, tmp_path / "waves")
    assert recording.alive.shape == (2000, 600)
    assert (tmp_path / "waves").stat().st_size < recording.position.nbytes / 10


def test_what_does_not_change_is_held_and_stored_once(tmp_path):
    exit_ = {"name": "goal", "polygon": box(3, 0, 4, 20), "remove": True}
    crowd = [walkers(polygon=box(0, 0, 2, 20), count=30)]
    recording = run(frames=64, emitter=crowd, target=[exit_], record=["speed"])
    assert not recording.alive[-1].all()
    sim_core.save_recording(recording, tmp_path / "new.npz")
    for chunk in (*recording.storage.chunks, *sim_core.load_recording(tmp_path / "new.npz").storage.chunks):
        assert chunk.channels["property.speed"].shape == chunk.channels["alive"].shape
        assert chunk.channels["property.speed"].strides[0] == 0

    # Format 1 stored every frame.
    with np.load(tmp_path / "new.npz") as file:
        arrays = dict(file)
    assert len(arrays["1/property.speed"]) == 1
    for number, chunk in enumerate(recording.storage.chunks):
        arrays |= {f"{number}/{name}": np.array(values) for name, values in chunk.channels.items()}
    header = json.loads(arrays["header"].tobytes()) | {"format": 1}
    np.savez(
        tmp_path / "old.npz", **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    )
    assert_same(sim_core.load_recording(tmp_path / "old.npz"), recording)


def test_agents_that_never_appear_are_left_out(tmp_path):
    recording = run(frames=5, emitter=[walkers(points=[[0, 0]], start_frame=99)], target=[target(5, 0)])
    sim_core.save_recording(recording, tmp_path / "nobody")
    assert sim_core.load_recording(tmp_path / "nobody").position.shape == (5, 0, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"header": np.frombuffer(json.dumps({"format": 4}).encode(), np.uint8)}, "Install a newer HANIBAL"),
        ({"0/offset": np.zeros(3)}, "damaged"),
        ({"emitter": np.array([{"pickled": True}])}, "damaged"),
    ],
    ids=["newer", "misshapen", "pickle"],
)
def test_a_recording_that_cannot_be_trusted_is_refused(recording, tmp_path, change, message):
    sim_core.save_recording(recording, tmp_path / "good.npz")
    with np.load(tmp_path / "good.npz") as arrays:
        np.savez(tmp_path / "bad.npz", **dict(arrays) | change)
    with pytest.raises(sim_core.HanibalError, match=f"bad.npz.*{message}"):
        sim_core.load_recording(tmp_path / "bad.npz")


def test_a_cut_off_file_is_refused(recording, tmp_path):
    sim_core.save_recording(recording, tmp_path / "cut.npz")
    (tmp_path / "cut.npz").write_bytes((tmp_path / "cut.npz").read_bytes()[:5000])
    with pytest.raises(sim_core.HanibalError, match="damaged"):
        sim_core.load_recording(tmp_path / "cut.npz")


def test_an_agent_that_is_hidden_throughout_plays_no_clip():
    crowd = [{"name": "e", "brain": "idle", "points": [[0, 0], [2, 0]]}]
    shot = scene_of(frames=2, emitter=crowd, fix={"agent": "e 0001", "hide": True})
    recording = sim_core.simulate(shot, debug=True)
    assert recording.clip.tolist() == [[-1, -1]] * 2
    assert sim_core.inspect_agent(recording, 0, 1).clip is None
