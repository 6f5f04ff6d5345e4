"""Which paired actions a scene has, and the clips that they take."""

from collections.abc import Collection

from ..called_functions import is_called_in
from ..model import Scene
from ..sub_brains import brain_hierarchy
from ..timeline import HANDSHAKE_NOTE

PAIRED_CLIPS = ATTACK, BLOCK, HIT, READY, HANDSHAKE = "Attack", "Block", "Hit", "Ready", "Handshake"
CONTACT_CALLS = "(at_contact|clip_reach)"


def paired_clips_in(code: object, levels: Collection[str]) -> list[str]:
    """Returns the clips that anybody may need, given all of a shot's code and its directions' levels."""
    clips = [ATTACK, BLOCK, HIT, READY] if is_called_in(code, "strike") else []
    return [*clips, HANDSHAKE] if HANDSHAKE_NOTE in levels or is_called_in(code, "shake_hands") else clips


def paired_clips(scene: Scene) -> list[str]:
    """Returns the clips of a scene's paired actions. It is empty if there are none."""
    roots = dict.fromkeys([each.brain for each in scene.emitters] + [each.brain for each in scene.directions])
    brains = [brain_hierarchy(scene.brains, root) for root in roots if root]
    zones = [control for control in scene.controls if control.kind == "zone"]
    levels = [direction.level for direction in scene.directions]
    return paired_clips_in([brains, scene.events, scene.directions, zones], levels)
