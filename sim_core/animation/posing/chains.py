"""The links of a character's swinging chains, and the shapes of the body that they stay out of."""

from dataclasses import dataclass
from typing import NamedTuple

from ...base.arrays import Bools, Floats, Ints


class BodyShapes(NamedTuple):
    """Boxes with fully rounded edges, which fit a limb, a trunk and a head alike."""

    joints: Ints
    boxes: Floats  # shapes x 4 x 4, in those joints' frames: three half axes, longest first, and the centre


@dataclass(frozen=True, eq=False)
class Links:
    """An entry for each bone that swings, after the one that it hangs from. Lengths are at size 1.

    A strand is a run of links with no fork, and a sheet is strands that lie side by side.
    """

    joint: Ints
    parent: Ints  # the link that it hangs from, or -1
    anchor: Ints  # the nearest joint above it that does not swing
    # Links x points x 4, in its joint's frame: the direction across it, its pivot, and some outermost points
    # of its mesh, of which the first is its end.
    points: Floats
    carried: Floats  # links x 2 x 4, in its anchor's frame as it stands: its end, and the direction up
    length: Floats  # of its whole chain
    share: Floats  # of that length, up to its own end
    last: Ints  # the link at the end of its strand
    holder: Ints  # the joint that holds that end, or -1
    held_at: Floats  # links x 4, in the holder's frame
    sheet: Ints  # one number for all the links that ripple together
    ties: Ints  # pairs of links that lie side by side
    is_off_centre: Bools  # it is an object, which swings about its top wherever its origin is
    is_hinged: Bools  # it turns freely about the direction across it
    widest_swing: Floats  # radians
    flutter: Floats
    settings: Floats  # links x `KIND_SETTINGS`
    shapes: BodyShapes  # those that a chain can reach
    sunk: Floats  # links x outermost points x shapes: how deep each lies as it was modelled
