"""A character's Swing panel and a wind's in a Blender window. Screenshots go to build/window/."""


def test_found_chains_are_accepted_and_a_wind_is_added(watch):
    chains = [["flag_a_1", "BANNER"], ["flag_b_1", "BANNER"]]
    assert watch("swing_artist.py") == {"chains": chains, "wind": "WIND"}
