"""Who may carry items in a scene, and the clips that this takes."""

from .bodies_and_senses import ITEM
from .called_functions import calls_anywhere, calls_in_brain, calls_in_cues
from .model import Emitter, Scene
from .sub_brains import body_of

CARRYING_CLIPS = PICK_UP, CARRY, PUT_DOWN = "Pick Up", "Carry", "Put Down"
HANDLING_CALLS = "(pick_up|grab|put_down|hand_over)"


def emits_items(scene: Scene, emitter: Emitter) -> bool:
    return body_of(scene.brains, emitter.brain) == ITEM


def has_items(scene: Scene) -> bool:
    """Returns whether a scene has items, or any agent may pick up another."""
    return any(emits_items(scene, emitter) for emitter in scene.emitters) or calls_anywhere(
        scene, HANDLING_CALLS
    )


def may_carry(scene: Scene, emitter: Emitter) -> bool:
    """Returns whether an emitter's agents may hold an item, and so need the clips for that."""
    if emits_items(scene, emitter):
        return False
    return (
        any(other.rides == emitter.name and emits_items(scene, other) for other in scene.emitters)
        or calls_in_brain(scene, emitter.brain, HANDLING_CALLS)
        or calls_in_cues(scene, HANDLING_CALLS)
        or calls_anywhere(scene, "hand_over")
    )
