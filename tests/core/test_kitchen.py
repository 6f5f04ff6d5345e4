"""The kitchen sample, and each of its cockroach's switches."""

import numpy as np
import pytest
from kitchens.terrace import PITCH, Kitchen, roaches_in, terrace
from sample_shots import document, emitted_by, in_state, simulated

SPRAY, WINTER, AIRING = (event["frame"] - 1 for event in document("kitchen")["event"])


@pytest.fixture(scope="module")
def shot():
    scene = document("kitchen")
    scene["record"] += ["health", "stature", "spawner", "warmth", "wetness", "potency", "temperature"]
    return simulated(scene)


def roaches(shot):
    return emitted_by(shot, "Cockroaches") | emitted_by(shot, "Nymphs")


def living(shot):
    return shot.alive & roaches(shot) & shot.properties["is_alive"]


def doing(recording, behaviour):
    is_of = np.array([name.partition("/")[0] == behaviour for name in recording.state_names])
    return is_of[recording.state] & recording.alive


def test_the_shot_shows_every_behaviour_and_nobody_leaves_the_floor(shot):
    assert [each for each in shot.unused if each[2] is None and each[1] != "idle"] == []
    x, y, _ = shot.position[shot.alive & roaches(shot)].T
    assert abs(x).max() < 10 and y.min() > -7 and y.max() < 5.4


def test_energy_rises_only_beside_a_crumb_and_nobody_starves(shot):
    energy, crumbs = shot.properties["energy"], emitted_by(shot, "Crumbs")
    assert energy[living(shot)].min() > 5
    gains = np.argwhere((np.diff(energy, axis=0) > 0) & living(shot)[1:] & living(shot)[:-1])
    assert len(set(gains[:, 1])) > 10
    for frame, roach in gains:
        food = shot.position[frame, crumbs & shot.alive[frame]]
        assert np.linalg.norm(food - shot.position[frame, roach], axis=1).min() < 0.55


def test_each_nymph_is_born_small_to_a_female_who_has_mated_and_grows(shot):
    nymphs, stature = np.flatnonzero(emitted_by(shot, "Nymphs")), shot.properties["stature"]
    assert len(nymphs) >= 6
    for nymph in nymphs:
        birth = shot.alive[:, nymph].argmax()
        mother = shot.properties["spawner"][birth, nymph]
        assert shot.properties["is_female"][birth, mother]
        assert in_state(shot, "mate/couple")[:birth, mother].any()
        assert stature[birth, nymph] < 0.1 and (np.diff(stature[living(shot)[:, nymph], nymph]) >= 0).all()
    assert set(shot.properties["is_female"][-1, nymphs].tolist()) == {False, True}


def test_births_fill_the_cap_and_never_pass_it():
    scene = document("kitchen") | {"frames": 96, "event": []}
    adults = next(each for each in scene["emitter"] if each["name"] == "Cockroaches")
    due = {"draws_sex": False, "is_female": True, "pregnancy": 1, "_unborn": 3}
    adults["properties"] = adults.get("properties", {}) | due
    assert living(simulated(scene)).sum(axis=1).max() == 30


def test_the_poisoned_lie_still_and_then_leave_the_shot(shot):
    is_dead = shot.alive & roaches(shot) & ~shot.properties["is_alive"]
    assert is_dead.any() and not is_dead[:SPRAY].any()
    for roach in np.flatnonzero(is_dead.any(axis=0)):
        death = is_dead[:, roach].argmax()
        assert doing(shot, "die")[death + 6 :, roach][shot.alive[death + 6 :, roach]].all()
        assert np.ptp(shot.position[min(death + 24, len(is_dead) - 1) :, roach], axis=0).max() < 0.2
        assert not shot.alive[death + 240 :, roach].any()


def test_events_add_and_remove_the_clouds_and_winter_drives_them_to_the_warmth(shot):
    clouds = shot.alive[:, emitted_by(shot, "Clouds")].sum(axis=1)
    assert (clouds[SPRAY - 1], clouds[AIRING], clouds[-1]) == (0, 3, 0)
    assert doing(shot, "escape")[SPRAY:AIRING].any(axis=0).sum() > 15
    is_cold = living(shot) & (shot.properties["temperature"] < 14)
    assert not is_cold[:WINTER].any() and is_cold.any(axis=0).sum() > 15
    is_at_ease = doing(shot, "stay_quiet") | doing(shot, "wander")
    assert (is_cold & is_at_ease).sum(axis=0).max() < shot.fps / 2
    before, after = (shot.position[frame, living(shot)[frame], 0].mean() for frame in (SPRAY, -1))
    assert after > before + 0.5


@pytest.mark.parametrize(
    ("emitter", "gene"), [("Draughts", "warmth"), ("Puddles", "wetness"), ("Clouds", "potency")]
)
def test_elements_evolve(shot, emitter, gene):
    assert len(np.unique(shot.properties[gene][shot.alive & emitted_by(shot, emitter)])) > 3


def source(group, strength=1.0):
    return {"kind": "influence", "groups": [group], "properties": {"strength": strength, "reach": 12}}


