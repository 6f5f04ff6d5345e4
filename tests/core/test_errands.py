"""Chains of targets, choices of exit, doors, heroes and friends."""

import numpy as np
import pytest

from hanibal import sim_core
from support.sets import block, floor, footbridge
from support.shots import (
    STEADY,
    assert_same,
    box,
    closest_approach,
    distance_to_wall,
    run,
    run_until_all_have_left,
    scene_of,
    speeds,
    target,
    velocities,
    walkers,
)

ROOM = [[0, 0.6], [0, 5], [-9, 5], [-9, -5], [0, -5], [0, -0.6]]
DOORWAY = [[0, -0.6], [0, 0.6]]


def seconds_within(recording, x, y, radius=1):
    return (np.linalg.norm(recording.position[..., :2] - [x, y], axis=2) <= radius).sum(
        axis=0
    ) / recording.fps


def test_a_chain_is_followed_with_its_waits_and_without_slowing_at_a_waypoint():
    recording = run_until_all_have_left(
        frames=900,
        emitter=[walkers("past", points=[[0, 0], [-16, 0]], properties={"speed": 1.3} | STEADY)],
        target=[
            target(6, 0, "past", next="kiosk"),
            target(12, 0, "kiosk", next="out", wait={"min": 4, "max": 7}),
            target(12, 4, "out", remove=True),
        ],
    )
    stays = seconds_within(recording, 12, 0)
    assert (stays > 4).all() and (stays < 9).all() and abs(stays[0] - stays[1]) > 0.1
    assert speeds(recording)[np.abs(recording.position[1:, :, 0] - 6) < 2].min() > 1.25


def test_more_than_a_stop_can_hold_all_go_on():
    run_until_all_have_left(
        frames=1200,
        emitter=[walkers("stop", polygon=box(-8, -3, -3, 3), count=30)],
        target=[target(0, 0, "stop", radius=0.5, next="out", wait=6), target(6, 0, "out", remove=True)],
    )


def test_the_nearest_exit_is_the_nearest_by_route():
    recording = run_until_all_have_left(
        frames=400,
        emitter=[walkers(["behind", "open"], points=[[0, 0], [4, 2]])],
        target=[target(3, 0, "behind", remove=True), target(-8, 0, "open", remove=True)],
        obstacle=[{"wall": [[1, -9], [1, 9]]}],
    )
    assert np.sign(recording.position[-1, :, 0]).tolist() == [-1, 1]


def test_a_jam_sends_some_to_the_farther_exit():
    def leave(goal):
        walls = [[[0, 0.4], [0, 5], [-18, 5], [-18, 1]], [[0, -0.4], [0, -5], [-18, -5], [-18, -1]]]
        return run_until_all_have_left(
            frames=2400,
            emitter=[walkers(goal, polygon=box(-7, -4.5, -1, 4.5), count=90)],
            target=[target(2, 0, "near", remove=True), target(-20, 0, "far", remove=True)],
            obstacle=[{"wall": wall} for wall in walls],
        )

    free, bound = leave(["near", "far"]), leave("near")
    assert 20 < (free.position[-1, :, 0] < -9).sum() < 70
    assert free.alive.sum(axis=0).max() < 0.7 * bound.alive.sum(axis=0).max()
    along = np.nan_to_num(velocities(free))[..., 0]
    turns_back = [np.count_nonzero(np.diff(np.sign(own[np.abs(own) > 0.7]))) for own in along.T]
    assert max(turns_back) <= 2, "nobody dithers"


SLIDING = {"frames": [240, 264], "position": [[0, 0], [0, 1.3]]}


