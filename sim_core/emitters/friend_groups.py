"""Which of an emitter's agents are friends. A friend group is agents with consecutive birth numbers."""

import numpy as np

from ..base import random_numbers
from ..base.arrays import Ints, repeat_indices
from ..scene.model import Emitter

_SHARE_OF_THREES = 0.3  # of the friend groups; the rest are twos


def friend_group_leaders(emitter: Emitter, key: int) -> Ints:
    """Returns the birth number of the first in each agent's friend group. A higher count only adds more."""
    if not emitter.friends:
        return np.arange(emitter.count)
    groups = emitter.friends / (2 + _SHARE_OF_THREES)
    share = groups / (groups + 1 - emitter.friends)
    draws = random_numbers.uniform(random_numbers.numbered_keys(key, np.arange(emitter.count)), "party")
    sizes = 1 + (draws < share) + (draws < share * _SHARE_OF_THREES)
    rank_in_group = repeat_indices(sizes)[1][: emitter.count]
    return np.arange(emitter.count) - rank_in_group
