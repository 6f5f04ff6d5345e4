"""Decides whether a bake gets a viewport proxy, and makes one unless the last one still serves."""

import hashlib
import itertools
from collections.abc import Generator, Iterable, Mapping, Sequence

import numpy as np
from bpy.types import ID, Collection, Material, Object, Scene

from ...sim_core.base.errors import HanibalError
from ...sim_core.recording.recording import Recording, select_agents
from ..blender.bake_marks import agent_index
from ..blender.geometry import has_geometry
from ..blender.job_data import remove_data
from ..blender.progress import Progress
from ..blender.stubs import mesh_data
from ..characters.vehicles.jointed_copy import is_vehicle_joint
from ..evaluation import bulk_checksums
from ..evaluation.checksums import Checksum
from ..exchange.read.scene import Shot
from ..outputs.proxy import storage
from ..outputs.proxy.writer import write_players
from ..properties.access import objects_with_role, settings_of
from ..properties.character_parts import parts_of
from .edit_detection.stamps import group_by_stamp

# Roughly the seconds that the viewport takes on each frame. Only the choice of Automatic depends on them.
_BONE, _DEFORMED_VERTEX, _SLOW_FRAME = 6.5e-6, 1.7e-7, 0.08
_VEHICLE_JOINT = 4e-5  # with the mesh that it moves
_FEWEST_AGENTS = 100  # For fewer, making the proxy would add too much to the bake.
_MOST_CHANGED = 0.02  # the share of the agents that a kept proxy may lack, and which then play as rigs


def keyed_agents(objects: Iterable[Object]) -> tuple[dict[Object, list[Object]], dict[Object, str]]:
    """Returns by root each agent's objects, and the key by which a proxy knows the agent.

    Both go by the stamps, which editing leaves alone. Deleting or duplicating an object changes the key.
    """
    agents, keys = {}, {}
    for parts, digests in group_by_stamp(objects):
        if root := next((part for part in parts if agent_index(part) is not None), None):
            agents[root], keys[root] = parts, _key_of(digests)
    return agents, keys


def proxy_steps(
    scene: Scene, shot: Shot, recording: Recording, agents: Mapping[int, Sequence[Object]], created: list[ID]
) -> Generator[Progress, None, Collection | None]:
    """Returns the last proxy, a new one or none, for a new bake that has these stamped agents by index."""
    setting = settings_of(scene).output.proxy
    if setting == "OFF":
        return None
    yield Progress("Making the proxy", 0)
    indices = sorted(index for index, parts in agents.items() if _can_be_drawn(parts))
    if not indices or (setting == "AUTO" and not _is_heavy([agents[index] for index in indices])):
        return None
    source, last = _character_checksum(scene), storage.proxy_of(scene)
    keys = [_key_of(digests) for index in indices for _, digests in group_by_stamp(agents[index])]
    if last and storage.players_of(last) and not storage.is_proxy_shared(scene):
        changed = set(keys).difference(storage.agent_numbers(last))
        if storage.source_of(last) == source and len(changed) <= max(_MOST_CHANGED * len(keys), 1):
            return last
    yield Progress("Making the proxy", 0)
    count = len(created)
    try:
        players = yield from write_players(scene, shot, select_agents(recording, np.array(indices)), created)
    except HanibalError:
        # Instances refuse a few characters. Their rigs are right all the same, and only play slowly.
        remove_data(created[count:])
        del created[count:]
        return None
    yield Progress("Making the proxy", 1)
    return storage.new_proxy(players, keys, source, created)


def _key_of(digests: Iterable[str]) -> str:
    return hashlib.blake2b("".join(sorted(digests)).encode(), digest_size=8).hexdigest()


def _can_be_drawn(parts: Sequence[Object]) -> bool:
    """Tells whether instances can show an agent. They have neither bones nor Grease Pencil."""
    return any(map(has_geometry, parts)) and all(part.type != "GREASEPENCIL" for part in parts)


def _is_heavy(agents: Sequence[Sequence[Object]]) -> bool:
    """Tells whether these agents, each given as its objects, are too slow to play as rigs."""
    totals = itertools.accumulate(_seconds_per_frame(part) for agent in agents for part in agent)
    return len(agents) >= _FEWEST_AGENTS and any(total > _SLOW_FRAME for total in totals)


def _seconds_per_frame(part: Object) -> float:
    """Returns roughly how long the viewport takes to pose or to deform one of an agent's objects."""
    if is_vehicle_joint(part):
        return _VEHICLE_JOINT
    if part.type != "MESH":
        return len(part.pose.bones) * _BONE if part.pose else 0
    mesh, modifiers = mesh_data(part), [modifier for modifier in part.modifiers if modifier.show_viewport]
    levels = sum(getattr(modifier, "levels", 0) for modifier in modifiers)
    return len(mesh.vertices) * 4**levels * _DEFORMED_VERTEX if modifiers or mesh.shape_keys else 0


def _character_checksum(scene: Scene) -> str:
    """Returns a checksum of what agents share with their characters, and a proxy may hold copies of."""
    bulk_checksums.forget_all()  # A script's edits may not have been reported yet.
    checksum, materials = Checksum(), set()
    for character in objects_with_role(scene, "CHARACTER"):
        if recolours := settings_of(character).character.recolours:
            checksum.add(list(map(checksum.values, recolours)))
        for part in filter(has_geometry, parts_of(character)):
            slots = [slot.material for slot in part.material_slots if slot.material]
            checksum.add(part.data and checksum.refer_to(part.data), [material.name for material in slots])
            materials.update(slots)
    for material in materials:
        checksum.add(_material_values(material))
    return str(checksum)


def _material_values(material: Material) -> list[object]:
    """Returns a material's colour, and what its nodes' inputs are given."""
    nodes = material.node_tree.nodes if material.node_tree else ()
    inputs = (each.is_linked or getattr(each, "default_value", 0) for node in nodes for each in node.inputs)
    return [material.name, material.diffuse_color[:], [np.array(value).tolist() for value in inputs]]
