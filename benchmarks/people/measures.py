"""Figures from tracks, the same for recorded and simulated people. They share no code with the simulation."""

import math

import numpy as np

from hanibal.sim_core.base.arrays import Bools, Floats

from .setups import Setup, Tracks

Area = tuple[float, float, float, float]  # x0, y0, x1, y1


def velocities(tracks: Tracks, seconds: float = 0.4) -> Floats:
    """Frames x people x 2, each over that long a time round its frame."""
    half = max(round(seconds * tracks.fps / 2), 1)
    velocity = np.full_like(tracks.position, np.nan)
    velocity[half:-half] = (
        (tracks.position[2 * half :] - tracks.position[: -2 * half]) * tracks.fps / (2 * half)
    )
    return velocity


def passing_times(tracks: Tracks, axis: int, line: float) -> Floats:
    """The seconds at which people first pass a line across an axis, either way; sorted."""
    offset = tracks.position[..., axis] - line
    passes = (offset[:-1] * offset[1:] <= 0) & (offset[:-1] != 0)
    return np.sort(passes.argmax(axis=0)[passes.any(axis=0)] + 0.5) / tracks.fps


def flow(tracks: Tracks, axis: int, line: float, trim: float = 0.0) -> float:
    """People a second, without that share of the first and of the last. It is 0 if too few ever pass."""
    times, count = passing_times(tracks, axis, line), tracks.position.shape[1]
    first, last = round(trim * count), count - 1 - round(trim * count)
    return (last - first) / float(times[last] - times[first]) if last < len(times) else 0.0


def steady_frames(tracks: Tracks, axis: int, line: float) -> slice:
    """From when three tenths of those who pass a line have done so, until eight tenths have."""
    start, stop = np.quantile(passing_times(tracks, axis, line), [0.3, 0.8]) * tracks.fps
    return slice(round(start), round(stop))


def density_and_speed(tracks: Tracks, area: Area, frames: slice) -> tuple[float, float]:
    is_inside = _inside(tracks.position[frames], area)
    density = is_inside.sum(axis=1).mean() / ((area[2] - area[0]) * (area[3] - area[1]))
    return float(density), float(np.nanmean(np.hypot(*velocities(tracks)[frames][is_inside].T)))


def lane_order(tracks: Tracks, area: Area, frames: slice, *, shuffled: bool = False) -> float:
    """1 where all who share a person's strip along X, 0.5 m wide, go the same way; 0 where half do."""
    random, orders = np.random.default_rng(0), []
    eastbound = np.sign(np.nansum(np.diff(tracks.position[..., 0], axis=0), axis=0))
    for places in tracks.position[frames][:: round(tracks.fps)]:
        is_inside = _inside(places, area)
        y, way = places[is_inside, 1], eastbound[is_inside]
        way = random.permutation(way) if shuffled else way
        shares_strip = (np.abs(y[:, None] - y) < 0.25) & ~np.eye(len(y), dtype=bool)
        others = shares_strip.sum(axis=1)
        orders.append((way * (shares_strip @ way))[others > 0] / others[others > 0])
    return float(np.concatenate(orders).mean())


def last_arrival(tracks: Tracks) -> float:
    """Seconds; infinite if somebody is still on the way at the end."""
    last = int(np.flatnonzero(np.isfinite(tracks.position[..., 0]).sum(axis=1))[-1])
    return math.inf if last == len(tracks.position) - 1 else last / tracks.fps


def longest_stand(tracks: Tracks) -> float:
    """The most seconds for which anyone stays below 0.1 m/s."""
    is_standing = np.linalg.norm(velocities(tracks, 1.0), axis=2) < 0.1
    total = is_standing.cumsum(axis=0)
    return float((total - np.maximum.accumulate(np.where(is_standing, 0, total))).max() / tracks.fps)


def nearest_neighbours(tracks: Tracks, every: int = 1) -> Floats:
    """Frames x people: metres between centres; NaN for whoever is not there."""
    nearest = np.full(tracks.position[::every].shape[:2], np.nan)
    for frame, places in enumerate(tracks.position[::every]):
        is_there = np.isfinite(places[:, 0])
        points = places[is_there] @ np.array([1, 1j])
        distance = np.abs(points[:, None] - points)
        np.fill_diagonal(distance, np.inf)
        nearest[frame, is_there] = distance.min(axis=1, initial=np.inf)
    return nearest


def wall_clearance(tracks: Tracks, setup: Setup) -> float:
    """The least distance from anyone's centre to a wall."""
    points, least = tracks.position[np.isfinite(tracks.position[..., 0])], math.inf
    for wall in map(np.array, setup.walls):
        for start, along in zip(wall[:-1], np.diff(wall, axis=0), strict=True):
            share = ((points - start) @ along / (along @ along)).clip(0, 1)
            least = min(least, float(np.hypot(*(points - start - share[:, None] * along).T).min()))
    return least


def heading_reversals(tracks: Tracks) -> Floats:
    """For each person, how often a second a turn of over 3° in 1/6 s is followed at once by one back."""
    assert tracks.heading is not None
    turns = np.diff(tracks.heading[:: round(tracks.fps / 6)], axis=0)
    way = np.where(np.abs(turns) > math.radians(3), np.sign(turns), 0)
    return (way[1:] * way[:-1] < 0).sum(axis=0) / np.maximum(np.isfinite(turns).sum(axis=0) / 6, 1)


def jitter(tracks: Tracks) -> Floats:
    """For each person, the root mean square in m/s by which the velocity strays from its mean over 1 s."""
    squares = ((velocities(tracks, 0) - velocities(tracks, 1.0)) ** 2).sum(axis=2)
    return np.sqrt(np.nansum(squares, axis=0) / np.maximum(np.isfinite(squares).sum(axis=0), 1))


def _inside(places: Floats, area: Area) -> Bools:
    x, y = places[..., 0], places[..., 1]
    return (x > area[0]) & (x < area[2]) & (y > area[1]) & (y < area[3])
