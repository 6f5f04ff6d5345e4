"""How long the eases between a ragdoll and its agent's clips take, in seconds."""

TAKING_OVER_SECONDS = 0.25
# At the end of a fall, in which the body turns from its resting pose into the clip that it gets up by.
RISING_SECONDS = 0.5
_RISING_BEYOND, _ANIMAL_RISING_BEYOND = 0.2, 0.7


def rising_frames(first: int, stop: int, fps: float, *, is_quadruped: bool) -> tuple[int, int]:
    """Returns the last frame on which one who gets up lies as it fell, and the first with its clip alone."""
    beyond = _ANIMAL_RISING_BEYOND if is_quadruped else _RISING_BEYOND
    return max(stop - 1 - round(RISING_SECONDS * fps), first), stop + round(beyond * fps)
