"""Has the members of a circle take turns to talk, look at the speaker, and laugh now and then."""

import numpy as np

from ..agents.heights import EYE_LEVEL, agent_heights
from ..animation.playback.imposed import Rank
from ..base import random_numbers
from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from ..scene.places import ALONE_CLIP, LAUGH, LISTEN
from ..world.world import World
from .slot_clips import play_slot_clips
from .small_steps import draws

# In seconds.
_TURN, _PAUSE, _LAUGH_LENGTH, _LAUGH_DELAY, _GLANCE = (2.5, 6.5), 0.7, 3.3, (-0.3, 0.3), 1.8
_RESERVE = 8.0  # one who last spoke up to so much later than another may still speak before it
_FUNNY, _AMUSED = 0.2, 0.75  # the shares of turns, and of those who listen to such a turn


def converse(world: World, rows: Ints, company: Ints, *, midway: bool = False) -> None:
    """Runs one tick of talk among those who stand still in circles. `company` is the count in each one's."""
    agents, imposed, now = world.agents, world.playback.imposed, world.time
    rows, company = rows[order := np.argsort(agents.slot[rows], kind="stable")], company[order]
    alone, rows = rows[company < 2], rows[company >= 2]
    agents.speaks_until[alone] = np.minimum(agents.speaks_until[alone], now)
    imposed.play(agents, alone, ALONE_CLIP, Rank.PLACE, midway=True)
    if not len(rows):
        return
    is_first = np.diff(agents.slot[rows], prepend=NONE) != 0
    firsts, circle = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    _start_turns(world, rows, firsts, circle, midway)
    speaks = agents.speaks_until[rows] > now
    laughs = ~speaks & (agents.laughs_at[rows] <= now) & (now < agents.laughs_at[rows] + _LAUGH_LENGTH)
    imposed.play(agents, rows[laughs], LAUGH, Rank.PLACE)
    imposed.play(agents, rows[~speaks & ~laughs], LISTEN, Rank.PLACE, midway=True)

    # All look at whoever spoke last, and that one at each of the others in turn.
    counts, speakers = np.bincount(circle), _least_of_each(-agents.speaks_until[rows], firsts, circle)
    beat = now / _GLANCE + random_numbers.uniform(agents.key[rows[speakers]], "glance")
    looked_at = speakers[circle]
    looked_at[speakers] = (
        firsts + (speakers - firsts + 1 + beat.astype(np.int64) % (counts - 1).clip(1)) % counts
    )
    gaze = agents.position[rows[looked_at]] - agents.position[rows]
    gaze[:, 2] += EYE_LEVEL * agent_heights(agents, rows[looked_at], world.playback.clips.height)
    looks = counts[circle] > 1
    agents.gaze[rows[looks]] = gaze[looks]


def _start_turns(world: World, rows: Ints, firsts: Ints, circle: Ints, midway: bool) -> None:
    """Gives a speaker to each circle that has fallen silent: mostly one who has long been quiet."""
    agents, now = world.agents, world.time
    quiet_from = np.maximum(agents.speaks_until[rows] + _PAUSE, agents.laughs_at[rows] + 0.7 * _LAUGH_LENGTH)
    is_silent = np.maximum.reduceat(quiet_from, firsts) <= now
    if not is_silent.any():
        return
    last_spoke = np.maximum(agents.speaks_until[rows], now - 60) + draws(world, rows, "speaker", 0, _RESERVE)
    spoke_last = _least_of_each(-agents.speaks_until[rows], firsts, circle)
    last_spoke[spoke_last[np.isfinite(agents.speaks_until[rows[spoke_last]])]] += 60
    speakers = rows[_least_of_each(last_spoke, firsts, circle)]
    ends = now + draws(world, speakers, "turn", *_TURN)
    agents.speaks_until[speakers[is_silent]] = ends[is_silent]
    play_slot_clips(world, speakers[is_silent], midway=midway)
    is_funny = is_silent & (draws(world, speakers, "funny", 0, 1) < _FUNNY)
    laughs = is_funny[circle] & (rows != speakers[circle]) & (draws(world, rows, "amused", 0, 1) < _AMUSED)
    agents.laughs_at[rows[laughs]] = ends[circle[laughs]] + draws(world, rows[laughs], "laugh", *_LAUGH_DELAY)


def _least_of_each(values: Floats, firsts: Ints, circle: Ints) -> Ints:
    """Returns the index of each circle's least value."""
    return np.lexsort((values, circle))[firsts]
