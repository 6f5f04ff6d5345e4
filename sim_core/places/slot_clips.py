"""Chooses the clips that people play on seats and spots."""

import numpy as np

from ..animation.playback.imposed import Rank
from ..base import random_numbers
from ..base.arrays import Ints
from ..base.clock import TICK_RATE
from ..base.columns import NONE
from ..scene.actions.imposed_clips import SEATED
from ..scene.places import LOOKING_AWAY_CLIPS, SEATED_TALK_CLIPS, USUAL_CLIPS
from ..world.world import World


def play_slot_clips(world: World, rows: Ints, *, midway: bool = False) -> None:
    """Has each visitor play one of its place's clips, or else one that suits the place and its company."""
    agents, by_clip = world.agents, dict[str, list[int]]()
    keys = random_numbers.joined_keys(agents.key[rows], (agents.ticket[rows] * TICK_RATE).astype(int))
    group_at = np.zeros(len(world.places.point) + 1, np.uint64)
    at_slots = np.flatnonzero((agents.slot != NONE) & world.places.has_slots[agents.place])
    group_at[agents.slot[at_slots]] = agents.friend_group[at_slots]
    # A brain with seated clips of its own, such as the spectator, chooses them itself.
    stacks, emitters = world.entity_index.stacks, world.scene.emitters
    seated_brains = {stacks[index].root for index in np.flatnonzero(world.playback.clips.brain_sits).tolist()}
    for row, draw in zip(rows.tolist(), random_numbers.uniform(keys, "place clip").tolist(), strict=True):
        place = world.scene.places[agents.place[row]]
        group, beside = agents.friend_group[row], group_at[world.places.neighbours[agents.slot[row]]]
        clips = place.clips or USUAL_CLIPS[place.kind]
        if not place.clips and place.kind == "seat" and emitters[agents.emitter[row]].brain in seated_brains:
            clips = (SEATED,)
        elif not place.clips and place.face is not None:
            clips = tuple(clip for clip in clips if clip not in LOOKING_AWAY_CLIPS)
        elif not place.clips and place.kind == "seat" and group and group in beside:
            # Of two friends, one talks and the other listens.
            clips = (SEATED_TALK_CLIPS[agents.slot[row] % 2],)
        by_clip.setdefault(clips[int(draw * len(clips))], []).append(row)
    by_clip.pop(SEATED, None)
    for clip, players in by_clip.items():
        world.playback.imposed.play(agents, np.array(players), clip, Rank.PLACE, midway=midway)
