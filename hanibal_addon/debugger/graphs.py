"""Shows recorded properties in the Graph Editor, as keyed custom properties of an agent's root object."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ...sim_core.animation.playback.key_reduction import linear_keys
from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ...sim_core.debug.property_curves import series_of
from ...sim_core.recording.recording import Recording
from ..blender import versions
from ..blender.bake_marks import mark_baked
from ..blender.keyframes import write_keys
from ..blender.stubs import has_property, not_none

_GRAPHED = "hanibal_graphed"
_TOLERANCE = 0.001  # of a curve's height
_NAME_BYTES = 63


def graphed_names(root: Object) -> list[str]:
    """Returns the names of the recorded properties that are graphed on this agent."""
    return list(root.get(_GRAPHED, {}).get("names", ()))


def graphed_labels(root: Object) -> list[str]:
    """Returns the names of the custom properties that the graph has added to this agent."""
    return list(root[_GRAPHED].get("labels", ())) if has_property(root, _GRAPHED) else []


def graphs_crowd_mean(root: Object) -> bool:
    """Whether this agent's graph shows the crowd's mean rather than its own values."""
    return bool(root.get(_GRAPHED, {}).get("of_crowd"))


def graph_properties(
    recording: Recording, root: Object, agent: int | None, names: Sequence[str]
) -> list[FCurve]:
    """Replaces the graph on an agent's root by curves of these properties, and returns the curves.

    With no agent, they show the crowd's mean. The root's other curves are hidden while it has a graph.
    """
    lines = (line for name in names for line in series_of(recording, name, agent))
    series = {line.label.encode()[:_NAME_BYTES].decode(errors="ignore"): line.values for line in lines}
    old_labels = graphed_labels(root)
    for label in series.keys() & set(root.keys()) - set(old_labels):
        advice = "Rename it, to graph this."
        raise HanibalError(f'"{root.name}" has a custom property "{label}" of your own. {advice}')
    animation = root.animation_data_create()
    if not animation.action:
        versions.assign_action(animation, action := versions.new_action(root.name)[0])
        mark_baked(action)
    curves = versions.curves_by_slot(not_none(animation.action))[0][1]
    for label in old_labels:
        root.pop(label, None)
        if curve := curves.find(path_of_label(label)):
            curves.remove(curve)
    root.pop(_GRAPHED, None)
    for curve in curves:
        curve.hide = bool(names)
    if names:
        root[_GRAPHED] = {"names": list(names), "labels": list(series), "of_crowd": agent is None}
    return [_add_curve(root, curves, label, series[label], recording.first_frame) for label in series]


def path_of_label(label: str) -> str:
    """Returns the data path of the custom property with this name."""
    return f'["{bpy.utils.escape_identifier(label)}"]'


def _add_curve(root: Object, curves: versions.FCurves, label: str, values: Floats, start: int) -> FCurve:
    """Adds a custom property and keys it with a value for each frame from `start`. NaN stands for none."""
    root[label] = 0.0
    curve = curves.new(path_of_label(label))
    known = np.flatnonzero(~np.isnan(values))
    if len(known):
        # It holds still while the agent is out of the shot.
        values = np.interp(np.arange(len(values)), known, values[known])
        write_keys(curve, linear_keys(values, _TOLERANCE * float(np.ptp(values))), first_frame=start)
    return curve
