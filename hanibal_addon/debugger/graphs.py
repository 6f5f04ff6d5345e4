"""Recorded properties as curves for the Graph Editor: keyed custom properties of an agent's top object."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...sim_core.animation.playback.key_reduction import linear_keys
from ...sim_core.base.errors import HanibalError
from ...sim_core.debug.property_curves import series_of
from ...sim_core.recording.recording import Recording
from ..blender import versions
from ..blender.bake_mark import mark_baked
from ..blender.fcurves import write_keys

_GRAPHED = "hanibal_graphed"
_TOLERANCE = 0.001  # of a curve's height
_NAME_BYTES = 63


def graphed_names(top: Any) -> list[str]:
    return list(top[_GRAPHED]["names"]) if _GRAPHED in top else []


def graphed_labels(top: Any) -> list[str]:
    """The custom properties that its graph has added."""
    return list(top[_GRAPHED]["labels"]) if _GRAPHED in top else []


def shows_crowd(top: Any) -> bool:
    return _GRAPHED in top and bool(top[_GRAPHED]["of_crowd"])


def graph(recording: Recording, top: Any, agent: int | None, names: Sequence[str]) -> list[Any]:
    """In place of its last graph. With no agent, the crowd's mean. Its path's curves are hidden meanwhile."""
    series = {
        each.label.encode()[:_NAME_BYTES].decode(errors="ignore"): each.values
        for name in names
        for each in series_of(recording, name, agent)
    }
    own_labels = graphed_labels(top)
    for label in series.keys() & set(top.keys()) - set(own_labels):
        raise HanibalError(
            f'"{top.name}" has a custom property "{label}" of your own. Rename it, to graph this.'
        )
    animation = top.animation_data_create()
    if not animation.action:
        versions.play(animation, versions.new_action(top.name)[0])
        mark_baked(animation.action)
    curves = versions.curves_by_slot(animation.action)[0][1]
    for label in own_labels:
        top.pop(label, None)
        if curve := curves.find(path_of_label(label)):
            curves.remove(curve)
    top.pop(_GRAPHED, None)
    for curve in curves:
        curve.hide = bool(names)
    if names:
        top[_GRAPHED] = {"names": list(names), "labels": list(series), "of_crowd": agent is None}
    return [_add_curve(top, curves, label, values, recording.first_frame) for label, values in series.items()]


def path_of_label(label: str) -> str:
    return f'["{bpy.utils.escape_identifier(label)}"]'


def _add_curve(top: Any, curves: Any, label: str, values: Any, first_frame: int) -> Any:
    top[label] = 0.0
    curve = curves.new(path_of_label(label))
    known = np.flatnonzero(~np.isnan(values))
    if len(known):
        # It holds still while the agent is out of the shot.
        values = np.interp(np.arange(len(values)), known, values[known])
        write_keys(curve, linear_keys(values, _TOLERANCE * float(np.ptp(values))), first_frame=first_frame)
    return curve
