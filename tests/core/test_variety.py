"""What the simulation draws and plays for characters, without Blender."""

import numpy as np
import pytest

from hanibal import sim_core
from support.shots import assert_same, box, run, scene_of
from support.thinkers import brain, doing, row, shot_of, state, way

HOP = {"duration": 0.5, "once": True, "path": [[0, 0, 0], [1, 0, 0], [1, 0.5, 90]]}
CLIPS = {"Idle": {"duration": 2}, "Walk": {"duration": 1, "travel": [0, 1.4]}, "Nod": {"duration": 0.5}}
PERSON = {"idle": "Idle", "walk": "Walk", "clip": CLIPS | {"Hop": HOP}}


def acting(main, person=PERSON, count=2, **keys):
    emitter = {"brain": "b", "character": "p", "points": row(count), "heading": 90}
    return shot_of(main, emitter=[emitter], character={"p": person}, **keys)


def mixed(weights, count):
    emitter = {"brain": "idle", "character": weights, "polygon": box(0, 0, 99, 99), "count": count}
    people = {name: {"size": {"min": 0.9, "max": 1.1}} for name in "abc"}
    return run(frames=1, emitter=[emitter], character=people)


def test_a_character_that_is_like_another_differs_only_in_its_own_keys():
    people = {"p": PERSON | {"height": 1.8, "size": 2}, "q": {"like": "p", "height": 1.6}}
    emitter = [{"brain": "idle", "points": row(1)}]
    second = scene_of(emitter=emitter, character=people).characters["q"]
    assert (second.height, second.size, second.clips["Nod"].duration) == (1.6, (2, 2), 0.5)
    with pytest.raises(sim_core.HanibalError, match="earlier character"):
        scene_of(emitter=emitter, character=dict(reversed(people.items())))


def test_characters_are_drawn_by_weight_and_a_new_one_only_wins_agents_over():
    two, three = mixed({"a": 3, "b": 1}, 2000), mixed({"a": 3, "b": 1, "c": 1}, 3000)
    assert np.bincount(two.character) / 2000 == pytest.approx([0.75, 0.25], abs=0.03)
    changed = two.character != three.character[:2000]
    assert set(three.character[:2000][changed]) == {2}
    np.testing.assert_array_equal(two.size, three.size[:2000])
    assert 0.9 <= two.size.min() < 0.91 < 1.09 < two.size.max() <= 1.1
    assert set(mixed(["a", "c"], 50).character) == {0, 2}


@pytest.mark.parametrize("fps", [24, 30])
@pytest.mark.parametrize("size", [1, 2])
def test_a_clip_with_a_path_carries_its_agent_once_and_holds(fps, size):
    main = brain(
        wait=state(way("hop", "wait(0.5)")), hop=state(clip="Hop", perform="seek(vector(9, 9, 0), 2)")
    )
    recording = run(**acting(main, PERSON | {"size": size}, count=1, frames=3 * fps, fps=fps))
    np.testing.assert_allclose(recording.position[-1, 0], [-0.5 * size, size, 0], atol=0.002)
    assert np.degrees(recording.heading[-1, 0]) == pytest.approx(180, abs=0.1)
    assert np.ptp(recording.position[-fps:], axis=0).max() < 1e-9


def test_a_looping_path_goes_on_from_where_it_ended():
    person = PERSON | {"clip": CLIPS | {"Hop": HOP | {"once": False, "duration": 0.52}}}
    main = brain(wait=state(way("hop")), hop=state(clip="Hop"))
    position = run(**acting(main, person, count=1, frames=53)).position[:, 0]
    assert np.linalg.norm(position, axis=1).max() > 1.5
    assert np.linalg.norm(position[50:], axis=1).min() < 0.05, "four quarter turns bring it back"


def test_the_end_of_a_once_only_clip_and_of_a_gesture_can_be_waited_for():
    main = brain(
        hop=state(way("nod", "wait(1)", "clip_ends()"), clip="Hop"),
        nod=state(way("end", "gesture_ends()"), gesture="Nod"),
        end={},
    )
    recording = run(**acting(main, frames=48))
    nodding = recording.gesture == recording.clip_names.index("Nod")
    assert [np.flatnonzero(column).tolist() for column in nodding.T] == [list(range(24, 36))] * 2
    assert set(recording.gesture[~nodding]) == {-1}


@pytest.mark.parametrize(("speed", "stride"), [(1.4, 1.4), (0.7, 1.4 / 2**0.5), (0.35, 0.7)])
def test_strides_go_with_the_root_of_the_speed(speed, stride):
    main = doing(f"seek(position + vector(0, 9, 0), {speed})")
    recording = run(**acting(main, PERSON | {"fit_steps": True, "individuality": 0}, count=1, frames=100))
    covered, cycles = (np.diff(each[[50, 99], 0]) for each in (recording.position[..., 1], recording.phase))
    assert covered / cycles == pytest.approx(stride, rel=0.02)


def test_face_turns_on_the_spot_even_towards_a_wall():
    recording = run(
        **shot_of(doing("face(vector(position.x, 9, 0))"), frames=48, obstacle=[{"wall": [[-9, 1], [9, 1]]}])
    )
    np.testing.assert_allclose(np.sin(recording.heading[-1]), 1, atol=1e-4)
    assert np.ptp(recording.position, axis=0).max() < 1e-9


def test_all_of_it_survives_a_scene_file_and_a_recording_file(tmp_path):
    person = PERSON | {
        "tempo": {"min": 0.8, "max": 1.2},
        "state_clips": {"b": {"Hop": 1, "Nod": 2}},
        "fit_steps": True,
    }
    main = brain(a=state(way("b", "wait(1.6)")), b=state(gesture="Nod", perform='look_at(nearest("agents"))'))
    scene = scene_of(**acting(main, person | {"height": 2}, count=6, frames=70))
    recording = sim_core.simulate(scene)
    assert recording.gaze[-1, :, 2] == pytest.approx([1.84] * 6)
    assert not recording.gaze[:38].any()
    sim_core.save_scene(scene, tmp_path / "shot.toml")
    sim_core.save_recording(recording, tmp_path / "shot.npz")
    for other in (
        sim_core.simulate(sim_core.load_scene(tmp_path / "shot.toml")),
        sim_core.load_recording(tmp_path / "shot.npz"),
    ):
        assert_same(other, recording)
        for name in ("gesture", "gesture_phase", "gaze", "character", "size", "clip", "phase"):
            np.testing.assert_allclose(getattr(other, name), getattr(recording, name), atol=1e-6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"idle": {"Idle": 0}}, "every weight is 0"),
        ({"idle": ["Idle", "Nad"]}, 'Did you mean "Nod"'),
        ({"size": {"min": 1}}, '"max" is missing'),
        ({"tempo": 9}, "at most 2"),
        ({"clip": CLIPS | {"Hop": HOP | {"path": [[1, 0], [2, 0]]}}}, r"starts at \[0, 0\]"),
        ({"clip": {"Idle": CLIPS["Idle"], "Walk": CLIPS["Walk"]}}, 'has no clip "Nod"'),
    ],
)
def test_a_faulty_character_is_named(changes, message):
    with pytest.raises(sim_core.HanibalError, match=message):
        scene_of(**acting(brain(s={"gesture": "Nod"}), PERSON | changes))
