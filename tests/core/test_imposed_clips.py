"""Clips that are imposed on agents, with their ways in and out."""

import numpy as np
import pytest

from hanibal.sim_core import Simulation
from hanibal.sim_core.animation.playback.imposed import Rank
from hanibal.sim_core.base.arrays import equal_runs
from hanibal.sim_core.base.errors import HanibalError
from support.shots import scene_of, target

ONCE = {"duration": 0.5, "once": True}
CLIPS = {
    **{name: {"duration": 2} for name in ("Idle", "Own", "Wave")},
    **dict.fromkeys(("In", "Out", "Sit Down", "Get Up"), ONCE),
    "Talk": {"duration": 1, "lead_in": "In", "lead_out": "Out"},
    **{
        name: {"duration": 2, "lead_in": "Sit Down", "lead_out": "Get Up"}
        for name in ("Seated Idle", "Seated Listen")
    },
}


def shot(kind, clip, clips=CLIPS, count=1, goal="place", **character):
    place = {"name": "place", "kind": kind, "points": [[0, 0]], "heading": 0, "stay": 2, "next": "goal"}
    points = [[1.5, 3 * row] for row in range(count)]
    return scene_of(
        frames=220,
        character={"one": {"idle": "Idle", "clip": clips, **character}},
        place=[place | {"clip": clip}],
        target=[target(90, 0)],
        emitter=[{"name": "a", "brain": "pedestrian", "points": points, "character": "one", "goal": goal}],
    )


def finished(simulation, at_ticks=()):
    """`at_ticks` holds (tick, the name of a request, its arguments after the rows, its keywords)."""
    world = simulation._world
    while not simulation.finished:
        for _, name, arguments, keywords in (each for each in at_ticks if each[0] == world.tick):
            rows = np.arange(len(world.agents))
            getattr(world.playback.imposed, name)(world.agents, rows, *arguments, **keywords)
        simulation.step()
    return simulation.recording()


def played(recording):
    runs = equal_runs(recording.clip[:, 0])
    return [recording.clip_names[recording.clip[first, 0]] for first, _ in runs], [b - a for a, b in runs]


def test_a_spot_s_clip_has_its_ways_in_and_out_played_whole():
    names, frames = played(finished(Simulation(shot("spot", "Talk"))))
    assert names == ["Idle", "In", "Talk", "Out", "Idle"]
    assert frames[1::2] == [12, 12]


def test_state_clips_choose_another_clip_for_an_imposed_one():
    simulation = Simulation(shot("spot", "Talk", state_clips={"Talk": "Own"}))
    assert played(finished(simulation))[0] == ["Idle", "Own", "Idle"]
    assert not simulation.warnings


def test_a_character_that_lacks_the_clip_idles_and_is_named():
    simulation = Simulation(shot("spot", "Juggle"))
    assert played(finished(simulation))[0] == ["Idle"]
    assert any('"one"' in note and '"Juggle"' in note for note in simulation.warnings)


def test_a_seated_clip_does_not_sit_down_again_and_the_recording_holds_the_seat():
    recording = finished(Simulation(shot("seat", "Seated Listen")))
    names = [name for name in played(recording)[0] if name != "Seated Idle"]
    assert names == ["Idle", "Sit Down", "Seated Listen", "Get Up", "Idle"]
    at_seat = recording.seat[:, 0, 0] > 0
    assert (at_seat == (recording.clip[:, 0] != recording.clip_names.index("Idle"))).all()
    height, to_slot, to_stand = recording.seat[at_seat, 0].T
    x = recording.position[at_seat, 0, 0]
    assert np.allclose(height, 0.45)
    assert np.abs(x + to_slot).max() < 1e-5
    assert np.ptp(x + to_stand) < 1e-5 < 0.3 < np.ptp(x)


def test_a_higher_rank_waits_for_the_way_out_and_the_lower_one_resumes():
    requests = [(5, "play", ("Talk", Rank.ALARM), {}), (40, "play", ("Wave", Rank.NOTE), {"once": True})]
    requests.append((190, "stop", (Rank.ALARM,), {"at_once": True}))
    names, frames = played(finished(Simulation(shot("spot", ["Talk", "Wave"], goal="goal")), requests))
    assert names == ["Idle", "In", "Talk", "Out", "Wave", "In", "Talk", "Idle"]
    assert frames[4] == 48


def test_those_who_start_midway_skip_the_way_in_and_are_out_of_step():
    requests = [(5, "play", ("Talk", Rank.NOTE), {"midway": True})]
    recording = finished(Simulation(shot("spot", "Talk", count=20, goal="goal")), requests)
    assert played(recording)[0] == ["Idle", "Talk"]
    assert (recording.phase[10] % 1).std() > 0.2


def test_a_way_in_must_be_a_clip():
    with pytest.raises(HanibalError, match="lead_in"):
        shot("spot", "Talk", {"Idle": {"duration": 1, "lead_in": "Nothing"}})
