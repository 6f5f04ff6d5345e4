"""Bears riders on their mounts, and attaches those who are born on an animated entity."""

import numpy as np

from ..agents.agents import concatenate_agents
from ..animation.playback.rides import STANDING
from ..base.arrays import Ints
from ..base.columns import NONE
from ..emitters.agent_source import AgentSource
from ..scene.character import POSES
from ..scene.items import emits_items
from ..scene.rides import mounts_of, riders_per_mount
from ..world.world import World
from .attaching import attach, attach_at, free_seats
from .carriers import Carriers


class RiderBirths:
    """Gives birth for the emitters that ride something."""

    def __init__(self, world: World) -> None:
        self._world, scene = world, world.scene
        riding = [each for each in world.agent_sources if each.emitter.rides and not each.emitter.lock]
        self._on_entities = [each for each in riding if not mounts_of(scene, each.emitter)]
        # Each with its mounts' emitter, and the riders for each of those.
        self.on_agents = [
            (each, scene.emitters.index(mounts), riders_per_mount(scene, each.emitter, mounts))
            for each in riding
            if (mounts := mounts_of(scene, each.emitter))
        ]

    def attach_to_entities(self) -> None:
        """Attaches the newborn where they are. The point at which one is born is its seat."""
        world, agents = self._world, self._world.agents
        for source in self._on_entities:
            if len(rows := np.flatnonzero((agents.emitter == source.index) & (agents.state == NONE))):
                emitter = source.emitter
                agents.carrier[rows] = world.entity_index.entities[str(emitter.rides)]
                carriers = Carriers(world, rows)
                offsets = carriers.to_local(np.column_stack([agents.position[rows], agents.heading[rows]]))
                if emitter.heading is None and not (emitter.face or emitter.faces_normal):
                    offsets[:, 3] = 0
                usual = POSES.index("astride") if emitter.bone else STANDING
                pose = POSES.index(emitter.pose) if emitter.pose in POSES else usual
                attach_at(world, rows, carriers.entities, offsets, pose)

    def bear_riders(self) -> None:
        """Gives each new mount its riders, who may be mounts in their turn."""
        world = self._world
        while self.on_agents and len(new := np.flatnonzero(world.agents.awaits_riders)):
            world.agents.awaits_riders[new] = False
            for source, mounts, count in self.on_agents:
                is_emitted = world.agents.entity[new] < world.entity_index.first_agents[-1]
                if len(rows := new[(world.agents.emitter[new] == mounts) & is_emitted]):
                    self._bear(source, rows, count)

    def _bear(self, source: AgentSource, mounts: Ints, count: int) -> None:
        """Bears up to `count` riders on each mount. One who is still in the shot is not born again."""
        world, agents, emitter = self._world, self._world.agents, source.emitter
        if emitter.mount is not None:
            mounts = mounts[agents.birth_number[mounts] == emitter.mount]
        mounts, places = np.repeat(mounts, count), np.tile(np.arange(count), len(mounts))
        numbers = agents.birth_number[mounts] * count * (emitter.mount is None) + places
        entities = world.entity_index.first_agents[source.index] + numbers
        # An item needs no seat, since it goes into its mount's hands.
        is_item = emits_items(world.scene, emitter)
        is_born = is_item | (places < free_seats(world, agents.entity[mounts]))
        is_born &= ~np.isin(entities, agents.entity)
        mounts, numbers, entities = mounts[is_born], numbers[is_born], entities[is_born]
        if not len(mounts):
            return
        riders = source.new_agents(
            numbers, entities, source.keys(numbers), agents.position[mounts], world.time
        )
        riders.life, riders.heading, riders.aloft[:] = agents.life[mounts], agents.heading[mounts], True
        riders.friend_group[:] = 0
        world.agents, rows = concatenate_agents([agents, riders]), len(agents) + np.arange(len(riders))
        if is_item:
            attach_at(world, rows, agents.entity[mounts], np.zeros((len(rows), 4)))
            return
        is_seated = attach(world, rows, agents.entity[mounts], bone=emitter.bone)
        if emitter.pose in POSES:
            world.agents.ride_pose[rows] = POSES.index(emitter.pose)
        if not is_seated.all():
            world.agents = world.agents.subset(np.append(np.ones(len(agents), bool), is_seated))
