"""Brings recordings of formats 1 and 2 up to date. They say only whether an agent is aloft, not how."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..base.arrays import Array
from .modes import Mode, aloft_modes
from .recording import Recording


def mode_from_aloft(aloft: Array) -> Array:
    """Returns format 2's channel "aloft" as modes, in which whoever is aloft flies."""
    return aloft.astype(np.int8, casting="safe") * np.int8(Mode.FLYING)


def with_modes_of_bodies(recording: Recording, bodies: list[str]) -> Recording:
    """Returns the recording with flying turned into what each emitter's body does aloft."""
    modes = aloft_modes(bodies)[recording.emitter]
    if (modes == Mode.FLYING).all():
        return recording
    chunks = []
    for chunk in recording.storage.chunks:
        channels = dict(chunk.channels)
        if (old := channels.get("mode")) is not None:
            rows = old[:1] if old.strides[0] == 0 else old
            new = np.where(rows == Mode.FLYING, modes[chunk.agents], rows)
            channels["mode"] = np.broadcast_to(new, old.shape)
        chunks.append(replace(chunk, channels=channels))
    return recording.with_storage(chunks=tuple(chunks))


def body_in_tables(brains: Mapping[str, Any], root: str) -> str:
    """Returns the body that a brain's table names, or else the nearest brain that it calls, or ""."""
    names = [root]
    for name in names:
        table = brains.get(name, {})
        if isinstance(body := table.get("body"), str):
            return body
        names += [called for called in _called_brains(table) if called not in names]
    return ""


def _called_brains(table: Mapping[str, Any]) -> list[str]:
    """Returns the brains that the states, goals, behaviours and steps in a table call."""
    inner = (_called_brains(part) for part in table.values() if isinstance(part, dict))
    own = [table["brain"]] if isinstance(table.get("brain"), str) else []
    return [*own, *(name for names in inner for name in names)]
