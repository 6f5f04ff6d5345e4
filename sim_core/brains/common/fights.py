"""Kills and won fights. Those of one tick take effect in turn, so nobody is killed twice or by the dead."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...agents.bookkeeping import IS_DEFEATED
from ...base import jit, random_numbers
from ...base.arrays import Bools, Ints, plain
from ...base.errors import BrainError, Problem
from ...environment.targets import Leaving
from ...language.call import Call
from ...world.world import World


class Strike(NamedTuple):
    call: Call
    victims: Ints  # entities
    on_success: Callable[[Call], None]
    place: Problem


def settle(world: World, strikes: list[Strike], can_fall: Bools) -> None:
    """`can_fall` says of each call stack whether it has a goal for the defeated. Others leave at once."""
    agents, everyone = world.agents, world.everyone
    for strike in strikes:
        if (slot := everyone.slots(strike.victims).min()) < everyone.first_agent:
            fault = f"{world.directory.describe(slot)} is no agent, and cannot be killed. Emit it instead."
            raise BrainError(strike.place._replace(message=fault))
    strikers = np.concatenate([strike.call.rows for strike in strikes])
    victims = everyone.slots(np.concatenate([strike.victims for strike in strikes])) - everyone.first_agent
    distances = np.linalg.norm(agents.position[strikers] - agents.position[victims], axis=1)
    lots = random_numbers.uniform(agents.key[strikers], "strike", world.tick)
    # Two who strike each other are equally far apart, so the lots decide.
    order = np.lexsort((lots, distances, agents.properties["claim_order"][strikers]))
    is_out = agents.leaving == Leaving.FOR_GOOD
    succeeds = _in_turn(order, plain(strikers, np.int64), victims, is_out)
    losers = victims[succeeds & ~world.is_locked[agents.emitter[victims]]]
    falls = can_fall[agents.state[losers]]
    everyone.column(IS_DEFEATED)
    agents.properties[IS_DEFEATED][losers[falls]] = True
    agents.leaving[losers[~falls]] = Leaving.FOR_GOOD
    ends = np.cumsum([strike.call.count for strike in strikes])
    for strike, own in zip(strikes, np.split(succeeds, ends[:-1]), strict=True):
        if own.any():
            strike.on_success(strike.call.where(np.flatnonzero(own)))


@jit.kernel()
def _in_turn(order: Ints, strikers: Ints, victims: Ints, is_out: Bools) -> Bools:
    succeeds = np.zeros(len(order), np.bool_)
    for strike in order:
        if not is_out[strikers[strike]] and not is_out[victims[strike]]:
            succeeds[strike] = is_out[victims[strike]] = True
    return succeeds
