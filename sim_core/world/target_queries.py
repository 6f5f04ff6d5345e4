"""How far agents are from targets, and which way their routes to them lead."""

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.vectors import unit, xy_lengths
from ..environment.geometry.deck_frames import seen_from
from ..navigation.route_planner import RouteVectors
from .world import World

_LOOK_AHEAD = 1.5  # how far beyond the head an agent aims, in distances from its position to its head


def target_distances(world: World, targets: Ints, rows: Ints) -> Floats:
    """Returns each agent's distance to its target. Aloft, a target reaches as far up and down as sideways."""
    agents = world.agents
    distances = world.targets.distances(
        targets, *seen_from_targets(world, targets, agents.position, rows), world.time
    )
    if agents.has_non_walkers and len(aloft := np.flatnonzero(agents.aloft[rows])):
        heights = world.static_entities.position[world.targets.only_targets(targets[aloft]), 2]
        distances[aloft] = world.targets.distances_in_space(
            targets[aloft], heights, agents.position, rows[aloft], world.time
        )
    return distances


def seen_from_targets(world: World, targets: Ints, position: Floats, rows: Ints) -> tuple[Floats, Ints]:
    """Returns positions and rows that give these ones in the frame of each target, whose ground may move."""
    if not world.decks:
        return position, rows
    centers = world.static_entities.position[world.targets.only_targets(targets)]
    return seen_from(world.scene, centers, position[rows], world.time), np.arange(len(rows))


def next_route_legs(world: World, targets: Ints, rows: Ints) -> RouteVectors:
    """Returns where each agent must head next on its route to its target. A long body follows its head."""
    agents = world.agents
    legs = _legs_from(world, agents.position[rows], targets, rows)
    if agents.has_spines:
        to_heads = agents.spines()[rows, 2:]
        long = np.flatnonzero(legs.is_routed & to_heads.any(axis=1))
        heads, to_heads = agents.position[rows[long]], to_heads[long]
        if world.terrain:
            heads[:, 2] = world.terrain.heights_after(heads, to_heads)
        heads[:, :2] += to_heads
        from_heads = _legs_from(world, heads, targets[long], rows[long])
        from_bodies = RouteVectors._make(part[long] for part in legs)
        legs.vectors[long] = _steer_by_heads(from_bodies, from_heads, to_heads)
    return legs


def _legs_from(world: World, positions: Floats, targets: Ints, rows: Ints) -> RouteVectors:
    """Returns the next leg of each agent's route from a position to a target, on its own nav layer."""
    radius, speeds = world.agents.properties["radius"][rows], xy_lengths(world.agents.velocity[rows])
    shunned = world.agents.shunned_escalator[rows] if world.agents.has_escalators else None
    if len(world.nav_layers) == 1:
        return world.nav_layers[0].planner.route_vectors(targets, positions, radius, speeds, shunned)
    legs = RouteVectors.straight(np.zeros((len(rows), 2)))
    for layer, part in world.rows_by_nav_layer(rows):
        bodies = targets[part], positions[part], radius[part], speeds[part]
        of_layer = layer.planner.route_vectors(*bodies, None if shunned is None else shunned[part])
        for whole, its_part in zip(legs, of_layer, strict=True):
            whole[part] = its_part
    return legs


def _steer_by_heads(routes: RouteVectors, from_heads: RouteVectors, to_heads: Floats) -> Floats:
    """Returns each route vector, turned towards where the route goes on from the head. Its length is kept."""
    # So long bodies swing wide at corners, and enter gates.
    neck, remaining = xy_lengths(to_heads), xy_lengths(routes.vectors)
    aims = to_heads + _LOOK_AHEAD * neck[:, None] * unit(from_heads.vectors)
    # Near the end of the route, the head would be past it.
    follows = routes.is_routed & from_heads.is_routed & (remaining > (1 + _LOOK_AHEAD) * neck)
    return np.where(follows[:, None], unit(aims) * remaining[:, None], routes.vectors)
