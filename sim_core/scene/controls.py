"""The data of each kind of control. Each is a shape of 1 m, which its transform places in the scene."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from ..base import limits
from ..base.arrays import Array, Floats
from ..base.values import Property, Range, Type
from .settings import REQUIRED, Unit, setting

CHANNELS = ("red", "green", "blue", "alpha", "brightness")
_WRAPS = {"none": "Nothing: all is 0", "clamp": "Its edge goes on", "repeat": "It repeats"}
_RESPONSES = {
    "flee": "They start, and run to the best exit. With none, they run away",
    "gather": "They stand round it in rings, and watch",
}
_ZONE_SHAPES = {"box": "With corners, along its own axes", "sphere": "Round, and stretched by its scale"}
_ZONE_EFFECTS = {
    "trigger": "It only runs its code on those who enter and leave",
    "attract": "It draws agents in",
    "repel": "It pushes agents away",
    "keep_out": "Agents go round it, and those inside walk out",
    "remove": "Agents inside leave the shot",
}


@dataclass(frozen=True, eq=False)
class TransformSamples:
    """A control's transform samples; one if it is still. Shear, scale, rotation, position apply in turn."""

    frames: Floats
    position: Floats  # samples x 3, as are the rest
    rotation: Floats  # XYZ Euler angles
    scale: Floats
    shear: Floats  # x by y, x by z, y by z: what a stretched parent does to a turned child


@dataclass(frozen=True, eq=False)
class Picture:
    # Images x rows x columns x 4, the bottom row first: bytes, or floats where 1 is white.
    pixels: Array
    first_frame: int = 1  # of a sequence, which has an image for each frame
    # Its files, where any lies outside the folder of its scene file. They are linked, and never packed.
    links: tuple[Path, ...] = ()


@dataclass(frozen=True)
class ParameterMap:
    picture: Picture
    wrap: str = setting("clamp", "Outside", "What lies beyond its edge", choices=_WRAPS, stored_as="map_wrap")


@dataclass(frozen=True, eq=False)
class VectorField:
    resolution: tuple[int, int]  # columns and rows
    strokes: tuple[Floats, ...]  # in the set, as they lie at the first sample
    vectors: Floats | None  # instead: rows x columns x 3, the bottom row first
    wrap: str = setting(
        "none", "Outside", "What lies beyond its edge", choices=_WRAPS, stored_as="field_wrap"
    )


@dataclass(frozen=True)
class SampleMap:
    picture: Picture
    count: int = setting(100, "Points", "How many", low=1, high=limits.AGENTS)
    spacing: float = setting(0.6, "Spacing", "The least distance between two points", unit=Unit.LENGTH)


@dataclass(frozen=True, eq=False)
class Steered:
    curve: Floats | None


@dataclass(frozen=True)
class Zone:
    enter: str
    leave: str
    shape: str = setting("box", "Shape", "The room that it takes up", choices=_ZONE_SHAPES)
    effect: str = setting("trigger", "Effect", "What it does to agents", choices=_ZONE_EFFECTS)


@dataclass(frozen=True, eq=False)
class Guide:
    curve: Floats  # closed if it ends where it starts


def _frame_setting() -> Any:
    return setting(
        REQUIRED,
        "Frame",
        "The frame on which it goes off",
        low=-limits.FRAME_NUMBER,
        high=limits.FRAME_NUMBER,
        unit=Unit.FRAME,
        can_vary=True,
    )


@dataclass(frozen=True)
class Alarm:
    exits: tuple[str, ...]  # targets; with none, all that remove or respawn
    response: str = setting("flee", "Response", "What those who notice it do", choices=_RESPONSES)
    frame: int = _frame_setting()
    lasts: float = setting(
        30,
        "Lasts",
        "After so many seconds they calm down, one by one, and go on",
        low=0,
        high=limits.SECONDS,
        unit=Unit.SECONDS,
    )
    clip: str | None = setting(None, "Clip", "What those who stand and watch it play. With none, a mix")


@dataclass(frozen=True)
class Blast:
    frame: int = _frame_setting()
    # It is no parameter, since the senses take an entity with a property "radius" for a body of that size.
    radius: float = setting(
        5, "Radius", "Everyone within this distance is thrown", unit=Unit.LENGTH, can_vary=True
    )
    walls_shield: bool = setting(
        False, "Walls Shield", "Spare those whom a wall or a floor hides from it, from head to knee"
    )


