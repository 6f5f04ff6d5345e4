"""Outcomes, against what the recording shows; and what may vary."""

import dataclasses
import re

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.scene.parameters import search_parameters
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.shots import assert_same, box, scene_of, target, walkers
from support.thinkers import brain, state, states_of, way

FRAMES = 72


def shot(*outcomes, **changes):
    """Twelve walk east through a zone, and leave. Six others doze off one by one."""
    dozing = brain({"nap": {"min": 0, "max": 3}}, awake=state(way("asleep", "time > nap")), asleep={})
    return {
        "frames": FRAMES,
        "emitter": [
            walkers(name="west", polygon=box(-2, -2, 1, 2), count=12),
            {"name": "dozers", "brain": "dozing", "points": [[x, 6] for x in range(6)]},
        ],
        "target": [target(4, 0, remove=True)],
        "zone": [{"name": "middle", "position": [1.5, 0, 1], "scale": [2, 5, 2]}],
        "brain": {"dozing": dozing | {"shared": {"calm": 1}}},
        "outcome": list(outcomes),
    } | changes


def measured(*outcomes, **changes):
    simulation = sim_core.Simulation(scene_of(**shot(*outcomes, **changes)))
    while not simulation.finished:
        simulation.step()
    return simulation.outcomes, simulation.recording()


def test_each_ready_made_outcome_is_what_the_recording_shows():
    frames = (1, 30, 55, FRAMES)
    kinds = [
        {"kind": "in_zone", "zone": "middle"},
        {"kind": "in_state", "state": "asleep", "group": "dozers"},
        {"kind": "survivors", "group": "west"},
        {"kind": "survivors", "where": "position.y > 1"},
        {"measure": 'mean("dozers", other.position.x) + time'},
        {"kind": "reaches", "agents": "west 0003", "place": [2, 3]},
    ]
    outcomes, recording = measured(*(kind | {"frame": frame} for frame in frames for kind in kinds))
    for frame, found in zip(frames, np.reshape([each.value for each in outcomes], (4, -1)), strict=True):
        alive, (x, y, _) = recording.alive[frame - 1], recording.position[frame - 1].T
        so_far = recording.position[:frame, 2, :2][recording.alive[:frame, 2]]
        assert found.tolist() == pytest.approx(
            [
                (alive & (abs(x - 1.5) <= 1) & (abs(y) <= 2.5)).sum(),
                (states_of(recording)[frame - 1, 12:] == "asleep").mean(),
                alive[:12].sum(),
                (alive & (y > 1)).sum(),
                2.5 + (frame - 1) / 24,
                np.linalg.norm(so_far - [2, 3], axis=1).min(),
            ],
            abs=1e-5,
        )
    assert outcomes[-4].value < 12


def test_whoever_leaves_by_an_exit_has_reached_it():
    outcomes, recording = measured(
        *({"kind": "reaches", "agents": f"west {n}", "place": "goal"} for n in range(1, 13))
    )
    has_left = ~recording.alive[-1, :12]
    assert 0 < has_left.sum() < 12 and all(outcomes[agent].value == 0 for agent in np.flatnonzero(has_left))
    assert not all(each.is_met for each in outcomes)


@pytest.mark.parametrize(
    ("over", "value", "miss"),
    [
        ("every", 0, 0.4),
        ("any", 3, 0),
        ("mean", 1.8, 0.2),
        ("min", 0, 2),
        ("max", 3, 0),
        ("peak_frame", 4, 0),
    ],
)
def test_a_range_of_frames_becomes_one_value(over, value, miss):
    # On frames 1 to 5: 0, 2, 2, 3, 2.
    steps = "0 if time == 0 else 3 if round(time * 24) == 3 else 2"
    (found,), _ = measured({"measure": steps, "frames": [1, 5], "over": over, "min": 2}, frames=6)
    assert (found.value, found.miss) == pytest.approx((value, miss))


@pytest.mark.parametrize("fps", [10, 60])
def test_a_frame_is_measured_on_its_own_tick_at_any_frame_rate(fps):
    outcomes, _ = measured(
        {"measure": "time", "frames": [1, fps + 1], "over": "max"}, fps=fps, frames=fps + 1, preroll=0.5
    )
    assert outcomes[0].value == pytest.approx(1)


FROM_THE_SOUTH = {"position": [2.5, -4, 1], "look_at": [2.5, 6, 1], "width": 1, "aspect": 2}


