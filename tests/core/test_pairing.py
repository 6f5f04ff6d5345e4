"""Blows, blocks and handshakes in the simulation, and the contacts that they go by."""

import armies
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.animation.contacts import moments
from hanibal.sim_core.animation.playback import holds
from hanibal.sim_core.base.vectors import rotate_z
from support.shots import assert_same, run, scene_of, wall_crossings

ONCE = {"duration": 1.0, "once": True}
CLIPS = {
    "Idle": {"duration": 2},
    "Ready": {"duration": 1.5},
    "Attack": {"duration": 1.2, "once": True, "contact": 0.5, "reach": 1.3},
    "Block": ONCE | {"contact": 0.3},
    "Hit": ONCE | {"contact": 0.4, "reacts": True},
    "Handshake": {"duration": 3, "once": True, "contact": 0.7, "release": 2, "reach": 0.45},
    **{f"Hit {side}": ONCE for side in ("Front", "Back", "Left", "Right")},
}
VARIED = {"size": {"min": 0.7, "max": 1.4}, "tempo": {"min": 0.6, "max": 1.6}}


def shot(*brains_and_points, frames=110, varied=False, **document):
    """Each is a state's table, a point and perhaps a heading. The first is the group "victims"."""
    emitters, brains = [], {}
    for number, (state, point, *heading) in enumerate(brains_and_points):
        name, properties = f"b{number}", {"seen": 0}
        brains[name] = {"properties": properties, "state": {"only": state}}
        emitter = {
            "name": name,
            "brain": name,
            "points": [point],
            "character": "man",
            "heading": (*heading, 0)[0],
        }
        emitters.append(emitter | {"groups": ["victims"] if number == 0 else []})
    man = {"height": 1.8, "idle": "Idle", "clip": CLIPS} | (VARIED if varied else {})
    return {"frames": frames, "brain": brains, "emitter": emitters, "character": {"man": man}} | document


def once(call):
    return {"perform": f'if state_ticks == 2: {call.format("""nearest("victims", 50)""")}'}


def played(recording, agent):
    names = [recording.clip_names[each] for each in recording.clip[:, agent]]
    return [name for name, before in zip(names, ["", *names], strict=False) if name != before]


@pytest.mark.parametrize("seed", range(4))
def test_a_blow_lands_at_its_reach_and_is_answered_on_that_frame_at_any_size_and_tempo(seed):
    taken = run(
        **shot(({}, [0, 0], 180), (once("strike({})"), [-3, 0.4], 70), varied=True, seed=seed, frames=140)
    )
    (frame,), *_, (answer,) = armies.blows(taken)
    assert answer == "Hit" and np.flatnonzero(armies.reactions(taken)[:, 0]).tolist() == [frame]
    assert taken.phase[frame, 1] % 1 == pytest.approx(0.5 / 1.2, abs=0.03)
    assert taken.phase[frame, 0] % 1 == pytest.approx(0.4, abs=1e-4)
    way = taken.position[frame, 0] - taken.position[frame, 1]
    tip = taken.position[frame, 1] + 1.3 * taken.size[1] * rotate_z(np.eye(3)[:1], taken.heading[frame, 1])[0]
    assert np.linalg.norm(tip - taken.position[frame, 0]) == pytest.approx(0.15 * taken.size[0], abs=0.08)
    assert np.linalg.norm(way) > 1.3 * taken.size[1]
    assert np.abs(np.diff(taken.position, 2, axis=0)).max() * 24**2 < 12, "somebody jumps"
    assert played(taken, 1)[-2:] == ["Attack", "Idle"]


@pytest.mark.parametrize(("heading", "clip"), [(0, "Hit Back"), (90, "Hit Left"), (-90, "Hit Right")])
def test_the_reaction_comes_from_the_side_that_was_struck(heading, clip):
    taken = run(**shot(({}, [0, 0], heading), (once("strike({})"), [-1.6, 0]), frames=50))
    assert armies.blows(taken).answer.tolist() == [clip]
    assert np.flatnonzero(armies.reactions(taken)[:, 0]).tolist() == armies.blows(taken).frame.tolist()
    assert taken.position[-1, 0, 0] > 0.1


def test_a_block_turns_to_the_blow_and_takes_no_damage():
    blocker = {"perform": "if is_attacked(): block()\nif was_struck(): seen += 1"}
    taken = run(
        **shot((blocker, [0, 0], 100), (once("strike({}, 1)"), [-1.6, 0]), frames=60, record=["seen"])
    )
    (frame,), *_, (answer,) = armies.blows(taken)
    assert answer == "Block" and taken.phase[frame, 0] % 1 == pytest.approx(0.3, abs=1e-4)
    assert np.cos(taken.heading[frame, 0]) < -0.999
    assert not taken.properties["seen"].any() and not armies.is_limp(taken).any()


def test_a_victim_falls_away_from_a_deadly_blow_whatever_its_brain():
    taken = run(**shot(({}, [0, 0], 40), (once("strike({}, 1)"), [0, -1.6], 90), frames=70))
    (frame,), *_, (answer,) = armies.blows(taken)
    assert (
        answer == "Fall"
        and armies.is_limp(taken)[frame:, 0].all()
        and not armies.is_limp(taken)[frame - 1, 0]
    )
    assert taken.position[-1, 0, 1] > 0.4 > abs(taken.position[-1, 0, 0])


def test_two_who_attack_one_take_turns():
    counting = {"perform": "if was_struck() and attacker(): seen += 1"}
    strikers = ((once("strike({})"), [x, 0], 90 + 50 * x) for x in (-1.8, 1.8))
    taken = run(**shot((counting, [0, 0]), *strikers, frames=130, record=["seen"]))
    blows = armies.blows(taken)
    assert sorted(blows.striker) == [1, 2] and np.diff(blows.frame) > 20
    assert armies.reactions(taken)[blows.frame, 0].all() and taken.properties["seen"][-1, 0] == 2


