"""What brains ask of places, and how they ask to go to one. The package `places` then runs the visit."""

import numpy as np

from ..agents.visit_columns import Visit
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.vectors import xy_lengths
from ..environment.geometry.deck_frames import seen_from
from .world import World

ASKED = -1e-9  # the `distance_left` of one whose last wish was for a place


def ask_for_places(world: World, rows: Ints, places: Ints, speeds: Floats) -> None:
    """Notes that agents want to go to places. It lasts one tick, and a later wish replaces it."""
    agents = world.agents
    agents.asked_place[rows], agents.visit_speed[rows] = places, speeds
    agents.has_finished[rows[agents.done_place[rows] != places]] = False
    agents.clear_desired_velocity(rows)
    agents.distance_left[rows] = ASKED


def have_arrived(world: World, rows: Ints, places: Ints) -> Bools:
    """Returns who has settled at a place or is done with it. A task to go there lasts for the whole stay."""
    agents = world.agents
    is_there = (
        (agents.place[rows] == places) & (agents.visit[rows] >= Visit.STAYING) & ~agents.is_on_task[rows]
    )
    return is_there | (agents.done_place[rows] == places)


def place_distances(world: World, rows: Ints, places: Ints) -> Floats:
    """Returns the metres from agents to the nearest part of places. It is 0 for one who is at its slot."""
    agents, distances = world.agents, np.zeros(len(rows))
    away = np.flatnonzero((agents.place[rows] != places) | (agents.visit[rows] < Visit.ENTERING))
    if len(away):
        positions = seen_from(
            world.scene, world.places.center[places[away]], agents.position[rows[away]], world.time
        )
        distances[away] = xy_lengths(
            world.places.mark[world.places.nearest_marks(places[away], positions)] - positions
        )
    return distances


def visitor_counts(world: World) -> Ints:
    """Returns for each place how many agents are at it, wait for it or are on their way to it."""
    places = world.agents.place
    return np.bincount(places[places != NONE], minlength=len(world.scene.places))
