"""What format 3 adds to a recording: modes, supports and the table of transitions."""

import csv
import dataclasses
import json

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.recording.modes import Support
from hanibal.sim_core.recording.recording import agent_batches, select_agents
from support.creatures import creature
from support.shots import run, scene_of
from support.stored import FIXTURES
from support.thinkers import brain, state, way

CARRIER = {"name": "Cart", "track": {"frames": [1, 40], "position": [[0, 20, 0], [2, 20, 0]]}}
BOUND_AT_FIRST = "if time < 0.49: bind({})"
BRAINS = {
    "fish": creature(body="swimmer"),
    "bird": creature(),
    "stone": creature(body="ball"),
    "holder": brain(s=state(perform='claim(nearest("held"))')),
    "led": creature(BOUND_AT_FIRST.format('"Cart"'), "walker"),
    "perched": creature(BOUND_AT_FIRST.format('nearest("holder")')),
    "pinned": creature("move_to(position)", "walker"),
    "held": creature("move_to(position)", "ball"),
}
# By emitter: its mode and support on frame 6 and on frame 20, and whether it is aloft.
EXPECTED = {
    "fish": [("swimming", None), ("swimming", None), True],
    "bird": [("flying", None), ("flying", None), True],
    "stone": [("ballistic", None), ("ballistic", None), True],
    "holder": [("walking", None), ("walking", None), False],
    "led": [("attached", "Cart"), ("walking", None), False],
    "perched": [("attached", "holder 0001"), ("flying", None), True],
    "pinned": [("attached", None), ("attached", None), False],
    "held": [("attached", "holder 0001"), ("attached", "holder 0001"), True],
}


def zoo(locks=(), first=(), **keys):
    emitters = [
        {"name": name, "brain": name, "points": [[0, 5 * number, 5 * EXPECTED[name][2]]]}
        | ({"lock": locks[name]} if name in locks else {})
        for number, name in enumerate(BRAINS)
    ]
    return {"frames": 40, "emitter": [*first, *emitters], "brain": BRAINS, "entity": [CARRIER], **keys}


def told(recording):
    """What a recording says of each emitter's agent, in the form of EXPECTED."""
    names = [*(support.entity for support in recording.supports), None]
    return {
        recording.emitter_names[emitter]: [
            *(
                (recording.mode_names[recording.mode[frame, agent]], names[recording.support[frame, agent]])
                for frame in (6, 20)
            ),
            *set(recording.aloft[:, agent].tolist()),
        ]
        for agent, emitter in enumerate(recording.emitter)
    }


def arrays_of(recording, folder):
    sim_core.save_recording(recording, folder / "good.npz")
    with np.load(folder / "good.npz") as file:
        return dict(file)


def loaded(arrays, folder):
    np.savez(folder / "take.npz", **arrays)
    return sim_core.load_recording(folder / "take.npz")


def in_format_2(recording, folder):
    arrays = arrays_of(recording, folder)
    header = json.loads(arrays["header"].tobytes()) | {"format": 2}
    del header["supports"], header["has_transitions"]
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    for number, rows in enumerate((slice(32), slice(32, None))):
        arrays[f"{number}/aloft"] = recording.aloft[rows]
    is_new = ("mode", "support", "transitions")
    return loaded(
        {name: each for name, each in arrays.items() if not any(part in name for part in is_new)}, folder
    )


@pytest.fixture(scope="module")
def recording():
    return run(**zoo())


def test_each_agent_has_its_mode_and_its_support(recording):
    assert told(recording) == EXPECTED
    assert {support.entity for support in recording.supports} <= set(recording.entity_names)


def test_walkers_store_neither():
    walkers = run(frames=2, emitter=[{"brain": "idle", "points": [[0, 0]]}])
    assert not walkers.storage.has_channel("mode") and not walkers.storage.has_channel("support")
    assert walkers.mode_names[walkers.mode[0, 0]] == "walking" and walkers.support[0, 0] == -1


def test_they_survive_a_file_and_slicing(recording, tmp_path):
    assert told(loaded(arrays_of(recording, tmp_path), tmp_path)) == EXPECTED
    assert {
        name: each for part in agent_batches(recording, 3) for name, each in told(part).items()
    } == EXPECTED
    assert told(select_agents(recording, np.array([4, 7]))) == {
        name: EXPECTED[name] for name in ("led", "held")
    }
    on_bones = dataclasses.replace(
        recording, supports=(Support("Cart", "Seat"), Support("horse 0001", "Spine"))
    )
    assert loaded(arrays_of(on_bones, tmp_path), tmp_path).supports == on_bones.supports


