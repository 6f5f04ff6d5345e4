"""The part of `api` that directs: keys, events, directions, fixes and locks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import NodeTree, Object, Scene, TimelineMarker

from ...sim_core.animation.playback.key_reduction import lives_of
from ...sim_core.base.errors import HanibalError, position_tuple
from ...sim_core.base.files import PathLike
from ...sim_core.base.values import BLANK_VALUES, Type, type_of
from ...sim_core.debug.inspection import frame_index, one_agent
from ...sim_core.environment.controls.curves import Polyline
from ...sim_core.recording.recording import AgentName
from ...sim_core.recording.splicing import as_lock
from ...sim_core.scene.settings import SettingValue
from ...sim_core.scene.timeline import Direction, Fix
from ...sim_core.scene_file.common.properties import read_value
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.timeline import read_direction, read_event, read_fix
from ...sim_core.simulation.fixes.collisions import Collision
from ..bake.collisions import standing_collisions
from ..blender.object_validity import keep_if_unlinked
from ..blender.stubs import current_scene
from ..blender.time_stretching import current_frame
from ..blender.units import metres_per_unit
from ..exchange.common.locks import store_lock
from ..exchange.common.owner_rows import row_named
from ..exchange.read.brain_check import update_property_rows
from ..exchange.read.cues import active_fixes, name_context
from ..exchange.write.cues import new_path, write_direction, write_event, write_fix
from ..properties import stored_recording
from ..properties.access import ENTITY_ROLES, public_name, settings_of
from ..properties.cues import stored_agent_name
from ..properties.property_rows import keyable_paths, set_value
from . import require
from .arguments import (
    Point,
    active_collection,
    argument_table,
    as_list,
    editable_scene,
    named_arguments,
    objects_by_name,
    to_plain_data,
)
from .brains import brain_loader
from .output import index_of_agent
from .setting_keywords import takes_settings

# An agent is given as any of its objects, its index in the recording, or its name, such as "West 0003".
Agent = Object | int | str

_HANDLE_SPACING = 2.0  # metres
_MAX_HANDLES = 40


def set_key(owner: Object | NodeTree | None, name: str, frame: float, value: object) -> None:
    """Keys a property of an emitter, an entity, a control or a brain; with None, of the world."""
    data: Object | Scene | NodeTree
    if isinstance(owner, Object):
        data = require.editable(require.unbaked_object(owner, "keyed"))
        update_property_rows([data])
    else:
        data = editable_scene() if owner is None else require.warn_if_not_saved(require.brain(owner))
    arguments = Table({"name": name, "frame": frame, "value": to_plain_data(value)}, f'"{data.name}"')
    row = row_named(data, arguments.text("name"))
    frame, typed = arguments.number("frame"), read_value(arguments, "value", None)
    if row is None:
        arguments.fail(f'it has no property "{name}". Declare it first.')
    if row.type not in ("NUMBER", "VECTOR", "BOOLEAN"):
        remedy = "Change it with an event."
        arguments.fail(f'"{name}" cannot be keyed: only numbers, vectors and booleans can. {remedy}')
    if type_of(typed) is not type_of(BLANK_VALUES[Type[row.type]]):
        arguments.fail(f'"{name}" must be {Type[row.type].phrase}.')
    set_value(data.path_resolve(row.path_from_id().rpartition("[")[0]), name, typed)
    for path in keyable_paths(row):
        data.keyframe_insert(path, frame=frame)


def add_event(
    frame: int,
    do: str,
    *,
    period: int | None = None,
    count: int | None = None,
    group: str | Sequence[str] | None = None,
    agents: Agent | Sequence[Agent] | None = None,
    zone: Object | None = None,
    where: str | None = None,
    name: str = "Event",
) -> TimelineMarker:
    """Adds an event, at which the world runs the code `do`.

    With any of `group`, `agents`, `zone` and `where`, each agent so chosen runs it instead.
    """
    selection = selection_arguments(group, agents, zone, where)
    arguments = named_arguments("event", name, frame=frame, do=do, period=period, count=count, **selection)
    scene = editable_scene()
    event = read_event(name, arguments, name_context(scene))
    return write_event(scene, event, objects_by_name("EMITTER"), objects_by_name("ZONE"))


@takes_settings(Direction)
def add_direction(
    level: str,
    frame: int,
    until: int | None = None,
    *,
    properties: Mapping[str, Any] | None = None,
    goal: Object | Sequence[Object] | None = None,
    toward: Object | Point | str | None = None,
    brain: PathLike | NodeTree | None = None,
    state: str | None = None,
    bind: Object | None = None,
    rides: Object | None = None,
    perform: str | None = None,
    group: str | Sequence[str] | None = None,
    agents: Agent | Sequence[Agent] | None = None,
    zone: Object | None = None,
    where: str | None = None,
    name: str = "Direction",
    **settings: SettingValue,
) -> TimelineMarker:
    """Adds a direction, and returns its marker.

    A "motivation" has `properties`, a "task" has a `goal` or a `brain`, and "direct" control has any of the
    rest. The notes are "play" with a `clip`, "face" and "look" with `toward`, and "go" with a list as
    `goal`. `toward` is an object, a point, an agent's name, or "camera", the default of "face" and "look".
    "mount" may name an emitter or an entity as `rides`. "dismount", "throw" and "handshake" need nothing.
    "fall" may have a `push`, and with `until` they get up again.
    """
    is_camera = (
        toward == "camera" if isinstance(toward, str) else toward is None and level in ("face", "look")
    )
    watched = require.not_removed(toward) if isinstance(toward, Object) else None
    arguments = named_arguments(
        *("direction", name),
        **{"level": level, "frame": frame, "until": until, "properties": properties, "goal": goal},
        # The brain itself is checked below.
        **{"brain": None if brain is None else "idle", "state": state, "bind": bind, "perform": perform},
        **{"toward": [0, 0] if is_camera or watched else toward, "rides": rides, **settings},
        **selection_arguments(group, agents, zone, where),
    )
    direction = read_direction(name, arguments, name_context(current_scene()))
    direction = replace(direction, toward=None) if is_camera or watched else direction
    load_brain = brain_loader(brain, arguments.where)
    emitters, entities = objects_by_name("EMITTER"), objects_by_name(*ENTITY_ROLES)
    marker = write_direction(editable_scene(), direction, emitters, entities, {}, active_collection(), 1)
    cue = settings_of(marker)
    cue.brain, cue.preset = load_brain()
    if is_camera or watched:
        cue.use_turn_to, cue.turn_to = True, "CAMERA" if is_camera else "OBJECT"
        cue.toward = keep_if_unlinked(watched)
    return marker


@takes_settings(Fix)
def add_fix(
    agent: Agent,
    *,
    frames: Sequence[int] | None = None,
    path: Object | Sequence[Point] | None = None,
    move: Point | None = None,
    character: Object | None = None,
    **settings: SettingValue,
) -> None:
    """Changes one agent from the next bake on, and nobody else. `frames` are the first and the last.

    `fall` is a frame on which it is knocked down, with any `direction`, `strength` and `get_up`.
    """
    emitter, agent_name = resolve_agent(agent)
    curve = require.any_object(path, "a path") if isinstance(path, Object) else None
    changes = {"frames": frames, "path": None if curve else path, "move": move, **settings}
    fix = read_fix(argument_table({"agent": str(agent_name), **changes}, f'The fix of "{agent_name}"'), {})
    new_character = None if character is None else require.role(character, "a character", "CHARACTER")
    written = write_fix(editable_scene(), fix, emitter, new_character, active_collection(), 1)
    written.path = written.path or keep_if_unlinked(curve)


def edit_path(agent: Agent) -> Object:
    """Adds a fix whose path is a curve along the agent's present path, and returns the curve to edit."""
    agent_name = resolve_agent(agent)[1]
    curve, frames = new_path_curve(agent_name)
    add_fix(str(agent_name), path=curve, frames=frames)
    return curve