@pytest.mark.parametrize("call", ["strike({})", "shake_hands({})"])
@pytest.mark.parametrize("fate", ["remove()", "fall()"])
def test_one_whose_partner_leaves_or_falls_is_free_again(call, fate):
    for tick in (2, 3, 4, 10):
        victim = {"perform": f"if state_ticks == {tick}: {fate}"}
        striker = {"perform": once(call)["perform"] + "\nseen = 1 if is_engaged() else 0"}
        taken = run(**shot((victim, [0, 0], 180), (striker, [-1.3, 0]), frames=tick + 5, record=["seen"]))
        assert taken.properties["seen"][-1, 1] == 0 and played(taken, 1)[-1] == "Idle"


def test_nobody_strikes_through_a_wall_or_steps_into_one():
    wall = [[-0.6, -9], [-0.6, 9]]
    pair = ({}, [0, 0], 180), (once("strike({})"), [-1.2, 0])
    assert played(run(**shot(*pair, frames=30, obstacle=[{"wall": wall}])), 1) == ["Idle"]
    wall = [[-1.5, -9], [-1.5, 9]]
    taken = run(**shot(*pair, frames=40, obstacle=[{"wall": wall}]))
    assert armies.distances(taken) > 1.35 and not np.any(wall_crossings(taken, wall))
    assert taken.position[:, 1, 0].min() > -1.35


def test_a_note_pairs_everybody_off_and_their_hands_go_to_one_point():
    crowd = [({}, point) for point in ([0, 0], [3, 1], [9, 0], [9, 2.5], [40, 0])]
    taken = run(**shot(*crowd, frames=190, varied=True, direction=[{"level": "handshake", "frame": 1}]))
    assert [played(taken, agent).count("Handshake") for agent in range(5)] == [1, 1, 1, 1, 0]
    for pair in ([0, 1], [2, 3]):
        frames = np.flatnonzero((taken.reach[:, pair, holds.AIMS] == 1).all(axis=1))
        hands = [
            taken.position[frames, each]
            + rotate_z(taken.reach[frames, each, holds.POINT], taken.heading[frames, each])
            for each in pair
        ]
        assert len(frames) > 15 and np.abs(hands[0] - hands[1]).max() < 1e-3
    assert not taken.reach[-1].any()


def test_a_brain_can_wait_for_the_contact_of_any_clip():
    swinging = {"clip": "Attack", "perform": "if at_contact(): seen += clip_reach()"}
    taken = run(**shot((swinging, [0, 0]), frames=60, varied=True, record=["seen"]))
    (frame,) = np.flatnonzero(np.diff(taken.properties["seen"][:, 0]))
    assert taken.phase[frame, 0] % 1 == pytest.approx(0.5 / 1.2, abs=0.03)
    assert taken.properties["seen"][-1, 0] == pytest.approx(1.3 * taken.size[0])


def test_a_snapshot_in_the_middle_of_a_blow_plays_on_alike():
    simulation = sim_core.Simulation(
        scene_of(**shot(({}, [0, 0], 180), (once("strike({})"), [-2, 0]), frames=50))
    )
    for _ in range(12):
        simulation.step()
    saved, takes = simulation.snapshot(), []
    for _ in range(2):
        simulation.restore(saved)
        while not simulation.finished:
            simulation.step()
        takes.append(simulation.recording())
    assert len(armies.blows(takes[0]).frame) == 1
    assert_same(*takes)


def test_a_contact_goes_through_a_scene_file_and_a_faulty_one_is_refused(tmp_path):
    def scene_with(**keys):
        return scene_of(**shot(({}, [0, 0]), character={"man": {"clip": {"Attack": ONCE | keys}}}))

    sweep = [{"weight": 2, "moments": 3, "points": [[0.5, 0, 2], [1, 0, 1.5], [0.8, 0, 1]]}]
    keys = {
        "contact": 0.25,
        "sweep": sweep,
        "waist": [0, 0, 1],
        "outline": [[0, 0, 1], [0, 0, 2]],
        "steady": 1,
    }
    sim_core.save_scene(scene_with(**keys), tmp_path / "shot.toml")
    clip = sim_core.load_scene(tmp_path / "shot.toml").characters["man"].clips["Attack"]
    assert (clip.contact.time, clip.contact.reach, clip.outline.steady) == (0.25, 1, 1)
    np.testing.assert_array_equal(clip.contact.sweeps[0].points[:, 0], sweep[0]["points"])
    for faulty, message in (
        ({"contact": 2}, '"contact"'),
        ({"reach": 1}, 'no "contact"'),
        ({"contact": 0.2, "sweep": [sweep[0] | {"moments": 2}]}, "as many"),
    ):
        with pytest.raises(sim_core.HanibalError, match=message):
            scene_with(**faulty)


def test_a_blow_is_the_fast_swing_and_not_the_shield_that_is_held_out_farther():
    times = np.arange(25) / 24
    fist = np.interp(times, [0, 0.4, 0.5, 0.6, 1], [0.2, -0.1, 0.6, 0.6, 0.2])
    points = np.ones((25, 2, 3))
    points[:, 0, 0], points[:, 1, 0] = 0.8 + 0.05 * times, fist
    limbs = {"left hand": np.array([True, False]), "right hand": np.array([False, True])}
    assert moments.moment_of_blow(points, 1 / 24, limbs, 1.8, may_kick_back=False)[:2] == (12, "right hand")
    points[:, 1, 0] *= -1
    hoof = {"left foot": limbs["right hand"]}
    assert moments.moment_of_blow(points, 1 / 24, hoof, 1.8, may_kick_back=True).sample == 12
