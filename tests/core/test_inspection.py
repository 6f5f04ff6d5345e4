"""The debugger's view of a recording, and what a recording's file keeps of it."""

import io

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core import inspect_agent
from hanibal.sim_core.recording.npz_file import compress_in_steps, read_recording
from support.shots import assert_same, run, scene_of
from support.thinkers import assert_alike, brain, doing, market, named, row, shot_of, state, states_of, way

STOP = {"stop": True}


def debugged(shot):
    return sim_core.simulate(scene_of(**shot), debug=True)


def steps(view):
    return [(each.frame, each.state, each.to) for each in view.fired]


@pytest.fixture(scope="module")
def whole():
    return debugged(market())


def test_an_agent_shows_its_stack_clip_and_properties_of_every_type():
    properties = {
        "n": 0.1,
        "on": False,
        "at": [0, 0],
        "pose": {"type": "matrix"},
        "mood": {"choices": ["calm", "glad"]},
        "friend": {"type": "entity"},
    }
    code = 'n += position.x\non = True\nat = position\nmood = "glad"\nfriend = nearest("e", 3)\nword = "hi"'
    main = brain(properties, a=state(way("a", "False", interrupt=True), brain="c", clip="Wave"))
    emitters = [
        {"name": "other", "brain": "idle", "points": [[0, 9]]},
        {"name": "e", "brain": "b", "points": [[0, 0], [2, 0], [8, 0]], "goal": "Gate"},
    ]
    gate = {"name": "Gate", "position": [0, 20]}
    recording = debugged(
        shot_of(main, {"c": doing(code, word="")}, emitter=emitters, target=[gate], record=[])
    )
    body = {"speed": 1.34, "radius": 0.2, "max_speed": 12, "max_acceleration": 4, "turn_rate": 270}
    body |= {"haste": 1, "personal_space": 1, "pace_drift": 0, "line_drift": 0, "pause_rate": 0}
    assert inspect_agent(recording, 0, 2).properties == body | {"goal": None, "spawner": None}
    for agent, x, friend in ((1, 0, "e 0002"), (2, 2, "e 0001"), (3, 8, None)):
        view = inspect_agent(recording, agent, 2)
        assert (view.name, view.alive, view.state, view.clip) == (f"e 000{agent}", True, "a/s", "Wave")
        assert (view.stack, view.fired) == ((("b", "a"), ("c", "s")), ())
        assert view.properties == body | {
            **{"n": x + 0.1, "on": True, "at": [x, 0, 0], "pose": np.eye(4).tolist(), "mood": "glad"},
            **{"friend": friend, "word": "hi", "goal": "Gate", "spawner": None},
        }
        assert inspect_agent(recording, agent, 1).properties["mood"] == "calm"
    assert recording.properties == {}


def test_a_transition_is_explained_by_each_agent_s_own_values():
    when = ("position.x < 3 or x > 6", 'word == "go" and nearest("e", 3) != self')
    main = brain(
        {"x": 0, "word": "go"},
        a=state(way("a", "x < 0", priority=3), way("b", *when, priority=2), perform="x += position.x"),
        b={"enter": "x = -1"},
    )
    recording = debugged(shot_of(main, count=4, frames=5))
    for agent, frame, x in ((0, 2, None), (1, 2, None), (2, 3, 8), (3, 3, 12)):
        assert inspect_agent(recording, agent, frame - 1).fired == ()
        (fired,) = inspect_agent(recording, agent, 5).fired
        assert (fired.frame, fired.brain, fired.state, fired.number, fired.to) == (frame, "b", "a", 2, "b")
        assert (fired.when, fired.priority, fired.rivals, fired.on_return) == (when, 2, 0, False)
        assert (fired.values["position.x"], fired.values.get("x")) == (2 * agent, x)
        assert fired.values["word"] == "go"
        assert fired.values["self"] == f"e 000{agent + 1}"
        assert fired.values["nearest('e', 3)"] in (f"e 000{agent}", f"e 000{agent + 2}")


def test_a_tie_tells_how_many_lost_the_draw():
    ways = [way(name, f"position.x >= {least}") for name, least in (("p", 0), ("q", 2), ("r", 4))]
    recording = debugged(shot_of(brain(a=state(*ways), p={}, q={}, r={}), count=20))
    for agent in range(20):
        view = inspect_agent(recording, agent, 2)
        (fired,) = view.fired
        assert (fired.to, fired.rivals, fired.values["position.x"]) == (view.state, min(agent, 2), 2 * agent)


def test_a_return_shows_each_level_s_transition_and_an_interrupt_is_no_return():
    main = brain(a=state(way("z"), way("z", "position.x == 0", interrupt=True), brain="c"), z={})
    recording = debugged(shot_of(main, {"c": brain(s=state(way("end", "wait(2 * dt)")), end=STOP)}))
    assert [
        [
            (each.frame, each.brain, each.number, each.on_return)
            for each in inspect_agent(recording, n, 4).fired
        ]
        for n in range(3)
    ] == [[(2, "b", 2, False)], *[[(3, "c", 1, False), (3, "b", 1, True)]] * 2]


