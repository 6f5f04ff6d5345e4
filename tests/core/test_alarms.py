"""Alarms: who notices and when, fleeing, gathering, and calming down."""

import numpy as np
import pytest

from hanibal import sim_core
from support.alarms import BRAINS, angles_to, clips, crowd, distances, last_positions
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

HERE = np.zeros(2)


def shot(*emitters, frames=100, alarm=None, **rest):
    alarms = [{"name": "bang", "frame": 10, **(alarm or {})}]
    return {"frames": frames, "emitter": list(emitters), "alarm": alarms, "brain": BRAINS, **rest}


def alarmed_from(*emitters, **keys):
    """The first frame on which each agent's brain is told, or -1."""
    afraid = run(**shot(*emitters, record=["afraid"], **keys)).properties["afraid"]
    return np.where(afraid.any(axis=0), afraid.argmax(axis=0), -1)


def random_layout(seed, brain):
    """A square with kiosks and three exits, and a danger somewhere in it."""
    random = np.random.default_rng(seed)
    corners = random.uniform(-10, 8, (5, 2))
    kiosks = [box(*corner, *(corner + random.uniform(0.5, 2.5, 2))) for corner in corners]
    angles = random.uniform(0, 2 * np.pi) + np.array([0, 2.1, 4.2])
    exits = [target(13 * np.cos(a), 13 * np.sin(a), f"exit {n}", remove=True) for n, a in enumerate(angles)]
    return shot(
        crowd(brain, polygon=box(-11, -11, 11, 11), count=30),
        frames=400,
        seed=seed,
        alarm={"position": random.uniform(-6, 6, 2).tolist(), "reach": 40},
        ground=[{"polygon": box(-15, -15, 15, 15)}],
        obstacle=[{"polygon": kiosk} for kiosk in kiosks],
        target=[*exits, target(12, 12)],
    )


@pytest.mark.parametrize(("seed", "brain"), list(enumerate(["citizen", "goals", "fuzzy"])))
def test_everyone_runs_out_and_nobody_past_the_danger(seed, brain):
    document = random_layout(seed, brain)
    recording = run_until_all_have_left(**document)
    away = distances(recording, np.array(document["alarm"][0]["position"]))
    is_running = np.nan_to_num(speeds(recording)) > 2
    assert (np.nanmin(away[is_running.argmax(axis=0).max() :], axis=0, initial=9) > 1.5).all()
    assert is_running.any(axis=0).mean() > 0.9
    for kiosk in document["obstacle"]:
        assert not wall_crossings(recording, [*kiosk["polygon"], kiosk["polygon"][0]])


def test_it_spreads_as_a_wave_beyond_its_reach_only_from_one_to_the_next():
    row = crowd("asking", points=[[x, 0] for x in (*range(2, 30, 2), 90)])
    first = alarmed_from(row, frames=200, alarm={"reach": 7})
    assert first[-1] == -1
    assert first[:-1].min() > 10
    assert np.corrcoef(first[:-1], np.arange(14))[0, 1] > 0.9
    alone = alarmed_from(row, frames=60, alarm={"reach": 7, "contagion": 0})
    assert (alone > 0).tolist() == [True] * 3 + [False] * 12


def test_walls_count():
    pair = crowd("asking", points=[[-8, 0], [8, 0], [8, 2], [3, 0]])
    wall = {"wall": [[2, -50], [2, 50]]}
    first = alarmed_from(pair, frames=70, obstacle=[wall], alarm={"contagion": 0})
    assert (first > 0).tolist() == [True, False, False, True]


def test_only_a_share_of_those_who_heed_it_react():
    people, deaf = (crowd("asking", name=name, polygon=box(-9, -9, 9, 9), count=150) for name in "ab")
    reacts = alarmed_from(people, deaf, frames=80, alarm={"share": 0.3, "heeded_by": "a"}) > 0
    assert 0.2 < reacts[:150].mean() < 0.4
    assert not reacts[150:].any()


