"""A steered entity that runs along a curve. One without a curve only follows its track."""

import numpy as np

from ...base.arrays import Floats
from ...scene.model import Control, Scene
from .curves import Polyline
from .transforms import PosedControl


class CurveFollower(PosedControl):
    def __init__(self, scene: Scene, control: Control, curve: Floats) -> None:
        super().__init__(scene, control)
        self._curve = curve

    def position_and_heading(self, covered: float, time: float) -> tuple[Floats, float]:
        """Returns the position and the heading after `covered` metres along the curve."""
        line, distance = Polyline(self.transform(time).to_world(self._curve)), np.array([covered])
        x, y, _ = line.tangents(distance if line.is_closed else distance.clip(0, line.length))[0]
        return line.at(distance)[0], float(np.arctan2(y, x))