def test_a_respawned_agent_has_no_past():
    main = brain(a=state(way("b", "wait(3 * dt)")), b={"perform": "if wait(2 * dt): respawn()"})
    recording = debugged(shot_of(main, frames=16))
    for agent in range(3):
        back = 6 + int(recording.alive[5:, agent].argmax())
        away, again = (inspect_agent(recording, agent, frame) for frame in (back - 1, back))
        assert (away.alive, away.state, steps(away)) == (False, "b", [(4, "a", "b")])
        assert (again.alive, again.state, again.fired) == (True, "a", ())
        assert steps(inspect_agent(recording, agent, back + 3)) == [(back + 3, "a", "b")]


@pytest.mark.parametrize(("fps", "preroll"), [(24, 0), (24, 1), (10, 0.3), (30, 0), (60, 1), (23.976, 0)])
def test_the_transition_shown_is_the_one_that_led_to_the_state_shown(fps, preroll):
    main = brain(**{a: state(way(b, "wait(0.2, 0.5)")) for a, b in ("ab", "bc", "ca")})
    recording = debugged(shot_of(main, fps=fps, preroll=preroll, first_frame=-5, frames=round(2 * fps)))
    for agent, states in enumerate(states_of(recording).T):
        since = None
        for index, name in enumerate(states):
            since = index - 5 if index and name != states[index - 1] else since
            view = inspect_agent(recording, agent, index - 5)
            assert view.state == name
            if since is not None:
                assert [(each.frame, each.to) for each in view.fired] == [(since, name)]
            elif preroll == 1:
                assert [(each.frame <= -5, each.to) for each in view.fired] == [(True, name)]
        assert since is not None
        assert inspect_agent(recording, agent, 9999) == view


def test_debugging_changes_no_result(whole):
    plain = run(**market())
    assert_same(plain, whole)
    assert set(plain.shared) == {"world.sales", "world.last", "world.cry", "shopper.served", "Fish.gold"}
    assert set(whole.shared) - set(plain.shared) == {"Bread.gold", "Band.strength", "Band.reach"}
    np.testing.assert_equal(plain.shared, {name: whole.shared[name] for name in plain.shared})
    with pytest.raises(sim_core.HanibalError, match="debug=True"):
        inspect_agent(plain, 0, 1)
    with pytest.raises(sim_core.HanibalError, match="no agent -1"):
        inspect_agent(whole, -1, 1)


def test_entities_have_names_and_spawned_agents_can_be_inspected(whole):
    count = len(whole.emitter)
    assert whole.entity_names[3:5] == ("north 0004", "south 0001")
    assert whole.entity_names[9:count] == tuple(f"kids {n + 1:04}" for n in range(count - 9))
    assert whole.entity_names[count : count + 4] == ("Fish", "Bread", "Band", "world")
    assert set(named(whole, whole.properties["stall"].ravel())) == {"Fish", "Bread", None}
    assert whole.shared["world.cry"][[0, 1, -1]].tolist() == ["", "fish", "eels"]
    spawners = set()
    for agent in range(9, count):
        born = 1 + whole.alive[:, agent].argmax()
        before, view = (inspect_agent(whole, agent, frame) for frame in (born - 1, born))
        assert (before.alive, view.alive, view.stack) == (False, True, (("wanderer", "pause"),))
        spawners.add(view.properties["spawner"].split()[0])
    assert spawners == {"world", "north", "south"}


def through_memory(recording, _):
    packing = compress_in_steps(recording)
    try:
        while True:
            assert 0 <= next(packing) < 1
    except StopIteration as done:
        return read_recording(io.BytesIO(done.value), "The bake")


def through_a_file(recording, folder):
    sim_core.save_recording(recording, folder / "take.npz")
    return sim_core.load_recording(folder / "take.npz")


@pytest.mark.parametrize("copied", [through_memory, through_a_file])
def test_a_file_keeps_all_of_it(whole, tmp_path, copied):
    copy = copied(whole, tmp_path)
    assert_alike(copy, whole)
    views = [
        [inspect_agent(each, agent, frame) for agent in range(len(whole.emitter)) for frame in (1, 50, 120)]
        for each in (copy, whole)
    ]
    assert views[0] == views[1]
    assert any(fired.values for view in views[0] for fired in view.fired)


@pytest.mark.parametrize("copied", [through_memory, through_a_file])
def test_a_file_keeps_a_shot_with_no_agents_or_no_frames_yet(tmp_path, copied):
    world = {"properties": {"at": [1, 2]}}
    empty = debugged(shot_of(doing("pass", x=0), emitter=[{"brain": "b", "count": 0}], world=world))
    assert copied(empty, tmp_path).shared["world.at"].tolist() == [[1, 2, 0]] * 4
    early = sim_core.Simulation(scene_of(**shot_of(doing("pass", x=0), world=world)), debug=True).recording()
    assert copied(early, tmp_path).properties["x"].shape == (0, 0)


def test_an_agent_that_is_in_no_frame_is_nobody_and_shifts_nobody():
    main = doing('friend = nearest("agents")\nif position.x == 0: remove()', friend={"type": "entity"})
    recording = debugged(shot_of(main, emitter=[{"name": "e", "brain": "b", "points": row(3)}], preroll=1))
    views = [inspect_agent(recording, agent, 1) for agent in range(2)]
    assert [(view.name, view.properties["friend"]) for view in views] == [
        ("e 0002", "e 0003"),
        ("e 0003", "e 0002"),
    ]


def test_a_damaged_bake_is_named():
    with pytest.raises(sim_core.HanibalError, match="The bake is damaged"):
        read_recording(io.BytesIO(b"PK\x03\x04 and no more"), "The bake")
