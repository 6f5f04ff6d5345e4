import copy
import json
import tomllib
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hanibal import sim_core
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.shots import assert_same, box, busy_shot, scene_of

SCENE = """\
format = 1
fps = 24
frames = 50
seed = 1
record = ["excitement"]

[[emitter]]
name = "west"
brain = "pedestrian"
points = [[0, 0], [0, 1]]
goal = "café"
properties = { speed = 1.34, radius = { min = 0.15, max = 0.2 } }

[[emitter]]
name = "stand"
brain = "fan"
points = [[0, 5, 2]]

[[obstacle]]
wall = [[5, -3], [5, 3]]

[[target]]
name = "café"
position = [20, 0]
radius = 1
remove = true

[brain.fan]
start = "sit"
properties = { excitement = 0 }

[brain.fan.state.sit]
perform = '''
if excitement < 1:
    excitement += 0.5 * dt
'''
transition = [{ to = "cheer", when = "excitement > 0.8", priority = 2 }]

[brain.fan.state.cheer]
"""


def load(tmp_path, content, name="shot.toml"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return sim_core.load_scene(path)


def test_the_public_arrays_of_a_scene_file(tmp_path):
    recording = sim_core.simulate(load(tmp_path, SCENE))
    assert recording.fps == 24
    assert recording.position.shape == (50, 3, 3)
    assert recording.alive.all()
    assert recording.position[0].tolist() == [[0, 0, 0], [0, 1, 0], [0, 5, 2]]
    assert [recording.state_names[state] for state in recording.state[[0, -1], 2]] == ["sit", "cheer"]
    np.testing.assert_allclose(
        recording.properties["excitement"][:30, 2], 0.5 * np.arange(30) / 24, atol=1e-6
    )


@pytest.mark.parametrize(
    "saved",
    [
        SCENE.replace("\n", "\r\n").encode(),
        SCENE.encode("utf-8-sig"),
        SCENE.encode("utf-16"),
        SCENE.replace('name = "café"', unicodedata.normalize("NFD", 'name = "café"')).encode(),
        SCENE.replace("[[obstacle]]", "[obstacle]").replace("frames = 50", "frames = 50.0").encode(),
        json.dumps(tomllib.loads(SCENE) | {"preroll": None}).encode(),
    ],
    ids=["crlf", "byte-order-mark", "utf-16", "split-accent", "single-table", "json"],
)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, saved):
    assert scene_document(load(tmp_path, saved, "my shot.TOML")) == scene_document(load(tmp_path, SCENE))


@pytest.mark.parametrize("name", ["copy.toml", "copy.json"])
def test_a_saved_scene_is_the_same_scene(tmp_path, name):
    odd = 'He said "go"\\ \n [now].\u00e9\u4eba'
    brain = {
        "state": {odd: {"perform": "\n# \"\"\" ''' \\\npass\n", "clip": odd, "transition": [{"to": odd}]}}
    }
    document = busy_shot(
        frames=30, brain={odd: brain}, character={odd: {"clip": {odd: {"duration": 1, "travel": [0, 1]}}}}
    )
    document["emitter"][3] |= {"name": odd, "brain": odd, "character": odd, "heading": 30, "id": 7}
    scene = scene_of(**document)
    sim_core.save_scene(scene, tmp_path / name)
    again = sim_core.load_scene(tmp_path / name)
    assert scene_document(again) == scene_document(scene)
    assert_same(sim_core.simulate(again), sim_core.simulate(scene))


