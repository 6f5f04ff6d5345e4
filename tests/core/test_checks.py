"""The table of checks in docs/brains.md."""

import re
from pathlib import Path

import pytest

from hanibal import sim_core
from hanibal.sim_core.scene_file.read_scene import read_scene
from hanibal.sim_core.simulation.compiled_scene import problems_in
from support.shots import scene_of
from support.thinkers import brain, doing, shot_of, state, way

STOP = {"stop": True}
ENDLESS = {"c": brain(s={})}


def problems(shot):
    return problems_in(read_scene(shot, Path()))


def with_character(shot):
    shot["emitter"][0]["character"] = "p"
    return shot | {"character": {"p": {"clip": {"Wave": {"duration": 1}}}}}


def calling(name, **keys):
    return brain(a=state(way("end"), brain=name, **keys), end=STOP)


ERRORS = [
    (shot_of(doing("x = (", x=0)), "b", "s", "line 1, column 5"),
    (shot_of(doing("x = sped", x=0)), "b", "s", 'Did you mean "speed"'),
    (
        shot_of(brain(s=state(way("s", "True", "speed")))),
        "b",
        "s",
        "transition 1, condition 2.*True or False",
    ),
    (shot_of(brain(s=state(way("s", do="speed = True")))), "b", "s", "transition 1, do.*a number is needed"),
    (shot_of(calling("b")), "b", "a", "never end"),
    (shot_of(calling("c"), ENDLESS), "b", "a", '"c" cannot stop'),
    (with_character(shot_of(brain(s={"clip": "wave"}))), "b", "s", 'no clip "wave". Did you mean "Wave"'),
    (
        with_character(shot_of(calling("c", clip="Nod"), {"c": brain(s=state(way("z")), z=STOP)})),
        *("b", "a", 'no clip "Nod"'),
    ),
    (
        shot_of(calling("c") | {"properties": {"x": 0}}, {"c": brain({"x": True}, z=STOP)}),
        *("c", None, '"x" is True or False here, but a number under "b"'),
    ),
    (shot_of(doing('seek("Door", 1)')), "b", "s", 'no target or entity "Door"'),
    (shot_of(doing("pass", home={"type": "entity", "default": "Door"})), "b", None, '"home".*"Door"'),
    (
        shot_of(doing("pass") | {"shared": {"home": {"type": "entity", "default": "Door"}}}),
        *("b", None, '"home".*"Door"'),
    ),
    (shot_of(doing("pass"), {"spare": doing("x = (")}), "spare", "s", "line 1"),
    (shot_of(doing("seek(goal, 1)")), None, None, 'Emitter "e" has no goal'),
    (shot_of(doing("pass"), world={"perform": "seek(position, 1)"}), None, None, "The world.*only an agent"),
]
WARNINGS = [
    (shot_of(brain(s={}, lost=state(way("s")))), "b", "lost", "nothing leads here"),
    (shot_of(brain(a={"brain": "c"}), ENDLESS), "b", "a", '"c" cannot stop'),
    (shot_of(brain({"start": "t"}, s=state(way("t")), t={})), "b", None, '"start" is a property'),
    (shot_of(doing("pass"), world={"properties": {"perform": "x = 1"}}), None, None, 'world: "perform" is a'),
    (shot_of(doing("time += 1", time=0)), "b", None, '"time" hides the built-in'),
    (shot_of(doing("pass"), {"spare": doing('seek("Door", 1)')}), "spare", "s", '"Door"'),
    (shot_of(doing("pass"), {"spare": doing("speed = world.pace")}), "spare", "s", '"pace"'),
    (shot_of(doing("pass"), {"spare": doing("speed = of_a_studio()")}), "spare", "s", '"of_a_studio"'),
]


@pytest.mark.parametrize(("shot", "in_brain", "in_state", "message"), ERRORS)
def test_an_error_has_its_place_and_stops_the_bake(shot, in_brain, in_state, message):
    (problem,) = problems(shot)
    assert (problem.brain, problem.state, problem.is_error) == (in_brain, in_state, True)
    with pytest.raises(sim_core.HanibalError, match=message) as raised:
        scene_of(**shot)
    assert str(raised.value) == str(problem)


