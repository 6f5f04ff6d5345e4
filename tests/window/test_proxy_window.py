"""The viewport proxy under the mouse, in a real Blender window. Screenshots go to build/window/."""

import pytest


@pytest.fixture(scope="module")
def seen(watch):
    """Each state is the real agents, the selected ones, and how many the proxy draws."""
    return watch("proxy_artist.py", poisons_memory=True)


def test_a_click_or_a_box_selects_real_rigs_and_can_be_undone(seen):
    assert seen["baked"] == [[], "", 6]
    assert seen["clicked"] == seen["undone"] == [[2], "2", 5]
    assert [seen["active"], seen["shows bones"]] == ["ARMATURE", True]
    assert seen["added"] == [[2, 4], "2 4", 4]
    assert seen["boxed"] == [[2, 5, 6], "5 6", 3], "the active agent stays real"


def test_playing_and_saving_leave_the_proxy_as_it_is(seen):
    assert seen["playing"] == [True, *seen["boxed"]]
    assert seen["saved"] == seen["scrubbed"] == seen["boxed"]
    assert seen["updates"][0] <= 4, "no frame has all agents looked at"


def test_a_click_in_the_outliner_selects_a_real_rig(seen):
    assert seen["outliner"] == [[3], "3", 5]


def test_the_sidebar_goes_back_to_the_proxy_after_a_script(seen):
    assert seen["asked"] == [[1, 2, 3, 4, 5, 6], "3", 0]
    assert seen["back"] == seen["outliner"]
