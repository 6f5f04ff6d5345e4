"""Clips that states choose, and the feedback that keeps them from being cut."""

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.base.arrays import equal_runs
from hanibal.sim_core.recording.recording import slice_agents
from support.performances import performances_of
from support.shots import run, scene_of
from support.thinkers import brain, row, shot_of, state, way

STOP = {"stop": True}
CLAPPING = brain(
    up=state(way("loop", "clip_ends()"), clip="In"),
    loop=state(way("down", "wait(0.3, 0.8)", "clip_ends()"), clip="Loop"),
    down=state(way("done", "clip_ends()"), clip="Out"),
    done=STOP,
)
FAN = brain(sit=state(way("clap", "wait(0.4, 0.9)")), clap=state(way("sit"), brain="clapping"))
# In ticks: under one, whole numbers, and a hair to either side of those.
TICKS = [0.24, 0.72, 1, 1.2, 1.9, 2, 2.4, 3, 6.99, 7, 7.01, 9.6, 11.52, 17.3, 24, 25]
DURATIONS = [round(ticks / 24, 6) for ticks in TICKS]


def character(duration=1, **keys):
    clips = {name: {"duration": duration} for name in ("In", "Loop", "Out")}
    return {"idle": "Idle", "clip": clips | {"Idle": {"duration": 2}, "Nod": {"duration": 1}}, **keys}


def cast(main, characters, called=None, count=2, **keys):
    """An emitter for each character."""
    emitters = [
        {"brain": "b", "character": str(number), "points": row(count, 3 * number)}
        for number in range(len(characters))
    ]
    tables = {str(number): each for number, each in enumerate(characters)}
    return scene_of(
        **shot_of(main, called or {"clapping": CLAPPING}, emitter=emitters, character=tables, **keys)
    )


def clips_of(recording, agent):
    return [
        (recording.clip_names[recording.clip[first, agent]], first, stop)
        for first, stop in equal_runs(recording.clip[:, agent])
    ]


def strips_of(scene, recording, agent):
    return performances_of(scene, slice_agents(recording, agent, agent + 1))[0].strips[0]


@pytest.fixture(scope="module")
def by_tick():
    return sim_core.simulate(cast(FAN, list(map(character, DURATIONS)), frames=24 * 9))


def test_no_clip_is_cut_or_outstays_its_end_whatever_its_length(by_tick):
    for agent, emitter in enumerate(by_tick.emitter):
        ticks, played = TICKS[emitter], clips_of(by_tick, agent)
        assert len(played) > 6
        assert [name for name, *_ in played] == (["Idle", "In", "Loop", "Out"] * 20)[: len(played)]
        for name, first, stop in played[1:-1]:
            if name != "Idle":
                loops = (stop - first + 1e-3) // ticks if name == "Loop" else 1
                assert by_tick.phase[first, agent] % 1 == 0
                # Over many loops, the microsecond in a duration can add up to one more tick.
                slack = 1e-3 if loops > 1 else -1e-3
                assert -1e-3 < stop - first - loops * ticks < 1 + slack, (name, ticks)


