"""The values with which properties start."""

import math
from statistics import NormalDist
from typing import cast

import numpy as np

from ..base import random_numbers
from ..base.arrays import Array, Floats, Keys
from ..base.values import Draw, Mapped, Normal, OneOf, Range, Type, Value, examples_of
from ..environment.controls.maps import channel_of
from .entity_index import Directory

_FARTHEST, _STEPS = 8.0, 2001  # deviations, and the steps of the table between a distribution's ends


def first_values(
    directory: Directory, property_id: str, kind: Type, value: Value | Draw, keys: Keys
) -> Array:
    """For the entities with these random keys. What a map decides comes later, from `mapped_values`."""
    match value:
        case Range(low, high):
            return low + (high - low) * lots_of(keys, property_id)
        case Normal():
            return _normal(value, lots_of(keys, property_id))
        case OneOf(options, weights):
            return _stored(directory, kind, options)[
                random_numbers.by_weight(keys, weights, "property", property_id)
            ]
        case Mapped():
            return first_values(directory, property_id, kind, examples_of(value)[0], keys)
    return np.repeat(directory.stored(kind, value)[None], len(keys), axis=0)


def lots_of(keys: Keys, property_id: str) -> Floats:
    """Where in a property's range each one lies."""
    return random_numbers.uniform(keys, "property", property_id)


def mapped_values(directory: Directory, kind: Type, mapped: Mapped, colours: Floats, ends: Range) -> Array:
    """`ends` are the map's own."""
    low, high = mapped.ends or ends
    if mapped.channel is None:
        return low + (high - low) * colours[:, :3]
    shares, count = (
        channel_of(colours, mapped.channel).clip(0, 1 if mapped.ends else None),
        len(mapped.options),
    )
    if mapped.options:
        return _stored(directory, kind, mapped.options)[np.minimum(shares * count, count - 1).astype(int)]
    return low + (high - low) * shares


def most_of(value: Value | Draw) -> float:
    """Of a number."""
    examples = examples_of(value) if isinstance(value, Draw) else (value,)
    return max(max(each) if isinstance(each, Range) else cast(float, each) for each in examples)


def _stored(directory: Directory, kind: Type, options: tuple[Value, ...]) -> Array:
    return np.stack([directory.stored(kind, option) for option in options])


def _normal(normal: Normal, lots: Floats) -> Floats:
    """Cut off at its ends, with no heap of values on them."""
    if normal.deviation < 1e-9 * abs(normal.mean) or not normal.deviation or math.isclose(*normal.ends):
        return np.full(len(lots), normal.mean)
    ends = ((np.array(normal.ends) - normal.mean) / normal.deviation).clip(-_FARTHEST, _FARTHEST)
    deviations = np.linspace(ends[0], ends[1], _STEPS)
    below = np.array(list(map(NormalDist().cdf, deviations.tolist())))
    found = np.interp(below[0] + lots * (below[-1] - below[0]), below, deviations)
    return (normal.mean + normal.deviation * found).clip(*normal.ends)
