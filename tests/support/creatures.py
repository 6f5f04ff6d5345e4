"""Shots of one brain with one state, and measures of flight that share no code with the simulation."""

import numpy as np

from hanibal import sim_core

from .shots import scene_of


def creature(perform="", body="flier", senses=(), **properties):
    return {
        "body": body,
        "senses": list(senses),
        "properties": properties,
        "state": {"s": {"perform": perform}},
    }


def shot_of(brain, points, frames=100, *, heading=0, others=(), brains=None, **more):
    """The agents at `points` come first, and are the group "own"."""
    own = {"name": "own", "brain": "b", "points": np.asarray(points, float).tolist(), "heading": heading}
    record = [name for name in brain["properties"] if name.startswith("got")]
    return scene_of(
        frames=frames, record=record, emitter=[own, *others], brain={"b": brain, **(brains or {})}, **more
    )


def flown(*arguments, **keys):
    return sim_core.simulate(shot_of(*arguments, **keys))


def mover(name, start, velocity, **keys):
    """An entity that keeps its course for 40 seconds."""
    ends = [list(map(float, start)), np.add(start, 40.0 * np.array(velocity)).tolist()]
    return {"name": name, "position": ends[0], "track": {"frames": [1, 961], "position": ends}, **keys}


def block(low, high, **keys):
    return {"mesh": {"box": [list(low), list(high)]}, **keys}


def gaps_to_block(points, low, high):
    """0 inside."""
    return np.linalg.norm(points - np.clip(points, low, high), axis=-1)


def velocities_of(recording):
    return np.diff(recording.position, axis=0) * recording.fps


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def polarisation(velocity):
    """Of frames x agents x 3: 1 where all go one way."""
    return np.linalg.norm(unit(velocity).mean(axis=1), axis=1)


def flock_sizes(places, reach):
    """Of the groups that chains of neighbours within reach join, the largest first."""
    is_near, labels = np.linalg.norm(places[:, None] - places, axis=2) <= reach, np.arange(len(places))
    while ((joined := np.where(is_near, labels, len(places)).min(axis=1)) != labels).any():
        labels = joined[joined]
    return sorted(np.unique(labels, return_counts=True)[1].tolist(), reverse=True)
