"""How an agent moves on a frame, and what it stands or hangs on."""

import enum
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Bools, Ints


class Mode(enum.IntEnum):
    """A mode as recordings store it. These numbers never change."""

    WALKING = 0
    FLYING = 1
    SWIMMING = 2
    DRIVING = 3
    ATTACHED = 4  # carried, and off its feet
    RAGDOLL = 5
    BALLISTIC = 6  # a ball, in the air or rolling
    ATTACHED_ON_FOOT = 7  # carried along while it steps on the ground; `Recording.mode` has it as attached


MODE_NAMES = tuple(mode.name.lower() for mode in Mode if mode is not Mode.ATTACHED_ON_FOOT)

_IS_ALOFT = np.isin(list(Mode), (Mode.FLYING, Mode.SWIMMING, Mode.ATTACHED, Mode.RAGDOLL, Mode.BALLISTIC))
_MODE_OF_BODY = {
    "swimmer": Mode.SWIMMING,
    "ball": Mode.BALLISTIC,
    "item": Mode.BALLISTIC,
    "vehicle": Mode.DRIVING,
}


class Support(NamedTuple):
    """What an agent stands on or is attached to, other than the still world.

    It goes by names, so that a locked crowd keeps it in another simulation.
    """

    entity: str
    bone: str | None = None

    def __str__(self) -> str:
        return f"{self.entity}/{self.bone}" if self.bone else self.entity


def is_aloft(modes: Array) -> Bools:
    """Returns which of these stored modes keep an agent off its feet."""
    return _IS_ALOFT.take(modes.astype(np.int8, copy=False), mode="clip")


def named_modes(modes: Ints) -> Ints:
    """Returns stored modes as indices into `MODE_NAMES`."""
    return np.where(modes == Mode.ATTACHED_ON_FOOT, np.int8(Mode.ATTACHED), modes)


def aloft_modes(bodies: list[str]) -> Ints:
    """Returns the mode that each of these bodies has while it is aloft and free."""
    return np.array([_MODE_OF_BODY.get(body, Mode.FLYING) for body in bodies], np.int8)
