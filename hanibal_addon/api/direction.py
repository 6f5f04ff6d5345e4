"""The part of `api` that directs: keys, events, the three levels, fixes and locks."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np

from ...sim_core.animation.playback.key_reduction import lives_of
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.files import PathLike
from ...sim_core.base.values import BLANKS, Type, type_of
from ...sim_core.debug.inspection import one_agent, row_of
from ...sim_core.environment.controls.curves import Polyline
from ...sim_core.recording.recording import AgentName
from ...sim_core.recording.splicing import as_lock
from ...sim_core.scene.settings import SettingValue
from ...sim_core.scene.timeline import Fix
from ...sim_core.scene_file.common.properties import read_value
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.timeline import read_direction, read_event, read_fix
from ..blender.object_validity import held
from ..blender.time_stretching import current_frame
from ..blender.units import metres_per_unit
from ..exchange.common.locks import store_lock
from ..exchange.read.brain_check import update_sliders
from ..exchange.read.cues import context_of
from ..exchange.write.cues import new_path, write_direction, write_event, write_fix
from ..properties import stored_recording
from ..properties.access import ENTITY_ROLES, public_name, settings_of
from ..properties.cues import agent_in
from ..properties.owner_rows import row_named
from ..properties.rows import keyable_paths, set_value
from .arguments import (
    Point,
    a_brain,
    active_collection,
    an_object,
    brain_given,
    by_name,
    changeable,
    changed_for_now,
    current_scene,
    in_units,
    named,
    one_or_more,
    own_scene,
    plain,
    unbaked_object,
    with_a_role,
)
from .output import index_of_agent
from .setting_keywords import takes_settings

# Any of its objects, its index in the recording, or its name, such as "West 0003".
Agent = bpy.types.Object | int | str

_BETWEEN_HANDLES, _MOST_HANDLES = 2.0, 40  # metres


def set_key(owner: bpy.types.Object | bpy.types.NodeTree | None, name: str, frame: float, value: Any) -> None:
    """Keys a property of an emitter, an entity, a control or a brain; with None, of the world."""
    if isinstance(owner, bpy.types.Object):
        update_sliders([data := changeable(unbaked_object(owner, "keyed"))])
    else:
        data = own_scene() if owner is None else changed_for_now(a_brain(owner))
    given = Table({"name": name, "frame": frame, "value": plain(value)}, f'"{data.name}"')
    row, frame, typed = (
        row_named(data, given.text("name")),
        given.number("frame"),
        read_value(given, "value", None),
    )
    if row is None:
        given.fail(f'it has no property "{name}". Declare it first.')
    if row.type not in ("NUMBER", "VECTOR", "BOOLEAN"):
        given.fail(
            f'"{name}" cannot be keyed: only numbers, vectors and booleans can. Change it with an event.'
        )
    if type_of(typed) is not type_of(BLANKS[Type[row.type]]):
        given.fail(f'"{name}" must be {Type[row.type].phrase}.')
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
    zone: bpy.types.Object | None = None,
    where: str | None = None,
    name: str = "Event",
) -> bpy.types.TimelineMarker:
    """The world runs `do`; or, with any of `group`, `agents`, `zone` and `where`, each agent so chosen."""
    given = named(
        "event",
        name,
        frame=frame,
        do=do,
        period=period,
        count=count,
        **selection_given(group, agents, zone, where),
    )
    return write_event(
        own_scene(),
        read_event(name, given, context_of(current_scene())),
        by_name("EMITTER"),
        by_name("ZONE"),
    )


def add_direction(
    level: str,
    frame: int,
    until: int | None = None,
    *,
    properties: Mapping[str, Any] | None = None,
    goal: bpy.types.Object | None = None,
    brain: PathLike | bpy.types.NodeTree | None = None,
    state: str | None = None,
    bind: bpy.types.Object | None = None,
    perform: str | None = None,
    group: str | Sequence[str] | None = None,
    agents: Agent | Sequence[Agent] | None = None,
    zone: bpy.types.Object | None = None,
    where: str | None = None,
    name: str = "Direction",
) -> bpy.types.TimelineMarker:
    """A "motivation" has `properties`; a "task" a `goal` or a `brain`; "direct" control any of the rest."""
    given = named(
        *("direction", name),
        **{"level": level, "frame": frame, "until": until, "properties": properties, "goal": goal},
        # The brain itself is checked below.
        **{"brain": None if brain is None else "idle", "state": state, "bind": bind, "perform": perform},
        **selection_given(group, agents, zone, where),
    )
    direction, own_brain = (
        read_direction(name, given, context_of(current_scene())),
        brain_given(brain, given.where),
    )
    marker = write_direction(own_scene(), direction, by_name("EMITTER"), by_name(*ENTITY_ROLES), {})
    settings_of(marker).brain, settings_of(marker).preset = own_brain()
    return marker


@takes_settings(Fix)
def add_fix(
    agent: Agent,
    *,
    frames: Sequence[int] | None = None,
    path: bpy.types.Object | Sequence[Point] | None = None,
    move: Point | None = None,
    character: bpy.types.Object | None = None,
    **settings: SettingValue,
) -> None:
    """Changes one agent from the next bake on, and nobody else. `frames` are the first and the last."""
    emitter, own = agent_of(agent)
    curve = an_object(path, "a path") if isinstance(path, bpy.types.Object) else None
    changes = {"frames": frames, "path": None if curve else path, "move": move, **settings}
    fix = read_fix(in_units({"agent": str(own), **changes}, f'The fix of "{own}"'), {})
    cast = None if character is None else with_a_role(character, "a character", "CHARACTER")
    written = write_fix(own_scene(), fix, emitter, cast, active_collection(), 1)
    written.path = written.path or held(curve)


def edit_path(agent: Agent) -> bpy.types.Object:
    """Adds a fix whose path is a curve along the agent's own, and gives the curve to edit."""
    own = agent_of(agent)[1]
    curve, frames = path_of(own)
    add_fix(str(own), path=curve, frames=frames)
    return curve


