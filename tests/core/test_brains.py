import math

import numpy as np
import pytest

from hanibal import sim_core
from support.shots import run, scene_of, target

ROW = [[2 * place, 0] for place in range(8)]


def shot(states, properties, points=ROW, frames=4, **keys):
    return {
        "frames": frames,
        "record": list(properties),
        "emitter": [{"brain": "b", "points": points}],
        "brain": {"b": {"properties": properties, "state": states}},
        **keys,
    }


def states_on(recording, frame):
    return [recording.state_names[state] for state in recording.state[frame]]


@pytest.mark.parametrize(
    "expression",
    [
        "1 + 2 * x - x / 4",
        "-x ** 2 + +x",
        "x // 3 + -x % 3",
        "x if x > 5 else -1",
        "1 if 2 < x <= 8 != x else 0",
        "1 if x == 0 or 10 / x > 2 and not x == 4 else 0",
        "1 / x if x != 0 else 0",
        "1 if 0 < x < 20 / x else 0",
        "min(x, 5) + max(x, 3) + abs(3 - x) + sqrt(x) + sin(x) * cos(x)",
    ],
)
def test_an_expression_gives_each_agent_what_python_gives(expression):
    recording = run(**shot({"s": {"perform": f"x = position.x\ny = {expression}"}}, {"x": 0, "y": 0}))
    functions = {"sqrt": math.sqrt, "sin": math.sin, "cos": math.cos}
    expected = [eval(expression, functions, {"x": float(x)}) for x, _ in ROW]  # noqa: S307
    np.testing.assert_allclose(recording.properties["y"][1], expected, rtol=1e-6)


def test_vectors_branches_and_switches():
    code = """
        y = length(2 * (position + vector(0, 3, 0)) / 2 - vector(position.x, 0, -4))
        if position.x < 3:
            far = False
        elif position.x < 7:
            y += clamp(position.x, 0, 5)
        else:
            y = 0
    """
    recording = run(**shot({"s": {"perform": code}}, {"y": 0, "far": True}))
    assert recording.properties["y"][1].tolist() == [5, 5, 9, 10, 0, 0, 0, 0]
    assert recording.properties["far"][1].tolist() == [0, 0, 1, 1, 1, 1, 1, 1]


def test_a_tick_performs_then_leaves_then_enters():
    def noting(first):
        return {key: f"log = log * 10 + {first + n}" for n, key in enumerate(("enter", "perform", "leave"))}

    states = {"a": noting(1) | {"transition": [{"to": "b"}]}, "b": noting(4)}
    recording = run(**shot(states, {"log": 0}))
    assert recording.properties["log"][:, 0].tolist() == [1, 1234, 12345, 123455]


def test_the_highest_priority_wins_and_ties_are_drawn_by_the_seed():
    ways = [{"to": "low"}, {"to": "never", "when": "False", "priority": 9}]
    ways += [{"to": name, "when": "position.x > 0", "priority": 2} for name in ("heads", "tails")]
    states = {"s": {"transition": ways}, "low": {}, "never": {}, "heads": {}, "tails": {"stop": True}}
    first, second = (
        states_on(run(**shot(states, {}, [[x, 0] for x in range(401)], seed=seed)), 1) for seed in (1, 2)
    )
    assert first[0] == "low"
    assert set(first[1:]) == {"heads", "tails"}
    assert 160 < first.count("heads") < 240
    assert first != second


def test_state_time_counts_from_entering():
    states = {
        name: {"transition": [{"to": other, "when": "state_time >= 0.5"}]} for name, other in ("ab", "ba")
    }
    changes = np.flatnonzero(np.diff(run(**shot(states, {}, frames=40)).state[:, 0])) + 1
    assert changes.tolist() == [12, 24, 36]


def test_chance_is_per_second_and_each_call_draws_afresh():
    states = {
        "a": {
            "perform": "x = random(0, 1)\ny = random(0, 1)",
            "transition": [{"to": "b", "when": "chance(0.7)"}],
        },
        "b": {},
    }
    recording = run(**shot(states, {"x": 0, "y": 0}, [[x, 0] for x in range(3000)], frames=25))
    assert states_on(recording, 24).count("a") / 3000 == pytest.approx(math.exp(-0.7), abs=0.03)
    x, y = recording.properties["x"], recording.properties["y"]
    assert np.abs(np.corrcoef([x[1], y[1], x[2]]) - np.eye(3)).max() < 0.1


def test_a_brain_can_change_its_goal_by_name_and_remove_its_agent():
    states = {
        "out": {
            "enter": 'goal = "far"',
            "perform": "seek(goal, 2)",
            "transition": [{"to": "back", "when": "distance(goal) == 0"}],
        },
        "back": {"perform": "seek(vector(0, 0, 0), 2)\nif distance(vector(0, 0, 0)) < 0.5:\n remove()"},
    }
    recording = run(**shot(states, {}, [[0, 0]], frames=250, target=[target(5, 0, "far")]))
    assert 4 < recording.position[:, 0, 0].max() < 5.5
    assert not recording.alive[-1, 0]
    assert np.linalg.norm(recording.position[-1, 0]) < 0.6


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import os", "line 1, column 1: brains cannot use this"),
        ("while True: pass", "line 1, column 1: brains cannot use this"),
        ("x = position.__class__", 'column 5: ".__class__" does not exist'),
        ("x = __import__('os')", 'unknown function "__import__"'),
        ("x = [1][0]", "brains cannot use this"),
        ("x = (lambda: 1)()", "brains cannot use this"),
        ("pass\nx = sped", 'line 2, column 5: unknown name "sped". Did you mean "speed"'),
        ("x = true", 'Did you mean "True"'),
        ("sek(position, 1)", 'Did you mean "seek"'),
        ("seek(1)", r"Write seek\(entity, speed\) or seek\(point, speed\)"),
        ("seek('home', 1)", 'no target or entity "home"'),
        ("x = position", "a vector, where a number is needed"),
        ("if x: pass", "a number, where True or False is needed"),
        ("x == 1", "that nothing uses"),
        ("dt = 1", "can only be read"),
        ("x = 1 +", "line 1, column 8: invalid syntax"),
        ("x = " + "-" * 100 + "1", "nested more than"),
        ("x = 9 ** 9 ** 9", "column 5: this power is too large"),
        ("x = " + "9" * 400, "use a number up to"),
    ],
)
def test_faulty_code_is_refused_before_it_runs(code, message):
    with pytest.raises(sim_core.HanibalError, match=f'Brain "b", state "s", perform, .*{message}'):
        scene_of(**shot({"s": {"perform": code}}, {"x": 0}))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1 / position.x", "1 / position.x has no finite value"),
        ("seek(position, sqrt(-1))", r"sqrt\(-1\) has no finite value"),
        ("x = 9 ** (position.x * 99)", "no finite value"),
        ("radius = -1", '"radius" must stay between'),
    ],
)
def test_a_fault_at_run_time_names_brain_state_line_and_frame(code, message):
    with pytest.raises(
        sim_core.HanibalError, match=f'Frame 13: Brain "b", state "s", perform, line 2: .*{message}'
    ):
        run(**shot({"s": {"perform": f"if time >= 0.5:\n  {code}"}}, {"x": 0}, frames=20))