@pytest.mark.parametrize(
    ("camera", "region", "count"),
    [
        ({}, [0, 0, 1, 1], 6),
        ({}, [0, 0, 0.4, 1], 2),
        ({}, [0, 0, 0.435, 1], 3),  # Only a shoulder shows.
        ({}, [0, 0.6, 1, 1], 6),  # Heads.
        ({}, [0, 0.7, 1, 1], 0),
        ({}, [0, 0, 1, 0.25], 0),
        ({"shift": [0.4, 0]}, [0, 0, 1, 1], 4),
        ({"look_at": [2.5, -9, 1]}, [0, 0, 1, 1], 0),
        (
            {"position": [0, 6, 9], "look_at": [0, 6, 0], "orthographic": True, "width": 3, "aspect": 1},
            [0, 0, 1, 1],
            2,
        ),
        (
            {
                "frames": [1, 3],
                "position": [[2.5, -4, 1], [22.5, -4, 1]],
                "look_at": [[2.5, 6, 1], [22.5, 6, 1]],
            },
            [0, 0, 1, 1],
            0,
        ),
    ],
)
def test_bodies_in_a_part_of_the_cameras_frame(camera, region, count):
    outcome = {"kind": "in_frame", "group": "dozers", "camera": FROM_THE_SOUTH | camera, "region": region}
    (found,), _ = measured(outcome, frames=3)
    assert (found.value, found.is_met) == (count, count == 0)


def test_measuring_changes_nothing_not_even_a_memory():
    watcher = brain({"knows": False}, s={"perform": 'knows = recalled("west") != None'}) | {
        "senses": ["sight", "memory"]
    }
    changes = {"brain": {"dozing": watcher}, "record": ["knows"]}
    looking = {
        "kind": "survivors",
        "group": "dozers",
        "where": 'sensed("west")',
        "frames": [1, FRAMES],
        "over": "max",
    }
    (found, _), recording = measured(
        looking, {"measure": '1 if claim("goal") else 0', "frames": [1, 9]}, **changes
    )
    assert found.value > 0
    assert_same(recording, measured(**changes)[1])


VARIED = [
    {"property": "wind.y", "range": [0, 4]},
    {"setting": "seed"},
    {"brain": "dozing", "property": "nap", "range": [0, 10]},
    {"brain": "dozing", "property": "calm", "range": [0, 2], "step": 0.25},
    {"emitter": "west", "property": "speed", "range": [1, 3]},
    {"emitter": "west", "setting": "count", "range": [2, 30]},
    {"emitter": "west", "setting": "start_frame", "range": [1, 9]},
    {"entity": "middle", "setting": "x", "range": [0, 7]},
    {"entity": "middle", "property": "strength", "range": [0, 1]},
    {"entity": "goal", "setting": "y", "range": [0, 2]},
    {"event": "gust", "setting": "frame", "range": [10, 50]},
    {"direction": "hush", "setting": "frame", "range": [10, 50]},
]
CUES = {
    "world": {"properties": {"wind": [1, 1, 1]}},
    "event": [{"name": "gust", "frame": 5, "do": "wind *= 2"}],
    "direction": [
        {"name": "hush", "frame": 5, "until": 9, "level": "direct", "state": "asleep", "group": "dozers"}
    ],
}


def test_all_that_varies_becomes_ordinary_values_and_survives_a_file(tmp_path):
    watching = {
        "kind": "in_frame",
        "camera": FROM_THE_SOUTH | {"look_at": [1 / 3, 6, 0.1]},
        "frames": [2, 9],
        "weight": 2,
    }
    scene = scene_of(**shot(watching, vary=VARIED, director={"seeds": 2}, **CUES))
    before, (dials, problems) = scene_document(scene), search_parameters(scene)
    directed = scene
    for dial in dials:
        directed = dial.write(directed, dial.value_at(0.5))
    sim_core.save_scene(directed, tmp_path / "directed.toml")
    loaded = sim_core.load_scene(tmp_path / "directed.toml")
    found = scene_document(loaded)
    assert not problems and found == scene_document(directed) and scene_document(scene) == before
    assert [dial.start for dial in search_parameters(loaded)[0]] == [
        2,
        5000,
        5,
        1,
        2,
        16,
        5,
        3.5,
        0.5,
        1,
        30,
        30,
    ]
    assert found["world"]["properties"]["wind"] == [1, 2, 1] and found["direction"][0]["until"] == 34
    assert found["brain"]["dozing"]["properties"]["nap"] == {"min": 3.5, "max": 6.5}
    assert found["zone"][0]["position"] == [3.5, 0, 1] and found["target"][0]["position"] == [4, 1]
    np.testing.assert_array_equal(loaded.outcomes[0].camera.rotation, directed.outcomes[0].camera.rotation)
    assert_same(sim_core.simulate(loaded), sim_core.simulate(directed))


