"""A scene file from a stranger: what it names outside its folder, and how much it can ask for."""

import base64
import io
import json
import os
import struct
import subprocess
import sys
import tracemalloc
import zipfile
import zlib

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.scene_file.common.text import write_document
from support.strangers import CROWD, OUTSIDE_IMAGES, huge_png, shot_beside_private_files

SECRET = "hunter2"


def loaded(folder, **tables):
    write_document({"frames": 3, "emitter": [CROWD], **tables}, folder / "shot.json")
    return sim_core.load_scene(folder / "shot.json")


@pytest.fixture
def folder(tmp_path):
    return shot_beside_private_files(tmp_path)


@pytest.mark.parametrize("image", OUTSIDE_IMAGES)
@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_a_saved_scene_links_to_images_outside_the_folder(folder, image, suffix):
    scene = loaded(folder, map=[{"name": "M", "image": OUTSIDE_IMAGES[image](folder)}])
    (folder / "out").mkdir()
    sim_core.save_scene(scene, saved := folder / "out" / f"again.{suffix}")
    assert "packed" not in saved.read_text() and str(folder.parent) not in saved.read_text()
    again = sim_core.load_scene(saved).controls[0].form.picture
    np.testing.assert_array_equal(again.pixels, scene.controls[0].form.picture.pixels)
    assert again.first_frame == scene.controls[0].form.picture.first_frame


def test_a_saved_scene_links_to_a_lock_outside_the_folder_and_holds_what_is_inside(folder):
    locked = CROWD | {"lock": "../private/crowd.npz"}
    scene = loaded(folder, emitter=[locked], map=[{"name": "M", "image": str(folder / "own.png")}])
    sim_core.save_scene(scene, saved := folder / "again.json")
    document = json.loads(saved.read_text())
    assert document["emitter"][0]["lock"] == {"file": "../private/crowd.npz", "crowd": "Crowd"}
    assert "packed" in document["map"][0]["image"]
    takes = (sim_core.simulate(each).position for each in (scene, sim_core.load_scene(saved)))
    np.testing.assert_array_equal(*takes)


def test_the_director_s_workers_need_no_linked_file(folder):
    locked, outcome = CROWD | {"lock": "../private/crowd.npz"}, {"measure": 'red("M")', "min": 0}
    heat = {"name": "M", "image": "../private/photo1.png"}
    scene = loaded(folder, emitter=[locked], map=[heat], outcome=[outcome])
    (folder.parent / "private").rename(folder.parent / "elsewhere")
    (take,) = sim_core.takes(scene, 1, workers=1)
    assert (take.error, take.outcomes[0].value) == (None, pytest.approx(0.2))


@pytest.mark.parametrize(
    "text",
    [
        f"password: {SECRET}",
        f'{SECRET} = "x"',
        f'format = "{SECRET}"',
        f'[state]\n{SECRET} = "CA"',
        f'start = "{SECRET}"\n[state.a]',
        f"[{SECRET}]\n[{SECRET}]",
        f'{{"{SECRET}": 1, "{SECRET}": 2}}',
        f'{{"state": "CA", "when": "now", "{SECRET}": 1}}',
        f'[brain.{SECRET}]\nkey = "{SECRET}"',
    ],
)
def test_nothing_is_quoted_from_a_file_that_is_no_brain_image_or_recording(folder, text):
    (folder.parent / "private" / "keys.toml").write_text(text)
    (folder / "caller.toml").write_text('[state.a]\nbrain = "../private/keys.toml"')
    with zipfile.ZipFile(folder.parent / "private" / "keys.zip", "w") as archive:
        archive.writestr("header.npy", b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode())
    for tables in (
        {"emitter": [CROWD | {"brain": "../private/keys.toml"}]},
        {"emitter": [CROWD | {"brain": "caller.toml"}]},
        {"emitter": [CROWD | {"lock": "../private/keys.toml"}]},
        {"emitter": [CROWD | {"lock": "../private/keys.zip"}]},
        {"map": [{"image": "../private/keys.toml"}]},
    ):
        with pytest.raises(sim_core.HanibalError, match=r"keys\.") as caught:
            loaded(folder, **tables)
        assert SECRET not in str(caught.value)