def test_the_nearest_exit_is_shunned_if_it_lies_past_the_danger():
    walls = [{"wall": [[-40, y], [40, y]]} for y in (-1.5, 1.5)]
    people = crowd("idle", points=[[3, 0], [4, 0.5], [5, -0.5]])
    west, east = target(-6, 0, "west", remove=True), target(30, 0, "east", remove=True)
    for exits in ([west, east], [west]):
        recording = run(**shot(people, frames=130, obstacle=walls, target=exits))
        assert np.nanmin(distances(recording, HERE)) > 2.5
        assert last_positions(recording)[:, 0].min() > 8


def test_they_turn_to_another_exit_when_one_jams():
    walls = [[[8, -0.4], [8, -8], [-1, -8]], [[8, 0.4], [8, 8], [-8, 8], [-8, -8], [-4, -8]]]
    exits = [target(10, 0, "narrow", remove=True), target(-2.5, -12, "wide", remove=True)]
    people = crowd("idle", polygon=box(0, -2, 7.5, 7.5), count=70)
    document = shot(people, frames=600, alarm={"position": [-6, 7]}, target=exits)
    recording = run_until_all_have_left(**document, obstacle=[{"wall": wall} for wall in walls])
    took_wide = last_positions(recording)[:, 1] < -8
    had_headed_for_narrow = (
        np.where(recording.alive, recording.position[..., 0], 0).max(axis=0) > recording.position[0, :, 0] + 1
    )
    assert (took_wide & had_headed_for_narrow).sum() > 5
    assert (~took_wide).sum() > 15


def test_with_no_exit_they_scatter_round_walls_and_keep_off_the_edge():
    people, cup = crowd("idle", polygon=box(-5, -5, 5, 5), count=50), [[3, 6], [7, 6], [7, -6], [3, -6]]
    ground = [{"polygon": box(-16, -16, 16, 16)}]
    recording = run(**shot(people, frames=300, ground=ground, obstacle=[{"wall": cup}]))
    ends = recording.position[-1, :, :2]
    assert distances(recording, HERE)[-1].min() > 7
    assert (np.abs(ends).max(axis=1) > 15.3).mean() < 0.1
    assert (np.linalg.norm(ends[:, None] - ends, axis=2) < 1.5).sum(axis=1).max() <= 5
    assert speeds(recording)[-1].max() < 0.3


def test_they_gather_in_rings_facing_it_and_go_back_afterwards():
    people = crowd("idle", polygon=box(1, -6, 7, 6), count=32)
    recording = run(**shot(people, frames=780, alarm={"response": "gather", "distance": 3, "lasts": 16}))
    away = distances(recording, HERE)[390]
    assert 2.6 < away.min() < 3.3
    assert 3.6 < away.max() < 7
    assert np.abs(angles_to(recording, 390, HERE)).max() < 10
    assert len(set(clips(recording)[390])) >= 5
    assert (recording.position[390, :, 0] < -1).sum() > 3
    assert closest_approach(recording) > 0.25
    assert np.linalg.norm(recording.position[-1] - recording.position[0], axis=1).max() < 0.6


def test_those_who_sit_get_up_first_and_sit_again_when_it_is_over():
    bench = {"name": "bench", "kind": "seat", "points": [[5, 0], [5, 1]], "heading": 180, "stay": 100}
    sitters = walkers("bench", points=[[3, 0], [3, 1]], start_in_place=True)
    recording = run(**shot(sitters, frames=560, place=[bench], alarm={"lasts": 4.5, "reach": 6}))
    played = clips(recording)
    assert (played == "Get Up").any(axis=0).all()
    assert speeds(recording)[np.isin(played[:-1], ("Seated Idle", "Get Up"))].max() < 0.6
    assert speeds(recording).max(axis=0).min() > 2
    assert all(clip.startswith("Seated") for clip in played[-1])


def test_those_who_flee_through_an_exit_that_respawns_stay_away_until_it_is_over():
    people = walkers(polygon=box(2, -3, 6, 3), count=10)
    recording = run(**shot(people, frames=560, target=[target(9, 0, respawn=True)], alarm={"lasts": 6}))
    assert not recording.alive[125:150].any()
    assert recording.alive[150:].any(axis=0).all()


