def test_three_clicks_make_a_walking_crowd_and_one_more_swaps_its_character(watch):
    seen = watch("newcomer_artist.py")
    for (agents, moving, cast, is_stale), wanted in (
        (seen["street"], ["Man", "Woman"]),
        (seen["knights"], ["Red Knight"]),
    ):
        assert (agents, sorted(cast), is_stale) == (97, wanted, False)
        assert moving > 80
