"""Brain functions for what people look at, and for a crowd's excitement and its waves."""

import math

import numpy as np

from ...base import random_numbers
from ...base.arrays import Bools, Floats, Ints
from ...base.clock import DT, TICK_RATE
from ...base.columns import NONE
from ...base.vectors import forward_of, left_of, wrap_angles, xy_lengths
from ...language.call import Call
from ...language.registry import Registry
from ...scene.density import is_scattered
from ...senses.gaze import look_at_entity, look_at_point
from .friends import companies_of

_BEAT = TICK_RATE // 3  # ticks from one change of glances to the next, since each searches the whole crowd
_GLANCE_SECONDS = 1.8  # on average
_AT_FRIENDS, _AT_PLACES = 0.45, 0.25  # shares of the glances
_AHEAD, _AROUND = 4.0, 3.0  # metres: it looks for a sight within the second of a point so far ahead
_BEHIND = -0.3  # the cosine of the angle at which it gives up following something with its head
_SCENE_SECONDS = 8.0  # for which an audience follows one performer
_SWELL_SECONDS = 7.0  # from a crowd's calm to its excitement, on average
_WAVE_SPEED = 12.0  # m/s (Farkas, Helbing and Vicsek, 2002)
_REACTION = 0.3  # seconds by which some join a wave later than others
_SAMPLE = 500  # agents from whom the shape of the stands is told


def register(registry: Registry) -> None:
    registry.topic = "Watching"
    agents_only = registry.for_agents
    agents_only.sense("next_sight", "entity", last="entity", per_minute="number")(_next_sight)
    agents_only.action("watch", entity="entity")(_watch)
    agents_only.sense("crowd_excitement", "number", passion="number")(_crowd_excitement)
    agents_only.sense("wave_arrives", "boolean", first_at="number", seconds_between="number")(_wave_arrives)

    @agents_only.sense("starts_on_seat", "boolean")
    def starts_on_seat(call: Call) -> Bools:
        """True if its emitter's points stand for seats: it does not scatter its agents, and they have no Seat
        place to use."""
        scene = call.world.scene
        by_emitter = np.array([not is_scattered(emitter) for emitter in scene.emitters])
        for users in {place.used_by for place in scene.places if place.kind == "seat"}:
            by_emitter[scene.emitters_in(users)] = False
        return by_emitter[call.agents.emitter[call.rows]]


def _next_sight(call: Call, last: Ints, per_minute: Floats) -> Ints:
    """What to glance at, so many times a minute: a friend, a passer-by, a place, or None. Give it what it
    gave in the last tick, which it keeps for a second or two."""
    if call.world.tick % _BEAT:
        return last
    draws, seconds = call.random(), _BEAT * DT
    sights = np.where((draws > seconds / _GLANCE_SECONDS) & _are_in_view(call, last), last, NONE)
    looking = np.flatnonzero((last == NONE) & (draws < seconds * per_minute / 60))
    if len(looking):
        sights[looking] = _new_sights(call.subset(looking))
    return sights


def _new_sights(call: Call) -> Ints:
    world, kind = call.world, call.random(1)
    companies, slots = companies_of(world), np.full(call.count, NONE)
    first, last = companies.first[call.rows], companies.last[call.rows]
    ahead = call.position + _AHEAD * forward_of(call.heading + 2 * call.random(2) - 1)
    for group, share in (("places", _AT_PLACES), ("agents", 1.0)):
        asking = np.flatnonzero((slots == NONE) & (kind < share))
        if len(asking) and group in world.entity_index.groups:
            radii = np.full(len(asking), _AROUND)
            slots[asking] = call.group(group).nearest(call.slots[asking], ahead[asking], radii)
    friends = np.where(first == call.rows, last, first) + world.snapshot.first_agent
    slots = np.where((first != last) & (kind > 1 - _AT_FRIENDS), friends, slots)
    sights = np.where(slots == NONE, NONE, world.snapshot.entity[slots])
    return np.where(_are_in_view(call, sights), sights, NONE)


def _are_in_view(call: Call, entities: Ints) -> Bools:
    """Returns which entities are somebody, and not behind the caller."""
    snapshot = call.world.snapshot
    slots = snapshot.slots(entities)
    offsets = (snapshot.position[slots] - call.position)[:, :2]
    ahead = (offsets * forward_of(call.heading, 2)).sum(axis=1)
    return (slots != NONE) & (ahead > _BEHIND * xy_lengths(offsets))


