"""Applies a scene's fixes to its finished recording. The falls that they need are simulated afterwards."""

from ..animation.playback.transitions import with_transitions_of
from ..environment.decks.parking import parked
from ..recording.recording import Recording
from ..scene.model import Scene
from .fixes.fixed_falls import FallFixer
from .fixes.fixes import Fixed, ListedClips, change_agents
from .lone_fall import fall_alone


def apply_fixes(scene: Scene, recording: Recording, listed_clips: ListedClips | None = None) -> Fixed:
    """Returns the recording with all the scene's fixes and thinning, and notes on what could not be done.

    A note on an unknown clip suggests `listed_clips`, or by default the scene's.
    """
    (fixed, agents, notes), times = change_agents(scene, recording, listed_clips or {})
    if len(agents) and (recording.falls or any(fix.fall is not None for fix in scene.fixes)):
        fixer = FallFixer(parked(scene), recording, fixed, fall_alone)
        agents = fixer.fix(agents, times)
        fixed, notes = fixer.recording, fixer.notes | notes
    if len(agents):
        fixed = with_transitions_of(scene, fixed, agents, recording.transitions)
    return Fixed(fixed, agents, dict(sorted(notes.items())))
