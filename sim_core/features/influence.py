"""The "influence" control entity, and the brain function that feels it."""

import numpy as np

from ..base.arrays import Floats
from ..language.call import Call
from ..language.registry import Registry


def register(registry: Registry) -> None:
    registry.topic = "Control entities"

    @registry.control(
        "influence",
        strength={"default": 1, "range": [0, 1], "note": "What is felt at its middle"},
        reach={"default": 5, "range": [0, 50], "unit": "m", "note": "From here on, nothing is felt"},
    )
    def influence_entity(call: Call) -> None:
        """A value that fades with distance, for brains to feel through `influence()`."""

    @registry.sense("influence", "number", group="group")
    def influence(call: Call, group: str) -> Floats:
        """The sum over a group's members of their `strength`, each fading smoothly to 0 at its `reach`."""
        felt, members = np.zeros(call.count), call.members(group)
        max_reach = call.at(members).get("reach").max() if len(members) else 0.0
        for callers, others in call.neighbours(group, max_reach):
            if len(others):
                sources = call.at(others)
                distance = np.linalg.norm(sources.position - call.position[callers], axis=1)
                share = np.clip(1 - distance / np.maximum(sources.get("reach"), 1e-9), 0, 1)
                felt += np.bincount(callers, sources.get("strength") * share**2 * (3 - 2 * share), call.count)
        return felt
