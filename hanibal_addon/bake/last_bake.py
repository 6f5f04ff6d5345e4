"""Finds out what has become of the last bake's agents, and which of them the next can update in place."""

from collections import Counter
from collections.abc import Generator

from bpy.types import Action, Object, Scene

from ..blender.bake_marks import agent_root, is_probe, part_id_of
from ..debugger.graphs import graphed_names
from ..outputs.baked_agents import ALL_CROWDS, bake_collections, baked_objects_in
from ..outputs.rigs.clip_library import clip_mark
from ..outputs.rigs.old_agents import LastBake, OldAgent, clips_played_by, digests_of
from .edit_detection.stamps import group_by_agent, is_stamped
from .edited_agents import EditedAgents
from .replacing import collections_moved_to, is_shared, load_referred_data


def read_last_bake(scene: Scene, edits: EditedAgents) -> Generator[float, None, LastBake]:
    """Returns the agents that are still as they were baked, and where they were. Yields its progress."""
    collections = {} if is_shared(scene) else bake_collections(scene)
    if ALL_CROWDS not in collections:
        return LastBake()
    members = {key: set(collection.objects) for key, collection in collections.items()}
    memberships = Counter(obj for objects in members.values() for obj in objects)
    leaving = {*edits.roots, *map(agent_root, collections_moved_to(scene, collections))}
    groups, agents = group_by_agent(baked_objects_in(collections)), {}
    taken: set[Action] = set()
    for done, (root, objects) in enumerate(groups.items()):
        part, clips = part_id_of(root), clips_played_by(objects)
        if root in leaving:
            taken |= clips
        elif part and not part.part and _is_reusable(root):
            parts = {each.part: obj for obj in objects if (each := part_id_of(obj))}
            is_in_place = all(
                memberships[obj] == 1 and obj in members.get(part.emitter, ()) for obj in objects
            )
            if is_in_place and len(parts) == len(objects):
                # A graph shows the recording that it was made from, so it goes even if nothing else changes.
                digests = digests_of(root)._replace(animation="") if graphed_names(root) else digests_of(root)
                agents[part.emitter, part.number] = OldAgent(parts, digests, clips)
        yield done / len(groups)
    # Agents that leave the bake take their clips along, so that editing those changes nobody else.
    shared = {action for agent in agents.values() for action in agent.clips} - taken
    referred = load_referred_data(collections[ALL_CROWDS])
    return LastBake(agents, {clip_mark(action): action for action in shared}, referred)


def _is_reusable(root: Object) -> bool:
    return is_stamped(root) and not (is_probe(root) or root.library or root.override_library)
