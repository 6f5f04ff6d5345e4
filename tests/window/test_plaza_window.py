"""A plaza, a panic and a note, from an empty file and a downloaded character, by clicks alone.

The bones of the baked rigs are measured on every tenth frame. Screenshots go to build/window/.
"""

from types import SimpleNamespace

import numpy as np
import pytest

from support.cast import path_of

STEP = 10 / 30  # seconds between two samples
BEFORE_ALARM, ALARM = 9, np.array([0, -1])  # the last sample before it, and where it is
SEAT_HEIGHT = 0.45
SEATS = np.array([*((x + step, 5) for x in (-4, -0.5) for step in (-0.6, 0, 0.6)), (4.2, 4), (5.8, 4)])


@pytest.fixture(scope="module")
def seen(watch):
    path_of("../skeletons/rocketbox_man.fbx")
    return watch("plaza_artist.py")


def bake_of(seen, name):
    """Arrays of samples x agents. Speeds are up to the next sample, and 0 for one who respawns."""
    bake = SimpleNamespace(**{key: np.array(values) for key, values in seen[name].items()})
    bake.xy = bake.pelvis[..., :2]
    steps = np.linalg.norm(np.diff(bake.xy, axis=0, append=bake.xy[-1:]), axis=2)
    bake.speed = np.where(steps < 3, steps / STEP, 0) * bake.shown
    bake.sits = bake.shown & np.char.startswith(bake.clip, "Seated")
    return bake


def stand_near(bake, point, radius):
    """Who stands still within that radius, just before the alarm."""
    is_near = np.linalg.norm(bake.xy[BEFORE_ALARM] - point, axis=1) < radius
    return np.flatnonzero(is_near & bake.shown[BEFORE_ALARM] & (bake.speed[BEFORE_ALARM - 1] < 0.3))


def face(bake, agents, point):
    x, y = (point - bake.xy[BEFORE_ALARM, agents]).T
    return (np.cos(np.arctan2(y, x) - bake.heading[BEFORE_ALARM, agents]) > 0.8).all()


def test_the_downloaded_man_plays_everyone_and_no_bake_has_a_problem(seen):
    assert seen["cast"] == ["Bip01"] and len(seen["plaza"]["shown"][0]) == 25
    assert [seen[name]["problems"] for name in ("plaza", "panic", "note")] == [[], [], []]


def test_populate_tells_the_artist_what_became_of_the_rig(seen):
    assert '"Bip01" is now in "Characters"' in seen["reports"]


def test_people_sit_on_the_seats_one_to_each(seen):
    plaza = bake_of(seen, "plaza")
    assert plaza.sits.sum(axis=1).min() >= 2
    for pelvises, sits in zip(plaza.pelvis, plaza.sits, strict=True):
        offsets = np.linalg.norm(pelvises[sits, None, :2] - SEATS, axis=2)
        assert (offsets.min(axis=1) < 0.15).all() and len(set(offsets.argmin(axis=1))) == sits.sum()
        # The joint is a buttock's depth above the seat.
        assert pelvises[sits, 2] == pytest.approx(SEAT_HEIGHT + 0.12, abs=0.04)


def test_people_queue_one_behind_another_and_are_served(seen):
    plaza, head = bake_of(seen, "plaza"), np.array(seen["places"]["Queue"])
    along, across = np.moveaxis(plaza.xy - head, 2, 0)
    in_line = (along > -0.2) & (along < 3) & (np.abs(across) < 0.25) & (plaza.speed < 0.3)
    # A newcomer has a second in which to turn.
    in_line[3:], in_line[:3] = in_line[3:] & in_line[:-3], False
    fullest = in_line.sum(axis=1).argmax()
    line = np.sort(along[fullest, in_line[fullest]])
    assert len(line) >= 2 and line == pytest.approx(0.75 * np.arange(len(line)), abs=0.25)
    assert (np.cos(plaza.heading[fullest, in_line[fullest]]) < -0.8).all()
    pays = plaza.clip == "Pay"
    assert pays.sum(axis=1).max() == 1 and (np.abs(along[pays]) < 0.25).all()


def test_people_face_each_other_and_talk_in_turn(seen):
    plaza, middle = bake_of(seen, "plaza"), np.array(seen["places"]["Chat"])
    circle = stand_near(plaza, middle, 1)
    assert len(circle) >= 2 and face(plaza, circle, middle)
    talks = plaza.clip[:, circle] == "Talk"
    assert talks.sum(axis=1).max() == 1
    hands = np.maximum(plaza.left_hand, plaza.right_hand)[:, circle, 2] - plaza.pelvis[:, circle, 2]
    assert np.median(hands[talks]) > 0.1, "the talker's hands hang"


def test_someone_stands_at_the_spot(seen):
    assert len(stand_near(bake_of(seen, "plaza"), seen["places"]["Spot"], 0.2)) == 1


def test_at_the_alarm_all_get_up_and_flee(seen):
    plaza, panic = bake_of(seen, "plaza"), bake_of(seen, "panic")
    before = slice(BEFORE_ALARM + 1)
    assert np.abs(panic.pelvis - plaza.pelvis)[before][plaza.shown[before]].max() < 0.01
    left = panic.shown[-1]
    assert panic.sits[BEFORE_ALARM].any() and left.sum() < 15 <= plaza.shown[-1].sum()
    assert (panic.pelvis[-1, left, 2] > 0.72).all()
    assert (np.linalg.norm(panic.xy[-1, left] - ALARM, axis=1) > 5).all()
    fastest = panic.speed[BEFORE_ALARM:].max(axis=0)
    assert (fastest[left] > 1).all() and np.median(fastest) > 2.4
    assert not {"Stroll", "Phone Walk", "Phone"} & set(panic.clip[-8:][panic.shown[-8:]])


def test_a_note_stops_just_the_selected_who_wave_and_then_flee_too(seen):
    note, chosen = bake_of(seen, "note"), seen["chosen"]
    waves = note.clip == "Wave"
    assert len(chosen) == 3 and np.flatnonzero(waves.any(axis=0)).tolist() == chosen
    hands = np.maximum(note.left_hand, note.right_hand)[..., 2] - note.head[..., 2]
    assert (hands[waves] > -0.1).all() and (note.speed[waves] < 0.2).all()
    assert ((note.speed[BEFORE_ALARM:, chosen].max(axis=0) > 1.5) | ~note.shown[-1, chosen]).all()
