"""Sets with moving ground, and a judge of what people do on them that shares no code with the simulation."""

import math
from pathlib import Path

import numpy as np

from hanibal.sim_core.simulation.loading import build_scene

FPS = 24


def rectangle(west, south, east, north, z=0.0):
    return [[west, south, z], [east, south, z], [east, north, z], [west, north, z]]


def disc(radius, z=0.0, corners=32):
    angles = np.linspace(0, math.tau, corners, endpoint=False)
    return [[radius * math.cos(angle), radius * math.sin(angle), z] for angle in angles]


def scene_of(seconds, **tables):
    fps = tables.get("fps", FPS)
    return build_scene({"frames": round(seconds * fps), "fps": fps, **tables}, Path())


def shuttle(there, wait, ride, calls, fps=FPS):
    """The track of something that waits at the origin, goes there, waits, and so on. It eases in and out."""
    times, shares, ease = [], [], np.linspace(0, 1, 13)
    for call in range(calls):
        times += (call * (wait + ride) + wait + ride * ease).tolist()
        shares += np.abs(call % 2 - (1 - np.cos(np.pi * ease)) / 2).tolist()
    return {"frames": [1 + time * fps for time in times], "position": np.outer(shares, there).tolist()}


def voyage(seconds, speed, turn, roll, fps=FPS, phase=0.0):
    """The track of a ship that turns by so many degrees a second, and rolls by up to so many."""
    times = np.arange(-2, seconds + 1, 1 / 8)
    heading = turn * times
    steps = speed / 8 * np.column_stack([np.cos(np.radians(heading)), np.sin(np.radians(heading)), 0 * times])
    position = np.cumsum(steps, axis=0) - steps[0]
    angles = np.radians(roll) * np.sin(math.tau * (times - times[0]) / 7 + phase)
    axes = [
        [[1, 0, 0], [0, math.cos(each), math.sin(each)], [0, -math.sin(each), math.cos(each)]]
        for each in angles
    ]
    track = {"frames": (1 + times * fps).tolist(), "position": position.tolist(), "heading": heading.tolist()}
    return track | ({"axes": axes} if roll else {})


def lift(count, *, side=2.2, pit=True, wait=8, calls=6, stairs=None, fps=FPS):
    """Two floors 4 m apart, a lift at their east end, and people below who want an exit above."""
    below = rectangle(-10, -5, 0 if pit else 6, 5)
    ground = [
        {"name": "below", "polygon": below},
        {"name": "above", "polygon": rectangle(-10, -5, 0, 5, 4)},
        {
            "name": "lift",
            "polygon": rectangle(0, -side / 2, side, side / 2),
            "track": shuttle([0, 0, 4], wait, 3, calls, fps),
        },
    ]
    if stairs:
        ground += [
            {"name": "stairs", "stairs": {"bottom": [-9, 5, 0], "top": [-9, 12, 4], "width": 2, "steps": 24}},
            {"name": "landing", "polygon": rectangle(-10, 12, -5, 14, 4)},
            {"name": "gallery", "polygon": rectangle(-7, 5, -5, 12, 4)},
        ]
    emitter = {
        "name": "up",
        "brain": "pedestrian",
        "polygon": rectangle(-4, -2, -1, 2),
        "count": count,
        "goal": "out",
    }
    return {
        "ground": ground,
        "emitter": [emitter],
        "target": [{"name": "out", "position": [-8, 0, 4], "remove": True}],
        "fps": fps,
    }


def ferry(count, *, gap=0.1, wait=14, calls=4):
    """Two quays 30 m apart, and people on the west one who want an exit on the other."""
    ground = [
        {"name": "west", "polygon": rectangle(-14, -8, 0, 8)},
        {"name": "east", "polygon": rectangle(30, -8, 44, 8)},
        {
            "name": "ferry",
            "polygon": rectangle(gap, -2, 8 + gap, 2),
            "track": shuttle([22 - 2 * gap, 0, 0], wait, 8, calls),
        },
    ]
    emitter = {
        "name": "over",
        "brain": "pedestrian",
        "polygon": rectangle(-12, -7, -3, 7),
        "count": count,
        "goal": "out",
    }
    return {
        "ground": ground,
        "emitter": [emitter],
        "target": [{"name": "out", "position": [41, 0], "radius": 2, "remove": True}],
    }


