"""Chooses each agent's next velocity among its neighbours, from where they all were a tick ago.

A walker turns its wish past those who stand, swerves for those who move, slows with the crowd in front, and
gives way on contact. One that wishes to stand holds its ground. docs/motion.md describes the model, and
docs/validation.md how its constants were fitted: after changing one, run `make validate`.
"""

import numpy as np

from .. import jit
from ..arrays import Bools, Floats
from ..world.clock import DT
from ..world.grid import FARTHEST_ATTENTION, MOST_NEIGHBOURS, RADIUS, VELOCITY_X, VELOCITY_Y, Grid
from ..world.walls import Walls
from ..world.world import World
from .anticipation import steer
from .bystanders import aim, later_impatience, past_bystanders
from .contact import TOUCH_RANGE, cushioned, feel_gaps, give_way, parted, rank, readiness_to_squeeze
from .crowding import comfortable_speed, feel_crowd, later_pressing, safe_speed
from .surroundings import CLOSE, ONE, SIZE, ZERO, attend, body_scale, f32, face, look, overlook_quarry

# Seconds in which the velocity follows the choice.
_RELAXATION = f32(0.4)
_BRAKING_TIME = f32(0.21)
_SWERVING_TIME = f32(0.36)
_SIDLING = f32(0.11)  # m/s at which even one who is stopped moves aside
_ALOOFNESS = f32(0.15)  # metres more to the one in front, for each unit of personal space
_FILE_GAP = f32(0.3)  # metres more where it could not step aside, unless it is pressing on


def avoid_agents(world: World) -> Floats:
    """The velocities (n x 2) that the agents would like to have after this tick."""
    agents = world.agents
    chosen = np.empty_like(agents.wish)
    manners = (
        agents.way_left,
        agents.properties["haste"],
        agents.properties["personal_space"],
        agents.is_in_file,
    )
    memory = agents.attention, agents.impatience, agents.pressing, agents.elbow_room
    _choose_velocities(world.grid, world.walls, agents.wish, manners, memory, chosen)
    return chosen


@jit.kernel(parallel=True)
def _choose_velocities(
    grid: Grid,
    walls: Walls,
    wish: Floats,
    manners: tuple[Floats, Floats, Floats, Bools],
    memory: tuple[Floats, ...],
    chosen: Floats,
) -> None:
    bodies = grid.bodies
    way_left, haste, personal_space, is_in_file = manners
    attention, impatience, pressing, elbow_room = memory
    for block in jit.prange((len(bodies) + jit.BLOCK - 1) // jit.BLOCK):
        near, near_walls = np.empty(MOST_NEIGHBOURS, np.uint32), np.empty(walls.most_listed, np.int64)
        seen = np.empty(SIZE, np.float32)
        for slot in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(bodies))):
            agent, body = grid.agent_in_slot[slot], bodies[slot]
            speed, x, y = aim(wish[agent, 0], wish[agent, 1], impatience[agent])
            count, attention[agent] = attend(grid, slot, x, y, attention[agent], near)
            has_bystanders = look(grid, wish, slot, near[:count], seen)
            if has_bystanders or impatience[agent] != 0:
                impatience[agent] = later_impatience(
                    impatience[agent], seen, count, walls, near_walls, body, speed, x, y
                )
            if has_bystanders and speed > 0:
                x, y = past_bystanders(seen, count, walls, near_walls, body, x, y, abs(way_left[agent]))
            if 0 < way_left[agent] < FARTHEST_ATTENTION:
                overlook_quarry(seen, count, way_left[agent])
            scale = body_scale(body[RADIUS])
            face(seen, f32(x), f32(y), f32(1 / scale))
            now_ahead = f32((body[VELOCITY_X] * x + body[VELOCITY_Y] * y) / scale)
            now_left = f32((body[VELOCITY_Y] * x - body[VELOCITY_X] * y) / scale)
            if speed > 0:
                manner = (
                    f32(pressing[agent]),
                    f32(haste[agent]),
                    f32(personal_space[agent]),
                    is_in_file[agent],
                )
                ahead, left, gap, pressing[agent] = _walk(
                    seen, count, f32(speed / scale), now_ahead, now_left, manner
                )
            else:
                ahead, left, gap = _stand(seen, count, now_ahead, now_left)
                pressing[agent] = 0
            elbow_room[agent] = min(float(gap) * scale, CLOSE)
            chosen[agent, 0] = (float(ahead) * x - float(left) * y) * scale
            chosen[agent, 1] = (float(ahead) * y + float(left) * x) * scale


@jit.helper
def _walk(
    seen: Floats, count: int, wished: f32, ahead: f32, left: f32, manner: tuple[f32, f32, f32, bool]
) -> tuple[f32, f32, f32, f32]:
    """From the present velocity to the next; also the least gap, and the next tick's pressing."""
    pressing, haste, personal_space, is_in_file = manner
    progress = ahead / wished
    rank(seen)
    density, rivalry, opposition = feel_crowd(seen)
    turn, pace = steer(seen, wished, ahead, left, pressing, personal_space)
    onward = ONE / np.sqrt(ONE + turn * turn)
    speed = pace * comfortable_speed(wished, density, pressing, haste)
    aloof = _ALOOFNESS * (personal_space - ONE)
    if is_in_file:
        aloof += _FILE_GAP * max(ONE - pressing - pressing, ZERO)
    safe = safe_speed(seen, (onward, turn * onward), wished, pressing, haste, aloof)

    squeezing = readiness_to_squeeze(pressing, opposition, progress)
    gap, slack = feel_gaps(seen, squeezing)
    push_ahead, push_left, yielding = give_way(seen) if slack < ZERO else (ZERO, ZERO, ZERO)
    walked = min(speed, safe) * (ONE - yielding)
    speed, safe = speed * (ONE - yielding), safe + yielding * (walked - safe)

    easing = (speed * onward + push_ahead - ahead) * (f32(DT) / _RELAXATION)
    ahead += min(easing, (safe * onward + push_ahead - ahead) * (f32(DT) / _BRAKING_TIME))
    left += ((walked + _SIDLING) * turn * onward + push_left - left) * (f32(DT) / _SWERVING_TIME)
    if slack < TOUCH_RANGE:
        ahead, left = cushioned(seen, count, ahead, left, squeezing)
    return ahead, left, gap, later_pressing(pressing, rivalry, opposition, progress)


@jit.helper
def _stand(seen: Floats, count: int, ahead: f32, left: f32) -> tuple[f32, f32, f32]:
    gap, slack = feel_gaps(seen, ZERO)
    ahead, left = ahead * (ONE - f32(DT) / _RELAXATION), left * (ONE - f32(DT) / _RELAXATION)
    if slack < TOUCH_RANGE and (ahead != ZERO or left != ZERO):
        rank(seen)
        ahead, left = cushioned(seen, count, ahead, left, ZERO)
    if gap < ZERO:
        ahead, left = parted(seen, count, ahead, left)
    return ahead, left, gap
