"""Turns the deletion of a baked agent into a fix that hides it, so that the next bake leaves it out too."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from ...sim_core.base import limits
from ...sim_core.base.errors import HanibalError
from ...sim_core.recording.recording import AgentName
from ..blender.bake_mark import agent_index, marked_part
from ..blender.geometry import has_geometry
from ..outputs.baked_agents import ALL_CROWDS, collections_of, instances_in, moved_objects, objects_in
from ..properties import stored_recording
from ..properties.access import emitter_ids, settings_of
from ..properties.cues import store_agent
from .edit_detection.stamps import agents_among, is_stamped

_ROSTER = "hanibal_roster"


class _Entry(NamedTuple):
    """One rigged agent of a bake."""

    agent: int  # its index in the recording
    emitter: int  # its id
    number: int
    has_geometry: bool
    has_had_fix: bool = False  # it was deleted, and that has been made a fix


def store_roster(collection: Any, objects: Iterable[Any]) -> None:
    """Lists a new bake's rigged agents on its collection."""
    collection[_ROSTER] = json.dumps(
        [
            (agent_index(top), part.emitter, part.number, any(map(has_geometry, parts)))
            for top, parts in agents_among(objects).items()
            if (part := marked_part(top))
        ]
    )


def without_remains(scene: Any, objects: Iterable[Any]) -> list[Any]:
    """Leaves out what cannot be seen of agents whose top and geometry were deleted, such as their rigs."""
    deleted = {(each.emitter, each.number) for each in _deleted_agents(scene)}
    return [
        obj
        for top, parts in agents_among(objects).items()
        if not ((own := marked_part(top)) and own.part and own[:2] in deleted)
        or any(map(has_geometry, parts))
        for obj in parts
    ]


def hide_deleted_agents(scene: Any) -> None:
    """Adds a fix for each deleted agent, once. To delete all of a crowd is to clear it, and adds none."""
    deleted, collections = (
        {each for each in _deleted_agents(scene) if not each.has_had_fix},
        collections_of(scene),
    )
    if not deleted:
        return
    roster, fixes = _roster_of(scene), settings_of(scene).fixes
    emitters = {emitter_id: obj for obj, emitter_id in emitter_ids(scene).items()}
    sizes = Counter(each.emitter for each in roster)
    losses = Counter(each.emitter for each in deleted)
    cleared = {key for key, size in sizes.items() if losses[key] == size > 1 and not instances_in(scene)}
    crowds = (emitters.keys() & collections.keys()) - cleared
    hidden = {(fix.emitter, fix.number) for fix in fixes if fix.hide and not (fix.use_frames or fix.is_muted)}
    agents = [(emitters[each.emitter], each.number) for each in sorted(deleted) if each.emitter in crowds]
    agents = [each for each in agents if each not in hidden]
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
    roster = [each._replace(has_had_fix=True) if each in deleted else each for each in roster]
    collections[ALL_CROWDS][_ROSTER] = json.dumps(roster)


def _deleted_agents(scene: Any) -> set[_Entry]:
    """Those that have lost their top object, or all of their geometry."""
    if not (roster := _roster_of(scene)):
        return set()
    agents = agents_among([*objects_in(collections_of(scene)), *filter(is_stamped, moved_objects())])
    tops = {agent_index(top) for top in agents}
    with_geometry = {agent_index(top) for top, parts in agents.items() if any(map(has_geometry, parts))}
    return {each for each in roster if each.agent not in (with_geometry if each.has_geometry else tops)}


def _roster_of(scene: Any) -> list[_Entry]:
    """A bake that was stored without a roster has its recording's agents, if they are all rigs."""
    collection, settings = collections_of(scene).get(ALL_CROWDS), settings_of(scene)
    if collection is None:
        return []
    if _ROSTER in collection:
        return [_Entry(*each) for each in json.loads(collection[_ROSTER])]
    if not (
        settings.baked_from.startswith("RIGS") and settings.recording and "emitters" in settings.recording
    ):
        return []
    recording, ids = stored_recording.required_recording(scene), list(settings.recording["emitters"])
    agents = zip(recording.emitter.tolist(), recording.birth_number.tolist(), strict=True)
    return [_Entry(index, ids[emitter], number, False) for index, (emitter, number) in enumerate(agents)]
