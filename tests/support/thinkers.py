"""Small shots that are about brains."""

import numpy as np

from hanibal.sim_core.base.arrays import equal_runs

from . import CHECKOUT
from .shots import assert_same

KNIGHT = CHECKOUT / "tests" / "support" / "knight.toml"


def row(count, y=0):
    """Far enough apart that nobody pushes anybody."""
    return [[2 * place, y] for place in range(count)]


def way(to, *when, **keys):
    return {"to": to, "when": list(when), **keys}


def state(*ways, **keys):
    return {"transition": list(ways), **keys}


def brain(properties=(), /, **states):
    return {"properties": dict(properties), "state": states}


def doing(code, **properties):
    return brain(properties, s={"perform": code})


def shot_of(main, called=(), count=3, frames=4, **keys):
    """One emitter, "e", with the brain "b", all of whose properties are recorded."""
    return {
        "frames": frames,
        "record": list(main.get("properties", ())),
        "emitter": [{"name": "e", "brain": "b", "points": row(count)}],
        "brain": {"b": main, **dict(called)},
        **keys,
    }


def states_of(recording):
    return np.array(recording.state_names, object)[recording.state]


def visits(recording, agent):
    """(state, frames) for each stay."""
    names = states_of(recording)[:, agent]
    return [(names[first], stop - first) for first, stop in equal_runs(recording.state[:, agent])]


def named(recording, entities):
    return np.array([*recording.entity_names, None], object)[entities].tolist()


def assert_alike(first, second):
    assert_same(first, second)
    np.testing.assert_equal(first.shared, second.shared)
    assert (first.entity_names, first.unused) == (second.entity_names, second.unused)


def battle(**changes):
    """Knights round their king. One enemy comes alone, and later a band that is too much for them."""
    band = [[12 + place % 4, place // 4 - 1] for place in range(12)]
    return {
        "frames": 900,
        "record": ["health", "foe"],
        "entity": [{"name": "King", "position": [0, 0]}],
        "emitter": [
            {"name": "knights", "brain": str(KNIGHT), "points": [[-4, 0], [0, 4], [0, -4]]},
            {"name": "scout", "groups": ["enemies"], "brain": "foe", "points": [[12, 0]], "start_frame": 240},
            {"name": "enemies", "brain": "foe", "points": band, "start_frame": 560},
        ],
        "brain": {"foe": doing('arrive("King", 2)')},
    } | changes


def market(**changes):
    """Everything at once: sub-brains, claims, writes to others, all types, spawning and removing."""
    buying = brain(
        go=state(way("pay", "distance(stall) < 1.5 or wait(1)"), perform="arrive(stall, 3)"),
        pay=state(way("done", "wait(0.1, 0.4)"), leave=["stall.gold += purse / 3", "world.sales += 1"]),
        done={"stop": True},
    )
    shopper = brain(
        {
            "purse": {"min": 1, "max": 9},
            "stall": {"type": "entity"},
            "mood": {"choices": ["calm", "glad"]},
            "heard": "",
            "drift": [0, 0, 0],
            "pose": {"type": "matrix"},
        },
        look=state(
            way("buy", "stall", "claim(stall)"),
            perform=[
                'stall = nearest("stalls", 20, not holder(other) or holder(other) == self)',
                'drift = mean("buyers", 3, other.velocity) * influence("influence")',
                "heard = world.cry",
                "pose = matrix",
            ],
        ),
        buy=state(way("rest", do='spawn("kids", position + vector(0, 1, 0))'), brain="buying"),
        rest=state(
            way("look", "chance(0.5)"),
            way("look", "chance(0.3)", do="respawn()"),
            enter=["release(stall)", 'mood = "glad"', "world.last = purse", "brain.served += 1"],
            perform="seek(position + direction(3 * noise(time)), 1)",
        ),
    )
    stall = {"groups": "stalls", "properties": {"gold": 0}, "perform": "gold *= random(0.99, 1)"}
    band = {"name": "Band", "kind": "influence", "track": {"frames": [1, 99], "position": [[0, 0], [5, 2]]}}
    crier = [
        'cry = "fish" if time < 3.5 else "eels"',
        'if every(1.5): remove(nearest("kids"))',
        'if every(1): spawn("kids", vector(random(0, 9), 6, 0))',
    ]
    return {
        "frames": 120,
        "record": [*shopper["properties"], "Fish.gold"],
        "world": {"properties": {"sales": 0, "last": 0, "cry": ""}, "perform": crier},
        "entity": [
            {"name": "Fish", "position": [1.3, 2], **stall},
            {"name": "Bread", "position": [6.4, 2.2], **stall},
            band,
        ],
        "emitter": [
            {"name": "north", "brain": "shopper", "groups": "buyers", "points": row(4, 4.1)},
            {"name": "south", "brain": "shopper", "groups": "buyers", "points": row(5)},
            {"name": "kids", "brain": "wanderer", "count": 0},
        ],
        "brain": {"shopper": shopper | {"shared": {"served": 0}}, "buying": buying},
    } | changes


def minds():
    """A goal brain and a fuzzy one, whose choices do not depend on where they are."""
    rules = [{"goal": goal, "when": "chance(4)", "lifetime": 0.2} for goal in ("wander", "nap")]
    terms = {"low": [-1, -1, 0, 1], "high": [[-1, 0], [0.5, 0.2], [0.5, 1]]}
    expert = {
        "input": {"whim": {"value": "noise(4 * time)", "range": [-1, 1], "terms": terms}},
        "output": {"mood": {"terms": terms, "threshold": 0.4}},
        "rule": [{"when": f"whim is {term}", "then": f"mood is {term}"} for term in terms],
    }
    behaviours = {
        "sulk": {"priority": 0.3},
        "dance": {"preconditions": "mood", "step": {name: {"seconds": 0.2} for name in ("left", "right")}},
        "sneeze": {"type": "opportune", "when": "chance(2)", "priority": 2, "seconds": 0.1},
    }
    return {
        "frames": 48,
        "record": ["mood"],
        "emitter": [{"brain": name, "points": row(4, y)} for name, y in (("goals", 0), ("fuzzy", 9))],
        "brain": {
            "goals": {"rule": rules, "goal": {"nap": {}}},
            "fuzzy": {"fuzzy": expert, "behaviour": behaviours},
        },
    }
