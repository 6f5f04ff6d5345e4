"""Brain functions by which armies find each other and fight in pairs.

A *fighter* is an agent with the properties `army`, `foe`, `health`, `caution` and `sword_reach`, as the
preset `soldier` has. Fighters are allies if they have one emitter, or the same `army` above 0. One whose
`sword_reach` is 0 fights from where its clip's blows land.
"""

from typing import NamedTuple

import numpy as np

from ...agents.agents import MIN_DESIRED_SPEED
from ...agents.heights import agent_heights
from ...base import random_numbers
from ...base.arrays import Bools, Floats, Ints
from ...base.clock import DT
from ...base.columns import NONE, property_column
from ...base.values import Type
from ...base.vectors import dots, forward_of, unit, xy_lengths
from ...language.call import Call
from ...language.registry import Registry
from ...pairing.orders import are_engaged
from ...pairing.paired_clips import paired_clips_of
from ...spatial.radius_search import RadiusSearch

_PROPERTIES = dict.fromkeys(("army", "health", "caution", "sword_reach"), Type.NUMBER) | {"foe": Type.ENTITY}
_FOE = property_column("foe", Type.ENTITY)
_USUAL_HEIGHT = 1.78  # metres, of one whose `sword_reach` counts as it is
_LEAST_GAP = 0.3  # metres between the bodies of two who fight
_LOOKS_PER_SECOND = 3.0  # for a better foe
_IN_REACH = 0.17  # metres nearer or farther than the reach, at which a blow still lands
_STEPPING_IN = 0.45  # the same for those who `strike`, and so step into place
_BRAKING_SECONDS = 0.3
_FACING, _TURNING_IN = 0.995, 0.8  # the cosine of the angle by which two may face past each other; likewise
_ELBOW_ROOM, _IN_THE_WAY = 1.4, 0.75  # in reaches; and the cosine of the angle from the way to the foe
_ON_GUARD, _BLOWS_PER_SECOND = 0.35, 2.0  # seconds before a blow, and how often one comes after that


class _Fighters(NamedTuple):
    """All agents as the tick began, by row."""

    is_alive: Bools  # it is a fighter, and has some health
    is_willing: Bools  # and is not too weak to fight
    side: Floats
    foe: Ints  # a row, or NONE
    reach: Floats  # how far it stands from its foe to fight
    is_measured: Bools  # that is from their clips
    is_paired: Bools  # it and its foe have chosen each other, and are near


def register(registry: Registry) -> None:
    registry.topic = "Fighting"
    agents_only = registry.for_agents
    agents_only.sense("enemy_within", "boolean", metres="number")(_enemy_within)
    agents_only.sense("enemy_lines", "vector")(_enemy_lines)
    agents_only.sense("choose_foe", "entity", metres="number")(_choose_foe)
    agents_only.sense("is_paired", "boolean")(_is_paired)
    agents_only.sense("must_wait_turn", "boolean")(_must_wait_turn)
    agents_only.action("close_in", speed="number")(_close_in)
    agents_only.sense("foe_in_reach", "boolean", slack="number")(_foe_in_reach)
    agents_only.sense("has_opening", "boolean")(_has_opening)

    @registry.sense("just_entered", "boolean", entity="entity", state="state")
    def just_entered(call: Call, entities: Ints, state: str) -> Bools:
        """True if the entity entered this state in the last tick."""
        snapshot = call.world.snapshot
        slots = snapshot.slots(entities)
        is_in_state = call.world.entity_index.stacks_with(state)[snapshot.state[slots]]
        return is_in_state & (snapshot.state_ticks[slots, 0] == 1) & (slots != NONE)


