"""The table of a recording's blends from one clip to the next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints

BODY, GESTURE = 0, 1


class ClipTransitions(NamedTuple):
    """Every blend between two clips, sorted by agent, layer and frame. Frames count from 0.

    The blends of one agent's layer never overlap. A change of clip that is too brief to show has none.
    """

    agent: Ints
    layer: Ints  # BODY or GESTURE
    from_clip: Ints  # an index into the recording's clip names, or NONE
    to_clip: Ints
    frame: Ints  # the first on which the recording names `to_clip`
    start: Floats
    length: Floats  # in frames

    def subset(self, chosen: Bools | Ints | slice) -> "ClipTransitions":
        return ClipTransitions._make(column[chosen] for column in self)


NO_TRANSITIONS = ClipTransitions._make(
    np.zeros(0, dtype) for dtype in (np.int32, np.int8, np.int16, np.int16, np.int32, np.float64, np.float64)
)


def joined_transitions(tables: Sequence[ClipTransitions]) -> ClipTransitions:
    """Returns the rows of all the tables, sorted and in the types of `NO_TRANSITIONS`."""
    columns = zip(NO_TRANSITIONS, *tables, strict=True)
    joined = ClipTransitions._make(np.concatenate(parts).astype(parts[0].dtype) for parts in columns)
    return joined.subset(np.lexsort((joined.frame, joined.layer, joined.agent)))
