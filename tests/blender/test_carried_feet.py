"""Feet on moving ground, measured on evaluated agents in the frame of the ground's own object."""

import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support.blender import add_mesh, evaluated, foot_skate, go_to, joints, places, rig_of
from support.cast import FEET, imported
from support.instances import bodies_on
from support.usd import assert_same_crowd

FRAMES = range(1, 161)


def add_ship(scene):
    """It travels at 3 m/s, turns by 9 degrees a second, heaves, and rolls by 10 degrees either way."""
    ship = api.add_ground(add_mesh("Ship", [(-9, -6, 0), (9, -6, 0), (9, 6, 0), (-9, 6, 0)], [range(4)]))
    scene.frame_end = FRAMES[-1]
    for frame in range(0, FRAMES.stop + 4, 4):
        time = (frame - 1) / 24
        ship.location = 3 * time, 0.2 * time**2, 0.4 * np.sin(time)
        ship.rotation_euler = np.radians([10 * np.sin(1.3 * time), 3 * np.sin(0.8 * time), 9 * time])
        for path in ("location", "rotation_euler"):
            ship.keyframe_insert(path, frame=frame)
    go_to(1)
    return ship


def add_passengers(ship, character):
    """Two walk along and across it, and then two stand."""
    for start, goal in (((-7, 3), (8, 2)), ((-2, -5), (4, 5.5))):
        target = api.add_target((*goal, 0))
        target.parent = api.add_emitter([start], character=character, goal=target).parent = ship
    for start, heading in (((-6, -4), 0), ((6, -4), 100)):
        api.add_emitter([start], "idle", character, heading=heading).parent = ship


def seen_from(obj, points):
    """Takes points by frame, in the world, to an object's own space."""
    inverses = []
    for frame in FRAMES:
        go_to(frame)
        inverses.append(np.array(evaluated(obj).matrix_world.inverted()))
    padded = np.concatenate([points, np.ones((*points.shape[:-1], 1))], axis=-1)
    return np.einsum("fij,f...j->f...i", np.array(inverses), padded)[..., :3]


@pytest.mark.many_cases
@pytest.mark.parametrize("name", ["human", "Fox.glb"])
def test_feet_are_planted_on_a_deck_that_travels_turns_and_rolls(scene, human, name, tmp_path):
    character = human if name == "human" else api.add_character(imported(name), height=0.8)
    add_passengers(ship := add_ship(scene), character)
    api.bake()
    agents = api.agents()
    feet = seen_from(ship, joints(list(map(rig_of, agents)), FRAMES, FEET[name]))
    body = seen_from(ship, places(agents, FRAMES))
    skate, drift = foot_skate(feet[:, :2], body[:, :2]), np.ptp(feet[:, 2:], axis=0).max()
    lowest = feet[:, :2, :, 2].min(axis=2) - feet[0, 2, :, 2].min()
    print(f"{name}: skate {skate.max():.1%}, standers' feet within {drift * 1000:.1f} mm")
    assert np.ptp(body[:, :2], axis=0).max(axis=1).min() > 3
    assert skate.max() < 0.03 and drift < 0.012
    assert np.abs(np.percentile(lowest, [1, 80])).max() < 0.025, "the lowest foot is on the deck"
    if name == "human":
        hips, head = np.moveaxis(joints(list(map(rig_of, agents[2:])), FRAMES[::6], ["hips", "head"]), 2, 0)
        assert np.degrees(np.ptp((head - hips)[..., :2], axis=0).max() / 0.6) < 5, "they stay upright"
        api.export_usd(tmp_path / "crowd.usdc")
        assert assert_same_crowd(tmp_path / "crowd.usdc", agents, (30, 100), metres=1e-3)


def test_instances_hold_their_feet_on_it_too(scene, human):
    add_passengers(ship := add_ship(scene), human)
    api.bake("INSTANCES")
    [crowd] = (obj for obj in scene.objects if obj.type == "MESH" and "hanibal_agent" in obj.data.attributes)
    bodies = seen_from(ship, np.array([list(map(bodies_on(frame, crowd).get, range(4))) for frame in FRAMES]))
    soles = bodies[:, :, bodies[0, 2, :, 2] < 0.02]
    skate, drift = (
        foot_skate(soles[:, :2], bodies[:, :2].mean(axis=2)),
        np.ptp(soles[:, 2:], axis=0).max(axis=(0, 1)),
    )
    print(f"instances: skate {skate.max():.1%}, standers' soles within {(drift * 1000).round()} mm")
    assert skate.max() < 0.03 and drift[:2].max() < 0.02 and drift[2] < 0.08


def test_people_step_on_to_a_turntable_and_off_it_without_a_pop(scene, human):
    angles = np.linspace(0, 2 * np.pi, 49)[:-1]
    rim = [(1.5 * np.cos(angle), 1.5 * np.sin(angle), 0.02) for angle in angles]
    table, scene.frame_end = api.add_ground(add_mesh("Turntable", rim, [range(48)])), FRAMES[-1]
    table.driver_add("rotation_euler", 2).driver.expression = "frame / 140"
    for side in (-1, 1):
        corners = [(side * x, y, 0) for x, y, _ in (*rim[-8:], *rim[:9], (6, 1.3, 0), (6, -1.3, 0))]
        api.add_ground(add_mesh("Floor", corners, [range(len(corners))]))
    api.add_emitter([(-2.2, 0)], character=human, goal=api.add_target((5.5, 0, 0)))
    recording = api.bake()
    assert recording.support[[0, 60, -1], 0].tolist() == [-1, 0, -1]
    feet, body = joints([rig_of(api.agents()[0])], FRAMES, FEET["human"]), places(api.agents(), FRAMES)
    on_floor, on_table = (
        np.linalg.norm(np.diff(each[..., :2], axis=0), axis=-1) for each in (feet, seen_from(table, feet))
    )
    past_rim = 1.5 - np.linalg.norm(feet[1:, ..., :2], axis=-1)
    slips = np.minimum(np.where(past_rim > -0.2, on_table, 9), np.where(past_rim < 0.35, on_floor, 9)).min(
        axis=2
    )
    print(f"turntable: skate {slips.sum() / np.ptp(body[..., 0]):.1%}")
    assert slips.sum() / np.ptp(body[..., 0]) < 0.03
    assert np.abs(np.diff(feet, 2, axis=0)).max() < 0.13 and np.abs(np.diff(body, 2, axis=0)).max() < 0.012
