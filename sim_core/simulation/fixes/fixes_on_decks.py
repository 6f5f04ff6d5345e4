"""Lets fixes work on moving ground as they do on still, by applying them in the frame of each deck."""

from dataclasses import replace

import numpy as np

from ...base.arrays import Ints
from ...base.columns import NONE
from ...environment.decks.parked_recordings import agents_on_decks, unpark_motion
from ...environment.geometry.deck_frames import ParkedScene, seen_from
from ...recording.recording import Recording, select_agents
from ...recording.splicing import motion_of, with_motion
from .fixed_agents import agents_of_fixes


def with_parked_paths(scene: ParkedScene, parked: Recording) -> ParkedScene:
    """Returns the scene with each fix's path on its agent's first deck, as that lies on the first frame."""
    fixes = list(scene.fixes)
    for number, agent in enumerate(agents_of_fixes(scene, parked).tolist()):
        if (path := fixes[number].path) is not None and agent != NONE:
            motion = motion_of(select_agents(parked, np.array([agent])))
            start = motion.position[motion.alive.argmax(), 0]
            points = np.pad(path, ((0, 0), (0, 3 - path.shape[1])))
            fixes[number] = replace(
                fixes[number], path=seen_from(scene, start, points, 0.0)[:, : path.shape[1]]
            )
    return replace(scene, fixes=tuple(fixes))


def back_in_world(scene: ParkedScene, unfixed: Recording, fixed: Recording, changed: Ints) -> Recording:
    """Returns a recording that was fixed while parked. Those not `changed` are exactly as they were."""
    aboard = agents_on_decks(scene, unfixed)
    if len(same := np.setdiff1d(aboard, changed)):
        fixed = with_motion(fixed, same, motion_of(select_agents(unfixed, same)))
    if len(changed):
        motion = motion_of(select_agents(fixed, changed))
        unpark_motion(scene, fixed, motion)
        fixed = with_motion(fixed, changed, motion)
    return fixed
