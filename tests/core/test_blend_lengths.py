"""The Blend of a transition, a state or a fix, on its way into the recording."""

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.shots import scene_of
from support.thinkers import brain, state, way

CLIPS = {name: {"duration": 3} for name in ("A", "B", "C", "Idle")}
CLIPS |= {"Walk": {"duration": 1, "travel": [0, 1.3]}, "Once": {"duration": 3, "once": True}}
CUT = "cut"


def at(tick):
    return f"round(time * 24) == {tick - 1}"


def shot(main, fps=24, seconds=3, called=(), **keys):
    return scene_of(
        fps=fps,
        frames=round(seconds * fps),
        emitter=[{"name": "e", "brain": "b", "character": "c", "points": [[0, 0]]}],
        brain={"b": main, **dict(called)},
        character={"c": {"idle": "Idle", "walk": "Walk", "clip": CLIPS}},
        **keys,
    )


def changes(scene):
    """The blend of each change of clip or gesture in turn. No other frame may have one."""
    recording = sim_core.simulate(scene)
    blend = recording.blend[:, 0].tolist()
    changed = 1 + np.flatnonzero(np.diff(recording.clip[:, 0]) | np.diff(recording.gesture[:, 0]))
    assert set(np.flatnonzero(blend)) <= set(changed)
    return [CUT if 0 < blend[frame] < 1e-4 else round(blend[frame], 4) for frame in changed]


CHAIN = brain(
    a=state(way("b", at(13), blend=0.5), clip="A", blend=9),
    b=state(way("c", at(26)), clip="B", blend=2),
    c=state(way("d", at(39), blend=0), clip="C", blend=0.75),
    d=state(way("e", at(52)), clip="C", gesture="A"),
    e=state(clip="A"),
)
LENGTHS = [0.5, 0.75, CUT, 0]


@pytest.mark.parametrize("fps", [5, 23.976, 24, 60])
def test_a_transition_s_blend_comes_before_its_state_s_at_any_frame_rate(fps):
    assert changes(shot(CHAIN, fps)) == LENGTHS


def test_it_is_the_length_of_the_transition():
    table = sim_core.simulate(shot(CHAIN)).transitions
    assert table.length[table.layer == 0] == pytest.approx([12, 18, 7.2])
    assert table.length[table.layer == 1][0] < 0.1


@pytest.mark.parametrize("fix", [{"pace": 3.7}, {"pace": 0.8}, {"delay": 5.5}, {"delay": -3.5, "pace": 2}])
def test_it_survives_retiming(fix):
    assert changes(shot(CHAIN, fix=[{"agent": "e 0001", **fix}])) == LENGTHS


def test_it_survives_a_lock_and_leaves_nothing_from_the_pre_roll():
    lock = sim_core.simulate(shot(CHAIN))
    document = scene_document(shot(brain(s=state())))
    document["emitter"][0]["lock"] = lock
    assert changes(scene_of(**document)) == LENGTHS
    early = brain(a=state(way("b", blend=1), clip="A"), b=state(clip="B"))
    assert changes(shot(early, preroll=1)) == []


def test_a_call_and_a_return_have_their_own_and_the_called_brain_keeps_its():
    inner = brain(
        first=state(way("second", "wait(0.3)"), clip="B", blend=0.1),
        second=state(way("done", "wait(0.3)", blend=0.2), clip="C"),
        done={"stop": True},
    )

    def caller(going=None, meta=None, back=None):
        return brain(
            a=state(way("call", at(12), blend=going), clip="A"),
            call=state(way("after", blend=back), brain="inner", blend=meta),
            after=state(clip="A"),
        )

    assert changes(shot(caller(), called={"inner": inner})) == [0.1, 0, 0.2]
    assert changes(shot(caller(meta=1), called={"inner": inner})) == [1, 0, 0.2]
    assert changes(shot(caller(2, 1, 3), called={"inner": inner})) == [2, 0, 3]


def test_goals_and_steps_have_their_own():
    goals = {
        "rule": [{"goal": "nap", "when": at(12)}],
        "goal": {"nap": {"clip": "B", "blend": 1, "achieved": at(30)}, "idle": {"clip": "A", "blend": 0}},
    }
    assert changes(shot(goals)) == [1, CUT]
    steps = {"one": {"clip": "B", "blend": 0.5, "seconds": 1}, "two": {"clip": "C", "blend": 1.5}}
    fuzzy = {"behaviour": {"idle": {"clip": "A"}, "work": {"when": "time > 0.5", "step": steps}}}
    assert changes(shot(fuzzy)) == [0.5, 1.5]
    # The called brain passes through its idle state before it chooses.
    caller = brain(a=state(way("call", at(12), blend=2), clip="A"), call=state(brain="inner"))
    assert changes(shot(caller, called={"inner": fuzzy | {"behaviour": {"work": {"step": steps}}}})) == [
        2,
        1.5,
    ]


def test_a_direction_uses_its_state_s_and_not_that_of_a_transition_which_it_overrules():
    main = brain(a=state(way("b", at(12), blend=0), clip="A"), b=state(clip="B"), c=state(clip="C"))
    order = [{"level": "direct", "frame": 13, "state": "c", "group": "e"}]
    assert changes(shot(main, direction=order)) == [0]
    main["state"]["c"]["blend"] = 1
    assert changes(shot(main, direction=order)) == [1]


@pytest.mark.parametrize(("sets_off", "expected"), [(0, [1, 0]), (2.5, [0, 0])])
def test_a_gait_that_follows_at_once_takes_it_but_no_later_one(sets_off, expected):
    walking = f"if {sets_off} <= state_time < {sets_off} + 0.6: seek(vector(99, 0, 0), 1.3)"
    main = brain(stand=state(way("go", at(12), blend=1)), go=state(perform=walking))
    assert changes(shot(main, seconds=5)) == expected


def test_a_clip_that_begins_again_takes_it():
    recording = sim_core.simulate(shot(brain(a=state(way("a", at(30), blend=1), clip="Once"))))
    assert np.flatnonzero(recording.blend[:, 0]).tolist() == [30]


@pytest.mark.parametrize("layer", ["clip", "gesture"])
def test_a_fix_blends_in_and_out_in_its_own_time(layer):
    fix = {"agent": "e 0001", "frames": [20, 40], layer: "B"}
    assert changes(shot(brain(a=state(clip="A")), fix=[fix | {"blend": 0.5}])) == [0.5, 0.5]
    assert changes(shot(brain(a=state(clip="A")), fix=[fix])) == [0, 0]


def test_it_is_written_back_and_a_cut_is_not_left_out():
    states = scene_document(shot(CHAIN))["brain"]["b"]["state"]
    assert (states["c"]["blend"], states["c"]["transition"][0]["blend"]) == (0.75, 0)
    assert "blend" not in states["d"] and "blend" not in states["d"]["transition"][0]


@pytest.mark.parametrize("value", [-0.1, 10.5, "slow", True, float("nan")])
def test_a_bad_one_is_refused_where_it_stands(value):
    with pytest.raises(sim_core.HanibalError, match=r'state "a".*transition 1.*"blend"'):
        shot(brain(a=state(way("a", blend=value))))
