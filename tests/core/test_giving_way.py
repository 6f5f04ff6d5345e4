"""A fix's collisions are found, and only those in its way give way."""

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.animation.playback.transitions import with_transitions
from hanibal.sim_core.simulation.fixes.collisions import find_collisions
from hanibal.sim_core.simulation.fixing import apply_fixes
from support.shots import STEADY, box, scene_of, target, walkers

SEEDS = 6
CLIPS = {
    "Idle": {"duration": 2},
    "Wave": {"duration": 1},
    "Walk": {"duration": 1, "travel": [0, 1.4]},
    "Run": {"duration": 0.6, "travel": [0, 2]},
}
STREET = {
    "frames": 260,
    "character": {"man": {"idle": "Idle", "walk": "Walk", "run": "Run", "clip": CLIPS}},
    "emitter": [
        walkers("east", name="west", polygon=box(-12, -2.5, -4, 2.5), count=14, character="man"),
        walkers("west", name="east", polygon=box(4, -2.5, 12, 2.5), count=14, character="man"),
        {"name": "idlers", "brain": "idle", "points": [[-1, 1], [2, -2.6], [1, 0]], "character": "man"},
    ],
    "target": [target(40, 0, "east"), target(-40, 0, "west")],
    "obstacle": [{"wall": [[-50, 3], [50, 3]]}, {"wall": [[-50, -3], [50, -3]]}],
}
CHANNELS = ("alive", "position", "heading", "state", "clip", "phase")


def simulated(shot):
    simulation = sim_core.Simulation(scene_of(**shot))
    while not simulation.finished:
        simulation.step()
    return simulation.unfixed_recording()


@pytest.fixture(scope="module")
def street():
    return simulated(STREET)


def fixed(shot, unfixed, *fixes):
    scene = scene_of(**shot, fix=list(fixes))
    recording = apply_fixes(scene, unfixed).recording
    return recording, find_collisions(scene, unfixed, recording)


def distances(recording):
    """Frames x agents x agents."""
    xy = recording.position[..., 0] + 1j * recording.position[..., 1]
    return np.abs(xy[:, :, None] - xy[:, None]) + 9 * np.eye(xy.shape[1])


def random_fix(street, seed):
    random = np.random.default_rng(seed)
    agent = int(random.integers(28))
    start, end = street.position[[0, -1], agent, :2]
    bend = [(start[0] + end[0]) / 2, random.uniform(-2.5, 2.5)]
    changes = [
        {"delay": random.uniform(10, 60)},
        {"pace": random.uniform(0.6, 1.5)},
        {"move": [random.uniform(-2, 2), -0.7 * start[1]]},
        {"path": [start.tolist(), bend, end.tolist()]},
        {"clip": "Wave", "frames": [100, 170]},
    ]
    return agent, {"agent": street.entity_names[agent], **changes[seed % len(changes)]}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_only_those_in_the_way_of_a_random_fix_give_way_and_they_do_it_well(street, seed):
    agent, fix = random_fix(street, seed)
    before, pins = fixed(STREET, street, fix)
    pinned = {street.entity_names.index(pin.other) for pin in pins if pin.other}
    closest = distances(before)[:, agent].min(axis=0)
    assert set(np.flatnonzero(closest < 0.2)) <= pinned <= set(np.flatnonzero(closest < 0.32))

    after, left = fixed(STREET, street, fix | {"give_way": True})
    stuck = {street.entity_names.index(pin.other) for pin in left if pin.other}
    assert stuck <= pinned and all("boxed in" in pin.message for pin in left if pin.other)
    others = sorted(set(range(len(street.emitter))) - pinned)
    for name in CHANNELS:
        np.testing.assert_array_equal(getattr(after, name)[:, others], getattr(before, name)[:, others], name)
    assert (distances(after) > np.minimum(distances(before), 0.3) - 0.02).all()
    again = with_transitions(scene_of(**STREET), after.with_storage(transitions=None))
    for column, expected in zip(after.transitions, again.transitions, strict=True):
        np.testing.assert_array_equal(column, expected)
    for other in pinned - stuck:
        assert distances(after)[:, agent, other].min() > 0.28
        check_detour(before, after, other)


