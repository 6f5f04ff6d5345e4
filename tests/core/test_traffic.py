"""How vehicles drive, judged from recordings. benchmarks/traffic.py runs random networks for longer."""

import dataclasses

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.recording.splicing import as_lock
from hanibal.sim_core.scene_file.write_scene import scene_document
from hanibal.sim_core.traffic.lights import light_states
from support.random_traffic import VEHICLES, Judge, arc, judged_networks, points_of, random_network
from support.shots import STEADY, box, scene_of, target, walkers

ROAD = {"name": "road", "curve": [[0, 0], [200, 0]], "shared": True}
CROSSROADS = [
    {"name": "main", "curve": [[-90, 0], [90, 0]], "direction": "both", "shared": True},
    {"name": "side", "curve": [[0, -90], [0, 90]], "direction": "both", "shared": True},
]


def cars(name="cars", **keys):
    return {"name": name, "brain": "vehicle", **keys}


def judged(seconds, **keys):
    document = {"frames": int(seconds * 24), "character": VEHICLES, "lane": [ROAD]} | keys
    return Judge(document, sim_core.simulate(scene_of(**document)))


def test_on_random_networks_nobody_touches_runs_a_red_light_slips_or_locks():
    lights_passed = 0
    for judge, on_red, in_all in judged_networks(range(8), 75, "left", people=1):
        assert judge.least_gap()[0] > 0 and on_red == 0 and judge.slip() < 0.02
        # One who misses a short green behind a turning bus stands for about a minute.
        assert judge.longest_wait()[0] < 65 and np.nanmean(judge.speed[-90:, judge.is_vehicle]) > 1
        lights_passed += in_all
    assert lights_passed > 100


@pytest.mark.filterwarnings("ignore:.*too close")
def test_nobody_starts_in_the_way_of_others_where_lanes_are_scribbled():
    document = random_network(5, 27, fps=6, drive_on="right", style="scribbled")
    assert Judge(document, sim_core.simulate(scene_of(**document))).least_gap()[0] > 0


def test_a_queue_leaves_a_green_light_at_about_a_car_in_two_seconds_and_stops_for_a_sudden_red():
    light = {
        "name": "light",
        "position": [150, -3],
        "keys": {"frames": [1, 48, 620], "states": ["red", "green", "red"]},
    }
    queue = cars(points=[[145 - 7 * number, 0] for number in range(19)])
    judge = judged(32, emitter=[queue], light=[light])
    frames, _ = judge.passing([150, 0, 0], 1)
    assert 1.8 < np.diff(np.sort(frames))[2:].mean() / 24 < 2.2 and 10 < len(frames) < 19
    states = light_states(scene_of(lane=[ROAD], emitter=[queue], light=[light], frames=32 * 24))["light"]
    assert states[frames - 12].all() and judge.braking().max() < 3.5


def test_drivers_differ_slow_for_bends_and_keep_behind_a_bicycle():
    bend = {"curve": [[0, 50], *points_of(arc(100 + 60j, 10, -np.pi / 2, np.pi / 2)), [0, 70]]}
    emitters = [
        cars("free", points=[[5, 50], [50, 50]]),
        cars("bicycle", points=[[60, 0]], character="bicycle"),
        cars("bus", points=[[8, 0]], character="bus"),
    ]
    judge = judged(20, lane=[ROAD, bend], emitter=emitters)
    free, is_in_bend = judge.speed[:, :2], judge.flat[1:, :2].real > 104
    assert 3 < free[is_in_bend].max() < 5.6 and np.nanmax(free, axis=0).min() > 9
    assert abs(np.subtract(*free[is_in_bend.argmax(axis=0) + 24, [0, 1]])) > 0.01
    assert judge.speed[-1, 2:] == pytest.approx(5, abs=0.2) and judge.least_gap()[0] > 3
    assert judge.slip() < 0.001 and judge.braking().max() < 3
    assert {judge.recording.mode_names[mode] for mode in judge.recording.mode[0]} == {"driving"}


def test_a_side_road_gives_way():
    lanes = [
        CROSSROADS[0] | {"priority": 1, "turn_left": False, "turn_right": False},
        CROSSROADS[1] | {"turn_right": False},
    ]
    emitters = [cars(points=[[-78, -2], [-55, -2]]), cars("minor", points=[[2, -40]])]
    judge = judged(14, lane=lanes, emitter=emitters)
    arrivals = np.nanargmin(np.abs(judge.flat), axis=0)
    assert (
        arrivals[2] > arrivals[:2].max()
        and np.nanmin(judge.speed[:, :2]) > 8
        and np.nanmin(judge.speed[:, 2]) < 1
    )


def test_vehicles_go_through_waypoints_and_rest_or_leave_at_their_goals():
    goals = [target(-40, -6, "via", next="shop"), target(6, 30, "shop"), target(-30, 2, "out", remove=True)]
    emitters = [cars(points=[[-70, -2]], goal="via"), cars("leaving", points=[[-2, 40]], goal="out")]
    judge = judged(24, lane=CROSSROADS, emitter=emitters, target=goals)
    assert judge.flat[-1, 0] == pytest.approx(1.7 + 30j, abs=0.8) and judge.speed[-1, 0] == 0
    assert judge.flat[judge.alive[:, 1], 1][-1] == pytest.approx(-29 + 1.7j, abs=2)


