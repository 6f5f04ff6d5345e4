"""Turns each desired velocity that follows no route to the nearest direction that no wall in sight blocks.

A wall hides a span of directions, widened by the agent's radius. Walking along the edge of the hidden span
takes the agent past the wall's end on a tangent, with no discrete choices to shake between.
"""

import math
from typing import TypeAlias

import numpy as np

from ..agents.agents import MIN_DESIRED_SPEED
from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.plane_geometry import norm, segment_in_local_frame, wrap_angle
from ..environment.geometry.walls import THICKNESS, WALL_SIGHT, Walls, gather_walls
from ..world.world import World

_MARGIN = 0.05
# Turning back costs this much for each radian, against a radian of detour: an agent keeps to its side.
_PERSISTENCE = 0.8
_RIGHT_BIAS = 1e-3  # a tie goes to the right

_Ray: TypeAlias = tuple[float, float, float, float]  # x, y and a unit direction


def steer_round_walls(world: World) -> None:
    """Turns the desired velocity of each agent that follows no route past the walls in its sight."""
    agents = world.agents
    for layer, rows in world.rows_by_wall_set():
        if len(layer.walls.segments) and (agents.distance_left[rows][~agents.standing[rows]] > 0).any():
            columns = agents.position, agents.heading, agents.properties["radius"], agents.distance_left
            position, heading, radius, distance_left = (column[rows] for column in columns)
            desired = agents.desired_velocity[rows]
            _turn_past_walls(layer.walls, position, heading, radius, distance_left, desired)
            agents.desired_velocity[rows] = desired


@jit.kernel(parallel=True)
def _turn_past_walls(
    walls: Walls, position: Floats, heading: Floats, radius: Floats, distance_left: Floats, desired: Floats
) -> None:
    """Turns each `desired` velocity, in place, to a direction that no nearby wall blocks."""
    for block in jit.prange((len(position) + jit.BLOCK - 1) // jit.BLOCK):
        near = np.empty(walls.max_gathered, np.int64)
        spans = np.empty((walls.max_gathered, 2))
        for agent in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(position))):
            speed = norm(desired[agent, 0], desired[agent, 1])
            if speed < MIN_DESIRED_SPEED or distance_left[agent] <= 0:
                continue
            x, y = position[agent, 0], position[agent, 1]
            ahead_x, ahead_y = desired[agent, 0] / speed, desired[agent, 1] / speed
            count = gather_walls(walls, x, y, position[agent, 2], near)
            clearance, sight = radius[agent] + _MARGIN, min(WALL_SIGHT, distance_left[agent])
            ray = x, y, ahead_x, ahead_y
            if _is_clear(walls.segments, near[:count], ray, clearance, sight):
                continue
            facing = wrap_angle(heading[agent] - math.atan2(ahead_y, ahead_x))
            # Where walls hide every direction, a shorter look may still find an opening.
            for _ in range(3):
                hidden = _hidden_spans(walls.segments, near[:count], ray, clearance, sight, spans)
                turn = _best_turn(spans[:hidden], facing)
                if turn == 0:
                    break
                if turn < math.inf:
                    desired[agent, 0] = speed * (ahead_x * math.cos(turn) - ahead_y * math.sin(turn))
                    desired[agent, 1] = speed * (ahead_x * math.sin(turn) + ahead_y * math.cos(turn))
                    break
                sight /= 2


@jit.helper
def _is_clear(segments: Floats, near: Ints, ray: _Ray, clearance: float, sight: float) -> bool:
    """Returns True if no wall can block the ray. This quick test may say False for a clear one."""
    for entry in range(len(near)):
        start_ahead, start_left, end_ahead, end_left = segment_in_local_frame(segments, near[entry], *ray)
        width = clearance + segments[near[entry], THICKNESS]
        is_beside = min(start_left, end_left) >= width or max(start_left, end_left) <= -width
        is_out_of_range = max(start_ahead, end_ahead) <= 0 or min(start_ahead, end_ahead) >= sight + width
        if not (is_beside or is_out_of_range):
            return False
    return True


@jit.helper
def _hidden_spans(
    segments: Floats, near: Ints, ray: _Ray, clearance: float, sight: float, spans: Floats
) -> int:
    """Fills `spans` with (centre, half width) in radians from straight ahead, and returns their count."""
    count = 0
    for entry in range(len(near)):
        ahead, left, end_ahead, end_left = segment_in_local_frame(segments, near[entry], *ray)
        thickness = segments[near[entry], THICKNESS]
        run, drift = end_ahead - ahead, end_left - left
        first, last = _part_within(ahead, left, run, drift, sight + thickness)
        if first > last:
            continue
        start, start_width = _disc_span(ahead + first * run, left + first * drift, clearance + thickness)
        end, end_width = _disc_span(ahead + last * run, left + last * drift, clearance + thickness)
        end = start + wrap_angle(end - start)
        right, leftmost = min(start - start_width, end - end_width), max(start + start_width, end + end_width)
        spans[count, 0], spans[count, 1] = (right + leftmost) / 2, (leftmost - right) / 2
        count += 1
    return count


@jit.helper
def _part_within(x: float, y: float, along_x: float, along_y: float, distance: float) -> tuple[float, float]:
    """Returns the range of a segment within `distance` of the origin, as fractions; reversed if none."""
    squared_length = max(along_x * along_x + along_y * along_y, 1e-18)
    nearest = -(x * along_x + y * along_y) / squared_length
    spread = nearest * nearest - (x * x + y * y - distance * distance) / squared_length
    if spread < 0:
        return 1.0, 0.0
    return max(nearest - math.sqrt(spread), 0.0), min(nearest + math.sqrt(spread), 1.0)


@jit.helper
def _disc_span(ahead: float, left: float, radius: float) -> tuple[float, float]:
    """Returns the direction of a disc, and half the angle that it hides."""
    return math.atan2(left, ahead), math.asin(radius / max(norm(ahead, left), radius))


@jit.helper
def _best_turn(spans: Floats, facing: float) -> float:
    """Returns the radians to the better edge of what is hidden ahead, or infinity if everything is."""
    left, right = _turn_to_edge(spans, 1.0), _turn_to_edge(spans, -1.0)
    if left > math.tau:
        return math.inf
    left_cost = left + _PERSISTENCE * abs(wrap_angle(left - facing)) + _RIGHT_BIAS
    right_cost = right + _PERSISTENCE * abs(wrap_angle(-right - facing))
    return left if left_cost < right_cost else -right


@jit.helper
def _turn_to_edge(spans: Floats, side: float) -> float:
    """Returns the radians to the first open direction on the left (side 1) or on the right (side -1)."""
    turn, has_moved = 0.0, True
    while has_moved and turn <= math.tau:
        has_moved = False
        for span in range(len(spans)):
            past_center = wrap_angle(turn - side * spans[span, 0])
            if abs(past_center) < spans[span, 1] - 1e-9:
                turn += spans[span, 1] - past_center
                has_moved = True
    return turn