@pytest.mark.parametrize(
    "door",
    [
        {"obstacle": {"wall": DOORWAY, "opens": 240}},
        {"obstacle": {"wall": DOORWAY, "track": SLIDING}},
        {
            "obstacle": {"mesh": block((0, 0.1), (-0.6, 0.6), (0, 2)), "opens": 240},
            "ground": [floor(-10, -6, 8, 6)],
        },
    ],
    ids=["at-a-frame", "sliding", "on-ground"],
)
def test_people_wait_at_a_door_until_it_opens(door):
    recording = run_until_all_have_left(
        frames=900,
        emitter=[walkers(polygon=box(-6, -3, -3, 3), count=12)],
        target=[target(5, 0, remove=True)],
        obstacle=[{"wall": ROOM}, door["obstacle"]],
        ground=door.get("ground", []),
    )
    assert recording.position[:240, :, 0].max() < -0.19
    assert recording.position[238, :, 0].min() > -3.5
    assert speeds(recording)[215:238].max() < 0.05


def test_a_door_that_closes_sends_people_round_by_another():
    walls = [{"wall": [[0, 0.6], [0, 5]]}, {"wall": [[0, -0.6], [0, -5]]}, {"wall": DOORWAY, "closes": 100}]
    recording = run_until_all_have_left(
        frames=600,
        emitter=[walkers(points=[[-2, 0], [-9, 0]])],
        target=[target(5, 0, remove=True)],
        obstacle=walls,
    )
    early, late = np.abs(recording.position[..., 1]).max(axis=0)
    assert early < 0.3 < 5.2 < late


@pytest.mark.parametrize("speed", [1.2, 3])
@pytest.mark.parametrize("brain", ["idle", "pedestrian"])
def test_ten_agents_give_way_fully_to_a_hero(brain, speed):
    frames = round(24 * 20 / speed)
    hero = {
        "center": [-10, 0],
        "radius": 0.3,
        "track": {"frames": [1, frames], "position": [[-10, 0], [10, 0]]},
    }
    emitter = {"brain": brain, "goal": "goal", "polygon": box(-1, -1, 3, 1), "count": 10}
    recording = run(frames=frames, emitter=[emitter], target=[target(-30, 0)], obstacle=[hero])
    path = np.column_stack([np.linspace(-10, 10, frames), np.zeros(frames)])
    assert np.linalg.norm(recording.position[..., :2] - path[:, None], axis=2).min() > 0.53, "none is touched"
    assert closest_approach(recording) > 0.3
    assert np.abs(recording.position[..., 1]).max() < 3
    assert brain != "idle" or not speeds(recording)[-5:].any()


def test_a_walker_lets_a_tram_pass():
    tram = {"polygon": box(4, -22, 6.5, -8), "track": {"frames": [1, 241], "position": [[0, 0], [0, 40]]}}
    recording = run_until_all_have_left(
        frames=500, emitter=[walkers(points=[[0, 0]])], target=[target(12, 0, remove=True)], obstacle=[tram]
    )
    alongside = recording.position[:240, 0, :2] - np.linspace([0, 0], [0, 40], 241)[:240]
    assert distance_to_wall(alongside, [*tram["polygon"], tram["polygon"][0]]).min() > 0.25


def test_an_obstacle_with_heights_blocks_only_its_storey():
    post = {"center": [0, 0], "radius": 0.3, "heights": [3, 4.8]}
    recording = run_until_all_have_left(
        frames=400,
        ground=footbridge(),
        obstacle=[post],
        emitter=[walkers(f"{z}", points=[[-3, 0, z]], properties=STEADY) for z in (0, 3)],
        target=[{"name": f"{z}", "position": [4, 0, z], "remove": True} for z in (0, 3)],
    )
    below, above = np.abs(recording.position[..., 1]).max(axis=0)
    assert below < 0.01 < 0.49 < above


def test_friends_walk_abreast_in_twos_and_threes():
    emitter = walkers(polygon=box(0, -200, 10, 200), count=40, friends=1)
    end = {"name": "goal", "polygon": box(60, -250, 61, 250), "remove": True}
    places = run(frames=480, emitter=[emitter], target=[end]).position[240:, :, :2]
    # The last may have been cut short by the count.
    is_beside = (np.linalg.norm(np.diff(places[:, :-1], axis=1), axis=2) < 1.6).all(axis=0)
    parties = np.split(np.arange(39), np.flatnonzero(~is_beside) + 1)[:-1]
    assert {len(party) for party in parties} == {2, 3}
    for party in parties:
        assert np.ptp(places[:, party, 0], axis=1).mean() < 0.2
        assert 0.55 < np.diff(np.sort(places[:, party, 1], axis=1)).mean() < 0.85


