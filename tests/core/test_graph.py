"""Curves of recorded properties, and `hanibal-sim graph`."""

import matplotlib.image
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.cli import main
from hanibal.sim_core.debug.property_curves import series_of
from support.shots import scene_of
from support.thinkers import brain, shot_of, state, way


@pytest.fixture(scope="module")
def scene():
    """Agents at x = 0, 2 and 4, of which the last leaves; and a bystander without their properties."""
    code = 'x += position.x\nat = position\nmood = "up" if x > 0 else "down"\nif x == 8: remove()'
    properties = {"x": 0, "at": [0, 0], "mood": "down", "friend": {"type": "entity"}}
    states = {"a": state(way("b", "x == 6", do="friend = self"), perform=code), "b": {}}
    shot = shot_of(brain(properties, **states), world={"properties": {"n": 0}, "perform": "n += 2"})
    shot["emitter"].append({"brain": "idle", "points": [[0, 9]]})
    return scene_of(**shot)


@pytest.mark.parametrize(
    ("name", "agent", "expected"),
    [
        ("x", None, {"x": [0, 2, 2, 3]}),
        ("x", 2, {"x": [0, 4, np.nan, np.nan]}),
        ("x", 3, {"x": [np.nan] * 4}),
        ("at", 1, {"at.x": [0, 2, 2, 2], "at.y": [0] * 4, "at.z": [0] * 4}),
        ("mood", None, {"mood: down": [1, 1 / 3, 0.5, 0.5], "mood: up": [0, 2 / 3, 0.5, 0.5]}),
        ("friend", None, {"friend: somebody": [0, 0, 0, 0.5]}),
        ("state", 1, {"state: a": [1, 1, 1, 0], "state: b": [0, 0, 0, 1]}),
        ("world.n", None, {"world.n": [0, 2, 4, 6]}),
    ],
)
def test_a_curve_counts_those_who_are_in_the_shot_and_have_the_property(scene, name, agent, expected):
    found = series_of(sim_core.simulate(scene), name, agent)
    np.testing.assert_equal({each.label: each.values.tolist() for each in found}, expected)


def test_a_crowd_s_band_holds_eight_in_ten(scene):
    (series,) = series_of(sim_core.simulate(scene), "x", None)
    np.testing.assert_allclose([edge[1] for edge in series.band], [0.4, 3.6], rtol=1e-6)


@pytest.fixture
def folder(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sim_core.save_scene(scene, "shot.toml")
    sim_core.save_recording(sim_core.simulate(scene), "take.npz")
    return tmp_path


def test_a_scene_and_its_recording_give_the_same_graph(folder):
    pictures = []
    for source in ("shot.toml", "take.npz"):
        assert main(["graph", source, "x", "state", "world.n", "-o", "graph.png"]) == 0
        pictures.append(matplotlib.image.imread("graph.png"))
    np.testing.assert_equal(*pictures)
    assert np.count_nonzero(pictures[0][..., 2] - pictures[0][..., 0] > 0.3) > 1000, "a curve is drawn"


@pytest.mark.parametrize(
    ("arguments", "title"),
    [(["speed"], "Mean of 4 agents"), (["x"], "Mean of 3 agents"), (["speed", "--agent", "1"], "e 0002")],
)
def test_a_scene_need_not_record_what_is_drawn_and_the_title_says_whose_it_is(folder, arguments, title):
    assert main(["graph", "shot.toml", *arguments, "-o", "graph.svg"]) == 0
    assert f"<!-- {title} -->" in (folder / "graph.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["take.npz", "speed"], '"speed" was not recorded.'),
        (["take.npz", "mod"], 'Did you mean "mood"?'),
        (["shot.toml", "world.m"], 'command names no property of any agent or entity: "world.m". Did'),
        (["take.npz", "x", "--agent", "4"], "no agent 4. Choose from 0 to 3."),
        (["lost.npz", "x"], "Cannot read lost.npz"),
        (["lost.toml", "x"], "lost.toml: Cannot read it"),
        (["take.npz", "x", "-o", "graph.doc"], "End its name in .png"),
        (["take.npz", "x", "-o", "take.npz"], "would be overwritten"),
    ],
)
def test_a_fault_is_one_line_and_writes_nothing(folder, capsys, arguments, message):
    assert main(["graph", "-o", "graph.png", *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert sorted(path.name for path in folder.iterdir()) == ["shot.toml", "take.npz"]
