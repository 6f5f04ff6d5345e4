"""Stores what the brush has done on its emitter: a scene file's table, in the emitter's own space."""

import json
from collections.abc import Mapping

import numpy as np
from bpy.types import Object

from ....sim_core.base.arrays import Floats
from ....sim_core.scene.placement import Paint
from ....sim_core.scene_file.common.text import Document
from ....sim_core.scene_file.paint import paint_document
from ...properties.access import settings_of
from ...properties.declared import settings_table


def stored_paint(obj: Object) -> Document:
    """Returns the keys `thinned` and `added` as the emitter has them stored."""
    stored: Document = json.loads(settings_of(obj).emitter.paint.agents or "{}")
    return stored


def paint_table(obj: Object, matrix: Floats) -> Document | None:
    """Returns an emitter's paint as a scene file has it. `matrix` takes the emitter's space to the set's."""
    if not (table := stored_paint(obj)):
        return None
    table["added"] = [_transformed(agent, matrix, 5) for agent in table.get("added", [])]
    return table | settings_table(settings_of(obj).emitter.paint, Paint)


def store_paint(
    obj: Object, paint: Paint, matrix: Floats, kept: Mapping[int, Document] | None = None
) -> None:
    """Stores an emitter's paint. `matrix` takes its positions to the emitter's space.

    `kept` holds, by number, the stored tables of added agents that have not changed, and must not be rounded.
    """
    table, settings = paint_document(paint), settings_of(obj).emitter.paint
    added = [
        (kept or {}).get(each["number"]) or _transformed(each, matrix, 9) for each in table.get("added", [])
    ]
    agents = {key: value for key, value in (("thinned", table.get("thinned")), ("added", added)) if value}
    settings.agents, settings.keep_paths = json.dumps(agents) if agents else "", paint.keeps_paths


def _transformed(agent: Document, matrix: Floats, digits: int) -> Document:
    moved = {"position": matrix[:3, :3] @ agent["position"] + matrix[:3, 3]}
    if "normal" in agent:
        moved["normal"] = matrix[:3, :3] @ agent["normal"]
    return agent | {key: np.round(point, digits).tolist() for key, point in moved.items()}
