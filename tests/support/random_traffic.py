"""Seeded road networks, drawn in the ways that artists draw them, and a judge of their recordings."""

import itertools

import numpy as np

from hanibal import sim_core
from hanibal.sim_core.traffic.lights import Timetable
from hanibal.sim_core.traffic.network.build import network_of
from support.shots import scene_of

VEHICLES = {
    "car": {"vehicle": {}, "size": {"min": 0.9, "max": 1.1}},
    "bus": {"vehicle": {"length": 12, "width": 2.55, "front_axle": 3.3, "rear_axle": -2.8}},
    "bicycle": {
        "vehicle": {"length": 1.8, "width": 0.6, "front_axle": 0.55, "rear_axle": -0.55, "top_speed": 5}
    },
}
STYLES = ("crossing", "nodes", "gaps", "one_way", "roundabout", "ring_road", "motorway", "drawn")
PERSON_RADIUS = 0.2


def points_of(line):
    return np.column_stack([np.real(line), np.imag(line)]).tolist()


def arc(center, radius, start, end, count=24):
    return center + radius * np.exp(1j * np.linspace(start, end, count))


def _grid(rng, style, side):
    """Returns the lanes of a few blocks, and their junctions."""
    xs, ys = (np.cumsum(rng.uniform(55, 110, rng.integers(2, 4))) for _ in range(2))
    nodes = xs[:, None] + 1j * ys + rng.uniform(-7, 7, (len(xs), len(ys), 2)) @ [1, 1j]
    lanes = []
    for way, lines in ((1, nodes.T), (1j, nodes)):
        for number, line in enumerate(lines):
            line = [line[0] - 60 * way, *line, line[-1] + 60 * way]
            if style == "one_way":
                lanes.append({"curve": line, "direction": ("forward", "backward")[number % 2]})
            elif style == "crossing":
                # Some end on the last road that they meet, a little short of it or beyond it.
                if 0 < number < len(lines) - 1:
                    line = [*line[:-2], line[-2] + rng.uniform(-5, 3) * way]
                lanes.append({"curve": line, "direction": "both"})
            for start, end in itertools.pairwise(line) if style in ("nodes", "gaps") else ():
                gap = (end - start) / abs(end - start) * rng.uniform(6, 11) * (style == "gaps")
                lanes.append({"curve": [start + gap, end - gap], "direction": "both"})
    return lanes, list(nodes.ravel())


def _roundabout(rng, side):
    radius, arms = rng.uniform(11, 36), rng.integers(3, 6)
    lanes = [{"curve": arc(0, radius, 0, side * 2 * np.pi, 49), "speed": 9}]
    for way in np.exp(2j * np.pi * (np.arange(arms) + rng.uniform(-0.08, 0.08, arms)) / arms):
        lanes.append(
            {"curve": [way * (radius + 90), way * (radius + rng.uniform(0, 5))], "direction": "both"}
        )
    return lanes, []


def _ring_road(rng, side):
    """Returns a closed loop with square corners and streets across it, which nobody can leave."""
    width, height = rng.uniform(130, 200, 2)
    x, y = rng.uniform(0.4, 0.6, 2) * [width, height]
    curves = [[0, width, width + 1j * height, 1j * height, 0], [x, x + 1j * height], [1j * y, width + 1j * y]]
    return [{"curve": curve, "direction": "both"} for curve in curves], [x + 1j * y]


def _motorway(rng, side):
    """Returns a fast lane with a fork and a merge, a lane that ends beside it, and a bridge over all."""
    out = -1j * side * rng.uniform(25, 45)
    return [
        {"curve": [0, 520], "speed": 28},
        {"curve": [-3.5j * -side, 90 - 3.5j * -side], "speed": 25},
        {"curve": [150, 190 + out / 8, 230 + out, 230 + out * 140 / abs(out)]},
        {"curve": [290 + out * 140 / abs(out), 290 + out, 330 + out / 6, 390 + out / 50], "speed": 18},
        {"curve": [[260, -140, 0], [260, -20, 6], [260, 20, 6], [260, 140, 0]], "direction": "both"},
    ], []


