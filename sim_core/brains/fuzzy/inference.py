"""Mamdani inference with the exact centroid. Inner loops run over a block of agents, so they vectorise."""

from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints

IS, IS_NOT, AND, OR, CONCLUDE, END = range(6)
_EPSILON = 1e-12  # a degree or an area below this is rounding


class FuzzySystem(NamedTuple):
    """A fuzzy expert system as flat arrays."""

    terms: Ints  # of the inputs: (input, first ramp, last ramp + 1)
    floors: Floats  # by term: its degree left of its ramps
    ramps: Floats  # see brains/fuzzy/memberships.py
    words: Ints  # (operation, term or rule); a rule is its premise, END, and CONCLUDE for each output term
    weights: Floats  # by rule
    lines: Ints  # (output, output term, whether it is the highest of its strip)
    shapes: Floats  # by line: (high end's x, signed width towards the low end, low degree, rise)
    outputs: Floats  # (start of its range, span, default); each x is a share of the span
    output_terms: int
    depth: int  # of the stack


@jit.kernel(parallel=True)
def infer(system: FuzzySystem, values: Floats, results: Floats, strengths: Floats) -> None:
    """Fills `results` by output and `strengths` by rule from `values` by input, NaN where a sensor is off."""
    for block in jit.prange((values.shape[1] + jit.BLOCK - 1) // jit.BLOCK):
        first = block * jit.BLOCK
        count = min(jit.BLOCK, values.shape[1] - first)
        degrees, stack = np.empty((len(system.terms), jit.BLOCK)), np.empty((system.depth, jit.BLOCK))
        levels, sums = np.zeros((system.output_terms, jit.BLOCK)), np.zeros((2 * len(results) + 1, jit.BLOCK))
        _fuzzify(system, values, first, count, degrees)
        _fire_rules(system, degrees, first, count, stack, levels, strengths)
        _integrate(system, levels, count, sums)
        for output in range(len(results)):
            start, span = system.outputs[output, 0], system.outputs[output, 1]
            default = system.outputs[output, 2]
            areas, moments, row = sums[2 * output], sums[2 * output + 1], results[output, first:]
            for agent in range(count):
                center = moments[agent] / max(areas[agent], 1e-300)
                row[agent] = start + span * center if areas[agent] > 0 else default


@jit.large_helper
def _fuzzify(system: FuzzySystem, values: Floats, first: int, count: int, degrees: Floats) -> None:
    """Fills `degrees` with each input term's membership, or with -1 where its sensor is off."""
    for term in range(len(system.terms)):
        row, inputs, floor = degrees[term], values[system.terms[term, 0], first:], system.floors[term]
        for agent in range(count):
            row[agent] = floor
        for ramp in range(system.terms[term, 1], system.terms[term, 2]):
            x, slope = system.ramps[ramp, 0], system.ramps[ramp, 1]
            bias, rise = system.ramps[ramp, 2], system.ramps[ramp, 3]
            for agent in range(count):
                row[agent] += rise * _clamp01((inputs[agent] - x) * slope + bias)
        for agent in range(count):
            row[agent] = row[agent] if inputs[agent] == inputs[agent] else -1.0


@jit.helper
def _clamp01(value: float) -> float:
    value = value if value > 0.0 else 0.0
    return value if value < 1.0 else 1.0


@jit.helper
def _min(one: float, other: float) -> float:
    """Returns the smaller. Unlike `min`, it has no case for NaN that would keep a loop from vectorising."""
    return one if one < other else other


@jit.helper
def _max(one: float, other: float) -> float:
    return one if one > other else other


@jit.large_helper
def _fire_rules(
    system: FuzzySystem,
    degrees: Floats,
    first: int,
    count: int,
    stack: Floats,
    levels: Floats,
    strengths: Floats,
) -> None:
    """Runs the rules, and raises each output term's level to that of the strongest rule that concludes it."""
    height = 0
    for word in range(len(system.words)):
        operation, index = system.words[word, 0], system.words[word, 1]
        if operation in (IS, IS_NOT):
            top, row = stack[height], degrees[index]
            base, sign = (0.0, 1.0) if operation == IS else (1.0, -1.0)
            for agent in range(count):
                top[agent] = base + sign * row[agent] if row[agent] > -0.5 else 0.0
            height += 1
        elif operation == AND:
            height -= 1
            top, other = stack[height - 1], stack[height]
            for agent in range(count):
                top[agent] = _min(top[agent], other[agent])
        elif operation == OR:
            height -= 1
            top, other = stack[height - 1], stack[height]
            for agent in range(count):
                top[agent] = _max(top[agent], other[agent])
        elif operation == END:
            top, weight, height = stack[0], system.weights[index], 0
            for agent in range(count):
                top[agent] = top[agent] * weight if top[agent] > _EPSILON else 0.0
            if len(strengths):
                for agent in range(count):
                    strengths[index, first + agent] = top[agent]
        else:
            top, level = stack[0], levels[index]
            for agent in range(count):
                level[agent] = _max(level[agent], top[agent])


@jit.large_helper
def _integrate(system: FuzzySystem, levels: Floats, count: int, sums: Floats) -> None:
    """Adds up the area and the moment under each output's clipped terms.

    At any height in a strip, the outline is the highest line whose term is not clipped below that. So each
    line adds the band above those before it.
    """
    covered = sums[len(sums) - 1]
    for line in range(len(system.lines)):
        areas, moments = sums[2 * system.lines[line, 0]], sums[2 * system.lines[line, 0] + 1]
        level, kept = levels[system.lines[line, 1]], 0.0 if system.lines[line, 2] else 1.0
        x, width = system.shapes[line, 0], system.shapes[line, 1]
        low, rise = system.shapes[line, 2], system.shapes[line, 3]
        steepness = 1 / max(rise, _EPSILON)
        for agent in range(count):
            bottom = covered[agent] * kept
            covered[agent] = top = _max(level[agent], bottom)
            flat = _min(top, low) - _min(bottom, low)
            wide = 1 - _clamp01((bottom - low) * steepness)
            narrow = 1 - _clamp01((top - low) * steepness)
            band = rise * (wide - narrow)
            area = abs(width) * (flat + band * (wide + narrow) / 2)
            spread = flat + band * (wide * wide + wide * narrow + narrow * narrow) / 3
            areas[agent] += area
            moments[agent] += x * area + width * abs(width) * spread / 2
