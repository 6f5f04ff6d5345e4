"""Random yards with places of every kind, and a judge of their recordings that shares no code with them.

The yards of several seeds lie far apart in one shot, since a tick costs about the same for one as for twenty.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

FPS = 12
CELL = 9.0  # metres: a yard is three by two of these, each with one place
APART = 100.0


@dataclass
class Yard:
    name: str
    tables: dict = field(default_factory=lambda: {"emitter": [], "target": [], "obstacle": [], "place": []})
    slots: list = field(default_factory=list)
    seats: list = field(default_factory=list)
    walls: list = field(default_factory=list)  # (start, end, whether it is a seat's)
    queues: dict = field(default_factory=dict)  # by emitter: the curve, and where people are served
    chats: list = field(default_factory=list)

    def add_wall(self, points, closed=False, is_seat=False):
        self.tables["obstacle"].append({"polygon" if closed else "wall": xy(points)})
        ends = np.roll(points, -1)
        self.walls += [
            (*pair, is_seat) for pair in zip(points if closed else points[:-1], ends, strict=False)
        ]


def xy(points):
    return [[float(point.real), float(point.imag)] for point in np.atleast_1d(points)]


def rectangle(x0, y0, x1, y1):
    return np.array([x0 + 1j * y0, x1 + 1j * y0, x1 + 1j * y1, x0 + 1j * y1])


def _seat(yard, rng, at, turn, name):
    points = 0.65 * np.arange(rng.integers(1, 5)) * 1j - 1j
    for back in (0, -2.2)[: rng.integers(1, 3)]:
        yard.add_wall(at(rectangle(back - 0.3, -1.35, back + 0.22, points[-1].imag + 0.35)), True, True)
    points = np.concatenate([points, points - 2.2]) if back else points
    yard.slots += list(at(points))
    yard.seats += list(at(points))
    return {"points": xy(at(points)), "heading": turn, "seat_height": rng.uniform(0.35, 0.6)}, len(points) + 2


def _spot(yard, rng, at, turn, name):
    points = 0.8 * np.arange(rng.integers(1, 4)) * 1j
    yard.add_wall(at(rectangle(rng.uniform(0.3, 0.7), -1, 1.5, 2.5)), True)
    yard.slots += list(at(points))
    return {"points": xy(at(points)), "heading": turn}, 2 * len(points) + 1


def _chat(yard, rng, at, turn, name):
    centres = np.array([-1.8, 1.8])[: rng.integers(1, 3)] + 0j
    if rng.random() < 0.5:
        yard.add_wall(at(np.array([-3, 3]) + 1j * rng.uniform(0.6, 2)))
    yard.chats += list(at(centres))
    return {"points": xy(at(centres))}, rng.integers(1, 10)


def _queue(yard, rng, at, turn, name):
    shape = rng.choice(["straight", "bent", "lane", "zigzag"])
    curve = {
        "straight": [-1, rng.uniform(0.5, 3.5)],
        "bent": [-1, 1.5, 1.5 + 2.2 * np.exp(1j * rng.uniform(-2, 2))],
        "lane": [-1, 3],
        "zigzag": [-1, 2, 2 + 1.1j, -0.4 + 1.1j, -0.4 + 2.2j, 2.6 + 2.2j],
    }[shape]
    if shape == "lane":
        for side in (-1j, 1j):
            yard.add_wall(at(np.array([-0.8, 2.8]) + side * rng.uniform(0.4, 0.7)))
    if shape == "zigzag":
        yard.add_wall(at(np.array([-1 - 0.55j, 2.55 - 0.55j, 2.55 + 1.65j, 0.15 + 1.65j])))
        yard.add_wall(at(np.array([1.45 + 0.55j, -1 + 0.55j, -1 + 2.75j, 2.55 + 2.75j])))
    count = rng.integers(shape in ("lane", "zigzag"), 4)
    counters, front = -2.8 + 1.2j * (np.arange(count) - (count - 1) / 2), -3.2 if count else -1.4
    yard.add_wall(at(rectangle(front - 0.5, -1.6, front, 1.6)), True)
    served = at(counters if count else np.array([-1 + 0j]))
    yard.slots += list(served)
    yard.queues[name] = at(np.array(curve, complex)), served
    keys = {"curve": xy(yard.queues[name][0])} | ({"points": xy(served)} if count else {})
    return keys, rng.integers(5, 11)


_KINDS = {"seat": _seat, "queue": _queue, "chat": _chat, "spot": _spot}


def random_yard(seed, origin):
    """Returns a walled yard at any angle. Visitors, passers-by and citizens enter at its sides."""
    rng, yard = np.random.default_rng(seed), Yard(f"yard {seed}")
    angle, tables = rng.uniform(0, 2 * np.pi), yard.tables

    def placed(points):
        return origin + np.exp(1j * angle) * points

    def emit(name, brain, count, goal, **keys):
        x, y = rng.uniform(-13, 8), rng.choice([-11.5, 9.5])
        keys |= {"name": name, "brain": brain, "count": int(count), "goal": goal, "groups": [yard.name]}
        tables["emitter"].append(keys | {"polygon": xy(placed(rectangle(x, y, x + 5, y + 2)))})

    yard.add_wall(placed(rectangle(-16, -12, 16, 12)[[0, 1, 2, 3, 0]]))
    out = f"{yard.name} exit"
    tables["target"].append({"name": out, "position": xy(placed(15))[0], "radius": 0.8, "remove": True})
    for cell, kind in enumerate(rng.permutation([*_KINDS, "queue", rng.choice(list(_KINDS))]).tolist()):
        centre, turn = CELL * complex(cell % 3 - 1, cell // 3 - 0.5), rng.uniform(0, 2 * np.pi)
        name = f"{yard.name} {kind} {cell}"

        def at(points, centre=centre, turn=turn):
            return placed(centre + np.exp(1j * turn) * points)

        keys, visitors = _KINDS[kind](yard, rng, at, float(np.degrees(angle + turn)), f"to {name}")
        stay = {"min": 4, "max": 8} if kind == "chat" else {"min": 1, "max": 2.5}
        keys |= {"name": name, "kind": kind, "stay": stay, "used_by": yard.name}
        tables["place"].append(keys | {"next": out})
        emit(f"to {name}", "pedestrian", visitors, name)
    emit(f"{yard.name} passers-by", "pedestrian", 8, out, start_frame=15 * FPS)
    emit(f"{yard.name} citizens", "citizen", 8, out)
    return yard


def shot_of_yards(seeds, seconds):
    """Returns the document of a shot with a yard for each seed, and the yards."""
    yards = [random_yard(seed, APART * complex(index % 5, index // 5)) for index, seed in enumerate(seeds)]
    tables = {key: [table for yard in yards for table in yard.tables[key]] for key in yards[0].tables}
    return {"fps": FPS, "frames": seconds * FPS, **tables}, yards


def faults_in(recording, yard):
    """Yields a sentence for each thing in a yard that should not have happened."""
    names = np.array(recording.emitter_names)[recording.emitter]
    agents = np.flatnonzero(np.isin(names, [emitter["name"] for emitter in yard.tables["emitter"]]))
    names, alive = names[agents], recording.alive[:, agents]
    at = recording.position[:, agents, 0] + 1j * recording.position[:, agents, 1].astype(float)
    at = np.where(alive, at, np.nan)
    steps, turns = np.abs(np.diff(at, axis=0)), np.abs(np.diff(recording.heading[:, agents], axis=0))
    is_talking = np.isin(recording.clip[:, agents], np.flatnonzero(np.array(recording.clip_names) == "Talk"))
    wrongs = {
        "jumps": steps > 2.5 / FPS,
        "spins": (turns > np.radians(800) / FPS) & (steps >= 0),
        "goes through a wall": _crosses_walls(at, yard),
        "shares a slot": _shares_slots(at, yard.slots),
        "is inside another": _nearest_other(at[::3]).repeat(3, axis=0) < 0.2,
        "talks to nobody": _for_a_second(
            is_talking & (_nearest_other(at[::6]).repeat(6, axis=0)[: len(at)] > 2)
        ),
        "never leaves": alive
        & (np.arange(len(at)) == len(at) - 1)[:, None]
        & ~np.char.endswith(names, "citizens"),
    }
    for name, (curve, counters) in yard.queues.items():
        wrongs[f"is wronged in the queue {name}"] = _queue_faults(at, steps, names == name, curve, counters)
    for wrong, when in wrongs.items():
        for agent in np.flatnonzero(when.any(axis=0))[:2]:
            frame = when[: len(at), agent].argmax()
            yield f"{names[agent]} ({agents[agent]}) {wrong} on frame {frame}, at {at[frame, agent]:.1f}"


def _for_a_second(holds):
    """Returns where something has held for the last second."""
    total = np.cumsum(holds, axis=0)
    return total - np.concatenate([np.zeros_like(total[:FPS]), total[:-FPS]]) == FPS


def _nearest_other(at):
    apart = np.abs(at[:, :, None] - at[:, None, :]) + 1e9 * np.eye(at.shape[1])
    return np.nan_to_num(apart, nan=1e9).min(axis=2)


def _shares_slots(at, slots):
    shares = np.zeros(at.shape, bool)
    for slot in slots:
        is_there = np.abs(at - slot) < 0.15
        shares |= is_there & (is_there.sum(axis=1, keepdims=True) > 1)
    return shares


def _crosses_walls(at, yard):
    """Returns which steps cross a wall. Only one who sits down or gets up may enter a seat."""
    crosses = np.zeros((len(at) - 1, at.shape[1]), bool)
    frames, agents = np.nonzero(np.abs(np.diff(at, axis=0)) > 0)
    before, after = at[frames, agents], at[frames + 1, agents]
    is_at_seat = np.abs(before[:, None] - np.array(yard.seats)).min(axis=1) < 0.28
    for start, end, is_seat in yard.walls:
        one, other = (before - start) / (end - start), (after - start) / (end - start)
        rows = np.flatnonzero((one.imag * other.imag < 0) & ~(is_at_seat & is_seat))
        along = (
            one + (other - one) * one.imag / np.where(one.imag == other.imag, 1, (one - other).imag)
        ).real
        rows = rows[(along[rows] >= 0) & (along[rows] <= 1)]
        crosses[frames[rows], agents[rows]] = True
    return crosses


def _queue_faults(at, steps, is_sent, curve, counters):
    """Returns who is never served, or is served after one who stood behind it or came clearly later."""
    stands = _for_a_second(np.vstack([steps < 0.1 / FPS, np.zeros_like(is_sent)])) & is_sent
    is_served = np.abs(at[:, :, None] - counters).min(axis=2) < 0.02
    # With several counters, the walk to a far one may take two seconds more.
    served, slack = is_served.argmax(axis=0), 2 * FPS * (len(counters) > 1)
    is_later = (served[:, None] > served + slack) & is_sent[:, None] & is_sent
    line = np.concatenate([np.linspace(*ends, 30) for ends in pairwise(curve)])
    is_wronged, reached = is_sent & ~is_served.any(axis=0), _first(stands | is_served)
    for frame in range(0, len(at), FPS // 2):
        apart = np.nan_to_num(np.abs(at[frame, :, None] - line), nan=9)
        is_on_line, station = apart.min(axis=1) < 0.3, apart.argmin(axis=1)
        reached[is_on_line] = np.minimum(reached[is_on_line], frame)
        waits = stands[frame] & is_on_line & (frame < served)
        is_wronged |= (is_later & (station[:, None] < station) & waits[:, None] & waits).any(axis=1)
    # It takes a while to walk up an overflow, where the judge does not know the line.
    is_wronged |= (is_later & (_first(stands)[:, None] + 4 * FPS < reached)).any(axis=1)
    return (np.arange(len(at))[:, None] == served) & is_wronged


def _first(holds):
    """Returns the first frame on which something holds for each agent, or the count of frames."""
    return np.where(holds.any(axis=0), holds.argmax(axis=0), len(holds))
