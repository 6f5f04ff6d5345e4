"""Turns the deletion of a baked agent into a fix that hides it, so that the next bake leaves it out too."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from bpy.types import Collection, Object, Scene

from ...sim_core.base import limits
from ...sim_core.base.errors import HanibalError
from ...sim_core.recording.recording import AgentName
from ..blender.bake_marks import agent_index, part_id_of
from ..blender.geometry import has_geometry
from ..outputs import baked_agents
from ..outputs.baked_agents import ALL_CROWDS, bake_collections, instances_in
from ..properties import stored_recording
from ..properties.access import emitter_ids, settings_of
from ..properties.cues import store_agent
from .edit_detection.stamps import group_by_agent, is_stamped

_ROSTER = "hanibal_roster"


class _RosterEntry(NamedTuple):
    """One rigged agent of a bake."""

    agent: int  # its index in the recording
    emitter: int  # its id
    number: int  # its birth number
    has_geometry: bool
    has_had_fix: bool = False  # it was deleted, and that has been made a fix


def store_roster(collection: Collection, objects: Iterable[Object]) -> None:
    """Lists a new bake's rigged agents on its collection."""
    roster = []
    for root, parts in group_by_agent(objects).items():
        if part := part_id_of(root):
            roster.append((agent_index(root), part.emitter, part.number, any(map(has_geometry, parts))))
    collection[_ROSTER] = json.dumps(roster)


def without_deleted_agents(scene: Scene, objects: Iterable[Object]) -> list[Object]:
    """Filters out the invisible leftovers, such as rigs, of agents whose root and geometry were deleted."""
    deleted = {(entry.emitter, entry.number) for entry in _deleted_agents(scene)}
    kept = []
    for root, parts in group_by_agent(objects).items():
        part_id = part_id_of(root)
        if not (part_id and part_id.part and part_id[:2] in deleted) or any(map(has_geometry, parts)):
            kept += parts
    return kept


def hide_deleted_agents(scene: Scene) -> None:
    """Adds a fix for each deleted agent, once. To delete all of a crowd is to clear it, and adds none."""
    deleted = {entry for entry in _deleted_agents(scene) if not entry.has_had_fix}
    if not deleted:
        return
    roster, fixes, collections = _roster_of(scene), settings_of(scene).fixes, bake_collections(scene)
    emitters = {emitter_id: obj for obj, emitter_id in emitter_ids(scene).items()}
    sizes = Counter(entry.emitter for entry in roster)
    losses = Counter(entry.emitter for entry in deleted)
    cleared = {key for key, size in sizes.items() if losses[key] == size > 1 and not instances_in(scene)}
    crowds = (emitters.keys() & collections.keys()) - cleared
    hidden = {(fix.emitter, fix.number) for fix in fixes if fix.hide and not (fix.use_frames or fix.is_muted)}
    agents = [(emitters[entry.emitter], entry.number) for entry in sorted(deleted) if entry.emitter in crowds]
    agents = [agent for agent in agents if agent not in hidden]
    if len(fixes) + len(agents) > limits.FIXES:
        raise HanibalError(
            f"{len(agents):,} agents have been deleted, and a shot can have only {limits.FIXES:,} fixes to "
            "hide them. Undo that, or delete the rest of their crowd too and lower its emitter's count."
        )
    for emitter, number in agents:
        fix = fixes.add()
        store_agent(fix, emitter, AgentName(emitter.name, number))
        fix.hide, fix.first, fix.last = True, scene.frame_start, scene.frame_end
    # If the bake is cancelled and the artist removes such a fix, it must not come back.
    roster = [entry._replace(has_had_fix=True) if entry in deleted else entry for entry in roster]
    collections[ALL_CROWDS][_ROSTER] = json.dumps(roster)


def _deleted_agents(scene: Scene) -> set[_RosterEntry]:
    """Returns the agents that have lost all their geometry, or their root if they never had any."""
    if not (roster := _roster_of(scene)):
        return set()
    in_bake = baked_agents.baked_objects_in(bake_collections(scene))
    agents = group_by_agent([*in_bake, *filter(is_stamped, baked_agents.objects_moved_out_of_bakes())])
    roots = {agent_index(root) for root in agents}
    with_geometry = {agent_index(root) for root, parts in agents.items() if any(map(has_geometry, parts))}
    return {entry for entry in roster if entry.agent not in (with_geometry if entry.has_geometry else roots)}


def _roster_of(scene: Scene) -> list[_RosterEntry]:
    """Returns the bake's rigged agents. The first release stored no roster, so its recording stands in."""
    collection, settings = bake_collections(scene).get(ALL_CROWDS), settings_of(scene)
    if collection is None:
        return []
    if stored := collection.get(_ROSTER):
        return [_RosterEntry(*entry) for entry in json.loads(stored)]
    text = settings.recording
    if not (settings.baked_from.startswith("RIGS") and text and text.get("emitters")):
        return []
    recording, ids = stored_recording.required_recording(scene), list(text["emitters"])
    agents = enumerate(zip(recording.emitter.tolist(), recording.birth_number.tolist(), strict=True))
    return [_RosterEntry(index, ids[emitter], number, False) for index, (emitter, number) in agents]