def test_a_count_holds_a_rate_is_kept_and_the_ground_is_followed():
    hill = {"grid": {"corner": [-10, -10], "spacing": 40, "heights": [[0, 2, 6, 3]] * 2}}
    lanes = [{"name": name, "curve": [[0, y], [100, y]]} for name, y in (("a", 0), ("b", 9))]
    emitters = [cars(lanes="a", count=3), cars("stream", lanes="b", count=99, rate=0.25)]
    judge = judged(15, lane=lanes, emitter=emitters, ground=[hill], preroll=3)
    is_stream, alive = judge.recording.emitter == 1, judge.alive
    assert alive[:, ~is_stream].sum(axis=1).mean() > 2.5 and is_stream.sum() == 5
    assert judge.flat.imag[alive] == pytest.approx(
        9.0 * np.broadcast_to(is_stream, alive.shape)[alive], abs=1e-3
    )
    assert judge.height[alive] == pytest.approx(
        np.interp(judge.flat.real[alive], [-10, 30, 70, 110], [0, 2, 6, 3]), abs=0.1
    )


def test_a_vehicle_stops_for_one_who_stands_in_the_road_and_people_walk_round_it():
    emitters = [
        cars(points=[[10, 0]], character="bus"),
        {"brain": "idle", "points": [[45, 0.5]]},
        walkers(points=[[36, -16], [38, -16]], properties=STEADY),
    ]
    document = {"frames": 27 * 24, "lane": [ROAD], "character": VEHICLES, "target": [target(37, 7, radius=2)]}
    recording = sim_core.simulate(scene_of(emitter=emitters, **document), debug=True)
    judge = Judge(document | {"emitter": [emitters[0], walkers(), walkers()]}, recording)
    assert 36 < judge.flat[-1, 0].real < 38.5 and judge.braking().max() < 4.1 and judge.least_gap()[0] > 0.02
    assert (judge.flat[-1, 2:].imag > 4).all() and judge.flat[-1, 1] == 45 + 0.5j
    assert sim_core.inspect_agent(recording, 0, 600).properties["waits_for"] == "stop"


def test_a_brain_can_stop_a_vehicle_and_spawn_another():
    states = {
        "drive": {
            "transition": [{"to": "park", "when": "time > 1", "do": 'spawn("spare", vector(150, 3, 0))'}]
        },
        "park": {"enter": "speed_factor = 0"},
    }
    emitters = [{"name": "hero", "brain": "parking", "points": [[10, 0]]}, cars("spare", count=0)]
    judge = judged(
        9, emitter=emitters, brain={"parking": {"body": "vehicle", "start": "drive", "state": states}}
    )
    assert judge.speed[-1, 0] == 0 and judge.braking().max() < 3
    assert judge.flat[judge.alive[:, 1], 1][0] == pytest.approx(150, abs=1)


@pytest.fixture(scope="module")
def town():
    people = walkers(polygon=box(10, -9, 16, -6), count=5)
    document = {
        "frames": 200,
        "lane": CROSSROADS,
        "light": [{"position": [-9, -5], "green": 4}],
        "character": VEHICLES,
    }
    document |= {
        "emitter": [cars(count=14, character={"car": 4, "bus": 1}), people],
        "target": [target(13, 12)],
    }
    return document, sim_core.simulate(scene_of(**document))


def test_a_snapshot_and_a_saved_scene_give_the_same_take(town):
    document, recording = town
    simulation = sim_core.Simulation(scene_of(**scene_document(scene_of(**document))))
    for _ in range(150):
        simulation.step()
    snapshot = simulation.snapshot()
    for _ in range(20):
        simulation.step()
    simulation.restore(snapshot)
    while not simulation.finished:
        simulation.step()
    np.testing.assert_array_equal(simulation.recording().position, recording.position)


@pytest.mark.parametrize("locked", [0, 1])
def test_nobody_touches_a_locked_crowd(town, locked):
    document, recording = town
    scene = scene_of(**document, seed=5)
    emitters = list(scene.emitters)
    emitters[locked] = dataclasses.replace(emitters[locked], lock=as_lock(recording, locked))
    again = sim_core.simulate(dataclasses.replace(scene, emitters=tuple(emitters)))
    np.testing.assert_array_equal(
        again.position[:, again.emitter == locked], recording.position[:, recording.emitter == locked]
    )
    assert Judge(document, again).least_gap()[0] > 0


def test_fixes_alarms_notes_and_the_density_work_on_vehicles(town):
    document, recording = town
    fixed = sim_core.simulate(
        scene_of(**document | {"frames": 9}, fix=[{"agent": "cars 0002", "hide": True}])
    )
    assert fixed.alive[0].sum() == recording.alive[0].sum() - 1
    cues = {
        "alarm": [{"frame": 2, "response": "flee", "reach": 200}],
        "direction": [{"frame": 2, "level": "face", "toward": "goal"}],
    }
    fewer = sim_core.simulate(scene_of(**document | cues | {"frames": 30}, density=0.5))
    assert (fewer.emitter == 0).sum() == 7 and Judge(document, fewer).slip() < 0.001
