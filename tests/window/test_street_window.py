"""Builds a street with the mouse, in a real Blender window. Screenshots go to build/window/."""


def test_a_street_with_traffic_is_built_and_baked_by_clicks(watch):
    seen = watch("street_artist.py")
    counts = {role: seen["roles"].count(role) for role in ("LANE", "LIGHT", "CROSSING", "PLACE", "EMITTER")}
    assert counts == {"LANE": 2, "LIGHT": 4, "CROSSING": 1, "PLACE": 1, "EMITTER": 2}
    assert seen["problems"] == []
    assert seen["agents"] == ["Buses", "Buses rider", "Cars", "Cars rider"]
    assert sorted(seen["lit"]) == [0, 0, 1, 1]
