import numpy as np
import pytest
from people import measures, setups

from hanibal import sim_core
from hanibal.sim_core.base.vectors import rotate_z
from hanibal.sim_core.simulation.route_survey import check_placement, survey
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
    walkers,
    wall_crossings,
)

CUP = [[-2, 4], [7, 4], [7, -4], [-2, -4]]
EXIT = target(12, 0, remove=True)


def walked(recording):
    return np.nansum(speeds(recording), axis=0) / recording.fps


def test_ten_agents_leave_a_cup_and_go_round_it():
    emitter = walkers(polygon=box(0, -2, 4, 2), count=10)
    recording = run_until_all_have_left(
        frames=720, emitter=[emitter], target=[EXIT], obstacle=[{"wall": CUP}]
    )
    assert wall_crossings(recording, CUP) == 0


def test_a_route_is_short_and_smooth_and_keeps_clear():
    recording = run_until_all_have_left(
        frames=600,
        emitter=[walkers(points=[[4, 1]], properties=STEADY)],
        target=[EXIT],
        obstacle=[{"wall": CUP}],
    )
    taut = np.hypot(6, 3) + 9 + np.hypot(5, 4) - 1
    assert taut < walked(recording) < taut + 2.2
    assert distance_to_wall(recording.position, CUP).min() > 0.25
    turning = np.diff(recording.heading[24:, 0])
    assert np.abs(turning).sum() < np.abs(turning.sum()) + 0.6, "it turns one way"


@pytest.mark.parametrize("degrees", [0, 13, 45, 71])
def test_a_door_is_taken_if_the_body_fits_however_it_lies(degrees):
    def placed(*points):
        return (rotate_z(np.array(points, float), np.radians(degrees)) + 0.037 * degrees).tolist()

    walls = [placed([0, -9], [0, -0.18]), placed([0, 0.18], [0, 3]), placed([0, 3.48], [0, 9])]
    ends = [{"name": "goal", "position": placed([3, 0])[0], "radius": 0.3, "remove": True}]
    for radius, shortest, longest in ((0.12, 5.5, 6), (0.2, 8, 10), (0.3, 18, 22)):
        emitter = walkers(points=placed([-3, 0]), properties={"radius": radius} | STEADY)
        obstacles = [{"wall": wall} for wall in walls]
        recording = run_until_all_have_left(frames=600, emitter=[emitter], target=ends, obstacle=obstacles)
        assert shortest < walked(recording) < longest


def random_set(random):
    """Walls, boxes and posts, overlapping as they fall."""
    middles = random.uniform(-9, 9, (18, 2))
    walls = [(middle + random.uniform(-4, 4, (3, 2))).tolist() for middle in middles[:7]]
    boxes = [
        rotate_z(np.array(box(0, 0, *random.uniform(0.3, 3, 2))), random.uniform(0, 3)) + m
        for m in middles[7:13]
    ]
    posts = [{"center": middle.tolist(), "radius": random.uniform(0.05, 1.2)} for middle in middles[13:]]
    obstacles = [*({"wall": wall} for wall in walls), *({"polygon": each.tolist()} for each in boxes), *posts]
    return obstacles, [*walls, *([*each.tolist(), each[0].tolist()] for each in boxes)]


def shakes(recording):
    """For each agent: the most times in a second that its turning reverses, by over 2 degrees each way."""
    turning = np.degrees(np.diff(recording.heading, axis=0))
    reverses = (turning[1:] * turning[:-1] < 0) & (np.minimum(np.abs(turning[1:]), np.abs(turning[:-1])) > 2)
    return np.lib.stride_tricks.sliding_window_view(reverses, 24, axis=0).sum(axis=2).max(axis=0)


def crowd_in_random_set(seed, count, radii):
    obstacles, outlines = random_set(np.random.default_rng(seed))
    ends = [target(15 * side, 3 * side, name, remove=True) for name, side in (("a", 1), ("b", -1))]
    widest = {"radius": radii[1]}
    emitters = [walkers(goal, polygon=box(-9, -9, 9, 9), count=count, properties=widest) for goal in "ab"]
    shot = {"seed": seed, "obstacle": obstacles, "target": ends}
    starts = sim_core.Simulation(scene_of(frames=1, emitter=emitters, **shot))
    starts.step()
    places = starts.recording().position[0].reshape(2, -1, 3).tolist()
    emitters = [
        walkers(
            goal,
            properties={"radius": {"min": radii[0], "max": radii[1]}},
            points=[
                each
                for each in own
                if not check_placement(
                    scene_of(emitter=[walkers(goal, points=[each], properties=widest)], **shot)
                )
            ],
        )
        for goal, own in zip("ab", places, strict=True)
    ]
    assert sum(len(emitter["points"]) for emitter in emitters) > 20
    return run_until_all_have_left(frames=2400, emitter=emitters, **shot), outlines


