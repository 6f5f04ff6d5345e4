"""The bodies and senses that a brain can choose, and the properties that come with each."""

import dataclasses

from ..base.values import BODY_PROPERTIES, Property, Range, Type

WALKER, POINT_MASS, KINEMATIC = "walker", "point_mass", "kinematic"
FLIER, SWIMMER, BALL, VEHICLE, ITEM = "flier", "swimmer", "ball", "vehicle", "item"
WAITS = ("nothing", "stop", "vehicle", "light", "room", "gap")  # what a vehicle may wait for
VISIONS = ("everything", "range", "cone", "frustum")


def _number_property(
    default: float, slider: tuple[float, float], unit: str, note: str, cap: tuple[float, float] = (0, 1e6)
) -> Property:
    return Property(Type.NUMBER, default, range=Range(*slider), unit=unit, note=note, cap=Range(*cap))


def _with_defaults(**defaults: float) -> dict[str, Property]:
    """Returns properties that every agent has, with other default values."""
    return {
        name: dataclasses.replace(BODY_PROPERTIES[name], default=default)
        for name, default in defaults.items()
    }


def _starts_in_air_property(in_air: bool) -> Property:
    return Property(Type.BOOLEAN, in_air, note="It is born where it is emitted, not on the ground below")


def _max_pitch_property(degrees: float) -> Property:
    return _number_property(degrees, (5, 89), "°", "It never climbs or dives more steeply", (0, 89))


BODIES: dict[str, dict[str, Property]] = {
    WALKER: {},
    POINT_MASS: {
        "mass": _number_property(
            1.0, (0.1, 100), "kg", "The heavier, the less its force turns it", (1e-6, 1e6)
        ),
        "max_force": _number_property(4.0, (0, 100), "N", "The most with which it steers"),
        "starts_in_air": _starts_in_air_property(False),
    },
    KINEMATIC: {"max_pitch": _max_pitch_property(60.0), "starts_in_air": _starts_in_air_property(False)},
    FLIER: {
        **_with_defaults(radius=0.15, max_speed=30.0, max_acceleration=8.0),
        "speed": dataclasses.replace(BODY_PROPERTIES["speed"], default=9.0, range=Range(0.0, 30.0)),
        "min_speed": _number_property(3.0, (0, 15), "m/s", "It flies no slower, except to land", (0, 100)),
        "max_bank": _number_property(65.0, (10, 85), "°", "How far it rolls into a turn", (1, 85)),
        "max_pitch": _max_pitch_property(45.0),
        "starts_in_air": _starts_in_air_property(True),
    },
    SWIMMER: {**_with_defaults(speed=1.0, radius=0.1), "max_pitch": _max_pitch_property(35.0)},
    BALL: {
        **_with_defaults(radius=0.1, max_speed=60.0),
        "bounciness": _number_property(
            0.7, (0, 1), "", "The share of its speed that a bounce gives back", (0, 1)
        ),
        "rolling_drag": _number_property(0.6, (0, 5), "m/s²", "How quickly it rolls to a stop"),
    },
    VEHICLE: {
        **_with_defaults(max_speed=100.0, radius=0.9),
        "speed": dataclasses.replace(
            BODY_PROPERTIES["speed"], default=70.0, range=Range(0.0, 70.0), note="It drives no faster"
        ),
        "speed_factor": _number_property(
            1.0, (0, 2), "", "The share of a lane's limit at which it likes to drive", (0, 5)
        ),
        "time_gap": _number_property(1.1, (0.5, 3), "s", "How far it keeps behind another", (0.3, 10)),
        "acceleration": _number_property(2.0, (0.5, 4), "m/s²", "How briskly a car pulls away", (0.1, 10)),
        "braking": _number_property(2.1, (1, 4), "m/s²", "How hard it likes to brake", (0.5, 4)),
        "waits_for": Property(Type.TEXT, WAITS[0], WAITS, hidden=True, note="Why it stands"),
    },
    ITEM: {
        **_with_defaults(max_speed=0.0),
        "hands": _number_property(0, (0, 2), "", "How many it takes. At 0, its size decides", (0, 2)),
        "chance": _number_property(
            1, (0, 1), "", "The share of the agents it rides who are born with it", (0, 1)
        ),
    },
}

SENSES: dict[str, dict[str, Property]] = {
    "sight": {
        "vision": Property(Type.TEXT, "cone", VISIONS, note="The shape of what it sees"),
        "sight_range": _number_property(30.0, (0, 200), "m", "How far it sees"),
        "sight_angle": _number_property(180.0, (0, 360), "°", "How wide its cone or frustum is", (0, 360)),
        "sight_height": _number_property(120.0, (0, 180), "°", "How tall its frustum is", (0, 180)),
        "sees_through": Property(Type.BOOLEAN, False, note="The set hides nothing from it"),
    },
    "hearing": {
        "hearing": _number_property(0.01, (0.001, 1), "", "The faintest sound that it hears", (1e-9, 1e9)),
        "sound": _number_property(0.0, (0, 10), "", "How loud it is, from 1 m away"),
    },
    "memory": {
        "short_memory": _number_property(5.0, (0, 60), "s", "How long it remembers what it sensed briefly"),
        "long_memory": _number_property(120.0, (0, 600), "s", "How long it remembers what it has learnt"),
        "learning_time": _number_property(2.0, (0, 30), "s", "It has learnt what it has sensed for so long"),
    },
    "places": {
        "place_size": _number_property(2.0, (0.5, 20), "m", "The side of a square of its map", (0.01, 1e6)),
    },
}

# The properties that a goal brain adds to its agents.
GOAL_PROPERTIES = {
    "target": Property(Type.ENTITY, "", hidden=True),
    "goal_speed": Property(Type.NUMBER, 0.0, hidden=True),
    "goal_reach": _number_property(
        0.8, (0.1, 5), "m", "From here it has reached its target, and can fight or kill it"
    ),
    "fight_time": _number_property(2.0, (0, 10), "s", "It wins no fight sooner"),
    "prowess": _number_property(0.5, (0, 5), "", "After that, how many times a second it would win"),
    "claim_order": _number_property(
        0.0, (-10, 10), "", "Of several who claim or kill at once, the lowest", (-1e9, 1e9)
    ),
}


def merge_declaration(built_in: Property, declared: Property) -> Property:
    """Returns a built-in property overridden by a brain's declaration of it. A built-in cap stays."""
    if declared.type is not built_in.type:
        return built_in
    fields = ("range", "unit", "note", "hidden", "id")
    overrides = {name: getattr(declared, name) for name in fields if getattr(declared, name)}
    cap = built_in.cap or declared.cap
    return dataclasses.replace(
        built_in, **overrides, default=declared.default, automatic=declared.automatic, cap=cap
    )
