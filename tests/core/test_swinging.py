"""Chains are found by shape, and swing as cloth should on any motion and in any wind."""

import functools

import numpy as np
import pytest

from hanibal.sim_core import HanibalError
from hanibal.sim_core.animation.swinging.air import Air
from hanibal.sim_core.animation.swinging.chains import Chain
from hanibal.sim_core.animation.swinging.finding import find_chains
from hanibal.sim_core.animation.swinging.measuring import measure_links
from hanibal.sim_core.animation.swinging.solving import NO_FLOOR, Swing, SwungBodies, unbroken_runs
from hanibal.sim_core.base import quaternions
from hanibal.sim_core.base.matrices import TransformParts, compose
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.shots import scene_of
from support.swinging import TRUNK_HALVES, TRUNK_MIDDLE, dressed_figure

FIGURE, NAMES = dressed_figure()
CROWD = [{"brain": "idle", "points": [[0, 0]]}]


@functools.cache
def links():
    return measure_links(FIGURE, find_chains(FIGURE))


def link(label):
    return links().joint.tolist().index(FIGURE.joint_named(NAMES[label]))


def roots_of(places, turns=(0, 0, 0)):
    """`turns` are rotation vectors."""
    turns = np.broadcast_to(np.array(turns, float), np.shape(places))
    rotation = quaternions.from_axis_angle(quaternions.normalized(turns), quaternions.norm(turns))
    return compose(TransformParts(np.array(places, float), rotation, np.ones(3)))


def swung(roots, wind=(0, 0, 0), fps=24, floor=NO_FLOOR, key=1, pose=FIGURE.standing):
    """Returns the links' ends in the body's own frame."""
    count = len(roots)
    spans = unbroken_runs(roots[:, :3, 3], np.ones(count, bool), np.full(count, 0.4))
    air, keys = np.broadcast_to(np.array(wind, float), (count, 3)), np.full(len(spans), key, np.uint64)
    swing = Swing(links(), SwungBodies(roots[:, None] @ pose, np.ones(count), air, spans, keys, fps))
    swing.solve(np.array([0.0, 0, floor]))
    return (swing.ends() - roots[:, None, :3, 3]) @ roots[:, :3, :3]


def along_x(distances):
    return roots_of(np.outer(distances, [1, 0, 0]))


def test_chains_are_found_with_no_names_and_fingers_face_twist_and_controls_are_not():
    kinds = {
        "cape 0": "cape",
        "cape 1": "cape",
        "cape 2": "cape",
        "flag": "banner",
        "tail": "tail",
        "rein": "rein",
    }
    found = {chain.bone: chain.kind for chain in find_chains(FIGURE)}
    assert found == {NAMES[f"{label} 0"]: kind for label, kind in kinds.items()}


@pytest.mark.parametrize(
    ("bone", "held_by", "said"),
    [
        ("chest", "", "is part of its body"),
        ("control", "", "moves none of its mesh"),
        ("rein 0", "rein 2", "cannot be held by"),
    ],
)
def test_a_chain_that_cannot_swing_is_refused(bone, held_by, said):
    with pytest.raises(HanibalError, match=said):
        measure_links(FIGURE, [Chain(NAMES[bone], NAMES.get(held_by, ""), kind="rein")])


def test_a_cape_trails_a_runner_swings_on_as_it_stops_and_comes_wholly_to_rest():
    ends = swung(along_x(np.minimum(np.arange(120), 30) * 5 / 24))
    hem, still = ends[:, link("cape 1 3"), 0], swung(along_x(np.zeros(9)))
    assert np.ptp(still, axis=0).max() == 0
    assert hem[:30].max() < hem[-1] - 0.4  # from the first frame on
    assert np.ptp(ends[95:], axis=0).max() == 0
    assert np.abs(ends[-1] - still[0])[[link("cape 1 3"), link("tail 2")]].max() < 0.05


def test_the_frame_rate_does_not_change_the_swing():
    def at(fps):
        seconds = np.arange(3 * fps + 1) / fps
        path = np.column_stack([1 - np.cos(2 * seconds), 0.3 * (1 - np.cos(3 * seconds)), 0 * seconds])
        return swung(roots_of(path * seconds[:, None] / 3), fps=fps)[
            :: fps // 6, [link("cape 1 3"), link("tail 2")]
        ]

    usual = at(24)
    assert np.ptp(usual[:, 0], axis=0).max() > 0.25
    assert all(np.abs(at(fps) - usual).max() < 0.01 for fps in (30, 60, 240))


