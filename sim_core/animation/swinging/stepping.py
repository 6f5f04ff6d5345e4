"""Steps chains through time. Each link's end is a particle, which is kept at its length from the one before.

That is "follow the leader" (Müller, Kim and Chentanez 2012), with implicit springs, damping and drag. No link
can stretch, and nothing can gain energy without bound.
"""

import math
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints
from .tuples import (
    Turn,
    Vector,
    at_angle,
    cross,
    dot,
    length_of,
    minus,
    plus,
    read,
    times,
    turn_between,
    turned,
    unit,
    write,
)

# The columns of a link's inputs. The first are vectors: its pivot, the direction across it, where its spring
# pulls its end, the air's velocity, a change of velocity that its clip gives it, and the floor's rises along
# X and Y with its height below that pivot.
START, ACROSS, HOME, AIR, KICK, FLOOR = range(0, 18, 3)
SIZE, SPRING, DAMPING, GRAVITY, DRAG, PHASE, PHASE_RATE = range(18, 25)
POINTS = 25  # Its outermost points follow, as its clips pose them. The first is its end.
# The columns of a placed shape: its centre, the two axes of the rectangle at its core, that rectangle's half
# sides, and the radius round it.
CENTRE, LONG_AXIS, WIDE_AXIS, HALF_LENGTH, HALF_WIDTH, RADIUS = 0, 3, 6, 9, 10, 11
# The columns of a link's state: its pivot, its end, that end's velocity, its home's, and its rotation.
_BASE, _AT, _VELOCITY, _PACE, _WAS_AT, _TURN = range(0, 18, 3)

_STEPS_A_SECOND = 96
_SETTLING, _SETTLING_DAMPING = 2.5, 9.0  # seconds before a first frame, and the damping as they begin
_ASLEEP, _CALMING = 2.5, 5.0  # seconds for which a body is still before its chains are; damping meanwhile
_FASTEST = 7.0  # metres a second at size 1, relative to the body: any faster might pass through a limb
_WAVES = 1.1  # along a chain
_NARROWEST = 0.6  # of the distance at which two side-by-side links were modelled
_HINGE_SPRING = 0.06  # of its spring, which turns a hinged link back
_STEEPEST_ON_HINGE, _STEEPEST_ON_FLOOR = 0.9, 0.8  # sines
_FRICTION = 25.0  # a second
_CLEARANCE = 0.004  # metres at size 1
_LONGEST_LEVER = 2.0
_PUSHES, _TIE_ROUNDS, _REIN_ROUNDS = 3, 3, 10


class LinkTable(NamedTuple):
    """What does not change of each link."""

    parent: Ints
    pull: Floats  # the share of its tension that the link before it takes
    least_cosine: Floats  # of its swing
    is_hinged: Bools
    is_held: Bools  # at the end of its strand
    last: Ints
    flutter: Floats
    share: Floats
    ties: Ints
    sunk: Floats


@jit.kernel()
def swing_links(
    links: LinkTable, inputs: Floats, shapes: Floats, spans: Ints, drifts: Floats, is_still: Bools, fps: float
) -> Floats:
    """Returns how each link is turned in the world from its clips' pose, as rows x links x 4.

    `inputs` and `shapes` have a row for each frame. Each span of rows starts settled, as if its body had long
    been moving at its drift. `is_still` tells the rows on which nothing differs from the row before.
    """
    count, steps = inputs.shape[1], math.ceil(_STEPS_A_SECOND / fps)
    turns, state = np.zeros((len(inputs), count, 4)), np.zeros((count, _TURN + 4))
    now, body = np.zeros((count, inputs.shape[2])), np.zeros((shapes.shape[1], shapes.shape[2]))
    for span in range(len(spans)):
        first, still = spans[span, 0], _ASLEEP
        for row in range(first, spans[span, 1]):
            is_first, before = row == first, max(row - 1, first)
            still = still if is_first else still + 1 / fps if is_still[row] else 0.0
            _begin_frame(state, inputs[before], inputs[row], is_first, still > _ASLEEP, fps)
            total = int(_SETTLING * _STEPS_A_SECOND) if is_first else 0 if still > _ASLEEP else steps
            seconds = 1 / _STEPS_A_SECOND if is_first else 1 / (fps * steps)
            for step in range(total):
                share = (step + 1) / total
                _mix(now, inputs[before], inputs[row], share)
                _mix(body, shapes[before], shapes[row], share)
                calming = _SETTLING_DAMPING * (1 - share * share) if is_first else _CALMING * still * still
                for link in range(count if is_first else 0):
                    write(now, link, AIR, minus(read(now, link, AIR), read(drifts, span, 0)))
                    now[link, PHASE] -= now[link, PHASE_RATE] * _SETTLING * (1 - share)
                _move_freely(links, now, state, calming, seconds)
                _keep_together(links, now, state)
                _follow_leaders(links, now, body, state, seconds)
            for link in range(count):
                for part in range(4):
                    turns[row, link, part] = state[link, _TURN + part]
    return turns


