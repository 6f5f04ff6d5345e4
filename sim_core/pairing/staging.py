"""Lays a paired action out: where each of the two will stand, and what each will play on which tick."""

import math

import numpy as np

from ..agents.heights import STAND_IN_HEIGHT, agent_heights
from ..agents.pair_columns import ARRIVES, ENDS, KNOTS, LANDS, Role
from ..base.arrays import Floats
from ..base.clock import DT
from ..base.vectors import rotate_z, wrap_angles
from ..environment.geometry.wall_gaps import gaps_to_any_wall
from ..scene.actions.pairs import ATTACK, BLOCK, HANDSHAKE, HIT, PAIRED_CLIPS, READY
from ..world.world import World
from .aiming import Aim
from .paired_clips import Part, paired_clips_of

# In ticks.
_SHORTEST = 8  # from the start of an action to its contact
_SETTLING = 2  # between being in place and the contact
_BLENDING_IN = 5  # the least for which a clip plays before its contact
_RECOIL = 5  # for which a weapon stays where it has stopped. The blend away from it begins in these
# Outputs average a clip's time over three frames. A weapon is on time if it is this far from its contact on
# the tick before, and stops so far beyond it. Both are in ticks of its clip.
_ARRIVING, _OVERRUN = 0.3, 0.15
_STEPPING, _TURNING = 0.75, 2.6  # m/s for a person, and radians a second
_STOPPING = 0.25  # seconds of its velocity by which a victim goes on
_IN_FRONT = np.radians(50)  # within which a victim who is on guard turns to face a blow
_CLEAR = 0.7  # of its radius: how near to a wall an agent may step
_PROBES = 12  # for walls between the two
_LAST_SHARE = 0.999  # of a clip


def stage_blow(world: World, striker: int, victim: int) -> bool:
    """Lays out a blow, and its block if there is one. Returns False if a wall is in the way."""
    agents, clips = world.agents, paired_clips_of(world)
    blocks = agents.pair_role[victim] == Role.BLOCKING
    stop = agents.position[victim, :2] + agents.velocity[victim] * _STOPPING
    line = _bearing(stop - agents.position[striker, :2])
    facing, is_on_guard = float(agents.heading[victim] - line), clips.is_on_guard(victim)
    if blocks or (is_on_guard and abs(wrap_angles(facing - np.pi)) < _IN_FRONT):
        facing = np.pi
    blow = clips.part_of(striker, ATTACK)
    answer = clips.part_of(victim, BLOCK if blocks else READY if is_on_guard else "")
    aim = clips.aim(
        blow, answer, facing % (2 * np.pi), agents.position[victim, 2] - agents.position[striker, 2]
    )
    if not _place(world, (striker, victim), stop, line, aim, line + facing, (0.0, 1.0)):
        return False
    timing = clips.timing(blow)
    contact = float(np.clip(timing.contact + aim.delay, 0, timing.duration))
    wind_up = _ticks_for(world, striker, contact)
    raising = _ticks_for(world, victim, clips.timing(answer).contact) if blocks else 0
    lands = _set_contact(world, (striker, victim), max(wind_up, raising))
    share = contact / timing.duration
    shares = 0, share * (1 - _ARRIVING / wind_up), share * (1 + _OVERRUN / wind_up)
    _play(world, striker, blow, (lands - wind_up, lands - 1, lands, lands + _RECOIL), (*shares, shares[-1]))
    agents.pair_swing[striker], agents.pair_bend[striker] = aim.swing, aim.bend
    if blocks:
        duration, up, _ = clips.timing(answer)
        end = lands + _ticks_for(world, victim, duration - up)
        _play(world, victim, answer, (lands - raising, lands, end), (0, up / duration, 1))
    else:
        _play(world, victim, answer, (world.tick + 1, lands + 1), (np.nan, np.nan))
    return True


