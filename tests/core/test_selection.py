"""Fuzzy brains: activation degrees, the three types of behaviour, steps, the stack, and persistence."""

import re
import tomllib

import dithering
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hanibal import sim_core
from hanibal.sim_core.brains.brain_files import load_brains, save_brain
from hanibal.sim_core.simulation.compiled_scene import problems_in
from support.manual import first_example
from support.shots import run, scene_of
from support.thinkers import brain, shot_of, state, states_of, visits, way

TICK = "round(time * 24)"
HALVES = {"low": [0, 0, 1], "high": [0, 1, 1]}


def fuzzy(selection=(), properties=(), **behaviours):
    return {"selection": dict(selection), "properties": dict(properties), "behaviour": behaviours}


def with_elements(main, threshold=0.5, **values):
    """An output for each, which rises from 1/3 to 2/3 as its value goes from 0 to 1."""
    return main | {
        "fuzzy": {
            "input": {name: {"value": value, "terms": HALVES} for name, value in values.items()},
            "output": {name: {"terms": HALVES, "threshold": threshold} for name in values},
            "rule": [
                {"when": f"{name} is {term}", "then": f"{name} is {term}"}
                for name in values
                for term in HALVES
            ],
        }
    }


def during(first, stop):
    return f"{first} <= {TICK} < {stop}"


def story(main, frames=24, **keys):
    recording = run(**shot_of(main, frames=frames, **keys))
    assert visits(recording, 0) == visits(recording, 1) == visits(recording, 2)
    return visits(recording, 0)


def reasoning(main, frame):
    return sim_core.inspect_agent(
        sim_core.simulate(scene_of(**shot_of(main, frames=frame)), debug=True), 1, frame
    )


COMBINED = {"product": np.prod, "min": np.min, "mean": np.mean}
_NAMES, _SHARE = "abcd", st.integers(0, 8).map(lambda eighths: eighths / 8)
_BEHAVIOUR = st.fixed_dictionaries(
    {
        "preconditions": st.lists(st.sampled_from("pqr"), unique=True, max_size=2),
        "priority": st.integers(0, 5),
        "goals": st.lists(st.sampled_from("xyz"), unique=True),
        "raises": st.lists(st.sampled_from("xyz"), unique=True),
        "inhibits": st.dictionaries(st.sampled_from(_NAMES), _SHARE),
    }
)


@given(st.tuples(*[_BEHAVIOUR] * 4), st.tuples(*[_SHARE] * 3), *[st.sampled_from(list(COMBINED))] * 2)
def test_activation_degrees_are_the_papers(behaviours, values, operator, combiner):
    behaviours = dict(zip(_NAMES, behaviours, strict=True))
    for name, each in behaviours.items():
        each["inhibits"].pop(name, None)
    worth = {"x": 2, "y": 0.5, "z": 1.5}
    selection = {"operator": operator, "inhibition": combiner, "goals": worth, "motivations": ["x"]}
    seen = reasoning(
        with_elements(fuzzy(selection, **behaviours), 0.4, **dict(zip("pqr", values, strict=True))), 1
    )
    elements = {
        name: [seen.properties[each] for each in own["preconditions"]] for name, own in behaviours.items()
    }
    active = [name for name in _NAMES if all(value > 0.4 for value in elements[name])]
    listed = ["x", *(goal for name in active for goal in behaviours[name]["raises"])]
    wanted = dict.fromkeys(_NAMES, 0)
    for name in active:
        own = behaviours[name]
        terms = [worth[goal] * listed.count(goal) for goal in own["goals"] if goal in listed]
        column = [behaviours[other]["inhibits"].get(name, 1) if other in active else 1 for other in _NAMES]
        factors = [
            np.prod(terms) * bool(terms or not own["goals"]),
            COMBINED[combiner](column),
            own["priority"],
        ]
        wanted[name] = COMBINED[operator]([np.mean(elements[name] or 1), *factors]) * all(factors)
    assert {each.name: each.activation for each in seen.reasoning[0].behaviours} == pytest.approx(
        wanted, rel=1e-5
    )
    assert wanted.get(seen.state, 0) == pytest.approx(max(wanted.values()), rel=1e-5)


