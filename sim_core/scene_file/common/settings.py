"""Reads and writes the settings that the model declares. See scene/settings.py."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...scene.settings import REQUIRED, Setting, SettingValue, Unit, settings_in
from .table import Table, is_number
from .text import Document


def read_settings(table: Table, model: type) -> dict[str, Any]:
    """Returns the checked value of each setting that `model` declares, as keywords for its constructor."""
    return {setting.name: read_setting(table, setting) for setting in settings_in(model).values()}


def read_setting(table: Table, setting: Setting, key: str = "") -> Any:
    """Returns one setting's checked value, or its default. `key` reads it under another name."""
    key, (low, high) = key or setting.key, setting.bounds
    if key not in table and setting.default is not REQUIRED:
        return setting.model_value(setting.default)
    if setting.unit is Unit.AMOUNT:
        return read_amount(table, key, setting.default, least=low)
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
            if setting.unit is Unit.AMOUNT:
                written[key] = written_amount(value, setting.default)
    return written


def read_amount(table: Table, key: str, default: str, *, least: float = 0) -> str:
    """Returns a number, or code that gives one, as code. `least` bounds only a plain number."""
    value = table.get(key, "")
    if is_number(value):
        return repr(table.number(key, least=least)).removesuffix(".0")
    if not isinstance(value, str):
        table.fail(f'"{key}" must be a number, or code in quotes that gives one.')
    return table.code(key).strip() or default


def written_amount(amount: str, default: str) -> SettingValue:
    """Returns None for the default, a number if that reads back as the same code, or else the code."""
    if amount == default:
        return None
    if amount.isascii() and amount.replace(".", "", 1).isdigit() and len(amount) < 16:
        number = float(amount)
        if repr(number).removesuffix(".0") == amount:
            return number if "." in amount else int(amount)
    return amount


def degrees(radians: ArrayLike) -> Any:
    """Returns round degrees, unless they read back as other angles: a crowd magnifies any error."""
    near = np.degrees(radians)
    below, above = np.nextafter(near, -np.inf), np.nextafter(near, np.inf)
    options = [near.round(9), near, below, above]
    return np.select([np.radians(option) == radians for option in options], options, near).tolist()
