"""Keys, caps, events, Blumberg's three levels, and steering live."""

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.base.arrays import equal_runs
from hanibal.sim_core.scene.model import Track
from hanibal.sim_core.simulation.live import Live, extend_track
from support.shots import STEADY, assert_same, box, closest_approach, run, scene_of, speeds, target, walkers
from support.thinkers import brain, state, way

MOODY = {
    "properties": {"mood": 0, "keen": False, "aim": [0, 0, 0]},
    "shared": {"rule": 0},
    "state": {
        "calm": {"transition": [{"to": "wild", "when": "mood > 5"}]},
        "wild": {"transition": [{"to": "calm", "when": "mood < 5"}]},
    },
}


def moody(**changes):
    emitters = [
        {"name": "a", "brain": "b", "points": [[0, 0], [2, 0]], "groups": ["fans"]},
        {"name": "c", "brain": "b", "points": [[10, 0], [12, 0]]},
    ]
    return {
        "frames": 40,
        "record": ["mood", "keen", "aim"],
        "emitter": emitters,
        "brain": {"b": MOODY},
    } | changes


def states(recording):
    return np.array(recording.state_names)[recording.state]


@pytest.mark.parametrize("fps", [24, 30, 60])
def test_keys_are_linear_and_hold_outside(fps):
    keys = [
        {"property": "wind", "frames": [11, 31], "values": [0, 4]},
        {"brain": "b", "property": "rule", "frames": [11, 31], "values": [0, -4]},
        {"brain": "b", "property": "mood", "frames": [11, 31], "values": [0, 4]},
        {"emitter": "c", "property": "mood", "frames": [11, 31], "values": [0, 2]},
        {"emitter": "c", "property": "aim", "frames": [11, 31], "values": [[0, 0], [4, 8]]},
        {"emitter": "a", "property": "keen", "frames": [1, 21], "values": [False, True]},
    ]
    recording = run(**moody(fps=fps, keys=keys, world={"properties": {"wind": 9}}))
    # A frame shows its last tick.
    frames = 1 + np.floor(np.arange(40) / fps * 24 + 1e-6) / 24 * fps
    ramp = np.interp(frames, [11, 31], [0, 4])
    np.testing.assert_allclose(recording.shared["world.wind"], ramp, atol=1e-5)
    np.testing.assert_allclose(recording.shared["b.rule"], -ramp, atol=1e-5)
    np.testing.assert_allclose(recording.properties["mood"], np.outer(ramp, [1, 1, 0.5, 0.5]), atol=1e-5)
    np.testing.assert_allclose(recording.properties["aim"][:, 3], np.outer(ramp, [1, 2, 0]), atol=1e-5)
    assert recording.properties["keen"].tolist() == np.outer(frames >= 21, [1, 1, 0, 0]).tolist()


def test_a_keyed_range_keeps_each_agent_s_place_in_it():
    emitter = walkers(points=[[0, 3 * y] for y in range(8)], name="a", properties=STEADY)
    keys = {"emitter": "a", "property": "speed", "frames": [48, 49], "values": [0.5, 1.5], "upper": [1, 2]}
    speed = speeds(run(frames=120, emitter=[emitter], target=[target(900, 0)], keys=[keys]))
    assert np.ptp(speed[45]) > 0.2
    np.testing.assert_allclose(speed[-1], speed[45] + 1, atol=0.03)


def test_code_carries_on_from_a_key_that_holds_still():
    world = {"properties": {"score": 0}, "perform": "score += 1"}
    keys = [{"property": "score", "frames": [10, 11], "values": [0, 100]}]
    score = run(**moody(world=world, keys=keys)).shared["world.score"]
    assert (score[9], score[10], score[20]) == (9, 100, 110)


def test_a_cap_holds_against_code_keys_events_and_draws():
    capped = {
        "properties": {"mood": {"default": 0, "cap": [-1, 2]}},
        "state": {"s": {"perform": "mood += 0.5"}},
    }
    document = moody(brain={"b": capped}, record=["mood"])
    document["emitter"][0]["properties"] = {"mood": {"min": -50, "max": 50}}
    document["keys"] = [{"emitter": "c", "property": "mood", "frames": [30, 31], "values": [0, -9]}]
    mood = run(**document, event=[{"frame": 20, "group": "a", "do": "mood = -7"}]).properties["mood"]
    assert (mood.min(), mood.max()) == (-1, 2)
    assert (mood[19].tolist(), mood[30].tolist()) == ([-1, -1, 2, 2], [2, 2, -1, -1])


