"""The fuzzy expert system, against scikit-fuzzy."""

import functools
import operator
import re

import numpy as np
import pytest
import skfuzzy
from skfuzzy import control

from hanibal import sim_core
from hanibal.sim_core.simulation.compiled_scene import problems_in
from support.shots import run, scene_of
from support.thinkers import brain, shot_of, state, states_of, way

GRID = np.linspace(-10, 30, 2001)  # Corners lie on it.
HALVES = {"low": [0, 0, 1], "high": [0, 1, 1]}


def random_terms(chance, count):
    terms = {}
    for number in range(count):
        places = np.sort(chance.choice(np.arange(-12, 33), chance.integers(3, 7), replace=False)).tolist()
        degrees = [*chance.uniform(0.1, 1, len(places) - 1).tolist(), 0]
        terms[f"t{number}"] = (
            places if len(places) < 5 else [list(each) for each in zip(places, degrees, strict=True)]
        )
    return terms


def sampled(term):
    if isinstance(term[0], list):
        return np.interp(GRID, *zip(*term, strict=True))
    return (skfuzzy.trimf if len(term) == 3 else skfuzzy.trapmf)(GRID, term)


def random_premise(chance, inputs, depth):
    """In our words, and in the peer's objects."""
    if not depth:
        name = f"x{chance.integers(len(inputs))}"
        term = f"t{chance.integers(3)}"
        own = inputs[name][term]
        return (f"{name} is not {term}", ~own) if chance.random() < 0.2 else (f"{name} is {term}", own)
    word, join = [("and", operator.and_), ("or", operator.or_)][chance.integers(2)]
    texts, parts = zip(
        *(random_premise(chance, inputs, chance.integers(depth)) for _ in range(2)), strict=True
    )
    text, joined = f"({f' {word} '.join(texts)})", functools.reduce(join, parts)
    return (f"not {text}", ~joined) if chance.random() < 0.3 else (text, joined)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("seed", range(12))
def test_outputs_agree_with_scikit_fuzzy(seed):
    chance, tables, variables = (
        np.random.default_rng(seed),
        {"input": {}, "output": {}},
        {"input": {}, "output": {}},
    )
    for role, make, names in (
        ("input", control.Antecedent, "x0 x1 x2"),
        ("output", control.Consequent, "y0 y1"),
    ):
        for name in names.split():
            terms = random_terms(chance, 3 if role == "input" else 4)
            tables[role][name], variables[role][name] = {"range": [-10, 30], "terms": terms}, make(GRID, name)
            for term, corners in terms.items():
                variables[role][name][term] = sampled(corners)
    ours, theirs = [], []
    for _ in range(6):
        (text, premise), weight = (
            random_premise(chance, variables["input"], 2),
            round(chance.uniform(0.2, 1), 2),
        )
        ends = {name: f"t{chance.integers(4)}" for name in variables["output"]}
        ours.append({"when": text, "then": " and ".join(map(" is ".join, ends.items())), "weight": weight})
        theirs.append(
            control.Rule(premise, [variables["output"][name][term] % weight for name, term in ends.items()])
        )
    ours.append({"when": "x0 is not t0", "then": "y0 is t0", "enabled": False})
    main = brain({name: {"min": -14, "max": 34} for name in tables["input"]}, s={}) | {
        "fuzzy": tables | {"rule": ours}
    }
    recorded = run(
        **shot_of(main, count=300, frames=1) | {"record": [*tables["input"], "y0", "y1"]}
    ).properties
    peer = control.ControlSystemSimulation(control.ControlSystem(theirs), cache=False)
    for agent in (0, 1, 127, 128, 255, 299):  # at the ends of the kernel's blocks
        for each in peer.ctrl.antecedents:
            peer.input[each.label] = float(recorded[each.label][0, agent])
        peer.compute()
        for name in ("y0", "y1"):
            assert recorded[name][0, agent] == pytest.approx(peer.output.get(name, -10), abs=0.002)


def system(*rules, x=0.25, inputs=(), outputs=(), **keys):
    fuzzy = {
        "input": {"x": {"terms": HALVES} | dict(inputs)},
        "output": {"y": {"terms": HALVES} | dict(outputs)},
        "rule": [{"when": when, "then": then} for when, then in rules],
    }
    return brain({"x": x}, s={}) | {"fuzzy": fuzzy | keys}


def output_of(main, frames=1, count=1):
    return run(**shot_of(main, count=count, frames=frames) | {"record": ["y"]}).properties["y"]


def test_with_no_rule_firing_an_output_is_its_default():
    assert output_of(system(("x is high", "y is high"), x=0)) == 0
    assert output_of(system(("x is high", "y is high"), x=0, outputs={"default": 0.5})) == 0.5
    assert output_of(system(("x is high", "y is high"), x=1)) == pytest.approx(2 / 3)


