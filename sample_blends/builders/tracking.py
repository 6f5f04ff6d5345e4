"""Camera keys that keep a few agents in frame. They come from a run, so they follow a retuned scene file."""

import math
from typing import NamedTuple

import numpy as np
from mathutils import Vector

from hanibal import sim_core
from hanibal.hanibal_addon import api

from .shot import CameraKey

FOCAL_LENGTH = 35.0
_HALF_WIDTH, _HALF_HEIGHT = 18 / FOCAL_LENGTH, 18 / FOCAL_LENGTH * 9 / 16  # of the view, a metre away


class Framing(NamedTuple):
    """The camera looks north."""

    tilt: float  # degrees down
    aim: float  # metres above the ground
    margin: float  # metres round each agent
    calm: int  # frames between keys


def tracking_keys(framing: Framing) -> list[CameraKey]:
    recording = sim_core.simulate(api.read_scene())
    keys: list[CameraKey] = []
    tilt = math.radians(framing.tilt)
    ahead, up = Vector((0, math.cos(tilt), -math.sin(tilt))), Vector((0, math.sin(tilt), math.cos(tilt)))
    places = np.where(recording.alive[..., None], recording.position, np.nan)
    for row in range(0, recording.frames + 1, framing.calm):
        # A key also frames what is half-way to its neighbours.
        near = places[max(row - framing.calm // 2, 0) : row + framing.calm // 2].reshape(-1, 3)
        if np.isnan(near).all():
            break
        middle = (np.nanmin(near, axis=0) + np.nanmax(near, axis=0)) / 2
        offsets = near - middle
        for_width = (abs(offsets[:, 0]) + framing.margin) / _HALF_WIDTH
        for_height = (abs(offsets @ up[:]) + framing.margin) / _HALF_HEIGHT
        distance = float(np.nanmax(np.maximum(for_width, for_height) - offsets @ ahead[:]))
        target = Vector((middle[0], middle[1], framing.aim))
        eye = target - ahead * distance
        keys.append((1 + row, eye, target))
    return keys
