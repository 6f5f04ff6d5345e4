"""Previews and instances with the mouse, in a real Blender window. Screenshots go to build/window/."""

import pytest


@pytest.fixture(scope="module")
def seen(watch):
    return watch("output_artist.py")


def test_a_preview_becomes_a_bake_without_simulating_again(seen):
    assert seen["previewed"] == ["Preview", "Preview paths"]
    assert seen["stages"]
    assert "Simulating" not in seen["stages"]


def test_a_clicked_instance_is_picked_and_becomes_a_rig(seen):
    picked, clicked = seen["picked"]
    assert [picked] == [clicked] == seen["rigs"]