def test_priorities_follow_the_time_and_each_other_in_any_order():
    main = fuzzy(
        {"persistence": 0}, late={"priority": '2 - priority("early")'}, early={"priority": "1.49 - time"}
    )
    assert story(main) == [("early", 12), ("late", 12)]


@pytest.mark.parametrize(("emergency", "ticks"), [(False, 15), (True, 11)])
def test_a_rival_must_win_by_the_margin_unless_it_is_an_emergency(emergency, ticks):
    rival = {"priority": f"{TICK} / 10 - 0.05", "emergency": emergency}
    assert story(fuzzy({"persistence": 0.4}, first={}, rival=rival)) == [
        ("first", ticks),
        ("rival", 24 - ticks),
    ]


def test_the_running_behaviour_has_lower_thresholds_but_is_not_begun_below_them():
    fading = {"preconditions": "p"}
    lengths = [
        story(with_elements(fuzzy({"persistence": margin}, fading=fading), p="abs(1 - 2 * time)"))
        for margin in (0, 2, 1000)
    ]
    assert lengths[0] == [("fading", 6), ("idle", 13), ("fading", 5)]
    assert lengths[1][0][1] > 8 and lengths[1][2] == ("fading", 5)
    # However great the margin, it ends once its element is at rest.
    assert lengths[2][0] == ("fading", 12)


def test_hesitation_widens_the_margin_until_dithering_stops_and_is_forgotten():
    def changes(hesitation):
        main = fuzzy(
            {"persistence": 0.1, "hesitation": hesitation}, a={}, b={"priority": "1 + 0.35 * sin(12 * time)"}
        )
        return len(story(main, frames=240)) - 1, reasoning(main, 240).reasoning[0]

    (free, _), (held, shown), (brief, _) = changes(0), changes(600), changes(2)
    assert held < 6 < brief < 20 < 35 < free
    assert shown.hesitations == (("a", "b", pytest.approx(held, abs=0.05)),)


STEPS = {"walk": {"until": f"{TICK} >= 2"}, "chew": {"seconds": 8 / 24}, "wipe": {"seconds": 2 / 24}}


@pytest.mark.parametrize(
    ("resume", "after"),
    [
        ("step", [("feed/chew", 6), ("feed/wipe", 2), ("roam", 7)]),
        ("start", [("feed/walk", 1), ("feed/chew", 8), ("feed/wipe", 2), ("roam", 4)]),
        ("never", [("roam", 15)]),
    ],
)
def test_steps_run_in_order_and_an_interrupted_behaviour_resumes(resume, after):
    main = fuzzy(
        feed={"preconditions": "p", "priority": 3, "step": STEPS, "resume": resume},
        escape={"when": during(5, 9), "priority": 9},
        roam={"priority": 0.5},
    )
    # Its precondition has long lapsed, so only the stack can bring it back.
    main = with_elements(main, p=f"1 if {TICK} < 1 else 0")
    assert story(main) == [("feed/walk", 3), ("feed/chew", 2), ("escape", 4), *after]
    assert reasoning(main, 7).reasoning[0].interrupted == {
        "step": ("feed/chew",),
        "start": ("feed/walk",),
    }.get(resume, ())


def test_an_interrupted_behaviour_that_is_no_longer_possible_is_dropped():
    main = fuzzy(
        feed={"when": f"not {during(6, 7)}", "step": STEPS}, escape={"when": during(5, 9), "priority": 9}
    )
    assert story(main, frames=11)[2:] == [("escape", 4), ("feed/walk", 1), ("feed/chew", 1)]


