"""The lists of targets that emitters and chained targets offer. Each list is a *goal choice*."""

import numpy as np

from ..base.columns import NONE
from ..scene.model import Scene


class GoalChoices:
    """Numbers a scene's goal choices. Arrays by target have a last entry for NONE."""

    def __init__(self, scene: Scene) -> None:
        index_of = {target.name: index for index, target in enumerate(scene.targets)}
        offers = [*(emitter.goals for emitter in scene.emitters), *(target.next for target in scene.targets)]
        numbers = {offer: number for number, offer in enumerate(dict.fromkeys(filter(None, offers)))}
        self.targets = [np.array([index_of[name] for name in offer]) for offer in numbers]  # by choice
        self.of_emitter = [numbers.get(emitter.goals, NONE) for emitter in scene.emitters]
        # By target: the choice that follows it, and the least and most seconds to wait there first.
        self.after = np.array([*(numbers.get(target.next, NONE) for target in scene.targets), NONE])
        self.wait = np.array([*(target.wait for target in scene.targets), (0.0, 0.0)])
        self.is_waypoint = (self.after != NONE) & (self.wait[:, 1] == 0)
        self.has_chains = bool((self.after != NONE).any())
        self.has_choices = any(len(offer) > 1 for offer in numbers)