def new_path_curve(agent: AgentName) -> tuple[Object, list[int] | None]:
    """Returns a new curve along an agent's path, and that life's frames if it has several. Not public."""
    scene = current_scene()
    recording = stored_recording.unfixed_recording(scene)
    emitters = stored_recording.emitters_in_recording(scene)
    is_its_emitter = np.array([obj is not None and public_name(obj) == agent.emitter for obj in emitters])
    indices = np.flatnonzero(is_its_emitter[recording.emitter] & (recording.birth_number == agent.number))
    if not len(indices):
        raise HanibalError(f'"{agent}" is not in the last bake. Bake again, or choose another agent.')
    recorded = one_agent(recording, int(indices[0]))
    lives, current_row = lives_of(recorded.alive[:, 0]), frame_index(recorded, current_frame(scene))
    born, gone = next((life for life in lives if life[1] > current_row), lives[-1])
    line = Polyline(recorded.position[born:gone, 0])
    if line.length < 0.1:
        remedy = "Choose a curve of your own as its Path."
        raise HanibalError(f'"{agent}" stays in one place, so it has no path. {remedy}')
    points = line.at(np.linspace(0, line.length, min(int(line.length / _HANDLE_SPACING) + 3, _MAX_HANDLES)))
    curve = new_path(str(agent), points / metres_per_unit(scene), active_collection(), is_smooth=True)
    return curve, [recorded.first_frame + born, recorded.first_frame + gone - 1] if len(lives) > 1 else None


