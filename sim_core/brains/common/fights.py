"""Kills and won fights. Those of one tick take effect in turn, so nobody is killed twice or by the dead."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...base import jit, random_numbers
from ...base.arrays import Bools, Ints, as_kernel_array
from ...base.errors import BrainError, Problem
from ...environment.targets import Leaving
from ...language.call import Call
from ...world.world import World


class Strike(NamedTuple):
    """Attempts to kill: each caller strikes one victim."""

    call: Call
    victims: Ints  # entities
    on_success: Callable[[Call], None]
    location: Problem  # where an error is reported


def resolve_strikes(world: World, strikes: list[Strike], has_defeated_goal: Bools) -> None:
    """Decides which strikes succeed, and removes or defeats their victims.

    `has_defeated_goal` says of each call stack whether it has a goal for the defeated. Others leave at once.
    """
    agents, snapshot = world.agents, world.snapshot
    for strike in strikes:
        if (slot := snapshot.slots(strike.victims).min()) < snapshot.first_agent:
            fault = f"{world.entity_index.describe(slot)} is no agent, and cannot be killed. Emit it instead."
            raise BrainError(strike.location._replace(message=fault))
    strikers = np.concatenate([strike.call.rows for strike in strikes])
    victims = snapshot.slots(np.concatenate([strike.victims for strike in strikes])) - snapshot.first_agent
    distances = np.linalg.norm(agents.position[strikers] - agents.position[victims], axis=1)
    draws = random_numbers.uniform(agents.key[strikers], "strike", world.tick)
    # Two who strike each other are equally far apart, so a random draw decides.
    order = np.lexsort((draws, distances, agents.properties["claim_order"][strikers]))
    is_out = agents.leaving == Leaving.FOR_GOOD
    succeeds = _strike_in_order(order, as_kernel_array(strikers, np.int64), victims, is_out)
    losers = victims[succeeds & world.unlocked_mask()[victims]]
    stays = has_defeated_goal[agents.state[losers]]
    snapshot.defeated()
    agents.is_defeated[losers[stays]] = True
    agents.leaving[losers[~stays]] = Leaving.FOR_GOOD
    ends = np.cumsum([strike.call.count for strike in strikes])
    for strike, has_won in zip(strikes, np.split(succeeds, ends[:-1]), strict=True):
        if has_won.any():
            strike.on_success(strike.call.subset(np.flatnonzero(has_won)))


@jit.kernel()
def _strike_in_order(order: Ints, strikers: Ints, victims: Ints, is_out: Bools) -> Bools:
    """Returns which strikes succeed, taken in order. A striker or a victim that is out spoils a strike."""
    succeeds = np.zeros(len(order), np.bool_)
    for strike in order:
        if not is_out[strikers[strike]] and not is_out[victims[strike]]:
            succeeds[strike] = is_out[victims[strike]] = True
    return succeeds
