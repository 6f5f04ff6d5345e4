"""Notes that fell agents, and measures of the fallen."""

import numpy as np

from hanibal.sim_core.agents.heights import STAND_IN_HEIGHT
from hanibal.sim_core.animation.ragdolls.part_poses import part_origins
from hanibal.sim_core.animation.ragdolls.standard import standard_ragdoll


def fall(frame, **keys):
    return {"name": "fall", "level": "fall", "frame": frame, "spread": 0} | keys


def names_of(recording, channel):
    """frames x agents: the name of each mode, state, clip or gesture, or ""."""
    names = {"mode": recording.mode_names, "state": recording.state_names}.get(channel, recording.clip_names)
    return np.array([*names, ""])[getattr(recording, channel)]


def stretches(values):
    """The values, with each run of equal ones as one."""
    return values[np.append(True, values[1:] != values[:-1])].tolist()


def last_parts(recording, agent):
    """Where the joints of a stand-in lie at the end of its last fall."""
    *_, last = (each for each in recording.falls if each.agent == agent)
    parts = standard_ragdoll(STAND_IN_HEIGHT).parts
    return part_origins(parts, last.pelvis[-1:], last.rotations[-1:].astype(float))[0]