@pytest.mark.parametrize(("x", "fires"), [(0.199, False), (0.2, True), (0.6, True), (0.601, False)])
def test_an_upright_edge_belongs_to_its_term(x, fires):
    box = {"terms": {"box": [0.2, 0.2, 0.6, 0.6]}}
    assert output_of(system(("x is box", "y is box"), x=x, inputs=box, outputs=box)) == pytest.approx(
        0.4 * fires
    )


@pytest.mark.parametrize("premise", ["x is high", "x is not low", "not (x is low and x is low)"])
def test_a_sensor_that_is_off_affirms_nothing(premise):
    values = output_of(system((premise, "y is high"), x=1, inputs={"on": "time < 0.05"}), frames=3)
    assert values.ravel().tolist() == pytest.approx([2 / 3, 2 / 3, 0])


def test_a_rule_reads_the_same_as_textbooks_print_it():
    typed = ("IF x IS high AND\n  NOT x IS low", "THEN y IS high")
    assert output_of(system(typed)) == output_of(system(("x is high and not x is low", "y is high"))) > 0


def test_the_perception_loop_has_its_rate_and_each_agent_its_own_beat():
    rules = ("x is high", "y is high"), ("x is low", "y is low")
    values = output_of(system(*rules, inputs={"value": "time / 10"}, every=0.25), frames=60, count=30)
    beats = [np.flatnonzero(np.diff(own)) for own in values.T]
    assert all(set(np.diff(own)) == {6} for own in beats) and len({own[0] for own in beats}) >= 5


def test_a_state_machine_can_use_the_outputs():
    main = system(("x is high", "y is high"), ("x is low", "y is low"), x={"min": 0, "max": 1})
    main["state"] = {"calm": state(way("upset", "y > 0.5")), "upset": {}}
    recording = run(**shot_of(main, count=40))
    assert ((states_of(recording)[-1] == "upset") == (recording.properties["x"][0] > 0.5)).all()


def test_the_debugger_shows_degrees_and_strengths():
    main = system(("x is high", "y is high"), ("x is low", "y is low"), inputs={"on": "time < 0.05"})
    main["fuzzy"]["rule"][1]["weight"] = 0.5
    recording = sim_core.simulate(scene_of(**shot_of(main)), debug=True)
    first, last = (sim_core.inspect_agent(recording, 2, frame).reasoning[0] for frame in (1, 4))
    assert first.inputs == (("x", (0.25, {"low": 0.75, "high": 0.25})),) and first.strengths == (0.25, 0.375)
    assert last.inputs[0][1].value is None and last.strengths == (0, 0)


@pytest.mark.parametrize(
    ("main", "message"),
    [
        (
            system(("x is hihg", "y is low")),
            'rule 1, when, line 1, column 6: "x" has no term "hihg". Did you mean "high"',
        ),
        (system(("x is low", "z is low")), 'fuzzy rule 1, then, line 1, column 1: there is no output "z"'),
        (system(("y is low", "y is low")), '"y" is no input. Add an input whose value is "y"'),
        (system(("x > 3", "y is low")), "write a variable and one of its terms"),
        (system(("", "y is low")), "write a variable and one of its terms"),
        (system(("x is low", "y is not low")), 'a rule cannot conclude "is not"'),
        (system(("x is low", "y is low or y is high")), 'Join several with "and"'),
        (system(inputs={"terms": {"t": [0, 0.8, 0.5]}}), 'input "x", terms: "t" goes back from 0.8 to 0.5'),
        (system(inputs={"terms": {"t": [0, 1]}}), '"t" is no membership function. Write a triangle'),
        (system(inputs={"terms": {"t": [[0, 0], [1, 2]]}}), '"t" has a degree of 2'),
        (system(inputs={"terms": {"t": [0, float("nan"), 1]}}), '"t" holds a NaN'),
        (system(inputs={"terms": {"t": [5, 6, 7]}}), '"t" is 0 from 0 to 1. Move it, or widen the "range"'),
        (system(inputs={"terms": {}}), 'give it from 1 to 16 "terms"'),
        (system(inputs={"range": [1, 0]}), '"range" must be two numbers, the lower first'),
        (system(inputs={"value": "position"}), 'input "x", value, line 1, column 1: this is a vector'),
        (system(outputs={"terms": {"t": [0.5, 0.5, 0.5]}}), 'the term "t" has no width'),
        (system(outputs={"threshold": 2}), '"threshold" is 2, but must be at most 1'),
    ],
)
def test_a_fault_names_its_place_and_the_remedy(main, message):
    with pytest.raises(sim_core.HanibalError, match=re.escape(message)):
        run(**shot_of(main))


def test_an_output_that_no_rule_concludes_is_a_warning():
    (problem,) = problems_in(scene_of(**shot_of(system())))
    assert (problem.part, problem.is_error) == ('output "y"', False)
