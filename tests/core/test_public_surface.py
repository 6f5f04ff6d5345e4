"""What the manual promises to scripts, feature sets, brains and command lines keeps working.

These tests use public entry points only, so they hold however the modules behind them are arranged.
"""

import pkgutil
import re
import types
from contextlib import suppress

import pytest

import hanibal
from hanibal import sim_core
from support.public_surface import (
    FIXTURES,
    PINNED,
    command_breaks,
    member_breaks,
    module_breaks,
    script_target,
    signature_breaks,
)

SHOT = """
frames = 6

[[emitter]]
brain = "walker"
points = [[0, 0]]

[[emitter]]
brain = "napper"
points = [[0, 5]]

[[outcome]]
kind = "survivors"
min = 1

[[vary]]
setting = "seed"

[brain.walker]
start = "stand"

[brain.walker.state.stand]
perform = "{perform}"

[[brain.walker.state.stand.transition]]
to = "go"
when = "time > 0.1"

[brain.walker.state.go]

[[brain.walker.state.go.transition]]
to = "stand"
when = "time > 9"

[brain.napper]
kind = "goals"

[[brain.napper.rule]]
goal = "nap"

[brain.napper.goal.nap]
achieved = "time > 0.1"
"""


def load_shot(folder, perform=""):
    path = folder / "shot.toml"
    path.write_text(SHOT.format(perform=perform), encoding="utf-8")
    return sim_core.load_scene(path)


def run_hanibal_sim(capsys, *arguments):
    with suppress(SystemExit):
        pkgutil.resolve_name(script_target("hanibal-sim"))(list(arguments))
    return capsys.readouterr().out


@pytest.fixture
def install():
    """Returns a function that adds a feature set with the given `register`, until the test ends."""
    module = types.ModuleType("studio")

    def add(register):
        module.register = register
        sim_core.add_feature_set(module)

    yield add
    sim_core.remove_feature_set(module)


def test_the_packages_keep_their_names_and_signatures():
    assert member_breaks("hanibal", hanibal) + module_breaks("sim_core", sim_core) == []
    assert issubclass(sim_core.HanibalError, ValueError)


def test_a_simulation_and_its_recording_keep_their_members(tmp_path):
    scene = load_shot(tmp_path)
    simulation = sim_core.Simulation(scene)
    while not simulation.finished:
        simulation.step()
    recording = simulation.recording()
    assert isinstance(scene, sim_core.Scene) and isinstance(recording, sim_core.Recording)
    assert member_breaks("simulation", simulation) == []
    assert member_breaks("outcome", simulation.outcomes[0]) == []
    assert member_breaks("recording", recording) == []
    (unused,) = (each for each in recording.unused if each[0] == "walker")
    assert member_breaks("unused", unused) == []
    assert tuple(unused) == ("walker", "go", 1, "stand")


def test_supports_and_transitions_keep_their_members(tmp_path):
    recording = sim_core.simulate(load_shot(tmp_path, "bind(self)"))
    assert member_breaks("support", recording.supports[0]) == []
    assert member_breaks("transitions", recording.transitions) == []


def test_an_inspection_keeps_its_members(tmp_path):
    inspection = sim_core.inspect_agent(sim_core.simulate(load_shot(tmp_path), debug=True), 0, 6)
    assert member_breaks("inspection", inspection) == []
    assert member_breaks("fired", inspection.fired[0]) == []
    assert member_breaks("stack_level", inspection.stack[0]) == []
    assert tuple(inspection.stack[0]) == ("walker", "go")


def test_the_reasoning_of_goal_and_fuzzy_brains_keeps_its_members():
    recording = sim_core.simulate(sim_core.load_scene(FIXTURES / "minds.toml"), debug=True)
    (forager,), (diner,) = (sim_core.inspect_agent(recording, agent, 16).reasoning for agent in (0, 2))
    assert member_breaks("reasoning", forager) == []
    assert member_breaks("goal", forager.executing) + member_breaks("goal", forager.queue[0]) == []
    assert member_breaks("fuzzy_input", dict(diner.inputs)["energy"]) == []
    assert member_breaks("behaviour", diner.behaviours[0]) == []