@pytest.mark.parametrize(("shot", "in_brain", "in_state", "message"), WARNINGS)
def test_a_warning_has_its_place_and_stops_nothing(shot, in_brain, in_state, message):
    (problem,) = problems(shot)
    assert (problem.brain, problem.state, problem.is_error) == (in_brain, in_state, False)
    assert re.search(message, str(problem))
    assert sim_core.Simulation(scene_of(**shot)).warnings == (str(problem),)


def test_a_stop_state_that_cannot_be_reached_does_not_count_but_an_interrupt_needs_none():
    found = problems(shot_of(calling("c"), {"c": brain(s={}, z=STOP)}))
    assert [(each.brain, each.state, each.is_error) for each in found] == [
        ("b", "a", True),
        ("c", "z", False),
    ]
    assert problems(shot_of(brain(a=state(way("a", "wait(1)", interrupt=True), brain="c")), ENDLESS)) == []


def test_all_problems_come_at_once_and_a_circle_neither_hides_nor_invents_any():
    main = brain(
        {"x": 0},
        a=state(way("z", "nope"), way("z", do="x = ("), brain="c", enter="x = True", leave="y = 1"),
        lost={},
        z=STOP,
    )
    called = brain(s=state(way("t"), perform="x += 1", enter="x = nix"), t=state(way("z"), brain="b"), z=STOP)
    found = problems(shot_of(main, {"c": called}))
    assert sorted((each.brain, each.state, each.part.split(", line")[0]) for each in found[:-1]) == [
        ("b", "a", ""),
        ("b", "a", "enter"),
        ("b", "a", "leave"),
        ("b", "a", "transition 1"),
        ("b", "a", "transition 2, do"),
        ("c", "s", "enter"),
        ("c", "t", ""),
    ]
    assert (found[-1].state, found[-1].is_error) == ("lost", False)


def test_a_fault_in_a_brain_that_two_others_call_comes_once():
    shot = shot_of(calling("c"), {"d": calling("c"), "c": brain(s=state(way("z", "nope")), z=STOP)})
    shot["emitter"].append({"brain": "d", "points": [[0, 5]]})
    assert [(each.brain, each.state) for each in problems(shot)] == [("c", "s")]


def test_calls_that_multiply_are_refused_without_being_unfolded():
    def twice(level):
        return brain(**dict.fromkeys("ab", state(way("b", interrupt=True), brain=f"c{level + 1}")))

    shot = shot_of(twice(0), {f"c{level}": twice(level) for level in range(1, 30)} | {"c30": brain(s={})})
    assert any("over 20,000 states" in each.message for each in problems(shot))
    with pytest.raises(sim_core.HanibalError, match=r'Brain "c\d+": .*over 20,000 states'):
        scene_of(**shot)


@pytest.mark.parametrize(
    ("main", "message"),
    [
        (brain(walk=state(way("wlak"))), 'state "walk", transition 1: .*Did you mean "walk"'),
        (brain(s={}) | {"start": "t"}, '"start" names no state'),
        (brain(), "it has 0 states"),
        (brain(**{f"s{n}": {} for n in range(1001)}), "from 1 to 1,000"),
        (brain(s=state(*[way("s")] * 201)), "over 200 transitions"),
        (brain({f"p{n}": 0 for n in range(1001)}, s={}), "over 1,000 properties"),
        (brain(**{"a/b": {}}), 'a name without "/"'),
        (brain(s={"stop": True, "enter": "speed = 0"}), 'stop state .*"enter"'),
        (brain(s=state(way("s", interrupt=True))), 'Remove "interrupt"'),
        (brain(s={"brain": "wandrer"}), 'state "s": .*Did you mean "wanderer"'),
    ],
)
def test_a_misshapen_brain_is_refused(main, message):
    with pytest.raises(sim_core.HanibalError, match=f'Brain "b".*{message}'):
        scene_of(**shot_of(main))


def test_all_of_a_characters_clips_are_offered_for_one_that_it_lacks():
    shot, names = with_character(shot_of(brain(s={"clip": "zzz"}))), [f"Pose {n:02}" for n in range(20)]
    shot["character"]["p"]["clip"] = {name: {"duration": 1} for name in names}
    (problem,) = problems(shot)
    assert ", ".join(names) in str(problem)
