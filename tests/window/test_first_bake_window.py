def test_a_gltf_rig_at_scale_0_01_bakes_to_a_crowd_and_only_the_agent_being_posed_shows_bones(watch):
    assert watch("first_bake_artist.py") == {"scale": 0.01, "after the bake": 0, "while posing": 1}
