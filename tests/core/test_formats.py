"""The files in tests/fixtures/ open whole, and those of a newer format are refused untouched."""

import dataclasses
import json
import shutil
import tomllib

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.brains.brain_files import load_brains, save_brain
from hanibal.sim_core.cli import main
from hanibal.sim_core.scene_file.write_scene import scene_document
from hanibal.sim_core.search.take import TakeRequest, read_take, take_document
from hanibal.sim_core.search.take_store import TakeStore
from support.stored import FIXTURES, differences, expected, plain, values_in


def written_in(path):
    return (json.loads if path.suffix == ".json" else tomllib.loads)(path.read_text("utf-8"))


@pytest.mark.parametrize("name", ["square.toml", "square.json", "minds.toml", "renamed.toml"])
def test_a_scene_file_keeps_every_value(name):
    scene = sim_core.load_scene(FIXTURES / name)
    assert differences(plain(scene_document(scene)), written_in(FIXTURES / name)) == []


@pytest.mark.parametrize("name", ["shopper.toml", "shopper.json", "forager.toml", "diner.json"])
def test_a_brain_file_keeps_every_value(name, tmp_path):
    brains = load_brains(FIXTURES / name)
    save_brain({brain.name: brain for brain in brains}, brains[0].name, tmp_path / name)
    assert differences(written_in(tmp_path / name), written_in(FIXTURES / name)) == []


def test_a_scene_file_still_means_what_it_did():
    """Paths may change with a better pedestrian. Who is there, where they start and what is told may not."""
    scene = sim_core.load_scene(FIXTURES / "square.toml")
    now, then = values_in(sim_core.simulate(scene)), expected("square.npz")["arrays"]
    told = ["entity_names", "character", "size", "alive", "shared shopper.served", "shared Door.is_open"]
    told += [f"shared world.{name}" for name in ("score", "weather", "wind")]
    told += [f"properties {name}" for name in ("purse", "excitement", "heard", "mood", "drift", "is_glad")]
    then["entity_names"], now["entity_names"] = then["entity_names"][:15], now["entity_names"][:15]
    assert differences(now, {name: then[name] for name in told}) == []
    # The pre-roll has moved them a little.
    starts, stored = np.array(now["position"][0]), np.array(then["position"][0])
    is_painted = np.array([scene.emitters[number].density is not None for number in now["emitter"]])
    assert is_painted.sum() == 3
    assert differences(starts[~is_painted].tolist(), stored[~is_painted].tolist(), tolerance=0.1) == []
    # A painted emitter is laid out anew, as the changelog says, within its shape.
    assert (np.abs(starts[is_painted, :2] - [-8.5, 0]) < [1.6, 2.1]).all()
    assert scene.controls[0].form.picture.pixels[0, ::-1, :, 0].tolist() == [[0.25, 1], [0.5, 0.75]]
    assert scene.emitters[6].lock.position[:, 0].tolist() == [[6, 6, 0]] * 36


@pytest.mark.parametrize(
    ("name", "number", "more"),
    [
        ("format_1", 1, ()),
        ("square", 2, ("pitch", "roll", "aloft")),
        ("minds", 2, ("pitch", "roll", "aloft")),
    ],
)
def test_a_recording_keeps_its_arrays_and_what_the_debugger_shows(name, number, more):
    with np.load(FIXTURES / f"{name}.npz") as file:
        assert json.loads(file["header"].tobytes())["format"] == number
    recording, wanted = sim_core.load_recording(FIXTURES / f"{name}.npz"), expected(f"{name}.npz")
    inspections = {
        key: dataclasses.asdict(sim_core.inspect_agent(recording, *map(int, key.split())))
        for key in wanted["inspections"]
    }
    assert (
        differences({"arrays": values_in(recording, more), "inspections": plain(inspections)}, wanted) == []
    )


def test_a_store_of_takes_opens_and_grows(tmp_path):
    """Another version passes its takes over, since it may simulate differently, but must keep them."""
    before = (FIXTURES / "minds.takes").read_text()
    written = [json.loads(line)["take"] for line in before.splitlines()[1:]]
    takes = list(map(read_take, written))
    assert differences(plain(list(map(take_document, takes))), written) == []
    assert [take.is_met for take in takes] == [True, False]
    shutil.copy(FIXTURES / "minds.takes", tmp_path)
    TakeStore("another shot", tmp_path / "minds.takes").add(TakeRequest((), 1), takes[0])
    assert (tmp_path / "minds.takes").read_text().startswith(before + "\n")
    assert list(TakeStore("another shot", tmp_path / "minds.takes").takes.values()) == takes[:1]


@pytest.fixture
def newer(tmp_path, monkeypatch):
    """Files of the next formats, each with a key that this version lacks, and scenes that name them."""
    monkeypatch.chdir(tmp_path)
    for name in ("minds.toml", "shopper.toml"):
        text = (FIXTURES / name).read_text("utf-8")
        (tmp_path / name).write_text(text.replace("format = 1", "novelty = 1\nformat = 2"), "utf-8")
    (tmp_path / "minds.json").write_text('{"novelty": 1, "format": 2}')
    (tmp_path / "minds.takes").write_text('{"kind": "hanibal takes", "format": 2}\nnovelty')
    np.savez(tmp_path / "take.npz", header=np.frombuffer(b'{"format": 4}', np.uint8), novelty=np.zeros(1))
    emitter = {"brain": "idle", "points": [[0, 0]]}
    for name, keys in {
        "plain": {},
        "calling": {"brain": "shopper.toml"},
        "locked": {"lock": "take.npz"},
    }.items():
        (tmp_path / f"{name}.json").write_text(json.dumps({"frames": 1, "emitter": emitter | keys}))
    return {path: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("command", "culprit"),
    [
        ("run minds.toml -o out.npz", "minds.toml"),
        ("direct minds.json -o out.json", "minds.json"),
        ("run calling.json -o out.npz", "shopper.toml"),
        ("run locked.json -o out.npz", "take.npz"),
        ("graph take.npz state -o out.png", "take.npz"),
        ("takes plain.json -n 1 --workers 0 --store minds.takes", "minds.takes"),
    ],
)
def test_a_newer_format_is_refused_untouched(newer, tmp_path, capsys, command, culprit):
    assert main(command.split()) == 1
    said = capsys.readouterr().err
    assert culprit in said and "newer HANIBAL" in said
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == newer