@pytest.mark.parametrize("fps", [24, 25, 60])
def test_events_happen_on_their_frames_for_whom_they_are(fps):
    events = [
        {"name": "once", "frame": 5, "do": "score += 1"},
        {"name": "thrice", "frame": 10, "period": 7, "count": 3, "group": "fans", "do": "mood += 1"},
        {"name": "ever", "frame": 30, "period": 4, "zone": "z", "do": "mood -= 1"},
        {"name": "one", "frame": 3, "agents": "c 0002", "do": "keen = True"},
        {"name": "some", "frame": 8, "where": "keen", "do": "aim = vector(1, 2, 3)"},
    ]
    zone = {"name": "z", "position": [10, 0, 1], "scale": 2}
    recording = run(**moody(fps=fps, event=events, zone=[zone], world={"properties": {"score": 0}}))
    mood, early = recording.properties["mood"], int(fps > 24) * (fps // 24)
    for changes, frames in (
        (recording.shared["world.score"], [5]),
        (mood[:, 0], [10, 17, 24]),
        (mood[:, 2], [30, 34, 38]),
    ):
        found = np.flatnonzero(np.diff(changes)) + 2
        assert ((found <= frames) & (found >= np.subtract(frames, early))).all()
    assert mood[-1].tolist() == [3, 3, -3, 0]
    assert recording.properties["aim"][-1].sum(axis=1).tolist() == [0, 0, 0, 6]


def test_a_motivation_is_set_once_or_held_and_the_brain_decides():
    cooling = MOODY | {
        "state": {name: each | {"perform": "mood -= 1"} for name, each in MOODY["state"].items()}
    }
    directions = [
        {"name": "once", "level": "motivation", "frame": 10, "group": "a", "properties": {"mood": 9}},
        {"name": "held", "level": "motivation", "frame": 10, "until": 25, "agents": "c 0001"}
        | {"properties": {"mood": 9}},
    ]
    wild = states(run(**moody(brain={"b": cooling}, direction=directions))) == "wild"
    assert not wild[:10].any() and wild[11, :3].all() and not wild[:, 3].any()
    assert not wild[17:, :2].any() and wild[11:26, 2].all() and not wild[32:].any()


def crossing(**direction):
    return {
        "frames": 400,
        "emitter": [walkers(name="a", points=[[0, 0], [0, -4]])],
        "target": [target(40, -2), target(4, 5, "kiosk", radius=0.5)],
        "obstacle": [{"wall": [[1, 2.5], [6, 2.5]]}],
        "direction": [{"name": "errand", "frame": 30, "agents": "a 0001", **direction}],
    }


def test_a_task_takes_an_agent_to_a_goal_by_a_route_and_then_it_goes_on():
    document = crossing(level="task", goal="kiosk")
    recording, left_alone = run(**document), run(**document | {"direction": []})
    gap = np.linalg.norm(recording.position[:, 0, :2] - [4, 5], axis=1)
    assert gap.min() < 0.6 and recording.position[-1, 0, 0] > 10
    assert states(recording)[40, 0] == "errand/walk" and states(recording)[-1, 0] == states(left_alone)[-1, 0]
    np.testing.assert_allclose(recording.position[:, 1], left_alone.position[:, 1], atol=0.05)


def test_a_task_with_an_end_keeps_them_there_until_then():
    gap = np.linalg.norm(
        run(**crossing(level="task", goal="kiosk", until=300)).position[:, 0, :2] - [4, 5], axis=1
    )
    assert gap[230:300].max() < 0.6 and gap[-1] > 3


def test_a_task_that_is_a_brain_waits_for_the_clip_and_returns_to_the_state():
    character = {"idle": "Sit", "clip": {"Sit": {"duration": 1}, "Wave": {"duration": 0.5}}}
    brains = {
        "b": brain(sit=state(clip="Sit")),
        "greet": brain(wave=state(way("done", "clip_ends()"), clip="Wave"), done={"stop": True}),
    }
    recording = run(
        frames=90,
        brain=brains,
        character={"c": character},
        emitter=[{"brain": "b", "character": "c", "points": [[x, 0] for x in range(6)]}],
        direction=[{"name": "hello", "level": "task", "frame": 10, "brain": "greet"}],
    )
    for agent in range(6):
        spans = list(equal_runs(recording.clip[:, agent]))
        assert [recording.clip_names[recording.clip[first, agent]] for first, _ in spans] == [
            "Sit",
            "Wave",
            "Sit",
        ]
        last = recording.phase[spans[0][1] - 1, agent] % 1
        assert min(last, 1 - last) <= 2 / 24 and abs(spans[1][1] - spans[1][0] - 12) <= 1


def test_direct_control_holds_a_state_and_overrules_the_brain():
    held = {"name": "h", "level": "direct", "frame": 10, "until": 20, "group": "a", "state": "wild"}
    wild = states(run(**moody(direction=[held]))) == "wild"
    assert np.flatnonzero(wild[:, 0]).tolist() == list(range(9, 20)) and not wild[:, 2:].any()
    recording = run(**crossing(level="direct", until=100, perform="seek(position + vector(-1, 0, 0), 1)"))
    x = recording.position[:, 0, 0]
    assert x[99] - x[60] == pytest.approx(-39 / 24, abs=0.05) and x[-1] > 10


def test_a_bound_agent_goes_with_its_entity_while_its_brain_runs_on_and_others_make_way():
    thinker = {"properties": {"ticks": 0}, "state": {"s": {"perform": "ticks += 1"}}}
    recording = run(
        frames=200,
        record=["ticks"],
        brain={"b": thinker},
        emitter=[
            {"name": "king", "brain": "b", "points": [[5, 5]]},
            walkers(name="folk", polygon=box(9, -1, 14, 1), count=10),
        ],
        target=[target(-40, 0)],
        steered=[{"name": "lead", "curve": [[0, 0], [20, 0]], "speed": 1.2}],
        direction=[{"level": "direct", "frame": 1, "group": "king", "bind": "lead"}],
    )
    np.testing.assert_allclose(
        recording.position[:, 0], np.outer(np.arange(200) / 24, [1.2, 0, 0]), atol=1e-4
    )
    assert recording.properties["ticks"][-1, 0] == 199 and closest_approach(recording) > 0.36


def directed():
    document = crossing(level="task", goal="kiosk")
    document["direction"] += [
        {"name": "m", "level": "motivation", "frame": 60, "until": 90, "properties": {"speed": 2}},
        {"name": "d", "level": "direct", "frame": 100, "until": 140, "agents": "a 0002", "bind": "lead"},
    ]
    return document | {
        "frames": 200,
        "world": {"properties": {"score": {"default": 0, "cap": [0, 50]}}},
        "steered": [{"name": "lead", "curve": [[5, -4], [9, -9]]}],
        "zone": [{"name": "z", "position": [3, -4], "scale": 2, "rotation": 20, "enter": "speed *= 0.5"}],
        "event": [{"frame": 5, "period": 9, "do": "score += 7"}],
        "keys": [{"entity": "lead", "property": "speed", "frames": [1, 200], "values": [0, 1]}],
        "fix": [{"agent": "a 0001", "move": [1, 0], "turn": 10, "delay": 3, "frames": [4, 9], "hide": True}],
    }


def test_a_directed_shot_is_the_same_after_a_snapshot_and_through_a_file(tmp_path):
    scene = scene_of(**directed())
    whole, simulation = sim_core.simulate(scene), sim_core.Simulation(scene)
    for _ in range(70):
        simulation.step()
    snapshot = simulation.snapshot()
    for _ in range(2):
        simulation.restore(snapshot)
        while not simulation.finished:
            simulation.step()
        assert_same(simulation.recording(), whole)
    for name in ("shot.toml", "shot.json"):
        sim_core.save_scene(scene, tmp_path / name)
        assert_same(sim_core.simulate(sim_core.load_scene(tmp_path / name)), whole)


@pytest.mark.parametrize("fps", [24, 30])
def test_what_is_steered_live_plays_the_same_from_its_track_and_keys(fps):
    follower = {"state": {"s": {"perform": 'seek(entity("lead"), speed)'}}}
    document = {
        "fps": fps,
        "frames": 60,
        "brain": {"b": follower},
        "emitter": [{"name": "a", "brain": "b", "points": [[0, 1], [0, -1]]}],
        "steered": [{"name": "lead", "position": [3, 0]}],
    }
    keys = {"emitter": "a", "property": "speed", "frames": [30, 31], "values": [1.34, 3]}
    live, track = Live(scene_of(**document)), Track(np.ones(1), np.array([[3.0, 0, 0]]), np.zeros(1))
    for frame in range(2, 62):
        track = extend_track(track, frame, np.array([3 + frame / 20, frame**2 / 500, 0]), frame / 50)
        live.steer("lead", track)
        if frame == 31:
            live.key(scene_of(**document, keys=[keys]).keyed[0])
        while not live.has_reached(frame):
            live.step()
    samples = {
        "frames": track.frames,
        "position": track.position,
        "rotation": np.degrees(track.heading).tolist(),
    }
    baked = run(**document | {"steered": [{"name": "lead", "track": samples}], "keys": [keys]})
    seen = live.recording()
    assert seen.frames >= 59 and speeds(baked)[-1].min() > 2
    np.testing.assert_allclose(seen.position, baked.position[: seen.frames], atol=1e-9)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"keys": [{"property": "wnd", "frames": [1], "values": [0]}]}, '"wnd" of the world: it has no such'),
        ({"keys": [{"emitter": "a", "property": "radius", "frames": [1], "values": [0]}]}, "stay between"),
        ({"event": [{"name": "E", "frame": 1, "do": "mood = 1"}]}, 'Event "E".*choose a group'),
        ({"event": [{"name": "E", "frame": 1, "group": "fan", "do": ""}]}, 'Did you mean "fans"'),
        ({"event": [{"frame": 1, "count": 3, "do": ""}]}, 'Give it a "period"'),
        ({"direction": [{"name": "D", "level": "direct", "frame": 1, "state": "wlid"}]}, '"D".*mean "wild"'),
        ({"direction": [{"level": "task", "frame": 1}]}, "asks for nothing"),
        ({"direction": [{"level": "motivation", "frame": 1, "properties": {"mod": 1}}]}, 'mean "mood"'),
    ],
)
def test_faults_are_named(changes, message):
    with pytest.raises(sim_core.HanibalError, match=message):
        scene_of(**moody(**changes))
