"""Sets with escalators, and a judge of their riders that shares no code with the simulation."""

import numpy as np


def slab(west, south, east, north, z=0.0):
    return {"polygon": [[west, south, z], [east, south, z], [east, north, z], [west, north, z]]}


def storeys(count, rate, *, rise=2.0, length=7.0, **settings):
    """People below want an exit above, and an escalator runs along +X from the origin."""
    return {
        "ground": [slab(-9, -6, length, 6), slab(length, -6, length + 6, 6, rise)],
        "escalator": [{"name": "up", "start": [0, 0, 0], "end": [length, 0, rise], **settings}],
        "emitter": [
            {"brain": "pedestrian", "count": count, "rate": rate, "goal": "top"}
            | {"polygon": [[-8, -3], [-4, -3], [-4, 3], [-8, 3]]}
        ],
        "target": [{"name": "top", "position": [length + 4, 0, rise], "radius": 1, "remove": True}],
    }


def random_storeys(seed):
    """As `storeys`, but of any size, turned any way, at any frame rate, and perhaps written from its top."""
    rng = np.random.default_rng(seed)
    rise = rng.choice([0, 1.5, -2, 3.0])
    length = 3 + abs(rise) * rng.uniform(1.3, 2) + rng.uniform(0, 2)
    settings = {
        "speed": rng.uniform(0.5, 0.9),
        "width": rng.choice([0.6, 1, 1, 1.4]),
        "standing": rng.uniform(0.2, 0.8),
    }
    shot, turn = storeys(10, rng.uniform(1.5, 4), rise=rise, length=length, **settings), rng.uniform(0, 7)
    shot["ground"][0] = slab(-9, -6, 0.3, 6)
    cosine, sine = np.cos(turn), np.sin(turn)

    def turned(point):
        return [
            point[0] * cosine - point[1] * sine,
            point[0] * sine + point[1] * cosine,
            *map(float, point[2:]),
        ]

    for table in (*shot["ground"], *shot["emitter"]):
        table["polygon"] = list(map(turned, table["polygon"]))
    shot["target"][0]["position"], escalator = turned(shot["target"][0]["position"]), shot["escalator"][0]
    escalator["end"] = turned(escalator["end"])
    if rng.random() < 0.5:
        escalator |= {"start": escalator["end"], "end": escalator["start"], "reversed": True}
    fps, side = int(rng.choice([24, 25, 60])), str(rng.choice(["right", "left"]))
    return shot | {"seed": seed, "fps": fps, "frames": 60 * fps, "keep_to": side, "first_frame": seed}


def along_and_left(recording, entry, far_end):
    """Each position's metres from the entry, and to the left of the middle; NaN where nobody is."""
    way = complex(*np.subtract(far_end, entry)[:2])
    seen = (
        (recording.position[..., 0] + 1j * recording.position[..., 1] - complex(*entry[:2])) / way * abs(way)
    )
    return np.where(recording.alive, seen.real, np.nan), np.where(recording.alive, seen.imag, np.nan)