def test_a_brain_file_is_found_beside_the_scene_and_saved_into_it(tmp_path):
    (tmp_path / "my brains").mkdir()
    (tmp_path / "my brains" / "idle.toml").write_text('[state.drift]\nperform = "seek(vector(9, 5, 0), 1)"')
    scene = load(tmp_path, SCENE.replace('"pedestrian"', "'my brains\\idle.toml'"))
    sim_core.save_scene(scene, tmp_path / "my brains" / "copy.toml")
    recording = sim_core.simulate(sim_core.load_scene(tmp_path / "my brains" / "copy.toml"))
    assert recording.state_names[recording.state[-1, 0]] == "drift"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("frames =", "frmaes =", 'nknown key "frmaes". Did you mean "frames"'),
        ("goal =", "Goal =", 'Emitter "west": unknown key "Goal". Did you mean "goal"'),
        ("perform =", "preform =", 'Brain "fan", state "sit": unknown key "preform". Did you mean "perform"'),
        ('brain = "pedestrian"', "", 'Emitter "west": it has no brain. Give it one'),
        ('"pedestrian"', '"pedestrain"', 'no brain "pedestrain". Did you mean "pedestrian"'),
        ('"pedestrian"', '"lost.toml"', "lost.toml: Cannot read it"),
        ('goal = "café"', 'goal = "cafe"', 'names no target: "cafe". Did you mean "café"'),
        ('goal = "café"', "", 'Emitter "west" has no goal'),
        ("speed =", "sped =", 'no property "sped". Did you mean "speed"'),
        ("speed = 1.34", "speed = nan", 'Emitter "west", properties: "speed" is NaN'),
        ("speed = 1.34", 'speed = "1,34"', '"speed" must be a number, not "1,34"'),
        ("[0, 1]]", "[0, nan]]", '"points" holds a NaN .* in entry 2'),
        ("[0, 1]]", "[0, inf]]", '"points" holds inf'),
        ("[0, 1]]", "[0]]", r"a point is \[x, y\] or \[x, y, z\], not \[0\]"),
        ("points = [[0, 0], [0, 1]]", "points = []", '"points" has 0 points'),
        ("points = [[0, 0], [0, 1]]", "", "exactly one of points, polygon, mesh, .*; it has none"),
        ("min = 0.15", "min = 0.3", '"max" is 0.2, but must be at least 0.3'),
        ("wall = [[5, -3], [5, 3]]", "mesh = { vertices = [], faces = [] }", "Obstacle 1: the mesh is empty"),
        ("wall = [[5, -3], [5, 3]]", "mesh = { vertices = [[0, 0]], faces = [[0, 1, 2]] }", "from 0 to 0"),
        ("wall = [[5, -3], [5, 3]]", "polygon = [[0, 0], [1, 1], [2, 2]]", "encloses no area"),
        ('to = "cheer"', 'to = "cher"', 'transition 1: "to" names no state: "cher". Did you mean "cheer"'),
        ('["excitement"]', '["excitment"]', 'Did you mean "excitement"'),
        ('name = "stand"', 'name = "west"', "another emitter has this name"),
        ("remove = true", "remove = true\nrespawn = true", "either removed or respawned"),
        ("remove = true", "remove = 1", '"remove" must be true or false'),
        ("format = 1", "format = 2\nnovelty = 1", "format 2, .* Install a newer HANIBAL"),
        ("fps = 24", "fps = 0", '"fps" is 0, but must be at least'),
        ("fps = 24", "fps = = 24", "line 2, column 7.* It reads: fps = = 24"),
        ('"west"', "\u201cwest\u201d", "line 8.*straight quotes"),
        ("frames = 50", "frames = 1e9", '"frames" is .* at most 1,000,000'),
        ("points = [[0, 0], [0, 1]]", f"polygon = {box(0, 0, 9, 9)}\ncount = 1e8", "at most 2,000,000"),
    ],
)
def test_a_fault_is_named_with_its_remedy(tmp_path, old, new, message):
    assert old in SCENE
    with pytest.raises(sim_core.HanibalError, match=f"shot.toml: .*{message}"):
        load(tmp_path, SCENE.replace(old, new, 1))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SCENE.encode("cp1252"), "Line 11 is not UTF-8"),
        (b"", "no emitter"),
        (b"a = " + b"[" * 100_000, "nested too deeply"),
        (b'{"fps": 24, "fps": 30}', '"fps" is given twice'),
    ],
    ids=["cp1252", "empty", "deep", "repeated-key"],
)
def test_an_unreadable_file_is_refused(tmp_path, content, message):
    with pytest.raises(sim_core.HanibalError, match=message):
        load(tmp_path, content)


def _places(value, path=()):
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, part in parts:
        yield (*path, key)
        yield from _places(part, (*path, key))


FULL = busy_shot(
    brain=tomllib.loads(SCENE)["brain"],
    character={"man": {"walk": "W", "clip": {"W": {"duration": 1, "travel": [0, 1]}}}},
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just(10**400),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["min", "name", "x"]), inner),
    max_leaves=8,
)


@settings(max_examples=600)
@given(st.sampled_from(list(_places(FULL))), JUNK)
def test_any_value_anywhere_is_read_whole_or_refused(place, junk):
    document = inner = copy.deepcopy(FULL)
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = junk
    try:
        written = scene_document(scene_of(**document))
    except sim_core.HanibalError:
        return
    assert scene_document(scene_of(**written)) == written
