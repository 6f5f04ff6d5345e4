"""The part of `api` that looks into the last bake."""

from collections.abc import Sequence

from bpy.types import FCurve, Object

from ...sim_core import Recording, inspect_agent
from ...sim_core.debug.inspection import Inspection
from ...sim_core.scene_file.common.table import Table
from ..bake.instance_picking import ensure_agent_object
from ..bake.real_agents import refresh_proxy, state_of
from ..blender.bake_marks import agent_root
from ..blender.stubs import current_scene
from ..blender.time_stretching import current_frame
from ..debugger import colours, graphs
from ..outputs.baked_agents import agents_in
from ..properties import stored_recording
from . import require
from .arguments import editable_scene
from .output import index_of_agent, instances


def pick_agent(index: int) -> Object:
    """Returns an object for any recorded agent: a rig's root, or an empty that follows an instance."""
    scene = editable_scene()
    obj = ensure_agent_object(scene, Table({"index": index}).integer("index"))
    state_of(scene).picked.add(obj.session_uid)
    refresh_proxy(scene)
    return obj


def recording() -> Recording:
    """Returns the last bake's recording, as the file keeps it for the debugger."""
    return stored_recording.required_recording(current_scene())


def inspect(agent: Object | int, frame: int | None = None) -> Inspection:
    """Returns what an agent, given as an object or an index, is doing on a frame: by default this one."""
    frame = Table({"frame": frame}).integer("frame", current_frame(current_scene()))
    return inspect_agent(recording(), index_of_agent(agent), frame)


def colour_agents(by: str | None) -> None:
    """Keys the agents' object colour by "state" or by a property. None takes the keys off again."""
    scene = editable_scene()
    colours.colour_agents(scene, agents_in(scene), instances(), Table({"by": by}).text("by", ""))
    refresh_proxy(scene)


def graph(agent: Object, names: Sequence[str], *, of_crowd: bool = False) -> list[FCurve]:
    """Keys these properties of an agent, or the crowd's mean, on its root, in place of the last graph."""
    index = index_of_agent(require.any_object(agent, "an agent"))
    recorded, properties = recording(), Table({"names": names}).texts("names")
    return graphs.graph_properties(recorded, agent_root(agent), None if of_crowd else index, properties)