def stage_handshake(world: World, first: int, second: int) -> bool:
    """Lays out a handshake. Returns False if a wall is in the way."""
    agents, clips, both = world.agents, paired_clips_of(world), (first, second)
    parts = [clips.part_of(row, HANDSHAKE) for row in both]
    line = _bearing(agents.position[second, :2] - agents.position[first, :2])
    aim = clips.aim(parts[0], parts[1], np.pi, agents.position[second, 2] - agents.position[first, 2])
    heading = line + np.pi + aim.other_turn
    if not _place(world, both, agents.position[second, :2], line, aim, heading, (0.5, 0.0, 1.0)):
        return False
    timings = [clips.timing(part) for part in parts]
    reaching = [_ticks_for(world, row, each.contact) for row, each in zip(both, timings, strict=True)]
    # They stand before they reach out, but for the last of a step.
    lands = _set_contact(world, both, max(reaching), early=min(reaching) // 2)
    holds = (
        _ticks_for(world, row, each.release - each.contact) for row, each in zip(both, timings, strict=True)
    )
    parted = lands + sum(holds) // 2
    for row, part, (duration, contact, release), ticks in zip(both, parts, timings, reaching, strict=True):
        end = parted + _ticks_for(world, row, duration - release)
        _play(
            world,
            row,
            part,
            (lands - ticks, lands, parted, end),
            (0, contact / duration, release / duration, 1),
        )
    return True


def follow_through(world: World, striker: int) -> None:
    """Lets a blow that has felled its victim play on to its end."""
    agents, tick = world.agents, world.tick
    part = Part(int(agents.character[striker]), ATTACK, int(agents.pair_clip[striker]), 0, 1.0)
    share = float(agents.pair_knots[striker, 1, -1])
    end = tick + 1 + _ticks_for(world, striker, (1 - share) * paired_clips_of(world).timing(part).duration)
    _play(world, striker, part, (tick - 1, tick + 1, end), (share, share, 1))


def reel(world: World, victim: int) -> None:
    """Has an agent play Hit from now on, from the moment at which that clip is struck."""
    clips = paired_clips_of(world)
    part = clips.part_of(victim, HIT)
    duration, contact, _ = clips.timing(part)
    end = world.tick + _ticks_for(world, victim, duration - contact)
    world.agents.pair_role[victim] = Role.REELING
    _play(world, victim, part, (world.tick, end), (contact / duration, 1))


def _bearing(offset: Floats) -> float:
    return math.atan2(offset[1], offset[0])


def _ticks_for(world: World, row: int, seconds: float) -> int:
    return max(round(float(seconds / world.agents.tempo[row]) / DT), _BLENDING_IN)


def _place(
    world: World,
    both: tuple[int, int],
    second_at: Floats,
    line: float,
    aim: Aim,
    second_heading: float,
    shares: tuple[float, ...],
) -> bool:
    """Sets where two will stand. The second takes the first of these shares of the way that walls allow."""
    agents, rows, way = world.agents, list(both), np.array([math.cos(line), math.sin(line)])
    excess = (second_at - agents.position[both[0], :2]) @ way - aim.distance
    for share in shares:
        second = second_at - share * excess * way
        points = np.array([second - aim.distance * way, second])
        if _is_clear(world, rows, points):
            headings = agents.heading[rows]
            turned = headings + wrap_angles(np.array([line + aim.turn, second_heading]) - headings)
            agents.pair_start[rows] = np.column_stack(
                [agents.position[rows, :2], headings, agents.velocity[rows]]
            )
            agents.pair_stand[rows] = np.column_stack([points, turned])
            origin = np.append(points[0], agents.position[both[0], 2])
            agents.pair_point[rows] = origin + rotate_z(aim.point[None], line)[0]
            return True
    return False


def _is_clear(world: World, rows: list[int], points: Floats) -> bool:
    """Returns whether two agents have room at these points, with no wall between them."""
    agents, walls = world.agents, world.nav_layer_of(world.agents.emitter[rows[0]]).walls
    if not len(walls.segments):
        return True
    ends = np.column_stack([points, agents.position[rows, 2]])
    probes = np.linspace(ends[0], ends[1], _PROBES)
    gaps = gaps_to_any_wall(walls, np.vstack([agents.position[rows], probes]))
    needed = np.minimum(_CLEAR * agents.properties["radius"][rows], gaps[:2])
    between = min(np.linalg.norm(points[1] - points[0]) / (2 * _PROBES - 2), walls.reach)
    return bool((gaps[[2, -1]] >= needed).all() and gaps[2:].min() >= between)


def _set_contact(world: World, both: tuple[int, int], least: int, early: int = _SETTLING) -> int:
    """Returns the tick of the contact, which leaves both the time to be in place so many ticks before."""
    agents, rows = world.agents, np.array(both)
    moves = agents.pair_stand[rows] - agents.pair_start[rows, :3]
    speeds = _STEPPING * np.sqrt(agent_heights(agents, rows, world.playback.clips.height) / STAND_IN_HEIGHT)
    seconds = max((np.hypot(moves[:, 0], moves[:, 1]) / speeds).max(), np.abs(moves[:, 2]).max() / _TURNING)
    lands = world.tick + max(least + 1, math.ceil(seconds / DT) + early, _SHORTEST + early)
    agents.pair_ticks[rows, ARRIVES], agents.pair_ticks[rows, LANDS] = lands - early, lands
    return lands


def _play(world: World, row: int, part: Part, ticks: tuple[int, ...], shares: tuple[float, ...]) -> None:
    """Sets an agent's clip, which is at these shares of its length on these ticks. The last ends its part.

    With shares of NaN, it is a loop that runs by itself.
    """
    agents, spare = world.agents, KNOTS - len(ticks)
    agents.pair_clip[row] = part.clip
    agents.pair_name[row] = PAIRED_CLIPS.index(part.name) if part.name else len(PAIRED_CLIPS)
    agents.pair_knots[row, 0] = *ticks, *(ticks[-1] + 1 + extra for extra in range(spare))
    agents.pair_knots[row, 1] = np.minimum([*shares, *shares[-1:] * spare], _LAST_SHARE)
    agents.pair_ticks[row, ENDS] = ticks[-1]