@pytest.mark.many_cases
@pytest.mark.parametrize("fps", [12, 24, 25, 30, 60, 120])
def test_a_lead_in_or_out_plays_once_from_its_start_to_its_end(by_tick, fps):
    scene = cast(FAN, list(map(character, DURATIONS)), frames=fps * 9, fps=fps)
    recording = sim_core.simulate(scene)
    assert (recording.clip == by_tick.clip[np.arange(fps * 9) * 24 // fps]).all(), "nothing flickers between"
    for agent, emitter in enumerate(recording.emitter):
        leads = [each for each in strips_of(scene, recording, agent)[:-1] if each.clip in ("In", "Out")]
        frames = DURATIONS[emitter] * fps
        assert leads or frames < 1
        for strip in leads:
            times = np.interp(np.linspace(strip.start, strip.end, 200), strip.time.frames, strip.time.values)
            assert (np.diff(times) >= 0).all(), f"{TICKS[emitter]} ticks wrap round"
            # The blend begins half a frame before the clip's first frame.
            assert times[0] < 0.5 / frames + 0.01
            assert times[-1] > 0.99 or frames < 2, f"{TICKS[emitter]} ticks are cut"


def test_a_newborn_begins_a_lead_in_at_its_start_but_a_loop_anywhere():
    scene = cast(brain(clap=state(way("clap"), brain="clapping")), [character()], count=8, frames=40)
    recording = sim_core.simulate(scene)
    for agent in range(8):
        assert clips_of(recording, agent)[0] == ("In", 0, 24)
        assert (np.diff(strips_of(scene, recording, agent)[0].time.values) >= 0).all()
    looping = sim_core.simulate(cast(brain(s={"clip": "Loop"}), [character()], count=8))
    assert len(set(looping.phase[0] % 1)) == 8


@pytest.mark.parametrize("fps", [24, 60])
def test_an_agent_that_leaves_the_shot_at_its_clip_s_end_holds_the_last_pose(fps):
    main = brain(a=state(way("b", "wait(0.5)")), b=state(way("b", "clip_ends()", do="remove()"), clip="Out"))
    scene = cast(main, [character(0.38)], frames=2 * fps, fps=fps)
    recording = sim_core.simulate(scene)
    for agent in range(2):
        times = strips_of(scene, recording, agent)[-1].time.values
        assert (np.diff(times) >= 0).all()
        assert times[-1] > 0.99


def test_a_sub_brain_that_is_called_again_at_once_shows_no_idle_between():
    main = brain(clap=state(way("clap"), brain="clapping"))
    recording = sim_core.simulate(cast(main, [character(0.3)], frames=150))
    for agent in range(2):
        assert [name for name, *_ in clips_of(recording, agent)][:7] == ["In", "Loop", "Out"] * 2 + ["In"]


def test_a_clip_plays_on_into_a_state_that_has_it_too():
    main = brain(
        a=state(way("b", "state_ticks == 10"), clip="In"), b=state(way("c", "clip_ends()"), clip="In"), c={}
    )
    recording = sim_core.simulate(cast(main, [character()], count=6, frames=60))
    for agent in range(6):
        _, first, stop = clips_of(recording, agent)[0]
        np.testing.assert_allclose(np.diff(recording.phase[first:stop, agent]), 1 / 24, atol=1e-5)
        assert recording.phase[stop - 1, agent] % 1 >= 23 / 24 - 1e-5


def test_a_brain_feels_how_far_its_clip_has_played():
    feel = "progress = clip_progress\nnear = loop_nearness\nends = clip_ends()"
    main = brain({"progress": 0, "near": 0, "ends": False}, s={"clip": "Loop", "perform": feel})
    recording = sim_core.simulate(cast(main, [character(0.5)], count=5, frames=25))
    found, share = (
        {name: values[1:] for name, values in recording.properties.items()},
        recording.phase[:-1] % 1,
    )
    np.testing.assert_allclose(found["progress"], share, atol=1e-5)
    np.testing.assert_allclose(found["near"], np.interp(share, [0, 0.5, 1], [1, 0, 1]), atol=1e-5)
    assert (found["ends"] == (share >= 11 / 12)).all()


def test_without_a_character_nobody_waits_for_a_clip():
    recording = run(**shot_of(FAN, {"clapping": CLAPPING}, frames=48))
    for agent in range(3):
        assert [recording.state_names[index] for index in recording.state[:, agent]].count("clap/down") == 1


NESTED = {
    "middle": brain(m=state(way("own"), brain="inner"), own=state(way("z"), clip="Out"), z=STOP),
    "inner": brain(i=state(way("z")), z=STOP),
}


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({}, "In Out Idle Out Idle"),
        ({"own": "Nod"}, "In Nod Idle Nod Idle"),
        ({"own": "Nod", "b/own": "Loop"}, "In Nod Idle Loop Idle"),
        ({"a": "Nod", "end": "Loop"}, "Nod Out Idle Out Loop"),
        ({"m": "Nod"}, "Nod Out Nod Out Idle"),
        ({"m/i": "Nod", "b/m/i": "Loop", "i": "Out"}, "Nod Out Loop Out Idle"),
        ({"wn": "Nod", "a/i": "Nod"}, "In Out Idle Out Idle"),
    ],
)
def test_a_clip_comes_from_the_character_s_table_the_state_or_the_nearest_meta_state(table, expected):
    main = brain(a=state(way("b"), brain="middle", clip="In"), b=state(way("end"), brain="middle"), end={})
    recording = sim_core.simulate(cast(main, [character(state_clips=table), character()], NESTED, frames=5))
    played = [" ".join(recording.clip_names[clip] for clip in column) for column in recording.clip.T]
    assert played == [expected] * 2 + ["In Out Idle Out Idle"] * 2


def test_a_key_of_the_table_that_is_no_state_is_warned_of():
    scene = cast(FAN, [character(state_clips={"lopo": "Nod", "loop": "Nod"})])
    assert list(map(str, sim_core.Simulation(scene).warnings)) == [
        'Character "0": it has a clip for "lopo", which is no state. Did you mean "loop"?'
    ]


def test_the_table_lets_a_character_do_without_the_brain_s_clips():
    own = {"clip": {"Mine": {"duration": 1}}, "state_clips": dict.fromkeys(("up", "loop"), "Mine")}
    with pytest.raises(sim_core.HanibalError, match=r'"clapping", state "down": .*"0" has no clip "Out"'):
        cast(FAN, [own])
    own["state_clips"]["down"] = "mine"
    with pytest.raises(sim_core.HanibalError, match=r'state_clips: "down" names no clip.*"Mine"'):
        cast(FAN, [own])
    own["state_clips"]["down"] = "Mine"
    recording = sim_core.simulate(cast(FAN, [own], frames=30))
    assert [recording.clip_names[clip] for clip in recording.clip[-1]] == ["Mine"] * 2
