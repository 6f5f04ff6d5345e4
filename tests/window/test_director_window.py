"""The Director, with the mouse and keyboard. Screenshots go to build/window/."""

import pytest


@pytest.fixture(scope="module")
def seen(watch):
    return watch("search_artist.py")


def test_a_field_is_marked_from_its_menu_and_from_the_list(seen):
    assert seen["right_clicked"] == ["seed", 1, 9999]
    assert seen["searched_for"][0] == "prowess"


def test_the_button_stops_the_search_and_the_scene_is_untouched(seen):
    assert seen["stopped"] == [True, True, 12]


def test_apply_is_undone_and_redone_and_the_bake_meets_the_outcome(seen):
    assert seen["applied"] == [seen["directed"], 12, seen["directed"]]
    assert 8 <= seen["left"] <= 12


def test_a_take_is_picked(seen):
    assert seen["picked"][0] == seen["picked"][1]


def test_it_says_what_it_could_not_meet(seen):
    assert '"Clear middle" was never met' in seen["unmet"]
