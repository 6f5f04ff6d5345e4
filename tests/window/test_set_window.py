"""Checks and shows routes with the mouse, in a real Blender window. Screenshots go to build/window/."""

import pytest

ROUTES = ["Edges", "Routes", "Walkable area"]


@pytest.fixture(scope="module")
def seen(watch):
    return watch("set_artist.py")


def test_routes_are_shown_and_hidden(seen):
    assert seen["shown"] == {"guides": ROUTES, "is_stale": False}
    assert seen["hidden"] == []


def test_bake_stops_at_a_goal_that_cannot_be_reached(seen):
    assert seen["stopped"] == {
        "guides": sorted([*ROUTES, "Problem: Lookout"]),
        "agents": 0,
    }


def test_the_problem_s_buttons_select_its_object_and_bake_anyway(seen):
    assert (seen["selected"], seen["anyway"]) == ("Lookout", 12)
