"""A stream that fills a corridor goes round a bend."""

import math
from typing import NamedTuple

import numpy as np

from hanibal.sim_core.base.arrays import Floats

from . import measures
from .experiments import Result
from .setups import Setup, Simulator, Tracks

_FLOW = 1.0  # people a second, for each metre of width
_SECONDS = 25
_LENGTH = 10  # metres of corridor on either side


class Bend(NamedTuple):
    """The stream comes along -Y of the X axis, and turns left at the origin. A negative angle mirrors it."""

    width: float
    degrees: float
    inner_radius: float = 0.0

    @property
    def name(self) -> str:
        curve = f" round {self.inner_radius} m" if self.inner_radius else ""
        return f"Bend of {self.degrees}°{curve}, {self.width} m wide"

    @property
    def mirror(self) -> Floats:
        return np.array([1, math.copysign(1, self.degrees)])

    def exit_frame(self) -> tuple[Floats, Floats, Floats]:
        """Returns where the inner wall comes out of the bend, and the unit vectors onwards and outwards."""
        angle = math.radians(abs(self.degrees))
        outwards = np.array([math.sin(angle), -math.cos(angle)])
        start = self.inner_radius * (np.array([0, 1]) + outwards)
        return start, np.array([math.cos(angle), math.sin(angle)]), outwards


BENDS = (Bend(3, 90), Bend(2, -90), Bend(5, 90), Bend(3, 45), Bend(3, -135), Bend(3, 180), Bend(3, 90, 3))


def layout(bend: Bend, seed: int, flow: float = _FLOW) -> Setup:
    angle, width, radius = math.radians(abs(bend.degrees)), bend.width, bend.inner_radius
    sides = math.ceil(angle / (math.pi / 18 if radius else math.pi / 2) - 1e-9)
    angles = angle * (np.arange(sides) + 0.5) / sides
    mitres = np.column_stack([np.sin(angles), -np.cos(angles)]) / math.cos(angle / sides / 2)
    start, onwards, outwards = bend.exit_frame()
    end = start + _LENGTH * onwards
    inner = np.vstack([[-_LENGTH - 1, 0], [0, radius] + radius * mitres[: sides if radius else 1], end])
    outer = np.vstack(
        [[-_LENGTH - 1, -width], [0, radius] + (radius + width) * mitres, end + width * outwards]
    )
    way_out = np.array([end, end + width * outwards, end + width * outwards - onwards, end - onwards])
    count = round(flow * width * _SECONDS)
    # Steps of the golden ratio spread them evenly across the corridor.
    across = (np.random.default_rng(seed).random() + 0.618 * np.arange(count)) % 1
    starts = np.column_stack([np.full(count, -_LENGTH), -0.3 - (width - 0.6) * across])
    walls = [(np.vstack([inner, outer[::-1], inner[:1]]) * bend.mirror).tolist()]
    exits = [{"polygon": (way_out * bend.mirror).tolist()}]
    entries = np.arange(count) / (flow * width)
    return Setup(walls, exits, starts * bend.mirror, _SECONDS + 60, entries=entries)


def round_a_bend(simulate: Simulator, seed: int, bend: Bend) -> list[Result]:
    tracks = simulate(layout(bend, seed), seed)
    tracks = tracks._replace(position=tracks.position * bend.mirror)
    frames = slice(round(15 * tracks.fps), round((_SECONDS + 5) * tracks.fps))
    speed = measures.density_and_speed(tracks, (-2, -bend.width, 0, 0), frames)[1]
    # 1.8 m of a corridor of 3 m, scaled by the width that bodies' centres can reach.
    least_band = 1.8 * (bend.width - 0.4) / 2.6
    return [
        Result(f"{bend.name}: m/s before it", speed, least=0.9),
        Result(f"{bend.name}: metres in use 2 m after it", _band_after(tracks, bend), least=least_band),
        Result(f"{bend.name}: longest stand, s", measures.longest_stand(tracks), most=1),
    ]


def _band_after(tracks: Tracks, bend: Bend) -> float:
    """Returns the width of the band in which the middle nine tenths of them pass, by their centres."""
    start, onwards, outwards = bend.exit_frame()
    along, across = (tracks.position - start) @ onwards - 2, (tracks.position - start) @ outwards
    passes = (along[:-1] < 0) & (along[1:] >= 0) & (across[1:] > 0)
    return float(np.ptp(np.quantile(across[1:][passes], [0.05, 0.95])))
