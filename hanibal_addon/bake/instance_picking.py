"""Picks instanced agents. An instance cannot be selected, so a probe, an empty that follows it, stands in."""

from functools import partial

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...sim_core.animation.performance.root_keys import root_keys
from ...sim_core.animation.playback.key_reduction import lives_of
from ...sim_core.base.arrays import Floats, Ints
from ...sim_core.base.errors import HanibalError
from ...sim_core.debug.inspection import one_agent
from ..blender import versions
from ..blender.bake_marks import agent_index, mark_agent, mark_baked, mark_probe
from ..blender.hidden_data import get_column
from ..blender.stubs import mesh_data, not_none
from ..blender.time_stretching import current_frame
from ..blender.units import metres_per_unit, transform_points
from ..outputs.baked_agents import instances_in
from ..outputs.instances import instance_cache
from ..outputs.rigs.path_keys import write_path
from ..properties import stored_recording


def ensure_agent_object(scene: Scene, index: int) -> Object:
    """Returns the root or the probe of the agent with this index. It adds a probe if there is neither."""
    agent = one_agent(stored_recording.required_recording(scene), index)
    for obj in scene.objects:
        if agent_index(obj) == index and stored_recording.index_in_recording(scene, obj) == index:
            return obj
    name, instances = agent.entity_names[0], instances_in(scene)
    if instances is None:
        raise HanibalError(f'"{name}" has been deleted from the bake. Bake again, to have it back.')
    probe = bpy.data.objects.new(name, None)
    action, curves = versions.new_action(name)
    versions.assign_action(not_none(probe.animation_data_create()), action)
    units, heading = 1 / metres_per_unit(scene), agent.heading[:, 0]
    lives = lives_of(agent.alive[:, 0]) or [(0, 1)]  # A fix can hide it throughout.
    level = 0 * heading  # for both pitch and roll
    path = root_keys(agent.position[:, 0], heading, level, level, lives)
    write_path(probe, curves, path, agent.first_frame, units)
    probe.empty_display_type, probe.empty_display_size = "SPHERE", 0.4 * units
    probe.show_name = probe.show_in_front = True
    mark_baked(probe)
    mark_baked(action)
    mark_agent(probe, index, stored_recording.stored_recording_id(scene))
    mark_probe(probe)
    instances.users_collection[0].objects.link(probe)
    return probe


def agent_nearest_ray(scene: Scene, origin: Floats, direction: Floats) -> int | None:
    """Returns the index of the instance whose centre is at the least angle from a ray on this frame."""
    agents, feet, heights = standing_agents(scene, not_none(instances_in(scene)))
    if not len(agents):
        return None
    offsets = feet + np.outer(heights, [0, 0, 0.5]) - origin
    return int(agents[np.argmax(offsets @ direction / np.linalg.norm(offsets, axis=1).clip(1e-9))])


def standing_agents(scene: Scene, player: Object) -> tuple[Ints, Floats, Floats]:
    """Returns the agents that an object plays on this frame: their indices, world positions and heights."""
    cache = mesh_data(instance_cache.crowd_of(player).cache)
    column, frame = partial(get_column, mesh_data(player)), current_frame(scene)
    first, last = column(instance_cache.FIRST), column(instance_cache.LAST)
    lives = np.flatnonzero((first <= frame) & (frame <= last) & (column(instance_cache.HEIGHT) > 0))
    if not len(lives) or not len(cache.vertices):
        return lives[:0], np.zeros((0, 3)), np.zeros(0)
    feet = get_column(cache, "position")[(column(instance_cache.START) + frame - first)[lives]]
    heights = (column(instance_cache.SIZE) * column(instance_cache.HEIGHT))[
        lives
    ] * player.matrix_world.to_scale().z
    return column(instance_cache.AGENT)[lives], transform_points(feet, player.matrix_world), heights