def _drawn(rng, side):
    """Returns a junction in which the artist has drawn every turning."""
    gap, lanes = rng.uniform(8, 12), []
    for way in (1, 1j, -1, -1j):
        aside = 1.75j * side * way
        lanes += [
            {"curve": [100 * way + aside, gap * way + aside]},
            {"curve": [gap * way - aside, 100 * way - aside]},
        ]
        lanes.append({"curve": [gap * way + aside, -gap * way + aside]})
        for turn in (1j, -1j):
            center, angle = gap * way * (1 + turn), np.angle(-way * turn)
            lanes.append(
                {"curve": arc(center, abs(gap * way + aside - center), angle, angle - np.angle(turn), 12)}
            )
    return lanes, [0j]


def _scribbled(rng, side):
    """Returns lines that wander across each other at any angle, and end anywhere."""
    lanes = []
    for _ in range(rng.integers(3, 7)):
        headings = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.6, count := rng.integers(2, 7)))
        line = np.cumsum(np.append(0, rng.uniform(10, 70, count) * np.exp(1j * headings)))
        line += rng.uniform(-45, 45, 2) @ [1, 1j] - line.mean()
        lanes.append({"curve": line, "direction": str(rng.choice(["forward", "both"])), "exit": True})
    return lanes, []


def random_network(seed, seconds, *, people=0, fps=12, drive_on=None, style=None):
    """Returns a scene's document. The seed's remainder chooses the style."""
    rng, style = np.random.default_rng(seed), style or STYLES[seed % len(STYLES)]
    side, turn = rng.choice([1, -1]), np.exp(1j * rng.uniform(0, 7))
    side = {None: side, "right": 1, "left": -1}[drive_on]
    makers = {"roundabout": _roundabout, "ring_road": _ring_road, "motorway": _motorway, "drawn": _drawn}
    makers["scribbled"] = _scribbled  # only on request
    lanes, junctions = makers[style](rng, side) if style in makers else _grid(rng, style, side)
    for lane in lanes:
        points = np.array(lane["curve"])
        flat, heights = (points[:, 0] + 1j * points[:, 1], points[:, 2]) if points.ndim > 1 else (points, 0)
        lane["curve"] = np.column_stack(
            np.broadcast_arrays((flat * turn).real, (flat * turn).imag, heights)
        ).tolist()
    lights = [
        {"position": points_of([each * turn])[0], "green": rng.uniform(8, 25), "offset": rng.uniform(0, 30)}
        for each in junctions
        if rng.random() < 0.5
    ]
    mix = [{"car": 1}, {"car": 8, "bus": 1, "bicycle": 1}, {"car": 3, "bus": 2}][rng.integers(3)]
    metres = sum(np.linalg.norm(np.diff(lane["curve"], axis=0), axis=1).sum() for lane in lanes)
    emitters = [
        {"name": "cars", "brain": "vehicle", "count": int(metres / rng.uniform(18, 50)), "character": mix}
    ]
    if rng.random() < 0.4:
        emitters.append(
            {"name": "more cars", "brain": "vehicle", "count": 150, "rate": 0.4, "character": "car"}
        )
    document = {
        "seed": seed,
        "fps": fps,
        "frames": int(seconds * fps),
        "drive_on": "right" if side > 0 else "left",
        "character": VEHICLES,
        "lane": lanes,
        "light": lights,
        "emitter": emitters,
        "target": [],
    }
    for lane in lanes if people else ():
        lane["shared"] = True
    for number in range(people):
        _add_jaywalkers(rng, document, number)
    return document


