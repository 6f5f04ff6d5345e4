"""HANIBAL for scripts. The names in `__all__` are public, and docs/api.md describes them.

Everything acts on the current scene. Positions and sizes are in Blender's units, like any object's;
agent properties are in metres and seconds. Bad input raises `HanibalError` and changes nothing.
"""

import warnings
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

import bpy

from ..sim_core import (
    HanibalError,
    Recording,
    Scene,
    add_feature_set,
    inspect_agent,
    load_scene,
    remove_feature_set,
    save_scene,
)
from ..sim_core.brains.files import load_brains, load_preset, save_brain
from ..sim_core.errors import Finding, PlaceError, Problem, suggestion
from ..sim_core.features.library import current_registry
from ..sim_core.files import PathLike
from ..sim_core.inspection import Inspection
from ..sim_core.scene.minds import BRAIN_KINDS, STATES
from ..sim_core.scene.read_entities import read_entity, read_world
from ..sim_core.scene.shelf import presets
from ..sim_core.scene.table import Table
from .api_arguments import (
    Point,
    a_brain,
    absolute,
    active_collection,
    an_object,
    current_scene,
    named,
    own_scene,
    plain,
)
from .api_characters import add_character, add_look, character_notes, set_clip
from .api_controls import add_field, add_guide, add_map, add_sample_map, add_steered, add_zone
from .api_direction import add_direction, add_event, add_fix, edit_path, lock, remove_fixes, set_key, unlock
from .api_director import add_outcome, apply, direct, outcomes, takes, vary
from .api_emitters import add_emitter
from .api_export import export_csv, export_usd
from .api_output import (
    checked_output,
    end_preview,
    expected_memory,
    index_of_agent,
    instances,
    keep_as_rig,
    set_output,
)
from .api_ready import add_built_in, add_setup, swap_character
from .api_routes import check_in_steps as check_in_steps
from .api_routes import check_routes, hide_routes, show_routes
from .api_routes import dismiss_findings as dismiss_findings
from .api_set import add_area, add_ground, add_hero, add_obstacle, add_target, set_next, set_walking
from .bake.baked import agents_in
from .bake.job import bake_steps, clear_bake, preview_steps, warnings_in
from .bake.probe import object_for
from .bake_mark import top_of
from .brain_editor.read import BrainReader
from .brain_editor.write import new_tree, write_trees
from .debugger import colours, graphs, stored
from .exchange.check import check_scene, update_sliders
from .exchange.create import new_control
from .exchange.read import read_alone, read_whole
from .exchange.write import write_scene
from .exchange.write_controls import write_entity
from .progress import Progress, run_through
from .properties.access import settings_of
from .properties.lines import store_code

__all__ = [
    "HanibalError",
    "add_area",
    "add_brain",
    "add_built_in",
    "add_character",
    "add_direction",
    "add_emitter",
    "add_entity",
    "add_event",
    "add_feature_set",
    "add_field",
    "add_fix",
    "add_ground",
    "add_guide",
    "add_hero",
    "add_look",
    "add_map",
    "add_obstacle",
    "add_outcome",
    "add_sample_map",
    "add_setup",
    "add_steered",
    "add_target",
    "add_zone",
    "agents",
    "apply",
    "bake",
    "character_notes",
    "check_brains",
    "check_routes",
    "clear",
    "colour_agents",
    "direct",
    "edit_path",
    "end_preview",
    "expected_memory",
    "export_brain",
    "export_csv",
    "export_scene",
    "export_usd",
    "graph",
    "hide_routes",
    "import_brain",
    "import_scene",
    "inspect",
    "instances",
    "keep_as_rig",
    "lock",
    "outcomes",
    "pick_agent",
    "preview",
    "read_scene",
    "recording",
    "remove_feature_set",
    "remove_fixes",
    "set_clip",
    "set_key",
    "set_next",
    "set_output",
    "set_walking",
    "set_world",
    "show_routes",
    "swap_character",
    "takes",
    "unlock",
    "vary",
]


def add_entity(
    location: Point = (0, 0, 0),
    properties: Mapping[str, Any] | None = None,
    *,
    perform: str = "",
    groups: Sequence[str] = (),
    kind: str | None = None,
    name: str = "Entity",
) -> bpy.types.Object:
    """A static entity, or with a `kind` a control entity. `properties` are declared as in a scene file."""
    table = named(
        "entity", name, position=location, properties=properties, perform=perform, groups=groups, kind=kind
    )
    entity, kinds = read_entity(name, table), current_registry().controls
    if entity.kind and entity.kind not in kinds:
        table.fail(f'there is no kind "{entity.kind}". {suggestion(entity.kind, kinds)}')
    obj = new_control(name, "ENTITY", None, active_collection())
    obj.location = entity.position
    write_entity(settings_of(obj).entity, entity)
    update_sliders([obj])
    return obj


def set_world(properties: Mapping[str, Any] | None = None, *, perform: str | None = None) -> None:
    """Declares properties of the world, or declares them anew, and replaces its code if that is given."""
    world = read_world(Table({"properties": plain(properties), "perform": perform}, "world"))
    if perform is not None:
        store_code(settings_of(own_scene()).world.perform, "")
    write_entity(settings_of(own_scene()).world, world)


