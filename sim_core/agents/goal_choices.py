"""The lists of targets and places that emitters, targets and places offer. Each list is a *goal choice*."""

import numpy as np

from ..base.columns import NONE
from ..scene.model import Scene, Target
from ..scene.places import Place


class GoalChoices:
    """Numbers a scene's goal choices. Arrays by target have a last entry for NONE."""

    def __init__(self, scene: Scene) -> None:
        goals: list[Target | Place] = [*scene.targets, *scene.places]
        index_of = {goal.name: index for index, goal in enumerate(goals)}
        offers = [*(emitter.goals for emitter in scene.emitters), *(goal.next for goal in goals)]
        numbers = {offer: number for number, offer in enumerate(dict.fromkeys(filter(None, offers)))}
        self.targets = [np.array([index_of[name] for name in offer]) for offer in numbers]  # by choice
        self.of_emitter = [numbers.get(emitter.goals, NONE) for emitter in scene.emitters]
        self.after_place = np.array([numbers.get(place.next, NONE) for place in scene.places], np.int64)
        # By target: the choice that follows it, and the least and most seconds to wait there first.
        self.after = np.array([*(numbers.get(target.next, NONE) for target in scene.targets), NONE])
        self.wait = np.array([*(target.wait for target in scene.targets), (0.0, 0.0)])
        self.is_waypoint = (self.after != NONE) & (self.wait[:, 1] == 0)
        self.has_chains = bool((self.after != NONE).any())
        self.has_choices = any(len(offer) > 1 for offer in numbers)

    def following(self, goal: int) -> int:
        """Returns the choice that follows a target or a place, given its entity number, or else NONE."""
        targets = len(self.after) - 1
        return int(self.after[goal] if goal < targets else self.after_place[goal - targets])
