"""`bind` with no offset, to an entity that is off the ground."""

import numpy as np
import pytest

from support.sets import floor
from support.shots import run


def bound_to(kind, heights, start=(0, 0, 0), frames=300, **tables):
    """The entity waits 3 m away for 4 s, goes on for 2 s, and is at its last height 2 s later."""
    track = {
        "frames": [96, 144, 192],
        "position": [[x, 0, z] for x, z in zip((3, 5, 5), heights, strict=True)],
    }
    recording = run(
        frames=frames,
        emitter=[{"brain": "b", "points": [start]}],
        brain={"b": {"state": {"s": {"perform": 'bind("Hook")'}}}},
        **{kind: [{"name": "Hook", "track": track}]},
        **tables,
    )
    return recording.position[:, 0], recording.aloft[:, 0]


@pytest.mark.parametrize(
    ("kind", "height"), [("entity", 0.8), pytest.param("steered", 3, marks=pytest.mark.long)]
)
def test_one_walks_below_a_raised_entity_and_is_carried_until_that_comes_down(kind, height):
    position, is_aloft = bound_to(kind, (height, height, 0))
    assert not is_aloft[position[:, 0] < 2.5].any() and is_aloft[90:180].all()
    assert position[143] == pytest.approx([5, 0, height], abs=0.05)
    assert not is_aloft[-1] and position[-1] == pytest.approx([5, 0, 0], abs=0.1)
    assert np.linalg.norm(np.diff(position, axis=0), axis=1).max() < 0.25


@pytest.mark.parametrize(
    ("kind", "height", "level", "ground"),
    [
        ("entity", 0.3, 0, []),
        ("steered", 1.2, 0, []),
        ("entity", 4, 4, []),
        ("entity", 4, 4, [floor(-9, -9, 9, 9, 4)]),
    ],
)
def test_one_walks_with_an_entity_that_only_marks_the_way(kind, height, level, ground):
    position, is_aloft = bound_to(kind, [height] * 3, (2.5, 0, level), 20, ground=ground)
    assert not is_aloft.any() and position[-1] == pytest.approx([3, 0, level], abs=0.2)
