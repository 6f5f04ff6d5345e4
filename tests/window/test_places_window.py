"""Makes and corrects places with the mouse, in a real Blender window. Screenshots go to build/window/."""


def test_places_are_made_shown_and_corrected_from_the_sidebar(watch):
    seen = watch("places_artist.py")
    assert (seen["notes"]["Bench"], seen["notes"]["Seats"]) == ("3 seats", "8 seats")
    assert seen["notes"]["Till"].endswith("2 counters")
    assert (seen["at fault"], seen["slots"]) == (["Bench"], 3)
