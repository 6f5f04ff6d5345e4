def test_three_clicks_make_a_walking_crowd_and_one_more_swaps_its_character(watch):
    seen = watch("newcomer_artist.py")
    for (agents, moving, cast), wanted in (
        (seen["street"], ["Man", "Woman"]),
        (seen["knights"], ["Red Knight"]),
    ):
        assert (agents, sorted(cast)) == (97, wanted)
        assert moving > 80
