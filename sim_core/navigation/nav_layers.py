"""The set as some emitters' agents see it: obstacles and keep-out zones can be for certain groups alone."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ..base import limits
from ..base.arrays import Floats, Ints
from ..base.errors import HanibalError
from ..environment.controls.zones import Region
from ..environment.geometry.walls import SIGHT, Walls
from ..environment.ground.terrain import Terrain
from ..environment.obstacles import WallSet
from ..environment.targets import Targets
from ..scene.model import Scene
from .route_planner import Planner


class Outlook:
    def __init__(self, wall_set: WallSet, planner: Planner) -> None:
        self.wall_set, self.planner = wall_set, planner
        self._now = 0.0, 0.0, frozenset[str]()

    def move_on(self, time: float, widest: float, open_zones: frozenset[str]) -> None:
        self._now = time, widest, open_zones
        self.walls = self.walls_within(SIGHT)
        self.planner.move_on(time, self.walls)

    def walls_within(self, metres: float) -> Walls:
        """Of any agent's body. The fewer metres, the fewer walls each has to look through."""
        time, widest, open_zones = self._now
        return self.wall_set.at(time, metres + widest, open_zones)

    def without(self, zones: frozenset[str]) -> "Outlook":
        """For this tick, and with the same routes."""
        outlook = Outlook(self.wall_set, self.planner)
        outlook._now = *self._now[:2], zones
        outlook.walls = outlook.walls_within(SIGHT)
        return outlook


def outlooks_of(
    scene: Scene, terrain: Terrain | None, levels: Floats, zones: Sequence[Region], targets: Targets
) -> tuple[list[Outlook], Ints]:
    """With each emitter's index among them. The first has only what all must heed."""
    limits_on = [*(each.heeded_by for each in scene.obstacles), *(zone.control.heeded_by for zone in zones)]
    heeders = {groups: scene.emitters_in(groups) for groups in limits_on if groups}
    heeded = [
        frozenset(groups for groups, emitters in heeders.items() if index in emitters)
        for index in range(len(scene.emitters))
    ]
    distinct = list(dict.fromkeys([frozenset.intersection(*heeded), *heeded]))
    if len(distinct) > limits.OUTLOOKS:
        raise HanibalError(
            f"The emitters heed over {limits.OUTLOOKS} different sets of obstacles. Merge some groups."
        )
    outlooks = []
    for number, groups in enumerate(distinct):
        seen = dataclasses.replace(
            scene, obstacles=tuple(each for each in scene.obstacles if each.heeded_by in {(), *groups})
        )
        own_zones = [zone for zone in zones if zone.control.heeded_by in {(), *groups}]
        wall_set = WallSet(seen, terrain, levels, own_zones, number)
        outlooks.append(Outlook(wall_set, Planner(seen, wall_set, targets)))
    return outlooks, np.array(list(map(distinct.index, heeded)))
