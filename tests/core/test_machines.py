"""How state machines run: the paper's door and knight, and the order of a tick."""

import numpy as np
import pytest

from hanibal import sim_core
from support.shots import run, scene_of, speeds
from support.thinkers import battle, brain, doing, row, shot_of, state, states_of, visits, way

STOP = {"stop": True}

# A sensor sends a command for one tick. The motor takes 16 ticks from shut (0) to open (1).
COMMANDS = {2: "open", 6: "open", 30: "close", 38: "open", 60: "open", 64: "close", 90: "close"}
SENSOR = {
    "properties": {"command": ""},
    "perform": [
        'command = ""',
        *(f'if state_ticks == {tick}: command = "{command}"' for tick, command in COMMANDS.items()),
    ],
}
OPEN, CLOSE, MOVE = 'world.command == "open"', 'world.command == "close"', "gap += motor / 16"
MOORE = brain(
    {"gap": 0, "motor": 0},
    closed=state(way("opening", OPEN), enter="motor = 0"),
    opening=state(way("open", "gap == 1"), way("closing", CLOSE), enter="motor = 1", perform=MOVE),
    open=state(way("closing", CLOSE), enter="motor = 0"),
    closing=state(way("closed", "gap == 0"), way("opening", OPEN), enter="motor = -1", perform=MOVE),
)
MEALY = brain(
    {"gap": 0, "motor": 0},
    closed=state(way("open", OPEN, do="motor = 1"), way("closed", "gap == 0", "motor < 0", do="motor = 0")),
    open=state(way("closed", CLOSE, do="motor = -1"), way("open", "gap == 1", "motor > 0", do="motor = 0")),
)
for each in MEALY["state"].values():
    each["perform"] = MOVE


def test_the_door_behaves_alike_as_a_moore_and_as_a_mealy_machine():
    moore, mealy = (run(**shot_of(door, frames=100, world=SENSOR)) for door in (MOORE, MEALY))
    gap = np.interp(range(100), [3, 19, 31, 39, 47, 65, 81], [0, 1, 1, 0.5, 1, 1, 0])
    for agent in range(3):
        assert moore.properties["gap"][:, agent].tolist() == gap.tolist()
        assert [name for name, _ in visits(moore, agent)] == (
            ["closed", "opening", "open", "closing", "opening", "open", "closing", "closed"]
        )
        assert [name for name, _ in visits(mealy, agent)] == ["closed", "open", "closed", "open", "closed"]
    np.testing.assert_equal(moore.properties, mealy.properties)


def test_the_knight_guards_fights_and_flees_through_four_levels():
    recording = run(**battle())
    for knight in range(3):
        paths = [name for name, _ in visits(recording, knight)]
        assert {path.count("/") for path in paths} == {3}, "no frame shows a stop state"
        assert {"guard/patrol/look/turn", "fight/seek/look/turn"} <= set(paths), "two goals share an action"
        intentions = [path.split("/")[0] for path in paths]
        changes = [now for now, before in zip(intentions, ["", *intentions], strict=False) if now != before]
        assert changes == ["guard", "fight", "guard", "fight", "escape", "guard"][: max(len(changes), 5)]
        fleeing = states_of(recording)[:, knight] == "escape/evade/run/run"
        health = recording.properties["health"][:, knight]
        assert health[fleeing.argmax()] <= np.float32(0.4) < health[fleeing.argmax() - 1], (
            "it is interrupted at once"
        )
        assert np.linalg.norm(recording.position[fleeing, knight], axis=1).max() > 10
    assert not recording.alive[559, 3], "the scout has fallen"
    assert [each for each in recording.unused if each.transition is None] == []


def test_a_tick_performs_inwards_leaves_outwards_does_and_enters_inwards():
    log = []

    class Notes:
        def register(self, registry):
            registry.action("note", text="text")(lambda call, text: log.append((call.count, text[0])))

    def noting(name, *ways, **keys):
        ways = [each | {"do": f'note("{name}>{each["to"]}")'} for each in ways]
        return state(
            *ways, **{part: f'note("{part} {name}")' for part in ("enter", "perform", "leave")}, **keys
        )

    main = brain(
        a=noting("a", way("b", "state_ticks == 2", interrupt=True), brain="middle"),
        b=noting("b", way("end"), brain="middle"),
        end=STOP,
    )
    called = {
        "middle": brain(m=noting("m", way("end"), brain="inner"), end=STOP),
        "inner": brain(i=noting("i", way("end", "state_ticks == 2")), end=STOP),
    }
    sim_core.add_feature_set(Notes())
    try:
        recording = run(**shot_of(main, called, frames=6))
    finally:
        sim_core.remove_feature_set(Notes())
    assert {count for count, _ in log} == {3}
    assert ", ".join(text for _, text in log) == ", ".join(
        [
            "enter a, enter m, enter i",
            "perform a, perform m, perform i",
            "perform a, perform m, perform i, leave i, leave m, leave a, a>b, enter b, enter m, enter i",
            "perform b, perform m, perform i",
            "perform b, perform m, perform i, leave i, i>end, leave m, m>end, leave b, b>end",
        ]
    )
    assert visits(recording, 2) == [("a/m/i", 2), ("b/m/i", 2), ("end", 2)]