def _fighters(call: Call) -> _Fighters:
    """Returns what is known of the fighters, which is worked out once in a tick."""
    world, agents = call.world, call.agents
    if "fighters" not in world.tick_cache:
        owners = (world.entity_index.classes_with_property(name, kind) for name, kind in _PROPERTIES.items())
        is_fighter = np.logical_and.reduce(list(owners))[agents.entity_class]
        snapshot, first = world.snapshot, world.snapshot.first_agent
        names = "army", "health", "caution", "sword_reach", "radius"
        army, health, caution, reach, radius = (snapshot.column(name)[first:] for name in names)
        rows, foe = np.arange(len(agents)), (snapshot.slots(snapshot.column(_FOE)[first:]) - first).clip(NONE)
        is_measured = is_fighter & (reach == 0)
        reach = reach * agent_heights(agents, rows, world.playback.clips.height) / _USUAL_HEIGHT
        reach = np.maximum((reach + reach[foe]) / 2, radius + radius[foe] + _LEAST_GAP)
        if len(measured := np.flatnonzero(is_measured | is_measured[foe])):
            foes = np.where(foe[measured] == NONE, measured, foe[measured])
            reach[measured] = paired_clips_of(world).fighting_distances(measured, foes)
        is_near = np.linalg.norm(agents.position[foe] - agents.position, axis=1) < 1.6 * reach
        is_paired = (
            (foe != NONE) & (foe != rows) & is_fighter & is_fighter[foe] & (foe[foe] == rows) & is_near
        )
        is_alive, side = (
            is_fighter & (health > 0) & ~agents.is_down,
            np.where(army > 0, army, -1 - agents.emitter),
        )
        world.tick_cache["fighters"] = _Fighters(
            is_alive, is_alive & (health >= caution), side, foe, reach, is_measured, is_paired
        )
    fighters: _Fighters = world.tick_cache["fighters"]
    return fighters


def _nearest_enemies(call: Call, kind: str, points: Floats, metres: Floats) -> Ints:
    """Returns the row of the enemy that is nearest to each point, among the "alive", "willing" or "free"."""
    fighters, cache, found = _fighters(call), call.world.tick_cache, np.full(call.count, NONE)
    is_free = fighters.is_willing & ~fighters.is_paired
    counts = {"alive": fighters.is_alive, "willing": fighters.is_willing, "free": is_free}[kind]
    for side in np.unique(fighters.side[call.rows]).tolist():
        if ("enemies", kind, side) not in cache:
            enemies = np.flatnonzero(counts & (fighters.side != side))
            cache["enemies", kind, side] = RadiusSearch(enemies, call.agents.position[enemies])
        asking = np.flatnonzero(fighters.side[call.rows] == side)
        if len(cache["enemies", kind, side].members):
            search = cache["enemies", kind, side]
            found[asking] = search.nearest(call.rows[asking], points[asking], metres[asking])
    return found


def _enemy_within(call: Call, metres: Floats) -> Bools:
    """True if a living enemy is so near: a fighter from another emitter, unless both have the same `army`
    above 0. A fighter has the properties `army`, `foe`, `health`, `caution` and `sword_reach`."""
    return _nearest_enemies(call, "alive", call.position, metres) != NONE


def _enemy_lines(call: Call) -> Floats:
    """A point to march to, in one direction for all of its emitter, so that they keep their ranks. One
    whom that would take past the enemy gets the nearest enemy. With no enemy, it is its own position."""
    agents, position, anywhere = call.agents, call.position, np.full(call.count, np.inf)
    nearest = _nearest_enemies(call, "alive", position, anywhere)
    is_alive, emitters = _fighters(call).is_alive, len(call.world.scene.emitters)
    sums = [np.bincount(agents.emitter, axis * is_alive, emitters) for axis in agents.position.T]
    middles = np.column_stack(sums) / np.bincount(agents.emitter, is_alive, emitters).clip(1)[:, None]
    own = middles[agents.emitter[call.rows]]
    common = middles[agents.emitter[_nearest_enemies(call, "alive", own, anywhere)]] - own
    direct = agents.position[nearest] - position
    keeps_rank = (unit(common[:, :2]) * unit(direct[:, :2])).sum(axis=1) > 0.5
    return position + np.where(keeps_rank[:, None], common, direct) * (nearest != NONE)[:, None]


def _choose_foe(call: Call, metres: Floats) -> Ints:
    """The nearest enemy within so many metres who is free, or else one who is fighting, or None. It leaves
    out those who flee, and keeps a `foe` who has chosen it too."""
    fighters = _fighters(call)
    foes = fighters.foe[call.rows]
    is_lost = (foes != NONE) & ~fighters.is_willing[foes]
    is_due = ~fighters.is_paired[call.rows] & (call.random() < _LOOKS_PER_SECOND * DT)
    asking = np.flatnonzero(is_lost | is_due)
    for kind in ("free", "willing"):
        if len(asking):
            askers = call.subset(asking)
            foes[asking] = _nearest_enemies(askers, kind, askers.position, metres[asking])
            asking = asking[foes[asking] == NONE]
    return np.where(foes == NONE, NONE, call.agents.entity[foes])


