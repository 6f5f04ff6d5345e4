"""Writes keys, events, directions and fixes as keyframes, markers and the scene's settings."""

from collections.abc import Mapping

import bpy
import numpy as np
from bpy.types import Collection, NodeTree, Object, Scene, TimelineMarker

from ....sim_core.base import limits
from ....sim_core.base.arrays import Floats
from ....sim_core.recording.recording import AgentName
from ....sim_core.scene.timeline import Direction, Event, Fix, KeyedProperty, PointTrack, Selection
from ...blender.keyframes import Animated, replace_keys_from
from ...blender.stubs import not_none
from ...blender.time_stretching import shot_frames
from ...brain_editor.write import assign_brain
from ...properties.access import set_goals, settings_of
from ...properties.cues import AgentSelection, HanibalFix, store_agent
from ...properties.declared import store_settings
from ...properties.property_rows import keyable_paths, set_value
from ...properties.random_ids import store_id
from ...properties.text_lines import store_code
from ..common.owner_rows import row_named
from ..common.polylines import new_curve
from ..geometry.poses import key_transform

Objects = Mapping[str, Object]  # by name. Emitters and entities are apart, since they may share a name.
Trees = Mapping[str, NodeTree]


def write_keyframes(data: Animated, keyed: KeyedProperty) -> None:
    """Gives a property of an object, a brain or the scene its keyframes."""
    row = not_none(row_named(data, keyed.property))
    row.draw.kind, row.is_drawn, row.is_set = "PLAIN", keyed.upper is not None, True
    for path, values in zip(keyable_paths(row), (keyed.values, keyed.upper), strict=False):
        for index, column in enumerate(np.reshape(values, (len(keyed.frames), -1)).T):  # type: ignore[arg-type]
            replace_keys_from(data, path, keyed.frames, column, index)


def write_event(scene: Scene, event: Event, emitters: Objects, entities: Objects) -> TimelineMarker:
    """Adds a timeline marker whose cue holds a scene file's event, and returns it."""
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
    scene: Scene,
    direction: Direction,
    emitters: Objects,
    entities: Objects,
    trees: Trees,
    into: Collection,
    scale: float,
) -> TimelineMarker:
    """Adds a timeline marker whose cue holds a scene file's direction to agents, and returns it.

    A point that it turns them to becomes an empty in the collection. `scale` takes metres to Blender's units.
    """
    marker = scene.timeline_markers.new(direction.name, frame=direction.frame)
    cue = settings_of(marker)
    store_id(cue, direction.id or direction.name)
    cue.kind, cue.state = direction.level.upper(), direction.state or ""
    cue.bind = entities.get(direction.bind or "")
    cue.rides = emitters.get(direction.rides or "") or entities.get(direction.rides or "")
    set_goals(cue, [entities[name] for name in direction.goals])
    store_settings(cue, direction)
    if (toward := direction.toward) is not None:
        cue.use_turn_to, cue.turn_to = True, "OBJECT"
        if isinstance(toward, PointTrack):
            cue.toward = _new_moving_point(f"{direction.name} point", toward, into, scale)
        elif isinstance(toward, AgentName):
            store_agent(cue.toward_agent, emitters.get(toward.emitter), toward)
        else:
            cue.toward = entities[toward]
    if direction.until is not None:
        cue.use_length, cue.length = True, direction.until - direction.frame
    if direction.brain:
        cue.use_brain = True
        assign_brain(cue, direction.brain, trees)
    for name, value in direction.properties.items():
        set_value(cue.values, name, value)
    store_code(cue.code, direction.perform)
    write_selection(cue, direction.selection, emitters, entities)
    return marker


def _new_moving_point(name: str, track: PointTrack, into: Collection, scale: float) -> Object:
    obj = bpy.data.objects.new(name, None)
    into.objects.link(obj)
    key_transform(obj, track.frames, track.position * scale, 0 * track.position, np.ones_like(track.position))
    return obj


def write_selection(cue: AgentSelection, selection: Selection, emitters: Objects, entities: Objects) -> None:
    """Stores in a cue which agents it applies to: groups, a condition, a zone and named agents."""
    cue.group, cue.where = ", ".join(selection.groups), selection.where
    cue.use_zone, cue.zone = selection.zone is not None, entities.get(selection.zone or "")
    for agent in selection.agents:
        store_agent(cue.agents.add(), emitters.get(agent.emitter), agent)


def write_fix(
    scene: Scene, fix: Fix, emitter: Object | None, character: Object | None, into: Collection, scale: float
) -> HanibalFix:
    """Adds a fix to the scene's list. `scale` takes metres to Blender's units."""
    settings = settings_of(scene)
    row = settings.fixes.add()
    settings.active_fix = len(settings.fixes) - 1
    store_agent(row, emitter, fix.agent)
    row.use_frames = fix.frames is not None
    row.first, row.last = map(round, fix.frames or (shot_frames(scene)[0], shot_frames(scene)[-1]))
    store_settings(row, fix, scale)
    row.character, row.move = character, [part * scale for part in fix.move]
    if fix.path is not None:
        row.path = new_path(str(fix.agent), fix.path * scale, into, is_smooth=False)
    return row


def new_path(agent: str, points: Floats, collection: Collection, *, is_smooth: bool) -> Object:
    """Creates the curve object along which a fix leads an agent."""
    name, origin = f"{agent} path", (points[0] * 8).round() / 8
    obj = bpy.data.objects.new(name, new_curve(name, points - origin, is_smooth=is_smooth))
    obj.location, obj.hide_render, obj.show_in_front = origin.tolist(), True, True
    collection.objects.link(obj)
    return obj
