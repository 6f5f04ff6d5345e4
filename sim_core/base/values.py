"""The types of the brain language, and the properties that hold their values."""

import enum
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias


class Type(enum.Enum):
    """A type of the brain language. Its value is what files and feature sets call it."""

    NUMBER = "number"
    BOOLEAN = "boolean"
    VECTOR = "vector"
    MATRIX = "matrix"
    TEXT = "text"
    ENTITY = "entity"
    # A name in quotes, checked before the bake. Only a function's parameter has one of these.
    GROUP = "group"
    EMITTER = "emitter"
    STATE = "state"
    MAP = "map"
    FIELD = "field"
    SAMPLE_MAP = "sample_map"
    ZONE = "zone"
    GUIDE = "guide"
    CLIP = "clip"
    NOTHING = "nothing"

    @property
    def phrase(self) -> str:
        """Returns the words by which messages name the type, such as "a number"."""
        special = {"boolean": "True or False", "text": "text", "nothing": "an action"}
        noun = self.value.replace("_", " ")
        return special.get(noun) or f"{'an' if noun[0] == 'e' else 'a'} {noun}"


CONTROL_NAME_TYPES = (Type.MAP, Type.FIELD, Type.SAMPLE_MAP, Type.ZONE, Type.GUIDE)
NAME_TYPES = (Type.GROUP, Type.EMITTER, Type.STATE, Type.CLIP, *CONTROL_NAME_TYPES)


class Range(NamedTuple):
    min: float
    max: float


# A Range has each agent draw its own number. A vector has 3 numbers, and a matrix 16, row by row.
# An entity is given by its name; "" is nobody.
Value: TypeAlias = bool | float | Range | tuple[float, ...] | str


@dataclass(frozen=True)
class Normal:
    mean: float
    deviation: float
    ends: Range  # no draw lies beyond


@dataclass(frozen=True)
class OneOf:
    options: tuple[Value, ...]
    weights: tuple[float, ...]


@dataclass(frozen=True)
class Mapped:
    """A value that is read from a parameter map, at the position where the agent is born."""

    map: str
    channel: str | None  # None: the colour, as a vector
    ends: Range | None  # what black and white stand for, instead of the map's own
    options: tuple[Value, ...]  # instead: one for each of as many bands from black to white


# Besides a Range, these give each of an emitter's agents a value of its own.
Distribution: TypeAlias = Normal | OneOf | Mapped

IDENTITY = tuple(float(row == column) for row in range(4) for column in range(4))
BLANK_VALUES: dict[Type, Value] = {
    Type.NUMBER: 0.0,
    Type.BOOLEAN: False,
    Type.VECTOR: (0.0, 0.0, 0.0),
    Type.MATRIX: IDENTITY,
    Type.TEXT: "",
    Type.ENTITY: "",
}


@dataclass(frozen=True)
class Property:
    type: Type
    default: Value
    choices: tuple[str, ...] = ()  # the texts that it may hold; with none, any
    range: Range | None = None  # of its slider, not of its value
    unit: str = ""
    note: str = ""
    hidden: bool = False  # from the sidebar
    cap: Range | None = None  # whatever is written to it is brought within this
    id: str = ""  # what its random numbers go by; empty for its name
    automatic: bool = False  # of the radius: a character's own size counts instead, where it is known

    def unmet_requirement(self, value: Value | Distribution) -> str | None:
        """Returns what the value must be instead, such as "a number", or None if the property can hold it."""
        if isinstance(value, Distribution):
            return next(filter(None, map(self.unmet_requirement, example_values(value))), None)
        if type_of(value) is not (Type.TEXT if self.type is Type.ENTITY else self.type):
            return _HOW_TO_WRITE[self.type]
        if self.choices and value not in self.choices:
            return "one of " + ", ".join(f'"{choice}"' for choice in self.choices)
        return None


_HOW_TO_WRITE = {
    Type.NUMBER: "a number",
    Type.BOOLEAN: "true or false",
    Type.VECTOR: "a vector, such as [1, 0, 0]",
    Type.MATRIX: "a matrix: four rows of four numbers",
    Type.TEXT: "text in quotes",
    Type.ENTITY: "an entity's name in quotes",
}


def example_values(draw: Distribution) -> tuple[Value, ...]:
    """Returns values that stand for what a distribution can give: its options, or its range."""
    if isinstance(draw, Normal):
        return (draw.ends,)
    if isinstance(draw, OneOf) or draw.options:
        return draw.options
    return ((0.0, 0.0, 0.0) if draw.channel is None else draw.ends or 0.0,)


def type_of(value: Value) -> Type:
    if isinstance(value, bool):
        return Type.BOOLEAN
    if isinstance(value, str):
        return Type.TEXT
    if isinstance(value, tuple) and not isinstance(value, Range):
        return Type.VECTOR if len(value) == 3 else Type.MATRIX
    return Type.NUMBER


def _body_property(default: float, slider: tuple[float, float], unit: str, note: str) -> Property:
    return Property(Type.NUMBER, default, range=Range(*slider), unit=unit, note=note)


# Every agent has these, whatever its brain.
BODY_PROPERTIES = {
    "speed": _body_property(1.34, (0.0, 5.0), "m/s", "The speed that it likes"),
    "radius": Property(
        Type.NUMBER, 0.2, range=Range(0.05, 1.0), unit="m", note="Its body, seen from above", automatic=True
    ),
    "max_speed": _body_property(12.0, (0.0, 20.0), "m/s", "It never moves faster"),
    "max_acceleration": _body_property(4.0, (0.5, 20.0), "m/s²", "How hard it speeds up, brakes and swerves"),
    "turn_rate": _body_property(270.0, (30.0, 720.0), "°/s", "It never turns faster"),
    "haste": _body_property(1.0, (0.25, 3.0), "", "How little a crowd slows it, and how closely it follows"),
    "personal_space": _body_property(1.0, (0.0, 4.0), "", "How wide a berth it gives others"),
    "pace_drift": _body_property(0.0, (0.0, 0.2), "", "The share by which its pace slowly varies"),
    "line_drift": _body_property(0.0, (0.0, 10.0), "°", "How far it slowly strays from a straight line"),
    "pause_rate": _body_property(0.0, (0.0, 4.0), "", "How many times a minute it stops for a moment"),
}
# Unlike a slider's range, these limits are enforced.
BODY_LIMITS = {
    "speed": Range(0.0, 100.0),
    "radius": Range(0.001, 20.0),
    "max_speed": Range(0.0, 100.0),
    "max_acceleration": Range(0.01, 1000.0),
    "turn_rate": Range(1.0, 100_000.0),
    "haste": Range(0.05, 10.0),
    "personal_space": Range(0.0, 10.0),
    "pace_drift": Range(0.0, 0.4),
    "line_drift": Range(0.0, 30.0),
    "pause_rate": Range(0.0, 4.0),
}
