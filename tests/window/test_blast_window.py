"""A blast and its panic in the street, by clicks alone. Screenshots go to build/window/."""

import numpy as np

CENTRE, RADIUS = (0, 0.5), 4


def test_a_blast_fells_those_inside_and_one_more_click_scatters_the_rest(watch):
    seen = watch("blast_artist.py")
    assert seen["children"] == ["ALARM"] and seen["plain"]["problems"] == seen["panic"]["problems"] == []
    ends = {}
    for name in ("plain", "panic"):
        is_there = np.array(seen[name]["is_there"])
        heads, feet = np.array(seen[name]["heads"])[:, is_there], np.array(seen[name]["feet"])[is_there]
        distances, is_lying = np.linalg.norm(feet[:, :2] - CENTRE, axis=1), heads[-1, :, 2] < 0.9
        assert is_lying.sum() >= 3 and is_lying[distances < RADIUS - 0.2].all()
        assert not is_lying[distances > RADIUS + 0.2].any()
        ends[name] = np.linalg.norm(heads[-1, ~is_lying & (distances < 10), :2] - CENTRE, axis=1).mean()
    assert ends["panic"] > ends["plain"] + 1
