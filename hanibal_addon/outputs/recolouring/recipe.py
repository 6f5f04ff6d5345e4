"""The arithmetic of recolouring. `shader_group.py` builds the same from nodes.

An agent's random number gives it one of a fixed set of outfits. A material can therefore hold all the colours
itself, and a USD export needs no more textures than there are outfits.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....sim_core.base import random_numbers
from ....sim_core.base.arrays import Floats
from ...characters.variation import OUTFITS, Recolour

BLACK_LEVEL = 0.01  # It is added to colours before they are divided, so that black has a tint and a shade.
SHADE_WEIGHT = 0.25  # how much a difference in brightness counts, against one in tint
FADE = 1.3  # times the tolerance: a colour that is this far away is not changed at all
_MIN_TOLERANCE = 1e-3


class Step(NamedTuple):
    """One change to a material's colour. All colours are linear."""

    is_palette: bool
    # For each outfit: a colour; or else a turn of hue (0.5 for none), a factor of brightness, and 0.
    values: list[list[float]]
    reference: list[float]  # the colour that becomes exactly a palette's
    tolerance: float | None  # how far from the reference a colour may be; None for all colours


def step_for(recolour: Recolour, reference: Sequence[float]) -> Step:
    """Deals a palette's colours, or even steps through the ranges, to the outfits."""
    keys = random_numbers.numbered_keys(random_numbers.key_of("recolour", recolour.seed), np.arange(OUTFITS))
    first, second = (random_numbers.uniform(keys, site).argsort() for site in ("hue", "brightness"))
    if recolour.palette is None:
        hue = 0.5 + np.linspace(-recolour.hue, recolour.hue, OUTFITS)[first] / (2 * np.pi)
        values = np.column_stack([hue, np.linspace(*recolour.brightness, OUTFITS)[second], np.zeros(OUTFITS)])
    else:
        values = recolour.palette[first % len(recolour.palette)]
    tolerance = None if recolour.colour is None else max(recolour.tolerance, _MIN_TOLERANCE)
    return Step(recolour.palette is not None, values.tolist(), list(reference), tolerance)


def steps_to_text(steps: Sequence[Step]) -> str:
    return json.dumps(steps)


def steps_from_text(text: str) -> list[Step]:
    return [Step(*fields) for fields in json.loads(text)]


def outfit_values(steps: Sequence[Step], random: float) -> Floats:
    """Returns each step's three values for the agent with this random number."""
    outfit = min(max(int(random * OUTFITS), 0), OUTFITS - 1)
    return np.array([step.values[outfit] for step in steps])


def recoloured(colours: Floats, steps: Sequence[Step], values: Floats) -> Floats:
    """Returns colours x 3 in the outfit that has these values. Each step reads the original colours."""
    result = colours.copy()
    for step, value in zip(steps, values, strict=True):
        share = np.ones(len(colours))
        if step.tolerance is not None:
            distance = colour_distance(colours, np.array(step.reference)) / step.tolerance
            share = ((FADE - distance) / (FADE - 1)).clip(0, 1)
        near = share > 0
        if step.is_palette:
            shade = (colours[near].max(axis=1) + BLACK_LEVEL) / (max(step.reference) + BLACK_LEVEL)
            changed = shade[:, None] * value
        else:
            changed = _turn_hue(colours[near], value[0] - 0.5) * value[1]
        result[near] += share[near, None] * (changed - result[near])
        result = result.clip(0, 1)
    return result


def tint_and_shade(colours: Floats) -> tuple[Floats, Floats]:
    """Returns colours at full brightness, and their weighted brightness, both roughly as the eye has them."""
    seen = np.sqrt(colours.clip(0) + BLACK_LEVEL)
    brightest = seen.max(axis=-1)
    return seen / brightest[..., None], SHADE_WEIGHT * np.log(brightest)


def colour_distance(colours: Floats, reference: Floats) -> Floats:
    """Returns how far colours are from another. Its darker and lighter shades are near."""
    (tints, shades), (tint, shade) = tint_and_shade(colours), tint_and_shade(reference)
    return np.sqrt(np.square(tints - tint).sum(axis=-1) + np.square(shades - shade))


def srgb_to_linear(values: Floats) -> Floats:
    return np.where(values < 0.04045, values / 12.92, ((values.clip(0) + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(values: Floats) -> Floats:
    return np.where(values < 0.0031308, values * 12.92, 1.055 * values.clip(0) ** (1 / 2.4) - 0.055)


def _turn_hue(colours: Floats, turns: float) -> Floats:
    """Returns colours with their hue turned, and their saturation and value kept."""
    high, spread = colours.max(axis=1), np.ptp(colours, axis=1)
    rows, top = np.arange(len(colours)), colours.argmax(axis=1)
    lean = (colours[rows, (top + 1) % 3] - colours[rows, (top + 2) % 3]) / np.maximum(spread, 1e-9)
    sixths = ((2 * top + lean + 6 * turns)[:, None] + [5, 3, 1]) % 6
    return high[:, None] - spread[:, None] * np.minimum(sixths, 4 - sixths).clip(0, 1)
