"""A character's Ragdoll panel and overlay in a Blender window. Screenshots go to build/window/."""


def test_a_ragdoll_is_shown_adjusted_and_reset(watch):
    assert watch("ragdoll_artist.py") == {"parts": 13, "drawn": 14, "thickness": 1, "hidden": 0}