def piling(depth):
    """Each is interrupted by the next."""
    behaviours = {
        f"b{n}": {"when": f"{TICK} >= {n}", "priority": 2**n, "seconds": 4 / 24, "rest": 9} for n in range(4)
    }
    return fuzzy({"stack": depth}, **behaviours)


def test_the_stack_unwinds_and_a_full_one_forgets_its_oldest_and_says_so():
    begun = [("b0", 1), ("b1", 1), ("b2", 1), ("b3", 4), ("b2", 3), ("b1", 3)]
    assert story(piling(3), frames=18) == [*begun, ("b0", 3), ("idle", 2)]
    with pytest.warns(UserWarning, match=r"its stack of 2 is full.* frame 4, to e 0001\."):
        assert story(piling(2), frames=18) == [*begun, ("b0", 4), ("idle", 1)]


@pytest.mark.parametrize(("danger", "nibbles"), [(1, True), (3, False)])
def test_an_opportunity_interrupts_for_its_time_unless_the_danger_is_great(danger, nibbles):
    nibble = {"type": "opportune", "when": f"{TICK} >= 4", "priority": 2, "seconds": 3 / 24, "rest": 0.5}
    wanted = [("escape", 4), ("nibble", 3), ("escape", 12), ("nibble", 3), ("escape", 2)]
    assert story(fuzzy(escape={"priority": danger}, nibble=nibble)) == (
        wanted if nibbles else [("escape", 24)]
    )


@pytest.mark.parametrize(("emergency", "ticks"), [(False, 12), (True, 4)])
def test_only_an_emergency_cuts_an_opportunity_short(emergency, ticks):
    alarm = {"when": f"{TICK} >= 4", "priority": 5, "emergency": emergency}
    assert story(fuzzy(nibble={"type": "opportune", "seconds": 0.5}, alarm=alarm))[0] == ("nibble", ticks)


def test_a_simultaneous_behaviour_runs_beside_the_compatible_ones():
    hum = {"type": "simultaneous", "alongside": "walk", "when": f"{TICK} != 2"}
    hum |= {"enter": "entered += 1", "perform": "hummed += 1", "leave": "left += 1"}
    main = fuzzy(
        (),
        {"entered": 0, "hummed": 0, "left": 0},
        walk={},
        run={"when": during(5, 9), "priority": 2},
        hum=hum,
    )
    recording = run(**shot_of(main, frames=13))
    assert visits(recording, 0) == [("walk", 5), ("run", 4), ("walk", 4)]
    assert [recording.properties[name][-1].tolist() for name in main["properties"]] == [
        [3] * 3,
        [7] * 3,
        [2] * 3,
    ]
    assert reasoning(main, 11).reasoning[0].alongside == ("hum",) and not recording.unused[:-1]


def test_a_slow_loop_delays_a_new_behaviour_but_not_the_end_of_one():
    main = fuzzy(
        first={"when": f"{TICK} < 3", "priority": 2}, second={}, third={"when": f"{TICK} > 4", "priority": 9}
    )
    assert story(main | {"fuzzy": {"every": 0.5}})[:2] == [("first", 3), ("second", 12)]


def test_a_fuzzy_brain_is_a_meta_state_and_its_steps_call_brains():
    inner = fuzzy(
        work={
            "when": "jobs < 1",
            "step": {"call": {"brain": "job"}, "tidy": {"seconds": 0.08, "leave": "jobs += 1"}},
            "rest": 1,
        },
        quit={"priority": 0.1, "stop": True},
        hum={"type": "simultaneous", "leave": "hums += 1"},
    )
    job = brain(do=state(way("done", "state_ticks == 2")), done={"stop": True})
    main = brain({"jobs": 0, "hums": 0}, out=state(way("home"), brain="inner"), home={})
    recording = sim_core.simulate(
        scene_of(**shot_of(main, {"inner": inner, "job": job}, frames=8)), debug=True
    )
    assert visits(recording, 0) == [
        ("out/work/call/do", 2),
        ("out/work/tidy", 2),
        ("out/quit", 1),
        ("home", 3),
    ]
    assert recording.properties["hums"][-1].tolist() == [1] * 3
    assert sim_core.inspect_agent(recording, 0, 1).stack == (
        ("b", "out"),
        ("inner", "work/call"),
        ("job", "do"),
    )


