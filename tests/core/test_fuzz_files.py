"""Whatever becomes of a scene file or a recording, it is refused, or all of it can be used.

To hunt with more cases: HANIBAL_EXAMPLES=20000 pytest tests/core/test_fuzz_files.py
"""

import copy
import io
import json
import os
import random
import zipfile

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.brains.brain_files import load_brains
from hanibal.sim_core.scene.character import Vehicle
from hanibal.sim_core.scene_file.characters import character_document, read_character
from hanibal.sim_core.scene_file.common.table import Table
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.junk import ODD, places_in
from support.stored import FIXTURES, values_in

SEEDS = range(int(os.environ.get("HANIBAL_EXAMPLES", 100)))
MARKS = [
    *(bytes([mark]) for mark in b"\"'[]{}=,.#\\\n\r\0-e9 \xff"),
    b'"""',
    b"\\ud800",
    "\u201c".encode(),
    b"",
]
CHANGES = [
    lambda values: values[1:],
    lambda values: values[..., :-1],
    lambda values: values[None],
    lambda values: values.ravel(),
    lambda values: np.array(values.sum()),
    lambda values: np.zeros((10**9, 0), values.dtype),
    lambda values: values.astype(values.dtype.newbyteorder()),
    *(
        lambda values, kind=kind: values.astype(kind)
        for kind in (bool, np.int8, np.uint64, float, complex, str)
    ),
    *(
        lambda values, number=number: np.full(values.shape, number).astype(values.dtype)
        for number in (-2, 99)
    ),
]


def damaged(data, chance):
    for _ in range(chance.choice([1, 1, 3])):
        place, other = chance.randrange(len(data)), chance.randrange(len(data))
        new = chance.choice([chance.choice(MARKS), chance.randbytes(1), data[other : other + 30]])
        data = data[:place] + new + data[place + chance.choice([0, len(new), len(new), 30]) :]
    return data


def with_an_odd_value(document, chance):
    document = copy.deepcopy(document)
    owner, key = chance.choice(list(places_in(document)))
    owner[key] = copy.deepcopy(chance.choice(ODD))
    return json.dumps(document).encode()


def assert_some_are_refused_and_some_used(path, contents, use):
    refused = 0
    for seed, content in enumerate(contents):
        path.write_bytes(content)
        try:
            use(path)
        except sim_core.HanibalError as error:
            assert "Tell whoever wrote it" not in str(error), seed
            refused += 1
    assert 0 < refused < len(SEEDS)


def use_scene(path):
    scene = sim_core.load_scene(path)
    sim_core.save_scene(scene, path.with_name("again.json"))
    assert (
        scene_document(sim_core.load_scene(path.with_name("again.json"))).keys()
        == scene_document(scene).keys()
    )


def use_recording(path):
    recording = sim_core.load_recording(path)
    values_in(recording, ("pitch", "roll", "aloft", "mode", "support"))
    sim_core.save_csv(recording, path.with_suffix(".csv"))
    sim_core.save_recording(recording, path)


@pytest.mark.parametrize(
    ("name", "use"),
    [("minds.toml", use_scene), ("shopper.toml", load_brains), ("diner.json", load_brains)],
)
def test_damaged_text(tmp_path, name, use):
    data = (FIXTURES / name).read_bytes()
    assert_some_are_refused_and_some_used(
        tmp_path / name, (damaged(data, random.Random(seed)) for seed in SEEDS), use
    )


def test_an_odd_value_anywhere_in_a_scene(tmp_path):
    document = json.loads((FIXTURES / "square.json").read_bytes())
    contents = (with_an_odd_value(document, random.Random(seed)) for seed in SEEDS)
    assert_some_are_refused_and_some_used(tmp_path / "shot.json", contents, use_scene)


@pytest.fixture(scope="module")
def arrays():
    """Of a recording with few arrays, and one of each kind."""
    with np.load(FIXTURES / "format_1.npz") as file:
        return dict(file)


def zipped(arrays, save=np.savez):
    stream = io.BytesIO()
    save(stream, **arrays)
    return stream.getvalue()


def test_damaged_bytes_of_a_recording(tmp_path, arrays):
    files = zipped(arrays), zipped(arrays, np.savez_compressed)
    contents = (damaged(files[seed % 2], random.Random(seed)) for seed in SEEDS)
    assert_some_are_refused_and_some_used(tmp_path / "take.npz", contents, use_recording)


def test_an_odd_array_or_header_of_a_recording(tmp_path, arrays):
    def changed(chance):
        if chance.random() < 0.7:
            name = chance.choice(list(arrays))
            return arrays | {name: chance.choice(CHANGES)(arrays[name])}
        header = json.loads(arrays["header"].tobytes())
        return arrays | {"header": np.frombuffer(with_an_odd_value(header, chance), np.uint8)}

    contents = (zipped(changed(random.Random(seed))) for seed in SEEDS)
    assert_some_are_refused_and_some_used(tmp_path / "take.npz", contents, use_recording)


@pytest.mark.parametrize("name", ["emitter", "birth_number", "character", "entity", "0/state", "0/clip"])
def test_an_index_beyond_its_list_is_named(tmp_path, arrays, name):
    np.savez(tmp_path / "take.npz", **arrays | {name: np.full(arrays[name].shape, 10**9)})
    with pytest.raises(sim_core.HanibalError, match=f'take.npz is damaged.*"{name}" does not fit'):
        sim_core.load_recording(tmp_path / "take.npz")


def test_an_array_that_claims_to_be_huge_is_refused(tmp_path, arrays):
    np.savez(tmp_path / "take.npz", **{name: each for name, each in arrays.items() if name != "0/offset"})
    with zipfile.ZipFile(tmp_path / "take.npz", "a") as archive, archive.open("0/offset.npy", "w") as member:
        header = {"descr": "<f4", "fortran_order": False, "shape": (10**9, 10**6, 3)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(sim_core.HanibalError, match="is damaged"):
        sim_core.load_recording(tmp_path / "take.npz")


@pytest.mark.parametrize("key", Vehicle._fields)
def test_any_measure_of_a_vehicle_is_refused_or_comes_back_from_its_file(key):
    refused = 0
    for value in [*ODD, 0.5, 1]:
        try:
            character = read_character("Car", Table({"vehicle": {key: value}}, "Car"))
        except sim_core.HanibalError:
            refused += 1
            continue
        assert character.vehicle.wheelbase > 0
        assert read_character("Car", Table(character_document(character), "Car")).vehicle == character.vehicle
    assert 0 < refused < len(ODD) + 2
