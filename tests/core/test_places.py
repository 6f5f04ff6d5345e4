"""Seats and spots, measured on the recording alone."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.scene_file.read_scene import read_scene
from hanibal.sim_core.scene_file.write_scene import scene_document
from hanibal.sim_core.simulation.route_survey import check_placement, survey
from support.sets import block, footbridge
from support.shots import (
    assert_same,
    box,
    closest_approach,
    run,
    run_until_all_have_left,
    scene_of,
    speeds,
    target,
    walkers,
    wall_crossings,
)

OUT = target(3, 4, "out", remove=True)
TWO = [[0, 0], [0.7, 0]]


def bench(points=TWO, **keys):
    return {"name": "bench", "points": points, "heading": 90, "stay": 1, "next": "out"} | keys


def on_slots(recording, points):
    """frames x agents x slots"""
    apart = np.linalg.norm(recording.position[:, :, None, :2] - np.array(points)[:, :2], axis=3)
    return (apart < 2e-3) & recording.alive[:, :, None]


def outline(corners):
    return [*corners, corners[0]]


def one_state(perform, **keys):
    return {"mine": {"state": {"only": {"perform": perform}}, **keys}}


def test_people_take_turns_in_order_of_arrival_and_sit_as_the_slot_says():
    crowd = walkers(
        "bench", points=[[-4.5 - 1.3 * number, 2] for number in range(4)], properties={"speed": 1.4}
    )
    furniture = box(-0.3, -0.3, 1, 0.22)
    recording = run_until_all_have_left(
        frames=900, emitter=[crowd], place=[bench(stay=2)], target=[OUT], obstacle=[{"polygon": furniture}]
    )
    sits = on_slots(recording, TWO)
    assert sits.sum(axis=1).max() == 1
    seated = sits.any(axis=2)
    assert ((seated.sum(axis=0) >= 48) & (seated.sum(axis=0) <= 60)).all()
    assert seated.argmax(axis=0)[:2].max() < seated.argmax(axis=0)[2:].min()
    np.testing.assert_allclose(np.sin(recording.heading[seated]), 1, atol=1e-4)
    assert wall_crossings(recording, [furniture[3], *furniture[:3]]) == 0
    assert np.nanmax(speeds(recording)) < 1.6 and closest_approach(recording) > 0.35
    assert {"Sit Down", "Seated Idle", "Get Up"} <= set(
        np.array(recording.clip_names)[recording.clip[recording.clip >= 0]]
    )


def test_with_no_next_one_steps_aside_and_with_no_stay_either_it_remains_until_another_waits():
    seat = bench([[0, 0]], kind="spot", next=None, stay=None)
    emitters = [
        walkers("bench", points=[[0, 2]], start_in_place=True),
        walkers("bench", points=[[0, 3]], start_frame=490),
    ]
    recording = run(frames=700, emitter=emitters, place=[seat])
    seated = on_slots(recording, [[0, 0]])[..., 0]
    assert seated[:490, 0].all() and seated[-1].tolist() == [False, True]
    assert np.linalg.norm(recording.position[-1, 0]) > 3 and speeds(recording)[-1, 0] == 0


@pytest.mark.parametrize("layout", ["table", "rows", "railing"])
def test_everyone_gets_into_and_out_of_a_tight_slot_without_passing_through_anything(layout):
    if layout == "table":
        points, barrier = [[x, y] for y in (-0.75, 0.75) for x in (-0.4, 0.4)], box(-0.8, -0.42, 0.8, 0.42)
        place = bench(points, heading=None, headings=[90, 90, -90, -90])
        obstacles = [{"polygon": box(x - 0.22, y - 0.22, x + 0.22, y + 0.22)} for x, y in points]
    elif layout == "rows":
        points, barrier = [[x / 2, 0] for x in range(4)], box(-0.25, 0.62, 1.75, 1.1)
        place, obstacles = bench(points), [{"polygon": box(-0.25, -0.28, 1.75, 0.22)}]
    else:
        points, barrier = [[0.45 * x, 0] for x in range(4)], box(-0.5, 0.2, 2, 0.3)
        place, obstacles = bench(points, kind="spot", stay=4), []
    recording = run_until_all_have_left(
        frames=900,
        emitter=[walkers("bench", polygon=box(-4, -3, -1.5, -1), count=4)],
        place=[place],
        target=[OUT],
        obstacle=[*obstacles, {"polygon": barrier}],
    )
    sits = on_slots(recording, points)
    assert sits.sum(axis=1).max() == 1 and (sits.any(axis=2).sum(axis=0) >= 24).all()
    assert wall_crossings(recording, outline(barrier)) == 0 and closest_approach(recording) > 0.27


@pytest.mark.parametrize("start_in_place", [False, pytest.param(True, marks=pytest.mark.long)])
def test_a_chair_under_a_table_is_sat_on_sideways_and_nobody_walks_through_it(start_in_place):
    points, table = [[x, y] for y in (-0.55, 0.55) for x in (-0.35, 0.35)], box(-1.2, -0.42, 1.2, 0.42)
    chairs = [box(x - 0.22, y - 0.22, x + 0.22, y + 0.22) for x, y in points]
    recording = run_until_all_have_left(
        frames=900,
        emitter=[walkers("bench", polygon=box(-4, -3, -1.5, -1), count=4, start_in_place=start_in_place)],
        place=[bench(points, heading=None, headings=[90, 90, -90, -90], stay=3)],
        target=[OUT],
        obstacle=[{"polygon": corners} for corners in (*chairs, table)],
    )
    offsets = recording.position[:, :, None, :2] - np.array(points)
    is_in_a_chair = (np.abs(offsets).max(axis=3) < 0.25).any(axis=2) & recording.alive
    assert (recording.seat[is_in_a_chair, 0] > 0).all() and wall_crossings(recording, outline(table)) == 0
    faces_table = np.sin(recording.heading) * -np.sign(recording.position[..., 1]) > 0.999
    assert (faces_table & on_slots(recording, points).any(axis=2)).any(axis=0).all()
    is_changing = is_in_a_chair & ~on_slots(recording, points).any(axis=2)
    assert (np.cos(recording.heading) * np.sign(recording.position[..., 0]))[is_changing].min() > 0.99


def test_strangers_leave_a_gap_and_friends_sit_together():
    points = [[0.6 * x, 0] for x in range(12)]
    for start_in_place in (False, True):
        crowd = walkers("bench", polygon=box(1, 1.5, 6, 3), start_in_place=start_in_place)
        scene = scene_of(
            frames=1 if start_in_place else 220,
            emitter=[crowd | {"count": 3}, crowd | {"count": 2, "friends": 1}],
            place=[bench(points, stay=60)],
            target=[OUT],
        )
        recording = sim_core.simulate(scene)
        sits = on_slots(recording, points)[-1]
        assert sits.any(axis=1).all()
        slots = sits.argmax(axis=1)
        assert np.ptp(slots[recording.emitter == 1]) == 1 and (np.diff(np.sort(slots)) == 1).sum() == 1


def test_a_path_goes_round_walls_up_stairs_and_waits_at_a_shut_door():
    deck = [[0, 0.6, 3]]
    wall = [[-12, -8], [-12, 5]]
    scene = scene_of(
        frames=900,
        ground=footbridge(),
        obstacle=[
            {"wall": wall},
            {"wall": [[-12, 5], [-12, 8]], "opens": 100},
            {"mesh": block((-0.4, 0.4), (0.38, 0.9), (3, 3.45))},
        ],
        emitter=[walkers("bench", points=[[-14, 3]])],
        place=[bench(deck, heading=-90, stay=60)],
        target=[OUT],
    )
    recording = sim_core.simulate(scene)
    assert recording.position[:99, 0, 0].max() < -12 and wall_crossings(recording, wall) == 0
    np.testing.assert_allclose(recording.position[-1], deck, atol=1e-3)
    assert np.abs(np.diff(recording.position[..., 2], axis=0)).max() < 0.2
    assert any(
        route[-1, 2] == pytest.approx(3)
        for route in survey(replace(scene, obstacles=scene.obstacles[::2])).routes
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("fault", ["used_by", "walled in"])
def test_one_who_cannot_use_a_place_goes_on_to_its_next(fault):
    recording = run(
        frames=120,
        emitter=[walkers("bench", points=[[3, 0.5]]), {"name": "staff", "brain": "idle", "points": [[9, 9]]}],
        place=[bench(used_by="staff" if fault == "used_by" else None)],
        obstacle=[{"wall": outline(box(-1, -0.35, 2, 2))}] * (fault == "walled in"),
        target=[OUT],
    )
    assert recording.alive[-1].tolist() == [False, True]


@pytest.mark.filterwarnings("error")
def test_those_who_start_in_place_fill_tiers_that_nobody_can_walk_to_and_keep_the_seat_they_are_born_on():
    points = [[0.5 * x, -0.9 * row, 0.5 * row] for row in range(4) for x in range(3)]
    emitters = [
        walkers("bench", points=[points[7]], start_in_place=True),
        walkers("bench", polygon=box(0, 2, 5, 7), count=11, start_in_place=True),
    ]
    position = (
        run(frames=2, emitter=emitters, place=[bench(points)], target=[OUT]).position[0].round(3).tolist()
    )
    assert np.allclose(position[0], points[7]) and np.allclose(sorted(position), sorted(points))


@pytest.mark.parametrize(("height", "is_reached"), [(0.9, True), (2.5, False)])
def test_a_way_may_lead_over_the_back_of_a_seat_but_through_no_wall(height, is_reached):
    parts = [
        ((-0.9, 0.9), (-0.2, 0.2), (0, 0.45)),
        ((-0.9, 0.9), (0.25, 1.2), (0.7, 0.75)),
        ((-0.9, 0.9), (-0.3, -0.15), (0, height)),
    ]
    seat, crowd = bench([[0, 0]]), walkers("bench", points=[[0, -3]])
    scene = scene_of(
        emitter=[crowd], place=[seat], target=[OUT], obstacle=[{"mesh": block(*part)} for part in parts]
    )
    assert any("cannot be reached" in finding.message for finding in check_placement(scene)) != is_reached


@pytest.mark.parametrize("furniture", [[], [{"polygon": box(-0.3, -0.3, 0.3, 0.2)}]])
def test_a_seat_that_faces_a_wall_is_not_entered_through_it(furniture):
    wall = [[-1.5, 0.3], [1.5, 0.3]]
    recording = run(
        frames=240,
        emitter=[walkers("bench", points=[[-1.5, 1.5]])],
        place=[bench([[0, 0]], stay=20)],
        target=[OUT],
        obstacle=[{"wall": wall}, *furniture],
    )
    assert on_slots(recording, [[0, 0]])[-1].all()
    assert wall_crossings(recording, wall) == 0


def test_broad_bodies_sit_down_side_by_side():
    recording = run(
        frames=430,
        emitter=[walkers("bench", points=[[-3, 1.5], [-3, 3]], character="broad")],
        place=[bench(stay=20)],
        target=[OUT],
        character={"broad": {"height": 1.75, "width": 1.4}},
    )
    assert on_slots(recording, TWO)[-1].any(axis=0).all()


def test_a_list_of_goals_shares_people_among_places():
    spots = [bench([[x, 0]], name=f"{x}", kind="spot", stay=60) for x in (0, 3)]
    crowd = walkers(["0", "3"], points=[[-2, -1], [-3, -1]])
    recording = run(frames=300, emitter=[crowd], place=spots, target=[OUT])
    assert on_slots(recording, [[0, 0], [3, 0]])[-1].any(axis=0).all()


def test_a_brain_uses_a_place_for_its_own_time_and_a_new_goal_or_a_removal_frees_the_slot():
    code = [
        "if time < 0.5 or (at_place() and rank == 0):",
        '    use_place("bench", 99)',
        "elif rank == 1:",
        '    arrive("bench", speed)',
        "if rank == 0 and time > 5:",
        '    goal = "out"',
        "    seek(goal, speed)",
    ]
    brain = one_state(code, properties={"rank": 0})
    emitters = [
        {"brain": "mine", "points": [[0, 1 + 3 * rank]], "properties": {"rank": rank}} for rank in (0, 1)
    ]
    recording = run(frames=380, brain=brain, emitter=emitters, place=[bench([[0, 0]])], target=[OUT])
    seated = on_slots(recording, [[0, 0]])[..., 0]
    assert seated[100:120, 0].all() and not recording.alive[-1, 0] and seated[:, 1].any()


def test_a_goal_rule_and_a_task_both_lead_to_a_seat():
    recording = run(
        frames=130,
        brain={"ruled": {"rule": {"goal": "go_to", "target": '"bench"'}}},
        emitter=[
            {"brain": "ruled", "points": [[-0.5, 1.5]]},
            {"name": "told", "brain": "idle", "points": [[1.2, 1.5]]},
        ],
        direction=[{"level": "task", "frame": 2, "goal": "bench", "group": "told"}],
        place=[bench(stay=60)],
        target=[OUT],
    )
    assert on_slots(recording, TWO)[-1].any(axis=1).all()


def test_only_those_who_choose_places_have_them_in_use_at_first_and_they_are_out_of_step():
    points = [[0.8 * x, 0] for x in range(10)]
    chooser = one_state('if not goal: goal = choose_place("seat")')
    for timing in ({}, {"rate": 1}):
        emitters = [
            {"brain": "mine", "polygon": box(0, 3, 9, 8), "count": 30, **timing},
            walkers("out", polygon=box(-9, 3, -1, 8), count=9),
        ]
        recording = run(
            frames=2, brain=chooser, emitter=emitters, place=[bench(points, in_use=0.6)], target=[OUT]
        )
        seated = on_slots(recording, points)[0].any(axis=1)
        assert seated.sum() == 6 and (recording.emitter[seated] == 0).all()
        assert len(set(recording.phase[0, seated] % 1)) == 6


def test_a_place_is_chosen_by_appeal_and_distance_among_those_with_room_that_can_be_used():
    def spots(name, x, **keys):
        return {"name": name, "kind": "spot", "points": [[x, y] for y in range(-20, 20)], "in_use": 0, **keys}

    places = [
        *(spots("near", -8), spots("far", 60), spots("liked", 8, appeal=4), spots("dull", 9, appeal=0)),
        *(
            spots("private", 10, used_by="staff"),
            spots("small", -9, capacity=1, appeal=100),
            spots("shut", -12),
        ),
    ]
    lines = [
        "if time == 0: goal = choose_place()",
        *(f'if goal == "{each["name"]}": chosen = {n}' for n, each in enumerate(places)),
    ]
    simulation = sim_core.Simulation(
        scene_of(
            frames=2,
            record=["chosen"],
            brain=one_state(lines, properties={"chosen": -1}),
            emitter=[
                {"brain": "mine", "polygon": box(-4, -4, 4, 4), "count": 45},
                {"name": "staff", "brain": "idle", "points": [[0, 9]]},
            ],
            place=places,
            obstacle=[{"wall": outline(box(-14, -22, -11, 22))}],
        )
    )
    while not simulation.finished:
        simulation.step()
    near, far, liked, dull, private, small, shut = np.bincount(
        simulation.recording().properties["chosen"][1, :45].astype(int), minlength=7
    )
    assert liked > near > far and (dull, private, small, shut) == (0, 0, 1, 0)


def test_a_snapshot_a_saved_scene_and_a_lock_all_keep_the_visits():
    document = {
        "frames": 200,
        "emitter": [walkers("bench", name="first", points=[[0, 2], [1, 2.5], [-3, -2]], friends=0.5)],
        "place": [bench(stay={"min": 0.5, "max": 1}, seat_heights=[0.4, 0.5], clip=["Seated Phone"])],
        "target": [OUT],
    }
    scene = scene_of(**document)
    simulation = sim_core.Simulation(scene)
    for _ in range(70):
        simulation.step()
    snapshot = simulation.snapshot()
    while not simulation.finished:
        simulation.step()
    recording, again = simulation.recording(), sim_core.Simulation(scene)
    again.restore(snapshot)
    while not again.finished:
        again.step()
    assert_same(recording, again.recording())
    assert scene_document(read_scene(scene_document(scene), Path())) == scene_document(scene)

    document |= {
        "emitter": [walkers("bench", points=[[0, 2], [1, 2]]), walkers("bench", points=[[0.3, 1.2]])]
    }
    scene = scene_of(**document | {"place": [bench(stay=60)]})
    lock = sim_core.simulate(replace(scene, emitters=scene.emitters[:1]))
    both = sim_core.simulate(
        replace(scene, emitters=(replace(scene.emitters[0], lock=lock), scene.emitters[1]))
    )
    assert on_slots(both, TWO).any(axis=(0, 2)).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"track": {"frames": [1], "position": [[0, 0]]}}, "cannot move"),
        ({"points": [[0, 0], [0, 0]]}, "twice"),
        ({"points": []}, "at least 1"),
        ({"heading": [0, 90]}, '"headings"'),
        ({"heading": None, "headings": [0]}, "one for each point"),
        ({"face": "out"}, 'Remove "heading"'),
        ({"seat_heights": [0.4, 45]}, "between 0.1 and 1.5"),
        ({"curve": [[0, 0], [1, 0]]}, 'kind = "queue"'),
        ({"kind": "queue"}, '"curve" is missing'),
        ({"kind": "queue", "curve": [[0, 0], [9000, 0]]}, "Shorten"),
        ({"kind": "sofa"}, "seat"),
        ({"next": "bench"}, "itself"),
        ({"next": "uot"}, '"out"'),
        ({"stay": {"min": 5, "max": 2}}, "at least 5"),
    ],
)
def test_a_faulty_place_is_refused_by_name(keys, message):
    with pytest.raises(sim_core.HanibalError, match=f'Place "bench".*{message}'):
        scene_of(emitter=[walkers("bench", points=[[0, 3]])], place=[bench(**keys)], target=[OUT])