def remove_fixes(agent: Agent) -> None:
    """Removes all of this agent's fixes."""
    agent_name, fixes = resolve_agent(agent)[1], settings_of(editable_scene()).fixes
    for index in reversed(range(len(fixes))):
        if stored_agent_name(fixes[index]) == agent_name:
            fixes.remove(index)


def collisions() -> list[Collision]:
    """Returns where the last bake's fixes take their agents through others, or through walls."""
    scene = current_scene()
    metres = metres_per_unit(scene)
    return [
        Collision(
            str(stored_agent_name(row)),
            row.other or None,
            row.frame,
            position_tuple(part / metres for part in row.spot[:]),
            row.can_give_way,
            row.message,
            fix,
        )
        for _, row, fix in standing_collisions(scene)
    ]


def give_way(agent: Agent) -> None:
    """From the next bake on, those whom this agent's fixes take it through step aside or wait."""
    agent_name = resolve_agent(agent)[1]
    fixes = [fix for fix in active_fixes(editable_scene()) if stored_agent_name(fix) == agent_name]
    if not fixes:
        raise HanibalError(f'"{agent_name}" has no fix. Name the fixed agent, not one who is in its way.')
    fixes[-1].give_way = True


def lock(emitter: Object) -> None:
    """Locks an emitter: its crowd is replayed as in the last bake, and others are simulated round it."""
    obj, scene = require.editable(require.role(emitter, "an emitter", "EMITTER")), current_scene()
    emitters = stored_recording.emitters_in_recording(scene)
    if obj not in emitters or emitters.index(obj) not in stored_recording.required_recording(scene).emitter:
        raise HanibalError(f'Emitter "{obj.name}" has no agents in the last bake. Bake, and then lock it.')
    store_lock(obj, as_lock(stored_recording.unfixed_recording(scene), emitters.index(obj)))


def unlock(emitter: Object) -> None:
    """Unlocks an emitter, so that its crowd is simulated again."""
    store_lock(require.editable(require.role(emitter, "an emitter", "EMITTER")), None)


def resolve_agent(agent: Agent) -> tuple[Object | None, AgentName]:
    """Returns an agent's emitter, or None if that is gone, and the agent's name. Not public."""
    if isinstance(agent, str):
        agent_name = read_fix(Table({"agent": agent}), {}).agent
        return objects_by_name("EMITTER").get(agent_name.emitter), agent_name
    scene = current_scene()
    recorded = one_agent(stored_recording.required_recording(scene), index_of_agent(agent))
    emitter = stored_recording.emitters_in_recording(scene)[recorded.emitter[0]]
    name = public_name(emitter) if emitter else recorded.emitter_names[recorded.emitter[0]]
    return emitter, AgentName(name, int(recorded.birth_number[0]))


def selection_arguments(group: object, agents: object, zone: object, where: object) -> dict[str, object]:
    """Returns the arguments that choose agents, as a scene file has them."""
    names = [str(resolve_agent(agent)[1]) for agent in as_list(agents)]
    if agents is not None and not names:
        raise HanibalError('"agents" is empty. Give some, or leave it out.')
    return {"group": group, "agents": names or None, "zone": zone, "where": where}