CONTENT = {"energy": 90, "urge": 0, "age": 50}
HUNGRY, AMOROUS = {"energy": 30}, {"urge": 1, "draws_sex": False}
DANGER = source("danger") | {"properties": {"reach": 12, "harm": 0, "extent": 0}}
# By switch: the properties of a pair of cockroaches, what lies before them, and what they then do.
TRIALS = {
    "senses_light": ({}, source("light"), "look_for_ambience"),
    "senses_temperature": ({}, source("heat", 1.5), "look_for_ambience"),
    "senses_humidity": ({}, source("damp", -1), "look_for_ambience"),
    "senses_danger": ({}, DANGER, "escape"),
    "senses_obstacles": (HUNGRY, "pen", "avoid_obstacle"),
    "smells_food": (HUNGRY, "crumb", "eat"),
    "smells_mates": (AMOROUS, None, "mate"),
    "can_approach": (HUNGRY, "crumb", "eat"),
    "can_retreat": ({}, DANGER, None),
    "can_set_speed": ({}, DANGER, None),
    "can_eat": (HUNGRY, "crumb", "eat"),
    "can_mate": (AMOROUS, None, "mate"),
}
ROOMS = {
    (switch, is_on): (own | {switch: is_on}, thing)
    for switch, (own, thing, _) in TRIALS.items()
    for is_on in (True, False)
} | {
    "slow to perceive": ({"perception_rate": 0.5}, source("light", 0)),
    "quick to perceive": ({"perception_rate": 24}, source("light", 0)),
    "starving": ({"energy": 1}, None),
    "old": ({"lifespan": 51}, None),
}
LAMP_ON, FAST_FORWARD = 12, 80


@pytest.fixture(scope="module")
def trials():
    """Each room is far from the others, in a pleasant climate."""
    scene = terrace([], 4, 1) | {"record": ["age", "is_alive", "discomfort"]}
    scene["entity"][0]["properties"]["spring"] = [24, 70, 0.2]
    scene["event"] = [{"frame": FAST_FORWARD, "do": '"cockroach".life_speed = 5'}]
    for number, (properties, thing) in enumerate(ROOMS.values()):
        x = number * PITCH
        for side, y in (("Male", -0.5), ("Female", 0.5)):
            own = CONTENT | properties | {"is_female": side == "Female"}
            place = {"name": f"{side} {number}", "points": [[x, y]], "heading": 0, "properties": own}
            scene["emitter"].append({"brain": "../brains/cockroach.toml", "groups": ["roaches"]} | place)
        if thing == "crumb":
            crumb = {"brain": "crumb", "groups": ["food"], "properties": {"drop": 0}}
            scene["emitter"].append(crumb | {"points": [[x + 1.2, 0]]})
        elif thing == "pen":
            scene["obstacle"].append(
                {"wall": [[x - 0.5, -1], [x + 0.5, -1], [x + 0.5, 1], [x - 0.5, 1], [x - 0.5, -1]]}
            )
        elif thing:
            scene["entity"].append(thing | {"name": f"Source {number}", "position": [x + 1, 0]})
            if not thing["properties"].get("strength", 1):
                scene["event"].append({"frame": LAMP_ON, "do": f'"Source {number}".strength = 1'})
    return simulated(scene)


def pair(trials, room):
    number = list(ROOMS).index(room)
    return emitted_by(trials, f"Male {number}") | emitted_by(trials, f"Female {number}")


@pytest.mark.parametrize("switch", [switch for switch, trial in TRIALS.items() if trial[2]])
def test_a_behaviour_needs_its_sensor_and_its_motor_command(trials, switch):
    has_done = doing(trials, TRIALS[switch][2]).any(axis=0)
    assert has_done[pair(trials, (switch, True))].all()
    assert not has_done[pair(trials, (switch, False))].any()


def test_an_escape_needs_the_commands_to_move_away_and_to_set_the_speed(trials):
    fastest = np.linalg.norm(np.diff(trials.position, axis=0), axis=2).max(axis=0) * trials.fps
    assert (fastest[pair(trials, ("can_retreat", True))] > 1.4).all()
    assert (fastest[pair(trials, ("can_retreat", False))] < 0.1).all()
    assert (abs(fastest[pair(trials, ("can_set_speed", False))] - 0.7) < 0.15).all()


def test_the_perception_rate_sets_how_soon_a_lamp_is_noticed(trials):
    noticed = (trials.properties["discomfort"][LAMP_ON:] > 0.5).argmax(axis=0)
    assert noticed[pair(trials, "quick to perceive")].max() <= 2
    assert 2 < noticed[pair(trials, "slow to perceive")].max() <= 50


def test_hunger_and_age_kill_and_life_can_be_fast_forwarded(trials):
    is_doomed = pair(trials, "starving") | pair(trials, "old")
    assert doing(trials, "die")[-1, is_doomed].all()
    is_alive = trials.properties["is_alive"][-1]
    assert is_alive.sum() == 2 * len(ROOMS) - 4
    ageing = np.diff(trials.properties["age"][:, is_alive], axis=0) * trials.fps
    np.testing.assert_allclose(ageing[FAST_FORWARD - 5], 1, atol=0.01)
    np.testing.assert_allclose(ageing[-1], 5, atol=0.01)


def test_the_experiments_kitchens_stand_apart_with_their_dangers():
    recording = simulated(terrace([Kitchen(), Kitchen(roaches=3, dangers=4)], 0.2, 1))
    assert abs(recording.position[0, roaches_in(recording, 1), 0] - PITCH).max() < 10
    assert emitted_by(recording, "Clouds 1").sum() == emitted_by(recording, "Baits 1").sum() == 2
