"""The contents of a new brain of each kind. Each of them runs in any scene."""

from ...sim_core.scene.decision_models import FUZZY, GOALS, STATES
from ...sim_core.scene_file.common.text import Document

STARTER_BRAINS: dict[str, Document] = {
    STATES: {"state": {"idle": {}}},
    GOALS: {
        "policy": "until_achieved",
        "properties": {"tiredness": {"min": 0, "max": 5}},
        "trigger": [{"every": 1, "do": "tiredness += 1"}],
        "rule": [{"goal": "wander", "priority": 0}, {"when": "tiredness > 6", "goal": "rest"}],
        "goal": {"rest": {"perform": "tiredness -= 4 * dt", "achieved": "tiredness <= 0"}},
    },
    FUZZY: {
        "properties": {"energy": {"min": 40, "max": 100, "cap": [0, 100]}},
        "trigger": [{"do": "energy -= 8 * dt"}],
        "fuzzy": {
            "input": {
                "energy": {"range": [0, 100], "terms": {"low": [0, 0, 20, 60], "high": [20, 60, 100, 100]}}
            },
            "output": {"weariness": {"threshold": 0.5, "terms": {"mild": [0, 0, 0.6], "deep": [0.4, 1, 1]}}},
            "rule": [
                {"when": "energy is low", "then": "weariness is deep"},
                {"when": "energy is high", "then": "weariness is mild"},
            ],
        },
        "behaviour": {
            "roam": {"priority": 0.1, "perform": "steer(wandering(1))"},
            "rest": {
                "preconditions": ["weariness"],
                "step": {
                    "settle": {"seconds": 1},
                    "recover": {"perform": "energy += 40 * dt", "until": "energy > 95"},
                },
            },
        },
    },
}
