"""Stylised walks for the sample human, keyed joint by joint as sines, so that no foot is ever still."""

import numpy as np
from mathutils import Euler, Vector

from .rigs import keyed

# Radians, but for the hips' bounce and sway, which are metres.
STYLES = {
    "swagger": {"swing": 0.45, "knee": 0.9, "bounce": 0.03, "sway": 0.05, "twist": 0.25, "roll": 0.06},
    "shuffle": {"swing": 0.25, "knee": 0.35, "bounce": 0.0, "sway": 0.02, "twist": 0.05, "roll": 0.0},
    "bounce": {"swing": 0.5, "knee": 1.2, "bounce": -0.04, "sway": 0.0, "twist": 0.1, "roll": 0.1},
}


def stylised_walk(rig, style):
    """An action of 24 frames. The rig faces -Y."""
    frames, size = np.arange(25), STYLES[style]
    phase, channels = 2 * np.pi * frames / 24, {}

    def key(bone, path, values):
        for index, column in enumerate(np.array(values).T):
            channels[f'pose.bones["{bone}"].{path}', index] = column

    def turn(bone, x, y=0.0, z=0.0):
        rest = rig.data.bones[bone].matrix_local.to_quaternion()
        angles = np.column_stack(np.broadcast_arrays(x, y, z))
        key(
            bone,
            "rotation_quaternion",
            [rest.inverted() @ Euler(each).to_quaternion() @ rest for each in angles],
        )

    to_hips = rig.data.bones["hips"].matrix_local.to_3x3().inverted()
    moves = zip(-size["sway"] * np.cos(phase), size["bounce"] * np.cos(2 * phase) - 0.03, strict=True)
    key("hips", "location", [to_hips @ Vector((x, 0, z)) for x, z in moves])
    turn("hips", 0.0, size["roll"] * np.cos(phase), -size["twist"] * np.sin(phase))
    for side, own in (("L", phase), ("R", phase + np.pi)):
        thigh = -size["swing"] * np.sin(own) - 0.2 * size["knee"]
        knee = size["knee"] * (0.1 + ((1 + np.cos(own + 0.4)) / 2) ** 2)
        turn(f"thigh.{side}", thigh)
        turn(f"shin.{side}", knee)
        turn(f"foot.{side}", -0.6 * (thigh + knee))
    return keyed(style, frames, channels)
