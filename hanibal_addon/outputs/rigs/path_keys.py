"""Keys the location and rotation of one agent's root object."""

from bpy.types import Object

from ....sim_core.animation.performance.root_keys import TURN_X, RootKeys
from ...blender.keyframes import write_keys
from ...blender.versions import FCurves


def write_path(
    root: Object, curves: FCurves, path: RootKeys, first_frame: int, units_per_metre: float
) -> None:
    root.location = (path.played[0, :TURN_X] * units_per_metre).tolist()
    root.rotation_euler = path.played[0, TURN_X:].tolist()
    for channel, keys in path.keys.items():
        name, scale = ("location", units_per_metre) if channel < TURN_X else ("rotation_euler", 1)
        write_keys(curves.new(name, index=channel % 3), keys, first_frame=first_frame, scale=scale)
