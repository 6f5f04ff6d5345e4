"""Declares a plain setting once, as a field of the frozen model.

    friends: float = setting(0, "Friends", "The share who walk together", unit=Unit.SHARE)

All else follows from that line: the scene file's reader and writer (scene_file/common/settings.py), the
Director's bounds (parameters.py), and in the add-on the Blender property and its exchange
(properties/declared.py), the sidebar's field and the keyword in `api`.
"""

import dataclasses
import enum
import functools
import math
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ..base import limits
from ..base.values import Range

SettingValue: TypeAlias = float | str | None
REQUIRED: Any = dataclasses.MISSING  # the default of a setting that a scene file must give


class Unit(enum.Enum):
    NONE = enum.auto()
    SHARE = enum.auto()  # from 0 to 1, with a slider
    SECONDS = enum.auto()
    FRAME = enum.auto()  # a frame's number, not a count of frames
    ANGLE = enum.auto()  # degrees in files, `api` and the declaration; radians in the model
    DEGREES = enum.auto()  # an angle that is in degrees in the model too
    LENGTH = enum.auto()  # metres in files and the model; Blender's units in a .blend and `api`
    METRES = enum.auto()  # a length that is in metres everywhere, and only shown in Blender's units
    SPEED = enum.auto()  # likewise, in metres a second
    AMOUNT = enum.auto()  # text: a number, or code that gives one; Blender's field is empty for the default


_RANGE_OF_UNIT = {Unit.SHARE: (0, 1), Unit.LENGTH: (0, limits.METRES)}


@dataclass(frozen=True)
class Setting:
    """A declaration, as `settings_in` lists it. Its default and range are in a scene file's units."""

    default: Any
    label: str
    tooltip: str
    low: float | None
    high: float | None
    unit: Unit
    choices: Mapping[str, str]
    can_vary: bool
    key: str
    stored_as: str
    name: str = ""  # of its field
    kind: type = float
    is_optional: bool = False

    @property
    def bounds(self) -> Range:
        """Returns its range, where an open end is as far as a number of its type can go."""
        widest = limits.WHOLE_NUMBER if self.kind is int else limits.NUMBER
        return Range(-widest if self.low is None else self.low, widest if self.high is None else self.high)

    def model_value(self, typed: Any) -> Any:
        """Converts a value from a scene file's units to the model's."""
        return math.radians(typed) if self.unit is Unit.ANGLE and isinstance(typed, int | float) else typed


def setting(
    default: SettingValue,
    label: str,
    tooltip: str,
    *,
    low: float | None = None,
    high: float | None = None,
    unit: Unit = Unit.NONE,
    choices: Mapping[str, str] | None = None,
    can_vary: bool = False,
    key: str = "",
    stored_as: str = "",
) -> Any:
    """Returns a keyword-only dataclass field that carries a setting's declaration.

    The field's annotation is its type: float, int, bool or str, and `| None` if it can be left unset.
    mypy takes it for an ordinary field, so put it last, or make the dataclass `kw_only`.
    Unless `low` or `high` is given, a share runs from 0 to 1, and a length from 0 to `limits.METRES`.
    `choices` maps each allowed text to its tooltip. A .blend stores a choice's position: add new ones last.
    `can_vary` offers a number of an emitter or a control to the Director.
    `key` is its name in scene files and `api`, and `stored_as` in Blender, where these are not the field's.
    """
    if low is None and high is None:
        low, high = _RANGE_OF_UNIT.get(unit, (None, None))
    declared = Setting(default, label, tooltip, low, high, unit, choices or {}, can_vary, key, stored_as)
    return field(default=declared.model_value(default), kw_only=True, metadata={Setting: declared})


@functools.cache
def settings_in(model: type) -> Mapping[str, Setting]:
    """Returns the settings that a dataclass declares, in order, by their keys in a scene file."""
    found = {}
    for member in dataclasses.fields(model):
        if declared := member.metadata.get(Setting):
            kind, *none = typing.get_args(member.type) or [member.type]
            key, stored_as = declared.key or member.name, declared.stored_as or member.name
            found[key] = dataclasses.replace(
                declared, name=member.name, key=key, stored_as=stored_as, kind=kind, is_optional=bool(none)
            )
    return found
