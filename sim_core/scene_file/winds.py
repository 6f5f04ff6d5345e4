"""Reads and writes winds."""

import numpy as np

from ..base import limits, quaternions
from ..scene.model import Wind
from ..scene.settings import settings_in
from .common.settings import read_settings, written_settings
from .common.table import Table
from .common.text import Document, without_empty


def read_wind(name: str, table: Table) -> Wind:
    table.allow_only("name", "velocity", "frames", *settings_in(Wind))
    frames = table.frames() if "frames" in table else None
    velocity = table.point("velocity")[None] if frames is None else table.points("velocity")
    if frames is not None and len(frames) != len(velocity):
        table.fail(f'it has {len(frames)} "frames", but a "velocity" for {len(velocity)}. Give one for each.')
    if quaternions.norm(velocity).max() > limits.WIND_SPEED + 1e-3:
        table.fail(f'its "velocity" is over {limits.WIND_SPEED} metres a second. Lower it.')
    return Wind(name, velocity, frames, **read_settings(table, Wind))


def wind_document(wind: Wind) -> Document:
    return without_empty(
        name=wind.name,
        frames=None if wind.frames is None else np.asarray(wind.frames).tolist(),
        velocity=(wind.velocity[0] if wind.frames is None else wind.velocity).tolist(),
        **written_settings(wind),
    )
