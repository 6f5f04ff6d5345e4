"""The editor and the debugger, with the mouse and keyboard. Screenshots go to build/window/."""

import pytest

from hanibal import sim_core
from support.shots import scene_of
from support.thinkers import battle


@pytest.fixture(scope="module")
def seen(watch, output):
    sim_core.save_scene(scene_of(**battle()), output / "battle.toml")
    return watch("brain_artist.py")


def test_the_pencil_opens_a_copy_of_the_preset(seen):
    assert seen["opened"] == ["My wanderer", "Hanibal"]


def test_dragging_makes_transitions_and_a_cycle_is_no_error(seen):
    assert seen["ends"] == [["stroll", "state"], ["pause"]]
    assert seen["all_links_valid"]


def test_a_typo_is_reported_until_it_is_mended(seen):
    (problem,) = seen["typo"]
    assert 'state "pause", transition 2' in problem
    assert 'Did you mean "speed"' in problem
    assert seen["mended"] == []


def test_the_menu_colours_agents(seen):
    assert seen["coloured"] == ["state", "OBJECT"]


def test_tab_follows_the_lit_node_into_its_sub_brain_and_back(seen):
    assert seen["lit"] == [["knight", "fight"], ["fight", "attack"], ["knight", "fight"]]


def test_the_graph_editor_shows_the_property_alone(seen):
    assert seen["graphed"] == ['["health"]']


def test_a_division_by_zero_is_shown_on_its_state_and_the_last_bake_stays(seen):
    assert 'Brain "knight", state "guard", perform, line 2, on frame 73' in seen["fault"]
    assert seen["bake_stays"]