def add_brain(preset: str | None = None, *, kind: str | None = None) -> bpy.types.NodeTree:
    """A new brain to edit: a copy of a preset, or a small one of the kind "states", "goals" or "fuzzy"."""
    if preset is None:
        return new_tree(Table({"kind": kind}).choice("kind", BRAIN_KINDS, STATES))
    Table({"kind": kind}).refuse("a preset has its own kind", "kind")
    Table({"preset": preset}).reference("preset", presets(), "preset")
    brains = load_preset(preset)
    return write_trees(brains)[brains[0].name]


def import_brain(path: PathLike) -> bpy.types.NodeTree:
    """Adds a brain file's brain, and those that it calls. Faults in their code show in the editor."""
    brains = load_brains(absolute(path))
    return write_trees(brains)[brains[0].name]


def export_brain(brain: bpy.types.NodeTree, path: PathLike) -> None:
    """Writes a brain, with those that it calls: TOML or JSON, as the name says."""
    reader = BrainReader()
    name = reader.add(a_brain(brain))
    reader.raise_first_error()
    save_brain(reader.brains(), name, absolute(path))


def check_brains() -> list[Problem]:
    """What the editor shows: all that is wrong or doubtful in the file's brains, the errors first."""
    return check_scene(current_scene())


def bake(output: str | None = None, *, discard_edits: bool = False) -> Recording:
    """Simulates the frame range, blocking, and replaces the last bake. Edited agents are set aside."""
    steps = bake_steps(
        own_scene(), _warn, is_interactive=False, output=checked_output(output), discard_edits=discard_edits
    )
    return _with_notes(run_through(steps))


def preview() -> Recording:
    """Simulates, and shows stand-ins with their paths until `end_preview` or the next bake."""
    return _with_notes(run_through(preview_steps(own_scene(), _warn, is_interactive=False)))


def bake_in_steps(
    *, anyway: bool = False, is_interactive: bool = True, discard_edits: bool = False
) -> Generator[Progress, None, Recording]:
    """`bake` for the sidebar, which advances it from a timer, and stops at any finding. Not public."""
    on_findings = _go_on if anyway else _stop
    return bake_steps(own_scene(), on_findings, is_interactive=is_interactive, discard_edits=discard_edits)


def preview_in_steps(*, is_interactive: bool) -> Generator[Progress, None, Recording]:
    """Not public. It goes on despite findings: a preview is how to see what they come to."""
    return preview_steps(own_scene(), _go_on, is_interactive=is_interactive)


def clear(*, discard_edits: bool = False) -> None:
    """Removes the bake and any preview, and nothing else. Edited agents are set aside."""
    if warning := clear_bake(own_scene(), discard_edits=discard_edits):
        warnings.warn(warning, stacklevel=2)


def agents() -> list[bpy.types.Object]:
    """Each rigged agent's top object, in agent order."""
    return agents_in(current_scene())


def pick_agent(index: int) -> bpy.types.Object:
    """An object for any agent of the recording: a rig's top object, or an empty that follows an instance."""
    return object_for(own_scene(), Table({"index": index}).integer("index"))


def recording() -> Recording:
    """The last bake's, as the file keeps it for the debugger."""
    return stored.required_recording(current_scene())


def inspect(agent: bpy.types.Object | int, frame: int | None = None) -> Inspection:
    """What an agent, given as any of its objects or its index, is doing on a frame: by default this one."""
    frame = Table({"frame": frame}).integer("frame", current_scene().frame_current)
    return inspect_agent(recording(), index_of_agent(agent), frame)


def colour_agents(by: str | None) -> None:
    """Keys the agents' object colour by "state" or by a property. None takes the keys off again."""
    colours.colour_agents(own_scene(), agents(), instances(), Table({"by": by}).text("by", ""))


def graph(agent: bpy.types.Object, names: Sequence[str], *, of_crowd: bool = False) -> list[bpy.types.FCurve]:
    """Keys these properties of an agent, or the crowd's mean, on its top object, in place of the last."""
    index = index_of_agent(an_object(agent, "an agent"))
    return graphs.graph(
        recording(), top_of(agent), None if of_crowd else index, Table({"names": names}).texts("names")
    )


def read_scene() -> Scene:
    """The shot as the core takes it."""
    return run_through(read_alone(current_scene())).scene


def export_scene(path: PathLike) -> None:
    """Writes the shot as a scene file: TOML or JSON, as the name says."""
    save_scene(run_through(read_whole(current_scene(), with_unused_brains=True)), absolute(path))


def import_scene(path: PathLike) -> list[str]:
    """Adds a scene file's objects in a new collection and sets the timeline. Returns notes on them."""
    return write_scene(load_scene(absolute(path)), own_scene(), Path(path).stem)


def _with_notes(result: Recording) -> Recording:
    for note in warnings_in(current_scene()):
        warnings.warn(note, stacklevel=3)
    return result


def _go_on(findings: list[Finding]) -> None:
    pass


def _stop(findings: list[Finding]) -> None:
    if findings:
        raise PlaceError(findings[0]._replace(message=" ".join(map(str, findings))))


def _warn(findings: list[Finding]) -> None:
    for finding in findings:
        # Past the bake's two generators, `run_through` and `bake`, to the script's own line.
        warnings.warn(finding.message, stacklevel=6)
