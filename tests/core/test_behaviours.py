"""The presets citizen, spectator and soldier, and the plaza. Every measure is over all agents."""

import os

import armies
import numpy as np
import pytest
from sample_shots import document, in_state

from hanibal import sim_core
from support.shots import box, run, scene_of, speeds, target

SEEDS = range(1, 1 + int(os.environ.get("HANIBAL_SEEDS", 1)))
BENCH = {"name": "bench", "points": [[0, 4], [0.7, 4], [1.4, 4]], "heading": -90, "stay": 2}
WINDOW = {"name": "window", "kind": "spot", "points": [[3, -4], [4, -4], [5, -4]], "heading": -90, "stay": 2}


def at_slots(recording, place):
    offsets = recording.position[:, :, None, :2] - np.array(place["points"])
    return recording.alive & (np.linalg.norm(offsets, axis=3).min(axis=2) < 0.02)


def friends_of(scene):
    """Pairs of birth numbers."""
    groups = sim_core.Simulation(scene)._world.agent_sources[0].friend_groups
    return np.flatnonzero((groups[1:] == groups[:-1]) & (groups[1:] != 0))[:, None] + [0, 1]


@pytest.mark.parametrize("seed", SEEDS)
def test_citizens_come_through_a_door_visit_places_with_their_friends_and_leave(seed):
    crowd = {"brain": "citizen", "points": [[-7, 0]], "rate": 1.5, "count": 9, "friends": 0.7}
    scene = scene_of(
        **{
            "seed": seed,
            "fps": 6,
            "frames": 170,
            "place": [each | {"in_use": 0} for each in (BENCH, WINDOW)],
        },
        emitter=[crowd | {"properties": {"stay": 9, "visiting": 0.9}}],
        target=[target(7, 2, "out", remove=True)],
        ground=[{"polygon": box(-8, -5, 8, 5)}],
        obstacle=[{"polygon": box(-3, -1, -2, 1)}],
    )
    taken, pairs = sim_core.simulate(scene), friends_of(scene)
    assert taken.alive.any(axis=0).sum() == 9 and (~taken.alive[-1]).sum() >= 2
    for place in (BENCH, WINDOW):
        is_there = at_slots(taken, place)
        assert is_there.any()
        assert (is_there.any(axis=0)[pairs[:, 0]] == is_there.any(axis=0)[pairs[:, 1]]).all()
    together = in_state(taken, "stroll")[:, pairs].all(axis=2) & taken.alive[:, pairs].all(axis=2)
    apart = np.linalg.norm(np.diff(taken.position[:, pairs], axis=2)[:, :, 0], axis=2)
    assert len(pairs) and (apart[together] < 3.5).all()
    last_frames = len(taken.alive) - taken.alive[::-1].argmax(axis=0)
    assert np.abs(np.diff(last_frames[pairs])).max() < 4 * taken.fps


@pytest.mark.parametrize("seed", SEEDS)
def test_with_nothing_but_an_emitter_citizens_stroll_on_it_at_their_own_paces_and_gaits(seed):
    gait = {"duration": 1, "travel": [0, 1.3]}
    person = {"idle": "Idle", "walk": "Walk", "clip": {"Idle": {"duration": 3}, "Walk": gait, "Stroll": gait}}
    crowd = {"brain": "citizen", "polygon": box(-9, -5, 9, 5), "count": 30, "character": "person"}
    taken = run(
        seed=seed, fps=12, frames=110, emitter=[crowd], character={"person": person}, record=["speed"]
    )
    assert (np.abs(taken.position[..., :2]) < [10.3, 6.3]).all()
    assert (speeds(taken).sum(axis=0) / taken.fps > 1).all()
    strolls = (taken.clip == taken.clip_names.index("Stroll")).any(axis=0)
    assert strolls.any() and (taken.properties["speed"][0, strolls] < 1.15).all()
    assert (taken.clip[:, ~strolls] == taken.clip_names.index("Walk")).any(axis=0).all()
    is_walking = taken.clip[:-1] != taken.clip_names.index("Idle")
    assert (speeds(taken)[is_walking] < 0.08).mean() < 0.01, "they march on the spot"
    assert abs(np.exp(2j * np.pi * taken.phase[-1]).mean()) < 0.45, "they are in step"