def test_in_the_folder_a_misspelt_brain_is_explained_and_another_file_is_not_quoted(folder):
    (folder / "guard.json").write_text('{"state": {"a": {"perfrom": ""}}}')
    with pytest.raises(sim_core.HanibalError, match='Did you mean "perform"'):
        loaded(folder, emitter=[CROWD | {"brain": "guard.json"}])
    (folder / "keys.toml").write_text(f"[state]\npassword: {SECRET}")
    with pytest.raises(sim_core.HanibalError, match="it is no brain") as caught:
        loaded(folder, emitter=[CROWD | {"brain": "keys.toml"}])
    assert SECRET not in str(caught.value)


def test_a_fault_in_a_real_brain_outside_the_folder_is_still_quoted(folder):
    (folder.parent / "private" / "guard.toml").write_text("[state.a]\nperform = seek(goal, 1)")
    with pytest.raises(sim_core.HanibalError, match=r"It reads: perform = seek\(goal, 1\)"):
        loaded(folder, emitter=[CROWD | {"brain": "../private/guard.toml"}])


@pytest.mark.parametrize(("kind", "suffix"), [("u2", "png"), ("u2", "tif"), ("u4", "tif")])
def test_white_is_the_largest_number_of_an_image_s_depth(folder, kind, suffix):
    from PIL import Image

    greys = (np.array([[0.25, 0.75]]) * np.iinfo(kind).max).astype(kind)
    Image.fromarray(greys).save(folder / f"deep.{suffix}")
    pixels = loaded(folder, map=[{"image": f"deep.{suffix}"}]).controls[0].form.picture.pixels
    np.testing.assert_allclose(pixels[0, 0, :, 0], [0.25, 0.75], atol=1e-4)


def lock_that_unpacks_to(size):
    """Only its directory says so, which is all that may be read."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.npy", b"")
        archive.infolist()[0].file_size = size
    return stream.getvalue()


def test_images_and_locks_are_limited_in_all_before_any_is_decoded(folder):
    side = 9_000  # 324 MB
    huge_png(folder / "huge.png", side)
    (folder / "huge.npz").write_bytes(lock := lock_that_unpacks_to(2**29))
    data = base64.b64encode(zlib.compress(bytes(2**24))).decode()
    packed = {"shape": [1, side, side], "type": "byte", "packed": data}
    crowds = [
        {"lock": "huge.npz"},
        {"lock": {"packed": base64.b64encode(lock).decode()}},
        {"density": {"image": "huge.png"}},
    ]
    tracemalloc.start()
    try:
        with pytest.raises(sim_core.HanibalError, match="images and locks would take over 2 GB in all"):
            loaded(
                folder,
                map=[{"image": packed}, {"image": ["huge.png"]}],
                sample_map=[{"image": "huge.png"}],
                emitter=[CROWD | {"name": f"Crowd {n}"} | each for n, each in enumerate(crowds)],
            )
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


_READS = """
import sys
from hanibal import sim_core
from hanibal.sim_core.cli import main
from hanibal.sim_core.scene_file.common.text import write_document
odd, crowd = sys.argv[1], {"brain": "idle", "points": [[0, 0]]}
def load(**tables):
    write_document({"emitter": [crowd], "outcome": [{"measure": "1", "min": 0}], **tables}, "shot.json")
    return sim_core.load_scene("shot.json")
for read in (
    lambda: sim_core.load_scene(odd),
    lambda: sim_core.load_recording(odd),
    lambda: load(emitter=[crowd | {"brain": odd}]),
    lambda: load(emitter=[crowd | {"lock": odd}]),
    lambda: load(map=[{"image": odd}]),
    lambda: sim_core.takes(load(), 1, workers=0, store=odd),
):
    try:
        read()
    except sim_core.HanibalError as error:
        print(error)
sys.stderr = sys.stdout
main(["graph", odd, "speed", "-o", "graph.png"])
"""


@pytest.mark.many_cases
@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="This system has no named pipes in folders")
@pytest.mark.parametrize(
    "make", [os.mkdir, lambda path: os.mkfifo(path), lambda path: os.symlink("/dev/zero", path)]
)
def test_a_folder_a_pipe_or_a_device_is_refused_in_place_of_any_file(tmp_path, make):
    make(tmp_path / "odd.toml")
    command = [sys.executable, "-c", _READS, "odd.toml"]
    said = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=100, check=True
    ).stdout
    assert said.count("a folder, a pipe or a device") == 7, said
