"""Crowds of each kind of brain, and measures of how they take notes and alarms."""

import numpy as np

_WALK = 'seek("goal", speed)'
BRAINS = {
    "goals": {"rule": {"goal": "go_to", "target": '"goal"'}},
    "fuzzy": {
        "fuzzy": {"input": {"speed": {"terms": {"any": [0, 0, 1]}}}},
        "behaviour": {"walk": {"perform": _WALK}},
    },
    "asking": {"properties": {"afraid": False}, "state": {"wait": {"perform": "afraid = alarmed()"}}},
}


def crowd(brain, **keys):
    return {"name": "crowd", "brain": brain, **({"goal": "goal"} if brain == "pedestrian" else {}), **keys}


def clips(recording):
    return np.array([*recording.clip_names, ""])[recording.clip]


def angles_to(recording, frame, point):
    """Degrees from each agent's heading to a point."""
    x, y = (np.array(point[:2]) - recording.position[frame, :, :2]).T
    return np.degrees(np.angle(np.exp(1j * (np.arctan2(y, x) - recording.heading[frame]))))


def distances(recording, point):
    """Frames x agents, NaN for one who is not in the shot."""
    return np.where(recording.alive, np.linalg.norm(recording.position[..., :2] - point[:2], axis=2), np.nan)


def last_positions(recording):
    last = len(recording.alive) - 1 - recording.alive[::-1].argmax(axis=0)
    return recording.position[last, np.arange(len(last)), :2]
