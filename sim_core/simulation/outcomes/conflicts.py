"""Finds outcomes that no simulation can meet, as far as that shows beforehand."""

import itertools
import math
from collections.abc import Iterator

from ...base.errors import Problem
from ...scene.model import Scene
from ...scene.outcomes import IN_STATE, MEASURE, Outcome
from ...scene_file.outcomes import outcome_document
from .results import frames_of, wanted_ends, wanted_text

_NOT_OF_THE_MEASURE = ("name", "frame", "frames", "over", "value", "min", "max", "weight")
_POSSIBLE_VALUES = {MEASURE: (-math.inf, math.inf), IN_STATE: (0, 1)}  # other kinds are never below 0


def conflicts_in(scene: Scene) -> Iterator[Problem]:
    """Yields each outcome that wants an impossible value, and each pair that contradict each other."""
    wanted = [outcome for outcome in scene.outcomes if outcome.is_wanted]
    for outcome in wanted:
        frames, (least, most) = frames_of(scene, outcome), wanted_ends(outcome)
        low, high = _POSSIBLE_VALUES.get(outcome.kind, (0, math.inf))
        if outcome.over == "peak_frame":
            low, high = frames[0], frames[-1]
        if least > high or most < low:
            reach = f"never below {low}" if most < low else f"never above {high}"
            share = " A share is from 0 to 1." if outcome.kind == IN_STATE and high == 1 else ""
            fault = f"it wants {wanted_text(outcome)}, but is {reach}.{share} Change what it wants."
            yield Problem(None, None, fault, f'Outcome "{outcome.name}"')
    measures = {outcome.name: _measure_of(outcome) for outcome in wanted}
    for one, other in itertools.combinations(wanted, 2):
        (least, most), (other_least, other_most) = wanted_ends(one), wanted_ends(other)
        are_apart = least > other_most or most < other_least
        if are_apart and measures[one.name] == measures[other.name] and _share_a_value(scene, one, other):
            fault = (
                f'it wants {wanted_text(one)}, and "{other.name}" wants {wanted_text(other)} of the '
                "same measure on the same frames. Change or remove one of them."
            )
            yield Problem(None, None, fault, f'Outcome "{one.name}"')


def _measure_of(outcome: Outcome) -> object:
    """Returns a value that is equal for outcomes that measure the same thing."""
    return {key: value for key, value in outcome_document(outcome).items() if key not in _NOT_OF_THE_MEASURE}


def _share_a_value(scene: Scene, one: Outcome, other: Outcome) -> bool:
    """Returns whether some single value of the measure must satisfy both outcomes."""
    one_frames, other_frames = frames_of(scene, one), frames_of(scene, other)
    are_alike = one_frames == other_frames and one.over == other.over
    if "peak_frame" in (one.over, other.over) or (are_alike and one.over != "any"):
        return are_alike
    both = (one, one_frames), (other, other_frames)
    for (wide, frames), (narrow, within) in itertools.permutations(both):
        if wide.over == "every" or len(frames) == 1:
            overlaps = frames[0] <= within[-1] and within[0] <= frames[-1]
            if overlaps if narrow.over == "every" else within[0] in frames and within[-1] in frames:
                return True
    return False
