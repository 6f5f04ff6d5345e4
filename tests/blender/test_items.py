"""Items in hands and jaws, read from evaluated rigs and instances."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support.blender import add_cube, append_human, go_to, joints, rig_of, world_vertices
from support.cast import imported
from support.instances import bodies_on, farthest_apart, rig_body


def held_frames(recording, item):
    """The frames, counted from 1, on which an item has been in someone's hands for a while, and stays so."""
    held = recording.support[:, item] >= 0
    return 1 + np.flatnonzero(held & np.roll(held, 8) & np.roll(held, -8))


def gap_to_box(points, corners):
    """How far each point is outside the box that has these eight corners, or minus how far inside."""
    axes = corners[[4, 2, 1]] - corners[0]
    sides = np.linalg.norm(axes, axis=1)
    outside = np.abs((points - corners.mean(axis=0)) @ (axes / sides[:, None]).T) - sides / 2
    return outside.max(axis=-1)


def fetch_a_crate(character, half_sides=(0.22, 0.17, 0.14)):
    crate = add_cube((1, 0.5, half_sides[2]), half_sides)
    crate.rotation_euler.z = 0.7
    (emitter,) = api.add_items(crate)
    api.add_emitter([(-0.6, 0)], "porter", character, api.add_target((4, 0)))
    bpy.context.scene.frame_end = 240
    return crate, emitter


def test_a_crate_starts_where_it_was_modelled_and_is_carried_between_the_hands(scene):
    crate, _ = fetch_a_crate(append_human())
    crate.location.x += 0.2
    recording = api.bake("RIGS")
    item, porter = api.agents()
    go_to(1)
    assert farthest_apart(rig_body(item), world_vertices(crate)) < 0.003
    frames = held_frames(recording, 0)[::6]
    assert len(frames) > 10
    for frame in frames:
        wrists = joints([rig_of(porter)], [frame], ["hand.L", "hand.R"])[0, 0]
        assert np.abs(gap_to_box(wrists, rig_body(item))).max() < 0.09, frame
    middles = []
    for frame in range(1, 241):
        go_to(frame)
        middles.append(rig_body(item).mean(axis=0))
    jerks = np.linalg.norm(np.diff(middles, 2, axis=0), axis=1)
    assert jerks.max() < 0.04, f"it pops on frame {jerks.argmax() + 2}"
    assert np.abs(middles[-1] - [4, 0, 0.14]).max() < 0.3 and rig_body(item)[:, 2].min() == pytest.approx(
        0, abs=0.003
    )

    api.bake("INSTANCES")
    for frame in frames[::3]:
        box, body = (bodies_on(frame, api.instances())[agent] for agent in range(2))
        assert gap_to_box(body, box).min() < 0.03, frame


def test_a_downloaded_character_comes_with_a_suitcase_that_hangs_from_its_hand(scene):
    people = api.add_emitter(
        [(0, 0), (0, 2)],
        character=api.add_character(imported("../skeletons/rocketbox_man.fbx")),
        goal=api.add_target((20, 0)),
    )
    case = add_cube((5, 5, 1), (0.25, 0.07, 0.2))
    bpy.ops.object.select_all(action="DESELECT")
    for obj in (case, people):
        obj.select_set(True)
    bpy.ops.hanibal.add_items()
    scene.frame_end = 50
    api.bake("RIGS")
    for person, item in zip(api.agents()[:2], api.agents()[2:], strict=True):
        for frame in range(1, 51, 7):
            wrist, knee = joints([rig_of(person)], [frame], ["Bip01 R Hand", "Bip01 R Calf"])[0, 0]
            corners = rig_body(item)
            assert np.linalg.norm(wrist - [*corners.mean(axis=0)[:2], corners[:, 2].max()]) < 0.1
            assert gap_to_box(knee, corners) > 0.03 and corners[:, 2].min() > 0.1


def test_a_fox_carries_a_stick_in_its_jaws(scene):
    fetch_a_crate(api.add_character(imported("Fox.glb"), height=0.6), (0.03, 0.03, 0.03))
    recording = api.bake("RIGS")
    item, fox = api.agents()
    for frame in held_frames(recording, 0)[::10]:
        go_to(frame)
        body, heading = rig_body(fox), recording.heading[frame - 1, 1]
        nose = body[(body[:, :2] @ [np.cos(heading), np.sin(heading)]).argmax()]
        stick = rig_body(item).mean(axis=0)
        assert np.linalg.norm(body - stick, axis=1).min() < 0.02, frame
        # As it looks about, an ear may be farthest ahead.
        if recording.clip_names[recording.clip[frame - 1, 1]] == "Walk":
            assert np.linalg.norm(nose - stick) < 0.1, frame


def test_an_object_with_a_role_is_refused_and_nothing_changes(scene):
    crate, wall = add_cube((0, 0, 1)), add_cube((4, 0, 1))
    api.add_obstacle(wall)
    with pytest.raises(api.HanibalError, match=f'"{wall.name}" has another role'):
        api.add_items([crate, wall])
    assert crate.hanibal.role == "NONE"