def check_detour(before, after, agent):
    old, new = (each.position[:, agent, 0] + 1j * each.position[:, agent, 1] for each in (before, after))
    assert np.abs(new.imag).max() < max(2.83, np.abs(old.imag).max() + 0.01)
    steps, old_steps = np.diff(new), np.diff(old)
    assert np.abs(np.diff(steps)).max() * 24**2 < 1.7 * np.abs(np.diff(old_steps)).max() * 24**2 + 4
    assert np.abs(np.diff(after.heading[:, agent] - before.heading[:, agent])).max() * 24 < np.radians(400)
    clips = np.array(after.clip_names)[after.clip[:-1, agent]]
    is_aside = np.abs(new - old)[:-1] > 1e-3
    assert (np.abs(steps) * 24)[is_aside & (clips == "Idle")].max(initial=0) < 0.3
    is_walking = is_aside[:-1] & (clips[:-1] == "Walk") & (clips[1:] == "Walk")
    strides = np.diff(after.phase[:-1, agent])[is_walking] * 1.4
    np.testing.assert_allclose(strides, np.abs(steps[:-1])[is_walking], atol=1e-3)

    def crabbing(recording, moves):
        return np.abs((moves * np.exp(-1j * recording.heading[:-1, agent])).imag).max() * 24

    assert crabbing(after, steps) < 1.3 * crabbing(before, old_steps) + 0.2


LANE = {
    "frames": 300,
    "character": STREET["character"],
    "emitter": [
        walkers(name="walker", points=[[-6, 2]], character="man", properties=STEADY),
        {"name": "idler", "brain": "idle", "points": [[0, 0]], "character": "man"},
    ],
    "target": [target(40, 2)],
}
THROUGH = {"agent": "walker 0001", "move": [0, -2]}


def test_one_who_stands_steps_aside_in_good_time_and_back():
    unfixed = simulated(LANE)
    before, (pin,) = fixed(LANE, unfixed, THROUGH)
    assert pin.can_give_way and pin.other == "idler 0001" and np.hypot(*pin.spot[:2]) < 0.1
    assert abs(pin.frame - 1 - distances(before)[:, 0, 1].argmin()) <= 1
    after, left = fixed(LANE, unfixed, THROUGH | {"give_way": True})
    assert not left and distances(after).min() > 0.49
    assert np.hypot(*after.position[pin.frame - 24, 1, :2]) > 0.2
    for name in ("position", "heading", "clip"):
        np.testing.assert_array_equal(getattr(after, name)[[0, -1], 1], getattr(before, name)[[0, -1], 1])
    check_detour(before, after, 1)


@pytest.mark.parametrize("reason", ["locked", "seated", "boxed in", "playing", "fix of its own"])
def test_one_who_cannot_give_way_stays_pinned_with_the_reason(reason, tmp_path):
    idler, shot, fixes = dict(LANE["emitter"][1]), LANE | {"frames": 160}, [THROUGH | {"give_way": True}]
    if reason == "locked":
        sim_core.save_recording(simulated(shot), tmp_path / "take.npz")
        idler["lock"] = str(tmp_path / "take.npz")
    elif reason == "seated":
        idler |= {"normals": [[1, 0]], "face_normal": True}
    elif reason == "boxed in":
        shot["obstacle"] = [{"wall": [[-3, side], [3, side]]} for side in (-0.3, 0.3)]
    else:
        fixes.append(
            {"agent": "idler 0001", **({"clip": "Wave"} if reason == "playing" else {"move": [1, 0]})}
        )
    shot["emitter"] = [LANE["emitter"][0], idler]
    recording, (pin,) = fixed(shot, simulated(shot), *fixes)
    assert (
        reason in pin.message and not pin.can_give_way and not np.ptp(recording.position[:, 1], axis=0).any()
    )


@pytest.mark.parametrize(
    "obstacle",
    [{"wall": [[0, -1], [0, 1]]}, {"polygon": box(0, -1, 2, 1)}, {"wall": [[0, -1], [0, 1]], "closes": 9}],
)
def test_a_wall_is_pinned_once_with_the_remedy(obstacle):
    shot = LANE | {"frames": 200, "emitter": LANE["emitter"][:1], "obstacle": [obstacle]}
    unfixed = simulated(shot)
    (pin,) = fixed(shot, unfixed, THROUGH)[1]
    assert pin.other is None and abs(pin.spot[0]) < 0.2 and "Lead its Path round" in pin.message
    assert not fixed(shot, unfixed, {"agent": "walker 0001", "delay": 9})[1]


def test_the_simulation_s_own_brushes_in_a_crush_are_no_collisions():
    gate = [{"wall": [[0, side * 0.3], [0, side * 9]]} for side in (-1, 1)]
    shot = {"frames": 120, "emitter": [walkers(name="a", polygon=box(-4, -2, -1, 2), count=36)]}
    shot |= {"target": [target(20, 0)], "obstacle": gate}
    unfixed = simulated(shot)
    assert distances(unfixed).min() < 0.36
    nudges = ({"agent": name, "move": [0.01, 0.01]} for name in unfixed.entity_names[:36:2])
    assert not fixed(shot, unfixed, *nudges)[1]