def test_any_angle_comes_back_from_a_file_exactly(tmp_path):
    headings = np.random.default_rng(1).uniform(-360, 360, 300).tolist()
    scene = scene_of(**shot(entity=[{"heading": heading} for heading in headings]))
    sim_core.save_scene(scene, tmp_path / "shot.json")
    assert sim_core.load_scene(tmp_path / "shot.json").entities == scene.entities


FINE = {"kind": "survivors", "max": 3}
SPEED = {"emitter": "west", "property": "speed", "range": [1, 3]}


@pytest.mark.parametrize(
    ("outcomes", "varied", "message"),
    [
        ([FINE], [], "Nothing is allowed to vary"),
        ([{"kind": "survivors"}], [SPEED], "No outcome says what is wanted"),
        (
            [FINE, {"name": "Many", "kind": "survivors", "min": 9, "frames": [60, 72]}],
            [SPEED],
            'it wants at most 3, and "Many" wants at least 9 of the same',
        ),
        (
            [{"kind": "in_state", "state": "asleep", "min": 50}],
            [SPEED],
            "never above 1. A share is from 0 to 1",
        ),
        (
            [{"kind": "in_state", "state": "aslep", "min": 1}],
            [SPEED],
            'no agent has a state "aslep". Did you mean "asleep"',
        ),
        ([FINE | {"frame": 73}], [SPEED], "outside the shot, which is frames 1 to 72"),
        ([FINE | {"min": 4}], [SPEED], '"min" is 4 and "max" is 3'),
        (
            [FINE | {"where": "nop > 1"}],
            [SPEED],
            'Outcome "outcome 1", where, line 1, column 1: unknown name',
        ),
        ([{"measure": 'count("wset")', "max": 1}], [SPEED], 'Did you mean "west"'),
        ([{"kind": "in_zone", "max": 1}], [SPEED], '"zone" is missing'),
        ([{"max": 1}], [SPEED], 'give it a "measure", or a "kind"'),
        ([FINE], [SPEED, SPEED], 'Varying "west: speed": it is listed twice'),
        ([FINE], [SPEED | {"range": [0, 3]}], "it must stay between 0.16 and 99.84"),
        ([FINE], [SPEED | {"emitter": "east"}], 'there is no such emitter. Did you mean "west"'),
        ([FINE], [SPEED | {"property": "sped"}], 'Did you mean "speed"'),
        (
            [FINE],
            [{"brain": "pedestrian", "property": "speed", "range": [1, 2]}],
            "a preset cannot be changed",
        ),
        ([FINE], [{"emitter": "dozers", "setting": "count", "range": [1, 9]}], "one agent at each point"),
        ([FINE], [{"emitter": "west", "setting": "rate", "range": [1, 9]}], "it has no rate"),
        ([FINE], [{"property": "wind", "range": [1, 2]}], 'a part of a vector, such as "wind.x"'),
        ([FINE], [{"event": "gust", "setting": "frame", "range": [1.2, 1.7]}], "holds no multiple of 1"),
        ([FINE], [SPEED | {"property": "haste"}], "it is keyed"),
    ],
)
def test_what_cannot_be_directed_is_refused_before_any_simulation(outcomes, varied, message, tmp_path):
    keys = {"emitter": "west", "property": "haste", "frames": [1], "values": [1]}
    with pytest.raises(sim_core.HanibalError, match=re.escape(message)):
        sim_core.direct(
            scene_of(**shot(*outcomes, vary=varied, keys=[keys], **CUES)), store=tmp_path / "kept"
        )
    assert not (tmp_path / "kept").exists()


def test_a_faulty_outcome_only_warns_a_plain_bake():
    scene = scene_of(**shot({"measure": "nonsense"}, FINE, vary=[SPEED | {"emitter": "gone"}]))
    simulation = sim_core.Simulation(dataclasses.replace(scene, frames=1))
    simulation.step()
    assert len(simulation.warnings) == 2 and [each.name for each in simulation.outcomes] == ["outcome 2"]
