"""Where the emitters will put their agents, found without planning or simulating anything."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..emitters.agent_source import AgentSource
from ..environment.geometry.deck_frames import headings_in_world, in_world, seen_from
from ..scene.model import Scene
from ..simulation.compiled_scene import compile_scene
from ..streets.layout import world_with_kerbs
from ..world.world import World


class StartPoses(NamedTuple):
    positions: Floats
    headings: Floats | None  # None where they will face their route
    radius: Floats
    spines: Floats  # n x 2: how far a long body's spine reaches back and ahead


def start_poses(scene: Scene) -> dict[str, StartPoses]:
    """Returns how each emitter's agents will start, by its name. Raises `PlacementError` as a bake would."""
    world = world_with_kerbs(compile_scene(scene).entity_index)
    return {source.emitter.name: _start_poses(world, source) for source in world.agent_sources}


def _start_poses(world: World, source: AgentSource) -> StartPoses:
    emitter, numbers = source.emitter, source.first_numbers()
    # Where vehicles start depends on the traffic.
    numbers = numbers[~np.isin(numbers, emitter.paint.thinned) & (not source.is_vehicle)]
    agents = source.emit(numbers, 0 * numbers, source.start_time)
    scene, time = world.scene, source.start_time
    headings = agents.heading if emitter.heading is not None or emitter.faces_normal else None
    if emitter.face:
        faced = seen_from(scene, agents.position, world.static_entities.point_faced_by(emitter), time)
        x, y, _ = (faced - agents.position).T
        headings = np.arctan2(y, x) + (emitter.heading or 0)
    headings = None if headings is None else headings_in_world(scene, agents.position, headings, time)
    return StartPoses(
        in_world(scene, agents.position, time), headings, agents.properties["radius"], agents.spine_lengths()
    )