def _watch(call: Call, entities: Ints) -> None:
    """Follows an entity with its head. With None, all follow an entity that moves, or else an agent with
    another brain. While that is behind it, its gaze drifts over what is ahead."""
    entities = np.where(entities == NONE, _performer_for(call), entities)
    is_seen = _are_in_view(call, entities)
    look_at_entity(call.subset(is_seen), entities[is_seen])
    call = call.subset(~is_seen)
    gaze = 20 * forward_of(call.heading + 0.5 * _shared_noise(call, "gaze", call.time / 3))
    look_at_point(call, call.position + gaze)


def _performer_for(call: Call) -> int:
    """Returns the entity that everybody with the callers' brain follows at present, or NONE."""
    world, scene = call.world, call.world.scene
    brain = scene.emitters[call.agents.emitter[call.rows[0]]].brain
    if ("performer", brain) not in world.tick_cache:
        snapshot = world.snapshot
        is_other = np.array([emitter.brain != brain for emitter in scene.emitters])
        moving = [world.entity_index.entities[entity.name] for entity in scene.entities if entity.track]
        others = np.flatnonzero(is_other[call.agents.emitter]) + snapshot.first_agent
        slots = np.array(moving) if moving else others
        draws = random_numbers.uniform(
            snapshot.key[slots], "performer", math.floor(call.time / _SCENE_SECONDS)
        )
        world.tick_cache["performer", brain] = snapshot.entity[slots[draws.argmax()]] if len(slots) else NONE
    return int(world.tick_cache["performer", brain])


def _shared_noise(call: Call, name: str, x: float) -> float:
    """Returns smooth noise from -1 to 1 that is the same for everybody."""
    key = np.array([random_numbers.key_of(call.world.scene.seed, name)], np.uint64)
    return float(random_numbers.noise(key, np.array([[x]]))[0])


def _crowd_excitement(call: Call, passion: Floats) -> Floats:
    """From 0 to 1. It swells and ebbs round `passion` for the whole crowd together, and some are keener than
    others. At a passion of 0 or 1, everybody's is that."""
    # Even a short shot has a swell and an ebb. The noise makes them uneven.
    beat = math.pi * call.time / _SWELL_SECONDS + 2 * _shared_noise(call, "beat", call.time / 20)
    swell = 0.6 * math.sin(beat) + 0.4 * _shared_noise(call, "excitement", call.time / _SWELL_SECONDS)
    keenness = 2 * random_numbers.uniform(call.keys, "keenness") - 1
    passion = passion.clip(0, 1)
    return passion + np.minimum(passion, 1 - passion) * (0.55 * swell + 0.45 * keenness)


def _wave_arrives(call: Call, first_at: Floats, seconds_between: Floats) -> Bools:
    """True for the one tick in which a wave reaches it. Waves run along or round the stands at 12 m/s. The
    first passes their middle at `first_at` seconds. With 0 seconds between them, there are none."""
    middle, facing, radius = _shape_of_the_stands(call)
    # Along a straight stand, the first term is the distance. Round a bowl, the second is.
    along = ((call.position[:, :2] - middle) * left_of(forward_of(call.heading, 2))).sum(axis=1)
    along -= radius * wrap_angles(call.heading - facing)
    due = first_at + along / _WAVE_SPEED + _REACTION * random_numbers.uniform(call.keys, "reaction")
    since = call.time - due
    return (seconds_between > 0) & (since >= 0) & (since % np.maximum(seconds_between, DT) < DT)


def _shape_of_the_stands(call: Call) -> tuple[Floats, float, float]:
    """Returns the middle of those with the callers' brain, their heading, and how far ahead it lies."""
    world, agents = call.world, call.agents
    brain = world.scene.emitters[agents.emitter[call.rows[0]]].brain
    if ("stands", brain) not in world.tick_cache:
        rows = np.flatnonzero(
            np.array([each.brain == brain for each in world.scene.emitters])[agents.emitter]
        )
        rows = rows[:: math.ceil(len(rows) / _SAMPLE)]
        points, forward = agents.position[rows, :2], forward_of(agents.heading[rows], 2)
        middle, (x, y) = points.mean(axis=0), forward.mean(axis=0)
        # All round a bowl their headings cancel out, and any will do that stays the same.
        facing = math.atan2(y, x) if math.hypot(x, y) > 0.2 else 1.0
        radius = abs(float(((middle - points) * forward).sum(axis=1).mean()))
        world.tick_cache["stands", brain] = middle, facing, radius
    shape: tuple[Floats, float, float] = world.tick_cache["stands", brain]
    return shape
