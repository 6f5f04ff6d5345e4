"""Drives a real Blender window with the mouse and keyboard. Screenshots go to build/window/."""

import pytest


@pytest.fixture(scope="module")
def seen(watch):
    return watch("artist.py", compiles=True)


def test_a_click_on_bake_shows_its_stages_and_makes_the_crowd(seen):
    # This short bake may write its keys between two redraws. The script waits for that stage in a long one.
    assert {"Compiling (first bake only)", "Simulating"} <= set(seen["stages"])
    assert seen["baked"]["agents"] == 97
    assert seen["baked"]["error"] < 0.01
    assert seen["baked"]["walking"] > 40


def test_the_window_stays_alive_while_the_kernels_compile(seen):
    assert seen["redraws_while_compiling"] > 20


def test_an_edit_shows_that_the_bake_is_out_of_date_until_it_is_undone(seen):
    assert seen["out_of_date"] == [False, True, False]


def test_escape_cancels_and_the_last_bake_stays(seen):
    assert seen["cancelled"] == seen["baked"]


def test_an_error_is_shown_and_the_last_bake_stays(seen):
    assert 'Emitter "Eastbound men" has no goal' in seen["problem"]
    assert seen["failed"] == seen["baked"]


def test_clear_and_bake_can_be_undone(seen):
    assert seen["cleared"]["agents"] == seen["bake_undone"]["agents"] == 0
    assert seen["clear_undone"] == seen["baked"]


def test_the_add_menu_adds_an_emitter(seen):
    assert seen["added"] == "EMITTER"


def test_opening_another_file_during_a_bake_abandons_it(seen):
    assert seen["after_opening"] == {"is_baking": False, "agents": 0}