def test_a_moving_danger_scatters_those_whom_it_comes_near():
    people = crowd("idle", points=[[x, 1] for x in (0, 5, 10)])
    track = {"frames": [1, 240], "position": [[-14, 0], [10, 0]]}
    recording = run(**shot(people, frames=240, alarm={"track": track, "reach": 12, "contagion": 0}))
    danger = np.column_stack([np.linspace(-14, 10, 240), np.zeros(240)])
    assert np.linalg.norm(recording.position[..., :2] - danger[:, None], axis=2).min() > 2.5


def test_a_danger_comes_before_a_gathering_and_a_note_before_both():
    people = crowd("idle", points=[[6, 0], [0, 6]])
    document = shot(people, frames=180, alarm={"response": "gather"})
    document["alarm"].append({"name": "fire", "frame": 60})
    note = {"level": "face", "toward": "fire", "frame": 1, "agents": ["crowd 0002"]}
    away = distances(run(**document, direction=[note]), HERE)
    assert away[-1, 0] > 12
    assert abs(away[-1, 1] - 6) < 0.05


def test_fliers_scatter_and_the_dead_lie_still():
    flock = {
        "brain": "boid",
        "points": [[x, y, 6] for x in (-2, 2) for y in (-2, 2)],
        "properties": {"roaming": 5},
    }
    document = shot(flock, {"brain": "fallen", "points": [[1, 1]]}, frames=120, alarm={"reach": 40})
    document["brain"] = {"fallen": {"state": {"dead": {}}}}
    away = distances(run(**document), HERE)
    assert away[-1, :4].min() > 30
    assert np.ptp(away[:, 4]) == 0


def test_a_queue_and_a_chat_break_up():
    places = [
        {"name": "till", "kind": "queue", "curve": [[3, 0], [9, 0]], "stay": 60},
        {"name": "chat", "kind": "chat", "points": [[-5, 0]], "stay": 60},
    ]
    names = enumerate(("till", "chat"))
    people = [walkers(name, points=[[x, y + 3] for x in range(3)], start_in_place=True) for y, name in names]
    recording = run(**shot(*people, frames=100, place=places))
    assert speeds(recording).max(axis=0).min() > 2


def test_earlier_frames_a_snapshot_and_a_saved_scene_are_the_same(tmp_path):
    document = random_layout(7, "pedestrian") | {"frames": 70}
    scene = scene_of(**document)
    simulation = sim_core.Simulation(scene)
    for _ in range(50):
        simulation.step()
    resumed = sim_core.Simulation(scene)
    resumed.restore(simulation.snapshot())
    while not resumed.finished:
        resumed.step()
    sim_core.save_scene(scene, tmp_path / "shot.toml")
    assert_same(resumed.recording(), sim_core.simulate(sim_core.load_scene(tmp_path / "shot.toml")))
    plain = run(**document | {"alarm": [], "frames": 12})
    np.testing.assert_array_equal(plain.position, resumed.recording().position[:12])


def test_an_exit_must_be_a_target():
    with pytest.raises(sim_core.HanibalError, match=r'Alarm "bang".*"exits" names no target: "gate"'):
        scene_of(**shot(crowd("idle", points=[[1, 1]]), alarm={"exits": "gate"}))


def test_nobody_flees_at_a_stroll_and_strollers_take_it_up_again():
    gait = {"duration": 1, "travel": [0, 1.3]}
    person = {"idle": "Idle", "walk": "Walk", "clip": {"Idle": {"duration": 3}, "Walk": gait, "Stroll": gait}}
    stroller = {
        "properties": {"afraid": False, "walks_with": {"choices": ["Stroll"]}},
        "state": {"walk": {"perform": "afraid = alarmed()\nseek(vector(90, 0, 0), 1)"}},
    }
    people = crowd("stroller", points=[[2, 0], [2, 3]], character="person")
    document = shot(people, frames=130, fps=12, alarm={"lasts": 2}, character={"person": person})
    recording = run(**document | {"brain": {"stroller": stroller}, "record": ["afraid"]})
    played, afraid = clips(recording), recording.properties["afraid"].astype(bool)
    assert (played[8] == "Stroll").all() and (played[-1] == "Stroll").all()
    assert afraid.any(axis=0).all() and "Stroll" not in played[1:][afraid[1:] & afraid[:-1]]