def test_an_ended_goal_keeps_its_members(tmp_path):
    inspection = sim_core.inspect_agent(sim_core.simulate(load_shot(tmp_path), debug=True), 1, 6)
    assert member_breaks("ended_goal", inspection.reasoning[0].ended) == []


def test_the_results_of_the_director_keep_their_members(tmp_path):
    scene = load_shot(tmp_path)
    directed = sim_core.direct(scene, workers=0)
    assert member_breaks("directed", directed) == []
    for take in (directed.take, *sim_core.takes(scene, 1, workers=0)):
        assert member_breaks("take", take) + member_breaks("outcome", take.outcomes[0]) == []


def test_a_feature_set_keeps_its_registry_and_its_call(install, tmp_path):
    breaks = {}

    def register(registry):
        breaks["registry"] = member_breaks("registry", registry)
        breaks["for_agents"] = member_breaks("registry", registry.for_agents)

        @registry.for_agents.action("probe")
        def probe(call):
            """Compares the call with the pinned one."""
            breaks["call"] = member_breaks("call", call)

    install(register)
    sim_core.simulate(load_shot(tmp_path, "probe()"))
    assert breaks == {"registry": [], "for_agents": [], "call": []}


def test_a_feature_set_can_name_every_type(install, capsys):
    results, parameters = PINNED["types"]["values"], PINNED["types"]["parameters_only"]

    def probe(call, *arguments):
        """Does nothing."""

    def register(registry):
        for number, kind in enumerate(results):
            registry.sense(f"gives_{number}", kind)(probe)
        for number, kind in enumerate(results + parameters):
            registry.sense(f"takes_{number}", "number", value=kind)(probe)

    install(register)
    listed = re.findall(r"`(?:gives|takes)_\d+\(", run_hanibal_sim(capsys, "functions"))
    assert len(listed) == 2 * len(results) + len(parameters)


def test_brains_keep_their_functions(capsys):
    listed = set()
    for forms, result in re.findall(r"^\| (`.*?`) \|(.*?)\|", run_hanibal_sim(capsys, "functions"), re.M):
        suffix = f" -> {result.strip()}" if result.strip() else ""
        listed |= {form + suffix for form in re.findall(r"`(.*?)`", forms)}
    assert [line for line in PINNED["brains"]["functions"] if line not in listed] == []


@pytest.mark.parametrize("command", [each for each in PINNED["commands"] if each.startswith("hanibal-sim ")])
def test_hanibal_sim_keeps_its_commands_and_flags(command, capsys):
    assert command_breaks(command, run_hanibal_sim(capsys, command.split()[1], "--help")) == []


@pytest.mark.parametrize(
    ("function", "is_compatible"),
    [
        (lambda a, b=1, *, c=False: None, True),
        (lambda a, b=1.0, new=0, *, other=0, c=False: None, True),
        (lambda a=0, b=1, c=False: None, True),
        (lambda a, b=1: None, False),
        (lambda a, b=1, **c: None, False),
        (lambda renamed, b=1, *, c=False: None, False),
        (lambda b=1, a=0, *, c=False: None, False),
        (lambda a, new=0, b=1, *, c=False: None, False),
        (lambda a, *, b=1, c=False: None, False),
        (lambda a, /, b=1, *, c=False: None, False),
        (lambda a, b=2, *, c=False: None, False),
        (lambda a, b, *, c=False: None, False),
        (lambda a, b=1, *, c=0: None, False),
        (lambda a, b=1, *, c=False, new: None, False),
    ],
)
def test_a_signature_may_grow_but_not_change(function, is_compatible):
    assert (not list(signature_breaks("f(a, b=1, *, c=False)", function))) == is_compatible
