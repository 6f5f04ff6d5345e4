"""Looks into a bird in a Blender window. Screenshots go to build/window/."""


def test_the_selected_agent_s_sight_quarry_and_six_arrows_are_drawn(watch):
    assert watch("creature_artist.py") == {"drawn": 8, "drawn_without_an_agent": 0}
