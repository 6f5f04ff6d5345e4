import csv
import dataclasses

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.cli import main
from support.disk import room_for
from support.shots import busy_shot, run, scene_of


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_there_is_a_row_for_each_agent_on_each_frame_of_its_life(tmp_path):
    scene = scene_of(**busy_shot(frames=150, fps=30, first_frame=-3))
    recording = sim_core.simulate(scene)
    sim_core.save_csv(recording, tmp_path / "take.csv")
    assert not {"alive", "position"} & vars(recording).keys(), "no dense array was built"
    rows, alive = rows_of(tmp_path / "take.csv"), recording.alive
    assert ",".join(rows[0]) == "frame,time,agent,emitter,x,y,z,heading,state,clip,speed"
    assert not alive.all()
    frames, agents = np.nonzero(alive)
    expected = [frames - 3, frames / 30, agents, *recording.position[alive].T, recording.heading[alive]]
    found = [
        [float(row[key]) for row in rows] for key in ("frame", "time", "agent", "x", "y", "z", "heading")
    ]
    np.testing.assert_allclose(found, expected, atol=5.1e-5)
    assert [row["state"] for row in rows] == [recording.state_names[each] for each in recording.state[alive]]
    assert [row["emitter"] for row in rows] == [
        recording.emitter_names[each] for each in recording.emitter[agents]
    ]
    np.testing.assert_allclose(
        [float(row["speed"] or 0) for row in rows], recording.properties["speed"][alive], rtol=1e-6
    )

    sim_core.save_scene(scene, tmp_path / "shot.toml")
    assert main(["run", str(tmp_path / "shot.toml"), "--csv", str(tmp_path / "again.csv")]) == 0
    assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "take.csv").read_bytes()


def test_every_type_has_its_columns_and_text_stays_text(tmp_path):
    properties = {
        "x": -1.34,
        "flag": True,
        "way": [1, 2, 3],
        "pose": np.arange(16).reshape(4, 4).tolist(),
        "word": ' =1+1,\n100% "群"',
        "door": {"type": "entity", "default": "-Door"},
        "nobody": {"type": "entity"},
    }
    recording = run(
        frames=1,
        record=list(properties),
        brain={"b": {"properties": properties, "state": {"@s": {"clip": "+Wave"}}}},
        entity=[{"name": "-Door", "position": [0, 0]}],
        emitter=[
            {"name": "=SUM(A1)", "brain": "b", "points": [[-500000.1234, 0]]},
            {"name": "plain", "brain": "idle", "points": [[-500000, 5]]},
        ],
    )
    with_clip = [
        dataclasses.replace(each, channels={**each.channels, "clip": np.array([[0, -1]])})
        for each in recording.storage.chunks
    ]
    sim_core.save_csv(
        dataclasses.replace(recording.with_storage(chunks=with_clip), clip_names=("+Wave",)),
        tmp_path / "a.csv",
    )
    own, other = rows_of(tmp_path / "a.csv")
    expected = {
        "emitter": "'=SUM(A1)",
        "x": "-500000.1234",
        "state": "'@s",
        "clip": "'+Wave",
        "property.x": "-1.34",
        "flag": "1",
        "way.z": "3",
        "pose.13": "7",
        "word": "'" + properties["word"],
        "door": "'-Door",
        "nobody": "",
    }
    assert {key: own[key] for key in expected} == expected
    assert set(list(other.values())[9:]) == {""}


def test_a_full_disk_leaves_the_old_file(tmp_path):
    recording, path = run(**busy_shot(frames=20)), tmp_path / "take.csv"
    path.write_text("old")
    with pytest.raises(sim_core.HanibalError, match="has room"), room_for(1000):
        sim_core.save_csv(recording, path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