def test_a_lock_keeps_them_among_other_agents(recording):
    crowd = {"name": "more", "brain": "led", "points": [[30, 0], [40, 0]]}
    locks = dict.fromkeys(("fish", "perched", "pinned", "held"), recording)
    again = told(run(**zoo(locks, [crowd])))
    assert {name: again[name] for name in EXPECTED} == EXPECTED


def test_a_fix_retimes_them():
    fixes = [{"agent": f"{name} 0001", "delay": 12} for name in ("led", "perched")]
    late = {name: [first, first, is_aloft] for name, (first, _, is_aloft) in EXPECTED.items()}
    assert told(run(**zoo(fix=fixes))) == late


def test_csv_has_them_last_and_leaves_a_property_its_name(tmp_path):
    shot = zoo(record=["mode"])
    shot["brain"] = BRAINS | {"fish": creature(body="swimmer", mode=3)}
    sim_core.save_csv(run(**shot), tmp_path / "zoo.csv")
    with open(tmp_path / "zoo.csv", encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    assert list(rows[0])[-4:] == ["clip", "mode", "agent.mode", "support"] and rows[0]["mode"] == "3"
    for index, frame in enumerate(("7", "21")):
        found = {
            row["emitter"]: (row["agent.mode"], row["support"] or None)
            for row in rows
            if row["frame"] == frame
        }
        assert found == {name: each[index] for name, each in EXPECTED.items()}


def test_aloft_in_format_2_becomes_the_mode_of_the_body_where_that_is_known(recording, tmp_path):
    def modes(recording):
        return [each[1][0] for each in told(recording).values()]

    old = in_format_2(recording, tmp_path)
    np.testing.assert_array_equal(old.aloft, recording.aloft)
    assert old.transitions is None and old.supports == ()
    assert modes(old) == ["flying" if is_aloft else "walking" for *_, is_aloft in EXPECTED.values()]
    known = ["swimming", "flying", "ballistic", "walking", "walking", "flying", "walking", "ballistic"]
    assert modes(run(**zoo(dict.fromkeys(BRAINS, old)))) == known
    shot = zoo()
    shot["brain"] = BRAINS | {"fish": brain(s=state(brain="fins")), "fins": BRAINS["fish"]}
    debugged = sim_core.simulate(scene_of(**shot), debug=True)
    assert modes(in_format_2(debugged, tmp_path)) == known


def test_a_released_recording_has_modes():
    old = sim_core.load_recording(FIXTURES / "square.npz")
    assert old.aloft.any() and old.transitions is None
    np.testing.assert_array_equal(old.mode, old.aloft * old.mode_names.index("flying"))


@pytest.fixture(scope="module")
def changing():
    clips = {name: {"duration": 2} for name in "AB"}
    states = brain(
        a=state(way("b", "wait(0.5)"), clip="A"), b=state(way("a", "wait(0.5)", blend=1), clip="B")
    )
    crowd = {"brain": "b", "character": "c", "points": [[0, 0], [2, 0]]}
    return run(frames=30, emitter=[crowd], brain={"b": states}, character={"c": {"idle": "A", "clip": clips}})


def test_transitions_survive_a_file(changing, tmp_path):
    assert changing.transitions.agent.tolist() == [0, 0, 1, 1]
    np.testing.assert_equal(loaded(arrays_of(changing, tmp_path), tmp_path).transitions, changing.transitions)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("transitions/agent", [0, 0, 2, 2]),
        ("transitions/agent", [1, 1, 0, 0]),
        ("transitions/layer", [0, 0, 0, 2]),
        ("transitions/layer", [0, 0, 0]),
        ("transitions/from_clip", [0, 1, 0, -2]),
        ("transitions/to_clip", [1.0, 0, 1, 0]),
        ("transitions/frame", [12, 12, 12, 24]),
        ("transitions/frame", [12, 24, 12, 30]),
        ("transitions/start", [8, 9.0, 8, 20]),
        ("transitions/start", [8, 20, 8, np.nan]),
        ("transitions/length", [1, 1, 1, 1e9]),
        ("transitions/length", [1, 1, 1, -1.0]),
        ("0/mode", [[0, 8]]),
        ("0/support", [[0, 1]]),
        ("0/blend", [[0, np.inf]]),
    ],
)
def test_a_damaged_table_is_named(changing, tmp_path, name, values):
    with pytest.raises(sim_core.HanibalError, match=f'take.npz is damaged.*"{name}" does not fit.*Simulate'):
        loaded(arrays_of(changing, tmp_path) | {name: np.array(values)}, tmp_path)
