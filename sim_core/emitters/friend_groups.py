"""Who of an emitter's agents are friends. A party is agents with consecutive birth numbers."""

import numpy as np

from ..base import random_numbers
from ..base.arrays import Ints, repeated
from ..scene.model import Emitter

_THREES = 0.3  # of the parties; the rest are twos


def leaders_of(emitter: Emitter, key: int) -> Ints:
    """For each agent, the birth number of the first of its party. A higher count only adds to them."""
    if not emitter.friends:
        return np.arange(emitter.count)
    parties = emitter.friends / (2 + _THREES)
    share = parties / (parties + 1 - emitter.friends)
    lots = random_numbers.uniform(random_numbers.numbered_keys(key, np.arange(emitter.count)), "party")
    places = repeated(1 + (lots < share) + (lots < share * _THREES))[1][: emitter.count]
    return np.arange(emitter.count) - places
