"""Reads and writes the settings that the model declares. See scene/settings.py."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...scene.settings import REQUIRED, Setting, SettingValue, Unit, settings_in
from .table import Table
from .text import Document


def read_settings(table: Table, model: type) -> dict[str, Any]:
    """Returns the checked value of each setting that `model` declares, as keywords for its constructor."""
    return {setting.name: read_setting(table, setting) for setting in settings_in(model).values()}


def read_setting(table: Table, setting: Setting, key: str = "") -> Any:
    """Returns one setting's checked value, or its default. `key` reads it under another name."""
    key, (low, high) = key or setting.key, setting.bounds
    if key not in table and setting.default is not REQUIRED:
        return setting.model_value(setting.default)
    if setting.choices:
        return table.choice(key, list(setting.choices))
    if setting.kind is str:
        return table.text(key) or (None if setting.is_optional else "")
    if setting.kind is bool:
        return table.flag(key)
    if setting.kind is int:
        return table.integer(key, least=int(low), most=int(high))
    return setting.model_value(table.number(key, least=low, most=high))


def written_settings(entry: object, *, keep_defaults: bool = False) -> Document:
    """Returns the declared settings of a part of the model as keys of a scene file."""
    written: dict[str, SettingValue] = {}
    model: type = type(entry)
    for key, setting in settings_in(model).items():
        value = getattr(entry, setting.name)
        if value is not None and (keep_defaults or value != setting.model_value(setting.default)):
            written[key] = degrees(value) if setting.unit is Unit.ANGLE else value
    return written


def degrees(radians: ArrayLike) -> Any:
    """Returns round degrees, unless they read back as other angles: a crowd magnifies any error."""
    near = np.degrees(radians)
    below, above = np.nextafter(near, -np.inf), np.nextafter(near, np.inf)
    options = [near.round(9), near, below, above]
    return np.select([np.radians(option) == radians for option in options], options, near).tolist()