def test_persistence_keeps_an_agent_between_food_and_danger_from_dithering():
    on, off = (dithering.changes_of_mind(is_on, seed=1, seconds=30) for is_on in (True, False))
    assert (on > 0).all() and (on <= off / 5).all()


def test_the_manuals_example_feeds_and_comes_back_whole_from_a_file(tmp_path):
    text = first_example("fuzzy.md", "toml").replace("[behaviour.feed]", "# Two steps.\n[behaviour.feed]")
    food = {"groups": "food", "position": [3, 3]}
    recording = run(**shot_of(tomllib.loads(text), count=1, frames=300, entity=[food]))
    assert [name for name, _ in visits(recording, 0)] == ["feed/approach", "feed/eat", "roam"]
    (tmp_path / "roach.toml").write_text(text)
    (loaded,) = load_brains(tmp_path / "roach.toml")
    assert loaded.selector.behaviours[1].note == "Two steps."
    for name in ("roach.toml", "roach.json"):
        save_brain({"roach": loaded}, "roach", tmp_path / name)
        assert load_brains(tmp_path / name) == [loaded]


@pytest.mark.parametrize(
    ("main", "message"),
    [
        (
            fuzzy(
                a={"priority": 'priority("b")'},
                b={"priority": 'priority("c")'},
                c={"priority": '1 - priority("a")'},
            ),
            "priority: priorities go round in a circle: a needs b needs c needs a. Give one a value",
        ),
        (fuzzy(a={"priority": 'priority("a") + 1'}), "circle: a needs a."),
        (fuzzy(eat={"priority": 'priority("eet")'}), 'no behaviour "eet". Did you mean "eat"?'),
        (fuzzy(a={"preconditions": "fear"}), 'behaviour "a": "preconditions" names no fuzzy output: "fear"'),
        (fuzzy(a={"goals": "live"}), '"goals" names no goal of the selection: "live"'),
        (fuzzy(a={"inhibits": {"b": 2}}, b={}), '"b" is 2, but must be at most 1'),
        (fuzzy(a={"inhibits": {"a": 0}}), "cannot inhibit itself"),
        (fuzzy(a={"type": "opportune"}), 'interrupts for a finite time. Give this "seconds"'),
        (fuzzy(a={"type": "simultaneous", "clip": "Hum"}), 'only runs code beside another. Remove "clip"'),
        (fuzzy(a={"step": {"x": {}, "y": {}}}), 'step "x": the next step would never come'),
        (fuzzy(a={"step": {"x": {}}, "perform": "pass"}), 'leaves all else to them. Remove "perform"'),
        (fuzzy(a={"step": {"x": {"until": "3"}}}), 'state "a/x", until, line 1, column 1: this is a number'),
        (fuzzy(idle={"priority": 2}), '"idle" is what is left when nothing is active'),
        (fuzzy(**{f"b{n}": {} for n in range(33)}), "over 32 behaviours"),
    ],
)
def test_a_fault_names_its_place_and_the_remedy(main, message):
    with pytest.raises(sim_core.HanibalError, match=re.escape(message)):
        run(**shot_of(main))


def test_a_behaviour_whose_goals_nothing_raises_is_a_warning_and_never_runs():
    shot = shot_of(fuzzy({"goals": {"live": 2}}, a={"goals": "live"}))
    assert [(each.state, each.is_error) for each in problems_in(scene_of(**shot))] == [("a", False)]
    assert set(states_of(run(**shot)).ravel()) == set(states_of(run(**shot_of(fuzzy()))).ravel()) == {"idle"}
