"""Carries out the note that has agents shake hands."""

from collections.abc import Callable

import numpy as np

from ..agents.pair_columns import Role
from ..base.arrays import Bools
from ..base.columns import NONE
from ..pairing.orders import are_engaged, order
from ..pairing.paired_clips import paired_clips_of
from ..scene.actions.pairs import HANDSHAKE
from ..scene.timeline import HANDSHAKE_NOTE
from ..spatial.radius_search import RadiusSearch
from ..world.world import World
from .notes import start_times

_FARTHEST = 20.0  # metres that one goes for a partner


def follow_handshake_notes(world: World, can_obey: Callable[[], Bools]) -> None:
    """Sends each agent whose delay is over to the nearest other who has the note and no partner yet."""
    agents = world.agents
    for index, note in enumerate(world.scene.directions):
        if note.level != HANDSHAKE_NOTE or not agents.is_directed[index].any():
            continue
        is_directed = agents.is_directed[index]
        is_directed &= can_obey() & paired_clips_of(world).can_play(np.arange(len(agents)), HANDSHAKE)
        while len(free := (waiting := np.flatnonzero(is_directed))[~are_engaged(world, waiting)]):
            due = free[world.time >= start_times(world, note, free)]
            if not len(due):
                break
            search, radii = RadiusSearch(free, agents.position[free]), np.full(len(due), _FARTHEST)
            nearest = search.nearest(due, agents.position[due], radii)
            is_directed[due[nearest == NONE]] = False
            due, nearest = due[nearest != NONE], nearest[nearest != NONE]
            by_distance = np.argsort(np.linalg.norm(agents.position[nearest] - agents.position[due], axis=1))
            pairs = []
            for row, other in zip(due[by_distance].tolist(), nearest[by_distance].tolist(), strict=True):
                if is_directed[row] and is_directed[other]:
                    is_directed[[row, other]] = False
                    pairs.append((row, other))
            rows, others = np.array(pairs, np.int64).reshape(-1, 2).T
            order(world, rows, agents.entity[others], Role.SHAKING)
