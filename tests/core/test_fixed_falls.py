"""The fix that makes an agent fall, and other fixes of agents who fall."""

from dataclasses import replace

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.animation.ragdolls.changes import with_drawn_props
from hanibal.sim_core.animation.ragdolls.part_poses import part_origins
from hanibal.sim_core.animation.ragdolls.standard import standard_ragdoll
from hanibal.sim_core.base import quaternions
from hanibal.sim_core.recording.modes import Mode
from hanibal.sim_core.recording.splicing import as_lock
from hanibal.sim_core.scene_file.write_scene import scene_document
from hanibal.sim_core.simulation.fixes.fixes import look_keys
from hanibal.sim_core.simulation.fixing import apply_fixes
from support.sets import floor
from support.shots import box, scene_of, target, walkers

WALKERS = {"emitter": [walkers(name="west", points=[[0, 0], [0, 6]])], "target": [target(40, 3)]}
BLAST = {"blast": [{"name": "bang", "position": [0, -1], "frame": 20, "radius": 4}]}
FIRST = "west 0001"


@pytest.fixture(scope="module")
def shots():
    """Gives a shot's recording without and with some fixes, and the notes. Each is simulated only once."""
    simulated = {}

    def shot(fixes, **document):
        document = {"frames": 200, **WALKERS, **document}
        if (key := repr(document)) not in simulated:
            simulated[key] = sim_core.simulate(scene_of(**document))
        scene = scene_of(**document, fix=[{"agent": FIRST, **fix} for fix in fixes])
        fixed = apply_fixes(scene, simulated[key])
        for name in ("alive", "position", "heading", "clip", "phase", "mode"):
            assert np.array_equal(getattr(fixed.recording, name)[:, 1], getattr(simulated[key], name)[:, 1])
        is_limp = np.zeros_like(fixed.recording.alive)
        for fall in fixed.recording.falls:
            is_limp[fall.first : fall.stop, fall.agent] = True
        assert np.array_equal(is_limp, fixed.recording.alive & (fixed.recording.mode == Mode.RAGDOLL))
        return simulated[key], fixed.recording, list(fixed.notes.values())

    return shot


def lowest_point(recording, fall, ragdoll=None):
    parts, rotations = (ragdoll or standard_ragdoll(1.8)).parts, fall.rotations[-1].astype(float)
    origins = part_origins(parts, np.zeros((1, 3)), rotations[None])[0]
    points = [
        at + quaternions.rotate(turn, np.vstack(part.hulls))
        for part, at, turn in zip(parts, origins, rotations, strict=True)
    ]
    return fall.pelvis[-1, 2] + np.vstack(points)[:, 2].min() * recording.size[fall.agent]


@pytest.mark.parametrize(("fps", "direction"), [(24, 90), (30, -90)])
def test_it_is_thrown_that_way_on_that_frame_and_stays_down(shots, fps, direction):
    before, after, notes = shots([{"fall": 31, "direction": direction, "strength": 4}], fps=fps)
    (fall,) = after.falls
    assert (fall.agent, fall.first, fall.stop, notes) == (0, 30, 200, [])
    assert after.position[:31, 0] == pytest.approx(before.position[:31, 0], abs=1e-5)
    assert (fall.pelvis[-1, 1] - fall.pelvis[0, 1]) * np.sign(direction) > 1.5
    assert fall.pelvis[-1, 0] > fall.pelvis[0, 0] + 0.2, "It keeps the speed of its walk."
    assert after.position[-1, 0] == pytest.approx(fall.pelvis[-1], abs=1e-4)
    assert abs(lowest_point(after, fall)) < 0.03


def test_one_who_gets_up_walks_back_to_its_path_round_a_wall_and_can_fall_again(shots):
    wall = {"obstacle": [{"name": "wall", "polygon": box(3.2, -4, 3.6, -1)}], "frames": 600}
    fixes = [{"fall": 31, "direction": -90, "strength": 4, "get_up": True}, {"fall": 520}]
    before, after, notes = shots(fixes, **wall)
    first, second = after.falls
    assert (second.first, second.stop, notes) == (519, 600, [])
    way = after.position[first.stop : 519, 0]
    assert np.linalg.norm(np.diff(way, axis=0), axis=1).max() * 24 < 2
    assert np.abs(np.diff(after.heading[first.stop : 519, 0])).max() * 24 < 8
    assert not ((np.abs(way[:, 0] - 3.4) < 0.3) & (way[:, 1] < -1) & (way[:, 1] > -4)).any()
    assert np.linalg.norm(before.position[:, 0] - way[-1], axis=1).min() < 0.05
    assert way[-1, 0] > 8


