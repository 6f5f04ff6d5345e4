"""Keys, events, directions and fixes, as keyframes, markers and the scene's settings."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ....sim_core.base import limits
from ....sim_core.base.arrays import Floats
from ....sim_core.scene.timeline import Direction, Event, Fix, Keyed, Selection
from ...blender.keyframes import key_onward
from ...blender.time_stretching import shot_frames
from ...brain_editor.write import give_brain
from ...properties.access import settings_of
from ...properties.cues import store_agent
from ...properties.declared import store_settings
from ...properties.lines import store_code
from ...properties.owner_rows import row_named
from ...properties.random_ids import store_id
from ...properties.rows import keyable_paths, set_value
from ..common.polylines import new_curve

# Emitters and entities may share a name.
Objects = Mapping[str, Any]


def write_keyed(data: Any, keyed: Keyed) -> None:
    row = row_named(data, keyed.property)
    row.draw.kind, row.is_drawn, row.is_set = "PLAIN", keyed.upper is not None, True
    for path, values in zip(keyable_paths(row), (keyed.values, keyed.upper), strict=False):
        for index, column in enumerate(np.reshape(values, (len(keyed.frames), -1)).T):  # type: ignore[arg-type]
            key_onward(data, path, keyed.frames, column, index)


def write_event(scene: Any, event: Event, emitters: Objects, entities: Objects) -> Any:
    marker = scene.timeline_markers.new(event.name, frame=event.frame)
    cue = settings_of(marker)
    store_id(cue, event.id or event.name)
    cue.kind, cue.is_for_agents, cue.use_period = "EVENT", event.selection is not None, event.count > 1
    if event.count > 1:
        cue.period, cue.count = event.period, event.count % limits.WHOLE_NUMBER
    store_code(cue.code, event.do)
    write_selection(cue, event.selection or Selection(), emitters, entities)
    return marker


def write_direction(
    scene: Any, direction: Direction, emitters: Objects, entities: Objects, trees: dict[str, Any]
) -> Any:
    marker = scene.timeline_markers.new(direction.name, frame=direction.frame)
    cue = settings_of(marker)
    store_id(cue, direction.id or direction.name)
    cue.kind, cue.state = direction.level.upper(), direction.state or ""
    cue.goal, cue.bind = entities.get(direction.goal or ""), entities.get(direction.bind or "")
    if direction.until is not None:
        cue.use_length, cue.length = True, direction.until - direction.frame
    if direction.brain:
        cue.use_brain = True
        give_brain(cue, direction.brain, trees)
    for name, value in direction.properties.items():
        set_value(cue.values, name, value)
    store_code(cue.code, direction.perform)
    write_selection(cue, direction.selection, emitters, entities)
    return marker


def write_selection(cue: Any, selection: Selection, emitters: Objects, entities: Objects) -> None:
    cue.group, cue.where = ", ".join(selection.groups), selection.where
    cue.use_zone, cue.zone = selection.zone is not None, entities.get(selection.zone or "")
    for agent in selection.agents:
        store_agent(cue.agents.add(), emitters.get(agent.emitter), agent)


def write_fix(scene: Any, fix: Fix, emitter: Any, character: Any, collection: Any, scale: float) -> Any:
    """`scale` takes metres to Blender's units."""
    settings = settings_of(scene)
    own = settings.fixes.add()
    settings.active_fix = len(settings.fixes) - 1
    store_agent(own, emitter, fix.agent)
    own.use_frames = fix.frames is not None
    own.first, own.last = map(round, fix.frames or (shot_frames(scene)[0], shot_frames(scene)[-1]))
    store_settings(own, fix, scale)
    own.character, own.move = character, [part * scale for part in fix.move]
    if fix.path is not None:
        own.path = new_path(str(fix.agent), fix.path * scale, collection, is_smooth=False)
    return own


def new_path(agent: str, points: Floats, collection: Any, *, is_smooth: bool) -> Any:
    origin = (points[0] * 8).round() / 8
    obj = bpy.data.objects.new(
        f"{agent} path", new_curve(f"{agent} path", points - origin, is_smooth=is_smooth)
    )
    obj.location, obj.hide_render, obj.show_in_front = origin.tolist(), True, True
    collection.objects.link(obj)
    return obj
