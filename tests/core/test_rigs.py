import itertools

import numpy as np
import pytest

from hanibal.sim_core.animation.analysis import loops
from hanibal.sim_core.base import quaternions
from hanibal.sim_core.base.matrices import (
    TransformParts,
    best_fit_rotation,
    compose,
    decompose,
    with_matching_signs,
)


def turns(degrees):
    """samples x 1 joint x 4."""
    return quaternions.from_axis_angle(quaternions.UP, np.radians(np.array(degrees, float)))[:, None]


def swing(shares):
    wave = np.sin(2 * np.pi * shares)
    return TransformParts(
        wave[:, None, None] * np.ones((1, 1, 3)), turns(40 * wave), np.ones((len(shares), 1, 3))
    )


def test_matrices_come_apart_and_together_again_mirrored_and_half_turned_too():
    random = np.random.default_rng(1)
    rotation = np.vstack([np.eye(4), quaternions.normalized(random.normal(size=(60, 4)))])
    matrices = compose(TransformParts(random.normal(size=(64, 3)), rotation, random.uniform(-2, 2, (64, 3))))
    np.testing.assert_allclose(compose(decompose(matrices)), matrices, atol=1e-9)


@pytest.mark.parametrize("angles", list(itertools.permutations((0, 5, 170, -170))))
def test_the_nearest_clips_blend_the_short_way_in_any_order(angles):
    clips = dict(
        zip(angles, with_matching_signs([turns([angle, angle + 1]) for angle in angles]), strict=True)
    )
    for first, second in ((0, 5), (170, -170)):
        assert quaternions.dot(clips[first], clips[second]).min() > 0.9


def test_the_best_fit_is_a_rotation_and_never_a_mirror():
    points = np.random.default_rng(2).normal(size=(12, 3))
    turn = compose(TransformParts(np.zeros(3), turns([70])[0, 0], np.ones(3)))[:3, :3]
    rotation, misfit = best_fit_rotation(points, 100 * points @ turn.T + 5)
    np.testing.assert_allclose(rotation, turn, atol=1e-9)
    assert misfit < 1e-9 < 0.3 < best_fit_rotation(points, points * (-1, 1, 1))[1]


def test_a_cut_loop_ends_where_and_as_fast_as_it_begins():
    closed = loops.close_loop(swing(np.linspace(0.1, 1.03, 50)))
    for before, after in zip(closed[:2], loops.smooth_seam(closed)[:2], strict=True):
        steps, kink = np.diff(after, axis=0), np.abs(before[-1] - before[-2] - before[1] + before[0]).max()
        np.testing.assert_allclose(after[-1], after[0], atol=1e-9)
        assert np.abs(steps[-1] - steps[0]).max() < kink / 5
        np.testing.assert_allclose(after[10:40], before[10:40], atol=1e-9)


def test_a_wheel_keeps_its_whole_turn():
    wheel = TransformParts(np.zeros((25, 1, 3)), turns(np.linspace(0, 360, 25)), np.ones((25, 1, 3)))
    for loop in (loops.close_loop(wheel), loops.smooth_seam(loops.close_loop(wheel))):
        np.testing.assert_allclose(compose(loop), compose(wheel), atol=0.01)


def test_a_stride_is_cut_from_where_a_capture_walks_and_not_where_it_shuffles():
    samples = np.arange(300)
    is_walking = (samples > 100) & (samples < 230)
    shapes = np.column_stack([np.sin(samples * np.pi / 20), np.cos(samples * np.pi / 20)])
    middles = np.outer(np.cumsum(is_walking) * 0.02, (1, 0, 0))
    first, last = loops.find_cycle(shapes * np.where(is_walking, 1, 0.2)[:, None], middles)
    assert last - first == 40
    assert is_walking[first:last].all()