def test_the_outermost_interrupt_wins_and_other_transitions_wait_for_the_stop():
    main = brain(
        a=state(way("cut", "position.x == 0", interrupt=True), way("back", priority=9), brain="middle"),
        cut={},
        back={},
    )
    middle = brain(
        m=state(way("cut", "position.x <= 2", interrupt=True, priority=9), way("end"), brain="inner"),
        cut=state(way("end", "wait(99)")),
        end=STOP,
    )
    inner = brain(i=state(way("end", "state_ticks >= position.x - 3", priority=99)), end=STOP)
    recording = run(**shot_of(main, {"middle": middle, "inner": inner}, count=4, frames=5))
    assert [visits(recording, agent) for agent in range(4)] == [
        [("a/m/i", 1), ("cut", 4)],
        [("a/m/i", 1), ("a/cut", 4)],
        [("a/m/i", 1), ("back", 4)],
        [("a/m/i", 3), ("back", 2)],
    ]


def test_an_agent_waits_in_a_stop_state_while_its_caller_goes_on_performing():
    main = brain({"n": 0}, a=state(way("z", "n >= 3 + position.x"), brain="c", perform="n += 1"), z=STOP)
    recording = run(**shot_of(main, {"c": brain(s=state(way("end")), end=STOP)}, frames=10))
    for agent, ticks in enumerate((3, 5, 7)):
        assert visits(recording, agent) == [("a/s", 1), ("a/end", ticks - 1), ("z", 10 - ticks)]
        assert recording.properties["n"][-1, agent] == ticks


def test_a_brain_that_stops_at_once_cannot_hang_a_tick():
    main = brain({"n": 0}, a=state(way("a", do="n += 1"), brain="c"))
    recording = run(**shot_of(main, {"c": brain(end=STOP)}))
    assert recording.properties["n"].T.tolist() == [[0, 1, 2, 3]] * 3


def test_each_level_counts_its_own_ticks():
    main = brain(
        {"outer": 0, "inner": 0, "seen": 0, "entered": 9, "left": 0},
        a=state(
            way("a", "state_ticks == 5", interrupt=True),
            brain="c",
            perform="outer = state_ticks\nseen = self.state_ticks",
            leave="left = state_ticks",
        ),
    )
    inner = state(way("s", "state_ticks == 2"), enter="entered = state_ticks", perform="inner = state_ticks")
    found = run(**shot_of(main, {"c": brain(s=inner)}, frames=9)).properties
    assert found["outer"].T.tolist() == [[0, 1, 2, 3, 4, 5, 1, 2, 3]] * 3
    assert found["inner"].T.tolist() == found["seen"].T.tolist() == [[0, 1, 2, 1, 2, 1, 1, 2, 1]] * 3
    assert found["left"].T.tolist() == [[0] * 5 + [5] * 4] * 3
    assert not found["entered"].any()


def chain(depth):
    called = {
        f"c{level}": brain(s=state(way("end"), brain=f"c{level + 1}"), end=STOP) for level in range(1, depth)
    }
    called[f"c{depth}"] = brain(s=state(way("end", "n == 2"), perform="n += 1"), end=STOP)
    return shot_of(called.pop("c1") | {"properties": {"n": 0}}, called)


def test_a_call_stack_is_up_to_32_deep():
    recording = run(**chain(32))
    assert [visits(recording, agent) for agent in range(3)] == [[("/".join("s" * 32), 2), ("end", 2)]] * 3
    with pytest.raises(sim_core.HanibalError, match=r'Brain "b", state "s": .*over 32 deep'):
        scene_of(**chain(33))


def test_what_no_agent_used_is_listed_once():
    main = brain(
        a=state(way("b"), way("never", "position.x > 9"), brain="c"),
        b=state(way("a", "False"), brain="c"),
        never=state(way("a")),
    )
    called = brain(
        s=state(way("end", 'in_state(self, "a")'), way("odd", 'in_state(self, "b")', "position.x == 4")),
        odd=state(way("end", "False")),
        end=STOP,
    )
    recording = run(**shot_of(main, {"c": called, "spare": doing("pass")}))
    assert sorted(map(str, recording.unused)) == [
        'Brain "b", state "a", transition 2 to "never"',
        'Brain "b", state "b", transition 1 to "a"',
        'Brain "b", state "never"',
        'Brain "c", state "odd", transition 1 to "end"',
    ]


def test_the_frame_rate_changes_no_decision():
    usual = run(**battle(frames=24 * 16 + 1))
    assert len(set(states_of(usual).ravel())) > 6
    for fps in (30, 60):
        shot = battle(fps=fps, frames=fps * 16 + 1)
        for emitter in shot["emitter"][1:]:
            # The same tick.
            emitter["start_frame"] = 1 - (1 - emitter["start_frame"]) * fps // 24
        other, ticks = run(**shot), np.arange(fps * 16 + 1) * 24 // fps
        assert (states_of(other)[:, :3] == states_of(usual)[ticks, :3]).all()
        assert (other.properties["health"] == usual.properties["health"][ticks]).all()
        np.testing.assert_allclose(other.position[:: fps // 6, :3], usual.position[::4, :3], atol=1e-5)


def test_wanderers_stroll_and_pause_near_home():
    emitter = {"brain": "wanderer", "points": row(12), "properties": {"roaming": 3, "pause": 2}}
    recording = run(frames=24 * 40, emitter=[emitter])
    from_home = np.linalg.norm(recording.position - recording.position[0], axis=2).max(axis=0)
    assert 1 < from_home.min() <= from_home.max() < 3.5
    assert (speeds(recording) > 0.5).mean(axis=0).min() > 0.15
    assert (speeds(recording) < 0.05).mean(axis=0).min() > 0.1
    assert min(len(visits(recording, agent)) for agent in range(12)) > 8