def side_by_side(documents):
    """Returns one scene with all these networks far apart. That is far quicker than each alone."""
    merged = {key: [] if isinstance(value, list) else value for key, value in documents[0].items()}
    for number, document in enumerate(documents):
        shift, group = np.array([2000.0 * number, 0, 0]), f"network {number}"
        for kind in (key for key, value in document.items() if isinstance(value, list)):
            for entry in map(dict, document[kind]):
                for key in entry.keys() & {"curve", "points", "position"}:
                    entry[key] = (entry[key] + shift[: np.shape(entry[key])[-1]]).tolist()
                for key in entry.keys() & {"name", "goal", "next"}:
                    entry[key] = f"{entry[key]} of {group}"
                entry |= {"lane": {"used_by": group}, "emitter": {"groups": group}}.get(kind, {})
                merged.setdefault(kind, []).append(entry)
    return merged


def _add_jaywalkers(rng, document, number):
    """Adds two people who cross a lane at some angle again and again, far from any crossing."""
    curve = np.array(document["lane"][rng.integers(len(document["lane"]))]["curve"])
    flat = curve[0, :2] @ [1, 1j], curve[1, :2] @ [1, 1j]
    middle = flat[0] + (flat[1] - flat[0]) * rng.uniform(0.3, 1)
    way = 16 * np.exp(1j * (np.angle(flat[1] - flat[0]) + rng.uniform(0.6, 2.5)))
    names = f"kerb {number}", f"far kerb {number}"
    for name, other, point in zip(names, names[::-1], points_of([middle + way, middle - way]), strict=True):
        document["target"].append({"name": name, "position": point, "next": other})
    starts = points_of([middle + way, middle + 1.1 * way])
    document["emitter"].append({"brain": "pedestrian", "points": starts, "goal": names[1]})


