"""Whatever is typed into a scene file's tables, it is refused, or it runs and comes back.

To hunt with more cases: HANIBAL_EXAMPLES=20000 pytest tests/core/test_fuzz_tables.py
"""

import copy
import json
import os
import random
from pathlib import Path

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.scene_file.write_scene import scene_document
from hanibal.sim_core.simulation.loading import build_scene
from support.junk import ODD, places_in
from support.thinkers import minds


def whole_shot():
    shot = minds() | {"frames": 5}
    goals, fuzzy = shot["brain"].values()
    goals |= {"policy": "deletion_rule", "queue": 2, "trigger": [{"every": 0.05, "do": "prowess += 1"}]}
    goals["rule"].append(
        {
            "goal": "fight",
            "target": 'nearest("agents")',
            "priority": 2,
            "speed": 1,
            "delete_when": "chance(9)",
        }
    )
    goals["goal"] |= {"defeated": {}, "nap": {"action": "none", "achieved": "chance(9)", "stop": False}}
    goals["evolution"] = {
        "every": 0.05,
        "fitness": "tone",
        "elite": 1,
        "genes": {"tone": {"range": [0, 1], "bits": 2}},
    }
    fuzzy["fuzzy"]["every"] = 0.1
    fuzzy["selection"] = {
        "goals": {"live": 2},
        "motivations": ["live"],
        "stack": 1,
        "hesitation": 1,
        "persistence": 1,
    }
    fuzzy["behaviour"]["sulk"] |= {
        "goals": ["live"],
        "raises": ["live"],
        "inhibits": {"dance": 0.5},
        "rest": 1,
    }
    fuzzy["behaviour"]["hum"] = {
        "type": "simultaneous",
        "alongside": ["sulk"],
        "priority": 'priority("sulk")',
    }
    camera = {
        "frames": [1, 5],
        "position": [[0, -9, 1], [1, -9, 1]],
        "look_at": [0, 0, 0],
        "width": 1,
        "aspect": 2,
    }
    return shot | {
        "entity": [
            {
                "name": "Lamp",
                "track": {"path": [[0, 0], [1, 1]], "speed": 1, "acceleration": 1, "start": 2, "turns": True},
            }
        ],
        "escalator": [
            {"start": [20, 0], "end": [26, 0], "landings": [1, 1], "speed": 1, "reversed": True, "width": 1},
        ],
        "lane": [
            {
                "name": "road",
                "curve": [[0, 30], [40, 30]],
                "direction": "both",
                "speed": 9,
                "width": 3,
                "priority": 1,
            },
            {"curve": [[20, 50, 0], [20, 32, 0]], "turn_left": False, "exit": False, "used_by": "agents"},
        ],
        "crossing": [{"position": [12, 37], "width": 3, "right_of_way": "vehicles"}],
        "light": [
            {"position": [17, 35], "lane": "road", "green": 9, "amber": 2, "red": 5, "offset": 1},
            {"position": [27, 35], "keys": {"frames": [1, 3], "states": ["red", "green"]}},
        ],
        "outcome": [
            {"kind": "in_frame", "camera": camera, "region": [0, 0, 1, 1], "frames": [1, 5], "over": "mean"},
            {"kind": "reaches", "place": [1, 1], "agents": ["emitter 1 0001"], "frame": 3, "weight": 2},
            {"kind": "in_state", "state": "nap", "value": 0.5, "tolerance": 0.1, "where": "speed > 1"},
            {"measure": "time", "min": 0, "max": 1},
        ],
        "vary": [
            {"emitter": "emitter 1", "property": "speed", "range": [1, 2], "step": 0.5},
            {"setting": "seed", "range": [1, 9]},
        ],
        "character": {"Man": {"ragdoll": {"mass": 80, "part": {"Head": {"thickness": 2, "twist": 20}}}}},
        "director": {"simulations": 3, "seeds": 1, "seed": 1},
    }


