"""Scene and brain files as people save, name and move them."""

import unicodedata

import numpy as np
import pytest
from PIL import Image

from hanibal import sim_core
from hanibal.sim_core.brains.brain_files import load_brains
from hanibal.sim_core.scene_file.write_scene import brain_tables, scene_document
from support.shots import run

BRAIN = """\
# Très calme.
properties = { whim = 0 }

[state."rêve"]  # It dreams.
perform = '''
if whim < 9:
    whim = random(0, 1)
'''
"""
SCENE = """\
frames = 2
record = ["whim"]

[[emitter]]
name = "Amis"
brain = "Mes têtes/Rêveur.toml"
points = [[0, 0]]

[[emitter]]
name = "Figés"
brain = "idle"
points = [[3, 0]]
lock = "Mes têtes/Figés.npz"

[[map]]
image = "Mes têtes/Été.png"

[[map]]
image = "Mes têtes/Été ##.png"
"""


def split(text):
    return unicodedata.normalize("NFD", text)


@pytest.fixture(scope="module")
def lock():
    return run(frames=2, emitter=[{"brain": "idle", "points": [[4, 0]]}])


@pytest.fixture
def saved(tmp_path_factory, lock):
    def save(encode=str.encode, rename=str, scene=SCENE):
        folder = tmp_path_factory.mktemp("shots") / rename("Scène 1") / rename("Mes têtes")
        folder.mkdir(parents=True)
        (folder / rename("Rêveur.toml")).write_bytes(encode(BRAIN))
        sim_core.save_recording(lock, folder / rename("Figés.npz"))
        for grey, name in enumerate(("Été.png", "Été 01.png", "Été 02.png")):
            Image.new("L", (1, 1), grey).save(folder / rename(name))
        (folder.parent / rename("Ma scène.toml")).write_bytes(encode(scene))
        return folder.parent / rename("Ma scène.toml")

    return save


def result_of(path):
    scene = sim_core.load_scene(path)
    document, recording = scene_document(scene), sim_core.simulate(scene)
    del document["emitter"][1]["lock"]
    return document, recording.position.tolist(), recording.properties["whim"].tolist()


ENCODINGS = {
    "byte-order mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "split accents": lambda text: split(text).encode(),
}


@pytest.mark.parametrize(
    "way",
    [
        *({"encode": encode} for encode in ENCODINGS.values()),
        {"rename": split},
        {"rename": split, "scene": split(SCENE)},
        {"rename": str.upper},
        {"rename": str.lower},
        {"scene": SCENE.replace("/", "\\\\")},
        {"scene": SCENE.replace('"', "'").replace("/", "\\")},
    ],
    ids=[*ENCODINGS, "split names", "all split", "capitals", "small letters", "backslashes", "literal"],
)
def test_a_shot_and_the_files_that_it_names_give_the_same_result(saved, way):
    assert result_of(saved(**way)) == result_of(saved())


@pytest.mark.parametrize("way", ENCODINGS)
def test_a_brain_file_keeps_its_name_and_its_comments(saved, way):
    folder = saved(ENCODINGS[way], split).parent / split("Mes têtes")
    ((name, table),) = brain_tables(load_brains(folder / split("Rêveur.toml"))).items()
    assert (name, table["note"], table["state"]["rêve"]["note"]) == ("Rêveur", "Très calme.", "It dreams.")


def test_of_names_that_differ_only_in_case_the_typed_one_counts_and_none_is_guessed(saved):
    path = saved()
    if (path.parent / "MES TÊTES").exists():
        pytest.skip("this file system overlooks letter case")
    Image.new("L", (1, 1), 99).save(path.parent / "Mes têtes" / "été.png")
    assert result_of(path) == result_of(saved())
    path.write_text(SCENE.replace("Été.png", "ÉTÉ.png"), "utf-8")
    with pytest.raises(sim_core.HanibalError, match=r"ÉTÉ\.png is missing"):
        sim_core.load_scene(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SCENE.encode("latin-1"), "Line 6 is not UTF-8"),
        (SCENE.encode("utf-16")[:-1], "Save the file as UTF-8"),
        (SCENE.replace('"Amis"', "\u201eAmis\u201c"), "line 5.*straight quotes"),
        (SCENE.replace("[3, 0]", "[\u20133, 0]"), "line 12.*hyphens"),
        (SCENE.replace("frames = 2", "# Jo\u2019s\nframes = 2,5"), "line 2.*Mend that line"),
        (SCENE.replace('"idle"', '"idle"\nface_normal = True'), "line 12.*true and false in small letters"),
        (SCENE.replace("/Rêveur", "\\Rêveur"), "line 6.*write / instead of a backslash"),
        (SCENE.replace("/Rêveur", "\\fan"), 'Emitter "Amis".*a backslash has escaped a letter'),
        (SCENE.replace("/Figés", "\\take"), 'Emitter "Figés".*a backslash has escaped a letter'),
        (SCENE.replace("/Été.", "\\ring."), "Map 1.*a backslash has escaped a letter"),
        (SCENE[:-4], "Check that it is whole"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_what_cannot_be_read_names_its_cause(saved, content, cause):
    path = saved()
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(sim_core.HanibalError, match=cause):
        sim_core.load_scene(path)


def test_a_lock_with_a_gap_in_its_numbers_is_refused(saved):
    path = saved()
    with np.load(path.parent / "Mes têtes" / "Figés.npz") as file:
        arrays = dict(file) | {"0/offset": np.full((2, 1, 3), np.nan)}
    np.savez(path.parent / "Mes têtes" / "Figés.npz", **arrays)
    with pytest.raises(sim_core.HanibalError, match=r'"Figés" is locked, and its recording holds a NaN'):
        sim_core.load_scene(path)
