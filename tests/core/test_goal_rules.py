"""Goal brains: the queue under each policy, the actions, contests, and their place among other brains."""

import re
import tomllib

import goal_table
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hanibal import sim_core
from hanibal.sim_core.scene.decision_models import POLICIES
from hanibal.sim_core.simulation.compiled_scene import problems_in
from support.manual import first_example
from support.shots import run, scene_of
from support.thinkers import (
    assert_alike,
    brain,
    named,
    row,
    shot_of,
    state,
    states_of,
    visits,
    way,
)

TICK = "round(time * 24)"


def goals(*rules, properties=(), **keys):
    return {"rule": list(rules), "properties": dict(properties), **keys}


def rule(goal, when=(), **keys):
    return {"goal": goal, "when": when or [], **keys}


def on_ticks(ticks):
    return " or ".join(f"{TICK} == {tick}" for tick in ticks) or "False"


def by_the_paper(policy, rules, ticks):
    """The goal of each tick, with a plain list for the queue. Priorities differ."""
    queue, executed = [], []
    for tick in range(ticks):
        if policy == "deletion_rule":
            queue = [(n, expiry) for n, expiry in queue if tick not in rules[n]["deleted"]]
        for number, each in enumerate(rules):
            if tick in each["fires"] and (policy == "one_cycle" or number not in dict(queue)):
                queue.append((number, tick + each["lifetime"]))
        top = max(queue, key=lambda entry: entry[0], default=None)
        executed.append(f"g{top[0]}" if top else "idle")
        ends = top and rules[top[0]]
        can_fail = policy not in ("one_cycle", "until_achieved")
        if top and (
            policy == "one_cycle" or tick in ends["achieved"] or (can_fail and tick in ends["failed"])
        ):
            queue.remove(top)
        if policy == "one_cycle":
            queue = [entry for entry in queue if entry[1] > tick]
    return executed


_TICKS = st.sets(st.integers(0, 15), max_size=9)
_RULE = st.fixed_dictionaries(
    {"lifetime": st.integers(0, 12), **dict.fromkeys(("fires", "achieved", "failed", "deleted"), _TICKS)}
)


@given(st.sampled_from(POLICIES), st.lists(_RULE, min_size=1, max_size=4))
def test_the_queue_is_the_papers_under_every_policy(policy, rules):
    main = goals(
        *(
            rule(f"g{n}", on_ticks(each["fires"]), priority=n, lifetime=each["lifetime"] / 24)
            | {"delete_when": on_ticks(each["deleted"])}
            for n, each in enumerate(rules)
        ),
        goal={
            f"g{n}": {key: on_ticks(each[key]) for key in ("achieved", "failed")}
            for n, each in enumerate(rules)
        },
        policy=policy,
        queue=64,
    )
    states = states_of(run(**shot_of(main, count=2, frames=24)))
    assert states.T.tolist() == [by_the_paper(policy, rules, 24)] * 2


@pytest.mark.many_cases
@pytest.mark.parametrize(
    ("sample", "policy"),
    [*goal_table.WRONG_IN_THE_PAPER, ("chase", "until_achieved_or_failed"), ("chase", "one_cycle")]
    + [(sample, "deletion_rule") for sample in goal_table.CASES],
)
def test_table_1(sample, policy):
    wanted = goal_table.WRONG_IN_THE_PAPER.get((sample, policy), goal_table.EXPECTED)
    assert goal_table.outcome(sample, policy, 1) == wanted


def test_the_manuals_example_eats_when_hungry():
    shot = shot_of(tomllib.loads(first_example("goals.md", "toml")), count=1, frames=24 * 12)
    ring = [[6 * np.cos(turn), 6 * np.sin(turn)] for turn in np.arange(0, 6, 0.75).tolist()]
    shot["emitter"].append({"name": "food", "brain": "idle", "points": ring})
    shot["emitter"][0]["properties"] = {"speed": 0.7}
    recording = run(**shot)
    assert [name for name, _ in visits(recording, 0)] == ["wander", "kill", "wander"]
    assert visits(recording, 0)[0][1] == 6 * 24
    assert recording.alive[-1].sum() == len(ring) and recording.properties["hunger"][-1, 0] < 6