def test_it_falls_and_lies_on_moving_ground(shots):
    track = {"frames": [1, 200], "position": [[0, 0, 0], [12, 0, 2]], "heading": [0, 60]}
    ship = {"ground": [floor(-9, -9, 9, 9) | {"track": track}], "target": [], "frames": 150}
    standing = [{"name": "west", "brain": "idle", "points": [[0, 0], [0, 6]]}]
    before, after, _ = shots([{"fall": 20}], emitter=standing, **ship)
    offsets = (after.position[:, 0] - before.position[:, 0])[[-30, -1]]
    assert np.linalg.norm(offsets, axis=1) == pytest.approx([np.linalg.norm(offsets[0])] * 2, abs=0.01)
    assert lowest_point(after, after.falls[0]) == pytest.approx(before.position[-1, 0, 2], abs=0.03)


@pytest.mark.parametrize(
    ("fixes", "fault"),
    [
        ([{"fall": 900}], "outside the shot"),
        ([{"fall": 50, "hide": True}], "not in the shot"),
        ([{"fall": 50}, {"fall": 60}], "down already"),
    ],
)
def test_a_fall_that_cannot_happen_says_why(shots, fixes, fault):
    (note,) = shots(fixes, fps=24)[2]
    assert FIRST in note and fault in note


def test_a_fix_that_falls_survives_a_scene_file():
    fix = {"agent": FIRST, "fall": 12, "direction": 30, "strength": 4, "get_up": True}
    assert scene_document(scene_of(**WALKERS, fix=[fix]))["fix"] == [fix]


def test_a_recorded_fall_goes_with_delay_pace_move_turn_and_hiding(shots):
    before, after, _ = shots([{"delay": 10, "move": [3, -20]}], **BLAST)
    (old,), (new,) = before.falls, after.falls
    assert new.frames.tolist() == (old.frames + 10).tolist()
    assert new.pelvis == pytest.approx(old.pelvis + np.array([3, -20, 0]), abs=1e-4)
    (new,) = shots([{"turn": 90}], **BLAST)[1].falls
    assert new.pelvis == pytest.approx(old.pelvis[:, [1, 0, 2]] * [-1, 1, 1], abs=1e-4)
    (new,) = shots([{"pace": 0.5}], **BLAST)[1].falls
    assert new.poses_at(old.frames[:30] * 2.0)[0] == pytest.approx(old.pelvis[:30])
    spans = [fall[1:3] for fall in shots([{"hide": True, "frames": [41, 50]}], **BLAST)[1].falls]
    assert spans == [(old.first, 40), (50, 200)]
    assert shots([{"hide": True}], **BLAST)[1].falls == ()


@pytest.mark.parametrize(("fix", "height"), [({"size": 1.6}, 0), ({"move": [0, -40, 1]}, 1)])
def test_another_body_or_other_ground_has_it_fall_anew_the_same_way(shots, fix, height):
    grounds = [floor(-20, -20, 50, 20), floor(-20, -60, 50, -21, z=1)]
    before, after, notes = shots([fix], ground=grounds, **BLAST)
    (old,), (new,) = before.falls, after.falls
    assert (new.first, new.stop, notes) == (old.first, old.stop, [])
    assert lowest_point(after, new) == pytest.approx(height, abs=0.03)
    # Only the flight is alike: another body lands and rolls in its own way.
    thrown = [fall.pelvis[12, :2] - fall.pelvis[0, :2] for fall in (old, new)]
    assert np.linalg.norm(thrown[0] - thrown[1]) < 0.2 * np.linalg.norm(thrown[0])


def test_a_look_with_other_props_has_it_fall_anew_with_those():
    pelvis, chest, *others = (bare := standard_ragdoll(1.8)).parts
    barrel = np.vstack(chest.hulls) * [3, 2, 1]
    chest = replace(chest, hulls=(*chest.hulls, barrel), hull_options=(*chest.hull_options, 1))
    ragdoll = replace(bare, parts=(pelvis, chest, *others), prop_groups={"load": (1.0, 1.0)})

    def shot(**more):
        emitters = [walkers(name="west", points=[[0, 0]], character="Man")]
        scene = scene_of(
            frames=140, **WALKERS | {"emitter": emitters}, **BLAST, character={"Man": {}}, **more
        )
        return replace(scene, characters={"Man": replace(scene.characters["Man"], ragdoll=ragdoll)})

    before = sim_core.simulate(shot())
    scenes = [shot(fix=[{"agent": FIRST, "look": look}]) for look in range(1, 9)]
    by_props = {with_drawn_props(ragdoll, int(look_keys(scene, before)[0])): scene for scene in scenes}
    assert len(by_props) == 2
    for drawn, scene in by_props.items():
        (fall,) = apply_fixes(scene, before).recording.falls
        is_same = drawn is with_drawn_props(ragdoll, int(before.random_keys[0]))
        assert np.array_equal(fall.pelvis, before.falls[0].pelvis) == is_same
        assert abs(lowest_point(before, fall, drawn)) < 0.03


def test_a_locked_crowd_keeps_its_falls_without_the_blast(shots):
    before = shots([], **BLAST)[0]
    scene = scene_of(frames=200, **WALKERS)
    locked = replace(scene, emitters=(replace(scene.emitters[0], lock=as_lock(before, 0)),), seed=9)
    (old,), (new,) = before.falls, sim_core.simulate(locked).falls
    assert all(map(np.array_equal, old, new))
