def test_a_brain_that_is_in_use_can_be_edited_after_disabling_and_enabling_the_add_on(watch):
    seen = watch("disabling_artist.py", poisons_memory=True)
    assert seen["after"] == seen["before"]
    assert seen["renamed"] == "rest 1"
