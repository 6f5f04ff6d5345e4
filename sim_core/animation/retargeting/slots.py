"""The slots of the standard body. They are VRM's, with a tail and a cannon bone in each leg for quadrupeds.

A quadruped's forelegs take the arms' slots.
"""

import re
from collections.abc import Iterable
from typing import TypeAlias

from ...base.errors import HanibalError

Slots: TypeAlias = dict[str, int]  # the joint in each slot that has one

SIDES = {"left": 1, "right": -1}  # the sign of Y on that side of a body that faces +X
SPINE = ("spine", "chest", "upperChest")
ARM = ("UpperArm", "LowerArm", "ForeCannon", "Hand")
LEG = ("UpperLeg", "LowerLeg", "HindCannon", "Foot")
FINGERS = {
    "Thumb": ("ThumbMetacarpal", "ThumbProximal", "ThumbDistal"),
    **{
        finger: (f"{finger}Proximal", f"{finger}Intermediate", f"{finger}Distal")
        for finger in ("Index", "Middle", "Ring", "Little")
    },
}


def on_side(side: str, parts: Iterable[str]) -> list[str]:
    return [side + part for part in parts]


def _parent_slots() -> dict[str, str]:
    chains = [["", "hips", *SPINE, "neck", "head"], ["hips", "tail"]]
    for side in SIDES:
        chains += [
            ["upperChest", *on_side(side, ("Shoulder", *ARM))],
            ["hips", *on_side(side, (*LEG, "Toes"))],
        ]
        chains += [on_side(side, ("Hand", *finger)) for finger in FINGERS.values()]
    return {slot: chain[index] for chain in chains for index, slot in enumerate(chain[1:])}


PARENT_SLOTS = _parent_slots()  # Each slot comes after its parent.
SLOTS = tuple(PARENT_SLOTS)
REQUIRED_SLOTS = ("hips", *(side + part for side in SIDES for part in (*ARM[:2], *LEG[:2])))


class SlotError(HanibalError):
    """A skeleton cannot be mapped. `to_choose` are the slots at fault, and `found` is what is known."""

    def __init__(self, message: str, to_choose: Iterable[str], found: Slots) -> None:
        super().__init__(message)
        self.to_choose, self.found = list(to_choose), found


def slot_label(slot: str) -> str:
    """Returns a slot's name as the artist sees it, such as "Left Upper Arm"."""
    return re.sub("(?=[A-Z])", " ", slot).title()


def filled_parent(slot: str, slots: Slots) -> str:
    """Returns the nearest slot above this one that has a joint, or "" for the hips."""
    parent = PARENT_SLOTS[slot]
    return parent if not parent or parent in slots else filled_parent(parent, slots)
