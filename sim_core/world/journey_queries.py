"""How brains ask for a way that may lead over moving ground. The package `transit` then takes them there."""

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from ..environment.geometry.deck_frames import deck_of
from .world import World


def ask_for_journeys(world: World, rows: Ints, entities: Ints, speeds: Floats) -> None:
    """Notes where the wishes that agents have just been given lead. A later wish in this tick undoes it."""
    agents, snapshot = world.agents, world.snapshot
    # No route leads to what is neither a target nor a place, so only another deck calls for a journey.
    has_route = entities < len(world.scene.targets) + len(world.scene.places)
    there = snapshot.position.take(snapshot.slots(entities), axis=0)
    is_far = deck_of(there) != deck_of(agents.position.take(rows, axis=0))
    agents.asked_destination[rows] = np.where(has_route | is_far, entities, NONE)
    agents.asked_wish[rows] = np.column_stack(
        [agents.desired_velocity[rows], agents.distance_left[rows], speeds]
    )
