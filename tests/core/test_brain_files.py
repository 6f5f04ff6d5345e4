"""Brains to files and back."""

import dataclasses
import tomllib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hanibal import sim_core
from hanibal.sim_core.brains.brain_files import load_brains, load_preset, save_brain
from hanibal.sim_core.scene_file.brains.brain_lookup import presets
from hanibal.sim_core.scene_file.read_scene import read_scene
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.shots import box, run, scene_of, target
from support.thinkers import KNIGHT, assert_alike, brain, market, shot_of, state, visits, way

STOP = {"stop": True}
SUFFIXES = pytest.mark.parametrize("suffix", [".toml", ".json"])
ODD = [
    "properties",
    "state",
    "shared",
    "brain",
    "transition",
    "clip",
    "a.b",
    'say "hi"',
    "it's",
    "é ß 群",
    "#1]",
]
CODE = 'if text == "a\\\\b \\"c\\"":  # \'\'\' or """\n\ttext = \'\\\\\'\n\n# [state.x] \\\ntext = ""'
PROPERTIES = {
    "text": "",
    "state": 0.1 + 0.2,
    "properties": {"min": -1, "max": 1e-7, "range": [-2, 2], "unit": "m/s²", "note": "two\nlines"},
    "speed": {"default": 2, "unit": "", "note": ""},
    "größe": {"default": [1, 2], "hidden": True},
    "_shown": {"default": False, "hidden": False},
    "pose": {"default": [[row * 4 + n for n in range(4)] for row in range(4)], "note": "Where"},
    "mood": {"choices": ["calm", '"odd"', ""], "default": ""},
    "friend": {"type": "entity"},
    "home": {"type": "entity", "default": "world"},
}


def odd_brains():
    states = {
        name: state(
            way(following, "wait(1)", 'text != "\\""', "wait(1)", priority=0, do=CODE),
            way(name, interrupt=True, priority=-1.5),
            brain=name,
            clip=name,
            enter=CODE,
            note=f"\n{CODE} ",
            at=[0, -0.5],
        )
        for name, following in zip(ODD, [*ODD[1:], ODD[0]], strict=True)
    }
    main = brain(PROPERTIES, **states) | {"start": "a.b", "shared": PROPERTIES, "note": CODE}
    return shot_of(main, {name: brain(**{name: state(way("end")), "end": STOP}) for name in ODD})


def by_name(brains):
    return {each.name: each for each in brains}


@SUFFIXES
def test_a_brain_file_loses_nothing(tmp_path, suffix):
    brains = scene_of(**odd_brains()).brains
    save_brain(brains, "b", tmp_path / f"b{suffix}")
    loaded = load_brains(tmp_path / f"b{suffix}")
    assert by_name(loaded) == dict(brains)
    assert (loaded[0].name, list(loaded[0].properties)) == ("b", list(PROPERTIES))


@SUFFIXES
def test_a_scene_file_loses_nothing(tmp_path, suffix):
    traits = {"groups": ["a.b", "state"], "properties": PROPERTIES, "perform": CODE}
    track = {"frames": [1, 9], "position": [[1, 2, 3], [4, 5, 6]], "heading": [10, 20]}
    clips = {name: {"duration": 1} for name in ODD}
    shot = odd_brains() | {
        "world": {"properties": PROPERTIES, "perform": CODE},
        "entity": [{"name": "E.1", "kind": "influence", "heading": 30, "track": track, **traits}, {}],
        "target": [
            {"name": "up", "position": [1, 2, 3], **traits},
            {"name": "area", "polygon": [[*corner, 2] for corner in box(0, 0, 1, 2)], **traits},
        ],
        "character": {"state": {"clip": clips, "state_clips": {name: name for name in ODD}}},
        "record": ["größe", "world.pose", "E.1.reach"],
    }
    values = {"text": "", "größe": [0, 0, 1], "pose": PROPERTIES["pose"]["default"], "home": "up"}
    shot["emitter"].append(
        {"brain": "b", "count": 0, "groups": "g", "properties": values, "character": "state"}
    )
    scene = scene_of(**shot)
    sim_core.save_scene(scene, tmp_path / f"shot{suffix}")
    loaded = sim_core.load_scene(tmp_path / f"shot{suffix}")
    assert scene_document(loaded) == scene_document(scene)
    assert (loaded.brains, loaded.world, loaded.record) == (scene.brains, scene.world, scene.record)
    assert [each.entity for each in loaded.targets] == [each.entity for each in scene.targets]
    assert dataclasses.replace(loaded.entities[0], track=None) == dataclasses.replace(
        scene.entities[0], track=None
    )
    assert (loaded.emitters[1].count, loaded.emitters[1].properties) == (0, scene.emitters[1].properties)
    assert loaded.characters["state"].state_clips == {name: {name: 1} for name in ODD}


def test_a_saved_scene_gives_the_same_shot(tmp_path):
    shot = market(frames=50, target=[target(0, 9)])
    sim_core.save_scene(scene_of(**shot), tmp_path / "shot.toml")
    assert_alike(sim_core.simulate(sim_core.load_scene(tmp_path / "shot.toml")), run(**shot))


TEXTS = st.text(st.sampled_from("\"'\\\n\r\t #[].=ane\x00\x1b\x7f\x85\u2028é😀"), min_size=1, max_size=9)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=120)
@given(TEXTS, TEXTS)
def test_any_text_survives_as_a_name_a_note_or_code(tmp_path, name, text):
    only = state(way(name, text, text), way(name, text, do=text), enter=text, note=text, clip=text)
    main = brain({"p": text, "q": {"choices": [text], "note": text}}, **{name: only})
    brains = read_scene(shot_of(main), Path()).brains
    save_brain(brains, "b", tmp_path / "b.toml")
    assert load_brains(tmp_path / "b.toml") == [brains["b"]]


