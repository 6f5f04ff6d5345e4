import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hanibal import sim_core
from support import STREET
from support.shots import (
    STEADY,
    box,
    closest_approach,
    distance_to_wall,
    run,
    speeds,
    target,
    velocities,
    walkers,
    wall_crossings,
)

BRISK = {"speed": 1.34} | STEADY
TIGHTEST = 0.7 * 0.4 - 1e-4  # metres between centres, in a press


def seconds_in_shot(recording):
    assert not recording.alive[-1].any(), "somebody never arrived"
    return recording.alive.sum(axis=0) / recording.fps


def test_a_walker_keeps_its_speed_and_arrives_without_overshooting():
    recording = run(frames=400, emitter=[walkers(points=[[0, 0]], properties=BRISK)], target=[target(12, 0)])
    np.testing.assert_allclose(speeds(recording)[70:160], 1.34, atol=0.01)
    assert 11.85 < recording.position[-1, 0, 0] < 12.15
    assert (velocities(recording)[:, 0, 0] > -1e-6).all()
    assert (speeds(recording)[-50:] == 0).all()


def test_speed_acceleration_and_turning_stay_within_each_body_s_limits():
    limits = {"max_speed": 2, "max_acceleration": 1.5, "turn_rate": 60}
    chase = {"state": {"s": {"perform": "seek(vector(9 * cos(time), 9 * sin(2 * time), 0), 50)"}}}
    emitter = {"brain": "chase", "polygon": box(-6, -6, 6, 6), "count": 40, "properties": limits}
    recording = run(frames=400, emitter=[emitter], brain={"chase": chase})
    acceleration = np.linalg.norm(np.diff(velocities(recording), axis=0), axis=2) * 24
    # Another body, like a wall, can stop it harder.
    apart = np.linalg.norm(recording.position[1:-1, :, None] - recording.position[1:-1, None], axis=3)
    acceleration[np.sort(apart, axis=2)[..., 1] < TIGHTEST + 2 * 2 / 24] = 0
    turning = np.degrees(np.abs(np.diff(recording.heading, axis=0))) * 24
    for reached, limit in zip((speeds(recording), acceleration, turning), limits.values(), strict=True):
        assert 0.9 * limit < reached.max() < 1.002 * limit


def test_two_who_meet_exactly_head_on_give_way_early_and_both_arrive():
    emitters = [walkers(goal, points=[[x, 0]], properties=BRISK) for goal, x in (("b", 0), ("a", 10))]
    ends = [target(x, 0, name, radius=0.3, remove=True) for name, x in (("a", 0), ("b", 10))]
    recording = run(frames=300, emitter=emitters, target=ends)
    assert seconds_in_shot(recording).max() < 1.15 * 10 / 1.34
    assert closest_approach(recording) > 0.5
    apart = recording.position[:, 1] - recording.position[:, 0]
    assert apart[apart[:, 0] > 2][-1, 1] > 0.3, "both have moved to their right while still 2 m apart"


@pytest.mark.parametrize(
    "obstacle",
    [{"center": [6, 0], "radius": 1}, {"polygon": box(5, -1, 7, 1)}, {"wall": [[6, -3], [6, 3]]}],
    ids=["pillar", "box", "wall"],
)
def test_an_obstacle_dead_ahead_is_rounded_at_a_good_pace(obstacle):
    emitter = walkers(points=[[0, 0]], properties=BRISK)
    recording = run(frames=400, emitter=[emitter], target=[target(14, 0, remove=True)], obstacle=[obstacle])
    assert seconds_in_shot(recording) < 12.5
    assert np.nanmin(speeds(recording)[48:]) > 0.75 * 1.34
    assert np.abs(recording.position[:, 0, 1]).max() > 1.2


def test_a_throng_gets_through_a_door_and_nobody_is_pressed_into_the_wall():
    room = [[0, 0.5], [0, 4], [-7, 4], [-7, -4], [0, -4], [0, -0.5]]
    emitter = walkers(polygon=box(-6, -3, -1, 3), count=40)
    recording = run(
        frames=60 * 24, emitter=[emitter], target=[target(6, 0, remove=True)], obstacle=[{"wall": room}]
    )
    assert seconds_in_shot(recording).max() < 45
    assert distance_to_wall(recording.position, room).min() > 0.199
    assert closest_approach(recording) > TIGHTEST


@pytest.mark.many_cases
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_counterflow_in_a_corridor_passes(seed):
    sides = [{"wall": [[-30, y], [30, y]]} for y in (-2, 2)]
    emitters = [walkers(f"{sign}", polygon=box(-2 * sign, -2, -26 * sign, 2), count=50) for sign in (1, -1)]
    ends = [
        {"name": f"{sign}", "polygon": box(10 * sign, -2, 11 * sign, 2), "remove": True} for sign in (1, -1)
    ]
    recording = run(seed=seed, frames=50 * 24, emitter=emitters, target=ends, obstacle=sides)
    assert seconds_in_shot(recording).max() < 45
    assert closest_approach(recording) > TIGHTEST


