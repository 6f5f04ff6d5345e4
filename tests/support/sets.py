"""Sets to walk on, with their true heights worked out apart from the simulation."""

import itertools

import numpy as np

from .shots import box

CUBE_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


def block(x, y, z):
    return {"vertices": [list(corner) for corner in itertools.product(x, y, z)], "faces": CUBE_FACES}


def floor(x0, y0, x1, y1, z=0):
    return {"polygon": [[x, y, z] for x, y in box(x0, y0, x1, y1)]}


def ramp(x0, x1, z0, z1, half_width=1):
    return {"polygon": [[x, y, z0 if x == x0 else z1] for x, y in box(x0, -half_width, x1, half_width)]}


def stairs(x0, x1, height, steps, width=2):
    return {"stairs": {"bottom": [x0, 0, 0], "top": [x1, 0, height], "width": width, "steps": steps}}


def tread_height(x, x0, x1, height, steps):
    return np.clip(np.floor((x - x0) / (x1 - x0) * steps) + 1, 0, steps) * height / steps


def landscape(heights_at, width, depth, spacing=0.5):
    x, y = np.meshgrid(np.arange(0, width + 1e-9, spacing), np.arange(0, depth + 1e-9, spacing))
    return {"grid": {"corner": [0, 0], "spacing": spacing, "heights": heights_at(x, y).tolist()}}


def rolling(x, y):
    return np.sin(x / 3) + 0.6 * np.cos(y / 2.5)


def footbridge():
    """Stairs up from x = -10, a deck 3 m high from -5 to 5, and a ramp down to 13; all 2 m wide."""
    deck = {"mesh": block((-5, 5), (-1, 1), (2.8, 3))}
    return [floor(-15, -8, 16, 8), stairs(-10, -5, 3, 18), deck, ramp(5, 13, 3, 0)]