def path_of(agent: AgentName) -> tuple[Any, list[int] | None]:
    """A new curve, with the frames of that life if the agent has several. Not public."""
    scene = current_scene()
    recording, emitters = (
        stored_recording.unfixed_recording(scene),
        stored_recording.emitters_in_recording(scene),
    )
    is_own = np.array([bool(each) and public_name(each) == agent.emitter for each in emitters])
    indices = np.flatnonzero(is_own[recording.emitter] & (recording.birth_number == agent.number))
    if not len(indices):
        raise HanibalError(f'"{agent}" is not in the last bake. Bake again, or choose another agent.')
    own = one_agent(recording, int(indices[0]))
    lives, now = lives_of(own.alive[:, 0]), row_of(own, current_frame(scene))
    born, gone = next((life for life in lives if life[1] > now), lives[-1])
    line = Polyline(own.position[born:gone, 0])
    if line.length < 0.1:
        raise HanibalError(
            f'"{agent}" stays in one place, so it has no path. Choose a curve of your own as its Path.'
        )
    points = line.at(np.linspace(0, line.length, min(int(line.length / _BETWEEN_HANDLES) + 3, _MOST_HANDLES)))
    curve = new_path(str(agent), points / metres_per_unit(scene), active_collection(), is_smooth=True)
    return curve, [own.first_frame + born, own.first_frame + gone - 1] if len(lives) > 1 else None


def remove_fixes(agent: Agent) -> None:
    """All of this agent's."""
    own, fixes = agent_of(agent)[1], settings_of(own_scene()).fixes
    for index in reversed(range(len(fixes))):
        if agent_in(fixes[index]) == own:
            fixes.remove(index)


def lock(emitter: bpy.types.Object) -> None:
    """From now on its crowd is replayed as in the last bake, and others are simulated round it."""
    obj, scene = changeable(with_a_role(emitter, "an emitter", "EMITTER")), current_scene()
    emitters = stored_recording.emitters_in_recording(scene)
    if obj not in emitters or emitters.index(obj) not in stored_recording.required_recording(scene).emitter:
        raise HanibalError(f'Emitter "{obj.name}" has no agents in the last bake. Bake, and then lock it.')
    store_lock(obj, as_lock(stored_recording.unfixed_recording(scene), emitters.index(obj)))


def unlock(emitter: bpy.types.Object) -> None:
    """Its crowd is simulated again."""
    store_lock(changeable(with_a_role(emitter, "an emitter", "EMITTER")), None)


def agent_of(agent: Agent) -> tuple[Any, AgentName]:
    """With its emitter, or None if that is gone. Not public."""
    if isinstance(agent, str):
        own = read_fix(Table({"agent": agent}), {}).agent
        return by_name("EMITTER").get(own.emitter), own
    scene = current_scene()
    one = one_agent(stored_recording.required_recording(scene), index_of_agent(agent))
    emitter = stored_recording.emitters_in_recording(scene)[one.emitter[0]]
    name = public_name(emitter) if emitter else one.emitter_names[one.emitter[0]]
    return emitter, AgentName(name, int(one.birth_number[0]))


def selection_given(group: Any, agents: Any, zone: Any, where: Any) -> dict[str, Any]:
    names = [str(agent_of(each)[1]) for each in one_or_more(agents)]
    if agents is not None and not names:
        raise HanibalError('"agents" is empty. Give some, or leave it out.')
    return {"group": group, "agents": names or None, "zone": zone, "where": where}
