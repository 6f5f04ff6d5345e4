"""Goal and fuzzy brains, with the mouse and keyboard. Screenshots go to build/window/."""

import pytest


@pytest.fixture(scope="module")
def seen(watch):
    return watch("mind_artist.py")


def test_a_rule_is_added_linked_and_typed_in_and_says_what_it_lacks(seen):
    (lacking,), (duplicate,) = seen["half_made"], seen["duplicate"]
    assert 'rule 3: the goal "flee_from" needs a Target' in lacking
    assert "rule 4: it gives no goal" in duplicate


def test_the_sidebar_s_buttons_reorder_add_and_choose(seen):
    assert seen["evolving"] == ['nearest("agents")']
    assert seen["added"] == [3, 1]


def test_a_corner_follows_the_mouse_and_esc_puts_one_back(seen):
    assert seen["dragged"] == [[0, 0], [0, 1], [pytest.approx(40, abs=1), 1], [60, 0]]
    assert seen["node_stays"]


def test_a_fuzzy_rule_is_kept_as_typed_and_a_duplicated_input_leaves_it(seen):
    assert seen["twin"] == ["energy_2", "energy is low or energy is not high"]


def test_the_layout_leaves_room_for_nodes_as_blender_draws_them(seen):
    assert seen["taller_than_reckoned"] < 25


def test_after_reopening_the_agent_s_rule_goal_behaviour_and_step_are_lit(seen):
    assert seen["lit"] == [["eat", "rule 2"], ["rest", "rest/recover"]]


def test_live_pauses_and_steps(seen):
    assert seen["stepped"] == 2