@jit.helper
def _mix(mixed: Floats, before: Floats, after: Floats, share: float) -> None:
    for row in range(mixed.shape[0]):
        for column in range(mixed.shape[1]):
            mixed[row, column] = before[row, column] + (after[row, column] - before[row, column]) * share


@jit.helper
def _begin_frame(
    state: Floats, before: Floats, after: Floats, is_first: bool, is_asleep: bool, fps: float
) -> None:
    for link in range(len(state)):
        write(state, link, _PACE, times(minus(read(after, link, HOME), read(before, link, HOME)), fps))
        velocity = plus(read(state, link, _VELOCITY), read(after, link, KICK), 1.0)
        write(state, link, _VELOCITY, (0.0, 0.0, 0.0) if is_first or is_asleep else velocity)
        if is_first:
            write(state, link, _AT, read(after, link, HOME))


@jit.large_helper
def _move_freely(links: LinkTable, now: Floats, state: Floats, calming: float, seconds: float) -> None:
    """Moves each end by gravity, its spring, its damping and the air."""
    for link in range(len(now)):
        at, velocity, pace = read(state, link, _AT), read(state, link, _VELOCITY), read(state, link, _PACE)
        across, spring, damping = read(now, link, ACROSS), now[link, SPRING], now[link, DAMPING] + calming
        to_home, air = minus(read(now, link, HOME), at), read(now, link, AIR)
        if links.is_hinged[link]:
            off = dot(plus(to_home, velocity, -seconds), across)
            velocity = plus(velocity, across, off * spring * seconds / (1 + spring * seconds * seconds))
            spring *= _HINGE_SPRING
        else:
            # It then also ripples in a wind that blows across it.
            across = unit(plus(across, unit(minus(read(now, link, POINTS), read(now, link, START))), 0.5))
        ripple = links.flutter[link] * math.sin(now[link, PHASE] - 2 * math.pi * _WAVES * links.share[link])
        air = plus(air, cross(across, minus(air, pace)), ripple)
        drag = now[link, DRAG] * length_of(minus(air, velocity))
        pulls = plus(plus(plus((0.0, 0.0, -now[link, GRAVITY]), to_home, spring), pace, damping), air, drag)
        velocity = times(
            plus(velocity, pulls, seconds), 1 / (1 + seconds * (damping + drag + seconds * spring))
        )
        own = minus(velocity, pace)
        velocity = plus(pace, own, min(_FASTEST * now[link, SIZE] / max(length_of(own), 1e-12), 1.0))
        write(state, link, _WAS_AT, at)
        write(state, link, _AT, plus(at, velocity, seconds))


@jit.large_helper
def _keep_together(links: LinkTable, now: Floats, state: Floats) -> None:
    """Keeps side-by-side links about as far apart as they were modelled, and the ends of reins held."""
    for turn in range(_TIE_ROUNDS * len(links.ties)):
        one, other = links.ties[turn % len(links.ties), 0], links.ties[turn % len(links.ties), 1]
        width = length_of(minus(read(now, other, POINTS), read(now, one, POINTS)))
        apart = minus(read(state, other, _AT), read(state, one, _AT))
        excess = length_of(apart) - min(max(length_of(apart), _NARROWEST * width), width)
        write(state, one, _AT, plus(read(state, one, _AT), unit(apart), excess / 2))
        write(state, other, _AT, plus(read(state, other, _AT), unit(apart), -excess / 2))
    for link in range(len(now)):
        if links.is_held[link] and links.last[link] == link:
            write(state, link, _AT, read(now, link, HOME))
            for _ in range(_REIN_ROUNDS):
                _relax_rein(links, now, state, link)


