"""The motion of agents' bodies, on which corrections are solved."""

from typing import NamedTuple

from ...base.arrays import Floats
from ...base.matrices import TransformParts
from ...environment.ground.terrain import Underfoot
from ..supports.own_motion import OwnMotion
from .leaning_legs import Posture


class BodyMotion(NamedTuple):
    """Agents of one character as their keys will play, with a row for each frame that one is on foot.

    All of it is relative to their supports, as if those stood still.
    """

    spans: list[slice]  # the rows of each unbroken stretch of one agent's frames
    root: TransformParts
    heading: Floats
    pitch: Floats  # radians by which its nose is raised
    gaze: Floats
    gait_share: Floats  # of the pose
    terrain: Underfoot | None  # None on level ground
    fps: float
    seat: Floats  # the recording's channel
    to_stand_point: Floats  # from the root, for one who is at a seat; otherwise zero
    carried: OwnMotion | None = None  # of one agent that is ever on a moving support
    posture: Posture | None = None  # lies between the clips and the corrections
