"""The measurements, in metres, that tell the two figures apart."""

from dataclasses import dataclass
from typing import NamedTuple


class Slice(NamedTuple):
    """A level cut through the trunk or head."""

    z: float
    half_width: float
    front: float  # y
    back: float  # y


class Girth(NamedTuple):
    """A cut across a limb, and the material of the stretch that leads to it."""

    along: float  # from the shoulder or hip joint
    half_width: float
    half_depth: float
    material: str
    outward: float = 0.0
    backward: float = 0.0


@dataclass(frozen=True)
class Figure:
    # Seat, under the hem, hem, waist, ribs, armpit, chest, shoulders, neckline, neck, top of the neck.
    trunk: tuple[Slice, ...]
    arm: tuple[Girth, ...]
    leg: tuple[Girth, ...]
    hand_scale: float
    shoe_width: float
    jaw_scale: float
    nose_length: float
    brow_thickness: float
    hair: tuple[Slice, ...]
    hairline: tuple[float, ...]  # heights, from the middle of the forehead round the left to the nape
    fringe_sweep: float  # how much lower the fringe hangs on the right
    has_jacket: bool
    has_ponytail: bool


MAN = Figure(
    trunk=(
        Slice(0.885, 0.168, -0.088, 0.112),
        Slice(0.955, 0.160, -0.098, 0.108),
        Slice(0.935, 0.178, -0.110, 0.126),
        Slice(1.070, 0.160, -0.112, 0.100),
        Slice(1.200, 0.168, -0.122, 0.110),
        Slice(1.295, 0.174, -0.126, 0.122),
        Slice(1.385, 0.186, -0.106, 0.120),
        Slice(1.446, 0.192, -0.074, 0.096),
        Slice(1.490, 0.068, -0.052, 0.074),
        Slice(1.492, 0.054, -0.043, 0.063),
        Slice(1.590, 0.050, -0.050, 0.056),
    ),
    arm=(
        Girth(0.062, 0.050, 0.064, "top", 0.006),
        Girth(0.160, 0.050, 0.057, "top"),
        Girth(0.245, 0.045, 0.049, "top"),
        Girth(0.290, 0.044, 0.047, "top"),
        Girth(0.340, 0.044, 0.047, "top"),
        Girth(0.515, 0.033, 0.037, "top"),
        Girth(0.510, 0.022, 0.028, "top"),
    ),
    leg=(
        Girth(0.125, 0.081, 0.094, "trousers", 0.005, 0.004),
        Girth(0.250, 0.072, 0.081, "trousers", 0.004, -0.005),
        Girth(0.365, 0.060, 0.065, "trousers", 0.0, -0.010),
        Girth(0.420, 0.057, 0.062, "trousers", 0.0, -0.012),
        Girth(0.475, 0.055, 0.060, "trousers", 0.0, -0.004),
        Girth(0.580, 0.056, 0.063, "trousers", 0.0, 0.006),
        Girth(0.815, 0.044, 0.050, "trousers"),
        Girth(0.810, 0.030, 0.035, "trousers"),
        Girth(0.865, 0.029, 0.035, "trousers"),
    ),
    hand_scale=1.0,
    shoe_width=0.05,
    jaw_scale=1.0,
    nose_length=0.024,
    brow_thickness=0.007,
    hair=(
        Slice(1.565, 0.060, -0.090, 0.074),
        Slice(1.620, 0.083, -0.100, 0.104),
        Slice(1.680, 0.088, -0.106, 0.112),
        Slice(1.725, 0.082, -0.120, 0.098),
        Slice(1.756, 0.056, -0.098, 0.060),
    ),
    hairline=(1.698, 1.700, 1.700, 1.668, 1.618, 1.655, 1.595, 1.572, 1.568),
    fringe_sweep=0.006,
    has_jacket=True,
    has_ponytail=False,
)

WOMAN = Figure(
    trunk=(
        Slice(0.895, 0.176, -0.080, 0.122),
        Slice(1.005, 0.148, -0.084, 0.096),
        Slice(0.990, 0.164, -0.096, 0.112),
        Slice(1.105, 0.120, -0.084, 0.072),
        Slice(1.235, 0.138, -0.112, 0.082),
        Slice(1.295, 0.146, -0.128, 0.092),
        Slice(1.375, 0.160, -0.098, 0.096),
        Slice(1.428, 0.176, -0.064, 0.078),
        Slice(1.456, 0.080, -0.054, 0.064),
        Slice(1.490, 0.045, -0.033, 0.054),
        Slice(1.590, 0.041, -0.042, 0.048),
    ),
    arm=(
        Girth(0.058, 0.041, 0.051, "top", -0.002),
        Girth(0.185, 0.041, 0.046, "top", -0.002),
        Girth(0.182, 0.034, 0.039, "top", -0.002),
        Girth(0.250, 0.031, 0.034, "skin"),
        Girth(0.290, 0.030, 0.032, "skin"),
        Girth(0.345, 0.032, 0.035, "skin"),
        Girth(0.510, 0.018, 0.023, "skin"),
    ),
    leg=(
        Girth(0.120, 0.084, 0.092, "trousers", 0.006, 0.008),
        Girth(0.245, 0.070, 0.077, "trousers", 0.003, -0.004),
        Girth(0.365, 0.052, 0.056, "trousers", 0.0, -0.010),
        Girth(0.420, 0.047, 0.052, "trousers", 0.0, -0.012),
        Girth(0.475, 0.046, 0.050, "trousers", 0.0, -0.004),
        Girth(0.570, 0.049, 0.056, "trousers", 0.0, 0.008),
        Girth(0.765, 0.033, 0.037, "trousers"),
        Girth(0.762, 0.026, 0.030, "trousers"),
        Girth(0.865, 0.024, 0.030, "skin"),
    ),
    hand_scale=0.87,
    shoe_width=0.043,
    jaw_scale=0.88,
    nose_length=0.018,
    brow_thickness=0.004,
    hair=(
        Slice(1.565, 0.062, -0.090, 0.076),
        Slice(1.620, 0.086, -0.102, 0.106),
        Slice(1.680, 0.091, -0.110, 0.114),
        Slice(1.720, 0.080, -0.102, 0.100),
        Slice(1.748, 0.050, -0.064, 0.064),
    ),
    hairline=(1.692, 1.690, 1.672, 1.640, 1.604, 1.640, 1.590, 1.574, 1.570),
    fringe_sweep=0.014,
    has_jacket=False,
    has_ponytail=True,
)

FIGURES = {"man": MAN, "woman": WOMAN}