def _is_paired(call: Call) -> Bools:
    """True if it and its `foe` have chosen each other, are near, and are both fit to fight."""
    fighters = _fighters(call)
    foes = fighters.foe[call.rows]
    is_paired = fighters.is_paired[call.rows] & fighters.is_willing[foes]
    # It may have chosen another in this very tick.
    rows = np.flatnonzero(is_paired)
    if len(rows):
        is_paired[rows] = call.agents.properties[_FOE][call.rows[rows]] == call.agents.entity[foes[rows]]
    return is_paired


def _to_foes(call: Call) -> tuple[Floats, Floats]:
    """Returns the direction to each caller's foe, and how far beyond its reach that is; zero for None."""
    fighters = _fighters(call)
    foes = fighters.foe[call.rows]
    offsets = (call.agents.position[foes] - call.position)[:, :2] * (foes != NONE)[:, None]
    return unit(offsets), (xy_lengths(offsets) - fighters.reach[call.rows]) * (foes != NONE)


def _must_wait_turn(call: Call) -> Bools:
    """True if other fighters stand between it and its `foe`, or that one is fighting another within reach."""
    fighters, agents, (directions, _) = _fighters(call), call.agents, _to_foes(call)
    is_standing = fighters.is_paired | (agents.standing & fighters.is_willing & (fighters.foe != NONE))
    standing, must_wait = np.flatnonzero(is_standing), np.zeros(call.count, bool)
    if "standing fighters" not in call.world.tick_cache:
        call.world.tick_cache["standing fighters"] = RadiusSearch(standing, agents.position[standing])
    search, radii = call.world.tick_cache["standing fighters"], _ELBOW_ROOM * fighters.reach[call.rows]
    for callers, others in search.pairs(call.rows, call.position, radii) if len(standing) else ():
        towards = unit((agents.position[others] - call.position[callers])[:, :2])
        is_in_the_way = (towards * directions[callers]).sum(axis=1) > _IN_THE_WAY
        is_in_the_way &= fighters.is_paired[others] | (others != fighters.foe[call.rows[callers]])
        must_wait[callers[is_in_the_way]] = True
    return must_wait & ~fighters.is_paired[call.rows]


def _close_in(call: Call, speed: Floats) -> None:
    """Runs or steps to a `sword_reach` from its `foe`, which is more for the tall, and faces that one."""
    directions, beyond = _to_foes(call)
    closing = dots(call.velocity[:, :2] - call.agents.velocity[_fighters(call).foe[call.rows]], directions)
    # One who came too near would have to turn its back to step away, so it brakes early.
    left = beyond - _BRAKING_SECONDS * closing.clip(0)
    pace = np.where(beyond > 0, np.minimum(np.maximum(1.2 * left, 0.25), speed.clip(0)), -0.35)
    # A desired velocity that is too slow to walk at only turns the agent.
    pace[(left < _IN_REACH / 3) & (beyond > -_IN_REACH / 2)] = MIN_DESIRED_SPEED / 2
    call.wish(directions * pace[:, None], np.abs(beyond))


def _foe_in_reach(call: Call, slack: Floats) -> Bools:
    """True if its `foe` is a `sword_reach` away, give or take so many metres."""
    return (np.abs(_to_foes(call)[1]) < slack) & (_fighters(call).foe[call.rows] != NONE)


def _has_opening(call: Call) -> Bools:
    """True at random for one of a pair, while both are free, in one state, in reach and facing each other."""
    fighters, agents, snapshot = _fighters(call), call.agents, call.world.snapshot
    (directions, beyond), foes = _to_foes(call), fighters.foe[call.rows]
    steps = fighters.is_measured[call.rows]
    is_open = fighters.is_paired[call.rows] & (np.abs(beyond) < np.where(steps, _STEPPING_IN, _IN_REACH))
    is_open &= snapshot.state[foes + snapshot.first_agent] == snapshot.state[call.slots]
    for rows, towards in ((call.rows, directions), (foes, -directions)):
        is_open &= snapshot.state_ticks[rows + snapshot.first_agent, 0] * DT > _ON_GUARD
        is_open &= (forward_of(agents.heading[rows], 2) * towards).sum(axis=1) > np.where(
            steps, _TURNING_IN, _FACING
        )
        is_open &= ~are_engaged(call.world, rows)
    own, theirs = (
        random_numbers.uniform(agents.key[rows], "blow", call.world.tick) for rows in (call.rows, foes)
    )
    return is_open & (own < _BLOWS_PER_SECOND * DT / 2) & (own < theirs)
