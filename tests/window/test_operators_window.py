"""The question about edited agents, and jobs that are interrupted, in a real window."""

import pytest


@pytest.fixture(scope="module")
def answered(watch):
    return watch("edits_artist.py")


@pytest.mark.parametrize(("operator", "agents"), [("bake", 3), ("clear", 0)])
def test_each_answer_about_edited_agents_is_followed_and_is_one_undo_step(answered, operator, agents):
    edited = {"agents": 3, "raised": 2, "kept": []}
    assert answered["edited"] == answered[f"{operator} cancel"] == edited
    kept = ["West 0001 kept", "West 0002 kept"]
    assert answered[f"{operator} keep"] == {"agents": agents, "raised": 0, "kept": kept}
    assert answered[f"{operator} discard"] == {"agents": agents, "raised": 0, "kept": []}
    assert answered[f"{operator} keep undone"] == answered[f"{operator} discard undone"] == edited


def test_an_interrupted_job_ends_and_leaves_no_data_and_no_process(watch):
    seen = watch("interrupting_artist.py", compiles=True)
    assert len(seen) == 29
    for case, found in seen.items():
        assert found == {"is_running": False, "left": [], "children": [], "hidden": []}, case


def test_dragging_a_corner_can_be_undone_and_redone(watch):
    seen = watch("dragging_artist.py")
    assert seen["before"] == seen["undone"] == 20
    assert seen["dragged"] == seen["redone"] == pytest.approx(40, abs=1)