def test_a_respawn_s_jump_moves_nothing():
    walk = np.arange(40) * 1.4 / 24
    plain, jumping = swung(along_x(walk)), swung(along_x(walk - 30 * (np.arange(40) >= 20)))
    assert np.abs(jumping - np.concatenate([plain[:20]] * 2)).max() < 1e-3
    assert len(unbroken_runs(np.outer(100 * walk, [1, 0, 0]), np.ones(40, bool), np.full(40, 0.4))) == 1


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(3, 60))]
)
def test_any_tumbling_keeps_a_cape_together_and_outside_and_a_rein_held(seed):
    random = np.random.default_rng(seed)
    seconds, speed = np.arange(72)[:, None] / 24, (1, 6, 60)[seed % 3]
    places = speed * np.sin(seconds * random.uniform(0.5, 2, 3)) * random.normal(size=3)
    turns = 2 * np.sin(seconds * random.uniform(0.5, 3, 3)) * random.normal(size=3).clip(-1, 1)
    ends = swung(roots_of(places, turns), random.normal(size=3) * 4)
    assert np.isfinite(ends).all()
    cape = ends[:, [[link(f"cape {strand} {number}") for number in range(4)] for strand in range(3)]]
    assert quaternions.norm(np.diff(cape, axis=1)).max() < (0.35 if speed < 60 else 0.55)  # 0.24 at rest
    assert quaternions.norm((cape - TRUNK_MIDDLE) / TRUNK_HALVES).min() > 0.9
    assert quaternions.norm(ends[:, link("rein 3")] - [0.05, 0.8, 1.43]).max() < 0.02


def test_a_rein_s_end_goes_with_the_bone_that_holds_it():
    pose, hand = np.tile(FIGURE.standing, (24, 1, 1, 1)), FIGURE.joint_named(NAMES["hand"])
    pose[:, hand, :3, 3] += np.outer(np.linspace(0, 1, 24), [0.3, -0.3, 0])
    ends = swung(along_x(np.zeros(24)), pose=pose)[:, link("rein 3")]
    assert np.ptp(ends - pose[:, hand, :3, 3], axis=0).max() < 0.02


def test_a_tail_plays_its_clip_and_swings_on_top():
    pose, angles = np.tile(FIGURE.standing, (48, 1, 1, 1)), 0.5 * (1 - np.cos(np.arange(48) / 4))
    tail, root = FIGURE.rig.is_under[:, FIGURE.joint_named(NAMES["tail 0"])], np.array([-0.12, 0, 0.9])
    wag = roots_of(np.tile(root, (48, 1)), np.outer(angles, [0, 0, 1])) @ roots_of([-root])
    pose[:, tail] = wag[:, None] @ pose[:, tail]
    wagged = wag[:, :3] @ [-0.7, 0, 0.8, 1]
    standing, shaken = (swung(roots_of(np.outer(shake * angles, [0, 0, 1])), pose=pose) for shake in (0, 0.3))
    assert np.abs(standing[:, link("tail 2")] - wagged).max() < 0.05
    assert np.abs(shaken[:, link("tail 2")] - wagged).max() > 0.06


@pytest.mark.parametrize("turn", [(0, 1.57, 0), (0, -1.57, 0), (1.57, 0, 0)])
def test_what_hangs_from_a_fallen_body_lies_on_the_ground(turn):
    shares = np.linspace(0, 1, 20)[np.minimum(np.arange(90), 19), None]
    roots = roots_of(shares * [0, 0, 0.2], shares * turn)
    heights = (swung(roots, floor=0) @ roots[:, :3, :3].swapaxes(1, 2) + roots[:, None, :3, 3])[..., 2]
    is_free = links().holder < 0
    assert heights[:, is_free].min() > -0.005
    assert heights[-1, [link("flag 4"), link("cape 0 3")]].max() < 0.4


@pytest.mark.parametrize("heading", [0, 2, np.pi])
def test_a_flag_flies_downwind_and_ripples_in_its_own_time(heading):
    way = np.array([np.cos(heading), np.sin(heading), 0])
    tips = [
        swung(along_x(np.zeros(72)), 6 * way, key=key)[:, link("flag 4")] - [-0.14, 0, 2.8] for key in (1, 2)
    ]
    assert (tips[0] @ way).min() > 0.8
    aside = [tip @ np.cross([0, 0, 1], way) for tip in tips]
    assert np.ptp(aside[0]) > 0.1 and np.corrcoef(aside)[0, 1] < 0.8


def test_gusts_travel_with_the_wind():
    air, frames = Air(scene_of(emitter=CROWD, frames=480, wind=[{"velocity": [6, 0]}])), np.arange(480)
    here, downwind = (air.at(frames, np.tile([x, 0.0, 0], (480, 1)))[:, 0] for x in (0, 6))
    likeness = [np.corrcoef(here[:400], downwind[lag : 400 + lag])[0, 1] for lag in range(60)]
    assert abs(np.argmax(likeness) - 24) <= 2
    assert here.min() > 0 and here.std() > 0.6 and abs(here.mean() - 6) < 1


def test_winds_add_up_follow_their_keys_and_are_written_back():
    winds = [
        {"name": "Rising", "frames": [1.0, 11.0], "velocity": [[0, 0, 0], [5, 0, 0]], "gusts": 0},
        {"name": "Steady", "velocity": [0, 2, 0], "gusts": 0},
    ]
    scene = scene_of(emitter=CROWD, wind=winds)
    assert Air(scene).at(np.array([0, 4, 20]), np.zeros((3, 3))).tolist() == [[0, 2, 0], [2, 2, 0], [5, 2, 0]]
    assert scene_document(scene)["wind"] == winds
    with pytest.raises(HanibalError, match='Wind 1: it has 2 "frames"'):
        scene_of(emitter=CROWD, wind=[{"frames": [1, 2], "velocity": [[1, 0]]}])
