"""Takes recorded motion into the frames of the decks that it is on, and back into the world."""

import numpy as np

from ...base.arrays import Ints
from ...base.vectors import rotate_z
from ...recording.recording import Recording, select_agents
from ...recording.splicing import RecordedMotion, motion_of, with_motion
from ..geometry.deck_frames import WORLD, ParkedScene, deck_of, transformed


def park_motion(scene: ParkedScene, recording: Recording, motion: RecordedMotion) -> None:
    """Moves the motion of a recording's agents, in place, into the frame of each one's deck."""
    _move(scene, recording, motion, _decks_of_supports(scene, recording)[motion.support], is_parking=True)


def unpark_motion(scene: ParkedScene, recording: Recording, motion: RecordedMotion) -> None:
    """Moves parked motion back into the world, in place."""
    _move(scene, recording, motion, deck_of(motion.position), is_parking=False)


def agents_on_decks(scene: ParkedScene, recording: Recording) -> Ints:
    """Returns the agents that are on a deck on any frame."""
    # A stored support is 0 for none.
    decks, chunks = np.roll(_decks_of_supports(scene, recording), 1), recording.storage.chunks
    found = (
        each.agents[decks[each.channels["support"]].any(axis=0)]
        for each in chunks
        if "support" in each.channels
    )
    return np.unique(np.concatenate([np.zeros(0, np.int64), *found]))


def parked_recording(scene: ParkedScene, recording: Recording) -> Recording:
    """Returns the recording as the simulation saw it."""
    if not len(agents := agents_on_decks(scene, recording)):
        return recording
    motion = motion_of(select_agents(recording, agents))
    park_motion(scene, recording, motion)
    return with_motion(recording, agents, motion)


def _decks_of_supports(scene: ParkedScene, recording: Recording) -> Ints:
    """Returns the deck of each of a recording's supports, and last that of no support."""
    return np.array(
        [
            *(WORLD if bone else scene.decks.number_of.get(name, WORLD) for name, bone in recording.supports),
            WORLD,
        ]
    )


def _move(
    scene: ParkedScene, recording: Recording, motion: RecordedMotion, decks: Ints, *, is_parking: bool
) -> None:
    times = (recording.first_frame + np.arange(len(decks)) - scene.first_frame) / scene.fps
    for deck in scene.decks.moving:
        on = np.nonzero((decks == deck.number) & motion.alive)
        matrices, turns = deck.matrices(times), deck.yaws(times)[on[0]] * (-1 if is_parking else 1)
        motion.position[on] = transformed(
            (np.linalg.inv(matrices) if is_parking else matrices)[on[0]], motion.position[on]
        )
        motion.heading[on] += turns
        motion.gaze[on] = rotate_z(motion.gaze[on], turns)
