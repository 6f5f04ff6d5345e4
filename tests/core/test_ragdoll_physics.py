"""Limp bodies among still things: how they fall, pile up and rest."""

import dataclasses
import itertools
import math
import sys
import tomllib

import numpy as np
import pytest

from hanibal.sim_core.base import quaternions
from hanibal.sim_core.base.clock import DT
from hanibal.sim_core.falling.take_over import Moment, start_from
from hanibal.sim_core.ragdolls import arena
from hanibal.sim_core.ragdolls.availability import why_no_rapier
from support import CHECKOUT
from support.ragdolls import (
    closest_parts,
    falls_of,
    faults_of,
    person,
    physics_in,
    play,
    profile,
    seeded_falls,
    standing,
    thrown,
)
from support.sets import block, floor, landscape
from support.shots import box

GROUNDS = ("floor", "flat", 15, 30, "stairs")


def flung(at, velocity, **more):
    start = standing(at, **more)
    return start._replace(velocities=start.velocities + velocity)


def heap(count, seed=0):
    rng = np.random.default_rng(seed)
    return [thrown(rng, [*rng.uniform(-0.3, 0.3, 2), 2.2 * row], person(), 1) for row in range(count)]


@pytest.mark.parametrize("ground", GROUNDS)
def test_a_fall_keeps_its_joints_stays_out_of_the_set_and_ends(ground):
    assert not faults_of(*seeded_falls(ground, 0, 3))


@pytest.mark.long
@pytest.mark.parametrize("ground", GROUNDS)
def test_many_falls(ground):
    assert not faults_of(*seeded_falls(ground, 1, 60))


def test_a_body_gives_way_at_the_knees_and_tone_slows_its_fall():
    toned, slack = falls_of(physics_in(), [standing([0, 0, 0]), standing([0, 9, 0], tone=0)])
    names = [part.name for part in person().parts]
    head, thigh, shin = map(names.index, ("Head", "Left Thigh", "Left Shin"))
    assert toned.poses[10].origins[head, 2] > slack.poses[10].origins[head, 2] + 0.1
    bends = [2 * math.acos(min(abs(pose.rotations[thigh] @ pose.rotations[shin]), 1)) for pose in toned.poses]
    assert max(bends[:20]) > 0.8
    assert max(fall.poses[-1].origins[head, 2] for fall in (toned, slack)) < 0.5


def test_bodies_with_other_keys_fall_otherwise():
    one, other = falls_of(physics_in(), [standing([0, 9 * key, 0], (1, 0, 0), key=key) for key in (0, 1)])
    assert np.abs(other.poses[-1].origins - [0, 9, 0] - one.poses[-1].origins).max() > 0.1


def test_a_pose_that_is_past_a_limit_does_not_snap():
    start = standing([0, 0, 0])
    head = [part.name for part in person().parts].index("Head")
    start.rotations[head] = quaternions.from_axis_angle(quaternions.UP, np.radians(130))
    (fall,) = falls_of(physics_in(), [start], 1)
    rotations = np.array([start.rotations[head], *(pose.rotations[head] for pose in fall.poses[:10])])
    assert (
        np.degrees(2 * np.arccos(np.abs((rotations[1:] * rotations[:-1]).sum(axis=1)).clip(0, 1))).max() < 20
    )
    assert fall._replace(poses=fall.poses[8:]).past_limits() < 1e-6


def test_a_push_flings_no_limb_much_faster_than_the_body():
    push, parts = np.array([2.8, 0, 0]), person().parts
    for key in range(20):
        start = start_from(None, person(), Moment(np.zeros(3), 0.0, np.zeros(3)), push, 0.55, key)
        tips = quaternions.rotate(start.rotations, 2 * np.array([part.centre for part in parts]))
        assert quaternions.norm(start.velocities + np.cross(start.spins, tips)).max() < 2.7 * push[0]
        assert np.degrees(quaternions.norm(start.spins).max() * DT) < 30


def test_a_head_cannot_turn_so_far_that_its_neck_looks_broken():
    head = next(part for part in person().parts if part.name == "Head")
    assert np.degrees(2 * np.arctan(np.linalg.norm(np.tan(head.limits / 2)))) < 55


def test_one_with_a_large_flat_head_does_not_stay_standing_on_it():
    block = np.array(list(itertools.product((-0.35, 0.35), (-0.35, 0.35), (0.0, 0.35))))
    parts = [
        dataclasses.replace(part, limits=np.full(3, 0.02))
        if part.name != "Head"
        else dataclasses.replace(part, limits=np.full(3, 0.02), hulls=(block,), hull_options=(-1,))
        for part in person().parts
    ]
    start, turn = standing([0, 0, 0], ragdoll=dataclasses.replace(person(), parts=tuple(parts))), np.eye(4)[1]
    origins = quaternions.rotate(turn, start.origins) + quaternions.UP * (start.origins[2, 2] + 0.37)
    start = start._replace(origins=origins, rotations=quaternions.multiply(turn, start.rotations))
    (fall,) = falls_of(physics_in(), [start])
    assert fall.seconds < 6 and quaternions.rotate(fall.poses[-1].rotations[1], quaternions.UP)[2] > -0.6