class Judge:
    """Measures a recording from its positions and headings, and the document's sizes alone."""

    def __init__(self, document, recording, network=None):
        """With `network`, it heeds only that one of those that are side by side."""
        is_heeded = [
            network is None or each["groups"] == f"network {network}" for each in document["emitter"]
        ]
        agents = np.flatnonzero(np.array(is_heeded)[recording.emitter])
        self.recording, self.alive, position = (
            recording,
            recording.alive[:, agents],
            recording.position[:, agents],
        )
        self.flat, self.height = position[..., 0].astype(float) + 1j * position[..., 1], position[..., 2]
        self.way = np.exp(1j * recording.heading[:, agents].astype(float))
        self.is_vehicle = np.array([each["brain"] != "pedestrian" for each in document["emitter"]])[
            recording.emitter[agents]
        ]
        standard = {"length": 4.4, "width": 1.8, "rear_axle": -1.3}
        listed = [document["character"][name].get("vehicle", {}) for name in recording.character_names]
        sizes = np.array([[(standard | each)[key] for key in standard] for each in (*listed, {})])
        self.length, self.width, self.rear_axle = (sizes[recording.character] * recording.size[:, None])[
            agents
        ].T
        self.length[~self.is_vehicle] = self.width[~self.is_vehicle] = 0
        self.stays = self.alive[1:] & self.alive[:-1]
        self.speed = np.where(self.stays, np.abs(np.diff(self.flat, axis=0)) * recording.fps, np.nan)

    def least_gap(self):
        """Returns the least gap from a vehicle's box to another's or a person, its frame, and the two."""
        least = (np.inf, 0, 0, 0)
        for one in np.flatnonzero(self.is_vehicle):
            frames = np.flatnonzero(self.alive[:, one])
            is_near = (
                np.abs(self.flat[frames] - self.flat[frames, one, None])
                < (self.length[one] + self.length) / 2 + 3
            )
            is_near &= self.alive[frames] & ((np.arange(len(self.length)) > one) | ~self.is_vehicle)
            rows, others = np.nonzero(is_near)
            frames = frames[rows]
            gaps = np.maximum(self._apart(frames, one, others), self._apart(frames, others, one))
            local = (self.flat[frames, others] - self.flat[frames, one]) / self.way[frames, one]
            outside = np.abs([local.real, local.imag]) - [[self.length[one] / 2], [self.width[one] / 2]]
            gaps = np.where(self.is_vehicle[others], gaps, np.hypot(*outside.clip(0)) - PERSON_RADIUS)
            gaps[np.abs(self.height[frames, others] - self.height[frames, one]) > 2.5] = np.inf
            if len(gaps):
                least = min(least, (gaps.min(), frames[gaps.argmin()], one, others[gaps.argmin()]))
        return least

    def _apart(self, frames, one, other):
        """Returns the gap between two boxes along the axes of the first."""
        offset, turn = (self.flat[frames, other] - self.flat[frames, one]), self.way[frames, other]
        offset, turn = offset / self.way[frames, one], turn / self.way[frames, one]
        along = self.length[other] * np.abs(turn.real) + self.width[other] * np.abs(turn.imag)
        across = self.length[other] * np.abs(turn.imag) + self.width[other] * np.abs(turn.real)
        return np.maximum(
            np.abs(offset.real) - (self.length[one] + along) / 2,
            np.abs(offset.imag) - (self.width[one] + across) / 2,
        )

    def passing(self, point, direction):
        """Returns the first frame after each nose passes a stop line, and whose it is."""
        noses = (self.flat + self.way * self.length / 2 - complex(*point[:2])) / direction
        is_there = (np.abs(noses.imag[1:]) < 1.5) & (np.abs(self.height[1:] - point[2]) < 2) & self.is_vehicle
        frames, agents = np.nonzero(self.stays & is_there & (noses.real[:-1] <= 0) & (noses.real[1:] > 0))
        return frames + 1, agents

    def longest_wait(self):
        """Returns the most seconds for which anybody stands at a stretch, and who does."""
        stands = self.speed < 0.05
        frames = np.arange(1, len(stands) + 1)[:, None]
        waits = (frames - np.maximum.accumulate(frames * ~stands)).max(axis=0)
        return waits.max() / self.recording.fps, waits.argmax()

    def slip(self):
        """Returns the largest share of its way that any vehicle's rear axle goes sideways."""
        steps = np.diff(self.flat + self.way * self.rear_axle, axis=0) / (self.way[1:] + self.way[:-1])
        sideways, whole = (np.where(self.stays, np.abs(part), 0).sum(axis=0) for part in (steps.imag, steps))
        return (sideways / np.maximum(whole, 1))[self.is_vehicle].max()

    def braking(self):
        """Returns each vehicle's deceleration on each frame, in m/s²."""
        return np.nan_to_num(-np.diff(self.speed, axis=0)[:, self.is_vehicle] * self.recording.fps)


def red_runs(scene, judge):
    """Returns how many noses pass a light while it is red, and how many pass one at all."""
    network = network_of(scene)
    timetable, on_red, in_all = Timetable(scene, network), 0, 0
    for road in np.flatnonzero(timetable.signal_of_road >= 0):
        cell = network.last_cells(road)
        if np.nanmin(np.abs(judge.flat[::20] - complex(*network.cells.end[cell, :2]))) < 500:
            frames, _ = judge.passing(network.cells.end[cell], complex(*network.cells.tangents[cell, 2:]))
            states = (
                timetable.states_of(timetable.signal_of_road[road], (frames - ago) / scene.fps)
                for ago in (0, 1)
            )
            on_red, in_all = on_red + np.count_nonzero(sum(states) == 0), in_all + len(frames)
    return on_red, in_all


def judged_networks(seeds, seconds, drive_on, people=2):
    """Simulates these networks side by side, and yields a judge of each with what `red_runs` returns."""
    document = side_by_side(
        [random_network(seed, seconds, people=people, fps=6, drive_on=drive_on) for seed in seeds]
    )
    recording = sim_core.simulate(scene := scene_of(**document))
    for number in range(len(seeds)):
        judge = Judge(document, recording, number)
        yield judge, *red_runs(scene, judge)
