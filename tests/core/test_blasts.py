"""Blasts in the simulation: whom they throw, which way and how far, and whom they leave alone."""

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.recording.modes import Mode
from support import CHECKOUT
from support.shots import box, run

FRAME = 6
BEFORE = FRAME - 1  # its index in a recording


def spiral(distances):
    """Points at these distances from the origin, each in a direction of its own."""
    angles = np.arange(len(distances)) * 2 * np.pi / len(distances)
    return (np.column_stack([np.cos(angles), np.sin(angles)]) * np.array(distances)[:, None]).tolist()


def blast(**keys):
    return [{"frame": FRAME, "radius": 5, **keys}]


def is_down(recording):
    return recording.mode == Mode.RAGDOLL


def test_all_inside_fly_outwards_the_nearer_the_farther_and_those_outside_never_notice():
    distances = [0.7, 2, 3.4, 4.99, 5.01]
    people = [
        {"brain": "idle", "points": spiral(distances)},
        {"brain": "wanderer", "polygon": box(20, -3, 26, 3), "count": 4},
    ]
    calm, shot = run(frames=96, emitter=people), run(frames=96, emitter=people, blast=blast())
    assert np.array_equal(shot.position[:, 4:], calm.position[:, 4:]) and not is_down(shot)[:, 4:].any()
    assert np.allclose(shot.position[: BEFORE + 1, :, :2], calm.position[: BEFORE + 1, :, :2], atol=0.1)
    assert is_down(shot)[BEFORE + 1 :, :4].all()
    reach = np.linalg.norm(shot.position[BEFORE:, :4, :2], axis=2)
    flown = reach[-1] - reach[0]
    assert (np.diff(flown) < 0).all() and flown[-1] > 1 and 4 < flown[0] < 9
    assert (reach >= reach[0]).all()


def test_one_at_the_very_centre_and_one_who_hurries_at_it_are_thrown_away():
    runner = {"brain": "pedestrian", "points": [[-7, 0]], "goal": "far", "properties": {"speed": 4.5}}
    shot = run(
        frames=72,
        emitter=[{"brain": "idle", "points": [[0, 0]], "heading": 90}, runner],
        target=[{"name": "far", "position": [-0.5, 0], "radius": 0.1}],
        blast=blast(frame=36),
    )
    start, end = shot.position[35], shot.position[-1]
    assert -5 < start[1, 0] < -3 and start[1, 0] - shot.position[34, 1, 0] > 1.8 / 24
    assert end[1, 0] < start[1, 0] - 1 and end[0, 1] < -4


@pytest.mark.parametrize(
    ("keys", "thrown"),
    [({}, [1, 1, 1]), ({"walls_shield": True}, [1, 0, 1]), ({"heeded_by": "others"}, [0, 0, 1])],
)
def test_walls_and_groups_spare_people_only_when_asked(keys, thrown):
    shot = run(
        frames=FRAME + 2,
        emitter=[
            {"brain": "idle", "points": [[-3, 0], [3, 0]]},
            {"name": "others", "brain": "idle", "points": [[0, 3]]},
        ],
        obstacle=[
            {"wall": [[2, -1], [2, 1]], "heights": [0, 3]},
            {"wall": [[-1, 2], [1, 2]], "heights": [0, 0.8]},
        ],
        blast=blast(**keys),
    )
    assert is_down(shot)[-1].tolist() == thrown


def test_a_share_gets_up_and_the_rim_only_staggers():
    people = [{"brain": "idle", "points": spiral([0.8, 1, 4.6, 4.8, 5.5, 7.5])}]
    shot = run(frames=170, emitter=people, blast=blast(get_up=0.5, down_for=0.5, stagger=2, strength=0.5))
    assert is_down(shot).any(axis=0).tolist() == [1, 1, 1, 1, 0, 0]
    assert is_down(shot)[-1].tolist() == [1, 1, 0, 0, 0, 0]
    reach = np.linalg.norm(shot.position[:, 4:, :2], axis=2)
    assert 0.3 < reach[30, 0] - reach[0, 0] < 1.2 and np.ptp(reach[:, 1]) < 1e-6


def test_items_and_balls_fly_and_come_to_rest_and_a_vehicle_halts():
    shot = run(
        frames=120,
        emitter=[
            {"name": "porter", "brain": "idle", "points": [[0, 3]]},
            {"name": "bag", "brain": "item", "rides": "porter"},
            {"name": "crate", "brain": "item", "points": [[1, 0], [9, 9]]},
            {"name": "ball", "brain": "ball", "points": [[-2, 0]]},
            {"name": "car", "brain": "vehicle", "points": [[-2, -3]]},
        ],
        lane=[{"curve": [[-20, -3], [200, -3]], "speed": 5}],
        obstacle=[{"wall": [[6, -1.5], [6, 2]], "heights": [0, 9]}],
        blast=blast(),
    )
    path = {name: shot.position[:, shot.emitter == index] for index, name in enumerate(shot.emitter_names)}
    assert path["crate"][:, 0, 2].max() > 0.8 and 4 < path["crate"][-1, 0, 0] < 6
    assert not np.ptp(path["crate"][:, 1], axis=0).any()
    assert path["bag"][-1, 0, 1] > 6 and path["ball"][-1, 0, 0] < -8
    for name in ("crate", "bag", "car"):
        assert np.ptp(path[name][-12:], axis=0).max() < 0.01 and np.abs(path[name][-1, :, 2]).max() < 0.01


@pytest.mark.parametrize("fps", [12, 30, 60])
def test_nobody_moves_before_its_frame_at_any_frame_rate(fps):
    shot = run(fps=fps, frames=20, emitter=[{"brain": "idle", "points": [[2, 0]]}], blast=blast(frame=10))
    moved = shot.position[:, 0, 0] - 2
    assert np.abs(moved[:10]).max() < 0.06 and moved[-1] > 0.3


@pytest.mark.long
def test_the_sample_has_no_code_and_shows_what_it_is_meant_to():
    scene = sim_core.load_scene(CHECKOUT / "sample_blends" / "scenes" / "blast.toml")
    shot = sim_core.simulate(scene)
    assert all(brain.is_preset for brain in scene.brains.values())
    fell, stays = is_down(shot).any(axis=0), is_down(shot)[-1] & shot.alive[-1]
    assert fell.sum() >= 15 and 4 <= (fell & ~stays).sum() < stays.sum()
    drops = shot.position[30, stays, 2] - shot.position[-1, stays, 2]
    assert (drops > 1).sum() >= 4
    is_spared = ~fell & shot.alive[30] & (shot.emitter != shot.emitter_names.index("Crates"))
    has_fled = ~shot.alive[-1] | (np.linalg.norm(shot.position[-1, :, :2] - [0, 2], axis=1) > 9)
    assert has_fled[is_spared].mean() > 0.75


def test_those_who_stagger_run_from_an_alarm_as_soon_as_they_are_steady():
    people = [{"brain": "idle", "points": spiral([5.5] * 8)}]
    shot = run(frames=FRAME + 60, emitter=people, blast=blast(stagger=2), alarm=[{"frame": FRAME}])
    speeds = np.linalg.norm(shot.position[-1] - shot.position[-2], axis=1) * shot.fps
    assert speeds.min() > 1