def test_bodies_tumble_down_stairs():
    stairs = profile("stairs", 20)
    starts = [standing([3.3, 6 * key, 4.2], (-3, 0, 0), heading=2 * key, key=key) for key in range(3)]
    falls = falls_of(physics_in(**stairs.tables), starts)
    steps_down = [(4.2 - stairs.height(fall.pelvis[0])) / 0.175 for fall in falls]
    assert min(steps_down) > 5
    assert max(steps_down) > 10
    assert not faults_of(stairs, falls)


def test_a_body_slides_over_inner_edges_as_over_a_plane():
    (fall,) = falls_of(physics_in(), [standing([3, 3, 0], (-1.5, 0, 0))], 3)
    lying, slides = fall.poses[-1], []
    start = fall.start._replace(
        origins=lying.origins + np.array([0, 0, 0.01]), rotations=lying.rotations, tone=0
    )
    start = start._replace(velocities=0 * start.spins + [8, 0, 0], spins=0 * start.spins)
    for tables in ({}, {"ground": [landscape(lambda x, y: 0 * x, 12, 6, 0.25)]}):
        (slide,) = falls_of(physics_in(**tables), [start], 2)
        slides.append((slide.pelvis[0] - fall.pelvis[0], max(pose.origins[0, 2] for pose in slide.poses)))
    assert slides[1][0] > 0.8 * slides[0][0]
    assert slides[1][1] < slides[0][1] + 0.06


@pytest.mark.parametrize(
    "obstacle",
    [
        {"wall": [[0, -9], [0, 9]]},
        {"wall": [[0, -9], [0, 9]], "heights": [0, 9]},
        {"polygon": box(0, -9, 0.05, 9)},
        {"center": [20, 0], "radius": 20},
        {"mesh": {"vertices": [[0, -9, 0], [0, 9, 0], [0, 9, 9], [0, -9, 9]], "faces": [[0, 1, 2, 3]]}},
        {"wall": [[0, -9], [0, 9]], "closes": 2},
        {"wall": [[0, -9], [0, 9]], "track": {"frames": [1, 480], "position": [[0, 0, 0], [0, 1, 0]]}},
    ],
)
def test_nothing_is_blown_through_an_obstacle(obstacle):
    starts = [flung([-4.1, 0, 0.5], [speed, 0, 0], heading=speed) for speed in (12, 40)]
    for start in starts:
        (fall,) = falls_of(physics_in(obstacle=[obstacle]), [start], 1)
        assert fall.poses[-1].origins[:, 0].max() < 0.03


def test_nothing_drops_through_a_thin_floor():
    starts = [flung([3 * row, 0, 3], [0, 0, -speed], clip="Walk") for row, speed in enumerate((10, 25, 50))]
    falls = falls_of(physics_in(ground=[floor(-20, -20, 20, 20)]), starts)
    assert min(fall.points()[:, 2].min() for fall in falls) > -0.03


def test_a_body_passes_what_its_emitter_does_not_heed():
    physics = physics_in(obstacle=[{"wall": [[0, -20], [0, 20]], "heeded_by": ["second"]}])
    starts = [standing([-1.5, 9 * emitter, 0], (6, 0, 2), emitter=emitter) for emitter in (0, 1)]
    assert [fall.pelvis[0] > 0 for fall in falls_of(physics, starts, 2)] == [True, False]


def test_a_seat_is_solid_without_furniture():
    seats = {
        "name": "bench",
        "kind": "seat",
        "points": [[0, y] for y in np.arange(-2, 2.1, 0.5)],
        "heading": 0,
    }
    (fall,) = falls_of(physics_in(place=[seats]), [standing([-0.9, 0, 0], (1.5, 0, 0))])
    assert fall.poses[-1].origins[:, 2].max() > 0.45


@pytest.mark.parametrize(
    "outline", [{"polygon": box(-0.25, -1, 0.25, 1)}, {"center": [0, 0], "radius": 0.25}]
)
def test_one_who_sits_within_the_outline_of_its_seat_falls_off_it(outline):
    seat = {"name": "bench", "kind": "seat", "points": [[0, 0]], "heading": 0}
    start = standing([0, 0, 0], (2.5, 0, 0), clip="Seated Idle")
    start = start._replace(origins=start.origins - start.origins[0] + [0, 0, 0.57])
    (fall,) = falls_of(physics_in(place=[seat], obstacle=[outline]), [start])
    assert fall.strides()[0] < 0.2
    assert fall.pelvis[0] > 0.3
    assert fall.points()[:, 2].min() < 0.01