def fate_of(seed):
    chance, shot = random.Random(seed), whole_shot()
    parts = {
        key: shot[key]
        for key in (
            "brain",
            "entity",
            "escalator",
            "lane",
            "light",
            "crossing",
            "outcome",
            "vary",
            "director",
            "character",
        )
    }
    owner, key = chance.choice(list(places_in(parts))[1:])
    if isinstance(owner, dict) and chance.random() < 0.15:
        owner[chance.choice([each for each in ODD if isinstance(each, str)])] = owner.pop(key)
    else:
        owner[key] = copy.deepcopy(chance.choice(ODD))
    try:
        scene = build_scene(shot | parts, Path())
        written = json.dumps(scene_document(scene))
        recording = sim_core.simulate(scene, debug=True)
        sim_core.direct(scene, workers=0)
    except sim_core.HanibalError as error:
        assert "Tell whoever wrote it" not in str(error)
        return "refused"
    assert scene_document(build_scene(json.loads(written), Path())) == json.loads(written)
    assert all(sim_core.inspect_agent(recording, agent, 5).name for agent in (0, 7))
    return "ran"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_one_odd_value_or_key():
    fates = [fate_of(seed) for seed in range(int(os.environ.get("HANIBAL_EXAMPLES", 120)))]
    assert min(fates.count("ran"), fates.count("refused")) > len(fates) / 20


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_one_odd_value_among_riders():
    seat = {"position": [0, 0, 1], "heading": 0, "pose": "sit", "bone": "b", "hands": [[1, 1, 1], [1, -1, 1]]}
    whole = {
        "character": {"Horse": {"height": 2, "seat": [seat, {"position": [1, 0, 1]}]}},
        "entity": [{"name": "cart"}],
        "emitter": [
            {"name": "a", "brain": "idle", "points": [[0, 0]], "rides": "Horse", "bone": "b", "riders": 2},
            {"name": "b", "brain": "idle", "rides": "a 0001", "pose": "stand"},
            {"name": "c", "brain": "idle", "points": [[4, 0]], "rides": "cart"},
        ],
        "direction": [
            {"level": "throw", "frame": 1, "spread": 0},
            {"level": "fall", "frame": 1, "until": 9, "push": 2},
            {"level": "mount", "frame": 1, "rides": "a"},
        ],
    }
    assert_odd_values_are_refused_or_run(whole, ["a", "b", "c", "cart", "Horse"], frames=8)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_one_odd_value_among_blows_and_falls():
    shapes = {"sweep": [{"weight": 1, "moments": 1, "points": [[1, 0, 1]]}], "waist": [0, 0, 1]}
    clips = {
        "Attack": {"duration": 0.4, "once": True, "contact": 0.2, "reach": 1.3, **shapes},
        "Hit": {"duration": 0.4, "once": True, "contact": 0.1, "reacts": True},
        "Handshake": {"duration": 0.6, "once": True, "contact": 0.2, "release": 0.3, "reach": 0.45},
        "Ready": {"duration": 1, "outline": [[0.2, 0, 1], [0.1, 0, 1.5]], "steady": 1},
    }
    whole = {
        "character": {"Knight": {"clip": clips}},
        "wind": [{"velocity": [3, 0]}],
        "blast": [{"position": [9, 0], "frame": 16, "radius": 1, "strength": 1, "get_up": 1, "stagger": 1}],
        "fix": [{"agent": "c 0001", "fall": 14, "direction": 90, "strength": 2, "get_up": True}],
    }
    rest = {
        "brain": {"striking": {"state": {"only": {"clip": "Ready", "perform": 'strike(nearest("a"))'}}}},
        "emitter": [
            {"name": "a", "brain": "striking", "character": "Knight", "points": [[0, 0]], "heading": 0},
            {"brain": "striking", "character": "Knight", "points": [[1.5, 0]], "heading": 180},
            {"name": "b", "brain": "idle", "character": "Knight", "points": [[0, 5]], "heading": 0},
            {"name": "d", "brain": "idle", "character": "Knight", "points": [[1, 5]], "heading": 180},
            {"name": "c", "brain": "idle", "points": [[9, 0]]},
        ],
        "direction": [{"level": "handshake", "frame": 1, "group": ["b", "d"], "spread": 0}],
    }
    assert_odd_values_are_refused_or_run(whole, [], examples=30, frames=18, **rest)


def assert_odd_values_are_refused_or_run(whole, names, examples=80, **rest):
    """One value of `whole` is replaced at a time. The `rest` of the shot stays as it is."""
    ran = 0
    for seed in range(int(os.environ.get("HANIBAL_EXAMPLES", examples))):
        chance, shot = random.Random(seed), copy.deepcopy(whole)
        owner, key = chance.choice(list(places_in(shot))[1:])
        owner[key] = copy.deepcopy(chance.choice([*ODD, *names]))
        try:
            scene = build_scene(shot | rest, Path())
            recording = sim_core.simulate(scene)
        except sim_core.HanibalError:
            continue
        assert np.isfinite(recording.position[recording.alive]).all()
        written, ran = json.loads(json.dumps(scene_document(scene))), ran + 1
        assert scene_document(build_scene(written, Path())) == written
    assert ran
