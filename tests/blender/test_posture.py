"""Lean, turns, waiting and each agent's own walk, read from evaluated rigs and instances."""

import numpy as np
import posture
import pytest
from posture import FPS, WAYS, bake_ways, watch

from hanibal.hanibal_addon import api
from support.agreement import imported_with
from support.blender import add_cube, append_human, go_to
from support.brains import brain_from
from support.cast import imported
from support.instances import bodies_on, rig_body

BEND = WAYS["bend"]


def assert_within(figures, targets):
    for value, (title, least, most) in zip(figures, targets, strict=True):
        assert least <= value <= most, title


@pytest.mark.many_cases
@pytest.mark.parametrize("name", ["human", "Knight.glb"])
def test_a_humanoid_leans_along_the_force_and_leads_a_turn_with_its_head(scene, name, tmp_path):
    gaits = {"Idle", "Walking_A", "Running_A"}
    model = append_human() if name == "human" else imported_with(name, gaits, tmp_path)
    assert_within(posture.humanoid_figures(api.add_character(model, 1.8)), posture.HUMANOID_TARGETS)


def test_a_quadruped_leans_and_bends_its_spine_along_its_path(scene):
    fox = api.add_character(imported("Fox.glb"), 0.8)
    assert_within(posture.quadruped_figures(fox), posture.QUADRUPED_TARGETS)


@pytest.mark.parametrize("name", ["human", "kenney/character.glb"])
def test_an_instance_leans_as_its_rig_does_and_both_stay_on_the_floor(scene, name):
    character = api.add_character(append_human() if name == "human" else imported(name), 1.8)
    recording, frames = bake_ways(character, [BEND]), range(60, 140, 3)

    def measured(body_on):
        """The degrees by which the body's mesh is to the left of its path, and its lowest point."""
        bodies = np.array([body_on(frame) - recording.position[frame - 1, 0] for frame in frames])
        center, heading = bodies.mean(axis=1), recording.heading[np.subtract(frames, 1), 0]
        left = center[:, 1] * np.cos(heading) - center[:, 0] * np.sin(heading)
        return np.degrees(np.arctan(left / center[:, 2])).mean(), bodies[..., 2].min()

    rig, lowest = measured(lambda frame: go_to(frame) or rig_body(api.agents()[0]))
    api.bake("INSTANCES")
    instance, lowest_of_instance = measured(lambda frame: bodies_on(frame, api.instances())[0])
    assert rig == pytest.approx(13, rel=0.3) and instance == pytest.approx(rig, abs=2)
    assert min(lowest, lowest_of_instance) > (-0.03 if name == "human" else -0.1)


def test_a_head_that_looks_at_something_stays_on_it_through_a_turn(human, scene):
    going = "seek(position + 9 * direction(0.8 * clamp(time - 2, 0, 1)), 1.3)"
    brain = brain_from("Watchful", f'state.go.perform = ["{going}", "look_at(vector(900, 0, 1.6))"]')
    api.add_emitter([(0, 0)], brain, human, heading=0)
    api.bake("RIGS")
    head = np.degrees(watch(human).yaw("head")[0, FPS:])
    # The gaze follows a quarter of a second late. With the lead on top, it would stray twice as far.
    assert np.abs(head - head[0]).max() < 13 and head[-1] == pytest.approx(head[0], abs=3)


def test_shoulders_turn_in_a_narrow_door_while_the_head_faces_ahead(human, scene):
    scene.frame_end = 130
    for y, width in ((0, 0.52), (30, 1.2)):
        for side in (-1, 1):
            api.add_obstacle(add_cube((3, y + side * (4 + width / 2), 1), (0.1, 4, 1)))
        api.add_emitter([(0, y)], character=human, goal=api.add_target((12, y, 0)), heading=0)
    recording = api.bake("RIGS")
    seen, in_door = watch(human), (recording.position[..., 0] > 3).argmax(axis=0)
    across = seen.place("leftUpperArm") - seen.place("rightUpperArm")
    turned = np.abs(np.degrees(np.arctan2(across[..., 0], across[..., 1])))
    assert turned[0, in_door[0]] > 30 and turned[0, -1] < 15 and turned[1].max() < 15
    assert abs(np.degrees(seen.yaw("head")[0, in_door[0]])) < 15


def test_people_who_wait_shift_their_weight_out_of_step_on_planted_feet(human, scene):
    scene.render.fps, scene.frame_end = 6, 150
    api.add_emitter([(0, 3 * row) for row in range(6)], "idle", human, heading=0)
    aside = []
    for human.hanibal.character.individuality in (0, 0.5):
        api.bake("RIGS")
        seen = watch(human)
        aside.append(seen.place("hips")[..., 1])
    shifts = aside[1] - aside[0]
    assert (shifts.min(axis=1) < -0.02).all() and (shifts.max(axis=1) > 0.02).all()
    assert np.corrcoef(shifts)[np.triu_indices(6, 1)].mean() < 0.3
    assert (np.abs(np.diff(shifts)) < 1e-3).mean() > 0.6, "they mostly stand still"
    for slot in ("leftFoot", "rightFoot", "leftToes", "rightToes"):
        assert np.ptp(seen.place(slot), axis=1).max() < 0.004


def test_nobody_shares_a_walk_unless_the_slider_is_at_zero(scene):
    man = api.add_character(append_human(), 1.8, size=1, tempo=1)
    brain = brain_from("Walking", 'state.go.perform = "seek(position + vector(9, 0, 0), 1.3)"')
    emitter = api.add_emitter([(0, 4 * row) for row in range(8)], brain, man, heading=0)
    scene.frame_end = 120

    def walks():
        """Each agent's stoop, arm swing and strides a second."""
        recording, steady = api.bake("RIGS"), slice(60, None)
        seen = watch(man)
        swing = np.ptp(seen.place("leftHand")[:, steady, 0], axis=1)
        cadence = (recording.phase[-1] - recording.phase[-1 - FPS])[:8]
        return np.array([seen.lean()[:8, steady, 0].mean(axis=1), swing[:8], cadence])

    own = walks()
    assert (np.ptp(own, axis=1) > [2, 0.08, 0.03]).all()
    api.add_emitter([(50, 50)], brain, man, name=f"{emitter.name} too")
    np.testing.assert_allclose(walks(), own, atol=1e-5)
    api.add_character(man, individuality=0)
    assert api.read_scene().characters[man.name].individuality == 0
    assert (np.ptp(walks(), axis=1) < [0.2, 0.01, 1e-3]).all()
    with pytest.raises(api.HanibalError, match="individuality"):
        api.add_character(man, individuality=2)