def test_with_no_ground_the_floor_is_where_the_body_stood():
    falls = falls_of(physics_in(), [standing([0, 0, z], (1, 0, 0), floor=z) for z in (-3.0, 5.0)])
    assert [fall.points()[:, 2].min() for fall in falls] == pytest.approx([-3, 5], abs=0.01)


@pytest.mark.parametrize("places", [[(4e5, -3e5)], [(-4500, 0), (4500, 4500)]])
def test_bodies_far_from_the_origin_and_from_each_other_fall_as_well(places):
    x, y = np.mean(places, axis=0)
    reach = 20 if len(places) == 1 else 4600
    physics = physics_in(ground=[floor(x - reach, y - reach, x + reach, y + reach)])
    falls = falls_of(physics, [standing([*place, 0], (-2, 0, 1)) for place in places])
    assert not faults_of(profile("floor", 1), falls)
    assert max(fall.seconds for fall in falls) < 3.5


def test_one_who_falls_off_the_set_is_lost():
    physics = physics_in(ground=[floor(-5, -5, 0, 5)])
    physics.add(3, standing([-0.3, 0, 0], (4, 0, 0)), 0)
    steps = play(physics, range(96))
    assert [step.lost for step in steps if step.lost] == [[3]]
    assert 3 not in physics
    assert not any(step.rested for step in steps)


def test_a_long_drop_does_not_end_in_the_air():
    (fall,) = falls_of(physics_in(), [standing([0, 0, 100], (1, 0, 0))], 10)
    assert fall.seconds < 10
    assert fall.poses[-1].origins[:, 2].max() < 0.6


@pytest.mark.parametrize(
    ("tables", "at", "is_clear"),
    [
        ({"obstacle": [{"wall": [[-9, 0.2], [9, 0.2]]}]}, [0, 0, 0], lambda points: points[:, 1] < 0.23),
        ({"ground": [floor(-9, -9, 9, 9)]}, [0, 0, -0.15], lambda points: points[:, 2] > -0.03),
        ({}, [0, 0, -0.15], lambda points: points[:, 2] > -0.03),
    ],
)
def test_a_body_a_little_way_into_the_set_is_freed_gently(tables, at, is_clear):
    (fall,) = falls_of(physics_in(**tables), [standing(at)])
    assert fall.strides()[:8].max() < 0.07
    assert is_clear(fall.points()).all()


@pytest.mark.parametrize(
    "tables",
    [
        {"obstacle": [{"polygon": box(-2, -2, 2, 2)}]},
        {"obstacle": [{"mesh": block((-0.35, 0.35), (-5, 5), (0, 3))}]},
        {"obstacle": [{"center": [0, 0], "radius": 1, "heights": [0, 3], "closes": 1}]},
        {"ground": [floor(-9, -9, 9, 9, 0.9)]},
    ],
)
def test_a_body_inside_a_wall_is_refused(tables):
    physics = physics_in(**tables)
    assert not physics.add(0, standing([0, 0, 0]), 0)
    assert not len(physics)


def test_a_start_that_is_no_number_is_refused():
    assert not physics_in().add(0, flung([0, 0, 0], [math.nan, 0, 0]), 0)


def test_a_dense_crowd_does_not_explode():
    rng = np.random.default_rng(0)
    starts = [thrown(rng, [0.33 * x, 0.33 * y, 0], person(), 0) for x in range(3) for y in range(4)]
    falls = falls_of(physics_in(), starts)
    assert max(fall.strides()[:4].max() for fall in falls) < 0.12
    assert max(fall.strides().max() for fall in falls) < 0.4
    assert not faults_of(profile("floor", 1), falls)
    assert closest_parts(falls) > 0.04


def test_a_body_at_rest_bears_another_which_drops_when_it_goes():
    physics = physics_in()
    (lower,) = falls_of(physics, [standing([0, 0, 0], (-1.5, 0, 0))], 4)
    across = physics.pose(0).origins - lower.pelvis
    turn = quaternions.from_axis_angle(quaternions.UP, np.array(math.pi / 2))
    origins = quaternions.rotate(turn, across) + lower.poses[-1].origins[1] + [0, 0, 0.5]
    upper = standing([0, 0, 0], tone=0)._replace(
        origins=origins, rotations=quaternions.multiply(turn, physics.pose(0).rotations)
    )
    physics.add(1, upper, 4)
    assert not any(0 in step.moved or step.woken for step in play(physics, range(96, 240)))
    assert np.array_equal(physics.pose(0).origins, lower.poses[-1].origins)
    borne = physics.pose(1).origins[0, 2]
    assert physics.is_resting(1)
    assert borne > lower.pelvis[2] + 0.1
    physics.remove(0)
    assert play(physics, range(240, 384))[0].woken == [1]
    assert physics.is_resting(1)
    assert physics.pose(1).origins[0, 2] < borne - 0.1


