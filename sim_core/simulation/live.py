"""A simulation that is steered as it runs. What it was given, baked as keys, plays the same."""

import dataclasses
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..base.clock import DT, TICK_EPSILON
from ..environment.geometry.deck_frames import headings_in_world, in_world
from ..scene.model import Track
from ..scene.timeline import KeyedProperty
from .simulation import Simulation


class LiveAgents(NamedTuple):
    """Agents, as a viewport draws them."""

    position: Floats
    heading: Floats
    radius: Floats


class Live(Simulation):
    """A simulation whose tracks and keys can be extended. Up to the frame reached, they must not change."""

    def steer(self, name: str, track: Track) -> None:
        """Makes the entity of this name follow another track from now on."""
        row = self._world.entity_index.entities[name]
        position, heading = tuple(track.position[0].tolist()), float(track.heading[0])
        entity = self._world.entity_index.static_entities[row]
        entity = dataclasses.replace(entity, track=track, position=position, heading=heading)
        self._world.static_entities.steer(row, entity)

    def key(self, keyed: KeyedProperty) -> None:
        """Sets or replaces the keys of one animated property."""
        self._ticker.keys.set(keyed)

    def has_reached(self, frame: int) -> bool:
        """Returns whether one more tick would need to know what comes after this frame."""
        return self.finished or self._world.time + DT > self._scene.time_of(frame) + TICK_EPSILON * DT

    def agents_now(self) -> LiveAgents:
        """Returns a copy of each agent's current position, heading and radius."""
        scene, time, agents = self._world.scene, self._world.time, self._world.agents
        headings = headings_in_world(scene, agents.position, agents.heading.copy(), time)
        return LiveAgents(
            in_world(scene, agents.position.copy(), time), headings, agents.properties["radius"].copy()
        )


def extend_track(track: Track, frame: float, position: Floats, heading: float) -> Track:
    """Returns the track with this sample in place of all from that frame on."""
    kept = track.frames < frame
    frames, headings = np.append(track.frames[kept], frame), np.append(track.heading[kept], heading)
    return Track(frames, np.vstack([track.position[kept], position]), headings)
