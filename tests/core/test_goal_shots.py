"""At their own seed and length, the goal-rule samples that chance could spoil show what they are about."""

from hanibal import sim_core
from support import CHECKOUT


def run(name):
    return sim_core.simulate(sim_core.load_scene(CHECKOUT / "sample_blends" / "scenes" / f"{name}.toml"))


def test_the_dog_both_backs_off_and_catches_up():
    recording = run("zone_of_tolerance")
    for goal in ("flee_from", "go_to"):
        assert (recording.state[:, 1] == recording.state_names.index(goal)).sum() > recording.fps


def test_one_knight_is_left_well_before_the_end():
    recording = run("four_way_fight")
    assert recording.alive[-round(3 * recording.fps)].sum() == 1
