"""HANIBAL for scripts. The names in `__all__` are public, and docs/api.md describes them.

Everything acts on the current scene. Positions and sizes are in Blender's units, like any object's;
agent properties are in metres and seconds. Bad input raises `HanibalError` and changes nothing.
"""

from ...sim_core import HanibalError, add_feature_set, remove_feature_set
from .appearance import add_chain, add_found_chains, add_recolour, find_chains, main_colours, remove_chain
from .baking import agents, bake, check_routes, clear, hide_routes, preview, show_routes
from .baking import bake_in_steps as bake_in_steps
from .baking import check_in_steps as check_in_steps
from .baking import dismiss_findings as dismiss_findings
from .baking import preview_in_steps as preview_in_steps
from .brains import add_brain, check_brains, export_brain, import_brain
from .characters import (
    add_character,
    add_look,
    adjust_ragdoll,
    bone_slots,
    borrow_clips,
    character_notes,
    clip_contact,
    ragdoll_parts,
    reset_ragdoll,
    set_clip,
)
from .clip_folder import add_clip, find_clips, preview_clip, set_clip_folder
from .controls import (
    add_alarm,
    add_blast,
    add_field,
    add_guide,
    add_map,
    add_sample_map,
    add_steered,
    add_wind,
    add_zone,
)
from .debugger import colour_agents, graph, inspect, pick_agent, recording
from .direction import (
    add_direction,
    add_event,
    add_fix,
    collisions,
    edit_path,
    give_way,
    lock,
    remove_fixes,
    set_key,
    unlock,
)
from .director import add_outcome, apply, direct, outcomes, takes, vary
from .emitters import add_emitter, mark_seats, paint, set_density, set_rides
from .entities import add_entity, set_world
from .environment import (
    add_area,
    add_escalator,
    add_ground,
    add_hero,
    add_obstacle,
    add_target,
    set_next,
    set_walking,
)
from .files import export_csv, export_scene, export_usd, import_scene, read_scene
from .items import add_items
from .output import (
    end_preview,
    expected_memory,
    flatten_grass,
    instances,
    keep_as_rig,
    set_output,
    set_trodden,
    show_wear,
    trodden_nodes,
)
from .places import add_place, add_seats
from .populating import populate
from .ready import add_built_in, add_setup, swap_character
from .traffic import add_crossing, add_lamp, add_lane, add_light, add_vehicle

__all__ = [
    "HanibalError",
    "add_alarm",
    "add_area",
    "add_blast",
    "add_brain",
    "add_built_in",
    "add_chain",
    "add_character",
    "add_clip",
    "add_crossing",
    "add_direction",
    "add_emitter",
    "add_entity",
    "add_escalator",
    "add_event",
    "add_feature_set",
    "add_field",
    "add_fix",
    "add_found_chains",
    "add_ground",
    "add_guide",
    "add_hero",
    "add_items",
    "add_lamp",
    "add_lane",
    "add_light",
    "add_look",
    "add_map",
    "add_obstacle",
    "add_outcome",
    "add_place",
    "add_recolour",
    "add_sample_map",
    "add_seats",
    "add_setup",
    "add_steered",
    "add_target",
    "add_vehicle",
    "add_wind",
    "add_zone",
    "adjust_ragdoll",
    "agents",
    "apply",
    "bake",
    "bone_slots",
    "borrow_clips",
    "character_notes",
    "check_brains",
    "check_routes",
    "clear",
    "clip_contact",
    "collisions",
    "colour_agents",
    "direct",
    "edit_path",
    "end_preview",
    "expected_memory",
    "export_brain",
    "export_csv",
    "export_scene",
    "export_usd",
    "find_chains",
    "find_clips",
    "flatten_grass",
    "give_way",
    "graph",
    "hide_routes",
    "import_brain",
    "import_scene",
    "inspect",
    "instances",
    "keep_as_rig",
    "lock",
    "main_colours",
    "mark_seats",
    "outcomes",
    "paint",
    "pick_agent",
    "populate",
    "preview",
    "preview_clip",
    "ragdoll_parts",
    "read_scene",
    "recording",
    "remove_chain",
    "remove_feature_set",
    "remove_fixes",
    "reset_ragdoll",
    "set_clip",
    "set_clip_folder",
    "set_density",
    "set_key",
    "set_next",
    "set_output",
    "set_rides",
    "set_trodden",
    "set_walking",
    "set_world",
    "show_routes",
    "show_wear",
    "swap_character",
    "takes",
    "trodden_nodes",
    "unlock",
    "vary",
]
