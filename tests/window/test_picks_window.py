"""Pick-lists and folding, with the mouse and keyboard. Screenshots go to build/window/."""

import pytest

from support.brains import errands

DOG = r'"The \"big\" dog entity"'


@pytest.fixture(scope="module")
def seen(watch, output):
    (output / "twenty.toml").write_text(errands(20))
    return watch("picks_artist.py")


def test_a_searched_action_says_which_field_to_fill(seen):
    assert seen["fresh"] == ["flee_from(..., 3.5)", "the object is missing. Fill it in."]


def test_the_eyedropper_takes_any_object_and_a_number_takes_any_unit(seen):
    assert seen["dropped"] == [f"flee_from({DOG}, 3.5)"]
    assert seen["typed"] == [f"flee_from({DOG}, 2.5)"]


def test_conditions_are_joined_and_switch_their_sense_on(seen):
    assert seen["condition"] == ['not sees("Dog") or wait(2)', "SIGHT"]


def test_a_line_goes_into_an_if_and_each_pick_is_one_step_of_undo(seen):
    assert seen["block"] == ["if is_near(goal, 2):", '    play("Wave")']
    assert seen["undone"] == "if is_near(..., 2):"


def test_a_line_is_added_inside_the_if_and_shown_as_code(seen):
    assert seen["added"] == [['    play("Wave")', False], ["    stand()", True]]


def test_twenty_states_open_folded_and_large_enough_to_read(seen):
    assert seen["opened"] == ["FOLDED"]
    assert seen["pixels_across_a_node"] > 220


def test_a_header_s_arrow_opens_a_node_and_folds_it_back(seen):
    assert seen["arrow"] == [["OPEN", False, False], ["FOLDED", False, True]]


def test_open_nodes_fit_the_room_that_the_layout_gives_them(seen):
    assert seen["taller_than_reckoned"] < 30