@jit.helper
def _relax_rein(links: LinkTable, now: Floats, state: Floats, last: int) -> None:
    """Brings each link of a rein nearer to its length, moving neither end of the rein."""
    link = last
    while link >= 0 and links.last[link] == last:
        parent = links.parent[link]
        is_inner = parent >= 0 and links.last[parent] == last
        start = read(now, link, START) if parent < 0 else read(state, parent, _AT)
        along = minus(read(state, link, _AT), start)
        excess = length_of(along) - length_of(minus(read(now, link, POINTS), read(now, link, START)))
        excess /= 2.0 if is_inner and link != last else 1.0
        if is_inner:
            write(state, parent, _AT, plus(start, unit(along), excess))
        if link != last:
            write(state, link, _AT, plus(read(state, link, _AT), unit(along), -excess))
        link = parent


@jit.large_helper
def _follow_leaders(links: LinkTable, now: Floats, body: Floats, state: Floats, seconds: float) -> None:
    """Puts each link on the end of the one before, within its swing, outside the body and above the floor."""
    for link in range(len(now)):
        parent, base = links.parent[link], read(now, link, START)
        posed = minus(read(now, link, POINTS), base)
        length, straight = length_of(posed), unit(posed)
        if parent >= 0:
            above = _turn_of(state, parent)
            base = plus(read(state, parent, _BASE), turned(above, minus(base, read(now, parent, START))), 1.0)
            straight = turned(above, straight)
        wanted = minus(read(state, link, _AT), base)
        direction = unit(plus(wanted, straight, 1e-9))
        if parent >= 0:
            tension = links.pull[link] * (length_of(wanted) - length) / seconds
            write(state, parent, _VELOCITY, plus(read(state, parent, _VELOCITY), direction, tension))
        if dot(direction, straight) < links.least_cosine[link]:
            direction = at_angle(direction, straight, links.least_cosine[link])
        hinge = times(read(now, link, ACROSS), 1.0 if links.is_hinged[link] else 0.0)
        if abs(dot(direction, hinge)) > _STEEPEST_ON_HINGE:
            direction = at_angle(direction, hinge, math.copysign(_STEEPEST_ON_HINGE, dot(direction, hinge)))
        is_on_floor = False
        # Where a body lies on its cape, the floor has the last word.
        for push in range(2 * _PUSHES if length > 1e-9 else 0):
            pushed = direction
            if push < _PUSHES:
                pushed = _out_of_body(links.sunk[link], now, link, body, base, direction, hinge)
            raised = _above_floor(now, link, base, pushed, hinge)
            is_on_floor = is_on_floor or raised[2] > pushed[2]
            is_settled = min(dot(pushed, direction), dot(raised, pushed)) > 1 - 1e-9
            direction = raised
            if is_settled:
                break
        if links.is_held[link] and links.parent[links.last[link]] == link:
            direction = _within_reach_of_holder(now, links.last[link], base, direction, length)
        elif links.is_held[link] and links.last[link] == link:
            direction = unit(minus(read(now, link, HOME), base))
        w, parts = turn_between(unit(posed), direction, hinge) if length > 1e-9 else (1.0, (0.0, 0.0, 0.0))
        state[link, _TURN], at = w, plus(base, direction, length)
        velocity, pace = times(minus(at, read(state, link, _WAS_AT)), 1 / seconds), read(state, link, _PACE)
        if is_on_floor:
            x, y, z = plus(velocity, minus(pace, velocity), min(_FRICTION * seconds, 1.0))
            velocity = x, y, min(z, max(pace[2], 0.0))
        write(state, link, _TURN + 1, parts)
        write(state, link, _BASE, base)
        write(state, link, _AT, at)
        write(state, link, _VELOCITY, velocity)