def test_triggers_fire_at_their_intervals_from_each_agents_birth_in_any_kind_of_brain():
    triggers = [{"every": 0.5, "do": "slow += 1"}, {"do": ["step = vector(1, 0)", "quick += step.x"]}]
    triggers.append({"do": ["step = 2", "quick += step"]})
    shot = shot_of(brain({"slow": 0, "quick": 0}, s={}) | {"trigger": triggers}, count=1, frames=40)
    shot["emitter"].append({"brain": "b", "points": [[0, 5]], "start_frame": 6})
    recorded = run(**shot).properties
    assert [(np.flatnonzero(np.diff(own)) + 1).tolist() for own in recorded["slow"].T] == [
        [12, 24, 36],
        [17, 29],
    ]
    assert recorded["quick"][-1].tolist() == [3 * 40, 3 * 35]


def test_ties_are_drawn_evenly_by_the_seed():
    main = goals(rule("a"), rule("b"), rule("c", priority=0.5), goal={name: {} for name in "abc"})
    first, again, other = (
        states_of(run(**shot_of(main, count=20, frames=50, seed=seed))) for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any()
    assert set(first.ravel()) == {"a", "b"}
    assert all(0.25 < share < 0.75 for share in (first == "a").mean(axis=0))


def test_a_goal_has_its_own_target_speed_and_further_instructions():
    main = goals(
        rule(
            "go_to", on_ticks([0]), target='"near"', speed=0.5, priority=2, do="ticks += 1", then="order = 1"
        ),
        rule("go_to", on_ticks([0]), target='"far"', speed=2, then="order = 10 * order + 2"),
        properties={"ticks": 0, "order": 0},
        policy="until_achieved",
    )
    places = [{"name": "near", "position": [3, 0]}, {"name": "far", "position": [12, 0]}]
    shot = shot_of(main, count=1, frames=300, entity=places)
    recording = run(**shot | {"record": ["ticks", "order", "target"]})
    targets = np.array(named(recording, recording.properties["target"][:, 0]))
    speed = np.linalg.norm(np.diff(recording.position[:, 0], axis=0), axis=1) * 24
    assert recording.properties["order"][-1, 0] == 12 and states_of(recording)[-1, 0] == "idle"
    assert recording.properties["ticks"][-1, 0] == (targets == "near").sum()
    assert [speed[targets[:-1] == name].max() for name in ("near", "far")] == pytest.approx(
        [0.5, 2], abs=0.05
    )


def contest(main, orders, **keys):
    """Three stand round one morsel, the first the nearest."""
    emitters = [
        {"name": f"e{n}", "brain": "b", "points": [place], "properties": {"claim_order": order}}
        for n, (place, order) in enumerate(zip([[0.5, 0], [-0.6, 0], [0, 0.7]], orders, strict=True))
    ]
    emitters.append({"name": "food", "brain": "idle", "points": [[0, 0]]})
    return run(**shot_of(main, frames=12, **keys) | {"emitter": emitters})


EATING = rule("kill", f"{TICK} > 5", target='nearest("food")', then="got = 1")
CLAIMING = rule("claiming", f"{TICK} > 5", target='nearest("food")')


@pytest.mark.parametrize("own", [EATING, CLAIMING])
@pytest.mark.parametrize(("orders", "winner"), [((0, 0, 0), 0), ((2, 3, 1), 2), ((1, 0, 0), 1)])
def test_the_order_of_entities_decides_a_contest_and_then_nearness(own, orders, winner):
    main = goals(own, properties={"got": 0}, goal={"claiming": {"perform": "if claim(target): got = 1"}})
    assert np.flatnonzero(contest(main, orders).properties["got"][-1]).tolist() == [winner]


def test_the_order_can_be_changed_as_the_shot_runs():
    event = {"frame": 3, "group": "e1", "do": "claim_order = -1"}
    recording = contest(goals(EATING, properties={"got": 0}), (0, 0, 0), event=[event])
    assert np.flatnonzero(recording.properties["got"][-1]).tolist() == [1]


def test_of_two_who_kill_each_other_exactly_one_is_left_and_either_may_be():
    pairs = [[3 * pair + side, 0] for pair in range(40) for side in (0, 0.5)]
    shot = shot_of(goals(rule("kill", target='nearest("agents", 1)')), frames=3)
    shot["emitter"][0]["points"] = pairs
    alive = run(**shot).alive[-1].reshape(-1, 2)
    assert (alive.sum(axis=1) == 1).all() and 10 < alive[:, 0].sum() < 30


def test_a_fight_takes_its_time_the_stronger_mostly_wins_and_the_loser_stays_defeated():
    main = goals(rule("fight", target='nearest("agents", 1)'), goal={"defeated": {}})
    emitters = [
        {
            "name": name,
            "brain": "b",
            "points": [[3 * n + x, 0] for n in range(60)],
            "properties": {"prowess": p},
        }
        for name, x, p in (("strong", 0, 4), ("weak", 0.6, 1))
    ]
    states = states_of(run(**shot_of(main, frames=120) | {"emitter": emitters}))
    is_down = states == "defeated"
    assert not is_down[:48].any() and (np.diff(is_down.astype(int), axis=0) >= 0).all()
    assert (is_down[-1].reshape(2, -1).sum(axis=0) == 1).all() and 38 < is_down[-1, 60:].sum() < 58
    assert set(states[-1]) == {"idle", "defeated"}


def test_a_goal_whose_target_has_left_is_dropped():
    main = goals(rule("go_to", on_ticks([0]), target='nearest("prey")'), policy="until_achieved")
    shot = shot_of(main, count=1, frames=12, event=[{"frame": 5, "group": "prey", "do": "remove()"}])
    shot["emitter"].append({"name": "prey", "brain": "idle", "points": [[30, 0]]})
    assert visits(run(**shot), 0) == [("go_to", 5), ("idle", 7)]


def test_a_full_queue_drops_its_lowest_goal_and_says_so():
    rules = [rule(f"g{n}", on_ticks([3]), priority=n, lifetime=1) for n in (2, 0, 3, 1)]
    shot = shot_of(goals(*rules, goal={f"g{n}": {} for n in range(4)}, queue=2), frames=8)
    with pytest.warns(UserWarning, match=r'Brain "b": its queue of 2 is full.* frame 4, to e 0001\.'):
        assert visits(run(**shot), 2) == [("idle", 3), ("g3", 1), ("g2", 1), ("idle", 3)]


def test_copies_from_consecutive_ticks_take_one_place():
    main = goals(rule("a", lifetime=5, priority=0), rule("b", "time < 2"), goal={"a": {}, "b": {}}, queue=2)
    simulation = sim_core.Simulation(scene_of(**shot_of(main, frames=41)), debug=True)
    while not simulation.finished:
        simulation.step()
    (waiting,) = sim_core.inspect_agent(simulation.recording(), 0, 41).reasoning[0].queue
    assert not simulation.overflows and (waiting.goal, waiting.copies, waiting.seconds_left) == ("a", 41, 5)


def nested():
    """A state machine calls a goal brain, one of whose goals calls another goal brain."""
    errands = goals(
        rule("fetch", "trips < 2 * rounds", target='"shop"', then="trips += 1"),
        rule("done", priority=0),
        goal={"fetch": {"brain": "fetching", "perform": "outer = target"}, "done": {"stop": True}},
    )
    fetching = goals(
        rule("look", on_ticks(range(0, 60, 2)), target='"bank"', priority=2),
        rule("leave", f"{TICK} % 5 == 4", priority=3),
        goal={"look": {"perform": "inner = target"}, "leave": {"stop": True}},
    )
    main = brain(
        {"trips": 0, "rounds": 0, "outer": {"type": "entity"}, "inner": {"type": "entity"}},
        home=state(way("out", "state_ticks > 2", do="rounds += 1")),
        out=state(way("home"), brain="errands"),
    )
    places = [{"name": name} for name in ("shop", "bank")]
    return shot_of(main, {"errands": errands, "fetching": fetching}, frames=40, entity=places)


def test_goal_brains_are_meta_states_and_call_others():
    recording = run(**nested())
    names = [name for name, _ in visits(recording, 1)]
    assert names[:3] == ["home", "out/fetch/idle", "out/fetch/leave"]
    assert (
        (states_of(recording)[:-1, 1] == "out/fetch/leave").sum() == recording.properties["trips"][-1, 1] > 4
    )
    assert names[names.index("out/done") + 1] == "home" and "out/fetch/look" in names
    assert [named(recording, recording.properties[name][-1]) for name in ("outer", "inner")] == [
        ["shop"] * 3,
        ["bank"] * 3,
    ]


def test_a_snapshot_holds_the_queues():
    scene = sim_core.load_scene(goal_table.SCENES / "four_way_fight.toml")
    simulation = sim_core.Simulation(scene)
    endings = []
    for _ in range(100):
        simulation.step()
    snapshot = simulation.snapshot()
    for _ in range(2):
        simulation.restore(snapshot)
        for _ in range(150):
            simulation.step()
        endings.append(simulation.recording())
    assert_alike(*endings)
    assert "defeated" in states_of(endings[0])


@pytest.mark.parametrize(
    ("direction", "shown"),
    [({"level": "direct", "state": "go_to"}, "go_to"), ({"level": "task", "brain": "idle"}, "cue/")],
)
def test_a_direction_takes_agents_from_their_goals_and_gives_them_back(direction, shown):
    main = goals(rule("wander"), rule("go_to", "False", target="world"))
    recording = run(
        **shot_of(main, frames=15, direction=[{"name": "cue", "frame": 6, "until": 11, **direction}])
    )
    for agent in range(3):
        before, during, after = visits(recording, agent)
        assert before == after == ("wander", 5) and during[0].startswith(shown)


def test_the_debugger_shows_the_queue_the_draw_and_the_last_end(tmp_path):
    main = goals(
        rule("a", on_ticks([0]), priority=5),
        rule("b", target='"post"', speed=3),
        rule("b", target='"gate"', speed=3),
        rule("wander", priority=0),
        goal={"a": {"failed": "wait(0.25)"}, "b": {}},
        policy="until_achieved_or_failed",
    )
    scene = scene_of(**shot_of(main, frames=12, entity=[{"name": "post"}, {"name": "gate"}]))
    sim_core.save_recording(sim_core.simulate(scene, debug=True), tmp_path / "r.npz")
    (own,) = sim_core.inspect_agent(sim_core.load_recording(tmp_path / "r.npz"), 1, 12).reasoning
    assert [goal[:5] for goal in own.queue] == [
        (2, "b", "post", 1, 3),
        (3, "b", "gate", 1, 3),
        (4, "wander", None, 0, 1.34),
    ]
    assert own.executing in own.queue[:2] and own.rivals == 1
    assert own.ended == (1, "a", "failed", 0.25)


@pytest.mark.parametrize(
    ("main", "message"),
    [
        (goals(rule("goto")), 'rule 1: "goal" names no goal: "goto". Did you mean "go_to"?'),
        (goals(rule("Go To")), 'the goal "go_to" needs a "target"'),
        (
            goals(rule("wander", "hungr > 1"), properties={"hunger": 0}),
            "rule 1, when, line 1, column 1: unknown",
        ),
        (
            goals(rule("go_to", target="3")),
            "rule 1, target, line 1, column 1: this is a number, where an entity",
        ),
        (goals(rule("wander", priority=True)), '"priority" must be a number, or code in quotes'),
        (goals(rule("wander", lifetime=-1)), '"lifetime" is -1, but must be at least 0'),
        (
            goals(rule("wander", speed="x = 1")),
            "rule 1, speed, line 1, column 1: this must be one expression",
        ),
        (goals(policy="until achived"), 'Did you mean "until_achieved"?'),
        (goals(queue=65), '"queue" is 65, but must be at most 64'),
        (goals(*[rule("wander")] * 201), "over 200 rules"),
        (goals(kind="goals", state={"s": {}}), 'the kind "goals" has nothing of "states". Remove "state"'),
        (goals(goal={"idle": {"stop": True}}), 'agents begin in "idle", so it cannot stop'),
        (goals(properties={"target": 1}), '"target" is a number here, but an entity'),
        (goals(rule("kill", target="world")), 'Frame 1: Brain "b", state "kill": the world is no agent'),
    ],
)
def test_a_fault_names_its_place_and_the_remedy(main, message):
    with pytest.raises(sim_core.HanibalError, match=re.escape(message)):
        run(**shot_of(main) | {"record": []})


def test_a_goal_that_no_rule_gives_is_a_warning_and_a_rule_that_is_off_is_not_checked():
    main = goals(rule("wander", "nonsense(", enabled=False), goal={"spare": {}})
    (problem,) = problems_in(scene_of(**shot_of(main)))
    assert (problem.state, problem.is_error) == ("spare", False)
    assert set(states_of(run(**shot_of(main))).ravel()) == {"idle"}


def test_a_far_crowd_with_another_brain_changes_nobody():
    shot = shot_of(goals(rule("wander"), rule("idle", "chance(3)", lifetime=0.2)), frames=60)
    alone = run(**shot)
    shot["brain"]["other"] = goals(rule("wander"), queue=30)
    shot["emitter"].append({"brain": "other", "points": row(4, 500), "start_frame": 9})
    np.testing.assert_array_equal(run(**shot).position[:, :3], alone.position)
