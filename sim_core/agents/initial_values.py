"""The values with which properties start."""

import math
from statistics import NormalDist
from typing import cast

import numpy as np

from ..base import random_numbers
from ..base.arrays import Array, Floats, RandomKeys
from ..base.values import Distribution, Mapped, Normal, OneOf, Range, Type, Value, example_values
from ..environment.controls.maps import channel_of
from .entity_index import EntityIndex

_MAX_DEVIATIONS = 8.0
_TABLE_STEPS = 2001  # between a normal distribution's ends


def draw_initial_values(
    index: EntityIndex, property_id: str, kind: Type, value: Value | Distribution, keys: RandomKeys
) -> Array:
    """Draws a property's value for each random key. What a map decides comes later: `mapped_values`."""
    match value:
        case Range(low, high):
            return low + (high - low) * property_draws(keys, property_id)
        case Normal():
            return _truncated_normal(value, property_draws(keys, property_id))
        case OneOf(options, weights):
            chosen = random_numbers.by_weight(keys, weights, "property", property_id)
            return _encoded_options(index, kind, options)[chosen]
        case Mapped():
            return draw_initial_values(index, property_id, kind, example_values(value)[0], keys)
    return np.repeat(index.encode(kind, value)[None], len(keys), axis=0)


def property_draws(keys: RandomKeys, property_id: str) -> Floats:
    """Returns, from 0 to 1, where in a property's range each entity's first value lies."""
    return random_numbers.uniform(keys, "property", property_id)


def mapped_values(index: EntityIndex, kind: Type, mapped: Mapped, colours: Floats, ends: Range) -> Array:
    """Returns the values that a map's colours stand for. `ends` are the map's own low and high."""
    low, high = mapped.ends or ends
    if mapped.channel is None:
        return low + (high - low) * colours[:, :3]
    shares = channel_of(colours, mapped.channel).clip(0, 1 if mapped.ends else None)
    if count := len(mapped.options):
        return _encoded_options(index, kind, mapped.options)[
            np.minimum(shares * count, count - 1).astype(int)
        ]
    return low + (high - low) * shares


def largest_initial_value(value: Value | Distribution) -> float:
    """Returns the largest value that a number property can start with."""
    examples = example_values(value) if isinstance(value, Distribution) else (value,)
    return max(max(each) if isinstance(each, Range) else cast(float, each) for each in examples)


def _encoded_options(index: EntityIndex, kind: Type, options: tuple[Value, ...]) -> Array:
    return np.stack([index.encode(kind, option) for option in options])


def _truncated_normal(normal: Normal, draws: Floats) -> Floats:
    """Turns uniform draws into a truncated normal distribution, with no heap of values on its ends."""
    if normal.deviation < 1e-9 * abs(normal.mean) or not normal.deviation or math.isclose(*normal.ends):
        return np.full(len(draws), normal.mean)
    ends = ((np.array(normal.ends) - normal.mean) / normal.deviation).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    deviations = np.linspace(ends[0], ends[1], _TABLE_STEPS)
    below = np.array(list(map(NormalDist().cdf, deviations.tolist())))
    found = np.interp(below[0] + draws * (below[-1] - below[0]), below, deviations)
    return (normal.mean + normal.deviation * found).clip(*normal.ends)