@jit.helper
def _within_reach_of_holder(now: Floats, last: int, base: Vector, direction: Vector, length: float) -> Vector:
    """Returns a direction for a rein's last link but one, from which the last just reaches its holder."""
    to_holder = minus(read(now, last, HOME), base)
    apart, own = length_of(to_holder), length_of(minus(read(now, last, POINTS), read(now, last, START)))
    cosine = (apart * apart + length * length - own * own) / max(2 * apart * length, 1e-12)
    return at_angle(direction, unit(to_holder), min(max(cosine, -1.0), 1.0))


@jit.helper
def _turn_of(state: Floats, link: int) -> Turn:
    return state[link, _TURN], read(state, link, _TURN + 1)


@jit.helper
def _out_of_body(
    sunk: Floats, now: Floats, link: int, body: Floats, base: Vector, direction: Vector, hinge: Vector
) -> Vector:
    """Returns a link's direction, turned so as to take its deepest point out of each shape."""
    start = read(now, link, START)
    posed, reach = minus(read(now, link, POINTS), start), 0.0
    for point in range(len(sunk)):
        reach = max(reach, length_of(minus(read(now, link, POINTS + 3 * point), start)))
    length, turn = length_of(posed), turn_between(unit(posed), direction, hinge)
    for shape in range(len(body)):
        radius, from_core = body[shape, RADIUS], _from_core(body, shape, base)
        if radius <= 0 or dot(from_core, from_core) > (radius + reach) ** 2:
            continue
        push, deepest = (0.0, 0.0, 0.0), 0.0
        for point in range(len(sunk)):
            offset = turned(turn, minus(read(now, link, POINTS + 3 * point), start))
            out = _from_core(body, shape, plus(base, offset, 1.0))
            depth = radius - sunk[point, shape] * now[link, SIZE] - length_of(out)
            depth *= length / max(dot(offset, direction), length / _LONGEST_LEVER)
            if depth > deepest:
                push, deepest = unit(out), depth
        if deepest > 0:
            direction = unit(plus(direction, push, min(deepest / length, 0.5)))
            turn = turn_between(unit(posed), direction, hinge)
    return direction


@jit.helper
def _from_core(body: Floats, shape: int, point: Vector) -> Vector:
    """Returns the vector to a point from the nearest one on a shape's rectangle."""
    offset = minus(point, read(body, shape, CENTRE))
    long, wide = read(body, shape, LONG_AXIS), read(body, shape, WIDE_AXIS)
    along = min(max(dot(offset, long), -body[shape, HALF_LENGTH]), body[shape, HALF_LENGTH])
    aside = min(max(dot(offset, wide), -body[shape, HALF_WIDTH]), body[shape, HALF_WIDTH])
    return plus(plus(offset, long, -along), wide, -aside)


@jit.helper
def _above_floor(now: Floats, link: int, base: Vector, direction: Vector, hinge: Vector) -> Vector:
    """Returns a link's direction, raised so as to take its lowest point out of the floor."""
    start, (rise_x, rise_y, floor) = read(now, link, START), read(now, link, FLOOR)
    floor += _CLEARANCE * now[link, SIZE] + rise_x * (base[0] - start[0]) + rise_y * (base[1] - start[1])
    posed, rise = minus(read(now, link, POINTS), start), 0.0
    length = length_of(posed)
    if base[2] - 3 * length > floor:
        return direction
    turn = turn_between(unit(posed), direction, hinge)
    for column in range(POINTS, now.shape[1], 3):
        offset = turned(turn, minus(read(now, link, column), start))
        depth = floor - base[2] + dot(offset, (rise_x, rise_y, -1.0))
        rise = max(rise, depth / max(dot(offset, direction), length / _LONGEST_LEVER))
    if rise <= 0 or direction[2] >= _STEEPEST_ON_FLOOR:
        return direction
    aside = plus(direction, cross(read(now, link, ACROSS), (0.0, 0.0, 1.0)), 1e-6)
    return at_angle(aside, (0.0, 0.0, 1.0), min(direction[2] + rise, _STEEPEST_ON_FLOOR))