def test_the_plaza_has_no_code_and_all_its_places_in_use_from_the_first_frame():
    plaza = document("plaza")
    assert not {"brain", "world", "event", "direction"} & plaza.keys()
    simulation = sim_core.Simulation(scene_of(**plaza | {"frames": 1, "preroll": 0}))
    simulation.step()
    assert not simulation.warnings
    places = simulation._world.agents.place
    kinds = {plaza["place"][index]["kind"] for index in places[places >= 0]}
    assert kinds == {"seat", "queue", "chat", "spot"}


@pytest.mark.parametrize("layout", ["stand", "bowl"])
def test_a_wave_runs_along_any_stands_at_12_metres_a_second(layout):
    along = np.arange(-50, 50) * 0.6
    turns = along / 9.6 if layout == "bowl" else 0 * along
    points = 9.6 * np.column_stack([np.sin(turns), np.cos(turns)]) + np.outer(along, [layout == "stand", 0])
    normals = -np.column_stack([np.sin(turns), np.cos(turns)])
    fans = {"brain": "spectator", "points": points.tolist(), "normals": normals.tolist(), "face_normal": True}
    taken = run(frames=150, emitter=[fans | {"properties": {"passion": 0, "first_wave": 3}}])
    leaps = in_state(taken, "leap")
    assert leaps.any(axis=0).mean() > 0.8 and not np.ptp(taken.position, axis=0).any()
    seconds, metres = leaps.argmax(axis=0)[leaps.any(axis=0)] / 24, along[leaps.any(axis=0)]
    # In a bowl, it sets off from somewhere between two of them.
    metres = metres + 60.3 * (np.cumsum(np.diff(seconds, prepend=0) < -2) == 0)
    slope, start = np.polyfit(metres, seconds, 1)
    assert 1 / slope == pytest.approx(12, abs=1) and np.abs(start + slope * metres - seconds).max() < 0.35


def test_spectators_start_on_seats_rise_with_their_passion_and_stand_if_there_is_none():
    fans = {"name": "fans", "brain": "spectator", "polygon": box(-4, -4, 4, 0), "count": 4}
    boost = {"name": "goal", "frame": 14, "group": "fans", "do": "passion = 1"}
    taken = run(
        fps=12, frames=84, emitter=[fans | {"properties": {"passion": 0}}], place=[BENCH], event=[boost]
    )
    is_seated = at_slots(taken, BENCH)
    assert is_seated.all(axis=0).sum() == 3
    assert (in_state(taken, "sit")[12] == is_seated[12]).all()
    is_cheering = np.isin(taken.clip, [taken.clip_names.index(name) for name in ("Cheer", "Clap Loop")])
    assert is_cheering.any(axis=0).all() and (is_cheering == in_state(taken, "cheer", "clap")).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_armies_find_each_other_and_trade_blows_but_not_with_allies(seed):
    def army(x, y, **properties):
        return {"brain": "soldier", "points": [[x, y + 1.5 * n] for n in range(4)], "properties": properties}

    blow = {"duration": 1.1, "once": True}
    clips = dict.fromkeys(("Attack", "Block", "Hit"), blow) | {n: {"duration": 1} for n in ("Ready", "Cheer")}
    sides = [army(-9, 0, army=1, caution=0), army(-9, 6, army=1, caution=0), army(9, 0, caution=0)]
    sides = [each | {"character": "knight"} for each in sides]
    taken = run(
        seed=seed, frames=270, emitter=sides, character={"knight": {"clip": clips}}, record=["foe", "health"]
    )
    frame, struck, striker, answer = armies.blows(taken)
    assert len(frame) > 4 and (armies.reactions(taken)[frame, struck] == (answer != "Block")).all()
    assert ((taken.emitter[struck] == 2) != (taken.emitter[striker] == 2)).all()
    apart = armies.distances(taken)
    assert apart.min() > 1.1 and apart.max() < 1.7
    is_dead = in_state(taken, "dead")
    assert is_dead.any() and (taken.properties["health"][is_dead] == 0).all()
    assert armies.is_limp(taken)[is_dead].all()
