"""Carries out the notes that have agents mount, dismount or be thrown."""

import numpy as np

from ..agents.ride_columns import Ride
from ..base.arrays import Ints
from ..base.columns import NONE
from ..riding import attaching
from ..scene.timeline import MOUNT_NOTE, RIDING_NOTES, Direction
from ..spatial.radius_search import RadiusSearch
from ..world.world import World
from .notes import start_times


def follow_riding_notes(world: World) -> None:
    """Has each agent whose delay is over do as its note says, once. A mount's riders do so in its place."""
    agents = world.agents
    for index, note in enumerate(world.scene.directions):
        if note.level in RIDING_NOTES and len(rows := np.flatnonzero(agents.is_directed[index])):
            rows = rows[world.time >= start_times(world, note, rows)]
            agents.is_directed[index][rows] = False
            may_follow = world.unlocked_mask()
            if note.level == MOUNT_NOTE:
                _mount(world, note, rows[(may_follow & ~agents.aloft & ~agents.is_down)[rows]])
                continue
            # A rider who has the note too follows it after a delay of its own.
            is_aboard = np.isin(agents.carrier, agents.entity[rows]) & ~agents.is_directed[index]
            rows = np.union1d(rows, np.flatnonzero(is_aboard))
            act = attaching.dismount if note.level == "dismount" else attaching.throw
            act(world, rows[may_follow[rows]])


def _mount(world: World, note: Direction, rows: Ints) -> None:
    """Sends each agent to the nearest free seat of what the note names, or else of any mount."""
    agents, index = world.agents, world.entity_index
    if note.rides and note.rides not in index.emitters:
        attaching.send_to_mount(world, rows, np.full(len(rows), index.entities[note.rides]))
        return
    if note.rides:
        is_mount = agents.emitter == index.emitters[note.rides]
    else:
        characters = (bool(character.seats) for character in world.scene.characters.values())
        ridden = [index.emitters.get(emitter.rides or "", NONE) for emitter in world.scene.emitters]
        is_mount = np.array([*characters, False])[agents.character] | np.isin(agents.emitter, ridden)
    mounts, rows = np.flatnonzero(is_mount), rows[~is_mount[rows] & (agents.ride_stage[rows] == Ride.OFF)]
    while len(rows) and len(mounts := mounts[attaching.free_seats(world, agents.entity[mounts]) > 0]):
        search = RadiusSearch(mounts, agents.position[mounts])
        nearest = search.nearest(rows, agents.position[rows], np.full(len(rows), np.inf))
        order = np.argsort(np.linalg.norm(agents.position[nearest] - agents.position[rows], axis=1))
        rows = rows[order][~attaching.send_to_mount(world, rows[order], agents.entity[nearest[order]])]