def test_friends_get_through_a_narrow_door_and_choose_one_exit():
    walls = [{"wall": [[0, 0.35], [0, 30]]}, {"wall": [[0, -0.35], [0, -30]]}]
    recording = run_until_all_have_left(
        frames=1500,
        emitter=[walkers(["a", "b"], polygon=box(-12, -4, -3, 4), count=14, friends=1)],
        target=[target(6, 4, "a", remove=True), target(6, -4, "b", remove=True)],
        obstacle=walls,
    )
    assert np.sign(recording.position[-1, 0, 1]) == np.sign(recording.position[-1, 1, 1])


EVERYTHING = {
    "frames": 60,
    "walking": {"slope": 35, "step": 0.25},
    "ground": [
        *footbridge()[:3],
        {"cost": 2, "grid": {"corner": [16, 0], "spacing": 2, "heights": [[0, 1], [0, 1]]}},
    ],
    "area": [{"polygon": box(-12, 2, 0, 4), "cost": 3}],
    "obstacle": [{"wall": [[-11, 1], [-11, 3]], "heights": [0, 2], "opens": 20, "closes": 40}],
    "emitter": [
        walkers(["a", "b"], polygon=[[x, y, 0.1] for x, y in box(-14, -3, -12, 3)], count=6, friends=0.5)
    ],
    "target": [
        target(-13, 0, "a", next="b", wait={"min": 0.1, "max": 1}),
        target(5, 5, "b", next=["a"], wait=2),
    ],
}


@pytest.mark.parametrize("name", ["shot.toml", "shot.json"])
def test_all_of_it_survives_a_scene_file(tmp_path, name):
    sim_core.save_scene(scene_of(**EVERYTHING), tmp_path / name)
    assert_same(sim_core.simulate(sim_core.load_scene(tmp_path / name)), run(**EVERYTHING))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"walking": {"slope": 80}}, r'Walking: "slope" is 80, but must be at most 70'),
        ({"walking": {"step": 1}}, r'"headroom" must be more than twice "step"'),
        (
            {"ground": [{"name": "Bow", "polygon": [[0, 0], [4, 4], [4, 0], [0, 2]]}]},
            r'"Bow".*crosses itself',
        ),
        (
            {"ground": [{"grid": {"corner": [0, 0], "spacing": 1, "heights": [[0, 0], [0]]}}]},
            "rows of one length",
        ),
        (
            {"ground": [{"stairs": {"bottom": [0, 0], "top": [0, 0, 3], "width": 1, "steps": 9}}]},
            "right above",
        ),
        ({"area": [{"name": "Road", "polygon": box(0, 0, 1, 1), "cost": 0}]}, r'"Road": "cost" is 0'),
        ({"obstacle": [{"wall": DOORWAY, "opens": 5, "closes": 5}]}, "opens and closes on frame 5"),
        ({"obstacle": [{"wall": DOORWAY, "heights": [2, 1]}]}, "its bottom and its top"),
        (
            {"target": [target(0, 0, "a", next="B"), target(0, 0, "b")]},
            r'names no target: "B". Did you mean "b"',
        ),
        ({"target": [target(0, 0, "a", wait=2), target(0, 0, "b")]}, "nothing follows the wait"),
        ({"target": [target(0, 0, "a", next="b", remove=True), target(0, 0, "b")]}, "none goes on"),
    ],
)
def test_a_fault_in_the_set_is_named_with_its_remedy(change, words):
    with pytest.raises(sim_core.HanibalError, match=words):
        scene_of(**EVERYTHING | change)