def train():
    """A carriage comes 40 m to a platform. Its door slides open after 4 s; three get off and two on."""
    frames, ease = np.linspace(1, 73, 10), np.sin(np.linspace(0, np.pi / 2, 10))
    track = {"frames": [*frames, 337, 409], "position": [[x, 0, 0] for x in (*40 * ease, 40, 70)]}
    slide = np.interp(keys := [*frames, 97, 109, 320, 332, 337, 409], [97, 109, 320, 332], [0, 1.4, 1.4, 0])
    door = {
        "frames": keys,
        "position": [
            [x, 0, 0] for x in np.interp(keys, track["frames"], np.array(track["position"])[:, 0]) + slide
        ],
    }
    sides = [[-45, -40.7], [-39.3, -35]]
    return {
        "ground": [
            {"name": "platform", "polygon": rectangle(-8, -6, 8, -0.1)},
            {"name": "train", "polygon": rectangle(-45, 0, -35, 3), "track": track},
        ],
        "obstacle": [
            *({"mesh": {"box": [[west, 0, 0], [east, 0.06, 2.2]]}, "track": track} for west, east in sides),
            {"name": "door", "wall": [[-40.7, 0.08], [-39.3, 0.08]], "track": door},
        ],
        "emitter": [
            {
                "name": "off",
                "brain": "pedestrian",
                "polygon": rectangle(-42, 0.5, -38, 1.8),
                "count": 3,
                "goal": "out",
            },
            {"name": "on", "brain": "pedestrian", "points": [[-3, -2], [3, -2]], "goal": "seats"},
        ],
        "target": [{"name": "out", "position": [0, -5], "remove": True}],
        "place": [{"name": "seats", "points": [[-41.5, 2.6], [-38.5, 2.6]], "heading": -90}],
    }


def random_crossing(seed):
    """Returns two floors that only a shuttle joins, turned any way, and the seconds to get all across."""
    random = np.random.default_rng(seed)
    length, width, gap = random.uniform(2, 4), random.uniform(1.8, 4), random.uniform(0, 0.25)
    wait, ride, fps, count = (
        random.uniform(6.5, 8),
        random.uniform(1.5, 3),
        int(random.choice([12, 24, 30])),
        random.integers(2, 6),
    )
    sideways, rise, far = random.uniform(-8, 8), random.choice([0, 3.5, -5]), random.uniform(8, 30)
    step, turn = random.uniform(-0.2, 0.2), random.choice([0, 180])
    track = shuttle([far - length - 2 * gap, sideways, rise], wait, ride, 5, fps)
    # It turns about its middle, and so arrives either way round.
    moves = np.array(track["position"])
    shares = np.linalg.norm(moves, axis=1) / np.linalg.norm(moves[12])
    track |= {
        "position": moves + np.array([gap + length / 2, 0, 0]),
        "heading": (turn * (2 * shares - 0.5).clip(0, 1)).tolist(),
    }
    angle = random.uniform(0, math.tau)
    rotation = np.array(
        [[math.cos(angle), math.sin(angle), 0], [-math.sin(angle), math.cos(angle), 0], [0, 0, 1]]
    )

    def placed(points):
        return (np.array(points) @ rotation).tolist()

    track["position"] = placed(track["position"])
    ground = [
        {"name": "near", "polygon": placed(rectangle(-6, -4, 0, 4))},
        {"name": "far", "polygon": placed(rectangle(far, sideways - 4, far + 6, sideways + 4, rise))},
        {
            "name": "shuttle",
            "polygon": placed(rectangle(gap, -width / 2, gap + length, width / 2, step)),
            "track": track,
        },
    ]
    emitter = {
        "brain": "pedestrian",
        "polygon": placed(rectangle(-3, -2, -1, 2)),
        "count": int(count),
        "goal": "out",
    }
    target = {"name": "out", "position": placed([far + 2.5, sideways, rise]), "remove": True}
    tables = {"ground": ground, "emitter": [emitter], "target": [target], "fps": fps, "seed": seed}
    return tables, wait + ride + 8


