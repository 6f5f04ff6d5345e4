"""Recorded properties as curves over the frames, for graphs."""

import warnings
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Bools, Floats
from ..base.columns import NONE, property_name_of, property_type_of
from ..base.values import Type
from ..recording.recording import Recording
from .inspection import one_agent, recorded_column, recorded_values

_MAX_TEXTS = 20


class Series(NamedTuple):
    label: str
    values: Floats  # by frame; NaN where nobody has it
    band: tuple[Floats, Floats] | None  # of a crowd: the 10th and 90th percentiles


def series_of(recording: Recording, name: str, agent: int | None) -> list[Series]:
    """Returns a property's curves, for one agent or the whole crowd.

    A vector has a curve for each axis. A text, and "state", have one for the share of each of their values.
    """
    part = recording if agent is None else one_agent(recording, agent)
    if name in recording.shared:
        kind = recording.storage.shared_types()[list(recording.shared).index(name)]
        values = recording.shared[name][:, None]
        return _curves(name, kind, values, np.ones(values.shape[:2], bool))
    if _means_the_state(recording, name):
        return _curves(name, Type.TEXT, np.array(recording.state_names, object)[part.state], part.alive)
    column = recorded_column(recording, name)
    counted = part.alive & agents_with_property(part, column)
    return _curves(name, property_type_of(column), recorded_values(part, name), counted)


def agents_with_property(recording: Recording, column: str) -> Bools:
    """Returns a mask of the agents that have this property."""
    return np.isin(recording.emitter, recording.storage.columns[column])


def agents_in_curves(recording: Recording, name: str) -> Bools:
    """Returns a mask of the agents that go into this name's curves."""
    if _means_the_state(recording, name):
        return np.ones(len(recording.emitter), bool)
    return agents_with_property(recording, recorded_column(recording, name))


def _means_the_state(recording: Recording, name: str) -> bool:
    """Whether the name asks for the brain's state, rather than for a property that is called "state"."""
    return name == "state" and "state" not in map(property_name_of, recording.storage.columns)


def _curves(name: str, kind: Type, values: Array, counted: Bools) -> list[Series]:
    """Returns the curves that plot one property: one for a number, or one for each axis or text."""
    if kind is Type.TEXT:
        texts = sorted(set(values[counted].tolist()))[:_MAX_TEXTS]
        parts = {f"{name}: {text}": values == text for text in texts}
    elif kind is Type.ENTITY:
        parts = {f"{name}: somebody": values != NONE}
    elif kind in (Type.VECTOR, Type.MATRIX):
        # Of a matrix, where it takes the origin.
        vectors = values if kind is Type.VECTOR else values[..., :3, 3]
        parts = {f"{name}.{axis}": vectors[..., number] for number, axis in enumerate("xyz")}
    else:
        parts = {name: values}
    return [_summary(label, part, counted) for label, part in parts.items()]


def _summary(label: str, values: Array, counted: Bools) -> Series:
    """Returns the mean over the counted agents on each frame, with a band if they are a crowd."""
    known = np.where(counted, values, np.nan)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A frame on which nobody has it is NaN, as it should be.
        if values.dtype.kind != "f" or values.shape[1] < 2:
            return Series(label, np.nanmean(known, axis=1), None)
        low, high = np.nanpercentile(known, [10, 90], axis=1)
        return Series(label, np.nanmean(known, axis=1), (low, high))