Form: TypeAlias = ParameterMap | VectorField | SampleMap | Steered | Zone | Guide | Alarm | Blast
Kind: TypeAlias = Literal["map", "field", "sample_map", "steered", "zone", "guide", "alarm", "blast"]

KINDS: dict[type, Kind] = {
    ParameterMap: "map",
    VectorField: "field",
    SampleMap: "sample_map",
    Steered: "steered",
    Zone: "zone",
    Guide: "guide",
    Alarm: "alarm",
    Blast: "blast",
}
FORMS = {kind: form for form, kind in KINDS.items()}


def _number_property(
    default: float, slider: tuple[float, float], unit: str, note: str, **more: Any
) -> Property:
    return Property(Type.NUMBER, default, range=Range(*slider), unit=unit, note=note, **more)


_SHARE, _NOT_NEGATIVE = Range(0.0, 1.0), Range(0.0, 1e6)
_STRENGTH = _number_property(
    1.0, (0, 1), "", "How far it turns walkers. At 0, only brains read it", cap=_SHARE
)

# The properties that each kind has. Like any other, they can be keyed, and changed by code.
CONTROL_PARAMETERS: dict[Kind, dict[str, Property]] = {
    "map": {
        "low": _number_property(0.0, (-10, 10), "", "What black stands for"),
        "high": _number_property(1.0, (-10, 10), "", "What white stands for"),
    },
    "field": {"strength": _STRENGTH},
    "sample_map": {},
    "steered": {
        "speed": _number_property(1.4, (0, 10), "m/s", "Along its curve, or when driven by the keyboard"),
        "covered": _number_property(0.0, (0, 100), "m", "How far along its curve it is", hidden=True),
    },
    "zone": {
        "active": Property(Type.BOOLEAN, True, note="While off, it has no effect"),
        "strength": _number_property(
            1.5, (0, 5), "m/s", "How hard it attracts or repels", cap=Range(0.0, 100.0)
        ),
        "reach": _number_property(3.0, (0, 30), "m", "How far outside it is felt", cap=_NOT_NEGATIVE),
        "count": _number_property(0.0, (0, 100), "", "How many who heed it are inside", hidden=True),
    },
    "guide": {
        "width": _number_property(2.0, (0, 20), "m", "Walkers keep within it", cap=_NOT_NEGATIVE),
        "reach": _number_property(
            1.0, (0, 20), "m", "From how far beside it walkers are drawn in", cap=_NOT_NEGATIVE
        ),
        "strength": _STRENGTH,
    },
    "alarm": {
        "reach": _number_property(
            20.0, (0, 100), "m", "From how far it is noticed. Behind a wall, a quarter", cap=Range(0.0, 1e4)
        ),
        "contagion": _number_property(
            5.0, (0, 15), "m", "From how far one who reacts alarms another", cap=Range(0.0, 100.0)
        ),
        "share": _number_property(1.0, (0, 1), "", "The share who react. The others only look", cap=_SHARE),
        "pace": _number_property(
            1.0,
            (0.2, 2),
            "",
            "Their speed: 1 is a run when they flee, and a walk when they gather",
            cap=Range(0.01, 20.0),
        ),
        "distance": _number_property(
            4.0, (0.5, 20), "m", "How near they come to it, as they pass or watch", cap=Range(0.0, 200.0)
        ),
    },
    "blast": {
        "strength": _number_property(
            1.0, (0.1, 4), "", "How far it throws: twice as much, twice as far", cap=Range(0.0, 20.0)
        ),
        "get_up": _number_property(
            0.0, (0, 1), "", "The share who get up again, mostly of those near its edge", cap=_SHARE
        ),
        "down_for": _number_property(
            3.0, (0, 20), "s", "About how long those who get up stay down", cap=Range(0.0, limits.SECONDS)
        ),
        "stagger": _number_property(
            0.0, (0, 10), "m", "How far beyond its radius people stagger", cap=Range(0.0, 1e4)
        ),
    },
}


def control_label(kind: str) -> str:
    """Returns what messages call a kind of control."""
    phrases = {"map": "parameter map", "field": "vector field", "steered": "steered entity"}
    return phrases.get(kind, kind.replace("_", " "))
