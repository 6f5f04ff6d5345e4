"""Imposes riders' clips. What their brains and notes ask for is then played by the upper body."""

import numpy as np

from ..agents.ride_columns import Ride
from ..animation.playback.imposed import Rank
from ..animation.playback.pace import ONE_SHOT_PHASE_JUMP
from ..animation.playback.rides import STANDING
from ..base.arrays import Ints
from ..base.columns import NONE
from ..scene.character import POSES
from ..scene.rides import GALLOP, POSE_CLIPS, RIDING_CLIPS
from ..world.world import World
from .carriers import rows_of

_ASTRIDE = POSES.index("astride")
_LOOPS = {GALLOP, *(clips[0] for clips in POSE_CLIPS.values())}


def _clip_table() -> Ints:
    """Returns an index into `RIDING_CLIPS`, or NONE, for each stage and pose."""
    table = np.full((len(Ride), len(POSES)), NONE)
    for pose, name in enumerate(POSES):
        loop, way_in, way_out = POSE_CLIPS[name]
        by_stage = {Ride.MOUNTING: way_in, Ride.SEATED: loop, Ride.HALTING: loop, Ride.DISMOUNTING: way_out}
        for stage, clip in by_stage.items():
            table[stage, pose] = RIDING_CLIPS.index(clip) if clip else NONE
    return table


_CLIPS = _clip_table()


def ask_for_clips(world: World) -> None:
    """Asks for the clip of each rider's stage and pose. One whose mount runs leans forward."""
    agents, imposed = world.agents, world.playback.imposed
    wanted = _CLIPS[agents.ride_stage, agents.ride_pose]
    rows = np.flatnonzero((agents.ride_stage == Ride.SEATED) & (agents.ride_pose == _ASTRIDE))
    mounts = rows_of(world, agents.carrier[rows])
    walk, run = agents.gaits[mounts, 1], agents.gaits[mounts, 2]
    wanted[rows[(mounts != NONE) & (agents.clip[mounts] == run) & (run != walk)]] = RIDING_CLIPS.index(GALLOP)
    if not len(changed := np.flatnonzero(wanted != agents.ride_clip)):
        return
    imposed.stop(agents, changed, Rank.RIDE, at_once=True)
    for clip in np.unique(wanted[changed]).tolist():
        if clip != NONE:
            name = RIDING_CLIPS[clip]
            imposed.play(agents, changed[wanted[changed] == clip], name, Rank.RIDE, midway=name in _LOOPS)
    agents.ride_clip = wanted


def choose_gestures(world: World, before: Ints) -> None:
    """Gives seated riders as a gesture the clip that they would play on foot. `before` has the last ones."""
    agents, clips = world.agents, world.playback.clips
    is_seated = (agents.ride_stage == Ride.SEATED) | (agents.ride_stage == Ride.HALTING)
    rows = np.flatnonzero(is_seated & (agents.ride_pose != STANDING) & agents.is_imposed)
    agents.is_gesturing_clip[:] = False
    if not len(rows):
        return
    character, state, has_entered = (
        agents.character[rows],
        agents.state[rows],
        agents.state_ticks[rows, -1] == 0,
    )
    asked, ranks = world.playback.imposed.outranked(agents, rows, Rank.RIDE)
    choices = np.where(asked == NONE, clips.clip_choice[character, state], asked)
    # The draw holds for as long as the state does.
    chosen = clips.draw_state_clips(choices, agents.key[rows], 0)
    chosen[(chosen[:, None] == agents.gaits[rows]).any(axis=1) | clips.is_for_riding[chosen]] = NONE
    agents.is_gesturing_clip[rows] = (chosen != NONE) & (asked == NONE)
    chosen = np.where(chosen == NONE, clips.gesture[state], chosen)
    is_once = clips.is_once[character, chosen]
    restarts = (chosen != before[rows]) | (is_once & has_entered & (asked == NONE))
    phase = agents.gesture_phase[rows]
    agents.gesture_phase[rows] = np.where(restarts, np.ceil(phase) + ONE_SHOT_PHASE_JUMP * is_once, phase)
    agents.gesture[rows] = chosen
    has_ended = (asked != NONE) & ~restarts & world.playback.at_gesture_end(agents, rows)
    world.playback.imposed.end_single_plays(agents, rows[has_ended], ranks[has_ended])