@SUFFIXES
def test_the_knight_and_the_presets_go_round_with_their_notes(tmp_path, suffix):
    for loaded in (load_brains(KNIGHT), *map(load_preset, presets())):
        assert loaded[0].note
        save_brain(by_name(loaded), loaded[0].name, path := tmp_path / f"{loaded[0].name}{suffix}")
        assert by_name(load_brains(path)) == by_name(loaded)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="")
    return folder / next(iter(files))


def calls(*names):
    """A brain that calls each in turn, and then stops."""
    states = (
        f"[state.s{n}]\nbrain = '{name}'\ntransition = [{{ to = 's{n + 1}' }}]\n"
        for n, name in enumerate(names)
    )
    return "".join(states) + f"[state.s{len(names)}]\nstop = true\n"


def passing(state, within=""):
    return f"[{within}state.{state}]\ntransition = [{{ to = 'z' }}]\n[{within}state.z]\nstop = true\n"


def states_passed(path):
    recording = run(frames=9, emitter=[{"brain": str(path), "points": [[0, 0]]}])
    return [name for name, _ in visits(recording, 0)]


def test_files_call_files_from_their_own_folder_and_keep_their_own_names(tmp_path):
    files = {
        "main.toml": calls("sub\\main.toml", "part", "main", "sub/../sub/main.toml")
        + passing("outer", "brain.part.")
        + passing("namesake", "brain.main."),
        "sub/main.toml": calls("part", "idle.toml") + passing("inner", "brain.part."),
        "sub/idle.toml": passing("no_preset"),
    }
    expected = ["s0/s0/inner", "s0/s1/no_preset", "s1/outer", "s2/namesake", "s3/s0/inner", "s3/s1/no_preset"]
    assert states_passed(write(tmp_path, files)) == [*expected, "s4"]
    loaded = load_brains(tmp_path / "main.toml")
    assert len(by_name(loaded)) == len(loaded) == 6
    save_brain(by_name(loaded), loaded[0].name, tmp_path / "alone.toml")
    assert ".toml" not in (tmp_path / "alone.toml").read_text()
    assert states_passed(tmp_path / "alone.toml") == [*expected, "s4"]


def test_a_file_with_a_preset_s_name_can_call_that_preset(tmp_path):
    main = brain(a=state(way("a", "False", interrupt=True), brain="idle"))
    save_brain(scene_of(**shot_of(main)).brains, "b", tmp_path / "idle.toml")
    assert states_passed(tmp_path / "idle.toml") == ["a/idle"]


def test_brains_that_call_each_other_can_be_loaded_and_saved_but_not_run(tmp_path):
    path = write(tmp_path, {"a.toml": calls("b.toml"), "b.toml": calls("a.toml")})
    loaded = load_brains(path)
    assert [(each.name, each.calls) for each in loaded] == [("a", {"b"}), ("b", {"a"})]
    with pytest.raises(sim_core.HanibalError, match=r'Brain "a", state "s0": "b" leads back'):
        states_passed(path)
    for name in ("c", "b", "idle"):
        save_brain(by_name(loaded), "a", tmp_path / f"{name}.json")
        main, called = load_brains(tmp_path / f"{name}.json")
        assert (main.calls, called.calls) == ({called.name}, {main.name})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (calls("lost.toml"), r"lost\.toml: Cannot read it"),
        (calls("lost"), 'state "s0": there is no brain "lost"'),
        ("[state.a]\nenter = x = 1", r"b\.toml: Syntax error.*enter = x = 1"),
        ("[state.a]\nperfrom = ''", r'b\.toml, state "a": .*Did you mean "perform"'),
        ("[[state]]\nname = 'a'", r"as \[state.NAME\]"),
        ("format = 2\nnovelty = 1", "newer HANIBAL"),
        ("[[emitter]]\nbrain = 'idle'", "this is a scene file"),
        ("", "it has 0 states"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, text, message):
    with pytest.raises(sim_core.HanibalError, match=message):
        load_brains(write(tmp_path, {"b.toml": text}))


COMMENTED = '''\
# The whole
# brain.
note = "Written."

# Above a.
[state.a]  # Beside it's header.
perform = """
speed = 1  # code
[state.b]
"""  # After code.
transition = [
    # In a list.
    { to = "b#", when = '"#" == "#"' },
]

# Far above.

["state" . "b#"]  # Quoted.
brain = "idle"

[[state."b#".transition]]  # Its way.
to = "a"

# Its properties.
[properties]
pose = [
  [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0],
  [0, 0, 0, 1]
]  # A pose.

# No preset.
[brain.idle]
[brain.idle.state.a]  # Its own a.
brain = "other.toml"
'''


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_comments_become_the_notes_of_where_they_stand(tmp_path, saved):
    assert tomllib.loads(COMMENTED)["state"]["a"]["perform"].count("#") == 1
    files = {"b.toml": saved(COMMENTED), "other.toml": "# Another file.\n\n[state.a] # Its a."}
    notes = [
        [each.note, *(state.note for state in each.states)] for each in load_brains(write(tmp_path, files))
    ]
    assert notes == [
        [
            "Written. The whole brain. Its properties. A pose.",
            "Above a. Beside it's header. After code. In a list. Far above.",
            "Quoted. Its way.",
        ],
        ["No preset.", "Its own a."],
        ["Another file.", "Its a."],
    ]
