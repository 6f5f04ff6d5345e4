"""Paints, draws and drives by mouse and keyboard in a Blender window. Screenshots go to build/window/."""

import pytest


@pytest.fixture(scope="module")
def seen(watch):
    return watch("director_artist.py")


def test_controls_and_the_selected_emitter_are_marked(seen):
    assert (
        seen["marked"]["Guard"] == 21 * 9 and seen["marked"]["Field"] == 256 * 3 and seen["marked"]["Guide"]
    )


def test_the_brush_paints_the_map_and_a_stroke_turns_the_arrows(seen):
    assert 0.005 < seen["painted"] < 0.5 and seen["arrows_turned"] > 0.02


def test_the_keyboard_drives_the_bound_agent_ahead_and_to_the_left(seen):
    start, end = seen["king"]
    assert start[:2] == [-10, -9] and end[1] > start[1] + 1


def test_the_bake_is_out_of_date_while_a_marker_is_dragged_elsewhere(seen):
    assert seen["out_of_date"] == [False, True, False]