def test_a_still_body_is_hit_but_never_reported():
    (lower,) = falls_of(physics_in(), [standing([0, 0, 0], (-1.5, 0, 0))], 4)
    physics, pose = physics_in(), lower.poses[-1]
    physics.add_still(-1, person(), 1.0, pose, 0)
    upper = lower.start._replace(origins=pose.origins + np.array([0, 0, 0.4]), rotations=pose.rotations)
    (fall,) = falls_of(physics, [upper._replace(velocities=0 * pose.origins, spins=0 * pose.origins, tone=0)])
    assert closest_parts([lower, fall]) > 0.05
    assert len(physics) == 1


def test_a_pile_settles_and_a_push_wakes_it(monkeypatch):
    physics = physics_in()
    falls = falls_of(physics, heap(6))
    assert not faults_of(profile("floor", 1), falls)
    with monkeypatch.context() as patch:
        patch.delattr(arena.Arena, "step")
        assert not any(map(any, play(physics, range(144, 150))))
    top = int(np.argmax([fall.pelvis[2] for fall in falls]))
    physics.push(top, np.array([6.0, 0, 4]))
    play(physics, range(150, 294))
    assert physics.pose(top).origins[0, 0] > falls[top].pelvis[0] + 2
    assert all(map(physics.is_resting, range(6)))


def bits(steps):
    moved = (pose for step in steps for pose in step.moved.values())
    return b"".join(pose.origins.tobytes() + pose.rotations.tobytes() for pose in moved)


def test_it_repeats_exactly_on_any_threads_and_from_any_snapshot(monkeypatch):
    def started():
        physics = physics_in(**profile("stairs", 9).tables)
        for number, start in enumerate(heap(4)):
            physics.add(number, start._replace(origins=start.origins + np.array([-2.5, 0, 1])), 0)
        return physics

    def onwards(physics, ticks):
        for tick in ticks:
            if tick == 110:
                physics.push(0, np.array([-2.0, 0, 2]))
            yield physics.step(tick * DT)

    physics, steps, saved = started(), [], {}
    for first, last in ((0, 0), (0, 30), (30, 70), (70, 108), (108, 130)):
        steps += onwards(physics, range(first, last))
        saved[last] = physics.saved()
    for tick in (108, 70, 30, 108):
        for each in (physics, started())[: 1 + (tick == 70)]:
            each.restore(saved[tick])
            assert bits(onwards(each, range(tick, 130))) == bits(steps[tick:])
    monkeypatch.setattr(arena, "threads_for", lambda _: 3)
    assert bits(onwards(started(), range(60))) == bits(steps[:60])


@pytest.mark.long
def test_a_great_heap_settles_and_repeats_on_any_threads(monkeypatch):
    rng, ground, runs = np.random.default_rng(0), profile("flat", 9), []
    places = itertools.product(np.arange(5) * 0.6, np.arange(5) * 0.6, np.arange(3) * 2.2)
    starts = [thrown(rng, place, person(), 1) for place in places]
    for threads, seconds in ((1, 6), (4, 2)):
        monkeypatch.setattr(arena, "threads_for", lambda _, threads=threads: threads)
        runs.append(falls_of(physics_in(**ground.tables), starts, seconds))
    assert not faults_of(ground, runs[0])
    for alone, shared in zip(*runs, strict=True):
        assert np.array_equal(alone.poses[len(shared.poses) - 1].origins, shared.poses[-1].origins)


def test_it_says_why_rapier_cannot_be_used(monkeypatch):
    assert why_no_rapier() is None
    monkeypatch.setitem(sys.modules, "rapier3d", None)
    assert "not installed" in why_no_rapier.__wrapped__()


def test_each_platform_bundles_the_rapier_that_pip_installs():
    project, wheels = (
        tomllib.loads((CHECKOUT / name).read_text()) for name in ("pyproject.toml", "tools/wheels.toml")
    )
    (pinned,) = (each for each in project["project"]["dependencies"] if each.startswith("rapier3d"))
    for platform, names in wheels.items():
        bundled = ["==".join(name.split("-")[:2]) for name in names if name.startswith("rapier3d")]
        assert bundled == ([] if platform == "any" else [pinned])
