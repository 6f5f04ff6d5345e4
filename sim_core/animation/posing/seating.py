"""What must be known of a humanoid to put it on any seat. All is for an agent of size 1, in metres."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints


class Flesh(NamedTuple):
    """Some points of a character's mesh, skinned to a few joints."""

    joints: Ints
    offsets: Floats  # joints x 4 x points: each one's place in the joint's frame, times its weight there

    def points_in(self, frames: Floats) -> Floats:
        """Returns the points as poses x points x 3, given these joints' matrices as poses x joints."""
        rows = frames[:, :, :3].transpose(0, 2, 1, 3).reshape(len(frames), 3, -1)
        return np.asarray(rows @ self.offsets.reshape(rows.shape[2], -1)).transpose(0, 2, 1)

    def subset(self, chosen: Ints) -> "Flesh":
        """Returns some of the points, with only the joints that move them."""
        moves = self.offsets[:, 3, chosen].any(axis=1)
        return Flesh(self.joints[moves], self.offsets[moves][..., chosen])


class ArmChains(NamedTuple):
    """An entry for each arm, in the order of the legs."""

    shoulder: Ints
    elbow: Ints
    wrist: Ints
    hinge: Floats  # the axis about which its elbow bends, in the shoulder's frame


@dataclass(frozen=True, eq=False)
class Seating:
    hips: Floats  # the point between the hip joints as it stands
    buttocks: Flesh  # the points that may touch a seat
    give: Floats  # how far each of those sinks into it
    depth: float  # of the lowest of those below the hip joints, as it sits
    thighs: Floats  # how far a thigh's underside is from its bone, at even steps from the hip to the knee
    calf: float  # and the back of a calf from the shin bone
    arms: ArmChains | None
    curves: Floats  # samples x legs x the columns below. Those up to `DESCENT` are the same for both legs.

    BACK: ClassVar = 0  # from 0 to 1: how far the hips have gone back on to the clip's own seat
    DOWN: ClassVar = 1  # and how far down
    RETREAT: ClassVar = 2  # the same two as changes of x and z
    DESCENT: ClassVar = 3
    DANGLES: ClassVar = 4  # 1 in a clip whose feet do not stay where they stand
    TO_FLOOR: ClassVar = slice(5, 8)  # what takes the ankle to where it stands in front of the seat
    RESTS: ClassVar = 8  # 1 while the hand on this side lies on the thigh, or nearly
    TO_THIGH: ClassVar = slice(9, 12)  # what takes it there, times that share
    COLUMNS: ClassVar = 12