# In 178, 180 and 216, somebody brushes the very tip of a wall.
@pytest.mark.many_cases
@pytest.mark.parametrize(
    ("seed", "count", "radii"),
    [
        *((seed, 15, (0.2, 0.2)) for seed in range(5)),
        *((seed, 15, (0.17, 0.3)) for seed in (178, 180)),
        (216, 50, (0.2, 0.2)),
    ],
)
def test_in_a_random_set_all_arrive_calmly_and_cross_nothing(seed, count, radii):
    recording, outlines = crowd_in_random_set(seed, count, radii)
    for outline in outlines:
        assert wall_crossings(recording, outline) == 0
        assert distance_to_wall(recording.position, outline).min() > radii[0] - 0.001
    assert closest_approach(recording) > 1.39 * radii[0]
    assert shakes(recording).max() <= 2
    assert measures.heading_reversals(setups.tracks_of(recording)).max() < 0.5


@pytest.mark.parametrize("on_ground", [False, True])
def test_people_keep_off_the_road_but_for_its_crossing(on_ground):
    road, crossing = box(-30, -2, 30, 3), box(3, -2, 6, 3)
    areas = [{"polygon": crossing, "cost": 1}, {"polygon": road, "cost": 8}]
    grounds = [floor(-30, -9, 30, -2), floor(-30, 3, 30, 9), {"cost": 8, **floor(-30, -2, 30, 3, -0.12)}]
    recording = run_until_all_have_left(
        frames=900,
        emitter=[walkers(polygon=box(-10, -6, -8, -3), count=4)],
        target=[target(-4, 6, remove=True)],
        **({"ground": grounds, "area": areas[:1]} if on_ground else {"area": areas}),
    )
    x, y, _ = recording.position[recording.alive].T
    assert np.abs(x[(y > -1.8) & (y < 2.8)] - 4.5).max() < 1.6


@pytest.mark.parametrize("end", [9, 9.1, 9.2, 9.3])
def test_a_target_just_inside_the_end_of_a_wall_is_reached_from_outside(end):
    walls = [{"wall": [[19 * side, 0], [1.2 * side, 0], [1.2 * side, end]]} for side in (1, -1)]
    mouth = {"name": "goal", "polygon": box(-1.2, end - 1, 1.2, end), "remove": True}
    outside = [[-12, 3], [-1.5, 7], [5, 8]]
    run_until_all_have_left(frames=360, obstacle=walls, target=[mouth], emitter=[walkers(points=outside)])


def test_a_preferred_path_is_worth_a_detour():
    path = {"polygon": box(-1, 2, 21, 4), "cost": 0.4}
    recording = run_until_all_have_left(
        frames=600, emitter=[walkers(points=[[0, 0]])], target=[target(20, 0, remove=True)], area=[path]
    )
    x, y, _ = recording.position[:, 0].T
    assert (np.abs(y[(x > 4) & (x < 16)] - 3) < 1).all()


def test_a_target_that_moves_behind_a_wall_is_followed_round_it():
    track = {"frames": [1, 40, 100], "position": [[4, 0], [4, 0], [12, 0]]}
    recording = run(
        frames=700,
        emitter=[walkers(points=[[0, 0]])],
        target=[target(4, 0, track=track)],
        obstacle=[{"wall": CUP}],
    )
    assert np.linalg.norm(recording.position[-1, 0] - [12, 0, 0]) < 0.3


def test_a_target_whose_middle_is_taken_is_rested_at():
    recording = run(
        frames=400,
        emitter=[walkers(points=[[0, 0]])],
        target=[target(8, 0, radius=3)],
        obstacle=[{"polygon": box(7, -1, 9, 1)}],
    )
    assert recording.state_names[recording.state[-1, 0]] == "rest"
    assert np.linalg.norm(recording.position[-1, 0] - [8, 0, 0]) < 2


