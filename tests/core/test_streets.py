"""People and vehicles at kerbs, crossings and bus stops, judged from their recordings."""

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.traffic.lights import light_states
from support.random_streets import judged_streets
from support.random_traffic import VEHICLES, Judge
from support.shots import box, run, scene_of, target, walkers

ROAD = {"name": "road", "curve": [[-70, 0], [70, 0]], "direction": "both"}
KERB = 3.4


def street(seconds, *emitters, cars=8, **document):
    traffic = {"name": "cars", "brain": "vehicle", "count": cars, "character": "car"}
    shot = {"fps": 12, "frames": 12 * seconds, "character": VEHICLES, "lane": [ROAD]}
    return shot | {"emitter": [traffic, *emitters], "crossing": [{"position": [0, 0]}]} | document


def judged(document):
    judge = Judge(document, run(**document))
    judge.is_vehicle = judge.recording.emitter == 0
    assert judge.least_gap()[0] > 0.1
    return judge, judge.flat[:, ~judge.is_vehicle], judge.alive[:, ~judge.is_vehicle]


def test_a_stream_of_people_and_a_stream_of_cars_take_turns_at_a_zebra():
    stream = walkers(polygon=box(6, -9, 10, -6), count=60, rate=1)
    judge, people, alive = judged(street(36, stream, target=[target(9, 8, remove=True)]))
    assert np.abs(people.real[alive & (np.abs(people.imag) < KERB)]).max() < 1.75
    assert (alive & (people.imag > KERB)).any(axis=0).sum() >= 10
    late = [judge.passing((0, -way * 1.7, 0), way)[0] > 12 * 12 for way in (1, -1)]
    assert min(each.sum() for each in late) >= 2
    assert judge.longest_wait()[0] < 22 and judge.braking().max() < 4


def test_people_who_need_a_gap_make_no_car_stop_until_they_have_waited_long():
    crossing = {"position": [0, 0], "right_of_way": "vehicles"}
    document = street(34, walkers(points=[[0, -5]]), cars=12, crossing=[crossing], target=[target(0, 8)])
    judge, people, _ = judged(document)
    assert people[: 24 * 12].imag.max() < -KERB and people[-1].imag > 0
    assert np.nanmin(judge.speed[5 * 12 : 24 * 12, judge.is_vehicle]) > 2


def test_people_cross_only_while_the_road_has_red_and_all_arrive():
    light = {"name": "light", "position": [-3, -4], "green": 4, "red": 14}
    crowd = walkers(polygon=box(-4, -9, 4, -5), count=14)
    document = street(22, crowd, light=[light], target=[target(0, 10, radius=3)])
    _, people, _ = judged(document)
    is_on_road = (np.abs(people.imag) < KERB).any(axis=1)
    assert is_on_road.any() and (light_states(scene_of(**document))["light"][is_on_road] == 0).all()
    assert people[-1].imag.min() > KERB


def test_wanderers_keep_off_the_lanes_and_one_who_starts_there_walks_off():
    strollers = {
        "brain": "wanderer",
        "polygon": box(10, -7, 22, 7),
        "count": 20,
        "properties": {"pause": 0.5},
    }
    document = street(9, strollers, walkers(points=[[-20, -1]]), cars=0, target=[target(-21, -8)])
    with pytest.warns(UserWarning, match="inside"):
        y = run(**document).position[..., 1]
    assert np.abs(y[:, :20]).min() > KERB and y[-1, 20] < -6


def test_passengers_ride_to_the_stop_that_they_want_and_walk_on():
    stops = [
        {"name": name, "kind": "stop", "points": [[x, -4.5]], "stay": 0.5, "next": following}
        for name, x, following in (("first", -35, "third"), ("second", -20, None), ("third", -5, "goal"))
    ]
    people = walkers("first", polygon=box(-37, -7, -35, -6), count=1)
    document = street(38, people, place=stops, crossing=[], target=[target(-3, -6, radius=2)])
    document["emitter"][0] = {"name": "bus", "brain": "vehicle", "character": "bus", "points": [[-52, -1.7]]}
    seats = [{"position": [4.5, 0.7, 1], "pose": "drive"}, {"position": [3.5, -0.7, 0.9], "pose": "sit"}]
    characters = VEHICLES | {"bus": VEHICLES["bus"] | {"seat": seats}}
    recording = run(**document | {"lane": [ROAD | {"speed": 5}], "character": characters})
    people, bus = (recording.position[:, recording.emitter == number] for number in (1, 0))
    doors = bus[:, 0, 0] + 6 - 1.3
    halts = doors[1:][np.diff(doors) < 0.01]
    assert [np.abs(halts - x).min() < 1 for x in (-35, -20, -5)] == [True] * 3
    assert np.abs((people - bus)[(doors > -34) & (doors < -6), :, :2] - [3.5, -0.7]).max() < 0.4
    assert np.linalg.norm(people[-1] - [-3, -6, 0], axis=1).max() < 2
    assert np.linalg.norm(np.diff(people, axis=0), axis=2)[np.diff(doors) < 0.01].max() < 0.2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"crossing": [{"name": "far", "position": [0, 40]}]}, '"far" at (0, 40, 0) is 38 m from any lane'),
        (
            {"lane": [ROAD, ROAD | {"name": "side", "curve": [[0, -70], [0, 70]]}]},
            "in the middle of a junction",
        ),
        (
            {"place": [{"name": "halt", "kind": "stop", "points": [[20, -5]]}]},
            '"halt" at (20, -5, 0) has no buses',
        ),
        ({"crossing": [], "ground": [{"polygon": box(-12, -9, 12, 9)}]}, "over a lane only at a crossing"),
    ],
)
def test_faults_are_named_before_the_first_tick(changes, message):
    document = street(1, walkers(points=[[9, -7]]), target=[target(9, 7)]) | changes
    assert any(message in warning for warning in sim_core.Simulation(scene_of(**document)).warnings)


def test_on_random_networks_nobody_is_touched_and_people_get_over():
    verdicts = list(judged_streets([4, 7], 20))
    assert min(each.least_gap for each in verdicts) > 0
    assert sum(each.passages.sum() for each in verdicts) >= 10


def test_one_who_dies_on_a_crossing_stays_there():
    walk = {"perform": "seek(goal, 1.3)", "transition": [{"to": "dead", "when": "position.y > -2"}]}
    brain = {"start": "walk", "state": {"walk": walk, "dead": {}}}
    victim = {"brain": "victim", "points": [[0, -4]], "goal": "goal"}
    y = run(**street(6, victim, cars=0, brain={"victim": brain}, target=[target(0, 8)])).position[:, 0, 1]
    assert -2 < y[-1] < -1
