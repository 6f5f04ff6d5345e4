"""Moves feet from the stride of their clips to one of another length and direction."""

import numpy as np

from ...base.arrays import Floats
from ...base.vectors import xy_lengths
from ..playback.layers import Layers
from ..posing.skeleton import FootCurves, Skeleton, Sole, Steps

_CLOSEST = 0.75  # of their usual distance: how near the feet come in a side step
_SIDE_STEP_HEIGHT = 0.045  # of the lengths of the leg and the foot together


def stride_offsets(skeleton: Skeleton, curves: Floats, swing: Floats, layers: Layers) -> Floats:
    """Returns how far each foot must move for `layers.stride`, as rows x legs x (ahead, left, up) at size 1.

    `curves` are the layers' blend of the foot curves, and `swing` is theirs or one with feet locked.
    """
    assert skeleton.legs and skeleton.steps
    striding, blend = curves[..., FootCurves.STRIDES], layers.idle_blend[:, None]
    own = curves[..., FootCurves.DIRECTION] / np.maximum(striding, 1e-6)[..., None]
    offsets = np.zeros((*swing.shape, 3))
    offsets[..., :2] = swing[..., None] * (layers.stride[:, None] - own * (1 - blend[..., None]))
    offsets[..., :2] += curves[..., FootCurves.PIVOT]
    idle = skeleton.steps.curves[0, :, Steps.PLACE]
    idle = idle - idle.mean(axis=0)
    if len(idle) == 2:
        # An idle that has one foot ahead would give short steps a limp.
        offsets[..., 0] -= blend * idle[:, 0]
    # In a side step, each foot keeps to its own side: the first steps out, and the second closes up.
    way = layers.stride / np.maximum(xy_lengths(layers.stride), 1e-6)[:, None]
    track = np.abs(curves[..., FootCurves.TRACK] * (1 - blend) + idle[:, 1] * (1 - striding * (1 - blend)))
    room = track * (1 - _CLOSEST * np.abs(way[:, 1:]))
    offsets[..., 1] += np.sign(idle[:, 1]) * (
        curves[..., FootCurves.REACH] * np.abs(layers.stride[:, 1:]) - room
    ).clip(0)
    height = _SIDE_STEP_HEIGHT * (skeleton.legs.length + Sole(*skeleton.legs.outlines.T).length)
    astray = (1 - (own * way[:, None]).sum(axis=2)).clip(0, 1)
    offsets[..., 2] = height * curves[..., FootCurves.ARC] * astray * blend
    return offsets
