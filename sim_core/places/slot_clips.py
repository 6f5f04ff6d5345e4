"""Chooses the clips that people play on seats and spots."""

import numpy as np

from ..animation.playback.imposed import Rank
from ..base import random_numbers
from ..base.arrays import Ints
from ..base.clock import TICK_RATE
from ..scene.imposed_clips import SEATED
from ..scene.places import LOOKING_AWAY_CLIPS, SEATED_TALK_CLIPS, USUAL_CLIPS
from ..world.world import World


def play_slot_clips(world: World, rows: Ints, *, midway: bool = False) -> None:
    """Has each visitor play one of its place's clips, or else one that suits the place and its company."""
    agents, by_clip = world.agents, dict[str, list[int]]()
    keys = random_numbers.joined_keys(agents.key[rows], (agents.ticket[rows] * TICK_RATE).astype(int))
    for row, draw in zip(rows.tolist(), random_numbers.uniform(keys, "place clip").tolist(), strict=True):
        place = world.scene.places[agents.place[row]]
        clips = place.clips or USUAL_CLIPS[place.kind]
        if not place.clips and place.face is not None:
            clips = tuple(clip for clip in clips if clip not in LOOKING_AWAY_CLIPS)
        elif not place.clips and place.kind == "seat" and agents.friend_group[row]:
            # Friends have consecutive numbers, so one talks and the next listens.
            clips = (SEATED_TALK_CLIPS[agents.birth_number[row] % 2],)
        by_clip.setdefault(clips[int(draw * len(clips))], []).append(row)
    by_clip.pop(SEATED, None)
    for clip, players in by_clip.items():
        world.playback.imposed.play(agents, np.array(players), clip, Rank.PLACE, midway=midway)
