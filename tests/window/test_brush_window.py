"""The brush and Give Way with the mouse, in a real Blender window. Screenshots go to build/window/."""

import pytest


@pytest.fixture(scope="module")
def seen(watch):
    return watch("brush_artist.py")


def test_strokes_thin_and_add_and_can_be_undone(seen):
    assert seen["painted"]["thinned"] and seen["painted"]["added"]
    assert seen["undone"] == {"thinned": seen["painted"]["thinned"]}


def test_a_pin_leads_to_its_frame_and_one_click_gives_way(seen):
    shown, pinned = seen["frames"]
    assert shown == pinned and seen["collisions"] == 0
    assert seen["collisions undone"] == [1, False]