def test_the_frame_rate_and_a_snapshot_change_nothing():
    shot = {
        "ground": footbridge(),
        "obstacle": [{"wall": [[-7, -1], [-7, 1]], "opens": 1}],
        "emitter": [walkers(["a", "b"], polygon=box(-14, -3, -11, 3), count=8, friends=0.7)],
        "target": [{"name": "a", "position": [-4, 0, 3], "next": "b", "wait": 1}, target(12, 6, "b")],
    }
    takes = {fps: run(fps=fps, frames=8 * fps + 1, **shot) for fps in (24, 30, 60)}
    for fps in (30, 60):
        np.testing.assert_allclose(takes[fps].position[:: fps // 6], takes[24].position[::4], atol=1e-5)
    simulation = sim_core.Simulation(scene_of(frames=193, **shot))
    for _ in range(60):
        simulation.step()
    snapshot = simulation.snapshot()
    for _ in range(90):
        simulation.step()
    simulation.restore(snapshot)
    while not simulation.finished:
        simulation.step()
    assert_same(simulation.recording(), takes[24])


PEN = {"wall": [*box(10, -2, 14, 2), [10, -2]]}


@pytest.mark.parametrize(
    ("shot", "role", "name", "words", "spot"),
    [
        (
            {"obstacle": [PEN]},
            "target",
            "goal",
            r'cannot be reached from emitter "West".*0\.4 m wide',
            (12, 0, 0),
        ),
        ({"ground": [floor(-5, -5, 5, 5)]}, "target", "goal", "cannot be reached.*slope", (12, 0, 0)),
        (
            {"obstacle": [{"name": "Pier", "polygon": box(-1, -1, 1, 1)}]},
            "emitter",
            "West",
            'inside obstacle "Pier"',
            (0, 0, 0),
        ),
        (
            {"obstacle": [{"center": [3, 0], "radius": 1}]},
            "emitter",
            "West",
            "1 of its agents inside a wall",
            (3, 0, 0),
        ),
        (
            {"obstacle": [{"wall": [*box(2, -1, 4, 1), [2, -1]]}]},
            "emitter",
            "West",
            "1 of its agents cut off",
            (3, 0, 0),
        ),
        (
            {"ground": [floor(-5, -5, 15, 5), {"mesh": block((2, 4), (-1, 1), (0, 3))}]},
            "emitter",
            "West",
            "inside a solid",
            (3, 0, 0),
        ),
    ],
)
def test_a_misplaced_thing_is_reported_by_name_with_its_spot(shot, role, name, words, spot):
    scene = scene_of(frames=2, emitter=[walkers(name="West", points=[[0, 0], [3, 0]])], target=[EXIT], **shot)
    (finding,) = check_placement(scene)
    assert (finding.role, finding.name, finding.spot, finding.is_error) == (role, name, spot, False)
    with pytest.warns(UserWarning, match=words):
        sim_core.simulate(scene)


@pytest.mark.parametrize(
    "placement", [{"points": [[1, 1], [8, 1]]}, {"polygon": box(7, 0, 9, 2), "count": 2}]
)
def test_an_emitter_off_the_ground_is_refused(placement):
    scene = scene_of(ground=[floor(0, 0, 5, 5)], emitter=[{"name": "Adrift", "brain": "idle", **placement}])
    (finding,) = check_placement(scene)
    assert finding.is_error
    np.testing.assert_allclose(finding.spot, (8, 1, 0), atol=0.1)
    with pytest.raises(sim_core.HanibalError, match=r'"Adrift" is off the ground at \(8, 1, 0\)'):
        sim_core.simulate(scene)


def test_a_survey_shows_what_can_be_reached_and_routes_that_lie_on_it():
    island = floor(20, 0, 25, 5)
    found = survey(
        scene_of(
            ground=[*footbridge(), island],
            emitter=[walkers(points=[[0, 5]])],
            target=[{"name": "goal", "position": [-3, 0, 3]}],
        )
    )
    x, _, z, side = found.walkable.T
    assert x.max() < 16
    assert (side[z == 3] ** 2).sum() == pytest.approx(10 * 1.6, rel=0.2)
    assert found.edges[..., 0].max() == pytest.approx(25, abs=0.05)
    (route,) = found.routes
    np.testing.assert_allclose(route[[0, -1]], [[0, 5, 0], [-3, 0, 3]], atol=1e-6)
    assert np.abs(np.diff(route[:, 2])).max() < 0.35


@pytest.mark.many_cases
@pytest.mark.parametrize(
    ("length", "half", "count"), [(0, 0.26, 1), (0, 0.26, 12), (5, 0.26, 1), (5, 0.26, 8), (3, 0.35, 20)]
)
def test_people_take_turns_at_a_passage_for_one(length, half, count):
    sides = [
        [[0, 40 * side], [0, half * side], [length, half * side], [length, 40 * side]] for side in (1, -1)
    ]
    run_until_all_have_left(
        frames=(40 + 3 * count) * 24,
        emitter=[
            walkers("east", polygon=box(-5, -2, -2, 2), count=count),
            walkers("west", polygon=box(length + 2, -2, length + 5, 2), count=count),
        ],
        target=[target(length + 7, 0, "east", remove=True), target(-7, 0, "west", remove=True)],
        obstacle=[{"wall": side} for side in sides],
    )