def on_ground(scene, name, positions, frames):
    """Takes positions (frames x agents x 3) to where they would be if a ground stayed as written."""
    track = next(ground.track for ground in scene.grounds if ground.name == name)
    if track is None:
        return positions

    def sampled(values):
        columns = values.reshape(len(values), -1).T
        return np.column_stack([np.interp(frames, track.frames, each) for each in columns])

    offsets = positions - sampled(track.position)[:, None]
    level = (offsets[..., 0] + 1j * offsets[..., 1]) * np.exp(
        -1j * (sampled(track.heading) - track.heading[0])
    )
    offsets = np.stack([level.real, level.imag, offsets[..., 2]], axis=-1)
    if track.axes is not None:
        offsets = np.einsum("fij,faj->fai", np.linalg.inv(sampled(track.axes).reshape(-1, 3, 3)), offsets)
    return offsets + track.position[0]


def frames_of(recording):
    return recording.first_frame + np.arange(recording.frames)


def supports_of(recording):
    """The name of each agent's support on each frame, or an empty text."""
    return np.array([*map(str, recording.supports), ""])[recording.support]


def outside_of(scene, ground, recording):
    """Returns how far each agent is outside a flat, convex ground (negative inside), and how far above it."""
    points = on_ground(scene, ground.name, recording.position, frames_of(recording))
    corners = ground.shape.vertices
    sides = np.roll(corners, -1, axis=0)[:, :2] - corners[:, :2]
    outward = sides[:, ::-1] * [1, -1] / np.linalg.norm(sides, axis=1, keepdims=True)
    beyond = (points[..., :2] @ outward.T - (corners[:, :2] * outward).sum(axis=1)).max(axis=-1)
    return beyond, points[..., 2] - corners[0, 2]


def faults_of(scene, recording, *, gap=0.3):
    """Lists what is wrong in a recording whose grounds are flat and convex, but for any called "stairs"."""
    alive, supports, faults = recording.alive, supports_of(recording), []
    flat = [ground for ground in scene.grounds if ground.name != "stairs"]
    beyond, above = map(np.array, zip(*(outside_of(scene, each, recording) for each in flat), strict=True))
    is_level = np.abs(above) < 0.31
    is_held = (is_level & (beyond < 0.04)).any(axis=0) | ((is_level & (beyond < gap + 0.05)).sum(axis=0) > 1)
    if len(flat) < len(scene.grounds):
        corners = next(each for each in scene.grounds if each.name == "stairs").shape.vertices
        is_held |= (
            (recording.position > corners.min(axis=0) - 0.2)
            & (recording.position < corners.max(axis=0) + 0.2)
        ).all(axis=-1)

    def note(what, is_wrong):
        faults.extend(f"{what}: agent {agent} on row {frame}" for frame, agent in np.argwhere(is_wrong)[:1])

    note("no ground", alive & ~is_held)
    for index, ground in enumerate(flat):
        if ground.track:
            is_on, inside = alive & (supports == ground.name), beyond[index] < -0.12
            note(f"not on {ground.name}", is_on & ((beyond[index] > 0.15) | (np.abs(above[index]) > 0.02)))
            note(
                f"in or under {ground.name}",
                alive & ~is_on & inside & (above[index] > -1.8) & (above[index] < 0.02),
            )
            own = on_ground(scene, ground.name, recording.position, frames_of(recording))
            speeds = np.linalg.norm(np.diff(own[..., :2], axis=0), axis=-1) * recording.fps
            note(f"a jump on {ground.name}", is_on[1:] & is_on[:-1] & (speeds > 3))
            # At an edge that has no other ground beside it, a body is wholly on.
            is_alone = (np.delete(is_level & (beyond < gap + 0.5), index, axis=0)).sum(axis=0) == 0
            note(f"half on {ground.name}", is_on & is_alone & (beyond[index] > -0.12))
    steps = np.linalg.norm(np.diff(recording.position[..., :2], axis=0), axis=-1) * recording.fps
    changes = alive[1:] & alive[:-1] & (supports[1:] != supports[:-1])
    note("a jump across", changes & (steps > 5) & ((supports[1:] == "") | (supports[:-1] == "")))
    turns = np.abs(np.diff(recording.heading, axis=0)) * recording.fps
    note("a spin", alive[1:] & alive[:-1] & (turns > 15))
    if (closest := least_spacing(recording)) < 0.25:
        faults.append(f"two are {closest:.2f} m apart")
    return faults


def least_spacing(recording):
    positions = np.where(recording.alive[..., None], recording.position, np.nan)[::3]
    apart = np.linalg.norm(positions[:, :, None] - positions[:, None], axis=-1)
    return np.nanmin(apart + 9 * np.eye(positions.shape[1]), initial=9)