def test_idle_agents_hold_their_ground_and_are_walked_round():
    emitters = [
        walkers(polygon=box(-12, -2, -6, 2), count=15),
        {"brain": "idle", "polygon": box(-2, -2, 2, 2), "count": 14},
    ]
    recording = run(frames=45 * 24, emitter=emitters, target=[target(10, 0, remove=True)])
    assert not recording.alive[-1, :15].any()
    assert np.ptp(recording.position[:, 15:], axis=0).max() == 0
    assert closest_approach(recording) > 0.36


@pytest.mark.parametrize("side", [1, -1], ids=["wall-on-the-left", "wall-on-the-right"])
def test_a_walker_cornered_between_bystanders_and_a_wall_finds_the_way_round(side):
    pocket = [[5, 0.3 * side], [4.9, -0.2 * side], [4.5, -0.6 * side], [4, -0.7 * side]]
    emitters = [walkers(points=[[4, 0.2 * side]]), {"brain": "idle", "points": pocket}]
    wall = {"wall": [[-9, 0.6 * side], [20, 0.6 * side]]}
    recording = run(frames=30 * 24, emitter=emitters, target=[target(12, 0, remove=True)], obstacle=[wall])
    assert not recording.alive[-1, 0]


@pytest.mark.parametrize("brain", ["pedestrian", "arriving"])
def test_a_crowd_comes_to_rest_round_a_shared_goal(brain):
    recording = run(
        frames=40 * 24,
        emitter=[walkers(polygon=box(-12, -5, -4, 5), count=60, brain=brain)],
        brain={"arriving": {"state": {"s": {"perform": "arrive(goal, speed)"}}}},
        target=[target(8, 0)],
    )
    assert (speeds(recording)[-24:] == 0).all()
    assert np.linalg.norm(recording.position[-1] - [8, 0, 0], axis=1).max() < 6


def test_agents_emitted_on_one_spot_part():
    recording = run(frames=120, emitter=[{"brain": "idle", "points": [[1, 1]] * 5}])
    assert closest_approach(recording, from_frame=119) > 0.39


def test_agents_on_different_floors_ignore_each_other():
    emitters = [walkers(points=[[0, 0]], properties=STEADY), {"brain": "idle", "points": [[3, 0, 3]]}]
    assert not run(frames=150, emitter=emitters, target=[target(9, 0)]).position[:, :, 1].any()


def test_a_moving_wall_sweeps_standing_agents_before_it():
    plough = {"wall": [[-2, -5], [-2, 5]], "track": {"frames": [1, 121], "position": [[0, 0], [6, 0]]}}
    recording = run(frames=121, emitter=[{"brain": "idle", "points": [[0, -1], [1, 1]]}], obstacle=[plough])
    assert (recording.position[:, :, 0] - np.linspace(-2, 4, 121)[:, None]).min() > 0.19


POINTS = st.lists(st.integers(-24, 24).map(lambda quarters: quarters / 4), min_size=2, max_size=2)


@pytest.mark.filterwarnings("ignore:Emitter")
@settings(max_examples=40)
@given(
    st.lists(st.lists(POINTS, min_size=2, max_size=4), min_size=1, max_size=6),
    POINTS,
    st.sampled_from([1.3, 5, 100]),
    st.sampled_from([0.05, 0.2]),
)
def test_no_wall_is_ever_crossed_or_touched(walls, goal, speed, radius):
    body = {"speed": speed, "max_speed": speed, "max_acceleration": 10 * speed, "radius": radius}
    recording = run(
        frames=150,
        emitter=[
            {"brain": "ram", "goal": "goal", "polygon": box(-7, -7, 7, 7), "count": 60, "properties": body}
        ],
        brain={"ram": {"state": {"s": {"perform": "seek(goal, speed)"}}}},
        target=[target(*goal)],
        obstacle=[{"wall": wall} for wall in walls],
    )
    assert np.isfinite(recording.position).all()
    for wall in walls:
        assert wall_crossings(recording, wall) == 0
        assert distance_to_wall(recording.position, wall).min() > radius - 1e-4


@pytest.mark.many_cases
@pytest.mark.parametrize("seed", range(1, 9))
def test_the_street_flows_both_ways_on_its_pavement(seed):
    scene = dataclasses.replace(sim_core.load_scene(STREET), seed=seed)
    recording = sim_core.simulate(scene)
    x, y, _ = recording.position[recording.alive].T
    assert 0.199 < y.min() < y.max() < 4.801
    for post in (obstacle.shape for obstacle in scene.obstacles if hasattr(obstacle.shape, "radius")):
        assert np.hypot(x - post.center[0], y - post.center[1]).min() > post.radius + 0.199
    assert closest_approach(recording) > 0.34, "where bystanders narrow the way, shoulders brush at most"
    walking = np.array([scene.emitters[index].brain == "pedestrian" for index in recording.emitter])
    along = np.nanmean(velocities(recording)[:, walking, 0], axis=0)
    assert np.abs(along).min() > 0.5, "nobody is stuck"
    assert min((along > 0).sum(), (along < 0).sum()) > 40
    assert (np.diff(recording.alive.astype(int), axis=0) == 1).any(), "people are fed back"
