"""Small scenes, and measures of their recordings that share no code with the simulation."""

from pathlib import Path

import numpy as np

from hanibal import sim_core
from hanibal.sim_core.simulation.loading import build_scene

STEADY = {"pace_drift": 0, "line_drift": 0, "pause_rate": 0}


def box(x0, y0, x1, y1):
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]


def scene_of(**document):
    return build_scene(document, Path())


def run(**document):
    return sim_core.simulate(scene_of(**document))


def run_until_all_have_left(**document):
    """`frames` is the most that it may take."""
    simulation = sim_core.Simulation(scene_of(**document))
    while not simulation.finished:
        for _ in range(48):
            simulation.step()
        if not simulation.recording().alive[-1].any():
            return simulation.recording()
    recording = simulation.recording()
    raise AssertionError(f"never arrived: {recording.position[-1, recording.alive[-1]].round(2)}")


def walkers(goal="goal", **keys):
    return {"brain": "pedestrian", "goal": goal, **keys}


def target(x, y, name="goal", **keys):
    return {"name": name, "position": [x, y], **keys}


def busy_shot(**changes):
    """Every kind of thing at once: both placements, walls, a mesh, tracks, a late birth, all arrivals."""
    wedge = {
        "vertices": [[0, -4, 0], [1, -4, 0], [0, -3, 0], [0, -4, 1]],
        "faces": [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]],
    }
    return {
        "frames": 200,
        "record": ["speed"],
        "emitter": [
            walkers("east", name="west", polygon=box(-6, -3, -3, 3), count=14),
            walkers("west", name="east", polygon=box(3, -3, 6, 3), count=10),
            walkers("moving", name="late", points=[[0, 4], [1, 4]], start_frame=20),
            {"name": "bystander", "brain": "idle", "points": [[1.5, 0.5]]},
        ],
        "target": [
            target(2.5, 0, "east", respawn=True),
            {"name": "west", "polygon": box(-3, -4, -2, 4), "remove": True},
            target(0, 2, "moving", track={"frames": [1, 200], "position": [[0, 2], [-3, 2]]}),
        ],
        "obstacle": [
            {"center": [0, 0], "radius": 0.4},
            {"wall": [[-7, 5], [7, 5]]},
            {"mesh": wedge},
            {
                "polygon": box(4, 3.5, 5, 4),
                "track": {"frames": [1, 99], "position": [[4, 4], [2, 4]], "heading": [0, 45]},
            },
        ],
    } | changes


def velocities(recording):
    """(frames - 1) x agents x 2, NaN unless the agent is in both frames."""
    velocity = np.diff(recording.position[:, :, :2], axis=0) * recording.fps
    velocity[~(recording.alive[1:] & recording.alive[:-1])] = np.nan
    return velocity


def speeds(recording):
    return np.linalg.norm(velocities(recording), axis=2)


def closest_approach(recording, from_frame=0):
    least = np.inf
    for position, alive in zip(recording.position[from_frame:], recording.alive[from_frame:], strict=True):
        distance = np.linalg.norm(position[alive, None] - position[alive], axis=2)
        least = min(least, distance[np.triu_indices(alive.sum(), 1)].min(initial=np.inf))
    return least


def distance_to_wall(points, polyline):
    least = np.full(points.shape[:-1], np.inf)
    for start, end in zip(np.array(polyline[:-1], float), np.array(polyline[1:], float), strict=True):
        along, offset = end - start, points[..., :2] - start
        share = np.clip(offset @ along / max(along @ along, 1e-12), 0, 1)
        least = np.minimum(least, np.linalg.norm(offset - share[..., None] * along, axis=-1))
    return least


def wall_crossings(recording, polyline):
    def side(a, b, c):
        return np.sign((b - a)[..., 0] * (c - a)[..., 1] - (b - a)[..., 1] * (c - a)[..., 0])

    stepped = recording.alive[1:] & recording.alive[:-1]
    before, after = recording.position[:-1, :, :2][stepped], recording.position[1:, :, :2][stepped]
    return sum(
        (
            (side(a, b, before) * side(a, b, after) < 0)
            & (side(before, after, a) * side(before, after, b) < 0)
        ).sum()
        for a, b in zip(np.array(polyline[:-1], float), np.array(polyline[1:], float), strict=True)
    )


def assert_same(first, second):
    for name in ("alive", "position", "heading", "state", "clip", "phase", "emitter", "birth_number"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), err_msg=name)
    assert (first.fps, first.state_names, first.clip_names) == (
        second.fps,
        second.state_names,
        second.clip_names,
    )
    np.testing.assert_equal(first.properties, second.properties)
