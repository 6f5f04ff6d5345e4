"""The column interpreter against the plain one, for every agent on every frame.

To hunt with more cases: HANIBAL_EXAMPLES=5000 pytest tests/core/test_reference.py
"""

import json
import os
from collections import Counter

import numpy as np
import pytest
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

from hanibal import sim_core
from support.random_brains import PROPERTIES, Writer
from support.reference import Entity, Fault, Reference
from support.shots import scene_of

SEEDS = st.integers(0, 2**32)


def examples(count):
    # A smaller seed is no simpler a case, so nothing is shrunk.
    return settings(max_examples=int(os.environ.get("HANIBAL_EXAMPLES", count)), phases=[Phase.generate])


def by_columns(scene):
    """The recording, and the frame of the fault if there is one."""
    simulation = sim_core.Simulation(scene)
    try:
        while not simulation.finished:
            simulation.step()
    except sim_core.HanibalError as error:
        assert "Tell whoever wrote it" not in str(error)
        return simulation.recording(), error.frame
    return simulation.recording(), None


def one_by_one(scene):
    """For each frame, every entity's state and properties; the frame of any fault; and what came up."""
    reference, frames = Reference(scene), []
    try:
        while reference.tick < scene.frames:
            reference.give_birth()
            seen = {each.name: (each.path, dict(each.now)) for each in reference.fixtures + reference.agents}
            reference.think()
            frames += [seen] * (reference.tick > 0)
    except Fault:
        return frames, reference.tick + 1, reference.events
    return frames, None, reference.events


def assert_agree(document):
    """Gives the reference's frames, and a count of what the case has reached."""
    scene = scene_of(**document)
    (recording, fault), (frames, expected_fault, events) = by_columns(scene), one_by_one(scene)
    assert fault == expected_fault
    assert len(recording.alive) == len(frames)
    emitters = [recording.emitter_names[emitter] for emitter in recording.emitter]
    agents = list(zip(emitters, recording.birth_number.tolist(), strict=True))
    names = [*agents, *recording.entity_names[len(agents) :]]

    def assert_equal(found, expected, what):
        if what[1] == "pal":
            # The recording has no name for an agent that is in none of its frames.
            expected = [each.name if isinstance(each, Entity) else None for each in expected]
            expected = [names.index(each) if each in names else -1 for each in expected]
        if found.dtype.kind == "f":
            is_equal = np.allclose(found.ravel(), np.ravel(expected), rtol=2e-7, atol=1e-9)
        else:
            is_equal = found.tolist() == expected
        assert is_equal, f"{what}: {found.tolist()}, against {expected}"

    for frame, seen in enumerate(frames):
        alive = np.flatnonzero(recording.alive[frame])
        states = {agents[agent]: recording.state_names[recording.state[frame, agent]] for agent in alive}
        assert states == {name: path for name, (path, _) in seen.items() if path}, frame
        for name in PROPERTIES:
            expected = [seen[agents[agent]][1][name] for agent in alive]
            assert_equal(recording.properties[name][frame, alive], expected, (frame, name))
            owners = ("Door", "Gate", "world", *scene.brains)
            found = np.array([recording.shared[f"{owner}.{name}"][frame] for owner in owners])
            assert_equal(found, [seen[owner][1][name] for owner in owners], (frame, name, owners))
    return frames, events + Counter(fault=fault is not None)


def assert_case_agrees(document):
    note(json.dumps(document))
    return assert_agree(document)


@examples(120)
@given(SEEDS)
def test_expressions_of_every_type_agree(seed):
    assert_case_agrees(Writer(seed).scene_of_expressions())


@pytest.mark.long
@examples(80)
@given(SEEDS)
def test_expressions_that_may_fault_do_so_on_the_same_frame(seed):
    assert_case_agrees(Writer(seed, risk=0.04).scene_of_expressions())


@examples(30)
@given(SEEDS)
def test_hierarchic_brains_agree(seed):
    assert_case_agrees(Writer(seed).scene_of_brains())


@pytest.mark.long
@examples(20)
@given(SEEDS)
def test_brains_that_may_fault_do_so_on_the_same_frame(seed):
    assert_case_agrees(Writer(seed, risk=0.02).scene_of_brains())


def test_the_random_cases_reach_what_they_are_for():
    runs = [one_by_one(scene_of(**Writer(seed).scene_of_brains())) for seed in range(15)]
    assert sum(fault is not None for _, fault, _ in runs) <= 1
    reached = Counter(event for _, _, events in runs for event in +events)
    wanted = ("tie", "interrupt", "return", "waiting to return", "contested assignment", "contested claim")
    assert [event for event in (*wanted, "release", "removal") if reached[event] < 2] == []
    assert any(path.count("/") == 2 for frames, _, _ in runs for path, _ in frames[-1].values())

    runs = [one_by_one(scene_of(**Writer(seed, risk=0.04).scene_of_expressions())) for seed in range(40)]
    assert 6 <= sum(fault is not None for _, fault, _ in runs) <= 24
    numbers = [{now["y"] for path, now in frames[-1].values() if path} for frames, _, _ in runs if frames]
    assert sum(len(values) > 2 for values in numbers) > len(numbers) / 2


@pytest.mark.parametrize(
    "code",
    [
        "x = 1 / (position.x - 2)",
        "x = 1 // 0",
        "x = x % 0",
        "x = (-2) ** (x / 99)",
        "x = log(position.y)",
        "x = 1e30 * position.x",
        "v = v / 0",
        "m = skew @ translation(vector(1e30, 1e30))",
        "pal = None\nx = pal.x",
        "pal = None\npal.x = 1",
        "x = pal.speed",
        "pal.speed = 1",
        'word = "sad"\nmood = word',
        'word = "sad"\nworld.mood = word',
        "radius = 0",
        "self.speed += 99",
        "world.x += 1e29",
        "world.v *= 1e3",
        "world.x /= 0",
        'x = total("agents", 1e29)',
        'x = mean("agents", 1 / other.position.x)',
        "remove(pal)",
    ],
)
def test_each_kind_of_fault_stops_both(code):
    writer = Writer(1)
    brains = writer.one_state("", leave=code, transition=[{"to": "s1", "when": "time > 0.15"}])
    frames, events = assert_agree(writer.scene(brains, 9))
    assert events["fault"]
    assert frames


def test_a_radius_includes_its_end():
    """The square of sqrt(3) is a little below 3."""
    writer = Writer(1)
    code = 'y = count("agents", length(nearest("agents").position - position))'
    document = writer.scene(writer.one_state(code), 2)
    document["emitter"] = [{"name": "red", "brain": "top", "points": [[0, 0, 0], [1, 1, 1]]}]
    frames, _ = assert_agree(document)
    assert frames[1]["red", 0][1]["y"] == 1
