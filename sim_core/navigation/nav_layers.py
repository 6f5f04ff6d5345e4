"""Navigation layers: the walls and routes of agents who heed the same obstacles and keep-out zones."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from ..base import limits
from ..base.arrays import Floats, Ints
from ..base.cache import digest_of, get_or_build
from ..base.errors import HanibalError
from ..environment.controls.zones import PosedZone
from ..environment.escalators import check_escalators, escalator_obstacles
from ..environment.geometry.walls import NO_SEGMENTS, WALL_SIGHT, Walls, index_walls
from ..environment.ground.terrain import Terrain
from ..environment.targets import Targets
from ..environment.wall_set import Kerbs, WallSet
from ..scene.model import Scene
from .cost_areas import kerbs_of
from .route_planner import RoutePlanner

_NO_WALLS = index_walls(NO_SEGMENTS, WALL_SIGHT)


class NavLayer:
    def __init__(self, wall_set: WallSet, planner: RoutePlanner) -> None:
        self.wall_set, self.planner = wall_set, planner
        self._now = 0.0, 0.0, frozenset[str]()
        self._kerb_index: Walls | None = None

    def update(self, time: float, max_radius: float, open_zones: frozenset[str]) -> None:
        """Brings the walls and the planner up to this time."""
        self._now = time, max_radius, open_zones
        self.walls = self.walls_within(WALL_SIGHT)
        self.planner.update(time, self.walls)

    def walls_within(self, metres: float) -> Walls:
        """Returns the walls, indexed for those within `metres` of any body. Fewer metres search faster."""
        time, max_radius, open_zones = self._now
        return self.wall_set.at(time, metres + max_radius, open_zones)

    def walls_and_kerbs(self) -> Walls:
        """Returns what bounds a way now: the walls that are at rest, and the borders of costly areas."""
        walls, areas = self.walls, self.planner.cost_areas
        if not areas:
            return walls
        still = self.wall_set.still
        if self._kerb_index is None:
            self._kerb_index = get_or_build(
                f"kerbs {self.wall_set.nav_layer}",
                digest_of(self.wall_set.digest, *itertools.chain(*areas)),
                lambda: index_walls(np.concatenate([still, kerbs_of(areas)]), WALL_SIGHT),
            )
        resting = walls.segments[walls.first_movable : walls.first_in_motion]
        return (
            self._kerb_index.with_movers(resting, NO_SEGMENTS, np.zeros((0, 4)))
            if len(resting)
            else self._kerb_index
        )

    def with_open_zones(self, zones: frozenset[str]) -> "NavLayer":
        """Returns a copy for this tick in which these zones have no walls. It shares the routes."""
        layer = NavLayer(self.wall_set, self.planner)
        layer._now = *self._now[:2], zones
        layer.walls = layer.walls_within(WALL_SIGHT)
        return layer

    def without_walls(self) -> "NavLayer":
        """Returns a copy for this tick that has no walls at all. It shares the routes."""
        layer = _LayerWithoutWalls(self.wall_set, self.planner)
        layer.walls = _NO_WALLS
        return layer


class _LayerWithoutWalls(NavLayer):
    def walls_within(self, metres: float) -> Walls:
        return _NO_WALLS


def build_nav_layers(
    scene: Scene,
    terrain: Terrain | None,
    levels: Floats,
    zones: Sequence[PosedZone],
    targets: Targets,
    kerbs: Kerbs,
) -> tuple[list[NavLayer], Ints]:
    """Returns the distinct layers, and each emitter's index among them. The first has only what all heed."""
    audiences = [*(item.heeded_by for item in scene.obstacles), *(zone.control.heeded_by for zone in zones)]
    heeders = {groups: scene.emitters_in(groups) for groups in audiences if groups}
    heeded = [
        frozenset(groups for groups, emitters in heeders.items() if index in emitters)
        for index in range(len(scene.emitters))
    ]
    distinct = list(dict.fromkeys([frozenset.intersection(*heeded), *heeded]))
    if len(distinct) > limits.NAV_LAYERS:
        raise HanibalError(
            f"The emitters heed over {limits.NAV_LAYERS} different sets of obstacles. Merge some groups."
        )
    check_escalators(scene, terrain)
    layers = []
    for number, groups in enumerate(distinct):
        obstacles = tuple(obstacle for obstacle in scene.obstacles if obstacle.heeded_by in {(), *groups})
        heeded_scene = dataclasses.replace(scene, obstacles=(*obstacles, *escalator_obstacles(scene)))
        heeded_zones = [zone for zone in zones if zone.control.heeded_by in {(), *groups}]
        wall_set = WallSet(heeded_scene, terrain, levels, heeded_zones, number, kerbs)
        layers.append(NavLayer(wall_set, RoutePlanner(heeded_scene, wall_set, targets)))
    return layers, np.array(list(map(distinct.index, heeded)))
